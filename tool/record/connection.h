/* Splits the bytes that arrive on a socket into chunks. One thread at a time may use it. */
#ifndef ZOE_RECORD_CONNECTION_H
#define ZOE_RECORD_CONNECTION_H

#include "core/format/control.h"
#include "core/os/handle.h"

typedef struct zoe_connection {
    zoe_handle handle; /* ZOE_NO_HANDLE once closed */
    zoe_handle queue;  /* received with the first bytes, or ZOE_NO_HANDLE */
    zoe_buffer receive_buffer;
    size_t consumed;
} zoe_connection;

typedef enum zoe_receive_status {
    ZOE_RECEIVED_CHUNK,
    ZOE_RECEIVED_NOTHING, /* no complete chunk yet; poll the handle */
    ZOE_RECEIVED_CLOSE,
    ZOE_RECEIVED_INVALID,
    ZOE_RECEIVED_VERSION, /* the chunk's header has the peer's format version */
} zoe_receive_status;

/* Takes ownership of `handle`, which may be ZOE_NO_HANDLE. */
static inline zoe_connection zoe_connection_from_handle(zoe_handle handle) {
    return (zoe_connection){.handle = handle, .queue = ZOE_NO_HANDLE};
}

/* It does not block. `chunk` is valid until the next call. */
zoe_receive_status zoe_connection_read_next(zoe_connection *connection, zoe_chunk *chunk);
/* For a new connection. If it fails, the connection reads as closed. */
void zoe_connection_send_hello(zoe_connection *connection, zoe_codec *codec,
                               const zoe_hello *hello);
void zoe_connection_close(zoe_connection *connection);

#endif
