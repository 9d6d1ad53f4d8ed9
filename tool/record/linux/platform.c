#include "tool/record/platform.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "tool/record/linux/proc.h"

zoe_handle zoe_open_recording_file(const char *path, bool *is_created) {
    struct stat status;
    *is_created = lstat(path, &status) != 0;
    bool is_pipe = stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
    return is_pipe ? zoe_linux_wrap_descriptor(open(path, O_WRONLY | O_CLOEXEC))
                   : zoe_os_create_capture(path, false);
}

bool zoe_close_recording_file(zoe_handle file, uint64_t *size) {
    int descriptor = zoe_linux_get_descriptor(file);
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) {
        *size = (uint64_t)status.st_size;
    }
    return close(descriptor) == 0;
}

void zoe_shut_down_socket(zoe_handle socket) {
    shutdown(zoe_linux_get_descriptor(socket), SHUT_RDWR);
}

void zoe_read_process_name(uint32_t pid, char *name, size_t size) {
    zoe_proc_read_text((pid_t)pid, "comm", name, size);
    name[strcspn(name, "\n")] = '\0';
}
