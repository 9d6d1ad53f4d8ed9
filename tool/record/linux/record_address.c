/* Records a running program by its address. */
#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/record/attachment.h"
#include "tool/record/linux/recorder.h"
#include "tool/record/progress.h"

static constexpr int MAX_BATCH_CHUNKS = 16;
static constexpr int64_t WAIT_MESSAGE_DELAY_NS = 500 * ZOE_NS_PER_MS;
static constexpr int64_t DEFAULT_TIMEOUT_NS = 10 * ZOE_NS_PER_S;

typedef enum source_state {
    SOURCE_IDLE,
    SOURCE_PENDING, /* its last batch reached MAX_BATCH_CHUNKS */
    SOURCE_ENDED,
    SOURCE_EXITED, /* without an END chunk */
    SOURCE_FAILED,
} source_state;

typedef struct remote_source {
    zoe_attachment attachment;
    source_state state;
    uint64_t stream;
} remote_source;

static void receive_batch(zoe_recorder *recorder, remote_source *source) {
    source->state = SOURCE_PENDING;
    for (int chunk_count = 0; chunk_count < MAX_BATCH_CHUNKS && source->state == SOURCE_PENDING;
         chunk_count++) {
        zoe_chunk chunk;
        switch (zoe_attachment_read_next(&source->attachment, 0, &chunk)) {
        case ZOE_ATTACH_CHUNK:
            zoe_recording_add(&recorder->recording, &chunk);
            source->stream = chunk.header.stream;
            source->state = chunk.header.type == ZOE_CHUNK_END ? SOURCE_ENDED : SOURCE_PENDING;
            break;
        case ZOE_ATTACH_IDLE:
            source->state = SOURCE_IDLE;
            break;
        case ZOE_ATTACH_EXITED:
            source->state = SOURCE_EXITED;
            break;
        case ZOE_ATTACH_FAILED:
            ZOE_LOG_ABOVE_PROGRESS("%s", source->attachment.error);
            source->state = SOURCE_FAILED;
            break;
        }
    }
}

/* A stream whose connection was lost gets no END chunk, which marks it as incomplete. */
static void detach_source(zoe_recorder *recorder, remote_source *source) {
    if (source->attachment.connected) {
        zoe_recording_detach(&recorder->recording, source->stream);
    }
    zoe_attachment_close(&source->attachment);
}

static int64_t get_connect_timeout_ns(const zoe_recorder *recorder) {
    const zoe_recorder_options *options = recorder->options;
    if (options->timeout_ns) {
        return options->timeout_ns;
    }
    return recorder->start_ns || options->duration_ns ? DEFAULT_TIMEOUT_NS : INT64_MAX;
}

static void record_source(zoe_recorder *recorder, remote_source *source) {
    const zoe_attachment *attachment = &source->attachment;
    int64_t last_connected_ns = zoe_os_get_time_ns();
    bool has_logged_waiting = recorder->options->quiet;
    while (!zoe_recorder_should_stop(recorder)) {
        receive_batch(recorder, source);
        if (source->stream && !recorder->start_ns) {
            recorder->start_ns = zoe_os_get_time_ns();
        }
        if (source->state >= SOURCE_ENDED) {
            return;
        }
        int64_t disconnected_ns = zoe_os_get_time_ns() - last_connected_ns;
        if (attachment->connected) {
            last_connected_ns += disconnected_ns;
            has_logged_waiting = recorder->options->quiet;
        } else if (disconnected_ns >= get_connect_timeout_ns(recorder)) {
            return;
        } else if (!has_logged_waiting && disconnected_ns > WAIT_MESSAGE_DELAY_NS) {
            ZOE_LOG_ABOVE_PROGRESS("waiting for %s (%s); Ctrl-C stops", attachment->target,
                                   attachment->error);
            has_logged_waiting = true;
        }
        zoe_recorder_add_poll_handle(recorder, attachment->connection.handle);
        zoe_recorder_wait(recorder, source->state == SOURCE_PENDING);
    }
}

int zoe_record_address(const zoe_recorder_options *options, const char *address,
                       const char *token) {
    zoe_recorder recorder;
    if (!zoe_recorder_open(&recorder, options, "capture")) {
        return ZOE_EXIT_ERROR;
    }
    remote_source source = {0};
    zoe_attachment_open(&source.attachment, address, token, ZOE_ROLE_RECORDER);
    record_source(&recorder, &source);
    bool failed = source.state == SOURCE_FAILED;
    if (!failed && !source.stream) {
        ZOE_LOG_ABOVE_PROGRESS(
            "nothing was recorded from %s: %s; start the program with ZOE_LISTEN set to that "
            "address, and use --timeout to wait longer",
            address, source.attachment.error);
    } else if (!failed && !source.attachment.connected) {
        ZOE_LOG_ABOVE_PROGRESS(
            "lost %s (%s), so the capture is incomplete; --timeout sets how long to wait for it",
            address, source.attachment.error);
    }
    detach_source(&recorder, &source);
    bool is_complete = zoe_recorder_close(&recorder, nullptr);
    zoe_recorder_free(&recorder);
    return is_complete && !failed ? 0 : ZOE_EXIT_ERROR;
}
