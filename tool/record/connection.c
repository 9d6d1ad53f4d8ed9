#include "tool/record/connection.h"

#include "core/base/array.h"
#include "core/os/socket.h"
#include "tool/record/platform.h"

static constexpr size_t READ_SIZE = (size_t)64 << 10;

zoe_receive_status zoe_connection_read_next(zoe_connection *connection, zoe_chunk *chunk) {
    zoe_buffer *buffer = &connection->receive_buffer;
    for (;;) {
        zoe_cursor unread = zoe_cursor_from_slice(zoe_buffer_to_slice(buffer));
        zoe_get_bytes(&unread, connection->consumed);
        switch (zoe_chunk_parse((zoe_slice){unread.position, zoe_cursor_get_remaining(&unread)},
                                chunk)) {
        case ZOE_CHUNK_OK:
            connection->consumed += chunk->bytes.size;
            return ZOE_RECEIVED_CHUNK;
        case ZOE_CHUNK_DAMAGED:
            return ZOE_RECEIVED_INVALID;
        case ZOE_CHUNK_UNSUPPORTED_VERSION:
            return ZOE_RECEIVED_VERSION;
        case ZOE_CHUNK_INCOMPLETE:
            break;
        }
        zoe_array_remove(buffer, 0, connection->consumed);
        connection->consumed = 0;
        uint8_t *destination = zoe_buffer_reserve(buffer, READ_SIZE);
        zoe_handle *queue = zoe_is_valid_handle(connection->queue) ? nullptr : &connection->queue;
        ptrdiff_t size =
            destination ? zoe_os_receive(connection->handle, destination, READ_SIZE, queue) : -1;
        if (size <= 0) {
            return size < 0 ? ZOE_RECEIVED_CLOSE : ZOE_RECEIVED_NOTHING;
        }
        buffer->count += (size_t)size;
    }
}

void zoe_connection_send_hello(zoe_connection *connection, zoe_codec *codec,
                               const zoe_hello *hello) {
    /* The send buffer of a new socket is always large enough for the HELLO chunk. */
    zoe_buffer bytes = {0};
    if (!zoe_hello_write(codec, &bytes, hello) ||
        zoe_os_send(connection->handle, zoe_buffer_to_slice(&bytes), ZOE_NO_HANDLE) !=
            (ptrdiff_t)bytes.count) {
        zoe_shut_down_socket(connection->handle);
    }
    zoe_array_free(&bytes);
}

void zoe_connection_close(zoe_connection *connection) {
    zoe_os_close(connection->handle);
    zoe_os_close(connection->queue);
    zoe_array_free(&connection->receive_buffer);
    *connection = zoe_connection_from_handle(ZOE_NO_HANDLE);
}
