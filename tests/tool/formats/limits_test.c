/* Each limit of zoe import: a trace at the limit is imported, and one past it is rejected, with
 * bounded CPU time and memory. */
#include <stdio.h>
#include <sys/resource.h>

#include "tests/support/support.h"
#include "tool/formats/common/import.h"

/* Address space is reserved freely, so the limit applies to resident memory. */
#define MAX_SECONDS "60"
static constexpr long MAX_KIB = 400 << 10;

typedef struct trace_template {
    const char *prefix;
    const char *item; /* a printf format that takes the item's index */
    const char *suffix;
} trace_template;

static void expect_import(trace_template trace, unsigned count, int status,
                          const char *expected_message) {
    const char *path = zoe_test_get_path("limit.trace");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(trace.prefix, file);
    for (unsigned i = 0; i < count; i++) {
        fprintf(file, trace.item, i);
    }
    fputs(trace.suffix, file);
    assert_int_equal(fclose(file), 0);
    const char *script = "ulimit -t " MAX_SECONDS "; exec \"$0\" import \"$1\" -o /dev/null";
    zoe_test_output output = ZOE_TEST_RUN("bash", "-c", script, ZOE_TEST_TOOL, path);
    zoe_assert_contains(output.err, expected_message);
    assert_int_equal(output.status, status);
    zoe_test_output_free(&output);
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &usage), 0);
    assert_true(zoe_test_has_sanitizer("") || usage.ru_maxrss < MAX_KIB);
}

static void expect_limit(trace_template trace, unsigned limit, const char *expected_message) {
    expect_import(trace, limit, 0, "imported");
    expect_import(trace, limit + 1, 2, expected_message);
}

#define ZONE "{\"ph\":\"X\",\"ts\":0,\"dur\":1"

static void test_nesting_limits_are_enforced(void **state) {
    (void)state;
    expect_limit((trace_template){"[" ZONE "},{\"args\":", "[", ""}, ZOE_IMPORT_MAX_NESTING - 2,
                 "limit of 1,000;");
    expect_limit((trace_template){"[", "{\"ph\":\"B\",\"ts\":%u},", ""}, ZOE_MAX_DEPTH,
                 "limit of 16384;");
    expect_limit((trace_template){"[", "{\"ph\":\"X\",\"ts\":0,\"dur\":1%u},", ""}, ZOE_MAX_DEPTH,
                 "limit of 16384;");
    expect_limit((trace_template){"[", "{\"ph\":\"X\",\"ts\":%u,\"dur\":1e6},", ""},
                 ZOE_BUILDER_MAX_OVERFLOW_THREADS, "limit of 256;");
}

static void test_thread_and_process_limits_are_enforced(void **state) {
    (void)state;
    expect_limit((trace_template){"[", ZONE ",\"tid\":%u},", ""}, ZOE_IMPORT_MAX_THREADS,
                 "limit of 100000;");
    expect_limit((trace_template){"[", ZONE ",\"pid\":%u},", ""}, ZOE_IMPORT_MAX_PROCESSES,
                 "limit of 1024;");
    expect_import((trace_template){"START_POINT: 0\n",
                                   "ThreadID=%u,AlgorithmName=A,StartTime=0,EndTime=1\n", ""},
                  ZOE_IMPORT_MAX_THREADS + 1, 2, "limit of 100000;");
}

static void test_name_limits_are_enforced(void **state) {
    (void)state;
    expect_import((trace_template){"[", "{\"ph\":\"X\",\"dur\":0,\"ts\":0,\"name\":%u},", ""},
                  ZOE_MAX_DEFINITIONS, 2, "more distinct names");
    expect_import((trace_template){"[", ZONE ",\"name\":\"%16000u\"},", ""}, 2200, 2,
                  "more distinct names");
}

static void test_token_size_limit_is_enforced(void **state) {
    (void)state;
    expect_import((trace_template){"{\"log\":\"", "%1048576u", "\",\"traceEvents\":[" ZONE "}]}"},
                  8, 0, "imported");
    expect_import((trace_template){"[" ZONE ",\"args\":{\"log\":\"", "%1048576u", "\"}}]"}, 1, 0,
                  "too long or too many: 1\n");
    expect_import((trace_template){"[\"", "%1048576u", ""}, 65, 2, "limit of 64 MiB");
    expect_import((trace_template){"START_POINT", "%1048576u", ""}, 65, 2, "limit of 64 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nesting_limits_are_enforced),
        cmocka_unit_test(test_thread_and_process_limits_are_enforced),
        cmocka_unit_test(test_name_limits_are_enforced),
        cmocka_unit_test(test_token_size_limit_is_enforced),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
