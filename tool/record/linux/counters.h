/* Records the counters of a process tree, and the machine's sensors, as plots. For zoe's main
 * thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_COUNTERS_H
#define ZOE_TOOL_RECORD_LINUX_COUNTERS_H

#include "tool/record/linux/process_tree.h"
#include "tool/record/recording.h"

typedef struct zoe_counters zoe_counters;

/* Starts the first interval at `start_ns`, and writes nothing yet. `tree` and `recording` must
 * outlive the result. nullptr when memory runs out. */
[[nodiscard]] zoe_counters *zoe_counters_create(zoe_process_tree *tree, zoe_recording *recording,
                                                pid_t root, const char *program, int64_t start_ns);
/* Refreshes the process tree, and ends one interval. */
void zoe_counters_sample(zoe_counters *counters);
/* Ends the last interval, ends the stream with the reason and code of `end`, and frees `counters`.
 */
void zoe_counters_finish(zoe_counters *counters, const zoe_stream_end *end);

#endif
