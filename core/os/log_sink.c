#include "core/os/log_sink.h"

#include <stdio.h>

#include "core/os/cancellation.h"
#include "core/os/file.h"

/* A sequence lock, since a signal handler may log. `version` is odd during an update. */
static _Atomic uint32_t version;
static zoe_log_callback *_Atomic host_callback;
static void *_Atomic host_context;

void zoe_set_log_callback(zoe_log_callback *callback, void *context) {
    version++;
    host_callback = callback;
    host_context = context;
    version++;
}

void zoe_write_log_message(const char *message) {
    uint32_t first_version = version;
    zoe_log_callback *callback = host_callback;
    void *context = host_context;
    if (callback && first_version % 2 == 0 && version == first_version) {
        ZOE_DISABLE_CANCELLATION();
        callback(message, context);
    } else {
        char line[ZOE_MAX_LOG_MESSAGE + sizeof "zoe: \n"];
        snprintf(line, sizeof line, "zoe: %s\n", message);
        zoe_os_write_stderr(zoe_slice_from_text(line, ZOE_STRLEN));
    }
}
