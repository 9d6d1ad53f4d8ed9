/* Runs the zoe command, and reads its output. Any failure fails the test. */
#ifndef ZOE_TESTS_TOOL_REPORT_COMMAND_OUTPUT_H
#define ZOE_TESTS_TOOL_REPORT_COMMAND_OUTPUT_H

#include <math.h>
#include <stdio.h>
#include <yajl/yajl_tree.h>

#include "tests/support/script.h"

typedef struct command_result {
    int status;
    const char *out;
    const char *err;
    yajl_val json; /* nullptr if `out` is not JSON */
} command_result;

/* Leading "NAME=value" arguments set the environment. The result is valid until
 * free_command_results. */
command_result run_command(const char *const *arguments);
#define RUN_COMMAND(...) run_command((const char *const[]){__VA_ARGS__, nullptr})
#define RUN_ZOE(...) RUN_COMMAND("COLUMNS=", ZOE_TEST_TOOL, __VA_ARGS__)
/* A teardown for cmocka. */
int free_command_results(void **state);
#define COMMAND_TEST(test) cmocka_unit_test_teardown(test, free_command_results)

/* The output of `zoe report --json`, which must succeed. */
yajl_val expect_json(command_result result);
#define RUN_REPORT(...) expect_json(RUN_ZOE("report", "--json", __VA_ARGS__))

/* The text output of `zoe report`, which must succeed. */
const char *expect_text(command_result result);
#define RUN_TEXT_REPORT(...) expect_text(RUN_ZOE("report", __VA_ARGS__))

/* A path is keys and indices with dots between them, as in "spikes.0.frames". It must exist. */
yajl_val get_value(yajl_val value, const char *path);
int64_t get_int(yajl_val value, const char *path);
double get_double(yajl_val value, const char *path);
const char *get_string(yajl_val value, const char *path);
size_t get_length(yajl_val value, const char *path);
bool get_bool(yajl_val value, const char *path);
/* The item of an array that has this "name" and "kind" (nullptr for any), or nullptr. */
yajl_val find_by_name(yajl_val array, const char *name, const char *kind);

#define assert_within(actual, expected, error) assert_true(fabs((actual) - (expected)) <= (error))

#endif
