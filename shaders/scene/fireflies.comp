#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std430) buffer Fireflies {
    vec4 fireflies[]; // position, then velocity
};

void main() {
    float seed = float(gl_GlobalInvocationID.x);
    vec2 home = vec2(2.2 * hash(seed) - 1.1, shore - 0.62 * hash(seed + 0.5));
    vec4 firefly = seconds > 0.0 ? fireflies[gl_GlobalInvocationID.x] : vec4(home, 0.0, 0.0);
    for (int step = 0; step < 16; step++) {
        vec2 wind = sin(firefly.yx * 9.0 + vec2(0.7, 1.1) * seconds + seed);
        firefly.zw += (0.1 * wind + 0.5 * (home - firefly.xy) - 0.8 * firefly.zw) / 960.0;
        firefly.xy += firefly.zw / 960.0;
    }
    fireflies[gl_GlobalInvocationID.x] = firefly;
}
