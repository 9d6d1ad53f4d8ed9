/* Records a running process and its descendants. */
#include <errno.h>
#include <string.h>

#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/record/linux/connection_set.h"
#include "tool/record/progress.h"

static constexpr int64_t SCAN_INTERVAL_NS = 100 * ZOE_NS_PER_MS;

typedef struct attach_state {
    zoe_recorder recorder;
    zoe_connection_set connections;
    zoe_programs programs;
    zoe_map attached_streams; /* as of the last scan */
} attach_state;

/* A new stream connects to the recorder by itself, unless its process has become an orphan. */
static void attach_to_new_streams(attach_state *self) {
    zoe_programs_scan(&self->programs, self->connections.directory);
    zoe_map attached_streams = {0};
    for (size_t i = 0; i < self->programs.count; i++) {
        const zoe_program *program = &self->programs.items[i];
        if (zoe_process_tree_find(&self->recorder.tree, (pid_t)program->process.pid) &&
            (zoe_map_get(&self->attached_streams, program->stream) ||
             zoe_connection_set_attach(&self->connections, program))) {
            zoe_map_put(&attached_streams, program->stream, true);
        }
    }
    zoe_map_free(&self->attached_streams);
    self->attached_streams = attached_streams;
}

static void record_process_tree(attach_state *self) {
    zoe_process_tree *tree = &self->recorder.tree;
    zoe_connection_set *connections = &self->connections;
    int64_t scan_due_ns = 0;
    while (!zoe_recorder_should_stop(&self->recorder) &&
           (tree->live_count > 0 || connections->producers.count > 0)) {
        if (zoe_os_get_time_ns() >= scan_due_ns) {
            scan_due_ns = zoe_os_get_time_ns() + SCAN_INTERVAL_NS;
            zoe_process_tree_refresh(tree);
            attach_to_new_streams(self);
        }
        zoe_connection_set_serve(connections);
    }
    bool has_connections = connections->producers.count > 0 || connections->rejected;
    zoe_connection_set_close(connections);
    if (self->recorder.recording.streams == 0 && !has_connections &&
        !connections->monitor.missing_count) {
        ZOE_LOG_ABOVE_PROGRESS(
            "the process sent no events, as no profiler runs in it; for frames and zones, start "
            "it with 'zoe run' or 'zoe record', or link it with libzoe");
    }
}

int zoe_record_pid(const zoe_recorder_options *options, uint32_t process_id) {
    pid_t pid = (pid_t)process_id;
    zoe_proc_stat stat;
    if (!zoe_proc_read_stat(pid, &stat) || stat.dead) {
        return ZOE_FAIL("there is no process %d; 'zoe ps' lists programs to attach to", pid);
    }
    if (kill(pid, 0) != 0 && errno == EPERM) {
        return ZOE_FAIL("process %d belongs to another user; run zoe as that user", pid);
    }
    for (char *slash; (slash = strchr(stat.name, '/'));) {
        *slash = '_';
    }
    attach_state self = {0};
    zoe_recorder *recorder = &self.recorder;
    if (!zoe_recorder_open(recorder, options, stat.name)) {
        return ZOE_EXIT_ERROR;
    }
    if (!zoe_connection_set_open(&self.connections, recorder, pid)) {
        zoe_recorder_close(recorder, nullptr);
        zoe_recorder_free(recorder);
        return ZOE_EXIT_ERROR;
    }
    zoe_process_tree_open(&recorder->tree, pid);
    recorder->start_ns = zoe_os_get_time_ns();
    zoe_recorder_start_counters(recorder, pid, stat.name);
    record_process_tree(&self);
    zoe_stream_end end = {.reason = recorder->tree.live_count ? ZOE_END_DETACHED : ZOE_END_STOPPED};
    bool is_complete = zoe_recorder_close(recorder, &end);
    zoe_recorder_free(recorder);
    zoe_array_free(&self.programs);
    zoe_map_free(&self.attached_streams);
    return is_complete && !self.connections.rejected ? 0 : ZOE_EXIT_ERROR;
}
