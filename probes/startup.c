/* Starts the probes that ZOE_TRACK and ZOE_SAMPLE request. */
#include "probes/common/startup.h"

#include <string.h>
#include <zoe/probes.h>

#include "core/os/error_state.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "probes/elfutils/loader.h"
#include "probes/tracking/tracker.h"

static void start_sampling(const char *rate) {
    char *end;
    unsigned long rate_hz = strtoul(rate, &end, 10);
    if (*end || rate_hz > ZOE_MAX_SAMPLING_HZ) {
        zoe_log("ZOE_SAMPLE is \"%s\"; expected a rate of 0 to %d Hz", rate, ZOE_MAX_SAMPLING_HZ);
    } else if (rate_hz) {
        zoe_sampling_start(nullptr, (uint32_t)rate_hz);
    }
}

static void start_tracking(const char *patterns) {
    const char *arguments = zoe_os_get_variable("ZOE_TRACK_ARGUMENTS");
    zoe_track(patterns, arguments && strcmp(arguments, "0") != 0 ? ZOE_TRACK_ARGUMENTS : 0);

    /* Children inherit the patterns, and most, such as a script's, have nothing to track. */
    const char *launched_pid = zoe_os_get_variable("ZOE_TRACK_LAUNCHED_PID");
    if (launched_pid && strtoul(launched_pid, nullptr, 10) != zoe_os_get_process_id()) {
        zoe_tracker_allow_uninstrumented();
    }
}

static void hide_allocations(bool hidden) {
    if (zoe_detail_hide_allocations) {
        zoe_detail_hide_allocations(hidden);
    }
}

__attribute__((constructor)) void zoe_probes_read_variables(void) {
    ZOE_PRESERVE_LAST_ERROR();
    hide_allocations(true);
    zoe_elfutils_load();
    const char *patterns = zoe_os_get_variable("ZOE_TRACK");
    if (patterns) {
        start_tracking(patterns);
    }
    const char *rate = zoe_os_get_variable("ZOE_SAMPLE");
    if (rate) {
        start_sampling(rate);
    }
    hide_allocations(false);
}
