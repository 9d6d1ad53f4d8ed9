#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(set = 0, binding = 1) uniform sampler2D sky;
layout(location = 0) in vec2 position;
layout(location = 0) out vec4 pixel;

vec3 triangle_wave(vec3 x) {
    return abs(fract(x) - 0.5);
}

void main() {
    // The lake mirrors what is above the shore, and ripples it.
    float depth = max(shore - position.y, 0.0);
    vec2 point = vec2(position.x, position.y + 2.0 * depth);
    point.x += 0.05 * depth * (triangle_wave(vec3(1.6 / (depth + 0.08) + 0.4 * seconds)).x - 0.25) * 3.0;

    float edge = fwidth(position.y);
    vec3 haze = texture(sky, vec2(0.5, -0.5) * point + 0.5).rgb;
    float sun_distance = length((point - sun) * vec2(aspect, 1.0));
    vec3 color = mix(vec3(1.0, 0.95, 0.8), haze, smoothstep(0.11, 0.11 + 2.0 * edge, sun_distance));

    // Three ranges of mountains, from far to near.
    vec3 x = point.x * aspect * vec3(0.5, 0.6, 0.4) + vec3(0.76, 0.4, 0.35);
    vec3 ridges = 0.6 * triangle_wave(x) + 0.2 * triangle_wave(2.7 * x) + 0.07 * triangle_wave(7.3 * x) + 0.02 * triangle_wave(19.0 * x);
    vec3 tops = shore + vec3(0.18, 0.06, -0.03) + vec3(0.95, 0.7, 0.45) * ridges;
    vec3 coverage = clamp((tops - point.y) / edge, 0.0, 1.0);
    color = mix(color, mix(haze, vec3(0.5, 0.28, 0.42), 0.75), coverage.x);
    color = mix(color, mix(haze, vec3(0.24, 0.15, 0.33), 0.9), coverage.y);
    color = mix(color, vec3(0.11, 0.09, 0.21), coverage.z);

    if (depth > 0.0) {
        color = mix(color, color * vec3(0.6, 0.45, 0.5) + vec3(0.0, 0.01, 0.06), 0.3 + 0.8 * depth);
    }
    pixel = vec4(color, 1.0);
}
