/* credentials_host MODE drops CAP_SETUID and CAP_SETGID on its own thread, and then tries to change
 * each of its ids. With "thread" it has a second thread, with "child" it does so in a forked child,
 * and with "chroot" it has no /proc. */
#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_id_capabilities(bool is_enabled) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    syscall(SYS_capget, &header, sets);
    sets[0].effective = sets[0].permitted & ~(is_enabled ? 0 : 1u << CAP_SETUID | 1u << CAP_SETGID);
    syscall(SYS_capset, &header, sets);
}

static void *wait_forever(void *unused) {
    for (;;) {
        pause();
    }
    return unused;
}

static void print_result(const char *call, int result) {
    printf("%s: %s\n", call, result == 0 ? "ok" : strerror(errno));
}

#define PRINT(call) print_result(#call, call)
/* The capabilities change before each call, so that each meets threads that have others. */
#define PRINT_DENIED(call)        \
    set_id_capabilities(true);    \
    PRINT(setgroups(0, nullptr)); \
    set_id_capabilities(false);   \
    PRINT(call)

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    int status = 0;
    if (strcmp(mode, "child") == 0 && fork() != 0) {
        return wait(&status) < 0 || status != 0;
    }
    if (strcmp(mode, "chroot") == 0) {
        PRINT(chroot("."));
    }
    set_id_capabilities(false);
    if (strcmp(mode, "thread") == 0) {
        pthread_create(&(pthread_t){0}, nullptr, wait_forever, nullptr);
    }
    PRINT(setgid(1));
    if (!*mode) {
        PRINT_DENIED(setuid(1));
        PRINT_DENIED(seteuid(1));
        PRINT_DENIED(setreuid(1, 1));
        PRINT_DENIED(setresuid(1, 1, 1));
        PRINT_DENIED(setegid(1));
        PRINT_DENIED(setregid(1, 1));
        PRINT_DENIED(setresgid(1, 1, 1));
        PRINT_DENIED(setgroups(1, &(gid_t){1}));
        PRINT_DENIED(initgroups("root", 1));
    }
    free(strdup("recorded after the restart"));
    return 0;
}
