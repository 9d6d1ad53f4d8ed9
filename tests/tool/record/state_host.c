/* With a command, it gives its process an unusual state and executes that. Without one, it prints
 * the state that it inherited. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void set_unusual_state(void) {
    static const int ignored[] = {SIGHUP, SIGPIPE, SIGCHLD, SIGTSTP, SIGXFSZ};
    static const int blocked[] = {SIGINT, SIGUSR1, SIGWINCH, SIGTTOU, 45};
    sigset_t mask;
    sigemptyset(&mask);
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++) {
        signal(ignored[i], SIG_IGN);
        sigaddset(&mask, blocked[i]);
    }
    sigprocmask(SIG_BLOCK, &mask, nullptr);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 100;
    setrlimit(RLIMIT_NOFILE, &limit);
    dup2(open("/dev/zero", O_RDONLY), 70);
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    umask(027);
    setpriority(PRIO_PROCESS, 0, 3);
    /* Only a privileged user gets the second, which fork resets. */
    sched_setscheduler(0, SCHED_BATCH | SCHED_RESET_ON_FORK, &(struct sched_param){0});
    sched_setscheduler(0, SCHED_RR | SCHED_RESET_ON_FORK, &(struct sched_param){1});
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    alarm(100000);
}

static void print_file(const char *path, const char *const *prefixes) {
    char line[512];
    FILE *file = fopen(path, "r");
    while (fgets(line, sizeof line, file)) {
        for (const char *const *prefix = prefixes; *prefix; prefix++) {
            if (strncmp(line, *prefix, strlen(*prefix)) == 0) {
                fputs(line, stdout);
            }
        }
    }
    fclose(file);
}

static void print_state(void) {
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        if (fcntl(descriptor, F_GETFD) >= 0) {
            printf("descriptor %d: %x\n", descriptor, (unsigned)fcntl(descriptor, F_GETFL));
        }
    }
    print_file("/proc/self/status", (const char *[]){"SigBlk", "SigIgn", "SigCgt", "ShdPnd",
                                                     "Umask", "Cpus_allowed:", nullptr});
    print_file("/proc/self/limits", (const char *[]){"Max", nullptr});
    struct itimerval timer;
    int is_subreaper;
    getitimer(ITIMER_REAL, &timer);
    prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
    printf("policy %x, nice %d, alarm %d, subreaper %d\n", (unsigned)sched_getscheduler(0),
           getpriority(PRIO_PROCESS, 0), timer.it_value.tv_sec > 0, is_subreaper);
}

int main(int argc, char **argv) {
    if (argc == 1) {
        print_state();
        return 0;
    }
    set_unusual_state();
    execvp(argv[1], argv + 1);
    return 127;
}
