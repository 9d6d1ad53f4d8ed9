/* Child processes of a test, and checks that the recording tests share. Any failure fails the test.
 */
#ifndef ZOE_TESTS_TOOL_RECORD_JOB_H
#define ZOE_TESTS_TOOL_RECORD_JOB_H

#include <signal.h>
#include <stdio.h>
#include <sys/types.h>

#include "tests/support/support.h"
#include "tests/tool/record/target_program.h"

typedef struct job {
    pid_t pid; /* also of its session and its process group */
    int input;
    FILE *output;
    const char *errors_path;
    char line[256];
    char errors[4096]; /* the start of its stderr, once it has finished */
} job;

/* Leading "NAME=value" words set its environment. With a `terminal`, that is its stderr and its
 * controlling terminal. */
job job_start(const char *const *argv, const char *terminal);
#define JOB(...) job_start((const char *const[]){__VA_ARGS__, nullptr}, nullptr)

/* The next line of its stdout, without the newline. */
const char *job_read_line(job *self);
long job_read_number(job *self);
/* Ends one `wait` or `loop` step of the target program. */
void job_resume_step(job *self);
void job_wait_for_stderr(const job *self, const char *text);
/* Waits for it to end by itself, and returns the exit status, or 128 + the signal. */
int job_wait(job *self);
/* Closes its stdin first. */
int job_finish(job *self);
#define job_expect_status(self, status) \
    job_check_status(self, job_finish(self), status, __FILE__, __LINE__)
void job_check_status(const job *self, int status, int expected, const char *file, int line);

/* Polls for up to a minute. */
#define WAIT_UNTIL(condition)                                 \
    for (int awaited_ms = 0; !(condition); awaited_ms += 5) { \
        assert_true(awaited_ms < 60000);                      \
        job_sleep_ms(5);                                      \
    }
void job_sleep_ms(int count);

/* A numeric field of /proc/PID/status, such as "VmHWM:". */
uint64_t read_process_status(pid_t pid, const char *label);
/* "127.0.0.1:PORT" for a port that no other test can take before this one ends. */
const char *reserve_address(void);
/* "NAME=value", which is valid until the next call. */
const char *format_variable(const char *name, const char *value);
const char *format_pid(pid_t pid);

typedef struct capture_totals {
    uint64_t streams; /* of programs */
    uint64_t zones;
    uint64_t events;
    zoe_capture_integrity integrity;
} capture_totals;

/* From the index, so for any size. Zeros if the file does not open yet. */
capture_totals read_capture_totals(const char *path);
/* The only stream of a program. */
const zoe_capture_stream *find_program_stream(const zoe_capture *capture);
/* Asserts that the capture is complete, with no truncation, damage or loss. */
void assert_capture_complete(zoe_capture_integrity integrity);
/* Memory limits and large counts hold only without a sanitizer. */
bool is_sanitized(void);

#endif
