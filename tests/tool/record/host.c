/* An uninstrumented program that uses SIGPROF, descriptors and errno. Its output must be the same
 * with and without injection. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t ticks, foreign_signals;

static void count_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    ticks += info->si_code == SI_KERNEL;
    foreign_signals += info->si_code != SI_KERNEL;
}

static void *allocate_text(void *unused) {
    (void)unused;
    errno = EDOM;
    char *text = strdup("allocated");
    char *longer = realloc(text, 100000);
    printf("%s, errno %s\n", longer ? longer : text, errno == EDOM ? "preserved" : "changed");
    free(longer ? longer : text);
    return nullptr;
}

static void count_sigprof_ticks(void) {
    struct sigaction action = {.sa_sigaction = count_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGPROF, &action, nullptr);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, nullptr);
    while (ticks < 5) {
        clock();
    }
    setitimer(ITIMER_PROF, &(struct itimerval){0}, nullptr);
    printf("own ticks, and %d others\n", foreign_signals);
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, nullptr, allocate_text, nullptr);
    pthread_join(thread, nullptr);
    count_sigprof_ticks();
    printf("usleep returned %d\n", usleep(30000));
    fflush(stdout);
    if (fork() == 0) {
        allocate_text(nullptr);
        exit(4);
    }
    int status;
    wait(&status);
    printf("child exited with %d\n", WEXITSTATUS(status));
    fputs("exiting\n", stderr);
    return 3;
}
