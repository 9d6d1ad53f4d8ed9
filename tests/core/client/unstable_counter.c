/* A preload that fakes a kernel clock source other than the CPU's counter, as on some VMs. */
#include <linux/fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int open(const char *path, int flags, unsigned mode);

int open(const char *path, int flags, unsigned mode) {
    const char *opened = strstr(path, "/current_clocksource") ? "clocksource" : path;
    return (int)syscall(SYS_openat, AT_FDCWD, opened, flags, mode);
}
