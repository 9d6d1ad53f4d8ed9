#include "tool/record/programs.h"

#include <stdio.h>
#include <string.h>

#include "core/os/clock.h"
#include "core/os/directory.h"
#include "core/os/error.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "tool/record/connection.h"

static constexpr int PROBE_BATCH_SIZE = 256;

bool zoe_find_socket_directory(char directory[ZOE_SOCKET_PATH_SIZE]) {
    if (zoe_os_get_socket_directory(zoe_os_get_variable("ZOE_SOCKET_DIR"), directory)) {
        return true;
    }
    zoe_log(
        "cannot create sockets in %s: %s; set ZOE_SOCKET_DIR to a directory with a short path that "
        "only you can open (mode 700)",
        directory, zoe_os_describe_last_error());
    return false;
}

static bool parse_socket_name(const char *name, zoe_program *program) {
    char *suffix;
    unsigned long pid = strtoul(name, &suffix, 10);
    if (pid == 0 || pid > INT32_MAX || *suffix != '.') {
        return false;
    }
    program->process.pid = (uint32_t)pid;
    program->stream = strtoull(suffix + 1, &suffix, 16);
    return strcmp(suffix, ".sock") == 0;
}

static int compare_pids(const void *left, const void *right) {
    const zoe_program *a = left, *b = right;
    return ZOE_COMPARE(a->process.pid, b->process.pid);
}

typedef struct directory_scan {
    zoe_programs *programs;
    const char *directory;
} directory_scan;

static void add_if_program(void *context, const char *name) {
    const directory_scan *self = context;
    zoe_program program = {0};
    int length = snprintf(program.socket, ZOE_SOCKET_PATH_SIZE, "%s/%s", self->directory, name);
    if (length < ZOE_SOCKET_PATH_SIZE && !zoe_os_remove_stale_socket(program.socket) &&
        parse_socket_name(name, &program)) {
        (void)zoe_array_push(self->programs, program);
    }
}

void zoe_programs_scan(zoe_programs *programs, const char *directory) {
    programs->count = 0;
    zoe_os_list_directory(directory, add_if_program, &(directory_scan){programs, directory});
    zoe_array_sort(programs, compare_pids);
}

/* False if the program has exited. A stopped program, as in a debugger, only fails to respond. */
static bool send_probe(const zoe_program *program, zoe_codec *codec, zoe_connection *connection) {
    *connection = zoe_connection_from_handle(zoe_os_connect_local(program->socket));
    if (!zoe_is_valid_handle(connection->handle)) {
        return zoe_os_get_last_error() == ZOE_OS_ERROR_TRY_AGAIN;
    }
    zoe_connection_send_hello(connection, codec, &(zoe_hello){.role = ZOE_ROLE_PROBE});
    return true;
}

/* Closes the connection. False if the program has ended. */
static bool read_response(zoe_program *program, zoe_codec *codec, zoe_connection *connection,
                          int64_t deadline_ns) {
    zoe_chunk chunk;
    zoe_receive_status receive_status;
    while ((receive_status = zoe_connection_read_next(connection, &chunk)) ==
               ZOE_RECEIVED_NOTHING &&
           zoe_os_get_time_ns() < deadline_ns) {
        zoe_os_poll(&(zoe_poll_entry){.handle = connection->handle}, 1,
                    deadline_ns - zoe_os_get_time_ns());
    }
    zoe_process process;
    if (receive_status == ZOE_RECEIVED_CHUNK && zoe_process_read(codec, &chunk, &process)) {
        program->process = process;
        program->has_responded = true;
    }
    program->version = receive_status == ZOE_RECEIVED_VERSION ? chunk.header.version : 0;
    zoe_connection_close(connection);
    return receive_status != ZOE_RECEIVED_CLOSE;
}

void zoe_programs_query(zoe_programs *programs, int64_t timeout_ns) {
    zoe_codec codec = {0};
    size_t live_count = 0;
    /* An idle program polls its socket about ten times a second, so a batch is probed at once. */
    for (size_t first = 0; first < programs->count; first += PROBE_BATCH_SIZE) {
        zoe_program *batch = programs->items + first;
        size_t count = ZOE_MIN(programs->count - first, PROBE_BATCH_SIZE);
        zoe_connection connections[PROBE_BATCH_SIZE];
        bool is_alive[PROBE_BATCH_SIZE];
        for (size_t i = 0; i < count; i++) {
            is_alive[i] = send_probe(&batch[i], &codec, &connections[i]);
        }
        int64_t deadline_ns = zoe_os_get_time_ns() + timeout_ns;
        for (size_t i = 0; i < count; i++) {
            if (zoe_is_valid_handle(connections[i].handle)) {
                is_alive[i] = read_response(&batch[i], &codec, &connections[i], deadline_ns);
            }
            if (is_alive[i]) {
                programs->items[live_count++] = batch[i];
            }
        }
    }
    programs->count = live_count;
    zoe_codec_free(&codec);
}
