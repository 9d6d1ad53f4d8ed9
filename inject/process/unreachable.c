/* At exit, notifies `zoe record` if this process's profiler ran but has no access to the recorder's
 * socket. libzoe 0.1.0 does not send that message itself. */
#include "core/os/unreachable.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zoe/zoe.h>

#include "core/format/control.h"
#include "probes/elf/module.h"

/* libzoe may be outside the global scope, where dlsym would not find it. */
static uintptr_t find_definition(const char *name, int type) {
    zoe_elf_module module;
    return zoe_elf_find_first_definition(zoe_elf_get_first_map(), name, type, &module);
}

static bool has_started_profiler(void) {
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    const zoe_gate *gate = (const zoe_gate *)find_definition("zoe_detail_gate", STT_OBJECT);
    if (!gate) {
        return false;
    }
    bool (*is_running)(void) = (bool (*)(void))find_definition("zoe_is_running", STT_FUNC);
    /* NOLINTEND(performance-no-int-to-ptr) */
    return ZOE_DETAIL_LOAD(&gate->ignoring) || (is_running && is_running());
}

static bool can_connect(const char *socket_path) {
    struct stat status;
    return stat(socket_path, &status) == 0 && status.st_uid == geteuid();
}

/* A process with no profiler makes no system call here, which its seccomp filter might forbid. */
static void check_connection(void) {
    const char *socket_path = secure_getenv(ZOE_RECORDER_VARIABLE);
    if (socket_path && has_started_profiler() && !can_connect(socket_path)) {
        zoe_os_send_unreachable(false);
    }
}

ZOE_ELF_DEFINE_LOCKED_CALLBACK(zoe_preload_check_connection, check_connection);

__attribute__((destructor)) static void check_connection_at_exit(void) {
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    /* NOLINTNEXTLINE(bugprone-unused-return-value): the lookup itself runs the callback */
    (void)dlsym(RTLD_DEFAULT, "zoe_preload_check_connection");
    pthread_setcancelstate(cancel_state, nullptr);
    errno = saved_errno;
}
