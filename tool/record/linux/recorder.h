/* The state that launching and attaching share. It handles the process's signals, so there is only
 * one. For zoe's main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_RECORDER_H
#define ZOE_TOOL_RECORD_LINUX_RECORDER_H

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "tool/record/linux/counters.h"
#include "tool/record/recorder.h"

typedef struct zoe_recorder {
    const zoe_recorder_options *options;
    zoe_recording recording;
    zoe_process_tree tree;
    int64_t start_ns;    /* 0 until the recording has begun */
    int64_t poll_due_ns; /* an additional deadline for waits, or 0 */

    zoe_counters *counters;
    ZOE_ARRAY(struct pollfd) poll_handles;
    int signals;
    sigset_t inherited_mask;
    sigset_t inherited_ignored;
    int64_t sample_due_ns;
    int64_t progress_due_ns;
    bool closed;
} zoe_recorder;

/* The file is named after `stem` unless `options` has an output. False after logging an error. */
[[nodiscard]] bool zoe_recorder_open(zoe_recorder *recorder, const zoe_recorder_options *options,
                                     const char *stem);
/* Starts the counters of `recorder->tree`, unless --no-counters was given. */
void zoe_recorder_start_counters(zoe_recorder *recorder, pid_t root, const char *program);
/* Routes all blockable signals to the signalfd, and not only those that end a recording. */
void zoe_recorder_block_all_signals(zoe_recorder *recorder);
/* In a forked child: restores the signal mask and dispositions that zoe inherited. */
void zoe_recorder_restore_signals(const zoe_recorder *recorder);

/* Adds `handle` to the next wait, at the next index from 0. ZOE_NO_HANDLE is never ready. */
void zoe_recorder_add_poll_handle(zoe_recorder *recorder, zoe_handle handle);
/* Waits up to 100 ms for a handle or a signal, or only polls if `has_pending_data`. It then samples
 * the counters and updates the progress line, if they are due. */
void zoe_recorder_wait(zoe_recorder *recorder, bool has_pending_data);
/* Whether the handle at `index` was readable. It is valid until the next handle is added. */
bool zoe_recorder_is_handle_ready(const zoe_recorder *recorder, size_t index);
/* False when no signal is pending. */
bool zoe_recorder_read_signal(zoe_recorder *recorder, struct signalfd_siginfo *signal);
/* Whether zoe inherited signal `number` as ignored, and so continues after it. */
bool zoe_recorder_ignores_signal(const zoe_recorder *recorder, int number, bool is_from_terminal);
bool zoe_is_stop_signal(uint32_t number);
/* Whether --duration has elapsed, or writing the file has failed. */
bool zoe_recorder_is_finished(const zoe_recorder *recorder);
/* Whether the recorder is finished, or a stop signal has arrived. It consumes pending signals. */
bool zoe_recorder_should_stop(zoe_recorder *recorder);

/* Ends the counters' stream with `end`, finishes the file and logs a summary. False unless there is
 * a capture and all of it was written. Waiting and signals still work afterwards. */
bool zoe_recorder_close(zoe_recorder *recorder, const zoe_stream_end *end);
void zoe_recorder_free(zoe_recorder *recorder);

#endif
