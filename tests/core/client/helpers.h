/* Helpers for the tests of libzoe. */
#ifndef ZOE_TESTS_CORE_CLIENT_HELPERS_H
#define ZOE_TESTS_CORE_CLIENT_HELPERS_H

#include <zoe/stats.h>

#include "core/os/clock.h"
#include "tests/support/support.h"

void sleep_ms(int milliseconds);
/* Runs `body` on `count` concurrent threads, and joins them. */
void run_threads(size_t count, void (*body)(size_t thread_index));

/* Runs `body` in a child process, as zoe_test_record does, but without ZOE_OUTPUT. Returns the
 * child's stderr, which is valid until the next call. */
const char *run_child(void (*body)(void));

/* Returns the number of files that match the glob `pattern`. `paths`, unless it is nullptr,
 * receives them sorted; they are valid until the next call. */
size_t find_files(const char *pattern, char ***paths);
/* Asserts that `capture` is complete, with no lost event, damaged chunk or diagnostic. */
void expect_clean(const zoe_test_capture *capture);

#endif
