/* Messages for the user of the program. */
#ifndef ZOE_CORE_OS_LOG_H
#define ZOE_CORE_OS_LOG_H

#include <zoe/detail/api.h>

/* Passes one line to the host's log callback, or writes it to stderr after "zoe: ". Name the cause
 * and the remedy. Any thread may call it. It raises no signal, and preserves the last error. */
ZOE_PRINTF(1, 2) void zoe_log(const char *format, ...);

#endif
