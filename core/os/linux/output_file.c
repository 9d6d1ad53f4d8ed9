#include "core/os/output_file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/linux/descriptor.h"

static void (*volatile termination_cleanup)(void);

char *zoe_os_resolve_path(const char *path) {
    return realpath(path, nullptr);
}

zoe_handle zoe_os_create_sibling_file(const char *resolved_path, char **sibling_path) {
    *sibling_path = nullptr;
    struct stat status;
    char *path;
    int directory_length = (int)(strrchr(resolved_path, '/') - resolved_path);
    if (stat(resolved_path, &status) != 0 ||
        asprintf(&path, "%.*s/.zoe-XXXXXX", directory_length, resolved_path) < 0) {
        return ZOE_NO_HANDLE;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        free(path);
        return ZOE_NO_HANDLE;
    }
    fchmod(descriptor, status.st_mode & ACCESSPERMS);
    *sibling_path = path;
    return zoe_linux_wrap_descriptor(descriptor);
}

bool zoe_os_replace_file(const char *source_path, const char *target_path) {
    return rename(source_path, target_path) == 0;
}

FILE *zoe_os_open_special_file(const char *path) {
    return fopen(path, "we");
}

static void replace_default_handler(int signal_number, void (*handler)(int), unsigned flags) {
    struct sigaction action;
    if (sigaction(signal_number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
        action = (struct sigaction){.sa_handler = handler, .sa_flags = (int)flags};
        sigaction(signal_number, &action, nullptr);
    }
}

static void ignore_signal(int) {
}

void zoe_os_disable_file_size_signal(void) {
    /* A launched program would inherit SIG_IGN, but not a handler. */
    replace_default_handler(SIGXFSZ, ignore_signal, SA_RESTART);
}

static void clean_up_and_terminate(int signal_number) {
    termination_cleanup();
    raise(signal_number);
}

void zoe_os_set_termination_cleanup(void (*callback)(void)) {
    termination_cleanup = callback;
    replace_default_handler(SIGINT, clean_up_and_terminate, SA_RESETHAND);
    replace_default_handler(SIGTERM, clean_up_and_terminate, SA_RESETHAND);
    replace_default_handler(SIGHUP, clean_up_and_terminate, SA_RESETHAND);
}
