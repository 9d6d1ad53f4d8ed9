/* Does its arguments in order, and reports on stdout. Afterwards it waits for the end of stdin.
 *   group, session   calls setpgid(0, 0) or setsid
 *   catch=NUMBER     prints "signal NUMBER" for each such signal, with the value of a queued one
 *   fork             goes on in a child, and ends with it
 *   read             prints a line from the terminal
 *   ready            prints its pid */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    char line[32];
    int length = snprintf(line, sizeof line, "signal %d\n",
                          info->si_code == SI_QUEUE ? info->si_value.sival_int : number);
    if (write(STDOUT_FILENO, line, (size_t)length) != length) {
        _exit(99);
    }
    errno = saved_errno;
}

static void print_terminal_line(void) {
    char line[64];
    FILE *terminal = fopen("/dev/tty", "r");
    dprintf(STDOUT_FILENO, "%s", terminal && fgets(line, sizeof line, terminal) ? line : "error\n");
    if (terminal) {
        fclose(terminal);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        if (strcmp(step, "group") == 0) {
            setpgid(0, 0);
        } else if (strcmp(step, "session") == 0) {
            setsid();
        } else if (strncmp(step, "catch=", strlen("catch=")) == 0) {
            struct sigaction action = {.sa_sigaction = print_signal,
                                       .sa_flags = SA_SIGINFO | SA_RESTART};
            sigfillset(&action.sa_mask);
            sigaction((int)strtol(step + strlen("catch="), nullptr, 10), &action, nullptr);
        } else if (strcmp(step, "fork") == 0) {
            if (fork() != 0) {
                /* As timeout does. */
                signal(SIGTTIN, SIG_IGN);
                return wait(nullptr) < 0;
            }
        } else if (strcmp(step, "read") == 0) {
            print_terminal_line();
        } else if (strcmp(step, "ready") == 0) {
            dprintf(STDOUT_FILENO, "%d\n", getpid());
        }
    }
    while (getchar() != EOF) {
    }
    return 0;
}
