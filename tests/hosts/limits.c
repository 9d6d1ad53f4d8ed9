#include <fenv.h>
#include <locale.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "host.h"

static long read_resident_mib(void) {
    char text[64] = "";
    int file = open("/proc/self/statm", O_RDONLY);
    long pages = read(file, text, sizeof text - 1) > 0 ? strtol(strchr(text, ' '), nullptr, 10) : 0;
    close(file);
    return pages * getpagesize() >> 20;
}

static void lock_memory(bool works_first) {
    if (works_first) {
        do_work();
    }
    /* Without the privilege, the limit is too low for any process that has a second thread. */
    bool is_locked = geteuid() == 0 && mlockall(MCL_CURRENT | MCL_FUTURE) == 0;
    do_work();
    long resident_mib = read_resident_mib();
    /* The probes also map the files whose symbols they read. */
    long limit_mib = getenv("ZOE_SAMPLE") || getenv("ZOE_TRACK") ? 96 : 48;
    if (is_locked && resident_mib >= limit_mib) {
        printf("%ld MiB are resident\n", resident_mib);
    }
}

static void lock_memory_first(void) {
    lock_memory(false);
}

static void lock_memory_later(void) {
    lock_memory(true);
}

static void run_in_real_time(void) {
    is_start_delayed = true;
    cpu_set_t affinity;
    CPU_ZERO(&affinity);
    CPU_SET((size_t)sched_getcpu(), &affinity);
    TRY(sched_setaffinity(0, sizeof affinity, &affinity));
    TRY(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10}));
    do_work();
}

static void run_when_idle(void) {
    TRY(nice(5));
    TRY(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
    do_work();
}

static void trap_floating_point(void) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    fesetround(FE_TOWARDZERO);
    do_work();
}

static void change_environment(void) {
    do_work();
    setlocale(LC_ALL, "C.UTF-8");
    umask(0777);
    clearenv();
    TRY(prctl(PR_SET_DUMPABLE, 0));
    TRY(chdir("/"));
    do_work();
}

static void change_root(void) {
    do_work();
    TRY(mkdir("root", 0700));
    closefrom(3);
    TRY(chroot("root"));
    do_work();
}

static void drop_privileges(void) {
    do_work();
    TRY(setgid(65534));
    TRY(setuid(65534));
    do_work();
}

static void limit_file_sizes(void) {
    do_work();
    /* This process's own stdout may be a file. */
    TRY(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}));
    TRY(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}));
    do_work();
}

const scenario limit_scenarios[] = {
    {"mlockall_first", lock_memory_first, 1},
    {"mlockall_later", lock_memory_later, 2},
    {"real_time", run_in_real_time, 1},
    {"batch", run_when_idle, 1},
    {"floating_point_traps", trap_floating_point, 1},
    {"surroundings", change_environment, 2},
    {"chroot", change_root, 2},
    {"setuid", drop_privileges, 2},
    {"resource_limits", limit_file_sizes, 2},
    {0},
};
