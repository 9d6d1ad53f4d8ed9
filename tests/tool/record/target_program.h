/* The file that the `race` step of target_program.c writes. */
#ifndef ZOE_TESTS_TOOL_RECORD_TARGET_PROGRAM_H
#define ZOE_TESTS_TOOL_RECORD_TARGET_PROGRAM_H

#include <stdint.h>

#define TARGET_PROGRAM "record_target"
#define ZONE_COUNTS_FILE "zone_counts"
#define RACE_THREAD_COUNT 2

typedef struct zone_counts {
    _Atomic uint64_t finished[RACE_THREAD_COUNT]; /* zones named "index INDEX ..." */
} zone_counts;

#endif
