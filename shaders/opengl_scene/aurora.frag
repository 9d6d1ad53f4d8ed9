#version 330
uniform float seconds;
uniform float aspect;
in vec2 position;
out vec4 pixel;

// The aurora has little detail, so this pass renders at a low resolution.
void main() {
    vec3 color = mix(vec3(0.16, 0.3, 0.42), vec3(0.03, 0.05, 0.16), 0.5 + 0.5 * position.y);
    for (int layer = 0; layer < 4; layer++) {
        float depth = float(layer);
        float x = position.x * aspect * (1.0 + 0.3 * depth) + 2.1 * depth;
        float lower_edge = 0.16 * depth - 0.2 + 0.2 * sin(x + 0.2 * seconds) + 0.06 * sin(3.1 * x - 0.3 * seconds);
        float height = position.y - lower_edge;
        float folds = 0.7 + 0.3 * sin(11.0 * x + 3.0 * sin(2.0 * x + 0.5 * seconds));
        float glow = folds * smoothstep(-0.08, 0.04, height) * exp(-3.5 * max(height, 0.0));
        color += glow * mix(vec3(0.08, 0.42, 0.24), vec3(0.3, 0.1, 0.36), clamp(2.0 * height, 0.0, 1.0));
    }
    pixel = vec4(color, 1.0);
}
