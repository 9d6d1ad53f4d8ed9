#ifndef ZOE_TESTS_INJECT_PRELOAD_SCREENSHOT_H
#define ZOE_TESTS_INJECT_PRELOAD_SCREENSHOT_H

/* Skips the test unless `program` is on PATH. */
void skip_unless_installed(const char *program);
/* Runs the program under `zoe run --overlay` until a screenshot shows the overlay. */
void assert_overlay_on_screen(const char *program);

#endif
