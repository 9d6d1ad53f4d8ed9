/* Exported for the preload, which intercepts the program's query names. The collector's context
 * must be current. `gl` may be nullptr. */
#ifndef ZOE_OPENGL_COLLISIONS_H
#define ZOE_OPENGL_COLLISIONS_H

#include <zoe/opengl.h>

#include "core/base/export.h"

ZOE_INTERNAL_API bool zoe_gl_owns_query(const zoe_gl *gl, unsigned name);
/* If the collector owns `name`, deletes that query so that the program can use the name. A zone
 * whose timestamp was unread in that query is counted as invalid. */
ZOE_INTERNAL_API void zoe_gl_release_query(zoe_gl *gl, unsigned name);

#endif
