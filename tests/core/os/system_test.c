#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "core/os/memory.h"
#include "core/os/socket.h"
#include "core/os/thread.h"
#include "tests/environment/cmocka.h"

static void expect_in_child(bool (*check)(void)) {
    pid_t child = fork();
    if (child == 0) {
        _exit(!check());
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static void a_capture_is_never_shared_or_replaced_without_overwrite(void **state) {
    (void)state;
    zoe_handle handle = zoe_os_create_capture("capture", false);
    assert_true(zoe_os_write(handle, zoe_slice_from_text("kept", 4)));
    assert_false(zoe_is_valid_handle(zoe_os_create_capture("capture", true)));
    assert_int_equal(zoe_os_get_last_error(), ZOE_OS_ERROR_BUSY);
    zoe_os_close(handle);
    assert_false(zoe_is_valid_handle(zoe_os_create_capture("capture", false)));
    assert_int_equal(zoe_os_get_last_error(), ZOE_OS_ERROR_EXISTS);
    char text[4];
    zoe_os_read_text("capture", text, sizeof text);
    assert_string_equal(text, "kep");
    zoe_os_close(zoe_os_create_capture("capture", true));
    zoe_os_read_text("capture", text, sizeof text);
    assert_string_equal(text, "");
}

static bool writes_fail_quietly(void) {
    int ends[2];
    signal(SIGPIPE, SIG_DFL);
    if (pipe(ends) != 0 || close(ends[0]) != 0 ||
        zoe_os_write(zoe_linux_wrap_descriptor(ends[1]), zoe_slice_from_text("x", 1)) ||
        errno != EPIPE) {
        return false;
    }
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, 2});
    zoe_handle handle = zoe_os_create_capture("limited", false);
    return !zoe_os_write(handle, zoe_slice_from_text("xyz", 3)) && errno == EFBIG &&
           !zoe_is_valid_handle(zoe_os_create_shared(4096));
}

static bool handles_avoid_the_standard_streams(void) {
    close(STDOUT_FILENO);
    zoe_handle handles[] = {zoe_os_create_capture("closed", false), zoe_os_create_shared(4096),
                            zoe_os_listen_local("closed.sock")};
    bool ok = true;
    for (int i = 0; i < 3; i++) {
        int descriptor = zoe_linux_get_descriptor(handles[i]);
        ok = ok && descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == FD_CLOEXEC;
    }
    return ok;
}

static void the_host_gets_no_signal_and_keeps_its_streams(void **state) {
    (void)state;
    expect_in_child(writes_fail_quietly);
    expect_in_child(handles_avoid_the_standard_streams);
}

static void shared_memory_travels_over_a_local_socket(void **state) {
    (void)state;
    zoe_handle listener = zoe_os_listen_local("pair.sock");
    zoe_handle sender = zoe_os_connect_local("pair.sock");
    zoe_handle receiver = zoe_os_accept(listener);
    zoe_handle shared = zoe_os_create_shared(8192), arrived = ZOE_NO_HANDLE;
    char byte;
    assert_int_equal(zoe_os_receive(receiver, &byte, 1, &arrived), 0);
    assert_int_equal(zoe_os_send(sender, zoe_slice_from_text("x", 1), shared), 1);
    assert_int_equal(zoe_os_receive(receiver, &byte, 1, &arrived), 1);

    size_t size;
    char *here = zoe_os_map_shared(shared, &size), *there = zoe_os_map_shared(arrived, &size);
    assert_int_equal(size, 8192);
    assert_true(zoe_os_commit(here, 0, size) && zoe_os_commit(there, 0, size));
    here[8191] = 'z';
    assert_int_equal(there[8191], 'z');
    assert_int_not_equal(ftruncate(zoe_linux_get_descriptor(shared), 0), 0);
    int unsealed = memfd_create("unsealed", MFD_CLOEXEC);
    assert_int_equal(ftruncate(unsealed, 4096), 0);
    assert_null(zoe_os_map_shared(zoe_linux_wrap_descriptor(unsealed), &size));

    zoe_os_close(receiver);
    assert_int_equal(zoe_os_send(sender, zoe_slice_from_text("x", 1), ZOE_NO_HANDLE), -1);
    assert_int_equal(zoe_os_receive(sender, &byte, 1, nullptr), -1);
}

static void the_socket_directory_must_be_private(void **state) {
    (void)state;
    char directory[ZOE_SOCKET_PATH_SIZE], long_name[100] = "";
    assert_true(zoe_os_get_socket_directory("private", directory));
    assert_int_equal(directory[0], '/');
    assert_int_equal(symlink("private", "link"), 0);
    assert_false(zoe_os_get_socket_directory("link", directory));
    chmod("private", 0750);
    assert_false(zoe_os_get_socket_directory("private", directory));
    assert_false(zoe_os_get_socket_directory(memset(long_name, 'a', 99), directory));
    assert_int_equal(errno, ENAMETOOLONG);
}

static void addresses_know_whether_they_are_loopback(void **state) {
    (void)state;
    const char *loopback[] = {"8086", "127.0.0.2:1", "[::1]:65535"};
    const char *remote[] = {"0.0.0.0:8086", "[::]:8086"};
    const char *bad[] = {"", "0", "65536", ":80", "127.0.0.1:", "127.0.0.1:80x", "127.0.0.1"};
    zoe_address address;
    for (size_t i = 0; i < sizeof loopback / sizeof *loopback; i++) {
        assert_true(!zoe_os_resolve(loopback[i], &address) && address.loopback);
    }
    for (size_t i = 0; i < sizeof remote / sizeof *remote; i++) {
        assert_true(!zoe_os_resolve(remote[i], &address) && !address.loopback);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_non_null(zoe_os_resolve(bad[i], &address));
    }
}

static void every_errno_value_survives_the_opaque_error(void **state) {
    (void)state;
    for (int number = 0; number <= EHWPOISON; number++) {
        errno = number;
        zoe_os_error error = zoe_os_get_last_error();
        char expected[128];
        snprintf(expected, sizeof expected, "%s", strerror(number));
        assert_string_equal(zoe_os_describe_error(error), expected);
        errno = EDOM;
        zoe_os_set_last_error(error);
        assert_int_equal(errno, number);
    }
}

static zoe_mutex mutex;
static int total;
static atomic_int exits;

static void count_exit(void) {
    exits++;
}

static void add_under_lock(void *unused) {
    (void)unused;
    zoe_os_set_thread_exit_callback(count_exit);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    for (int i = 0; i < 100000; i++) {
        zoe_mutex_lock(&mutex);
        total += sigismember(&mask, SIGINT);
        zoe_mutex_unlock(&mutex);
    }
}

static void threads_exclude_each_other_and_take_no_signals(void **state) {
    (void)state;
    zoe_os_thread *threads[4];
    for (int i = 0; i < 4; i++) {
        threads[i] = zoe_os_thread_start("adder", add_under_lock, nullptr);
    }
    for (int i = 0; i < 4; i++) {
        zoe_os_thread_join(threads[i]);
    }
    assert_int_equal(total, 400000);
    assert_int_equal(exits, 4);
    assert_false(zoe_os_have_host_threads_exited());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_is_never_shared_or_replaced_without_overwrite),
        cmocka_unit_test(the_host_gets_no_signal_and_keeps_its_streams),
        cmocka_unit_test(shared_memory_travels_over_a_local_socket),
        cmocka_unit_test(the_socket_directory_must_be_private),
        cmocka_unit_test(addresses_know_whether_they_are_loopback),
        cmocka_unit_test(every_errno_value_survives_the_opaque_error),
        cmocka_unit_test(threads_exclude_each_other_and_take_no_signals),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
