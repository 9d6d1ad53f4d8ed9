/* The destination of zoe_log: the callback of zoe_options, or else stderr. The project's other
 * libraries use libzoe's copy. */
#ifndef ZOE_CORE_OS_LOG_SINK_H
#define ZOE_CORE_OS_LOG_SINK_H

#include <zoe/zoe.h>

#include "core/base/export.h"

constexpr size_t ZOE_MAX_LOG_MESSAGE = 2048;

/* One thread at a time may call it. A null `callback` selects stderr. */
void zoe_set_log_callback(zoe_log_callback *callback, void *context);
/* The calling thread must have the host's handles. `message` has no newline. */
ZOE_INTERNAL_API void zoe_write_log_message(const char *message);

#endif
