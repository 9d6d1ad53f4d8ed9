/* The preloads compile this file too, so it needs libc alone. */
#include "core/os/unreachable.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/os/error_state.h"

void zoe_os_send_unreachable(bool has_lost_stream) {
    ZOE_PRESERVE_LAST_ERROR();
    const char *name_and_secret = secure_getenv(ZOE_UNREACHABLE_VARIABLE);
    if (!name_and_secret ||
        strlen(name_and_secret) != ZOE_UNREACHABLE_NAME_LENGTH + ZOE_UNREACHABLE_SECRET_LENGTH) {
        return;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    zoe_unreachable_message message = {.user = geteuid(), .has_lost_stream = has_lost_stream};
    memcpy(address.sun_path + 1, name_and_secret, ZOE_UNREACHABLE_NAME_LENGTH);
    memcpy(message.secret, name_and_secret + ZOE_UNREACHABLE_NAME_LENGTH, sizeof message.secret);
    strncpy(message.program, program_invocation_short_name, sizeof message.program - 1);
    int descriptor = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor >= 0) {
        sendto(descriptor, &message, sizeof message, MSG_NOSIGNAL, (struct sockaddr *)&address,
               offsetof(struct sockaddr_un, sun_path) + 1 + ZOE_UNREACHABLE_NAME_LENGTH);
        close(descriptor);
    }
}
