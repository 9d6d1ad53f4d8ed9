// For Vulkan, OpenGL 3.3 and OpenGL ES 3.0, after a #version line.
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 atlas_position;
layout(location = 2) in vec4 color;

// target.xy is 2 / size, with y negated for OpenGL.
// target.z is the target's encoding: 0 for sRGB, 1 for linear light, 2 for HDR10.
#ifdef VULKAN
layout(push_constant) uniform Constants {
    vec3 target;
};
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 tint;
#else
uniform vec3 target;
out vec2 uv;
out vec4 tint;
#endif

vec3 convert_to_linear(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

// BT.2020 primaries and the curve of SMPTE ST 2084, with white at the 203 nits of BT.2408.
vec3 convert_to_hdr10(vec3 linear_rgb) {
    const mat3 bt709_to_bt2020 = mat3(0.6274, 0.0691, 0.0164, 0.3293, 0.9195, 0.0880, 0.0433, 0.0114, 0.8956);
    vec3 y = pow(bt709_to_bt2020 * linear_rgb * (203.0 / 10000.0), vec3(0.1593018));
    return pow((0.8359375 + 18.8515625 * y) / (1.0 + 18.6875 * y), vec3(78.84375));
}

void main() {
    gl_Position = vec4(position * target.xy - sign(target.xy), 0.0, 1.0);
    uv = atlas_position;
    tint = color;
    if (target.z > 1.5) {
        tint.rgb = convert_to_hdr10(convert_to_linear(color.rgb));
    } else if (target.z > 0.5) {
        // Blending in linear light would let far more of a bright scene through the dark panel.
        tint = vec4(convert_to_linear(color.rgb), 1.0 - convert_to_linear(vec3(1.0 - color.a)).r);
    }
}
