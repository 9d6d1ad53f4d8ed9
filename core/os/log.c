#include "core/os/log.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/os/error_state.h"
#include "core/os/isolation.h"
#include "core/os/log_sink.h"

void zoe_log(const char *format, ...) {
    ZOE_PRESERVE_LAST_ERROR();
    char message[ZOE_MAX_LOG_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    /* Paths and names come from the user, and must not inject terminal control sequences. */
    for (char *character = message; *character; character++) {
        if ((unsigned char)*character < ' ' || *character == 0x7f) {
            *character = '?';
        }
    }
    zoe_os_call_with_host_handles(zoe_write_log_message, message);
}
