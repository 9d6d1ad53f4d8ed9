#include "tool/record/linux/connection_set.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "core/drain/recovery.h"
#include "core/os/file.h"
#include "core/os/isolation.h"
#include "core/os/linux/descriptor.h"
#include "core/os/process.h"
#include "tool/record/connection.h"
#include "tool/record/progress.h"

/* Per connection and pass, so that one program cannot starve the others. */
static constexpr int MAX_BATCH_CHUNKS = 16;

typedef struct zoe_producer_connection {
    zoe_connection connection;
    pid_t pid;
    zoe_handle pidfd;
    bool has_pending_data; /* its last batch reached MAX_BATCH_CHUNKS */
    bool is_detaching;     /* the recorder is closing the connection */
    bool reaped;           /* so `wait_status` is known */
    int wait_status;
    bool has_process_chunk;
    bool has_ended; /* its END chunk has arrived */
    bool is_rejected;
    uint64_t stream;
    zoe_process process;
    zoe_recovery *recovery;
    uint64_t queue_inode;
} zoe_producer_connection;

bool zoe_connection_set_open(zoe_connection_set *connections, zoe_recorder *recorder,
                             pid_t ancestor) {
    *connections = (zoe_connection_set){.recorder = recorder, .listener = ZOE_NO_HANDLE};
    if (!zoe_find_socket_directory(connections->directory)) {
        return false;
    }
    errno = ENAMETOOLONG;
    if (snprintf(connections->path, sizeof connections->path,
                 "%s/%d.%016" PRIx64 ZOE_ANCESTOR_SOCKET_SUFFIX, connections->directory, ancestor,
                 zoe_os_generate_random_id()) < ZOE_SOCKET_PATH_SIZE) {
        connections->listener = zoe_os_listen_local(connections->path);
    }
    if (!zoe_is_valid_handle(connections->listener)) {
        zoe_log("cannot listen on %s: %s; set ZOE_SOCKET_DIR to another directory",
                connections->path, strerror(errno));
        return false;
    }
    zoe_descendant_monitor_open(&connections->monitor, recorder);
    return true;
}

zoe_stream_end zoe_stream_end_from_wait_status(int wait_status) {
    if (WIFSIGNALED(wait_status)) {
        return (zoe_stream_end){.reason = ZOE_END_KILLED, .code = (uint32_t)WTERMSIG(wait_status)};
    }
    return (zoe_stream_end){.reason = ZOE_END_EXITED, .code = (uint32_t)WEXITSTATUS(wait_status)};
}

static void release_producer(zoe_connection_set *self, zoe_producer_connection *producer) {
    /* Otherwise the process may have called exec, and the new program must connect again. */
    bool is_final = producer->has_ended || producer->is_rejected || producer->is_detaching;
    zoe_descendant_monitor_remove_connection(&self->monitor, producer->pid, is_final);
    if (producer->recovery) {
        zoe_recovery_destroy(producer->recovery);
        producer->recovery = nullptr;
    }
    zoe_os_close(producer->pidfd);
    zoe_connection_close(&producer->connection);
}

static void record_recovered_chunk(void *recording, const zoe_chunk *chunk) {
    zoe_recording_add(recording, chunk);
}

/* With no queue, the stream stays without an end, which marks it as incomplete. */
static void recover_stream(zoe_connection_set *self, zoe_producer_connection *producer) {
    if (!producer->recovery) {
        return;
    }
    if (zoe_recovery_is_disconnected(producer->recovery)) {
        ZOE_LOG_ABOVE_PROGRESS(
            "the connection of %s (pid %d) failed, so the rest of its run is missing; "
            "'zoe record --pid' attaches again",
            producer->process.program, producer->pid);
        return;
    }
    if (!producer->reaped) {
        zoe_proc_wait_for_exit(producer->pid, producer->queue_inode);
    }
    zoe_stream_end exit_info = {.reason = ZOE_END_VANISHED};
    if (producer->reaped ||
        zoe_proc_get_wait_status(producer->pid, producer->pidfd, &producer->wait_status)) {
        exit_info = zoe_stream_end_from_wait_status(producer->wait_status);
    }
    zoe_recording *recording = &self->recorder->recording;
    zoe_stream_end end = zoe_recovery_finish(producer->recovery, record_recovered_chunk, recording);
    end.reason = exit_info.reason;
    end.code = exit_info.code;
    zoe_recording_end(recording, producer->stream, &end);
    if (end.reason == ZOE_END_KILLED && !zoe_is_stop_signal(end.code)) {
        ZOE_LOG_ABOVE_PROGRESS(
            "%s (pid %d) was killed by signal %u (%s); 'zoe report' shows its open zones",
            producer->process.program, producer->pid, end.code, strsignal((int)end.code));
    }
}

static void read_process_chunk(zoe_connection_set *self, zoe_producer_connection *producer,
                               const zoe_chunk *chunk) {
    producer->has_process_chunk = zoe_process_read(&self->codec, chunk, &producer->process);
    producer->stream = chunk->header.stream;
    if (producer->has_process_chunk && zoe_is_valid_handle(producer->connection.queue)) {
        producer->recovery =
            zoe_recovery_create(producer->connection.queue, producer->stream, &producer->process);
        producer->queue_inode = zoe_os_expose_handle(producer->connection.queue).inode;
        zoe_os_close(producer->connection.queue);
        producer->connection.queue = ZOE_NO_HANDLE;
    }
}

/* Records one chunk, and returns whether more may be ready. It releases `producer` when its stream
 * ends. */
static bool receive_chunk(zoe_connection_set *self, zoe_producer_connection *producer) {
    zoe_chunk chunk;
    zoe_receive_status receive_status = zoe_connection_read_next(&producer->connection, &chunk);
    if (receive_status == ZOE_RECEIVED_CHUNK && chunk.header.type == ZOE_CHUNK_REJECTION) {
        char reason[ZOE_METADATA_SIZE];
        zoe_rejection_read(&self->codec, &chunk, reason);
        ZOE_LOG_ABOVE_PROGRESS("process %d rejected the connection: %s", producer->pid, reason);
        self->rejected = producer->is_rejected = true;
        release_producer(self, producer);
        return false;
    }
    if (receive_status == ZOE_RECEIVED_CHUNK && !producer->has_process_chunk) {
        read_process_chunk(self, producer, &chunk);
        receive_status = producer->has_process_chunk ? receive_status : ZOE_RECEIVED_INVALID;
    }
    switch (receive_status) {
    case ZOE_RECEIVED_NOTHING:
        return false;
    case ZOE_RECEIVED_CHUNK:
        zoe_recording_add(&self->recorder->recording, &chunk);
        if (chunk.header.type == ZOE_CHUNK_END) {
            producer->has_ended = true;
            break;
        }
        if (producer->recovery) {
            zoe_recovery_track_chunk(producer->recovery, &chunk);
        }
        return true;
    case ZOE_RECEIVED_CLOSE:
        if (producer->is_detaching && !producer->has_process_chunk) {
            ZOE_LOG_ABOVE_PROGRESS(
                "process %d did not respond; resume it if it is stopped, or record for longer",
                producer->pid);
        } else if (producer->is_detaching) {
            zoe_recording_detach(&self->recorder->recording, producer->stream);
        } else {
            recover_stream(self, producer);
        }
        break;
    case ZOE_RECEIVED_VERSION:
        self->rejected = producer->is_rejected = true;
        ZOE_LOG_ABOVE_PROGRESS(
            "process %d uses format version %u, and this zoe uses version %u; record it with "
            "the zoe that came with its library",
            producer->pid, chunk.header.version, ZOE_FORMAT_VERSION);
        break;
    case ZOE_RECEIVED_INVALID:
        self->rejected = producer->is_rejected = true;
        ZOE_LOG_ABOVE_PROGRESS(
            "process %d sent damaged data, so its recording ends here; check that it writes to "
            "no descriptor that it did not open",
            producer->pid);
        break;
    }
    release_producer(self, producer);
    return false;
}

static void remove_released_producers(zoe_connection_set *self) {
    for (size_t i = self->producers.count; i-- > 0;) {
        zoe_array_remove(&self->producers, i,
                         !zoe_is_valid_handle(self->producers.items[i].connection.handle));
    }
}

/* Each recorded process needs two descriptors. A launched program has already inherited the
 * original limit. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static zoe_producer_connection *add_producer(zoe_connection_set *self, zoe_handle handle) {
    raise_descriptor_limit();
    zoe_producer_connection producer = {zoe_connection_from_handle(handle),
                                        zoe_proc_get_peer_pid(handle),
                                        zoe_proc_open_peer_pidfd(handle), .has_pending_data = true};
    zoe_descendant_monitor_add_connection(&self->monitor, producer.pid);
    if (!zoe_array_push(&self->producers, producer)) {
        release_producer(self, &producer);
        return nullptr;
    }
    return &self->producers.items[self->producers.count - 1];
}

static void accept_producers(zoe_connection_set *self) {
    for (zoe_handle handle; zoe_is_valid_handle(handle = zoe_os_accept(self->listener));) {
        add_producer(self, handle);
    }
    bool exhausted = errno == EMFILE || errno == ENFILE;
    if (exhausted && !self->out_of_handles) {
        ZOE_LOG_ABOVE_PROGRESS(
            "too many processes to record at once; raise the limit on open files (ulimit -Hn)");
    }
    self->out_of_handles = exhausted;
}

/* A program that connects by itself sends its PROCESS chunk before it listens. */
static bool has_stream_connection(zoe_connection_set *self, uint64_t stream) {
    accept_producers(self);
    bool found = false;
    for (size_t i = 0; i < self->producers.count; i++) {
        zoe_producer_connection *producer = &self->producers.items[i];
        if (!producer->has_process_chunk) {
            receive_chunk(self, producer);
        }
        found |= producer->stream == stream;
    }
    remove_released_producers(self);
    return found;
}

bool zoe_connection_set_attach(zoe_connection_set *connections, const zoe_program *program) {
    if (has_stream_connection(connections, program->stream)) {
        return true;
    }
    zoe_handle handle = zoe_os_connect_local(program->socket);
    zoe_producer_connection *producer =
        zoe_is_valid_handle(handle) ? add_producer(connections, handle) : nullptr;
    if (producer) {
        zoe_connection_send_hello(&producer->connection, &connections->codec,
                                  &(zoe_hello){.role = ZOE_ROLE_RECORDER});
    }
    return producer;
}

void zoe_connection_set_serve(zoe_connection_set *connections) {
    zoe_recorder *recorder = connections->recorder;
    size_t listener_index = connections->producers.count;
    for (size_t i = 0; i < listener_index; i++) {
        zoe_recorder_add_poll_handle(recorder, connections->producers.items[i].connection.handle);
    }
    zoe_recorder_add_poll_handle(recorder, connections->out_of_handles ? ZOE_NO_HANDLE
                                                                       : connections->listener);
    zoe_recorder_wait(recorder, connections->has_pending_data);
    if (connections->out_of_handles || zoe_recorder_is_handle_ready(recorder, listener_index)) {
        accept_producers(connections);
    }
    connections->has_pending_data = false;
    for (size_t i = 0; i < connections->producers.count; i++) {
        zoe_producer_connection *producer = &connections->producers.items[i];
        producer->has_pending_data =
            producer->has_pending_data || zoe_recorder_is_handle_ready(recorder, i);
        for (int chunk_count = 0; producer->has_pending_data && chunk_count < MAX_BATCH_CHUNKS;
             chunk_count++) {
            producer->has_pending_data = receive_chunk(connections, producer);
        }
        connections->has_pending_data |= producer->has_pending_data;
    }
    remove_released_producers(connections);
    zoe_descendant_monitor_poll(&connections->monitor);
}

/* Reads what the socket has buffered, which is bounded however fast the program sends. */
static void drain_producer(zoe_connection_set *self, zoe_producer_connection *producer) {
    shutdown(zoe_linux_get_descriptor(producer->connection.handle), SHUT_RD);
    while (receive_chunk(self, producer)) {
    }
}

void zoe_connection_set_finish_process(zoe_connection_set *connections, pid_t pid,
                                       int wait_status) {
    accept_producers(connections);
    for (size_t i = 0; i < connections->producers.count; i++) {
        zoe_producer_connection *producer = &connections->producers.items[i];
        if (producer->pid == pid) {
            producer->reaped = true;
            producer->wait_status = wait_status;
            /* A child of the dead process may be holding its socket open. */
            drain_producer(connections, producer);
        }
    }
    remove_released_producers(connections);
}

void zoe_connection_set_close(zoe_connection_set *connections) {
    zoe_os_remove(connections->path);
    accept_producers(connections);
    zoe_os_close(connections->listener);
    for (size_t i = 0; i < connections->producers.count; i++) {
        zoe_producer_connection *producer = &connections->producers.items[i];
        struct pollfd hangup_poll = {.fd = zoe_linux_get_descriptor(producer->connection.handle)};
        producer->is_detaching = poll(&hangup_poll, 1, 0) == 0;
        drain_producer(connections, producer);
    }
    zoe_descendant_monitor_close(&connections->monitor);
    zoe_array_free(&connections->producers);
    zoe_codec_free(&connections->codec);
}
