#include "core/os/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/linux/common.h"
#include "core/os/process.h"

#define SOCKET_FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)
#define LONGEST_SOCKET_NAME "/4194304.0123456789abcdef.sock"

typedef union descriptor_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} descriptor_message;

bool zoe_os_get_socket_directory(const char *requested_directory,
                                 char directory[ZOE_SOCKET_PATH_SIZE]) {
    int length = requested_directory
                     ? snprintf(directory, ZOE_SOCKET_PATH_SIZE, "%s", requested_directory)
                     : snprintf(directory, ZOE_SOCKET_PATH_SIZE, "/tmp/zoe-%u", geteuid());
    if ((size_t)length + sizeof LONGEST_SOCKET_NAME > ZOE_SOCKET_PATH_SIZE) {
        errno = ENAMETOOLONG;
        return false;
    }
    struct stat status;
    if ((mkdir(directory, S_IRWXU) != 0 && errno != EEXIST) || lstat(directory, &status) != 0) {
        return false;
    }
    if (!S_ISDIR(status.st_mode)) {
        errno = ENOTDIR;
        return false;
    }
    if (status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO))) {
        errno = EACCES;
        return false;
    }
    /* Paths in it must stay valid after chdir. */
    char *absolute = directory[0] == '/' ? nullptr : realpath(directory, nullptr);
    if (absolute && strlen(absolute) + sizeof LONGEST_SOCKET_NAME <= ZOE_SOCKET_PATH_SIZE) {
        memcpy(directory, absolute, strlen(absolute) + 1);
    }
    free(absolute);
    return true;
}

static int open_socket(int family) {
    return zoe_linux_move_descriptor_high(socket(family, SOCK_STREAM | SOCKET_FLAGS, 0));
}

static void set_option(int descriptor, int level, int option, int value) {
    setsockopt(descriptor, level, option, &value, sizeof value);
}

static int open_local_socket(const char *path, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address->sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address->sun_path, path, strlen(path));
    return open_socket(AF_UNIX);
}

static zoe_handle start_listening(int descriptor, const void *address, socklen_t size) {
    if (bind(descriptor, address, size) != 0 || listen(descriptor, SOMAXCONN) != 0) {
        return zoe_linux_close_with_error(descriptor, errno);
    }
    return zoe_linux_wrap_descriptor(descriptor);
}

/* A server that runs as root makes the same check, and would close a client of another user only
 * after its first send has succeeded. */
static zoe_handle check_local_peer(int descriptor, bool is_client) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(descriptor, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        (peer.uid != geteuid() && (peer.uid != 0 || is_client))) {
        return zoe_linux_close_with_error(descriptor, EACCES);
    }
    return zoe_linux_wrap_descriptor(descriptor);
}

/* Keep-alive detects an unreachable peer within about 20 s. */
static zoe_handle configure_tcp(int descriptor) {
    set_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, 5);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, 3);
    set_option(descriptor, IPPROTO_TCP, TCP_KEEPCNT, 5);
    return zoe_linux_wrap_descriptor(descriptor);
}

zoe_handle zoe_os_listen_local(const char *path) {
    struct sockaddr_un address;
    int descriptor = open_local_socket(path, &address);
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    /* The file that bind makes takes the socket's mode. */
    fchmod(descriptor, S_IRUSR | S_IWUSR);
    return start_listening(descriptor, &address, sizeof address);
}

zoe_handle zoe_os_connect_local(const char *path) {
    struct sockaddr_un address;
    int descriptor = open_local_socket(path, &address);
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    if (connect(descriptor, (const struct sockaddr *)&address, sizeof address) != 0) {
        return zoe_linux_close_with_error(descriptor, errno);
    }
    return check_local_peer(descriptor, true);
}

bool zoe_os_remove_stale_socket(const char *path) {
    /* A process that has just made its socket refuses connections too. One in another PID namespace
     * seems to have ended, but accepts them. */
    uint32_t process = (uint32_t)strtoul(basename(path), nullptr, 10);
    struct stat status;
    if (!process || zoe_os_process_exists(process) || lstat(path, &status) != 0 ||
        !S_ISSOCK(status.st_mode)) {
        return false;
    }
    zoe_handle handle = zoe_os_connect_local(path);
    bool is_stale = !zoe_is_valid_handle(handle) && errno == ECONNREFUSED;
    zoe_os_close(handle);
    return is_stale && unlink(path) == 0;
}

zoe_handle zoe_os_accept(zoe_handle listener) {
    struct sockaddr_storage peer = {0};
    socklen_t size = sizeof peer;
    int descriptor = zoe_linux_move_descriptor_high(
        accept4(zoe_linux_get_descriptor(listener), (struct sockaddr *)&peer, &size, SOCKET_FLAGS));
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    return peer.ss_family == AF_UNIX ? check_local_peer(descriptor, false)
                                     : configure_tcp(descriptor);
}

static bool is_loopback(const struct addrinfo *found) {
    if (found->ai_family == AF_INET) {
        const struct sockaddr_in *address = (const void *)found->ai_addr;
        return ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    }
    const struct sockaddr_in6 *address = (const void *)found->ai_addr;
    return IN6_IS_ADDR_LOOPBACK(&address->sin6_addr);
}

const char *zoe_os_resolve(const char *text, zoe_address *address) {
    char host[NI_MAXHOST] = "127.0.0.1";
    const char *colon = strrchr(text, ':');
    const char *port = colon ? colon + 1 : text;
    long number = port[strspn(port, "0123456789")] ? 0 : strtol(port, nullptr, 10);
    if (number < 1 || number > UINT16_MAX || colon == text) {
        return "expected PORT or HOST:PORT, with a port from 1 to 65535";
    }
    if (colon) {
        int brackets = text[0] == '[' && colon[-1] == ']';
        snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * brackets, text + brackets);
    }
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int error = getaddrinfo(host, port, &hints, &found);
    if (error) {
        return gai_strerror(error);
    }
    /* IPv4 comes first, so that "localhost:PORT" reaches a program that was given "PORT". */
    const struct addrinfo *best = found;
    while (best->ai_next && best->ai_family != AF_INET) {
        best = best->ai_next;
    }
    best = best->ai_family == AF_INET ? best : found;
    *address = (zoe_address){.size = best->ai_addrlen, .loopback = is_loopback(best)};
    memcpy(address->storage, best->ai_addr, best->ai_addrlen);
    freeaddrinfo(found);
    return nullptr;
}

static int open_tcp_socket(const zoe_address *address) {
    sa_family_t family;
    memcpy(&family, address->storage, sizeof family);
    return open_socket(family);
}

zoe_handle zoe_os_listen_tcp(const zoe_address *address) {
    int descriptor = open_tcp_socket(address);
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    return start_listening(descriptor, address->storage, address->size);
}

zoe_handle zoe_os_connect_tcp(const zoe_address *address, int64_t timeout_ns) {
    int descriptor = open_tcp_socket(address);
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    int error = connect(descriptor, (const void *)address->storage, address->size) ? errno : 0;
    if (error == EINPROGRESS) {
        struct timespec timeout = zoe_linux_timespec_from_ns(timeout_ns);
        int ready =
            ppoll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, &timeout, nullptr);
        error = ready < 0 ? errno : ETIMEDOUT;
        if (ready > 0) {
            getsockopt(descriptor, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        }
    }
    return error ? zoe_linux_close_with_error(descriptor, error) : configure_tcp(descriptor);
}

static ptrdiff_t convert_failure_to_result(void) {
    errno = errno == ECONNRESET ? EPIPE : errno;
    return errno == EAGAIN || errno == EINTR ? 0 : -1;
}

ptrdiff_t zoe_os_send(zoe_handle handle, zoe_slice bytes, zoe_handle attached) {
    struct iovec vector = {(void *)bytes.data, bytes.size};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
    descriptor_message control = {.bytes = {0}};
    if (zoe_is_valid_handle(attached)) {
        int descriptor = zoe_linux_get_descriptor(attached);
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &descriptor, sizeof descriptor);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    ssize_t sent = sendmsg(zoe_linux_get_descriptor(handle), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    return sent < 0 ? convert_failure_to_result() : sent;
}

ptrdiff_t zoe_os_receive(zoe_handle handle, void *bytes, size_t size, zoe_handle *attached) {
    struct iovec vector = {bytes, size};
    struct msghdr message = {.msg_iov = &vector, .msg_iovlen = 1};
    descriptor_message control = {.bytes = {0}};
    if (attached) {
        /* Space for exactly one descriptor: the kernel closes any more. */
        message.msg_control = &control;
        message.msg_controllen = CMSG_LEN(sizeof(int));
    }
    ssize_t received =
        recvmsg(zoe_linux_get_descriptor(handle), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (received < 0) {
        return convert_failure_to_result();
    }
    if (attached && control.header.cmsg_type == SCM_RIGHTS &&
        control.header.cmsg_len == CMSG_LEN(sizeof(int))) {
        int descriptor;
        memcpy(&descriptor, control.bytes + CMSG_LEN(0), sizeof descriptor);
        *attached = zoe_linux_wrap_descriptor(descriptor);
    }
    if (received == 0 && size > 0) {
        errno = EPIPE;
        return -1;
    }
    return received;
}

void zoe_os_poll(zoe_poll_entry *entries, size_t count, int64_t timeout_ns) {
    struct pollfd polls[ZOE_MAX_POLL_ENTRIES];
    count = ZOE_MIN(count, ZOE_MAX_POLL_ENTRIES);
    for (size_t i = 0; i < count; i++) {
        polls[i] = (struct pollfd){.fd = zoe_linux_get_descriptor(entries[i].handle),
                                   .events = entries[i].polls_write ? POLLIN | POLLOUT : POLLIN};
    }
    struct timespec timeout = zoe_linux_timespec_from_ns(timeout_ns);
    ppoll(polls, count, &timeout, nullptr);
    for (size_t i = 0; i < count; i++) {
        entries[i].readable = (polls[i].revents & ~POLLOUT) != 0;
    }
}
