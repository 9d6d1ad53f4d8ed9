/* Sends the input's chunks to both ends of a new connection, over private Unix sockets. */
#include <string.h>
#include <sys/socket.h>

#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "core/server/server.h"
#include "tests/fuzz/fuzz.h"
#include "tool/record/connection.h"

#define TOKEN "open sesame"

/* fuzz_encode_chunks always writes ZOE_FORMAT_VERSION, so this header is a raw fragment. */
static void make_seed_of_a_later_version(void) {
    uint8_t header[ZOE_CHUNK_HEADER_SIZE] = {0x89, 'Z', 'O', 'E', ZOE_FORMAT_VERSION + 1};
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < sizeof header - sizeof hash; i++) {
        hash = (hash ^ header[i]) * 16777619u;
    }
    zoe_store_le(header + sizeof header - sizeof hash, hash, sizeof hash);
    zoe_chunk chunk;
    assert_int_equal(zoe_chunk_parse((zoe_slice){header, sizeof header}, &chunk),
                     ZOE_CHUNK_UNSUPPORTED_VERSION);
    zoe_buffer seed = {0};
    fuzz_put_fragment(&seed, 'R', (zoe_slice){header, sizeof header});
    fuzz_add_seed(&seed);
}

void fuzz_make_seeds(void) {
    make_seed_of_a_later_version();
    zoe_codec codec = {0};
    for (uint32_t i = 0; i < 5; i++) {
        zoe_buffer chunks = {0}, seed = {0};
        if (i <= ZOE_ROLE_PROBE) {
            zoe_hello_write(&codec, &chunks, &(zoe_hello){i, 1, i, TOKEN});
        } else if (i == 3) {
            zoe_rejection_write(&codec, &chunks, "no");
        } else {
            zoe_process_write(&codec, &chunks, 1, &(zoe_process){.pid = 1, .program = "game"});
            zoe_end_write(&codec, &chunks, 1, &(zoe_stream_end){.time_ns = 5});
        }
        fuzz_put_chunks(&seed, zoe_buffer_to_slice(&chunks));
        fuzz_add_seed(&seed);
        zoe_array_free(&chunks);
    }
    zoe_codec_free(&codec);
}

static void create_socket_pair(zoe_handle ends[2]) {
    int descriptors[2];
    assert_int_equal(
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, descriptors), 0);
    ends[0] = zoe_linux_wrap_descriptor(descriptors[0]);
    ends[1] = zoe_linux_wrap_descriptor(descriptors[1]);
}

/* Returns whether a valid PROCESS chunk was received. */
static bool read_as_tool(zoe_handle handle) {
    zoe_connection connection = zoe_connection_from_handle(handle);
    zoe_codec codec = {0};
    bool has_process = false;
    for (zoe_chunk chunk; zoe_connection_read_next(&connection, &chunk) == ZOE_RECEIVED_CHUNK;) {
        zoe_process process;
        char reason[ZOE_METADATA_SIZE];
        if (chunk.header.type == ZOE_CHUNK_PROCESS && zoe_process_read(&codec, &chunk, &process)) {
            assert_non_null(memchr(process.program, '\0', sizeof process.program));
            has_process = true;
        } else if (zoe_rejection_read(&codec, &chunk, reason)) {
            assert_non_null(memchr(reason, '\0', sizeof reason));
        }
        zoe_end_read(&codec, &chunk, &(zoe_stream_end){0});
    }
    zoe_codec_free(&codec);
    zoe_connection_close(&connection);
    return has_process;
}

static void add_to_history(void *history, const zoe_encoded_chunk *encoded) {
    zoe_chunk_history_add(history, encoded);
    ((zoe_chunk_history *)history)->delivered = encoded->chunk.header.sequence + 1;
}

/* A history that has evicted its first chunks, so that a HELLO can request an evicted, a retained
 * or a future sequence number. */
static zoe_chunk_history *get_shared_history(zoe_handle *queue_handle) {
    static zoe_queue queue;
    static zoe_chunk_history history = {.stream = 1, .queue = &queue, .max_bytes = 1024};
    static zoe_handle handle;
    if (!queue.header) {
        handle = zoe_queue_create(&queue, 1, false);
        zoe_encoder *encoder = zoe_encoder_create(history.stream, 0, add_to_history, &history);
        for (int64_t time_ns = 1; time_ns <= 16; time_ns++) {
            zoe_encoder_end_pass(encoder, time_ns);
        }
        zoe_encoder_destroy(encoder);
    }
    *queue_handle = handle;
    return &history;
}

/* Sends `bytes` in two parts, divided at `split`, from a client that connects after
 * `idle_client_count` idle ones. Returns whether the server accepted it. */
static bool send_handshake(zoe_slice bytes, size_t split, bool is_local, size_t idle_client_count) {
    static const char *directory;
    directory = directory ? directory : zoe_test_get_path("s");
    zoe_handle queue, clients[ZOE_MAX_READERS + 1];
    zoe_chunk_history *history = get_shared_history(&queue);
    zoe_server server;
    zoe_server_init(&server, history, queue);
    memcpy(server.token, TOKEN, sizeof TOKEN);
    assert_int_equal(zoe_server_listen_local(&server, directory), ZOE_OK);
    if (!is_local) {
        server.tcp_listener = server.local_listener;
        server.local_listener = ZOE_NO_HANDLE;
    }
    for (size_t i = 0; i <= idle_client_count; i++) {
        clients[i] = zoe_os_connect_local(server.socket_path);
        assert_true(zoe_is_valid_handle(clients[i]));
        zoe_server_serve(&server, nullptr, 0);
    }
    zoe_os_send(clients[idle_client_count], (zoe_slice){bytes.data, split}, ZOE_NO_HANDLE);
    zoe_server_serve(&server, nullptr, 0);
    zoe_os_send(clients[idle_client_count], (zoe_slice){bytes.data + split, bytes.size - split},
                ZOE_NO_HANDLE);
    zoe_server_serve(&server, nullptr, 0);
    assert_true(is_local || zoe_server_count_readers(&server).recorders == 0);
    history->has_ended = true;
    zoe_server_close(&server);
    history->has_ended = false;
    zoe_os_remove(server.socket_path);
    for (size_t i = 0; i < idle_client_count; i++) {
        zoe_os_close(clients[i]);
    }
    return read_as_tool(clients[idle_client_count]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoe_buffer chunks = {0};
    fuzz_encode_chunks((zoe_slice){data, size}, &chunks);
    if (chunks.count > 0) {
        size_t split = size % chunks.count, idle_client_count = size % 64 ? 0 : ZOE_MAX_READERS;
        bool is_local = size % 3 == 0;
        bool is_accepted =
            send_handshake(zoe_buffer_to_slice(&chunks), split, is_local, idle_client_count);
        assert_true(!is_accepted || is_local || memmem(data, size, TOKEN, strlen(TOKEN)));
        zoe_handle ends[2];
        create_socket_pair(ends);
        zoe_os_send(ends[0], zoe_buffer_to_slice(&chunks), ZOE_NO_HANDLE);
        zoe_os_close(ends[0]);
        read_as_tool(ends[1]);
    }
    zoe_array_free(&chunks);
    return 0;
}
