/* Running programs under `zoe record`. */
#ifndef ZOE_TESTS_PROBES_LAUNCH_H
#define ZOE_TESTS_PROBES_LAUNCH_H

#include "tests/support/support.h"

#include <string.h>

/* Takes the options, "--" and the command. The caller frees `output` and the capture. */
#define RECORD(output, ...) record_command(output, (const char *const[]){__VA_ARGS__, nullptr})

static inline zoe_test_capture *record_command(zoe_test_output *output,
                                               const char *const *arguments) {
    const char *path = zoe_test_make_unique_path(".zoe");
    const char *command[32] = {ZOE_TEST_TOOL, "record", "-q", "--no-inject", "-o", path};
    for (size_t i = 0; arguments[i]; i++) {
        command[6 + i] = arguments[i];
    }
    *output = zoe_test_run(command);
    return zoe_test_load(path);
}

/* A sanitizer has its own malloc, must be notified of each stack switch, and cannot be loaded into
 * a program that was built without it. */
static inline void skip_under_sanitizers(void) {
    if (zoe_test_has_sanitizer("")) {
        skip();
    }
}

#endif
