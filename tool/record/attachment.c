#include "tool/record/attachment.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zoe/detail/api.h>

#include "core/base/array.h"
#include "core/os/clock.h"
#include "core/os/error.h"
#include "core/os/process.h"

static constexpr int64_t RETRY_INTERVAL_NS = 100 * ZOE_NS_PER_MS;
static constexpr int64_t CONNECT_TIMEOUT_NS = ZOE_NS_PER_S;
static constexpr int64_t RESPONSE_TIMEOUT_NS = 5 * ZOE_NS_PER_S;

ZOE_PRINTF(2, 3)
static zoe_attach_status fail_attachment(zoe_attachment *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self->error, sizeof self->error, format, arguments);
    va_end(arguments);
    self->failed = true;
    self->connected = false;
    zoe_connection_close(&self->connection);
    return ZOE_ATTACH_FAILED;
}

static zoe_attach_status schedule_retry(zoe_attachment *self, const char *reason) {
    snprintf(self->error, sizeof self->error, "%s", reason);
    self->connected = false;
    self->retry_ns = zoe_os_get_time_ns() + RETRY_INTERVAL_NS;
    zoe_connection_close(&self->connection);
    return ZOE_ATTACH_IDLE;
}

void zoe_attachment_open(zoe_attachment *attachment, const char *target, const char *token,
                         zoe_reader_role role) {
    *attachment = (zoe_attachment){.connection = zoe_connection_from_handle(ZOE_NO_HANDLE),
                                   .local = strchr(target, '/') != nullptr,
                                   .error = "it has not responded",
                                   .hello.role = role};
    token = token ? token : zoe_os_get_variable("ZOE_TOKEN");
    snprintf(attachment->target, sizeof attachment->target, "%s", target);
    snprintf(attachment->hello.token, sizeof attachment->hello.token, "%s", token ? token : "");
    const char *resolve_error =
        attachment->local ? nullptr : zoe_os_resolve(target, &attachment->address);
    if (resolve_error) {
        fail_attachment(attachment,
                        "cannot use the address '%s': %s; give the one in the program's ZOE_LISTEN",
                        target, resolve_error);
    }
}

void zoe_attachment_close(zoe_attachment *attachment) {
    zoe_connection_close(&attachment->connection);
    zoe_codec_free(&attachment->codec);
    attachment->connected = false;
}

static zoe_attach_status connect_to_target(zoe_attachment *self) {
    zoe_handle handle = self->local ? zoe_os_connect_local(self->target)
                                    : zoe_os_connect_tcp(&self->address, CONNECT_TIMEOUT_NS);
    if (!zoe_is_valid_handle(handle)) {
        bool has_exited = self->local && zoe_os_get_last_error() != ZOE_OS_ERROR_TRY_AGAIN;
        schedule_retry(self, zoe_os_describe_last_error());
        return has_exited ? ZOE_ATTACH_EXITED : ZOE_ATTACH_IDLE;
    }
    self->connection = zoe_connection_from_handle(handle);
    self->response_deadline_ns = zoe_os_get_time_ns() + RESPONSE_TIMEOUT_NS;
    zoe_connection_send_hello(&self->connection, &self->codec, &self->hello);
    return ZOE_ATTACH_IDLE;
}

static zoe_attach_status report_rejection(zoe_attachment *self, const zoe_chunk *chunk) {
    char reason[ZOE_METADATA_SIZE];
    zoe_rejection_read(&self->codec, chunk, reason);
    return fail_attachment(self, "%s rejected the connection: %s", self->target, reason);
}

/* Updates the resume position. False for a chunk that an earlier connection delivered. */
static bool accept_chunk(zoe_attachment *self, const zoe_chunk_header *header) {
    zoe_hello *hello = &self->hello;
    if (header->type == ZOE_CHUNK_PROCESS) {
        self->connected = true;
        if (header->stream == hello->resume_stream) {
            return false;
        }
        hello->resume_stream = header->stream;
        hello->resume_sequence = 0;
    } else if (header->type == ZOE_CHUNK_EVENTS) {
        if (header->sequence < hello->resume_sequence) {
            return false;
        }
        hello->resume_sequence = header->sequence + 1;
    }
    return self->connected;
}

static zoe_attach_status receive_chunk(zoe_attachment *self, zoe_chunk *chunk) {
    zoe_receive_status receive_status;
    while ((receive_status = zoe_connection_read_next(&self->connection, chunk)) ==
           ZOE_RECEIVED_CHUNK) {
        if (chunk->header.type == ZOE_CHUNK_REJECTION) {
            return report_rejection(self, chunk);
        }
        if (accept_chunk(self, &chunk->header)) {
            return ZOE_ATTACH_CHUNK;
        }
    }
    if (receive_status == ZOE_RECEIVED_VERSION) {
        return fail_attachment(
            self,
            "%s uses format version %u, and this zoe uses version %u; use the zoe that "
            "came with the program's library",
            self->target, chunk->header.version, ZOE_FORMAT_VERSION);
    }
    if (receive_status == ZOE_RECEIVED_INVALID && !self->hello.resume_stream) {
        return fail_attachment(
            self, "%s is not a program that uses Zoetrope; check the address and the port",
            self->target);
    }
    if (receive_status != ZOE_RECEIVED_NOTHING) {
        return schedule_retry(self, "the connection was closed");
    }
    if (!self->connected && zoe_os_get_time_ns() > self->response_deadline_ns) {
        return schedule_retry(self, "it accepts the connection but sends no data");
    }
    return ZOE_ATTACH_IDLE;
}

zoe_attach_status zoe_attachment_read_next(zoe_attachment *attachment, int64_t timeout_ns,
                                           zoe_chunk *chunk) {
    int64_t deadline_ns = zoe_os_get_time_ns() + timeout_ns;
    while (!attachment->failed) {
        zoe_attach_status status = ZOE_ATTACH_IDLE;
        if (!zoe_is_valid_handle(attachment->connection.handle) &&
            zoe_os_get_time_ns() >= attachment->retry_ns) {
            status = connect_to_target(attachment);
        }
        if (zoe_is_valid_handle(attachment->connection.handle)) {
            status = receive_chunk(attachment, chunk);
        }
        int64_t remaining_ns = deadline_ns - zoe_os_get_time_ns();
        if (status != ZOE_ATTACH_IDLE || remaining_ns <= 0) {
            return status;
        }
        zoe_poll_entry poll_entry = {.handle = attachment->connection.handle};
        zoe_os_poll(&poll_entry, 1,
                    attachment->connected ? remaining_ns
                                          : ZOE_MIN(remaining_ns, RETRY_INTERVAL_NS));
    }
    return ZOE_ATTACH_FAILED;
}
