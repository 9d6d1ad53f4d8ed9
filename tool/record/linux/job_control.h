/* Makes signals, stops and the terminal work for a launched program as if the shell had started it.
 *
 * The program starts in zoe's process group, so signals to the group reach it directly, and zoe
 * forwards only those sent to zoe alone. If zoe leads the group, the program would have led it, and
 * could not have left it by setpgid(0, 0) or setsid. So after such a call the two groups count as
 * one job. For zoe's main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_JOB_CONTROL_H
#define ZOE_TOOL_RECORD_LINUX_JOB_CONTROL_H

#include "tool/record/linux/group_monitor.h"
#include "tool/record/linux/recorder.h"

typedef struct zoe_job_control {
    zoe_recorder *recorder;
    pid_t program; /* 0 once it has been reaped */
    int terminal;
    zoe_group_monitor monitor; /* in zoe's group */
    zoe_group_monitor relay;   /* in the program's group, once that has been in the foreground */
    bool pipeline_needs_terminal;
    bool is_suspending;         /* SIGTSTP has arrived, and no SIGCONT since */
    int64_t resume_deadline_ns; /* until then, stopped descendants are resumed */
    bool was_interrupted_as_job;
} zoe_job_control;

/* Call it after `program` has started, and after zoe_recorder_block_all_signals. */
void zoe_job_control_open(zoe_job_control *job, zoe_recorder *recorder, pid_t program);
/* Consumes one pending signal, and forwards it unless the program received it too. Returns its
 * number, or 0 if none is pending. Signals that zoe inherited as ignored are forwarded, but not
 * returned. */
int zoe_job_control_handle_signal(zoe_job_control *job);
/* Call it after the signals of each wait. It moves the program's group to the foreground, and stops
 * zoe for as long as the program is stopped. */
void zoe_job_control_update(zoe_job_control *job);
/* Once the program has been reaped. */
void zoe_job_control_release_program(zoe_job_control *job);
void zoe_job_control_close(zoe_job_control *job);

/* For a program that SIGINT has killed. A shell ends its script or loop only if the command dies of
 * the job's SIGINT, so in that case this does not return. */
void zoe_job_control_propagate_interrupt(const zoe_job_control *job);

#endif
