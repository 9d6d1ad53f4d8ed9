#include "tests/core/client/helpers.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void sleep_ms(int milliseconds) {
    zoe_os_sleep(milliseconds * ZOE_NS_PER_MS);
}

typedef struct worker {
    pthread_t thread;
    void (*body)(size_t thread_index);
    size_t thread_index;
} worker;

static void *run_worker(void *argument) {
    const worker *self = argument;
    self->body(self->thread_index);
    return nullptr;
}

void run_threads(size_t count, void (*body)(size_t thread_index)) {
    worker *workers = calloc(count, sizeof *workers);
    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 256 << 10);
    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){.body = body, .thread_index = i};
        assert_int_equal(pthread_create(&workers[i].thread, &small_stack, run_worker, &workers[i]),
                         0);
    }
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].thread, nullptr);
    }
    pthread_attr_destroy(&small_stack);
    free(workers);
}

const char *run_child(void (*body)(void)) {
    static char *log;
    const char *path = zoe_test_make_unique_path(".err");
    fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
        dup2(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), STDERR_FILENO);
        signal(SIGSEGV, SIG_DFL);
        setenv("CMOCKA_TEST_ABORT", "1", true);
        body();
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    free(log);
    log = zoe_test_read_file(path, nullptr);
    if (status != 0) {
        fail_msg("the child ended with status %#x:\n%s", status, log);
    }
    return log;
}

size_t find_files(const char *pattern, char ***paths) {
    static glob_t found;
    globfree(&found);
    found = (glob_t){0};
    glob(pattern, 0, nullptr, &found);
    if (paths) {
        *paths = found.gl_pathv;
    }
    return found.gl_pathc;
}

void expect_clean(const zoe_test_capture *capture) {
    assert_true(capture->integrity.complete);
    assert_false(capture->integrity.is_truncated);
    assert_int_equal(capture->integrity.lost_events, 0);
    assert_int_equal(capture->integrity.damaged_chunks, 0);
    assert_int_equal(capture->diagnostics[0], 0);
}
