#include "tool/record/linux/recorder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/linux/descriptor.h"
#include "tool/record/progress.h"
#include "tool/text/units.h"

static constexpr int64_t MAX_WAIT_NS = 100 * ZOE_NS_PER_MS;
static constexpr int64_t PROGRESS_INTERVAL_NS = 250 * ZOE_NS_PER_MS;

static const int handled_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};

bool zoe_is_stop_signal(uint32_t number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

static bool open_signalfd(zoe_recorder *recorder) {
    sigset_t handled;
    sigemptyset(&handled);
    sigemptyset(&recorder->inherited_ignored);
    for (size_t i = 0; i < ZOE_COUNT_OF(handled_signals); i++) {
        struct sigaction action;
        sigaddset(&handled, handled_signals[i]);
        if (sigaction(handled_signals[i], nullptr, &action) == 0 && action.sa_handler == SIG_IGN) {
            sigaddset(&recorder->inherited_ignored, handled_signals[i]);
        }
    }
    /* While SIGCHLD is ignored, the kernel discards the status of children. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &handled, &recorder->inherited_mask);
    recorder->signals = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    return recorder->signals >= 0;
}

void zoe_recorder_block_all_signals(zoe_recorder *recorder) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    signalfd(recorder->signals, &all, 0);
}

void zoe_recorder_restore_signals(const zoe_recorder *recorder) {
    if (sigismember(&recorder->inherited_ignored, SIGCHLD)) {
        signal(SIGCHLD, SIG_IGN);
    }
    /* SIG_SETMASK would also unblock the C library's own signals. */
    sigset_t added;
    sigemptyset(&added);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&recorder->inherited_mask, number) == 0) {
            sigaddset(&added, number);
        }
    }
    sigprocmask(SIG_UNBLOCK, &added, nullptr);
}

bool zoe_recorder_read_signal(zoe_recorder *recorder, struct signalfd_siginfo *signal) {
    return read(recorder->signals, signal, sizeof *signal) == sizeof *signal;
}

/* nohup ignores SIGHUP, and a script's background jobs ignore the terminal's signals. Any other
 * signal that is sent to such a job is intentional. */
bool zoe_recorder_ignores_signal(const zoe_recorder *recorder, int number, bool is_from_terminal) {
    return sigismember(&recorder->inherited_ignored, number) &&
           (number == SIGHUP || is_from_terminal);
}

bool zoe_recorder_open(zoe_recorder *recorder, const zoe_recorder_options *options,
                       const char *stem) {
    *recorder = (zoe_recorder){.options = options};
    if (!zoe_recording_open(&recorder->recording, options->output, stem, options->force)) {
        return false;
    }
    if (!open_signalfd(recorder)) {
        zoe_log("cannot watch for signals: %s; raise the limit on open files", strerror(errno));
        zoe_recording_close(&recorder->recording);
        return false;
    }
    return true;
}

void zoe_recorder_start_counters(zoe_recorder *recorder, pid_t root, const char *program) {
    if (recorder->options->no_counters) {
        return;
    }
    recorder->sample_due_ns = recorder->start_ns + recorder->options->interval_ns;
    recorder->counters = zoe_counters_create(&recorder->tree, &recorder->recording, root, program,
                                             recorder->start_ns);
    if (!recorder->counters) {
        zoe_recording_fail(&recorder->recording, ZOE_OS_ERROR_NO_MEMORY);
    }
}

void zoe_recorder_add_poll_handle(zoe_recorder *recorder, zoe_handle handle) {
    struct pollfd poll_entry = {.fd = zoe_linux_get_descriptor(handle), .events = POLLIN};
    (void)zoe_array_push(&recorder->poll_handles, poll_entry);
}

bool zoe_recorder_is_handle_ready(const zoe_recorder *recorder, size_t index) {
    /* A handle that could not be added was not polled, so it may have data. */
    return index >= recorder->poll_handles.capacity || recorder->poll_handles.items[index].revents;
}

static int64_t get_deadline_ns(const zoe_recorder *recorder) {
    int64_t duration_ns = recorder->options->duration_ns;
    bool has_deadline = duration_ns && recorder->start_ns && !recorder->closed;
    return has_deadline ? recorder->start_ns + duration_ns : INT64_MAX;
}

bool zoe_recorder_is_finished(const zoe_recorder *recorder) {
    return recorder->recording.failed || zoe_os_get_time_ns() >= get_deadline_ns(recorder);
}

bool zoe_recorder_should_stop(zoe_recorder *recorder) {
    struct signalfd_siginfo signal;
    while (zoe_recorder_read_signal(recorder, &signal)) {
        if (zoe_is_stop_signal(signal.ssi_signo) &&
            !zoe_recorder_ignores_signal(recorder, (int)signal.ssi_signo,
                                         signal.ssi_code == SI_KERNEL)) {
            return true;
        }
    }
    return zoe_recorder_is_finished(recorder);
}

static void show_progress(zoe_recorder *recorder, int64_t now_ns) {
    if (recorder->options->quiet || recorder->closed || !recorder->start_ns ||
        now_ns < recorder->progress_due_ns) {
        return;
    }
    recorder->progress_due_ns = now_ns + PROGRESS_INTERVAL_NS;
    char text[160];
    snprintf(text, sizeof text, "[zoe: %.1f s, %s events, %s]",
             (double)(now_ns - recorder->start_ns) / ZOE_NS_PER_S,
             zoe_format_count(recorder->recording.events).text,
             zoe_format_bytes((double)recorder->recording.bytes).text);
    zoe_show_progress(text);
}

void zoe_recorder_wait(zoe_recorder *recorder, bool has_pending_data) {
    int64_t now_ns = zoe_os_get_time_ns();
    int64_t end_ns = ZOE_MIN(now_ns + MAX_WAIT_NS, get_deadline_ns(recorder));
    if (recorder->counters) {
        end_ns = ZOE_MIN(end_ns, recorder->sample_due_ns);
    }
    if (recorder->poll_due_ns) {
        end_ns = ZOE_MIN(end_ns, recorder->poll_due_ns);
    }
    zoe_recorder_add_poll_handle(recorder, zoe_linux_wrap_descriptor(recorder->signals));
    struct timespec timeout = {.tv_nsec = has_pending_data ? 0 : ZOE_MAX(end_ns - now_ns, 0)};
    ppoll(recorder->poll_handles.items, recorder->poll_handles.count, &timeout, nullptr);
    recorder->poll_handles.count = 0;

    now_ns = zoe_os_get_time_ns();
    if (recorder->counters && now_ns >= recorder->sample_due_ns) {
        int64_t interval_ns = recorder->options->interval_ns;
        recorder->sample_due_ns =
            now_ns + interval_ns - (now_ns - recorder->start_ns) % interval_ns;
        zoe_counters_sample(recorder->counters);
    }
    show_progress(recorder, now_ns);
}

static void print_summary(const zoe_recorder *recorder) {
    const zoe_recording *recording = &recorder->recording;
    char contents[160] = "process counters";
    if (recording->streams > 0) {
        snprintf(contents, sizeof contents, "%s event%s", zoe_format_count(recording->events).text,
                 zoe_get_plural_suffix(recording->events));
    }
    zoe_log("wrote %s (%s, %s, %s); read it with 'zoe report' or 'zoe view'", recording->path,
            zoe_format_duration((double)(zoe_os_get_time_ns() - recorder->start_ns)).text, contents,
            zoe_format_bytes((double)recording->bytes).text);
}

bool zoe_recorder_close(zoe_recorder *recorder, const zoe_stream_end *end) {
    ZOE_ASSERT(!recorder->closed);
    zoe_recording *recording = &recorder->recording;
    if (recorder->counters) {
        zoe_counters_finish(recorder->counters, end);
        recorder->counters = nullptr;
    }
    recorder->closed = true;
    bool is_complete = zoe_recording_close(recording);
    zoe_show_progress(nullptr);
    if (recording->lost > 0) {
        zoe_log("%s events were lost; 'zoe report' shows where",
                zoe_format_count(recording->lost).text);
    }
    if (is_complete && !recorder->options->quiet) {
        print_summary(recorder);
    } else if (recording->failed && recording->events > 0) {
        zoe_log("the recording stopped early; %s keeps the %s events that came before",
                recording->path, zoe_format_count(recording->events).text);
    }
    return is_complete;
}

void zoe_recorder_free(zoe_recorder *recorder) {
    zoe_process_tree_close(&recorder->tree);
    zoe_array_free(&recorder->poll_handles);
    close(recorder->signals);
}
