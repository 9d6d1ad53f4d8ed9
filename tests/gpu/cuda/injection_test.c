/* End-to-end tests of CUDA injection, NVTX, and the search for the driver and CUPTI. */
#include "tests/support/support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zoe/cuda.h>

#define FAKE_DIRECTORY TEST_LIB_DIR "/fake_cuda"
#define FAKE_DRIVER ("LD_LIBRARY_PATH=" FAKE_DIRECTORY)
#define FAKE_CUPTI ("ZOE_CUPTI=" FAKE_DIRECTORY "/libcuda.so.1")
#define INJECTION_LIBRARY TEST_LIB_DIR "/libzoe-inject-cuda.so"

#define RECORD(output, ...) \
    zoe_test_record_program((const char *const[]){__VA_ARGS__, nullptr}, output)

static void check_ranges(const zoe_test_capture *capture) {
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(zoe_test_count_zones(capture, "iteration"), 10);
    assert_int_equal(zoe_test_count_zones(capture, "größe ≤ 😀"), 10);
    const zoe_test_zone *relax = zoe_test_get_zone(capture, "solver: relax", 9);
    assert_string_equal(relax->parent, "iteration");
    assert_string_equal(relax->thread_name, "trainer");
    assert_int_equal(relax->site.color, 0x336699);
    assert_string_equal(zoe_test_get_zone(capture, "after the crossing", 0)->parent,
                        "solver: relax");
    const zoe_test_span *load = zoe_test_get_span(capture, "load", 0);
    assert_string_equal(load->track, "NVTX ranges");
    assert_true(zoe_test_get_span(capture, "decode", 0)->start_ns <= load->end_ns);
    size_t message_count = zoe_test_count_records(capture, ZOE_RECORD_MESSAGE);
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, message_count - 1)->text,
                        "converged");
}

static void check_ranges_and_kernels(zoe_test_capture *capture) {
    check_ranges(capture);
    assert_int_equal(zoe_test_count_frames(capture, ""), 10);
    assert_int_equal(zoe_test_count_spans(capture, "relax"), 10);
    for (size_t i = 0; i < 10; i++) {
        assert_int_equal(zoe_test_get_span(capture, "relax", i)->frame, i);
        assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_GPU_SUBMIT, i)->zone,
                            "solver: relax");
    }
    zoe_test_free(capture);
}

static zoe_test_capture *record_with_tool(const char *program) {
    if (access(INJECTION_LIBRARY, R_OK) != 0) {
        skip();
    }
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output output = ZOE_TEST_RUN(FAKE_DRIVER, FAKE_CUPTI, ZOE_TEST_TOOL, "record", "-o",
                                          path, "--frame-range", "iteration", "--", program);
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    return zoe_test_load(path);
}

static void an_unmodified_program_is_recorded(void **state) {
    (void)state;
    check_ranges_and_kernels(record_with_tool("cuda_nvtx_program"));
}

static void zoe_cuda_start_enables_nvtx(void **state) {
    (void)state;
    check_ranges_and_kernels(RECORD(nullptr, FAKE_DRIVER, FAKE_CUPTI, "cuda_own_start_program"));
}

static void injection_does_not_duplicate_an_instrumented_programs_events(void **state) {
    (void)state;
    check_ranges_and_kernels(record_with_tool("cuda_own_start_program"));
}

static void cupti_is_found_on_the_library_path(void **state) {
    (void)state;
    assert_int_equal(mkdir("libraries", 0700), 0);
    assert_int_equal(symlink(FAKE_DIRECTORY "/libcuda.so.1", "libraries/libcupti.so.13"), 0);
    check_ranges_and_kernels(
        RECORD(nullptr, "LD_LIBRARY_PATH=" FAKE_DIRECTORY ":libraries", "cuda_own_start_program"));
}

static void a_cupti_failure_is_reported_and_ranges_are_recorded(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"ZOE_CUPTI=/missing/libcupti.so",
         "/missing/libcupti.so: cannot open shared object file: No such file or directory; set "
         "ZOE_CUPTI to the path of libcupti.so.13"},
        {"ZOE_CUPTI=libm.so.6",
         "the CUPTI library has no cuptiActivityGetNumDroppedRecords; check ZOE_CUPTI"},
        {"ZOE_CUDA_BUFFER_KIB=lots",
         "ZOE_CUDA_BUFFER_KIB is \"lots\", not an integer from 0 to 4294967295"},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_test_output output;
        zoe_test_capture *capture =
            RECORD(&output, FAKE_DRIVER, cases[i][0], "cuda_own_start_program");
        assert_int_equal(output.status, 0);
        char expected[256];
        snprintf(expected, sizeof expected, "zoe: CUDA work is not recorded: %s\n", cases[i][1]);
        assert_string_equal(output.err, expected);
        check_ranges(capture);
        zoe_test_output_free(&output);
        zoe_test_free(capture);
    }
}

static void start_without_driver(void *unused) {
    (void)unused;
    assert_int_equal(zoe_cuda_start(nullptr), ZOE_ERROR_UNSUPPORTED);
    assert_null(dlopen("libcupti.so.13", RTLD_LAZY | RTLD_NOLOAD));
    ZOE_ZONE("after the failure");
}

static void a_missing_driver_is_reported_and_zones_are_recorded(void **state) {
    (void)state;
    if (dlopen("libcuda.so.1", RTLD_LAZY)) {
        skip();
    }
    zoe_test_capture *capture = zoe_test_record(start_without_driver, nullptr);
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text,
                        "no NVIDIA driver");
    assert_int_equal(zoe_test_count_zones(capture, "after the failure"), 1);
    zoe_test_free(capture);

    if (access(TEST_BIN_DIR "/cuda_frames", X_OK) == 0) {
        zoe_test_output output = ZOE_TEST_RUN("cuda_frames", "--headless", "--frames", "3");
        assert_int_equal(output.status, 1);
        zoe_assert_contains(output.err, "no NVIDIA driver");
        zoe_test_output_free(&output);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unmodified_program_is_recorded),
        cmocka_unit_test(zoe_cuda_start_enables_nvtx),
        cmocka_unit_test(injection_does_not_duplicate_an_instrumented_programs_events),
        cmocka_unit_test(cupti_is_found_on_the_library_path),
        cmocka_unit_test(a_cupti_failure_is_reported_and_ranges_are_recorded),
        cmocka_unit_test(a_missing_driver_is_reported_and_zones_are_recorded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
