#version 450
#extension GL_GOOGLE_include_directive : require
#include "scene.glsl"

layout(location = 0) in vec4 bird;
layout(location = 0) out vec2 offset;
layout(location = 1) out vec4 color;

// A strip of two triangles: a wing tip, the body's top and bottom, and the other tip.
void main() {
    float flap = sin(11.0 * seconds + float(gl_InstanceIndex));
    vec2 corners[4] = {vec2(-1.0, 0.6 * flap), vec2(0.0, 0.15), vec2(0.0, -0.3), vec2(1.0, 0.6 * flap)};
    vec2 corner = corners[gl_VertexIndex];
    corner.y += 1.5 * bird.w * sign(bird.z) * corner.x;
    offset = vec2(0.0);
    color = vec4(0.1, 0.07, 0.17, 0.9);
    float size = 0.009 + 0.007 * hash(float(gl_InstanceIndex));
    gl_Position = convert_to_clip(bird.xy + corner * vec2(1.0 / aspect, 1.0) * size);
}
