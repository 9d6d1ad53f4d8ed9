// For Vulkan, OpenGL 3.3 and OpenGL ES 3.0, after a #version line.
#ifdef GL_ES
precision highp float;
#endif

#ifdef VULKAN
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;

// A buffer, unlike an image, can be filled without a queue.
layout(push_constant) uniform Constants {
    layout(offset = 16) uvec2 atlas_size;
};
layout(set = 0, binding = 0, std430) readonly buffer Atlas {
    uint atlas[];
};

float sample_coverage() {
    uvec2 texel = min(uvec2(uv * vec2(atlas_size)), atlas_size - 1u);
    // Most pixels are the panel's, whose corner of the atlas is solid.
    if (max(texel.x, texel.y) < 2u) {
        return 1.0;
    }
    uint index = texel.y * atlas_size.x + texel.x;
    return unpackUnorm4x8(atlas[index / 4u])[index % 4u];
}
#else
in vec2 uv;
in vec4 tint;
uniform sampler2D atlas;

float sample_coverage() {
    return texture(atlas, uv).r;
}
#endif

layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(tint.rgb, tint.a * sample_coverage());
}
