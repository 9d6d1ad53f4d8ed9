#version 330
uniform float seconds;
uniform float aspect;
layout(location = 0) in vec4 bird; // position, then velocity

// An arrowhead that points along the bird's velocity.
void main() {
    float spread = 0.55 + 0.25 * sin(11.0 * seconds + float(gl_InstanceID));
    vec2 corner = vec2[](vec2(-0.8, spread), vec2(1.0, 0.0), vec2(-0.3, 0.0), vec2(-0.8, -spread))[gl_VertexID];
    vec2 heading = normalize(bird.zw * vec2(aspect, 1.0) + 1e-6);
    vec2 offset = corner.x * heading + corner.y * vec2(-heading.y, heading.x);
    gl_Position = vec4(bird.xy + 0.012 * offset / vec2(aspect, 1.0), 0.0, 1.0);
}
