#include "tests/tool/record/job.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "core/os/process.h"
#include "tool/record/linux/proc.h"

static void exec_job(const char *const *argv, int input, int output, const char *errors) {
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int number = 1; number <= SIGSYS; number++) {
        signal(number, SIG_DFL);
    }
    dup2(input, STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(open(errors, O_RDWR | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
    for (; strchr(*argv, '='); argv++) {
        putenv((char *)*argv);
    }
    execvp(*argv, (char *const *)argv);
    _exit(127);
}

job job_start(const char *const *argv, const char *terminal) {
    int input[2], output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    job self = {.input = input[1], .errors_path = zoe_test_make_unique_path(".errors")};
    self.pid = fork();
    if (self.pid == 0) {
        exec_job(argv, input[0], output[1], terminal ? terminal : self.errors_path);
    }
    assert_true(self.pid > 0);
    close(input[0]);
    close(output[1]);
    self.output = fdopen(output[0], "r");
    return self;
}

const char *job_read_line(job *self) {
    if (!fgets(self->line, sizeof self->line, self->output)) {
        int status = job_finish(self);
        fail_msg("the program ended with %d before its next line: %s", status, self->errors);
    }
    self->line[strcspn(self->line, "\n")] = '\0';
    return self->line;
}

long job_read_number(job *self) {
    return strtol(job_read_line(self), nullptr, 10);
}

void job_resume_step(job *self) {
    assert_true(zoe_os_write(zoe_linux_wrap_descriptor(self->input), zoe_slice_from_text("\n", 1)));
}

void job_sleep_ms(int count) {
    zoe_os_sleep(count * ZOE_NS_PER_MS);
}

static bool has_printed(const job *self, const char *text) {
    char errors[sizeof self->errors];
    zoe_os_read_text(self->errors_path, errors, sizeof errors);
    return strstr(errors, text) != nullptr;
}

void job_wait_for_stderr(const job *self, const char *text) {
    WAIT_UNTIL(has_printed(self, text));
}

int job_wait(job *self) {
    int status;
    assert_int_equal(waitpid(self->pid, &status, 0), self->pid);
    zoe_os_close(zoe_linux_wrap_descriptor(self->input));
    fclose(self->output);
    zoe_os_read_text(self->errors_path, self->errors, sizeof self->errors);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int job_finish(job *self) {
    close(self->input);
    self->input = -1;
    return job_wait(self);
}

void job_check_status(const job *self, int status, int expected, const char *file, int line) {
    if (status != expected) {
        fail_msg("%s:%d: status %d, expected %d: %s", file, line, status, expected, self->errors);
    }
}

uint64_t read_process_status(pid_t pid, const char *label) {
    char path[32], text[4096];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    zoe_os_read_text(path, text, sizeof text);
    zoe_assert_contains(text, label);
    return zoe_proc_parse_field(text, label);
}

/* The socket stays bound and never listens, so only an explicit bind can get the port. */
const char *reserve_address(void) {
    static char addresses[32][32];
    static size_t count;
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int handle = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(handle, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    assert_int_equal(bind(handle, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(handle, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    assert_true(count < ZOE_COUNT_OF(addresses));
    snprintf(addresses[count], sizeof addresses[0], "127.0.0.1:%d", ntohs(address.sin_port));
    return addresses[count++];
}

const char *format_variable(const char *name, const char *value) {
    static char text[512];
    snprintf(text, sizeof text, "%s=%s", name, value);
    return text;
}

const char *format_pid(pid_t pid) {
    static char text[16];
    snprintf(text, sizeof text, "%d", pid);
    return text;
}

capture_totals read_capture_totals(const char *path) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    capture_totals totals = {0};
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!capture) {
        return totals;
    }
    for (size_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        if (!zoe_stream_is_counters(stream)) {
            totals.streams++;
            totals.zones += stream->zones;
            totals.events += stream->events;
        }
    }
    totals.integrity = zoe_capture_get_integrity(capture);
    zoe_capture_close(capture);
    return totals;
}

const zoe_capture_stream *find_program_stream(const zoe_capture *capture) {
    const zoe_capture_stream *found = nullptr;
    for (size_t i = 0; i < capture->streams.count; i++) {
        if (!zoe_stream_is_counters(&capture->streams.items[i])) {
            assert_null(found);
            found = &capture->streams.items[i];
        }
    }
    assert_non_null(found);
    return found;
}

void assert_capture_complete(zoe_capture_integrity integrity) {
    assert_true(integrity.complete);
    assert_false(integrity.is_truncated);
    assert_int_equal(integrity.lost_events, 0);
    assert_int_equal(integrity.damaged_chunks, 0);
}

bool is_sanitized(void) {
    return zoe_test_has_sanitizer("");
}
