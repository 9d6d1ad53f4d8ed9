#include "tool/cli/output.h"

#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "tests/support/support.h"

static void expect_content(const char *path, const char *expected) {
    char text[32];
    zoe_os_read_text(path, text, sizeof text);
    assert_string_equal(text, expected);
    glob_t temporary_files = {0};
    assert_int_equal(glob(".zoe-*", 0, nullptr, &temporary_files), GLOB_NOMATCH);
}

static bool write_text(const char *path, bool force, const char *text) {
    zoe_output output;
    if (!zoe_output_open(&output, path, force)) {
        return false;
    }
    fputs(text, output.file);
    return zoe_output_close(&output);
}

static void test_replacement_requires_force_and_preserves_links_and_modes(void **state) {
    (void)state;
    assert_true(write_text("file", false, "first"));
    assert_false(write_text("file", false, "second"));
    expect_content("file", "first");
    chmod("file", 0640);
    assert_int_equal(symlink("file", "link"), 0);
    assert_true(write_text("link", true, "third"));
    expect_content("file", "third");
    struct stat status;
    stat("file", &status);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0640);
}

static void test_discard_and_termination_leave_files_unchanged(void **state) {
    (void)state;
    zoe_test_write_file("old", "old", 3);
    const char *paths[] = {"old", "new"};
    for (size_t i = 0; i < ZOE_COUNT_OF(paths); i++) {
        zoe_output output;
        assert_true(zoe_output_open(&output, paths[i], true));
        fputs("half", output.file);
        zoe_output_discard(&output);
        pid_t child = fork();
        if (child == 0) {
            if (zoe_output_open(&output, paths[i], true)) {
                raise(SIGTERM);
            }
            _exit(0);
        }
        int status;
        waitpid(child, &status, 0);
        assert_true(WIFSIGNALED(status));
        assert_int_equal(WTERMSIG(status), SIGTERM);
    }
    expect_content("old", "old");
    assert_int_not_equal(access("new", F_OK), 0);
}

static void test_full_disk_and_locked_file_fail(void **state) {
    (void)state;
    assert_false(write_text("/dev/full", false, "text"));
    assert_true(write_text("/dev/null", false, "text"));
    zoe_handle handle = zoe_os_create_capture("busy", false);
    assert_false(write_text("busy", true, "text"));
    zoe_os_close(handle);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_replacement_requires_force_and_preserves_links_and_modes),
        cmocka_unit_test(test_discard_and_termination_leave_files_unchanged),
        cmocka_unit_test(test_full_disk_and_locked_file_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
