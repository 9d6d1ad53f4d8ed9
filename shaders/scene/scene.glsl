// Shared by the Vulkan sample's shaders. Positions run from -1 to 1, with y up.
layout(push_constant) uniform Constants {
    float seconds;
    float aspect;
};

const float shore = -0.42;
const vec2 sun = vec2(-0.2, -0.06);

float hash(float seed) {
    return fract(sin(seed * 12.9898) * 43758.5453);
}

vec4 convert_to_clip(vec2 position) {
    return vec4(position.x, -position.y, 0.0, 1.0);
}
