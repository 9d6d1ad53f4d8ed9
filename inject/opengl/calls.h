/* The functions that the preload hooks: X(name, parameters, arguments), preceded by the return type
 * if there is one. GL's types are written as the underlying C types. */
#ifndef ZOE_INJECT_OPENGL_CALLS_H
#define ZOE_INJECT_OPENGL_CALLS_H

/* clang-format off */

/* Functions that differ only in their vendor suffix. */
#define ZOE_GL_AND_ARB(X, name, ...) X(name, __VA_ARGS__) X(name##ARB, __VA_ARGS__)
#define ZOE_GL_AND_EXT(X, name, ...) X(name, __VA_ARGS__) X(name##EXT, __VA_ARGS__)
#define ZOE_GL_AND_KHR(X, name, ...) X(name, __VA_ARGS__) X(name##KHR, __VA_ARGS__)

/* Commands that queue GPU work. The first after a swap or a flush begins a span, so that CPU-only
 * time before it does not count as GPU time. */
#define ZOE_GL_WORK_CALLS(X) \
    X(glBegin, (unsigned mode), (mode)) \
    X(glCallList, (unsigned list), (list)) \
    X(glCallLists, (int count, unsigned type, const void *lists), (count, type, lists)) \
    X(glClearBufferfv, (unsigned buffer, int index, const float *value), (buffer, index, value)) \
    X(glClearBufferiv, (unsigned buffer, int index, const int *value), (buffer, index, value)) \
    X(glClearBufferuiv, (unsigned buffer, int index, const unsigned *value), \
      (buffer, index, value)) \
    X(glClearBufferfi, (unsigned buffer, int index, float depth, int stencil), \
      (buffer, index, depth, stencil)) \
    X(glClearNamedFramebufferfv, (unsigned target, unsigned buffer, int index, const float *value), \
      (target, buffer, index, value)) \
    X(glClearNamedFramebufferfi, \
      (unsigned target, unsigned buffer, int index, float depth, int stencil), \
      (target, buffer, index, depth, stencil)) \
    ZOE_GL_AND_EXT(X, glBlitFramebuffer, \
      (int x0, int y0, int x1, int y1, int to_x0, int to_y0, int to_x1, int to_y1, unsigned mask, \
       unsigned filter), (x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter)) \
    X(glBlitNamedFramebuffer, \
      (unsigned from, unsigned to, int x0, int y0, int x1, int y1, int to_x0, int to_y0, int to_x1, \
       int to_y1, unsigned mask, unsigned filter), \
      (from, to, x0, y0, x1, y1, to_x0, to_y0, to_x1, to_y1, mask, filter)) \
    X(glGenerateMipmap, (unsigned target), (target)) \
    X(glDrawArrays, (unsigned mode, int first, int count), (mode, first, count)) \
    ZOE_GL_AND_ARB(X, glDrawArraysInstanced, (unsigned mode, int first, int count, int instances), \
      (mode, first, count, instances)) \
    X(glDrawArraysInstancedBaseInstance, \
      (unsigned mode, int first, int count, int instances, unsigned base), \
      (mode, first, count, instances, base)) \
    X(glDrawArraysIndirect, (unsigned mode, const void *command), (mode, command)) \
    X(glDrawElements, (unsigned mode, int count, unsigned type, const void *indices), \
      (mode, count, type, indices)) \
    X(glDrawElementsBaseVertex, \
      (unsigned mode, int count, unsigned type, const void *indices, int base), \
      (mode, count, type, indices, base)) \
    ZOE_GL_AND_ARB(X, glDrawElementsInstanced, \
      (unsigned mode, int count, unsigned type, const void *indices, int instances), \
      (mode, count, type, indices, instances)) \
    X(glDrawElementsInstancedBaseVertex, \
      (unsigned mode, int count, unsigned type, const void *indices, int instances, int base), \
      (mode, count, type, indices, instances, base)) \
    X(glDrawElementsInstancedBaseInstance, \
      (unsigned mode, int count, unsigned type, const void *indices, int instances, unsigned base), \
      (mode, count, type, indices, instances, base)) \
    X(glDrawElementsInstancedBaseVertexBaseInstance, \
      (unsigned mode, int count, unsigned type, const void *indices, int instances, int vertex, \
       unsigned instance), (mode, count, type, indices, instances, vertex, instance)) \
    X(glDrawElementsIndirect, (unsigned mode, unsigned type, const void *command), \
      (mode, type, command)) \
    X(glDrawRangeElements, \
      (unsigned mode, unsigned start, unsigned end, int count, unsigned type, const void *indices), \
      (mode, start, end, count, type, indices)) \
    X(glDrawRangeElementsBaseVertex, \
      (unsigned mode, unsigned start, unsigned end, int count, unsigned type, const void *indices, \
       int base), (mode, start, end, count, type, indices, base)) \
    X(glMultiDrawArrays, (unsigned mode, const int *firsts, const int *counts, int draws), \
      (mode, firsts, counts, draws)) \
    X(glMultiDrawArraysIndirect, (unsigned mode, const void *commands, int draws, int stride), \
      (mode, commands, draws, stride)) \
    X(glMultiDrawElements, \
      (unsigned mode, const int *counts, unsigned type, const void *const *indices, int draws), \
      (mode, counts, type, indices, draws)) \
    X(glMultiDrawElementsBaseVertex, \
      (unsigned mode, const int *counts, unsigned type, const void *const *indices, int draws, \
       const int *bases), (mode, counts, type, indices, draws, bases)) \
    X(glMultiDrawElementsIndirect, \
      (unsigned mode, unsigned type, const void *commands, int draws, int stride), \
      (mode, type, commands, draws, stride)) \
    ZOE_GL_AND_ARB(X, glMultiDrawArraysIndirectCount, \
      (unsigned mode, const void *commands, intptr_t draws, int max_draws, int stride), \
      (mode, commands, draws, max_draws, stride)) \
    ZOE_GL_AND_ARB(X, glMultiDrawElementsIndirectCount, \
      (unsigned mode, unsigned type, const void *commands, intptr_t draws, int max_draws, int stride), \
      (mode, type, commands, draws, max_draws, stride))

#define ZOE_GL_DISPATCH_CALLS(X) \
    X(glDispatchCompute, (unsigned x, unsigned y, unsigned z), (x, y, z)) \
    X(glDispatchComputeIndirect, (intptr_t offset), (offset))

#define ZOE_GL_COMPILE_CALLS(X) \
    ZOE_GL_AND_ARB(X, glCompileShader, (unsigned shader), (shader)) \
    ZOE_GL_AND_ARB(X, glLinkProgram, (unsigned program), (program)) \
    X(glProgramBinary, (unsigned program, unsigned format, const void *binary, int length), \
      (program, format, binary, length)) \
    X(glSpecializeShader, \
      (unsigned shader, const char *entry, unsigned count, const unsigned *indices, \
       const unsigned *values), (shader, entry, count, indices, values))

#define ZOE_GL_READBACK_CALLS(X) \
    X(glFinish, (void), ()) \
    X(glReadPixels, (int x, int y, int width, int height, unsigned format, unsigned type, void *to), \
      (x, y, width, height, format, type, to))

/* Functions that can read GL_GPU_DISJOINT_EXT. */
#define ZOE_GL_GET_CALLS(X) \
    X(glGetBooleanv, (unsigned name, unsigned char *value), (name, value)) \
    X(glGetFloatv, (unsigned name, float *value), (name, value)) \
    X(glGetIntegerv, (unsigned name, int *value), (name, value)) \
    ZOE_GL_AND_EXT(X, glGetInteger64v, (unsigned name, int64_t *value), (name, value))

#define ZOE_GL_PUSH_CALLS(X) \
    ZOE_GL_AND_KHR(X, glPushDebugGroup, (unsigned source, unsigned id, int length, const char *text), \
      (source, id, length, text))

#define ZOE_GL_POP_CALLS(X) ZOE_GL_AND_KHR(X, glPopDebugGroup, (void), ())

/* Functions that create a query, possibly under an ungenerated name. */
#define ZOE_GL_QUERY_CALLS(X) \
    ZOE_GL_AND_ARB(X, glBeginQuery, (unsigned target, unsigned id), (target, id)) \
    X(glBeginQueryIndexed, (unsigned target, unsigned index, unsigned id), (target, index, id)) \
    X(glQueryCounter, (unsigned id, unsigned target), (id, target))

#define ZOE_GL_DELETE_QUERY_CALLS(X) \
    ZOE_GL_AND_ARB(X, glDeleteQueries, (int count, const unsigned *ids), (count, ids)) \
    X(glDeleteQueriesEXT, (int count, const unsigned *ids), (count, ids))

#define ZOE_GL_DAMAGE_CALL(X, name) \
    X(unsigned, name, (void *display, void *surface, const int *rectangles, int count), \
      (display, surface, rectangles, count))
#define ZOE_GL_DAMAGE_SWAP_CALLS(X) \
    ZOE_GL_DAMAGE_CALL(X, eglSwapBuffersWithDamageKHR) \
    ZOE_GL_DAMAGE_CALL(X, eglSwapBuffersWithDamageEXT)

#define ZOE_GL_LOADER_CALLS(X) \
    ZOE_GL_AND_ARB(X, glXGetProcAddress, (const char *name), (name)) \
    X(eglGetProcAddress, (const char *name), (name))

/* Every hooked function: VOID(...) if it returns nothing, LOADER(...) if it returns a function
 * pointer, and VALUE(type, ...) otherwise. */
#define ZOE_GL_CALLS(VOID, VALUE, LOADER) \
    ZOE_GL_WORK_CALLS(VOID) \
    ZOE_GL_DISPATCH_CALLS(VOID) \
    ZOE_GL_COMPILE_CALLS(VOID) \
    ZOE_GL_READBACK_CALLS(VOID) \
    ZOE_GL_GET_CALLS(VOID) \
    ZOE_GL_PUSH_CALLS(VOID) \
    ZOE_GL_POP_CALLS(VOID) \
    ZOE_GL_QUERY_CALLS(VOID) \
    ZOE_GL_DELETE_QUERY_CALLS(VOID) \
    ZOE_GL_DAMAGE_SWAP_CALLS(VALUE) \
    ZOE_GL_DAMAGE_CALL(VALUE, eglSetDamageRegionKHR) \
    ZOE_GL_LOADER_CALLS(LOADER) \
    VOID(glClear, (unsigned mask), (mask)) \
    VOID(glFlush, (void), ()) \
    VOID(glNewList, (unsigned list, unsigned mode), (list, mode)) \
    VOID(glXSwapBuffers, (void *display, uintptr_t drawable), (display, drawable)) \
    VOID(glXDestroyContext, (void *display, void *context), (display, context)) \
    VALUE(unsigned, glCreateShaderProgramv, (unsigned stage, int count, const char *const *texts), \
          (stage, count, texts)) \
    VALUE(unsigned, glClientWaitSync, (void *sync, unsigned flags, uint64_t timeout), \
          (sync, flags, timeout)) \
    VALUE(int, glXMakeCurrent, (void *display, uintptr_t draw, void *context), \
          (display, draw, context)) \
    VALUE(int, glXMakeContextCurrent, (void *display, uintptr_t draw, uintptr_t read, void *context), \
          (display, draw, read, context)) \
    VALUE(int, XCloseDisplay, (void *display), (display)) \
    VALUE(unsigned, eglSwapBuffers, (void *display, void *surface), (display, surface)) \
    VALUE(unsigned, eglMakeCurrent, (void *display, void *draw, void *read, void *context), \
          (display, draw, read, context)) \
    VALUE(unsigned, eglDestroyContext, (void *display, void *context), (display, context)) \
    VALUE(unsigned, eglDestroySurface, (void *display, void *surface), (display, surface)) \
    VALUE(unsigned, eglTerminate, (void *display), (display)) \
    VALUE(unsigned, eglReleaseThread, (void), ()) \
    VOID(glEndList, (void), ())

/* clang-format on */

#endif
