/* How a descendant that cannot connect to `zoe record` reports that: one datagram to an abstract
 * Unix socket, which needs neither the recorder's user nor its file system. */
#ifndef ZOE_OS_UNREACHABLE_H
#define ZOE_OS_UNREACHABLE_H

#include <stdint.h>

/* Holds the socket's name, and then a secret. Any user can list the name, but not the secret. */
#define ZOE_UNREACHABLE_VARIABLE "ZOE_RECORDER_FALLBACK"
#define ZOE_UNREACHABLE_NAME_LENGTH 20
#define ZOE_UNREACHABLE_SECRET_LENGTH 16

typedef struct zoe_unreachable_message {
    char secret[ZOE_UNREACHABLE_SECRET_LENGTH];
    char program[16];
    uint32_t user; /* the effective one */
    /* Nonzero if a stream failed to connect, whether or not the process has had others. */
    uint32_t has_lost_stream;
} zoe_unreachable_message;

/* Any thread may call it. It does not block, preserves the last error, and does nothing unless the
 * variable is valid. The caller disables cancellation. */
void zoe_os_send_unreachable(bool has_lost_stream);

#endif
