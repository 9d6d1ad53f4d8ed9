/* Finds the loaded libraries that implement OpenGL, GLX, EGL or Xlib, and redirects their functions
 * to the hooks. The loader then resolves every name as it would without the preload, and only a
 * lookup that ends at one of those functions gives a hook. */
#ifndef ZOE_INJECT_OPENGL_LIBRARIES_H
#define ZOE_INJECT_OPENGL_LIBRARIES_H

/* Hooks the libraries loaded since the last call. The caller holds the loader's lock. */
void zoe_gl_hook_libraries(void);
/* Hooks the GLX and EGL functions of the libraries after this one in `preload_list`, the value of
 * LD_PRELOAD, so that an overlay's drawing counts as part of the swap. The caller holds the lock.
 */
void zoe_gl_hook_later_preloads(const char *preload_list);

#endif
