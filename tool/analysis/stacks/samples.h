/* The samples of a scope, each with the zone and the frame that contain it. The rules at the top of
 * tool/analysis/scan/scope.h apply. */
#ifndef ZOE_TOOL_ANALYSIS_STACKS_SAMPLES_H
#define ZOE_TOOL_ANALYSIS_STACKS_SAMPLES_H

#include "tool/analysis/scan/scope.h"

#define ZOE_NO_FRAME UINT64_MAX
#define ZOE_MAX_STACK_DEPTH 1024

typedef struct zoe_sample {
    int64_t time_ns;
    uint32_t stream;
    uint32_t os_thread;
    const char *thread_name; /* the program's name for it, or else the system's */
    int64_t cpu_ns;          /* the CPU time that the sample represents */
    uint32_t stack;
    uint32_t site;  /* of the innermost zone, or 0 */
    uint64_t frame; /* or ZOE_NO_FRAME */
} zoe_sample;

/* Returns false to stop the pass, which then fails. */
typedef bool zoe_sample_visitor(void *context, const zoe_sample *sample);

/* Visits stream by stream, and within one in no order. The scope's `name` selects zones. */
bool zoe_scan_samples(const zoe_scope *scope, zoe_sample_visitor *visit, void *context);
/* How many of the scope's processes have samples at all. */
size_t zoe_count_sampled_streams(const zoe_scope *scope);

typedef struct zoe_stack_function {
    const char *name;
    const char *module;
    const char *file; /* "" without debug information */
    uint32_t line;    /* where the function begins */
    uint32_t id;      /* its LOCATION */
} zoe_stack_function;

/* Lists a stack's functions, innermost first, and returns how many there are. */
size_t zoe_list_stack_functions(const zoe_capture_stream *stream, uint32_t stack,
                                zoe_stack_function functions[ZOE_MAX_STACK_DEPTH]);

#endif
