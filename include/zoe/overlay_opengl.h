/* Draws Zoetrope's overlay with OpenGL 3.3 or OpenGL ES 3.0. Link zoe::overlay. The rules of
 * <zoe/overlay.h> apply, and every call needs the overlay's context to be current.
 *
 *     zoe_gl_overlay *overlay = zoe_gl_overlay_create(glfwGetProcAddress);
 *     ...
 *     zoe_gl_overlay_draw(overlay, width, height, NULL);    // last before the swap */
#ifndef ZOE_OVERLAY_OPENGL_H
#define ZOE_OVERLAY_OPENGL_H

#include "opengl.h"
#include "overlay.h"

ZOE_DECLARATIONS_BEGIN

typedef struct zoe_gl_overlay zoe_gl_overlay;

/* The overlay supports targets of any size, format and sample count, in this context. On failure it
 * logs the cause and returns NULL, which the other functions accept. */
ZOE_API zoe_gl_overlay *zoe_gl_overlay_create(zoe_gl_loader load) ZOE_IF_DISABLED(NULL);

/* Makes one draw call into the bound framebuffer's first draw buffer, and leaves GL state as it
 * was. sRGB and floating-point targets get linear colours. `settings` may be NULL. */
ZOE_API void zoe_gl_overlay_draw(zoe_gl_overlay *overlay, uint32_t width, uint32_t height,
                                 const zoe_overlay_settings *settings) ZOE_IF_DISABLED();

ZOE_API void zoe_gl_overlay_destroy(zoe_gl_overlay *overlay) ZOE_IF_DISABLED();
/* Frees an overlay whose context is destroyed or not current. It makes no GL call. */
ZOE_API void zoe_gl_overlay_abandon(zoe_gl_overlay *overlay) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
