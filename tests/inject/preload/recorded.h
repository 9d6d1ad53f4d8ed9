#ifndef ZOE_TESTS_INJECT_PRELOAD_RECORDED_H
#define ZOE_TESTS_INJECT_PRELOAD_RECORDED_H

#include "tests/support/support.h"

/* Runs `zoe record` with `arguments` appended, and loads the capture. The program must exit with 0,
 * Mesa and the validation layer must report nothing, and no span may be lost. */
zoe_test_capture *record_injected(const char *const *arguments);
#define RECORD_INJECTED(...) record_injected((const char *const[]){__VA_ARGS__, nullptr})

/* Asserts `count` frames, each with GPU time and one zone named `swap_name`. */
void assert_frames(const zoe_test_capture *capture, size_t count, const char *swap_name);

/* Asserts that the main window has `count` frames with GPU time, and that `zoe report` selects
 * it. */
void assert_main_window(const zoe_test_capture *capture, size_t count);

#endif
