/* Adds the CPU time of work around a draw to the overlay's displayed cost. */
#ifndef ZOE_OVERLAY_COST_H
#define ZOE_OVERLAY_COST_H

#include <zoe/overlay_opengl.h>

#include "core/base/export.h"

/* Both add `cost_ns` to the displayed cost. The threading rules of <zoe/overlay.h> apply, and
 * `overlay` must not be nullptr. zoe_gl_overlay_add_cost is exported for the preload. */
void zoe_overlay_add_cost(zoe_overlay *overlay, int64_t cost_ns);
ZOE_INTERNAL_API void zoe_gl_overlay_add_cost(zoe_gl_overlay *overlay, int64_t cost_ns);

#endif
