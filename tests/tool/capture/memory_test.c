/* A capture of ten times LIMIT_KIB is recorded, queried and trimmed within that much memory. */
#include <sys/resource.h>
#include <sys/stat.h>
#include <zoe/zoe.h>

#include "tests/support/support.h"

static constexpr long LIMIT_KIB = 32 << 10;
static constexpr int FRAME_COUNT = 5400;

static const char *program_path;

/* Random text does not compress. */
static int emit_frames(void) {
    static uint64_t text[ZOE_MAX_TEXT / sizeof(uint64_t)];
    uint64_t seed = 1;
    for (size_t i = 0; i < ZOE_COUNT_OF(text); i++) {
        text[i] = zoe_test_generate_random(&seed, UINT64_MAX);
    }
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        for (size_t i = 0; i < ZOE_COUNT_OF(text); i++) {
            text[i] = text[i] * 6364136223846793005u + 1;
        }
        ZOE_BEGIN("load");
        zoe_zone_text((const char *)text, sizeof text);
        ZOE_END();
        ZOE_FRAME();
    }
    return 0;
}

static void run_within_limit(const char *const *arguments) {
    zoe_test_output output = zoe_test_run(arguments);
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &usage), 0);
    assert_in_range(usage.ru_maxrss, 1, LIMIT_KIB);
}

#define ZOE(...) run_within_limit((const char *const[]){ZOE_TEST_TOOL, __VA_ARGS__, nullptr})

static void test_memory_is_independent_of_file_size(void **state) {
    (void)state;
    const char *full_path = zoe_test_get_path("full.zoe");
    const char *trimmed_path = zoe_test_get_path("trimmed.zoe");
    ZOE("record", "--no-inject", "-o", full_path, "--", program_path, "play");
    struct stat status;
    assert_int_equal(stat(full_path, &status), 0);
    assert_true(status.st_size > 10 * 1024L * LIMIT_KIB);
    ZOE("report", full_path, "--frames", "3000:3100");
    ZOE("trim", full_path, "--frames", "4000:4009", "-o", trimmed_path);

    zoe_test_capture *capture = zoe_test_load(trimmed_path);
    assert_int_equal(zoe_test_count_frames(capture, ""), 10);
    assert_int_equal(zoe_test_count_zones(capture, "load"), 10);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ZONE_TEXT), 10);
    assert_in_range(capture->reader->file_size, 1, 1 << 20);
    zoe_test_free(capture);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_memory_is_independent_of_file_size)};
    program_path = argv[0];
    /* The program's peak counts with the recorder's, which waits for it. */
    setenv("ZOE_QUEUE_MIB", "4", true);
    setenv("ZOE_HISTORY_MIB", "1", true);
    return argc > 1 ? emit_frames() : cmocka_run_group_tests(tests, nullptr, nullptr);
}
