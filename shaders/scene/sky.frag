#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(location = 0) in vec2 position;
layout(location = 0) out vec4 pixel;

// The clouds have little detail, so this pass renders at a low resolution.
void main() {
    float height = clamp((position.y - shore) / (1.0 - shore), 0.0, 1.0);
    vec3 color = mix(vec3(1.0, 0.66, 0.36), vec3(0.78, 0.38, 0.46), smoothstep(0.1, 0.5, height));
    color = mix(color, vec3(0.2, 0.2, 0.45), smoothstep(0.35, 1.05, height));

    vec2 point = vec2(position.x * aspect + 0.03 * seconds, position.y * 5.0) * 1.3;
    float cloud = 0.0;
    for (float weight = 0.5; weight > 0.05; weight *= 0.5) {
        cloud += weight * sin(point.x + 1.7 * sin(point.y)) * sin(point.y + 0.9 * sin(point.x));
        point = mat2(1.9, 0.5, -0.5, 1.9) * point + 3.0;
    }
    color = mix(color, vec3(1.0, 0.68, 0.58), 0.4 * smoothstep(0.0, 0.7, cloud) * (1.0 - 0.6 * height));

    float sun_distance = length((position - sun) * vec2(aspect, 1.0));
    pixel = vec4(color + vec3(0.5, 0.36, 0.14) * exp(-4.0 * sun_distance), 1.0);
}
