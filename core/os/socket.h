/* Stream sockets. They never block or raise a signal. A failure sets the last error. */
#ifndef ZOE_OS_SOCKET_H
#define ZOE_OS_SOCKET_H

#include "core/base/bytes.h"
#include "core/os/error.h"
#include "core/os/handle.h"

#define ZOE_SOCKET_PATH_SIZE 108

/* Writes the directory of this user's sockets: `requested_directory`, or the default if that is
 * nullptr. It creates the directory if necessary. False unless only this user can access it. */
bool zoe_os_get_socket_directory(const char *requested_directory,
                                 char directory[ZOE_SOCKET_PATH_SIZE]);

/* Removes a socket that nothing listens on, if its name starts with the id of a process that has
 * ended. A program that crashes, or calls exec or _exit, leaves one. Returns whether it did. */
bool zoe_os_remove_stale_socket(const char *path);

/* These return ZOE_NO_HANDLE on failure. A local server must be this user, and a local client
 * this user or root. */
zoe_handle zoe_os_listen_local(const char *path);
zoe_handle zoe_os_connect_local(const char *path);
zoe_handle zoe_os_accept(zoe_handle listener);

typedef struct zoe_address {
    uint64_t storage[16];
    uint32_t size;
    bool loopback;
} zoe_address;

/* Resolves "PORT" (on loopback), "HOST:PORT" or "[IPV6]:PORT". Returns nullptr, or an error
 * message. */
const char *zoe_os_resolve(const char *text, zoe_address *address);
zoe_handle zoe_os_listen_tcp(const zoe_address *address);
zoe_handle zoe_os_connect_tcp(const zoe_address *address, int64_t timeout_ns);

/* These return the number of bytes transferred, 0 if the call would block, or -1. The last error is
 * ZOE_OS_ERROR_BROKEN_PIPE once the peer has disconnected. A local socket can transfer one handle
 * with the bytes, in `attached`: pass ZOE_NO_HANDLE, or nullptr, for none. */
ptrdiff_t zoe_os_send(zoe_handle handle, zoe_slice bytes, zoe_handle attached);
ptrdiff_t zoe_os_receive(zoe_handle handle, void *bytes, size_t size, zoe_handle *attached);

#define ZOE_MAX_POLL_ENTRIES 64

typedef struct zoe_poll_entry {
    zoe_handle handle; /* ZOE_NO_HANDLE is skipped */
    bool polls_write;
    bool readable; /* output; also set once the peer has disconnected */
} zoe_poll_entry;

/* Waits until a handle is readable, or writable with `polls_write`, or `timeout_ns` has passed. */
void zoe_os_poll(zoe_poll_entry *entries, size_t count, int64_t timeout_ns);

#endif
