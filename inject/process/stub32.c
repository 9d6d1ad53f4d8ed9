/* What a 32-bit process loads instead of each preload, so that its loader prints no warning. */
#include "inject/process/asan.h"

__attribute__((visibility("default"))) const char *
get_asan_options(void) __asm__("__asan_default_options");

const char *get_asan_options(void) {
    return ZOE_ASAN_OPTION;
}
