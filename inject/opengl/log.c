/* The preload has no isolated threads, so its zoe_log needs none of their machinery. */
#include "core/os/isolation.h"

void zoe_os_call_with_host_handles(void (*function)(const char *text), const char *text) {
    function(text);
}
