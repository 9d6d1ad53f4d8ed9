/* Temporary files and child processes. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/map.h"
#include "tests/support/support.h"

static char *temporary_directory;
static pid_t directory_owner;
static ZOE_ARRAY(char *) paths;

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *status,
                        [[maybe_unused]] int kind, [[maybe_unused]] struct FTW *position) {
    remove(path);
    return 0;
}

static void remove_directory(void) {
    if (getpid() == directory_owner) {
        nftw(temporary_directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    }
}

const char *zoe_test_get_path(const char *name) {
    if (!temporary_directory) {
        const char *parent = getenv("TMPDIR");
        assert_true(asprintf(&temporary_directory, "%s/zoe-XXXXXX", parent ? parent : "/tmp") > 0);
        assert_non_null(mkdtemp(temporary_directory));
        directory_owner = getpid();
        atexit(remove_directory);
        setenv("ZOE_SOCKET_DIR", temporary_directory, false);
    }
    char *path;
    assert_true(asprintf(&path, "%s/%s", temporary_directory, name) > 0);
    assert_true(zoe_array_push(&paths, path));
    return path;
}

const char *zoe_test_make_unique_path(const char *suffix) {
    char name[256];
    snprintf(name, sizeof name, "file%zu%s", paths.count, suffix);
    return zoe_test_get_path(name);
}

char *zoe_test_read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail_msg("cannot open %s: %s", path, strerror(errno));
    }
    char *bytes;
    size_t length;
    FILE *copy = open_memstream(&bytes, &length);
    assert_non_null(copy);
    char block[16384];
    for (size_t read_size; (read_size = fread(block, 1, sizeof block, file)) > 0;) {
        assert_int_equal(fwrite(block, 1, read_size, copy), read_size);
    }
    fclose(file);
    fclose(copy);
    if (size) {
        *size = length;
    }
    return bytes;
}

void zoe_test_write_file(const char *path, const void *bytes, size_t size) {
    /* Some file systems flush a file that is truncated and rewritten. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(size ? fwrite(bytes, 1, size, file) : 0, size);
    assert_int_equal(fclose(file), 0);
}

static pid_t start_child(const char *capture_path) {
    fflush(nullptr);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0 && capture_path) {
        setenv("ZOE_OUTPUT", capture_path, true);
    }
    return child;
}

static int wait_for_child(pid_t child) {
    int status;
    while (waitpid(child, &status, 0) < 0) {
        assert_int_equal(errno, EINTR);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static zoe_test_output run_program(const char *const *argv, const char *capture_path) {
    const char *out = zoe_test_make_unique_path(".out");
    const char *err = zoe_test_make_unique_path(".err");
    pid_t child = start_child(capture_path);
    if (child == 0) {
        dup2(open(out, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDOUT_FILENO);
        dup2(open(err, O_WRONLY | O_CREAT | O_CLOEXEC, 0600), STDERR_FILENO);
        for (; argv[1] && strchr(*argv, '='); argv++) {
            putenv((char *)*argv);
        }
        execvp(*argv, (char *const *)argv);
        perror(*argv);
        _exit(127);
    }
    zoe_test_output output = {.status = wait_for_child(child)};
    output.out = zoe_test_read_file(out, nullptr);
    output.err = zoe_test_read_file(err, nullptr);
    return output;
}

zoe_test_output zoe_test_run(const char *const *argv) {
    return run_program(argv, nullptr);
}

void zoe_test_output_free(zoe_test_output *output) {
    free(output->out);
    free(output->err);
    *output = (zoe_test_output){0};
}

void zoe_test_assert_contains(const char *text, const char *substring, const char *file, int line) {
    if (!strstr(text, substring)) {
        print_error("\"%s\" is not in:\n%s\n", substring, text);
        _fail(file, line);
    }
}

size_t zoe_test_count_text(const char *text, const char *substring) {
    size_t count = 0;
    for (; (text = strstr(text, substring)); text++) {
        count++;
    }
    return count;
}

bool zoe_test_has_sanitizer(const char *name) {
    const char *sanitizers = getenv("TEST_SANITIZE");
    return sanitizers && *sanitizers && strstr(sanitizers, name);
}

zoe_test_capture *zoe_test_record(void (*body)(void *argument), void *argument) {
    const char *path = zoe_test_make_unique_path(".zoe");
    pid_t child = start_child(path);
    if (child == 0) {
        /* Otherwise cmocka would continue with the remaining tests in the child. */
        static const int caught[] = {SIGFPE, SIGILL, SIGSEGV, SIGBUS, SIGSYS};
        for (size_t i = 0; i < ZOE_COUNT_OF(caught); i++) {
            signal(caught[i], SIG_DFL);
        }
        setenv("CMOCKA_TEST_ABORT", "1", true);
        body(argument);
        exit(0);
    }
    assert_int_equal(wait_for_child(child), 0);
    return zoe_test_load(path);
}

zoe_test_capture *zoe_test_record_program(const char *const *argv, zoe_test_output *output) {
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output result = run_program(argv, path);
    if (output) {
        *output = result;
    } else {
        if (result.status != 0) {
            fail_msg("%s exited with status %d:\n%s%s", *argv, result.status, result.out,
                     result.err);
        }
        zoe_test_output_free(&result);
    }
    return zoe_test_load(path);
}

uint64_t zoe_test_generate_random(uint64_t *state, uint64_t limit) {
    *state += 0x9e3779b97f4a7c15u;
    return zoe_hash_u64(zoe_hash_u64(*state)) % limit;
}
