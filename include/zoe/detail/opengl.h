/* What the macros of <zoe/opengl.h> expand to. Not for direct use. */
#ifndef ZOE_DETAIL_OPENGL_H
#define ZOE_DETAIL_OPENGL_H

#if defined(ZOE_DISABLE)

#define ZOE_DETAIL_GL_BEGIN(gl, name, color) ZOE_DETAIL_CALL(zoe_gl_begin(gl, 0))
#define ZOE_DETAIL_GL_BEGIN_NAMED(gl, name, length) \
    ZOE_DETAIL_CALL(zoe_gl_begin(gl, zoe_site_named(0, name, length)))
#define ZOE_DETAIL_GL_SCOPE(gl, begin, name, detail) begin(gl, name, detail)

#else

#define ZOE_DETAIL_GL_BEGIN(gl, name, color)                     \
    do {                                                         \
        ZOE_DETAIL_SITE(zoe_here, name, color, ZOE_WAIT_NONE);   \
        zoe_gl_begin(gl, zoe_get_static_site_handle(&zoe_here)); \
    } while (0)

#define ZOE_DETAIL_GL_BEGIN_NAMED(gl, name, length)                                            \
    do {                                                                                       \
        ZOE_DETAIL_SITE(zoe_here, "", 0, ZOE_WAIT_NONE);                                       \
        zoe_gl_begin(gl, zoe_site_named(zoe_get_static_site_handle(&zoe_here), name, length)); \
    } while (0)

#define ZOE_DETAIL_GL_SCOPE(gl, begin, name, detail)                                             \
    ZOE_DETAIL_COUNTER_BEGIN ZOE_DETAIL_GL_SCOPE_AS(ZOE_DETAIL_JOIN(zoe_gl_scope_, __COUNTER__), \
                                                    gl, begin, name, detail)                     \
        ZOE_DETAIL_COUNTER_END

/* NOLINTBEGIN(bugprone-macro-parentheses): `scope` is a name being declared */
#if defined(__cplusplus)

struct zoe_gl_scope {
    explicit zoe_gl_scope(zoe_gl *collector) : owner(collector) {
    }
    zoe_gl_scope(const zoe_gl_scope &) = delete;
    zoe_gl_scope &operator=(const zoe_gl_scope &) = delete;
    ~zoe_gl_scope() {
        zoe_gl_end(owner);
    }
    zoe_gl *owner;
};

#define ZOE_DETAIL_GL_SCOPE_AS(scope, gl, begin, name, detail) \
    zoe_gl_scope scope(gl);                                    \
    begin(scope.owner, name, detail)

#elif defined(__GNUC__)

ZOE_DETAIL_INLINE void zoe_gl_scope_exit(zoe_gl *const *scope) {
    zoe_gl_end(*scope);
}

#define ZOE_DETAIL_GL_SCOPE_AS(scope, gl, begin, name, detail)              \
    __attribute__((cleanup(zoe_gl_scope_exit))) zoe_gl *const scope = (gl); \
    begin(scope, name, detail)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */
#endif
#endif
