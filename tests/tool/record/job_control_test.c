/* Signals and job control. The test is the shell of a terminal, and runs each case without zoe and
 * then under `zoe record`, with the same expectations. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "tests/tool/record/job.h"
#include "tool/record/linux/proc.h"

#define HOST "record_signal_host"
/* The highest of the signals in use, so that it is delivered last. */
static constexpr int MARKER_SIGNAL = 60;
#define CATCH_MARKER "catch=60"

static int master, terminal;
static bool uses_zoe;

/* How the program treats its process group. */
static const char *const group_steps[] = {"stay", "group", "session"};

typedef struct shell_job {
    pid_t pid; /* also of its process group */
    pid_t program;
    int input, output;
} shell_job;

static const char *read_line(const shell_job *self) {
    static char line[64];
    size_t length = 0;
    do {
        assert_int_equal(poll(&(struct pollfd){self->output, POLLIN}, 1, 60000), 1);
        assert_int_equal(read(self->output, line + length, 1), 1);
    } while (line[length] != '\n' && ++length < sizeof line - 1);
    line[length] = '\0';
    return line;
}

/* `script` is for bash, and has zoe's command line in $zoe. It must reach a `ready` step. */
static shell_job start_job(bool is_foreground, const char *script, const char *argument) {
    int input[2], output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC), 0);
    tcflush(terminal, TCIOFLUSH);
    shell_job self = {.pid = fork(), .input = input[1], .output = output[0]};
    if (self.pid == 0) {
        setpgid(0, 0);
        if (is_foreground) {
            tcsetpgrp(terminal, getpid());
        }
        for (int number = 1; number < NSIG; number++) {
            signal(number, SIG_DFL);
        }
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        setenv("zoe", uses_zoe ? "zoe record -qfo run.zoe --" : "", true);
        execlp("bash", "bash", "-c", script, "bash", argument, nullptr);
        _exit(127);
    }
    close(input[0]);
    close(output[1]);
    self.program = (pid_t)strtol(read_line(&self), nullptr, 10);
    return self;
}

static int wait_for_change(const shell_job *self) {
    int status;
    WAIT_UNTIL(waitpid(self->pid, &status, WUNTRACED | WNOHANG) == self->pid);
    assert_int_equal(tcsetpgrp(terminal, getpgrp()), 0);
    return status;
}

static int wait_for_exit(const shell_job *self) {
    int status = wait_for_change(self);
    assert_false(WIFSTOPPED(status));
    close(self->input);
    close(self->output);
    return status;
}

static void finish_job(shell_job *self) {
    close(self->input);
    self->input = -1;
    assert_int_equal(wait_for_exit(self), 0);
}

static void resume_in_foreground(const shell_job *self) {
    assert_int_equal(tcsetpgrp(terminal, self->pid), 0);
    kill(-self->pid, SIGCONT);
}

static void type_text(const char *text) {
    assert_int_equal(write(master, text, strlen(text)), strlen(text));
}

static bool is_stopped(pid_t pid) {
    zoe_proc_stat stat;
    return zoe_proc_read_stat(pid, &stat) && stat.stopped;
}

static void expect_signal(const shell_job *self, int number) {
    char expected[32];
    snprintf(expected, sizeof expected, "signal %d", number);
    assert_string_equal(read_line(self), expected);
}

static void expect_signal_once(const shell_job *self, int number) {
    expect_signal(self, number);
    kill(self->pid, MARKER_SIGNAL);
    expect_signal(self, MARKER_SIGNAL);
}

static void each_signal_arrives_once(void **state) {
    (void)state;
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT,  SIGUSR1, SIGPIPE,
                                  SIGALRM, SIGTERM, SIGTSTP, SIGWINCH, SIGCONT, 40};
    for (size_t i = 0; i < ZOE_COUNT_OF(group_steps); i++) {
        shell_job self = start_job(true,
                                   "exec $zoe " HOST " $1 " CATCH_MARKER
                                   " catch={1,2,3,6,10,13,14,15,18,20,28,40} ready",
                                   group_steps[i]);
        for (size_t j = 0; j < ZOE_COUNT_OF(numbers); j++) {
            kill(self.pid, numbers[j]);
            expect_signal_once(&self, numbers[j]);
            kill(-self.pid, numbers[j]);
            expect_signal_once(&self, numbers[j]);
        }
        sigqueue(self.pid, 40, (union sigval){.sival_int = 1234});
        expect_signal_once(&self, 1234);
        type_text("\003");
        expect_signal_once(&self, SIGINT);
        type_text("\034");
        expect_signal_once(&self, SIGQUIT);
        type_text("\032");
        expect_signal_once(&self, SIGTSTP);
        static struct winsize size;
        size.ws_col++;
        ioctl(master, TIOCSWINSZ, &size);
        expect_signal_once(&self, SIGWINCH);
        finish_job(&self);
    }
}

static void a_signal_to_the_job_reaches_descendants(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(group_steps); i++) {
        shell_job self =
            start_job(true, "exec $zoe " HOST " $1 catch=10 fork ready", group_steps[i]);
        kill(-self.pid, SIGUSR1);
        expect_signal(&self, SIGUSR1);
        expect_signal(&self, SIGUSR1);
        finish_job(&self);
    }
}

static void ctrl_c_kills_the_job(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(group_steps); i++) {
        shell_job self = start_job(true, "exec $zoe " HOST " $1 ready", group_steps[i]);
        type_text("\003");
        int status = wait_for_exit(&self);
        assert_true(WIFSIGNALED(status));
        assert_int_equal(WTERMSIG(status), SIGINT);
    }
}

static void ctrl_c_ends_a_script(void **state) {
    (void)state;
    shell_job self = start_job(true, "$zoe " HOST " ready; exit 7", nullptr);
    type_text("\003");
    assert_int_equal(wait_for_exit(&self), SIGINT);
}

static void ctrl_z_stops_the_job_and_fg_resumes_it(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(group_steps); i++) {
        shell_job self =
            start_job(true, "exec $zoe " HOST " $1 " CATCH_MARKER " ready", group_steps[i]);
        for (int iteration = 0; iteration < 2; iteration++) {
            type_text("\032");
            assert_int_equal(wait_for_change(&self), W_STOPCODE(SIGTSTP));
            assert_true(is_stopped(self.program));
            resume_in_foreground(&self);
            kill(self.pid, MARKER_SIGNAL);
            expect_signal(&self, MARKER_SIGNAL);
        }
        finish_job(&self);
    }
}

static void a_program_that_is_stopped_directly_stops_the_job(void **state) {
    (void)state;
    shell_job self = start_job(true, "exec $zoe " HOST " ready", nullptr);
    kill(self.program, SIGSTOP);
    assert_int_equal(wait_for_change(&self), W_STOPCODE(SIGSTOP));
    kill(self.program, SIGCONT);
    finish_job(&self);
}

static void the_foreground_job_reads_the_terminal(void **state) {
    (void)state;
    static const char *const steps[] = {"ready read", "group ready read", "group fork ready read"};
    for (size_t i = 0; i < ZOE_COUNT_OF(steps); i++) {
        shell_job self = start_job(true, "exec $zoe " HOST " $1", steps[i]);
        type_text("typed\n");
        assert_string_equal(read_line(&self), "typed");
        finish_job(&self);
    }
}

static void a_background_job_that_reads_is_stopped_until_fg(void **state) {
    (void)state;
    for (size_t i = 0; i < 2; i++) {
        shell_job self = start_job(false, "exec $zoe " HOST " $1 ready read", group_steps[i]);
        assert_int_equal(wait_for_change(&self), W_STOPCODE(SIGTTIN));
        resume_in_foreground(&self);
        type_text("typed\n");
        assert_string_equal(read_line(&self), "typed");
        finish_job(&self);
    }
}

/* Another member of the job's first group, as a pager is, reads the terminal and is interrupted. */
static void a_pipeline_shares_the_terminal_and_its_signals(void **state) {
    (void)state;
    shell_job self = start_job(true,
                               "mkfifo go$$; (read -r <go$$; exec " HOST " catch=2 read) <&0 & "
                               "exec $zoe " HOST " group catch=2 ready read",
                               nullptr);
    type_text("program\n");
    assert_string_equal(read_line(&self), "program");
    char path[32];
    snprintf(path, sizeof path, "go%d", self.pid);
    close(open(path, O_WRONLY));
    type_text("pager\n");
    assert_string_equal(read_line(&self), "pager");
    type_text("\003");
    expect_signal(&self, SIGINT);
    expect_signal(&self, SIGINT);
    finish_job(&self);
}

static void sigkill_to_the_job_ends_the_program(void **state) {
    (void)state;
    shell_job self = start_job(true, "exec $zoe " HOST " ready", nullptr);
    kill(-self.pid, SIGKILL);
    assert_int_equal(read(self.output, &(char){0}, 1), 0);
    assert_int_equal(wait_for_exit(&self), SIGKILL);
}

static int run_cases(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_signal_arrives_once),
        cmocka_unit_test(a_signal_to_the_job_reaches_descendants),
        cmocka_unit_test(ctrl_c_kills_the_job),
        cmocka_unit_test(ctrl_c_ends_a_script),
        cmocka_unit_test(ctrl_z_stops_the_job_and_fg_resumes_it),
        cmocka_unit_test(a_program_that_is_stopped_directly_stops_the_job),
        cmocka_unit_test(the_foreground_job_reads_the_terminal),
        cmocka_unit_test(a_background_job_that_reads_is_stopped_until_fg),
        cmocka_unit_test(a_pipeline_shares_the_terminal_and_its_signals),
        cmocka_unit_test(sigkill_to_the_job_ends_the_program),
    };
    return cmocka_run_group_tests_name(uses_zoe ? "with zoe" : "without zoe", tests, nullptr,
                                       nullptr);
}

int main(void) {
    signal(SIGTTOU, SIG_IGN);
    master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (setsid() < 0 || unlockpt(master) != 0) {
        perror("cannot become the shell of a terminal");
        return 1;
    }
    terminal = open(ptsname(master), O_RDWR | O_CLOEXEC);
    signal(SIGHUP, SIG_IGN); /* closing the terminal sends it */
    int failure_count = run_cases();
    uses_zoe = true;
    return failure_count + run_cases();
}
