/* The tracker's callbacks. Each runs on the thread that made the GL call, and GL calls made inside
 * one are not recorded. */
#ifndef ZOE_INJECT_OPENGL_TRACKER_H
#define ZOE_INJECT_OPENGL_TRACKER_H

#include <zoe/opengl.h>

typedef struct zoe_gl_surface {
    bool is_egl;
    void *display;
    uintptr_t handle;
} zoe_gl_surface;

/* A hooked function's name, and its site once the tracker has created it. */
typedef struct zoe_gl_call {
    const char *name;
    zoe_wait wait;
    _Atomic zoe_site site;
} zoe_gl_call;

typedef struct zoe_gl_tracker {
    void (*before_bind)(void *context);
    /* `context` may be nullptr. `make_current` is the real function, which identifies the
     * library. */
    void (*after_bind)(void *context, zoe_gl_surface surface, zoe_gl_function make_current);
    /* If `context` is nullptr, all contexts of `display` are destroyed. */
    void (*before_destroy)(void *display, void *context);
    void (*before_destroy_surface)(void *display, void *surface);
    void (*before_exit)(void);

    void (*before_swap)(zoe_gl_surface surface);
    void (*after_swap)(void);
    /* Whether the program's damage region must be expanded to the whole surface, to include the
     * overlay. `limits_drawing`: drawing outside the region is undefined. */
    bool (*should_expand_damage)(bool limits_drawing);
    void (*before_work)(void);
    void (*before_clear)(void);
    /* Around a flush, or a wait for the GPU, which implies one. */
    void (*before_flush)(void);
    void (*after_flush)(void);
    void (*set_compiling_list)(bool is_compiling);

    /* If `length` is negative, `name` is NUL-terminated. */
    void (*push_group)(const char *name, int length);
    void (*pop_group)(void);
    void (*begin_gpu_zone)(zoe_gl_call *call);
    void (*begin_cpu_zone)(zoe_gl_call *call);
    void (*end_cpu_zone)(void);

    /* The program is about to issue the query `name`, which it may not have generated. */
    void (*before_query)(unsigned name);
    /* Returns how many of `names` the hook must still pass to `real`: all or none. */
    int (*delete_queries)(int count, const unsigned *names, void (*real)(int, const unsigned *));

    bool (*was_disjoint)(void);
    /* The program has created its own collector. `frame_number` is its zoe_frame_number. */
    void (*defer_to_program)(uint64_t (*frame_number)(void));
} zoe_gl_tracker;

#define ZOE_GL_TRACKER_SYMBOL "zoe_preload_tracker"

#endif
