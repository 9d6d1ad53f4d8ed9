/* A client of one running program. It waits for the program to listen, and after a lost connection
 * it reconnects and resumes at the next chunk. One thread at a time may use it. It logs nothing. */
#ifndef ZOE_RECORD_ATTACHMENT_H
#define ZOE_RECORD_ATTACHMENT_H

#include "core/os/socket.h"
#include "tool/record/connection.h"

typedef struct zoe_attachment {
    char target[ZOE_METADATA_SIZE];
    char error[4 * ZOE_METADATA_SIZE]; /* may contain the peer's text */
    bool connected;                    /* PROCESS has arrived on the current connection */
    zoe_connection connection;         /* its handle may be polled with others */

    bool local;
    bool failed;
    zoe_address address;
    zoe_hello hello;
    zoe_codec codec;
    int64_t retry_ns;
    int64_t response_deadline_ns;
} zoe_attachment;

typedef enum zoe_attach_status {
    /* The next chunk. A stream's PROCESS comes once, and its END comes last. A program that was
     * started again at the same address gives a new stream. */
    ZOE_ATTACH_CHUNK,
    ZOE_ATTACH_IDLE,   /* the timeout expired; see `connected` */
    ZOE_ATTACH_EXITED, /* a local program has exited; never reported over TCP */
    ZOE_ATTACH_FAILED, /* permanently: an invalid address, token, version or protocol */
} zoe_attach_status;

/* `target` is a socket path, which contains a slash, or PORT, HOST:PORT or [IPV6]:PORT. A null
 * `token` means ZOE_TOKEN. Both are copied. It blocks only to resolve a host name. */
void zoe_attachment_open(zoe_attachment *attachment, const char *target, const char *token,
                         zoe_reader_role role);
void zoe_attachment_close(zoe_attachment *attachment);

/* Waits up to `timeout_ns`, and up to 1 s more while a TCP connect is pending. `chunk` is valid
 * until the next call. */
zoe_attach_status zoe_attachment_read_next(zoe_attachment *attachment, int64_t timeout_ns,
                                           zoe_chunk *chunk);

#endif
