/* Sampling. This file and its programs are compiled without frame pointers. */
#include "tests/probes/launch.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zoe/probes.h>

#include "tests/probes/work.h"
#include "tool/analysis/stacks/flame.h"

static zoe_scope get_full_scope(const zoe_test_capture *capture) {
    zoe_scope scope;
    char error[ZOE_CAPTURE_ERROR_SIZE];
    assert_true(zoe_resolve_selection(capture->reader, &(zoe_selection){0}, &scope, error));
    return scope;
}

/* The milliseconds in `function` under `outer`, which is a caller, a zone or a thread. */
static int64_t get_function_ms(const zoe_test_capture *capture, const char *outer,
                               const char *function) {
    zoe_scope scope = get_full_scope(capture);
    zoe_flame flame;
    assert_true(zoe_analyze_flame(&scope, &flame));
    const zoe_flame_node *nodes = flame.nodes.items;
    int64_t total_ns = 0;
    for (size_t i = 0; i < flame.nodes.count; i++) {
        uint32_t ancestor = nodes[i].parent;
        while (ancestor && strcmp(nodes[ancestor].name, outer) != 0) {
            ancestor = nodes[ancestor].parent;
        }
        if (strcmp(nodes[i].name, function) == 0 && strcmp(nodes[ancestor].name, outer) == 0) {
            total_ns += nodes[i].total_ns;
        }
    }
    zoe_flame_free(&flame);
    return total_ns / 1000000;
}

/* ThreadSanitizer defers a signal until the next call of the C library. */
static void skip_if_signals_are_late(void) {
    if (zoe_test_has_sanitizer("thread")) {
        skip();
    }
}

static zoe_test_capture *record_sampled_job(const char *job, zoe_test_output *output) {
    skip_if_signals_are_late();
    zoe_test_output own_output;
    zoe_test_capture *capture =
        RECORD(output ? output : &own_output, "--sample", "--", "sampled_program", job);
    if (!output) {
        assert_string_equal(own_output.err, "");
        assert_int_equal(own_output.status, 0);
        zoe_test_output_free(&own_output);
    }
    return capture;
}

#define assert_about(ms, expected) assert_in_range(ms, (expected) * 4 / 5, (expected) * 6 / 5)

static void function_times_are_reported_without_the_executable(void **state) {
    (void)state;
    skip_if_signals_are_late();
    const char *copy = zoe_test_get_path("short_lived");
    zoe_test_output output = ZOE_TEST_RUN("cp", TEST_BIN_DIR "/sampled_program", copy);
    zoe_test_output_free(&output);
    zoe_test_capture *capture = RECORD(&output, "--sample", "--", copy, "split");
    assert_int_equal(unlink(copy), 0);
    assert_about(get_function_ms(capture, "split_time", "spin_long"), 450);
    assert_about(get_function_ms(capture, "split_time", "spin_short"), 150);
    assert_about(get_function_ms(capture, "_start", "split_time"), 600);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void a_library_at_a_reused_address_has_its_own_symbols(void **state) {
    (void)state;
    zoe_test_capture *capture = record_sampled_job("reload", nullptr);
    assert_about(get_function_ms(capture, "plugin_run", "update_first"), 100);
    assert_about(get_function_ms(capture, "plugin_run", "update_second"), 100);
    zoe_test_free(capture);
}

static void the_programs_sigprof_handler_is_preserved(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("sigprof", &output);
    assert_int_equal(output.status, 6);
    assert_string_equal(output.out, "own signals 0\n");
    assert_about(get_function_ms(capture, "all", "spin_short"), 150);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void the_programs_sigurg_handler_is_preserved(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("sigurg", &output);
    assert_string_equal(output.out, "own signals 1\n");
    assert_about(get_function_ms(capture, "all", "spin_short"), 150);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void a_replaced_sigurg_handler_is_reported(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_free(record_sampled_job("take_sigurg", &output));
    assert_int_equal(output.status, 0);
    zoe_assert_contains(output.err, "the program now handles SIGURG itself");
    zoe_test_output_free(&output);
}

static void threads_that_block_all_signals_are_sampled(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("block", &output);
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    assert_about(get_function_ms(capture, "all", "spin_long"), 450);
    assert_about(get_function_ms(capture, "all", "spin_short"), 150);
    zoe_test_free(capture);
}

static void a_forked_worker_is_sampled(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("fork", &output);
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    assert_about(get_function_ms(capture, "all", "spin_long"), 450);
    zoe_test_free(capture);
}

static void skipping_the_exit_handlers_loses_no_samples(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("_exit", &output);
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    assert_in_range(get_function_ms(capture, "all", "run_short_job"), 12, 48);
    zoe_test_free(capture);
}

static void a_crash_preserves_the_last_samples(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("crash", &output);
    assert_int_equal(output.status, 128 + SIGKILL);
    zoe_test_output_free(&output);
    assert_in_range(get_function_ms(capture, "all", "run_short_job"), 16, 48);
    zoe_test_free(capture);
}

static void short_lived_threads_are_sampled(void **state) {
    (void)state;
    zoe_test_capture *capture = record_sampled_job("threads", nullptr);
    assert_in_range(get_function_ms(capture, "all", "run_short_job"), 100, 360);
    zoe_test_free(capture);
}

static void kernel_time_is_attributed_to_the_caller(void **state) {
    (void)state;
    zoe_test_capture *capture = record_sampled_job("kernel", nullptr);
    assert_about(get_function_ms(capture, "all", "stay_in_kernel"), 300);
    zoe_test_free(capture);
}

static void output_is_preserved_when_the_main_thread_exits_first(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    zoe_test_capture *capture = record_sampled_job("pthread_exit", &output);
    assert_int_equal(output.status, 0);
    assert_string_equal(output.out, "worker finished\n");
    assert_about(get_function_ms(capture, "all", "spin_short"), 150);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

DISTINCT static void spin_in_zone(void) {
    spin_ms(150);
}

DISTINCT static void spin_outside_zone(void) {
    spin_ms(150);
}

static void drop_privileges(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};
    assert_int_equal(syscall(SYS_capset, &header, none), 0);
}

/* As a container does, or Debian's setting of perf_event_paranoid. */
static void forbid_perf_events(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                           &(struct sock_fprog){ZOE_COUNT_OF(filter), filter}),
                     0);
}

typedef struct region_options {
    const char *path;
    bool has_perf_events;
} region_options;

static void sample_region(void *argument) {
    const region_options *region = argument;
    drop_privileges();
    if (!region->has_perf_events) {
        forbid_perf_events();
    }
    ZOE_THREAD_NAME("loader");
    spin_ms(30);
    assert_int_equal(zoe_sampling_start(region->path, 0), ZOE_OK);
    ZOE_FRAME();
    ZOE_BEGIN("load");
    spin_in_zone();
    ZOE_END();
    ZOE_FRAME();
    spin_outside_zone();
    ZOE_FRAME();
    zoe_sampling_stop();
    spin_outside_zone();
}

static bool add_to_frame(void *context, const zoe_sample *sample) {
    int64_t *frame_ns = context;
    frame_ns[ZOE_MIN(sample->frame, 3)] += sample->cpu_ns;
    return true;
}

static void check_region(bool has_perf_events) {
    skip_if_signals_are_late();
    region_options region = {zoe_test_make_unique_path(".zoe"), has_perf_events};
    zoe_test_free(zoe_test_record(sample_region, &region));
    zoe_test_capture *capture = zoe_test_load(region.path);
    assert_true(capture->integrity.complete);
    assert_about(get_function_ms(capture, "load", "spin_in_zone"), 150);
    assert_about(get_function_ms(capture, "loader", "spin_outside_zone"), 150);
    assert_int_equal(get_function_ms(capture, "load", "spin_outside_zone"), 0);

    zoe_scope scope = get_full_scope(capture);
    int64_t frame_ns[4] = {0};
    assert_true(zoe_scan_samples(&scope, add_to_frame, frame_ns));
    assert_about(frame_ns[1] / 1000000, 150);
    assert_about(frame_ns[2] / 1000000, 150);
    zoe_test_free(capture);
}

static void a_region_has_its_own_file_with_zones_and_frames(void **state) {
    (void)state;
    check_region(true);
}

static void sampling_works_without_perf_events(void **state) {
    (void)state;
    check_region(false);
}

static void make_invalid_calls(void *existing) {
    zoe_sampling_stop();
    assert_int_equal(zoe_sampling_start(nullptr, ZOE_MAX_SAMPLING_HZ + 1), ZOE_ERROR_ARGUMENT);
    assert_int_equal(zoe_sampling_start(existing, 0), ZOE_ERROR_SYSTEM);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(zoe_sampling_start(nullptr, ZOE_MAX_SAMPLING_HZ), ZOE_OK);
        assert_int_equal(zoe_sampling_start(nullptr, 0), ZOE_ERROR_STATE);
        spin_ms(30);
        zoe_sampling_stop();
    }
    assert_int_equal(zoe_sampling_start(nullptr, 0), ZOE_OK);
    zoe_stop();
    assert_int_equal(zoe_sampling_start(nullptr, 0), ZOE_ERROR_STATE);
}

static void invalid_calls_fail_and_lose_no_data(void **state) {
    (void)state;
    const char *existing = zoe_test_make_unique_path(".zoe");
    zoe_test_write_file(existing, "data", 4);
    zoe_test_capture *capture = zoe_test_record(make_invalid_calls, (void *)existing);
    assert_true(get_function_ms(capture, "all", "main") > 0);
    char *contents = zoe_test_read_file(existing, nullptr);
    assert_string_equal(contents, "data");
    free(contents);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(function_times_are_reported_without_the_executable),
        cmocka_unit_test(a_library_at_a_reused_address_has_its_own_symbols),
        cmocka_unit_test(the_programs_sigprof_handler_is_preserved),
        cmocka_unit_test(the_programs_sigurg_handler_is_preserved),
        cmocka_unit_test(a_replaced_sigurg_handler_is_reported),
        cmocka_unit_test(threads_that_block_all_signals_are_sampled),
        cmocka_unit_test(a_forked_worker_is_sampled),
        cmocka_unit_test(skipping_the_exit_handlers_loses_no_samples),
        cmocka_unit_test(a_crash_preserves_the_last_samples),
        cmocka_unit_test(short_lived_threads_are_sampled),
        cmocka_unit_test(kernel_time_is_attributed_to_the_caller),
        cmocka_unit_test(output_is_preserved_when_the_main_thread_exits_first),
        cmocka_unit_test(a_region_has_its_own_file_with_zones_and_frames),
        cmocka_unit_test(sampling_works_without_perf_events),
        cmocka_unit_test(invalid_calls_fail_and_lose_no_data),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
