/* Serves a chunk history to recorders and viewers. core/format/control.h defines the protocol. One
 * thread at a time may use it. Failures are logged. */
#ifndef ZOE_SERVER_SERVER_H
#define ZOE_SERVER_SERVER_H

#include "core/os/socket.h"
#include "core/server/chunk_history.h"

#define ZOE_MAX_READERS 32

typedef struct zoe_server_client {
    zoe_handle handle;
    bool is_local;
    bool has_hello;
    bool is_recorder; /* local only; the stream waits for it unless it stalls */
    bool has_queue;
    bool is_closing; /* it is closed once `send_buffer` is sent */
    int64_t idle_ns; /* since its last progress */
    zoe_history_cursor cursor;
    zoe_buffer receive_buffer;
    zoe_buffer send_buffer;
    size_t sent;
} zoe_server_client;

typedef struct zoe_server {
    zoe_chunk_history *history;
    zoe_handle queue; /* sent to local recorders; may be ZOE_NO_HANDLE */
    zoe_handle local_listener;
    zoe_handle tcp_listener;
    char socket_path[ZOE_SOCKET_PATH_SIZE];
    char launcher[ZOE_SOCKET_PATH_SIZE]; /* the socket name of the recorder that launched it */
    char token[ZOE_METADATA_SIZE];
    zoe_server_client readers[ZOE_MAX_READERS];
    size_t reader_count;
    int64_t accept_backoff_ns; /* remaining time without accepting connections */
} zoe_server;

void zoe_server_init(zoe_server *server, zoe_chunk_history *history, zoe_handle queue);
/* `requested_directory` and `token` may be nullptr. The first function also connects to the
 * recorders in that directory that are attached to this process or to an ancestor. */
zoe_status zoe_server_listen_local(zoe_server *server, const char *requested_directory);
zoe_status zoe_server_listen_tcp(zoe_server *server, const char *address_text, const char *token);
/* Connects to the recorder that started this program. */
zoe_status zoe_server_connect_to_recorder(zoe_server *server, const char *path);

/* Waits for at most `timeout_ns`, and serves the readers. It returns early for a socket, or with a
 * `wake_flag`, once that is nonzero; an idle socket is then served only as the wait ends. */
void zoe_server_serve(zoe_server *server, _Atomic uint32_t *wake_flag, int64_t timeout_ns);
/* Sends the new chunks, and waits until each recorder has received them or has stalled. */
void zoe_server_deliver(zoe_server *server);
/* Waits up to ZOE_STALL_TIMEOUT_NS for readers to receive END, and closes all sockets. */
void zoe_server_close(zoe_server *server);

typedef struct zoe_reader_counts {
    uint32_t readers;
    uint32_t recorders; /* not stalled */
    uint32_t stalled_recorders;
} zoe_reader_counts;

zoe_reader_counts zoe_server_count_readers(const zoe_server *server);

#endif
