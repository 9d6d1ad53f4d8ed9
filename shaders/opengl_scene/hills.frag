#version 330
uniform float aspect;
uniform sampler2D sky;
in vec2 position;
out vec4 pixel;

void main() {
    vec2 x = position.x * aspect * vec2(0.45, 0.3) + vec2(0.2, 0.7);
    vec2 tops = vec2(-0.65, -0.9) + 0.6 * abs(fract(x) - 0.5) + 0.15 * abs(fract(3.3 * x) - 0.5);
    vec2 coverage = clamp((tops - position.y) / fwidth(position.y), 0.0, 1.0);
    vec3 color = texture(sky, 0.5 * position + 0.5).rgb;
    color = mix(color, vec3(0.08, 0.15, 0.25), coverage.x);
    pixel = vec4(mix(color, vec3(0.03, 0.06, 0.12), coverage.y), 1.0);
}
