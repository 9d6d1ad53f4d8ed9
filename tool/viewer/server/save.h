/* Copies a live view's spool file, which has no END chunks, to a complete capture. */
#ifndef ZOE_TOOL_VIEWER_SERVER_SAVE_H
#define ZOE_TOOL_VIEWER_SERVER_SAVE_H

#include "tool/viewer/server/viewer.h"

/* Returns a temporary copy of the chunks received so far, which the caller closes, and its `size`
 * in bytes. On failure it logs the cause and returns ZOE_NO_HANDLE. Any thread may call it. */
[[nodiscard]] zoe_handle zoe_viewer_save(zoe_viewer *viewer, uint64_t *size);

#endif
