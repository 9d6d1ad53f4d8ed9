/* The injected overlay. It is drawn in a private context, so that it shares no object name or state
 * with the program. If no private context is available, it is drawn in the program's. */
#ifndef ZOE_INJECT_OPENGL_OVERLAY_H
#define ZOE_INJECT_OPENGL_OVERLAY_H

#include "inject/opengl/contexts.h"

/* Draws on the surface of `context`, which must be current on this thread and stays current. */
void zoe_context_draw_overlay(zoe_tracked_context *context, const zoe_overlay_settings *settings);
/* Frees `context->overlay`. `context` must not be current on another thread. */
void zoe_context_free_overlay(zoe_tracked_context *context);

#endif
