/* A helper process that is a member of a process group, and blocks all signals. siginfo does not
 * show whether a signal was sent to a process or to its group; one that is also pending in the
 * monitor was sent to the group. The monitor exits with zoe. For zoe's main thread, which must have
 * all signals blocked. */
#ifndef ZOE_TOOL_RECORD_LINUX_GROUP_MONITOR_H
#define ZOE_TOOL_RECORD_LINUX_GROUP_MONITOR_H

#include <stdint.h>
#include <sys/types.h>

typedef struct zoe_group_monitor {
    pid_t pid; /* 0 if it was never started */
    int socket;
    uint32_t request_count;
} zoe_group_monitor;

/* If `group` is not zoe's, the monitor forwards the terminal's signals to zoe's group. False if it
 * cannot be started; the other functions then do nothing. */
bool zoe_group_monitor_start(zoe_group_monitor *monitor, pid_t group);
/* Returns once the monitor has forwarded every signal that it had received. */
void zoe_group_monitor_stop(zoe_group_monitor *monitor);

/* Whether signal `number` is pending in the monitor, or arrives within `timeout_ms`. It is no
 * longer pending afterwards. */
bool zoe_group_monitor_consume(zoe_group_monitor *monitor, int number, int timeout_ms);
/* The monitor sends zoe SIGCONT whenever process `pid` is not stopped. A `pid` of 0 ends that. */
void zoe_group_monitor_follow_stop(zoe_group_monitor *monitor, pid_t pid);

#endif
