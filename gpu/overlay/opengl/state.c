#include "gpu/overlay/opengl/state.h"

#include "core/base/array.h"
#include "core/os/assert.h"

static constexpr GLenum CLIP_DISTANCES = 8;

/* If only an extension provides indexed blending, its functions replace the core ones in `gl`. */
static bool find_indexed_blending(GladGLContext *gl) {
    if (gl->VERSION_4_0 || gl->ES_VERSION_3_2) {
        return true;
    }
    if (gl->ARB_draw_buffers_blend) {
        gl->BlendFuncSeparatei = gl->BlendFuncSeparateiARB;
        gl->BlendEquationi = gl->BlendEquationiARB;
        gl->BlendEquationSeparatei = gl->BlendEquationSeparateiARB;
    } else if (gl->OES_draw_buffers_indexed) {
        gl->BlendFuncSeparatei = gl->BlendFuncSeparateiOES;
        gl->BlendEquationi = gl->BlendEquationiOES;
        gl->BlendEquationSeparatei = gl->BlendEquationSeparateiOES;
        gl->Enablei = gl->EnableiOES;
        gl->Disablei = gl->DisableiOES;
        gl->ColorMaski = gl->ColorMaskiOES;
    }
    return gl->ARB_draw_buffers_blend || gl->OES_draw_buffers_indexed;
}

typedef struct optional_name {
    GLenum name;
    bool is_supported;
} optional_name;

/* Copies the supported `names` to `supported`, and returns their count. */
static uint32_t filter_supported(const optional_name *names, size_t count, GLenum *supported) {
    uint32_t supported_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (names[i].is_supported) {
            supported[supported_count++] = names[i].name;
        }
    }
    return supported_count;
}

static void find_counting_queries(zoe_gl_features *features) {
    const GladGLContext *gl = &features->table;
    bool has_statistics = gl->VERSION_4_6 || gl->ARB_pipeline_statistics_query;
    const optional_name counters[ZOE_GL_MAX_COUNTING_QUERIES] = {
        {GL_SAMPLES_PASSED, features->is_desktop},
        {GL_ANY_SAMPLES_PASSED, true},
        {GL_ANY_SAMPLES_PASSED_CONSERVATIVE, gl->VERSION_4_3 || !features->is_desktop},
        {GL_PRIMITIVES_GENERATED, features->is_desktop || gl->ES_VERSION_3_2},
        {GL_VERTICES_SUBMITTED, has_statistics},
        {GL_PRIMITIVES_SUBMITTED, has_statistics},
        {GL_VERTEX_SHADER_INVOCATIONS, has_statistics},
        {GL_FRAGMENT_SHADER_INVOCATIONS, has_statistics},
        {GL_CLIPPING_INPUT_PRIMITIVES, has_statistics},
        {GL_CLIPPING_OUTPUT_PRIMITIVES, has_statistics},
    };
    features->counting_query_count =
        filter_supported(counters, ZOE_COUNT_OF(counters), features->counting_queries);
}

void zoe_gl_find_features(zoe_gl_features *features) {
    GladGLContext *gl = &features->table;
    bool is_desktop = features->is_desktop = gl->VERSION_3_3;
    features->is_compatibility =
        is_desktop &&
        !(zoe_gl_get_integer(gl, GL_CONTEXT_PROFILE_MASK) & GL_CONTEXT_CORE_PROFILE_BIT) &&
        !(zoe_gl_get_integer(gl, GL_CONTEXT_FLAGS) & GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT);
    features->has_indexed_blending = find_indexed_blending(gl);
    /* The compute stage came with OpenGL 4.3, and is the last. */
    bool can_list_subroutines = gl->VERSION_4_0 && gl->ARB_program_interface_query;
    features->subroutine_stage_count = gl->VERSION_4_3        ? ZOE_GL_STAGE_COUNT
                                       : can_list_subroutines ? ZOE_GL_STAGE_COUNT - 1
                                                              : 0;
    GLint draw_buffers = zoe_gl_get_integer(gl, GL_MAX_DRAW_BUFFERS);
    features->max_draw_buffers = ZOE_MIN(draw_buffers, ZOE_GL_MAX_DRAW_BUFFERS);
    find_counting_queries(features);
    const optional_name capabilities[] = {
        {GL_CULL_FACE, true},
        {GL_DEPTH_TEST, true},
        {GL_DEPTH_BOUNDS_TEST_EXT, gl->EXT_depth_bounds_test},
        {GL_STENCIL_TEST, true},
        {GL_RASTERIZER_DISCARD, true},
        {GL_SAMPLE_ALPHA_TO_COVERAGE, true},
        {GL_SAMPLE_COVERAGE, true},
        {GL_SAMPLE_MASK, is_desktop || gl->ES_VERSION_3_1},
        {GL_SAMPLE_ALPHA_TO_ONE, is_desktop},
        {GL_COLOR_LOGIC_OP, is_desktop},
        {GL_POLYGON_SMOOTH, is_desktop},
        {GL_PRIMITIVE_RESTART, is_desktop},
        {GL_ALPHA_TEST, features->is_compatibility},
        {GL_POLYGON_STIPPLE, features->is_compatibility},
    };
    features->capability_count =
        filter_supported(capabilities, ZOE_COUNT_OF(capabilities), features->capabilities);
    for (GLenum i = 0; (is_desktop || gl->EXT_clip_cull_distance) && i < CLIP_DISTANCES; i++) {
        features->capabilities[features->capability_count++] = GL_CLIP_DISTANCE0 + i;
    }
    ZOE_ASSERT(features->capability_count <= ZOE_GL_MAX_CAPABILITIES);
}

/* The getters that take no index read draw buffer 0 and viewport 0. */
static void get_pipeline(const zoe_gl_features *features, zoe_gl_pipeline *state) {
    const GladGLContext *gl = &features->table;
    gl->GetIntegerv(GL_VERTEX_ARRAY_BINDING, &state->vertex_array);
    gl->GetIntegerv(GL_ARRAY_BUFFER_BINDING, &state->array_buffer);
    gl->GetIntegerv(GL_TEXTURE_BINDING_2D, &state->texture);
    gl->GetIntegerv(GL_SAMPLER_BINDING, &state->sampler);
    gl->GetFloatv(GL_VIEWPORT, state->viewport);
    state->scissor = gl->IsEnabled(GL_SCISSOR_TEST);
    state->blend = gl->IsEnabled(GL_BLEND);
    gl->GetIntegerv(GL_BLEND_EQUATION_RGB, &state->blend_equation[0]);
    gl->GetIntegerv(GL_BLEND_EQUATION_ALPHA, &state->blend_equation[1]);
    gl->GetIntegerv(GL_BLEND_SRC_RGB, &state->blend_factors[0]);
    gl->GetIntegerv(GL_BLEND_DST_RGB, &state->blend_factors[1]);
    gl->GetIntegerv(GL_BLEND_SRC_ALPHA, &state->blend_factors[2]);
    gl->GetIntegerv(GL_BLEND_DST_ALPHA, &state->blend_factors[3]);
    gl->GetBooleanv(GL_COLOR_WRITEMASK, state->color_mask);
    if (features->is_desktop) {
        gl->GetIntegerv(GL_POLYGON_MODE, state->polygon_mode);
    }
}

/* The setters that take no index would overwrite every draw buffer's state. */
static void set_blending(const zoe_gl_features *features, const zoe_gl_pipeline *state) {
    const GladGLContext *gl = &features->table;
    const GLboolean *mask = state->color_mask;
    if (features->is_desktop || features->has_indexed_blending) {
        (state->blend ? gl->Enablei : gl->Disablei)(GL_BLEND, 0);
        gl->ColorMaski(0, mask[0], mask[1], mask[2], mask[3]);
    } else {
        (state->blend ? gl->Enable : gl->Disable)(GL_BLEND);
        gl->ColorMask(mask[0], mask[1], mask[2], mask[3]);
    }
    const GLenum *factors = (const GLenum *)state->blend_factors;
    const GLenum *equation = (const GLenum *)state->blend_equation;
    /* glBlendEquationSeparate rejects the advanced blend equations. */
    bool has_single_equation = equation[0] == equation[1];
    if (features->has_indexed_blending) {
        gl->BlendFuncSeparatei(0, factors[0], factors[1], factors[2], factors[3]);
        has_single_equation ? gl->BlendEquationi(0, equation[0])
                            : gl->BlendEquationSeparatei(0, equation[0], equation[1]);
    } else {
        gl->BlendFuncSeparate(factors[0], factors[1], factors[2], factors[3]);
        has_single_equation ? gl->BlendEquation(equation[0])
                            : gl->BlendEquationSeparate(equation[0], equation[1]);
    }
}

static void set_pipeline(const zoe_gl_features *features, const zoe_gl_pipeline *state) {
    const GladGLContext *gl = &features->table;
    gl->UseProgram((GLuint)state->program);
    gl->BindVertexArray((GLuint)state->vertex_array);
    gl->BindBuffer(GL_ARRAY_BUFFER, (GLuint)state->array_buffer);
    gl->BindTexture(GL_TEXTURE_2D, (GLuint)state->texture);
    gl->BindSampler(0, (GLuint)state->sampler);
    const GLfloat *viewport = state->viewport;
    if (gl->VERSION_4_1 || gl->ARB_viewport_array) {
        gl->ViewportIndexedfv(0, viewport);
        (state->scissor ? gl->Enablei : gl->Disablei)(GL_SCISSOR_TEST, 0);
    } else {
        gl->Viewport((GLint)viewport[0], (GLint)viewport[1], (GLsizei)viewport[2],
                     (GLsizei)viewport[3]);
        (state->scissor ? gl->Enable : gl->Disable)(GL_SCISSOR_TEST);
    }
    set_blending(features, state);
    if (features->is_desktop) {
        gl->PolygonMode(GL_FRONT_AND_BACK, (GLenum)state->polygon_mode[0]);
    }
    if (features->is_compatibility && state->polygon_mode[1] != state->polygon_mode[0]) {
        gl->PolygonMode(GL_BACK, (GLenum)state->polygon_mode[1]);
    }
}

static void set_capabilities(const zoe_gl_features *features, uint32_t mask, PFNGLENABLEPROC set) {
    for (uint32_t i = 0; i < features->capability_count; i++) {
        if (mask >> i & 1) {
            set(features->capabilities[i]);
        }
    }
}

static const struct {
    GLenum name, subroutine_uniforms;
} stages[ZOE_GL_STAGE_COUNT] = {
    {GL_VERTEX_SHADER, GL_VERTEX_SUBROUTINE_UNIFORM},
    {GL_TESS_CONTROL_SHADER, GL_TESS_CONTROL_SUBROUTINE_UNIFORM},
    {GL_TESS_EVALUATION_SHADER, GL_TESS_EVALUATION_SUBROUTINE_UNIFORM},
    {GL_GEOMETRY_SHADER, GL_GEOMETRY_SUBROUTINE_UNIFORM},
    {GL_FRAGMENT_SHADER, GL_FRAGMENT_SUBROUTINE_UNIFORM},
    {GL_COMPUTE_SHADER, GL_COMPUTE_SUBROUTINE_UNIFORM},
};

/* glUseProgram resets the subroutine selection. */
static void save_subroutines(const zoe_gl_features *features, zoe_gl_saved_state *saved) {
    const GladGLContext *gl = &features->table;
    GLint program = saved->pipeline.program;
    GLint program_pipeline =
        program || !gl->VERSION_4_1 ? 0 : zoe_gl_get_integer(gl, GL_PROGRAM_PIPELINE_BINDING);
    for (size_t i = 0; i < features->subroutine_stage_count; i++) {
        if (program_pipeline) {
            gl->GetProgramPipelineiv((GLuint)program_pipeline, stages[i].name, &program);
        }
        /* Mesa raises an error in glGetProgramStageiv if the program lacks the stage. */
        GLint count = 0;
        if (program) {
            gl->GetProgramInterfaceiv((GLuint)program, stages[i].subroutine_uniforms,
                                      GL_ACTIVE_RESOURCES, &count);
        }
        if (count) {
            gl->GetProgramStageiv((GLuint)program, stages[i].name,
                                  GL_ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS, &count);
        }
        saved->subroutines[i].count = count <= ZOE_GL_MAX_SUBROUTINES ? count : 0;
        for (GLint location = 0; location < saved->subroutines[i].count; location++) {
            gl->GetUniformSubroutineuiv(stages[i].name, location,
                                        &saved->subroutines[i].selected[location]);
        }
    }
}

static void restore_subroutines(const zoe_gl_features *features, const zoe_gl_saved_state *saved) {
    const GladGLContext *gl = &features->table;
    for (size_t i = 0; i < features->subroutine_stage_count; i++) {
        if (saved->subroutines[i].count) {
            gl->UniformSubroutinesuiv(stages[i].name, saved->subroutines[i].count,
                                      saved->subroutines[i].selected);
        }
    }
}

/* The shader writes one colour, so any other draw buffer would get undefined values. */
static void select_first_draw_buffer(const zoe_gl_features *features, zoe_gl_saved_state *saved) {
    const GladGLContext *gl = &features->table;
    saved->draw_buffer_count = 0;
    for (GLint i = 0; i < features->max_draw_buffers; i++) {
        saved->draw_buffers[i] = (GLenum)zoe_gl_get_integer(gl, GL_DRAW_BUFFER0 + (GLenum)i);
        if (saved->draw_buffers[i] != GL_NONE) {
            saved->draw_buffer_count = i + 1;
        }
    }
    if (saved->draw_buffer_count > 1) {
        gl->DrawBuffers(1, saved->draw_buffers);
    }
}

const char *zoe_gl_find_draw_conflict(const zoe_gl_features *features) {
    const GladGLContext *gl = &features->table;
    GLuint program = (GLuint)zoe_gl_get_integer(gl, GL_CURRENT_PROGRAM);
    /* GL cannot pause a query, and restarting one would discard its count. */
    for (uint32_t i = 0; i < features->counting_query_count; i++) {
        GLint query = 0;
        gl->GetQueryiv(features->counting_queries[i], GL_CURRENT_QUERY, &query);
        if (query) {
            return "an OpenGL query is active that would count its draw";
        }
    }
    /* A deleted program exists only while it is in use, and glUseProgram rejects one whose relink
     * failed. */
    GLint deleted = GL_FALSE;
    GLint linked = GL_TRUE;
    if (program) {
        gl->GetProgramiv(program, GL_DELETE_STATUS, &deleted);
        gl->GetProgramiv(program, GL_LINK_STATUS, &linked);
    }
    return deleted || !linked ? "the OpenGL program in use is deleted or failed to link, since it "
                                "could not be restored"
                              : nullptr;
}

void zoe_gl_replace_state(const zoe_gl_features *features, const zoe_gl_pipeline *pipeline,
                          zoe_gl_saved_state *saved) {
    const GladGLContext *gl = &features->table;
    saved->pipeline = (zoe_gl_pipeline){.program = zoe_gl_get_integer(gl, GL_CURRENT_PROGRAM)};
    saved->enabled_capabilities = 0;
    saved->has_paused_feedback = false;
    if (gl->VERSION_4_0 || gl->ARB_transform_feedback2 || gl->ES_VERSION_3_0) {
        saved->has_paused_feedback = zoe_gl_get_integer(gl, GL_TRANSFORM_FEEDBACK_ACTIVE) &&
                                     !zoe_gl_get_integer(gl, GL_TRANSFORM_FEEDBACK_PAUSED);
    }
    if (saved->has_paused_feedback) {
        gl->PauseTransformFeedback();
    }
    for (uint32_t i = 0; i < features->capability_count; i++) {
        saved->enabled_capabilities |= (gl->IsEnabled(features->capabilities[i]) ? 1u : 0u) << i;
    }
    set_capabilities(features, saved->enabled_capabilities, gl->Disable);
    saved->active_texture = zoe_gl_get_integer(gl, GL_ACTIVE_TEXTURE);
    gl->ActiveTexture(GL_TEXTURE0);
    get_pipeline(features, &saved->pipeline);
    save_subroutines(features, saved);
    select_first_draw_buffer(features, saved);
    set_pipeline(features, pipeline);
}

void zoe_gl_restore_state(const zoe_gl_features *features, const zoe_gl_saved_state *saved) {
    const GladGLContext *gl = &features->table;
    set_pipeline(features, &saved->pipeline);
    restore_subroutines(features, saved);
    if (saved->draw_buffer_count > 1) {
        gl->DrawBuffers(saved->draw_buffer_count, saved->draw_buffers);
    }
    gl->ActiveTexture((GLenum)saved->active_texture);
    set_capabilities(features, saved->enabled_capabilities, gl->Enable);
    if (saved->has_paused_feedback) {
        gl->ResumeTransformFeedback();
    }
}
