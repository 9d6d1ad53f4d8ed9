/* Launches a program, and records it with its descendants. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/record/linux/connection_set.h"
#include "tool/record/linux/job_control.h"
#include "tool/record/linux/launcher.h"
#include "tool/record/linux/spawn.h"
#include "tool/record/progress.h"

/* How long the recording continues after a stop signal. */
static constexpr int64_t STOP_GRACE_NS = 3 * ZOE_NS_PER_S;
/* How long it waits for descendants that outlive the program and send nothing. */
static constexpr int64_t ORPHAN_GRACE_NS = 2 * ZOE_NS_PER_S;
static constexpr int SIGNAL_STATUS_BASE = 128;

typedef struct launch_state {
    zoe_recorder recorder;
    zoe_connection_set connections;
    zoe_job_control job;
    char **command;
    pid_t pid;
    bool ended;
    int wait_status;
    bool terminated;          /* by zoe, after --duration */
    int ignored_stop_signal;  /* it stopped the recording, but not the program */
    int64_t stop_deadline_ns; /* when the recording ends at the latest */
    int64_t last_activity_ns; /* when the program or a connected descendant last ran */
} launch_state;

static void reap_children(launch_state *self) {
    int status;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (!self->recorder.closed) {
            zoe_process_tree_set_reaped(&self->recorder.tree, pid, &usage);
            zoe_connection_set_finish_process(&self->connections, pid, status);
        }
        if (pid == self->pid && !self->ended) {
            self->ended = true;
            self->wait_status = status;
            self->last_activity_ns = zoe_os_get_time_ns();
            zoe_job_control_release_program(&self->job);
        }
    }
}

static void handle_signals(launch_state *self) {
    for (int number; (number = zoe_job_control_handle_signal(&self->job));) {
        if (number == SIGCHLD) {
            reap_children(self);
        } else if (zoe_is_stop_signal((uint32_t)number)) {
            if (sigismember(&self->recorder.inherited_ignored, number)) {
                self->ignored_stop_signal = number;
            }
            bool is_immediate = self->stop_deadline_ns != INT64_MAX || self->ignored_stop_signal;
            self->stop_deadline_ns = is_immediate ? 0 : zoe_os_get_time_ns() + STOP_GRACE_NS;
        }
    }
    zoe_job_control_update(&self->job);
}

/* A launcher may start the real program and exit, but a daemon must not block zoe indefinitely. */
static bool have_all_processes_exited(launch_state *self) {
    if (!self->ended) {
        return false;
    }
    if (self->connections.producers.count > 0) {
        self->last_activity_ns = zoe_os_get_time_ns();
        return false;
    }
    zoe_process_tree *tree = &self->recorder.tree;
    zoe_process_tree_refresh(tree);
    if (tree->live_count == 0) {
        return true;
    }
    if (self->recorder.options->wait_all ||
        zoe_os_get_time_ns() - self->last_activity_ns < ORPHAN_GRACE_NS) {
        return false;
    }
    ZOE_LOG_ABOVE_PROGRESS(
        "%s left %s (pid %d) running; add --wait-all to record until that ends too",
        self->command[0], tree->members.items[0].stat.name, tree->members.items[0].pid);
    return true;
}

static bool should_stop(launch_state *self) {
    if (zoe_os_get_time_ns() >= self->stop_deadline_ns || self->recorder.recording.failed) {
        return true;
    }
    return zoe_recorder_is_finished(&self->recorder) || have_all_processes_exited(self);
}

static void terminate_process_tree(launch_state *self) {
    zoe_process_tree *tree = &self->recorder.tree;
    zoe_process_tree_refresh(tree);
    self->terminated = !self->ended;
    for (size_t i = 0; i < tree->members.count; i++) {
        kill(tree->members.items[i].pid, SIGTERM);
    }
}

static int get_exit_status(const launch_state *self, bool recorded) {
    if (!self->ended) {
        return SIGNAL_STATUS_BASE + self->ignored_stop_signal;
    }
    zoe_stream_end end = zoe_stream_end_from_wait_status(self->wait_status);
    int status = (int)end.code + (end.reason == ZOE_END_KILLED ? SIGNAL_STATUS_BASE : 0);
    if (self->terminated && status == SIGNAL_STATUS_BASE + SIGTERM) {
        status = 0;
    }
    return status == 0 && !recorded ? ZOE_EXIT_ERROR : status;
}

/* Whether the program ended by itself, with a status other than 0. */
static bool has_failed(const launch_state *self) {
    return self->ended && self->wait_status != 0 && self->stop_deadline_ns == INT64_MAX;
}

static void explain_empty_recording(const launch_state *self) {
    const char *program = self->command[0];
    const zoe_descendant_monitor *monitor = &self->connections.monitor;
    zoe_stream_end end = zoe_stream_end_from_wait_status(self->wait_status);
    zoe_show_progress(nullptr);
    if (has_failed(self) && end.reason == ZOE_END_KILLED) {
        zoe_log(
            "%s was killed by signal %u (%s) before it sent an event; check its own output, and "
            "that it runs without zoe",
            program, end.code, strsignal((int)end.code));
    } else if (has_failed(self)) {
        zoe_log("%s exited with status %u before it sent an event; check its own output, and that "
                "it runs without zoe",
                program, end.code);
    } else if (monitor->removed_variable) {
        zoe_log("%s sent no events, and %s was started without zoe's value in %s; have the launch "
                "script keep that value, or add to it",
                program, monitor->removed_from, monitor->removed_variable);
    } else {
        zoe_explain_missing_events(program);
    }
    if (has_failed(self)) {
        zoe_launcher_warn_if_not_injectable(program);
    }
}

static int record_program(launch_state *self) {
    zoe_recorder *recorder = &self->recorder;
    do {
        zoe_connection_set_serve(&self->connections);
        handle_signals(self);
    } while (!should_stop(self));

    bool has_duration_elapsed = !recorder->recording.failed && zoe_recorder_is_finished(recorder);
    zoe_connection_set_close(&self->connections);
    if (recorder->recording.streams == 0 && !recorder->recording.failed &&
        !self->connections.rejected && !self->connections.monitor.missing_count) {
        explain_empty_recording(self);
    }
    zoe_stream_end end = {.reason = self->ended ? ZOE_END_STOPPED : ZOE_END_DETACHED};
    if (self->ended && WIFSIGNALED(self->wait_status) && recorder->recording.streams == 0) {
        end = zoe_stream_end_from_wait_status(self->wait_status);
    }
    zoe_recorder_close(recorder, &end);
    if (recorder->recording.streams > 0 || !has_failed(self)) {
        zoe_launcher_check_capture(recorder->recording.path);
    }

    if (has_duration_elapsed && recorder->options->terminate) {
        terminate_process_tree(self);
    } else if (!self->ended && !recorder->options->quiet) {
        zoe_log("%s (pid %d) continues unrecorded%s", self->command[0], self->pid,
                has_duration_elapsed ? "; --terminate would end it with the recording" : "");
    }
    while (!self->ended && !self->ignored_stop_signal) {
        zoe_recorder_wait(recorder, false);
        handle_signals(self);
    }
    return get_exit_status(self, !recorder->recording.failed);
}

static bool may_name_descriptor(const char *path) {
    return strncmp(path, "/dev/", strlen("/dev/")) == 0 ||
           strncmp(path, "/proc/", strlen("/proc/")) == 0;
}

int zoe_record_command(const zoe_recorder_options *options, char **command) {
    launch_state self = {.command = command, .stop_deadline_ns = INT64_MAX};
    const char *program = basename(command[0]);
    if (!zoe_recorder_open(&self.recorder, options, program)) {
        return ZOE_EXIT_ERROR;
    }
    int status = ZOE_EXIT_ERROR;
    if (zoe_connection_set_open(&self.connections, &self.recorder, getpid())) {
        setenv(ZOE_RECORDER_VARIABLE, self.connections.path, true);
        zoe_recorder_block_all_signals(&self.recorder);
        self.recorder.start_ns = zoe_os_get_time_ns();
        int error = zoe_spawn_program(&self.recorder, command, &self.pid);
        if (error) {
            status = zoe_explain_launch_error(command[0], error);
            zoe_connection_set_close(&self.connections);
        } else {
            zoe_job_control_open(&self.job, &self.recorder, self.pid);
            if (!may_name_descriptor(self.recorder.recording.path)) {
                zoe_close_inherited_descriptors();
            }
            zoe_recorder_start_counters(&self.recorder, self.pid, program);
            status = record_program(&self);
            zoe_job_control_close(&self.job);
        }
    }
    if (!self.recorder.closed) {
        zoe_recorder_close(&self.recorder, nullptr);
    }
    zoe_recorder_free(&self.recorder);
    if (self.ended && WIFSIGNALED(self.wait_status) && WTERMSIG(self.wait_status) == SIGINT) {
        zoe_job_control_propagate_interrupt(&self.job);
    }
    return status;
}
