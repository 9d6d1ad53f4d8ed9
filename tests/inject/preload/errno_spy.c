/* A preload whose swap adds 1,000 to errno. Reading the clock, as the hooks do, overwrites errno.
 */
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

unsigned eglSwapBuffers(void *display, void *surface);

unsigned eglSwapBuffers(void *display, void *surface) {
    (void)display, (void)surface;
    errno += 1000;
    return 1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *time) {
    errno = EILSEQ;
    return (int)syscall(SYS_clock_gettime, clock, time);
}
