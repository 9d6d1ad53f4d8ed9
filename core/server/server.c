#include "core/server/server.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/os/directory.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/unreachable.h"
#include "core/queue/stall_timer.h"

constexpr int64_t HELLO_TIMEOUT_NS = 10 * ZOE_NS_PER_S;
constexpr int64_t ACTIVE_POLL_NS = 2 * ZOE_NS_PER_MS;
constexpr size_t MAX_READERS_WITHOUT_HELLO = ZOE_MAX_READERS / 2;
/* Chunks are sent together up to this size, so that the reader wakes once. */
constexpr size_t SEND_BATCH_BYTES = (size_t)128 << 10;

void zoe_server_init(zoe_server *server, zoe_chunk_history *history, zoe_handle queue) {
    *server = (zoe_server){.history = history,
                           .queue = queue,
                           .local_listener = ZOE_NO_HANDLE,
                           .tcp_listener = ZOE_NO_HANDLE};
}

zoe_status zoe_server_listen_tcp(zoe_server *server, const char *address_text, const char *token) {
    zoe_address address;
    const char *error = zoe_os_resolve(address_text, &address);
    if (error) {
        zoe_log("cannot listen on %s: %s; set ZOE_LISTEN to PORT or HOST:PORT", address_text,
                error);
        return ZOE_ERROR_ARGUMENT;
    }
    if (!address.loopback && !token) {
        zoe_log("not listening on %s, which other machines can reach; set ZOE_TOKEN to a secret "
                "that readers must give",
                address_text);
        return ZOE_ERROR_ARGUMENT;
    }
    if (snprintf(server->token, ZOE_METADATA_SIZE, "%s", token ? token : "") >= ZOE_METADATA_SIZE) {
        zoe_log("not listening on %s: ZOE_TOKEN is too long; keep it under %d bytes", address_text,
                ZOE_METADATA_SIZE);
        return ZOE_ERROR_ARGUMENT;
    }
    server->tcp_listener = zoe_os_listen_tcp(&address);
    if (!zoe_is_valid_handle(server->tcp_listener)) {
        zoe_log("cannot listen on %s: %s; choose another port in ZOE_LISTEN", address_text,
                zoe_os_describe_last_error());
        return ZOE_ERROR_SYSTEM;
    }
    return ZOE_OK;
}

static bool has_unsent_data(const zoe_server_client *reader) {
    return reader->sent < reader->send_buffer.count;
}

static bool is_stalled(const zoe_server_client *reader) {
    return reader->idle_ns >= ZOE_STALL_TIMEOUT_NS;
}

static void disconnect_reader(zoe_server *server, zoe_server_client *reader) {
    zoe_os_close(reader->handle);
    zoe_array_free(&reader->receive_buffer);
    zoe_array_free(&reader->send_buffer);
    zoe_server_client *last = &server->readers[--server->reader_count];
    memmove(reader, reader + 1, (size_t)(last - reader) * sizeof *reader);
}

/* Marks the stream as disconnected, so that a live recorder does not interpret the closed socket as
 * a crash. Returns whether the transfer failed. */
static bool record_failure(zoe_server *server, const zoe_server_client *reader,
                           ptrdiff_t transferred) {
    if (transferred < 0 && reader->has_queue &&
        zoe_os_get_last_error() != ZOE_OS_ERROR_BROKEN_PIPE) {
        atomic_store(&server->history->queue->header->disconnected_stream, server->history->stream);
    }
    return transferred < 0;
}

/* Sends until the socket would block. False once the reader has disconnected, or has received its
 * last chunk. */
static bool send_pending_data(zoe_server *server, zoe_server_client *reader) {
    for (;;) {
        if (!has_unsent_data(reader)) {
            zoe_buffer_clear(&reader->send_buffer);
            reader->sent = 0;
            if (reader->is_closing || reader->cursor.has_end) {
                return false;
            }
            while (reader->has_hello && reader->send_buffer.count < SEND_BATCH_BYTES &&
                   zoe_chunk_history_read_next(server->history, &reader->cursor,
                                               &reader->send_buffer)) {
            }
            if (!has_unsent_data(reader)) {
                return true;
            }
        }
        zoe_slice unsent = {reader->send_buffer.items + reader->sent,
                            reader->send_buffer.count - reader->sent};
        bool lacks_queue = reader->is_recorder && !reader->has_queue;
        ptrdiff_t sent =
            zoe_os_send(reader->handle, unsent, lacks_queue ? server->queue : ZOE_NO_HANDLE);
        if (sent <= 0) {
            return !record_failure(server, reader, sent);
        }
        reader->has_queue = reader->is_recorder;
        reader->sent += (size_t)sent;
        reader->idle_ns = 0;
    }
}

static bool connect_recorder(zoe_server *server, const char *path) {
    zoe_handle handle =
        server->reader_count < ZOE_MAX_READERS ? zoe_os_connect_local(path) : ZOE_NO_HANDLE;
    if (!zoe_is_valid_handle(handle)) {
        return false;
    }
    zoe_server_client *reader = &server->readers[server->reader_count++];
    *reader = (zoe_server_client){handle, .is_local = true, .has_hello = true, .is_recorder = true};
    reader->cursor.from_start = true;
    if (!send_pending_data(server, reader)) {
        disconnect_reader(server, reader);
        return false;
    }
    return true;
}

zoe_status zoe_server_connect_to_recorder(zoe_server *server, const char *path) {
    const char *slash = strrchr(path, '/');
    snprintf(server->launcher, sizeof server->launcher, "%s", slash ? slash + 1 : path);
    if (connect_recorder(server, path)) {
        return ZOE_OK;
    }
    zoe_os_send_unreachable(true);
    zoe_log("cannot reach the recorder at %s: %s; if it has ended, unset " ZOE_RECORDER_VARIABLE,
            path, zoe_os_describe_last_error());
    return ZOE_ERROR_SYSTEM;
}

typedef struct socket_search {
    zoe_server *server;
    const char *directory;
} socket_search;

static void visit_socket(void *context, const char *name) {
    const socket_search *search = context;
    const char *suffix = strrchr(name, '.');
    char path[ZOE_SOCKET_PATH_SIZE];
    if (suffix &&
        snprintf(path, sizeof path, "%s/%s", search->directory, name) < ZOE_SOCKET_PATH_SIZE &&
        !zoe_os_remove_stale_socket(path) && strcmp(suffix, ZOE_ANCESTOR_SOCKET_SUFFIX) == 0 &&
        strcmp(name, search->server->launcher) != 0 &&
        zoe_os_descends_from((uint32_t)strtoul(name, nullptr, 10))) {
        connect_recorder(search->server, path);
    }
}

zoe_status zoe_server_listen_local(zoe_server *server, const char *requested_directory) {
    char directory[ZOE_SOCKET_PATH_SIZE] = "";
    char *path = server->socket_path;
    if (zoe_os_get_socket_directory(requested_directory, directory)) {
        zoe_os_list_directory(directory, visit_socket, &(socket_search){server, directory});
        zoe_os_set_last_error(ZOE_OS_ERROR_NAME_TOO_LONG);
        if (snprintf(path, ZOE_SOCKET_PATH_SIZE, "%s/%u.%016" PRIx64 ".sock", directory,
                     server->history->process.pid,
                     server->history->stream) < ZOE_SOCKET_PATH_SIZE) {
            server->local_listener = zoe_os_listen_local(path);
        }
    }
    if (!zoe_is_valid_handle(server->local_listener)) {
        zoe_log("cannot make a socket in %s: %s; set ZOE_SOCKET_DIR to a short path that only you "
                "can open, or ZOE_NO_SERVER=1",
                requested_directory ? requested_directory : directory,
                zoe_os_describe_last_error());
        return ZOE_ERROR_SYSTEM;
    }
    return ZOE_OK;
}

/* Runs in constant time with respect to the position of a difference. */
static bool tokens_match(const char *token, const char *offered) {
    size_t length = strlen(offered);
    unsigned difference = length != strlen(token);
    for (size_t i = 0; i < length; i++) {
        difference |= (unsigned char)(token[i] ^ offered[i]);
    }
    return !difference;
}

static void reject_reader(zoe_server *server, zoe_server_client *reader, const char *reason) {
    zoe_rejection_write(&server->history->codec, &reader->send_buffer, reason);
    reader->is_closing = true;
}

static void handle_hello(zoe_server *server, zoe_server_client *reader) {
    zoe_chunk_history *history = server->history;
    zoe_chunk chunk;
    zoe_hello hello;
    zoe_chunk_status status = zoe_chunk_parse(zoe_buffer_to_slice(&reader->receive_buffer), &chunk);
    if (status == ZOE_CHUNK_INCOMPLETE && chunk.bytes.size <= ZOE_MAX_HELLO_SIZE) {
        return;
    }
    if (status == ZOE_CHUNK_UNSUPPORTED_VERSION) {
        char reason[ZOE_METADATA_SIZE];
        snprintf(reason, sizeof reason,
                 "the program uses format version %d and the reader version %d; use the zoe that "
                 "came with the program's library",
                 ZOE_FORMAT_VERSION, chunk.header.version);
        reject_reader(server, reader, reason);
    } else if (status != ZOE_CHUNK_OK || chunk.header.type != ZOE_CHUNK_HELLO) {
        reject_reader(server, reader,
                      "this is a Zoetrope profiler; connect with zoe record or zoe view");
    } else if (!zoe_hello_read(&history->codec, &chunk, &hello)) {
        reject_reader(server, reader,
                      "the program is out of memory, or the HELLO chunk is malformed");
    } else if (!reader->is_local && server->token[0] && !tokens_match(server->token, hello.token)) {
        reject_reader(server, reader,
                      "the token is wrong or missing; give the program's ZOE_TOKEN");
    } else if (hello.role == ZOE_ROLE_PROBE) {
        zoe_chunk_history_read_next(history, &reader->cursor, &reader->send_buffer);
        reader->is_closing = true;
    } else {
        reader->has_hello = true;
        reader->is_recorder = reader->is_local && hello.role == ZOE_ROLE_RECORDER;
        uint64_t requested_sequence =
            hello.resume_stream == history->stream ? hello.resume_sequence : 0;
        /* Until the first eviction, a missing first chunk is a loss, and must be counted. */
        reader->cursor.from_start = !history->has_evicted;
        reader->cursor.sequence =
            ZOE_MAX(requested_sequence,
                    history->has_evicted ? zoe_chunk_history_find_sequence(history, 0) : 0);
    }
}

/* False once the reader has disconnected. Data after its HELLO is ignored. */
static bool receive_from_reader(zoe_server *server, zoe_server_client *reader) {
    uint8_t bytes[ZOE_MAX_HELLO_SIZE];
    ptrdiff_t size = zoe_os_receive(reader->handle, bytes, sizeof bytes, nullptr);
    if (size > 0 && !reader->has_hello && !reader->is_closing) {
        zoe_put_bytes(&reader->receive_buffer, (zoe_slice){bytes, (size_t)size});
        handle_hello(server, reader);
    }
    return !record_failure(server, reader, size);
}

static void accept_reader(zoe_server *server, zoe_handle listener, bool is_local) {
    zoe_handle handle = zoe_os_accept(listener);
    if (!zoe_is_valid_handle(handle)) {
        /* With no descriptors left the listener stays readable, and would keep this thread busy. */
        server->accept_backoff_ns = ZOE_WAIT_SLICE_NS;
        return;
    }
    /* Connections that send no HELLO must not fill the table, so the oldest of them is closed. */
    for (size_t i = server->reader_count, silent_count = 0; i-- > 0;) {
        if (!server->readers[i].has_hello && ++silent_count == MAX_READERS_WITHOUT_HELLO) {
            disconnect_reader(server, &server->readers[i]);
        }
    }
    zoe_server_client reader = {handle, .is_local = is_local};
    if (server->reader_count < ZOE_MAX_READERS) {
        server->readers[server->reader_count++] = reader;
        return;
    }
    reject_reader(server, &reader, "the program has too many readers; close one");
    send_pending_data(server, &reader);
    zoe_os_close(reader.handle);
    zoe_array_free(&reader.send_buffer);
}

/* A reader that has been idle for a slice does not count, so that it causes no constant polling. */
static bool has_active_reader(const zoe_server *server) {
    for (size_t i = 0; i < server->reader_count; i++) {
        const zoe_server_client *reader = &server->readers[i];
        if ((has_unsent_data(reader) || !reader->has_hello) &&
            reader->idle_ns < ZOE_WAIT_SLICE_NS) {
            return true;
        }
    }
    return false;
}

void zoe_server_serve(zoe_server *server, _Atomic uint32_t *wake_flag, int64_t timeout_ns) {
    enum {
        LOCAL,
        TCP,
        READERS
    };
    bool is_accepting = server->accept_backoff_ns <= 0;
    zoe_poll_entry entries[READERS + ZOE_MAX_READERS] = {
        [LOCAL] = {is_accepting ? server->local_listener : ZOE_NO_HANDLE},
        [TCP] = {is_accepting ? server->tcp_listener : ZOE_NO_HANDLE},
    };
    for (size_t i = 0; i < server->reader_count; i++) {
        entries[READERS + i] =
            (zoe_poll_entry){server->readers[i].handle, has_unsent_data(&server->readers[i])};
    }
    int64_t started_ns = zoe_os_get_time_ns();
    /* The host's threads have none of this thread's descriptors, so only a futex can wake it. No
     * call waits for a futex and a socket at once. */
    if (wake_flag && has_active_reader(server)) {
        timeout_ns = atomic_load(wake_flag) ? 0 : ZOE_MIN(timeout_ns, ACTIVE_POLL_NS);
    } else if (wake_flag) {
        zoe_os_wait(wake_flag, false, timeout_ns);
        timeout_ns = 0;
    }
    zoe_os_poll(entries, READERS + server->reader_count, timeout_ns);
    int64_t waited_ns = zoe_get_slice_duration_ns(started_ns);
    atomic_fetch_add(&server->history->queue->header->progress, 1);
    server->accept_backoff_ns -= is_accepting ? 0 : waited_ns;

    for (size_t i = server->reader_count; i-- > 0;) {
        zoe_server_client *reader = &server->readers[i];
        reader->idle_ns += has_unsent_data(reader) || !reader->has_hello ? waited_ns : 0;
        if ((entries[READERS + i].readable && !receive_from_reader(server, reader)) ||
            !send_pending_data(server, reader) ||
            (!reader->has_hello && reader->idle_ns > HELLO_TIMEOUT_NS)) {
            disconnect_reader(server, reader);
        }
    }
    for (size_t i = LOCAL; i <= TCP; i++) {
        if (entries[i].readable) {
            accept_reader(server, entries[i].handle, i == LOCAL);
        }
    }
}

static bool has_reader_to_flush(const zoe_server *server, bool recorders_only) {
    for (size_t i = 0; i < server->reader_count; i++) {
        const zoe_server_client *reader = &server->readers[i];
        if ((reader->is_recorder || !recorders_only) && has_unsent_data(reader) &&
            !is_stalled(reader)) {
            return true;
        }
    }
    return false;
}

void zoe_server_deliver(zoe_server *server) {
    for (size_t i = server->reader_count; i-- > 0;) {
        if (!send_pending_data(server, &server->readers[i])) {
            disconnect_reader(server, &server->readers[i]);
        }
    }
    while (has_reader_to_flush(server, true)) {
        zoe_server_serve(server, nullptr, ZOE_WAIT_SLICE_NS);
    }
}

void zoe_server_close(zoe_server *server) {
    if (zoe_is_valid_handle(server->local_listener)) {
        zoe_os_remove(server->socket_path);
    }
    zoe_os_close(server->local_listener);
    zoe_os_close(server->tcp_listener);
    server->local_listener = server->tcp_listener = ZOE_NO_HANDLE;
    zoe_server_deliver(server);
    for (int64_t waited_ns = 0;
         waited_ns < ZOE_STALL_TIMEOUT_NS && has_reader_to_flush(server, false);) {
        int64_t started_ns = zoe_os_get_time_ns();
        zoe_server_serve(server, nullptr, ZOE_WAIT_SLICE_NS);
        waited_ns += zoe_get_slice_duration_ns(started_ns);
        /* A slow reader skips to END, from which it can count the events that it missed. */
        for (size_t i = 0; i < server->reader_count && waited_ns > ZOE_STALL_TIMEOUT_NS / 2; i++) {
            server->readers[i].cursor.sequence = server->history->progress.chunks;
        }
    }
    while (server->reader_count) {
        disconnect_reader(server, &server->readers[0]);
    }
}

zoe_reader_counts zoe_server_count_readers(const zoe_server *server) {
    zoe_reader_counts counts = {0};
    for (size_t i = 0; i < server->reader_count; i++) {
        const zoe_server_client *reader = &server->readers[i];
        counts.readers += reader->has_hello;
        counts.recorders += reader->is_recorder && !is_stalled(reader);
        counts.stalled_recorders += reader->is_recorder && is_stalled(reader);
    }
    return counts;
}
