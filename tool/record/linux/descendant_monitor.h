/* Detects descendants that have events to send but are not recorded. Each is logged, and gets a
 * stream with no END chunk, which makes the capture incomplete. For zoe's main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_DESCENDANT_MONITOR_H
#define ZOE_TOOL_RECORD_LINUX_DESCENDANT_MONITOR_H

#include "core/os/unreachable.h"
#include "tool/record/linux/recorder.h"

typedef struct zoe_descendant_monitor {
    size_t missing_count;
    /* The first variable of the injection that a descendant was seen to lack, or nullptr. */
    const char *removed_variable;
    char removed_from[16];

    zoe_recorder *recorder;
    ZOE_ARRAY(struct zoe_descendant) descendants;
    ZOE_ARRAY(struct zoe_descendant) short_runs;
    size_t message_count;
    int socket;
    char secret[ZOE_UNREACHABLE_SECRET_LENGTH + 1];
    int64_t last_exec_ns;
} zoe_descendant_monitor;

/* It sets ZOE_UNREACHABLE_VARIABLE, for a launched program to inherit. */
void zoe_descendant_monitor_open(zoe_descendant_monitor *monitor, zoe_recorder *recorder);
void zoe_descendant_monitor_add_connection(zoe_descendant_monitor *monitor, pid_t pid);
/* `has_ended` is false if the stream has no END chunk, as after an exec. */
void zoe_descendant_monitor_remove_connection(zoe_descendant_monitor *monitor, pid_t pid,
                                              bool has_ended);
/* Call it after each wait. When a poll is due, it inspects the process tree and sets `poll_due_ns`.
 */
void zoe_descendant_monitor_poll(zoe_descendant_monitor *monitor);
/* Reports the remaining descendants. The public fields stay valid. */
void zoe_descendant_monitor_close(zoe_descendant_monitor *monitor);

#endif
