#include "tool/viewer/server/live.h"

#include <inttypes.h>
#include <string.h>

#include "core/os/clock.h"
#include "core/os/error.h"
#include "core/os/file_access.h"
#include "core/os/log.h"
#include "tool/capture/scratch.h"
#include "tool/viewer/queries/queries.h"

static constexpr int64_t POLL_TIMEOUT_NS = 100 * ZOE_NS_PER_MS;
static constexpr int64_t BATCH_NS = 20 * ZOE_NS_PER_MS;
static constexpr int64_t SCAN_INTERVAL_NS = 250 * ZOE_NS_PER_MS;
static constexpr int64_t RESPONSE_TIMEOUT_NS = 500 * ZOE_NS_PER_MS;

static bool open_spool_file(zoe_live_source *live, const zoe_spool_file *file) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (!zoe_viewer_open(live->viewer, zoe_os_get_handle_path(file->handle).text, error)) {
        zoe_log("%s", error);
        return false;
    }
    return true;
}

static void report_spool_error(zoe_live_source *live) {
    snprintf(live->status.error, sizeof live->status.error,
             "cannot write a temporary file in %.256s: %s; set TMPDIR to a writable directory with "
             "free space",
             zoe_scratch_get_directory(), zoe_os_describe_last_error());
    zoe_log("%s", live->status.error);
}

bool zoe_live_source_start(zoe_live_source *live, zoe_viewer *viewer, uint64_t keep_bytes) {
    *live = (zoe_live_source){viewer};
    if (!zoe_spool_init(&live->spool, keep_bytes)) {
        report_spool_error(live);
        return false;
    }
    return zoe_find_socket_directory(live->directory) &&
           open_spool_file(live, &live->spool.current);
}

static void detach_source(zoe_live_source *live) {
    if (live->attached) {
        zoe_attachment_close(&live->attachment);
    }
    live->attached = live->status.connected = false;
}

void zoe_live_source_free(zoe_live_source *live) {
    detach_source(live);
    zoe_spool_free(&live->spool);
}

static void attach_to_target(zoe_live_source *live, const char *target) {
    detach_source(live);
    zoe_attachment_open(&live->attachment, target, nullptr, ZOE_ROLE_VIEWER);
    live->attached = true;
    live->ended_ns = 0;
    live->status.error[0] = '\0';
}

static void attach_to_program(zoe_live_source *live, const zoe_program *program) {
    attach_to_target(live, program->socket);
    snprintf(live->status.target, sizeof live->status.target, "process %u", program->process.pid);
}

/* Free the result with zoe_array_free. */
static zoe_programs query_programs(const char *directory) {
    zoe_programs programs = {0};
    zoe_programs_scan(&programs, directory);
    zoe_programs_query(&programs, RESPONSE_TIMEOUT_NS);
    return programs;
}

static bool try_attach_to_pid(zoe_live_source *live, uint64_t pid) {
    zoe_programs programs = query_programs(live->directory);
    bool found = false;
    for (size_t i = 0; !found && i < programs.count; i++) {
        found = programs.items[i].process.pid == pid;
        if (found) {
            attach_to_program(live, &programs.items[i]);
        }
    }
    zoe_array_free(&programs);
    return found;
}

bool zoe_live_source_attach_to_pid(zoe_live_source *live, uint64_t pid) {
    bool found = try_attach_to_pid(live, pid);
    if (!found) {
        zoe_log("process %" PRIu64
                " is not a running program that uses Zoetrope; 'zoe ps' lists those",
                pid);
    }
    return found;
}

/* Returns whether a chunk was received and stored. */
static bool receive_chunk(zoe_live_source *live, int64_t timeout_ns) {
    zoe_chunk chunk;
    zoe_attach_status status = zoe_attachment_read_next(&live->attachment, timeout_ns, &chunk);
    live->status.connected = live->attachment.connected;
    snprintf(live->status.error, sizeof live->status.error, "%s",
             live->attachment.connected || status == ZOE_ATTACH_EXITED ? ""
                                                                       : live->attachment.error);
    if (status == ZOE_ATTACH_EXITED || status == ZOE_ATTACH_FAILED) {
        live->ended_ns = status == ZOE_ATTACH_EXITED ? zoe_os_get_time_ns() : 0;
        detach_source(live);
    }
    if (status != ZOE_ATTACH_CHUNK) {
        return false;
    }
    if (chunk.header.type == ZOE_CHUNK_PROCESS) {
        zoe_codec codec = {0};
        zoe_process process = {0};
        zoe_process_read(&codec, &chunk, &process);
        zoe_codec_free(&codec);
        memcpy(live->program, process.program, sizeof live->program);
        live->status.stream = chunk.header.stream;
    }
    if (!zoe_spool_add(&live->spool, &chunk)) {
        report_spool_error(live);
        detach_source(live);
        live->spool_failed = true;
    }
    return live->attached;
}

bool zoe_live_source_attach_to_address(zoe_live_source *live, const char *address) {
    attach_to_target(live, address);
    snprintf(live->status.target, sizeof live->status.target, "%s", address);
    receive_chunk(live, RESPONSE_TIMEOUT_NS);
    if (!live->attached && !live->spool_failed) {
        zoe_log("%s", live->status.error[0] ? live->status.error : "the program has ended");
    }
    return live->attached;
}

static bool is_restart(const zoe_live_source *live, const zoe_program *program) {
    return program->has_responded && program->stream != live->status.stream &&
           strcmp(program->process.program, live->program) == 0 &&
           program->process.start_ns > live->ended_ns - ZOE_NS_PER_S;
}

static void attach_automatically(zoe_live_source *live) {
    bool is_first_attach = !live->status.target[0];
    if ((!is_first_attach && !live->ended_ns) || zoe_os_get_time_ns() < live->next_scan_ns) {
        return;
    }
    zoe_programs programs = query_programs(live->directory);
    for (size_t i = 0; !live->attached && i < programs.count; i++) {
        if (is_first_attach ? programs.count == 1 && programs.items[i].has_responded
                            : is_restart(live, &programs.items[i])) {
            attach_to_program(live, &programs.items[i]);
        }
    }
    zoe_array_free(&programs);
    live->next_scan_ns = zoe_os_get_time_ns() + SCAN_INTERVAL_NS;
}

void zoe_live_source_poll(zoe_live_source *live, bool may_wait) {
    uint32_t pid = atomic_exchange(&live->viewer->requested_pid, 0);
    if (!live->spool_failed && !(pid && try_attach_to_pid(live, pid)) && !live->attached) {
        attach_automatically(live);
    }
    if (!live->attached) {
        zoe_os_sleep(may_wait ? POLL_TIMEOUT_NS : 0);
    } else if (receive_chunk(live, may_wait ? POLL_TIMEOUT_NS : 0)) {
        int64_t deadline_ns = zoe_os_get_time_ns() + BATCH_NS;
        while (zoe_os_get_time_ns() < deadline_ns && receive_chunk(live, 2 * ZOE_NS_PER_MS)) {
        }
    }
    if (zoe_spool_is_full(&live->spool) && open_spool_file(live, &live->spool.next)) {
        zoe_spool_rotate(&live->spool);
        live->status.dropped_oldest = true;
    }
}

void zoe_list_programs(zoe_buffer *out) {
    char directory[ZOE_SOCKET_PATH_SIZE];
    if (!zoe_find_socket_directory(directory)) {
        zoe_write_error_response("The socket directory is unusable; zoe view logged the cause.",
                                 out);
        return;
    }
    zoe_programs programs = query_programs(directory);
    zoe_json json;
    zoe_json_init_buffer(&json, out, 0);
    zoe_json_begin_object(&json, nullptr);
    zoe_json_begin_array(&json, "programs");
    for (size_t i = 0; i < programs.count; i++) {
        const zoe_program *program = &programs.items[i];
        zoe_json_begin_object(&json, nullptr);
        zoe_json_write_uint(&json, "pid", program->process.pid);
        zoe_json_write_string(&json, "name", program->process.program);
        zoe_json_write_string(&json, "build", program->process.build);
        zoe_json_write_int(&json, "age",
                           program->has_responded ? zoe_os_get_time_ns() - program->process.start_ns
                                                  : 0);
        zoe_json_write_string(&json, "problem",
                              program->version         ? "It uses another version of Zoetrope."
                              : program->has_responded ? ""
                                                       : "It does not respond.");
        zoe_json_end_object(&json);
    }
    zoe_json_end_array(&json);
    zoe_json_end_object(&json);
    zoe_json_finish(&json);
    zoe_array_free(&programs);
}
