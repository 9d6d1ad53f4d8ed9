/* Saves, sets and restores the GL state that the overlay's draw depends on. */
#ifndef ZOE_OVERLAY_OPENGL_STATE_H
#define ZOE_OVERLAY_OPENGL_STATE_H

#include "gpu/opengl/table.h"

static constexpr int ZOE_GL_MAX_CAPABILITIES = 32;
static constexpr int ZOE_GL_MAX_COUNTING_QUERIES = 10;
static constexpr int ZOE_GL_MAX_DRAW_BUFFERS = 16;
static constexpr int ZOE_GL_STAGE_COUNT = 6;
static constexpr int ZOE_GL_MAX_SUBROUTINES = 1024;

/* The features of one context. Querying an unsupported one would raise a GL error. */
typedef struct zoe_gl_features {
    GladGLContext table;
    GLenum capabilities[ZOE_GL_MAX_CAPABILITIES]; /* those to disable for the draw */
    uint32_t capability_count;
    GLenum counting_queries[ZOE_GL_MAX_COUNTING_QUERIES]; /* targets that would count the draw */
    uint32_t counting_query_count;
    uint32_t subroutine_stage_count;
    GLint max_draw_buffers;
    bool is_desktop;
    bool is_compatibility;
    bool has_indexed_blending;
} zoe_gl_features;

typedef struct zoe_gl_pipeline {
    GLint program;
    GLint vertex_array;
    GLint array_buffer;
    GLint texture; /* of unit 0 */
    GLint sampler;
    GLfloat viewport[4];
    bool scissor;
    bool blend;
    GLint blend_equation[2]; /* colour, alpha */
    GLint blend_factors[4];  /* source and destination of colour, then of alpha */
    GLboolean color_mask[4];
    GLint polygon_mode[2];
} zoe_gl_pipeline;

typedef struct zoe_gl_saved_state {
    zoe_gl_pipeline pipeline;
    GLint active_texture;
    uint32_t enabled_capabilities; /* bit i is for features->capabilities[i] */
    bool has_paused_feedback;
    GLenum draw_buffers[ZOE_GL_MAX_DRAW_BUFFERS];
    GLsizei draw_buffer_count;
    struct {
        GLint count;
        GLuint selected[ZOE_GL_MAX_SUBROUTINES];
    } subroutines[ZOE_GL_STAGE_COUNT];
} zoe_gl_saved_state;

/* Sets the other members of `features` from `features->table`. */
void zoe_gl_find_features(zoe_gl_features *features);

/* Returns nullptr, or the reason why a draw now would change the program's behaviour. */
const char *zoe_gl_find_draw_conflict(const zoe_gl_features *features);
void zoe_gl_replace_state(const zoe_gl_features *features, const zoe_gl_pipeline *pipeline,
                          zoe_gl_saved_state *saved);
void zoe_gl_restore_state(const zoe_gl_features *features, const zoe_gl_saved_state *saved);

static inline GLint zoe_gl_get_integer(const GladGLContext *gl, GLenum name) {
    GLint value = 0;
    gl->GetIntegerv(name, &value);
    return value;
}

#endif
