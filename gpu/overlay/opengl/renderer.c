#include <zoe/overlay_opengl.h>

#include "core/base/allocator.h"
#include "core/base/array.h"
#include "core/os/log.h"
#include "gpu/opengl/names.h"
#include "gpu/overlay/cost.h"
#include "gpu/overlay/opengl/state.h"

#include "overlay_fragment.h"
#include "overlay_vertex.h"

/* Identifies the overlay's program: no application has a uniform of this name. */
#define TARGET_UNIFORM "zoe_overlay_target"
static constexpr GLint INDEX_BYTES = ZOE_OVERLAY_MAX_INDICES * sizeof(uint16_t);

enum {
    VERTEX_BUFFER,
    INDEX_BUFFER,
    BUFFER_COUNT
};

struct zoe_gl_overlay {
    zoe_overlay *layout;
    zoe_gl_pipeline pipeline;
    GLuint buffers[BUFFER_COUNT];
    GLint target_uniform;
    GLint vertex_bytes; /* of the last draw */
    bool has_failed;
    bool has_warned;
    zoe_gl_features features;
};

static void attach_shader(const zoe_gl_overlay *overlay, GLenum stage, const unsigned char *text) {
    const GladGLContext *gl = &overlay->features.table;
    const char *parts[] = {overlay->features.is_desktop ? "#version 330\n" : "#version 300 es\n",
                           "#define target " TARGET_UNIFORM "\n", (const char *)text};
    GLuint shader = gl->CreateShader(stage);
    gl->ShaderSource(shader, ZOE_COUNT_OF(parts), parts, nullptr);
    gl->CompileShader(shader);
    gl->AttachShader((GLuint)overlay->pipeline.program, shader);
    gl->DeleteShader(shader);
}

static bool create_program(zoe_gl_overlay *overlay) {
    const GladGLContext *gl = &overlay->features.table;
    GLuint program = gl->CreateProgram();
    overlay->pipeline.program = (GLint)program;
    attach_shader(overlay, GL_VERTEX_SHADER, overlay_vertex);
    attach_shader(overlay, GL_FRAGMENT_SHADER, overlay_fragment);
    gl->LinkProgram(program);
    GLint linked = 0;
    gl->GetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked) {
        char log[256] = "";
        gl->GetProgramInfoLog(program, sizeof log, nullptr, log);
        zoe_log("no overlay: linking its OpenGL program failed: %s", log);
        gl->DeleteProgram(program);
        overlay->pipeline.program = 0;
        return false;
    }
    overlay->target_uniform = gl->GetUniformLocation(program, TARGET_UNIFORM);
    return true;
}

/* ---- Ownership ----
 * The application may delete the overlay's objects, or bind their names as its own. An object whose
 * state has changed belongs to the application, and is never modified or deleted. */

static bool owns_program(const zoe_gl_overlay *overlay) {
    const GladGLContext *gl = &overlay->features.table;
    GLuint program = (GLuint)overlay->pipeline.program;
    GLint linked = GL_FALSE;
    if (gl->IsProgram(program)) {
        gl->GetProgramiv(program, GL_LINK_STATUS, &linked);
    }
    return linked && gl->GetUniformLocation(program, TARGET_UNIFORM) >= 0;
}

static bool owns_vertex_array(const zoe_gl_overlay *overlay) {
    const GladGLContext *gl = &overlay->features.table;
    if (!gl->IsVertexArray((GLuint)overlay->pipeline.vertex_array)) {
        return false;
    }
    GLint saved = zoe_gl_get_integer(gl, GL_VERTEX_ARRAY_BINDING);
    gl->BindVertexArray((GLuint)overlay->pipeline.vertex_array);
    GLint index_buffer = zoe_gl_get_integer(gl, GL_ELEMENT_ARRAY_BUFFER_BINDING);
    gl->BindVertexArray((GLuint)saved);
    return saved != overlay->pipeline.vertex_array &&
           (GLuint)index_buffer == overlay->buffers[INDEX_BUFFER];
}

static bool owns_buffer(const GladGLContext *gl, GLuint buffer, GLint expected_bytes) {
    if (!gl->IsBuffer(buffer)) {
        return false;
    }
    GLint saved = zoe_gl_get_integer(gl, GL_ARRAY_BUFFER_BINDING);
    GLint bytes = 0;
    gl->BindBuffer(GL_ARRAY_BUFFER, buffer);
    gl->GetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &bytes);
    gl->BindBuffer(GL_ARRAY_BUFFER, (GLuint)saved);
    return (GLuint)saved != buffer && bytes == expected_bytes;
}

static bool owns_texture(const zoe_gl_overlay *overlay) {
    const GladGLContext *gl = &overlay->features.table;
    if (!gl->IsTexture((GLuint)overlay->pipeline.texture)) {
        return false;
    }
    zoe_overlay_atlas atlas;
    zoe_overlay_get_atlas(&atlas);
    GLint saved = zoe_gl_get_integer(gl, GL_TEXTURE_BINDING_2D);
    GLint height = (GLint)atlas.height;
    GLint format = GL_R8;
    if (overlay->features.is_desktop || gl->ES_VERSION_3_1) {
        gl->BindTexture(GL_TEXTURE_2D, (GLuint)overlay->pipeline.texture);
        gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
        gl->GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_INTERNAL_FORMAT, &format);
        gl->BindTexture(GL_TEXTURE_2D, (GLuint)saved);
    }
    return saved != overlay->pipeline.texture && height == (GLint)atlas.height && format == GL_R8;
}

/* Returns true if `keep_if_complete` is set and the overlay still owns its vertex array, buffers
 * and texture. Otherwise it deletes those that the overlay owns, and returns false. */
static bool validate_or_delete_draw_objects(zoe_gl_overlay *overlay, bool keep_if_complete) {
    const GladGLContext *gl = &overlay->features.table;
    GLuint vertex_array = owns_vertex_array(overlay) ? (GLuint)overlay->pipeline.vertex_array : 0;
    GLuint texture = owns_texture(overlay) ? (GLuint)overlay->pipeline.texture : 0;
    GLuint buffers[BUFFER_COUNT];
    for (size_t i = 0; i < BUFFER_COUNT; i++) {
        GLint expected_bytes = i == INDEX_BUFFER ? INDEX_BYTES : overlay->vertex_bytes;
        buffers[i] = owns_buffer(gl, overlay->buffers[i], expected_bytes) ? overlay->buffers[i] : 0;
    }
    if (keep_if_complete && vertex_array && texture && buffers[VERTEX_BUFFER] &&
        buffers[INDEX_BUFFER]) {
        return true;
    }
    /* GL ignores the name 0. */
    gl->DeleteVertexArrays(1, &vertex_array);
    gl->DeleteTextures(1, &texture);
    gl->DeleteBuffers(BUFFER_COUNT, buffers);
    overlay->pipeline.vertex_array = overlay->pipeline.texture = 0;
    overlay->buffers[VERTEX_BUFFER] = overlay->buffers[INDEX_BUFFER] = 0;
    return false;
}

static bool generate_draw_objects(zoe_gl_overlay *overlay) {
    const GladGLContext *gl = &overlay->features.table;
    zoe_gl_pipeline *pipeline = &overlay->pipeline;
    if (!zoe_gl_generate_high_names(gl->GenVertexArrays, gl->DeleteVertexArrays,
                                    (GLuint *)&pipeline->vertex_array, 1) ||
        !zoe_gl_generate_high_names(gl->GenTextures, gl->DeleteTextures,
                                    (GLuint *)&pipeline->texture, 1) ||
        !zoe_gl_generate_high_names(gl->GenBuffers, gl->DeleteBuffers, overlay->buffers,
                                    BUFFER_COUNT)) {
        zoe_log("no overlay: the OpenGL context is lost, or an allocation failed");
        return false;
    }
    pipeline->array_buffer = (GLint)overlay->buffers[VERTEX_BUFFER];
    return true;
}

/* ---- Creating and drawing ---- */

static zoe_gl_overlay *fail_creation(zoe_gl_overlay *overlay, const char *reason) {
    zoe_log("no overlay: %s", reason);
    zoe_gl_overlay_abandon(overlay);
    return nullptr;
}

zoe_gl_overlay *zoe_gl_overlay_create(zoe_gl_loader load) {
    zoe_gl_overlay *overlay = zoe_allocate_zeroed(1, sizeof *overlay);
    if (overlay) {
        overlay->layout = zoe_overlay_create();
    }
    if (!overlay || !overlay->layout) {
        return fail_creation(overlay, "out of memory");
    }
    const GladGLContext *gl = &overlay->features.table;
    const char *error = zoe_gl_load_table(&overlay->features.table, load);
    if (error || !(gl->VERSION_3_3 || gl->ES_VERSION_3_0)) {
        return fail_creation(overlay, error ? error : "it needs OpenGL 3.3 or OpenGL ES 3.0");
    }
    zoe_gl_find_features(&overlay->features);
    overlay->pipeline = (zoe_gl_pipeline){
        .blend = true,
        .blend_equation = {GL_FUNC_ADD, GL_FUNC_ADD},
        .blend_factors = {GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA, GL_ONE, GL_ONE_MINUS_SRC_ALPHA},
        .color_mask = {GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE},
        .polygon_mode = {GL_FILL, GL_FILL},
    };
    if (!create_program(overlay)) {
        zoe_gl_overlay_abandon(overlay);
        return nullptr;
    }
    return overlay;
}

static void upload_atlas(const GladGLContext *gl) {
    static const GLenum unpack_parameters[] = {GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH,
                                               GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_PIXELS};
    GLint saved[ZOE_COUNT_OF(unpack_parameters)];
    for (size_t i = 0; i < ZOE_COUNT_OF(unpack_parameters); i++) {
        saved[i] = zoe_gl_get_integer(gl, unpack_parameters[i]);
        gl->PixelStorei(unpack_parameters[i], unpack_parameters[i] == GL_UNPACK_ALIGNMENT);
    }
    GLint unpack_buffer = zoe_gl_get_integer(gl, GL_PIXEL_UNPACK_BUFFER_BINDING);
    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);

    zoe_overlay_atlas atlas;
    zoe_overlay_get_atlas(&atlas);
    gl->TexImage2D(GL_TEXTURE_2D, 0, GL_R8, (GLsizei)atlas.width, (GLsizei)atlas.height, 0, GL_RED,
                   GL_UNSIGNED_BYTE, atlas.alpha);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl->TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);

    gl->BindBuffer(GL_PIXEL_UNPACK_BUFFER, (GLuint)unpack_buffer);
    for (size_t i = 0; i < ZOE_COUNT_OF(unpack_parameters); i++) {
        gl->PixelStorei(unpack_parameters[i], saved[i]);
    }
}

/* The overlay's objects must be bound. */
static void initialize_draw_objects(const zoe_gl_overlay *overlay, const uint16_t *indices) {
    static const struct {
        GLint size;
        GLenum type;
        size_t offset;
    } attributes[] = {{2, GL_FLOAT, offsetof(zoe_overlay_vertex, x)},
                      {2, GL_FLOAT, offsetof(zoe_overlay_vertex, u)},
                      {4, GL_UNSIGNED_BYTE, offsetof(zoe_overlay_vertex, color)}};
    const GladGLContext *gl = &overlay->features.table;
    for (GLuint i = 0; i < ZOE_COUNT_OF(attributes); i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): GL takes offsets as pointers */
        const void *offset = (const void *)attributes[i].offset;
        gl->EnableVertexAttribArray(i);
        gl->VertexAttribPointer(i, attributes[i].size, attributes[i].type,
                                attributes[i].type != GL_FLOAT, sizeof(zoe_overlay_vertex), offset);
    }
    gl->BindBuffer(GL_ELEMENT_ARRAY_BUFFER, overlay->buffers[INDEX_BUFFER]);
    gl->BufferData(GL_ELEMENT_ARRAY_BUFFER, INDEX_BYTES, indices, GL_STATIC_DRAW);
    upload_atlas(gl);
}

static GLint get_attachment_parameter(const GladGLContext *gl, GLenum attachment, GLenum property) {
    GLint value = 0;
    gl->GetFramebufferAttachmentParameteriv(GL_DRAW_FRAMEBUFFER, attachment, property, &value);
    return value;
}

/* False if there is no complete colour target. Otherwise `*is_linear` is whether the target expects
 * linear colour values. */
static bool inspect_target(const zoe_gl_features *features, bool *is_linear) {
    const GladGLContext *gl = &features->table;
    GLenum attachment = (GLenum)zoe_gl_get_integer(gl, GL_DRAW_BUFFER0);
    if (attachment == GL_NONE ||
        gl->CheckFramebufferStatus(GL_DRAW_FRAMEBUFFER) != GL_FRAMEBUFFER_COMPLETE) {
        return false;
    }
    if (!zoe_gl_get_integer(gl, GL_DRAW_FRAMEBUFFER_BINDING)) {
        attachment = !features->is_desktop                     ? GL_BACK
                     : zoe_gl_get_integer(gl, GL_DOUBLEBUFFER) ? GL_BACK_LEFT
                                                               : GL_FRONT_LEFT;
    }
    if (get_attachment_parameter(gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) ==
        GL_NONE) {
        return false;
    }
    bool can_toggle_srgb = features->is_desktop || gl->EXT_sRGB_write_control;
    bool encodes_srgb = get_attachment_parameter(
                            gl, attachment, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING) == GL_SRGB &&
                        (!can_toggle_srgb || gl->IsEnabled(GL_FRAMEBUFFER_SRGB));
    *is_linear = encodes_srgb ||
                 get_attachment_parameter(gl, attachment,
                                          GL_FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE) == GL_FLOAT;
    return true;
}

static bool has_y_down(const GladGLContext *gl) {
    return (gl->VERSION_4_5 || gl->ARB_clip_control || gl->EXT_clip_control) &&
           zoe_gl_get_integer(gl, GL_CLIP_ORIGIN) == GL_UPPER_LEFT;
}

void zoe_gl_overlay_draw(zoe_gl_overlay *overlay, uint32_t width, uint32_t height,
                         const zoe_overlay_settings *settings) {
    const zoe_overlay_list *list =
        overlay && !overlay->has_failed
            ? zoe_overlay_layout(overlay->layout, width, height, settings)
            : nullptr;
    if (!list) {
        return;
    }
    const GladGLContext *gl = &overlay->features.table;
    overlay->pipeline.viewport[2] = (GLfloat)width;
    overlay->pipeline.viewport[3] = (GLfloat)height;
    bool is_linear = false;
    zoe_gl_saved_state saved;
    if (!inspect_target(&overlay->features, &is_linear)) {
        return;
    }
    const char *conflict = zoe_gl_find_draw_conflict(&overlay->features);
    if (conflict) {
        if (!overlay->has_warned) {
            zoe_log("no overlay while %s", conflict);
        }
        overlay->has_warned = true;
        return;
    }
    bool is_initialized = validate_or_delete_draw_objects(overlay, true);
    if ((!owns_program(overlay) && !create_program(overlay)) ||
        (!is_initialized && !generate_draw_objects(overlay))) {
        overlay->has_failed = true;
        return;
    }
    zoe_gl_replace_state(&overlay->features, &overlay->pipeline, &saved);
    if (!is_initialized) {
        initialize_draw_objects(overlay, list->indices);
    }
    gl->Uniform3f(overlay->target_uniform, 2 / (GLfloat)width,
                  (has_y_down(gl) ? 2.0f : -2.0f) / (GLfloat)height, is_linear);
    /* Orphans the buffer, so that the driver need not wait for the previous draw. */
    overlay->vertex_bytes = (GLint)(list->vertex_count * sizeof *list->vertices);
    gl->BufferData(GL_ARRAY_BUFFER, overlay->vertex_bytes, list->vertices, GL_STREAM_DRAW);
    gl->DrawElements(GL_TRIANGLES, (GLsizei)list->index_count, GL_UNSIGNED_SHORT, nullptr);
    zoe_gl_restore_state(&overlay->features, &saved);
    zoe_overlay_drawn(overlay->layout);
}

void zoe_gl_overlay_add_cost(zoe_gl_overlay *overlay, int64_t cost_ns) {
    zoe_overlay_add_cost(overlay->layout, cost_ns);
}

void zoe_gl_overlay_destroy(zoe_gl_overlay *overlay) {
    if (overlay) {
        validate_or_delete_draw_objects(overlay, false);
    }
    if (overlay && owns_program(overlay)) {
        overlay->features.table.DeleteProgram((GLuint)overlay->pipeline.program);
    }
    zoe_gl_overlay_abandon(overlay);
}

void zoe_gl_overlay_abandon(zoe_gl_overlay *overlay) {
    if (overlay) {
        zoe_overlay_destroy(overlay->layout);
    }
    zoe_deallocate(overlay);
}
