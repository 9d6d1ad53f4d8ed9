#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(location = 0) in vec4 firefly;
layout(location = 0) out vec2 offset;
layout(location = 1) out vec4 color;

void main() {
    float seed = float(gl_InstanceIndex);
    float glow = smoothstep(0.55, 1.0, sin(seconds * (0.5 + hash(seed + 0.2)) + seed));
    offset = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0 - 1.0;
    color = vec4(1.0, 0.88, 0.45, glow);
    gl_Position = convert_to_clip(firefly.xy + offset * vec2(1.0 / aspect, 1.0) * 0.012 * glow * (-firefly.y));
}
