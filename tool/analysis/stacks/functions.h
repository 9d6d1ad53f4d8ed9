/* The flat table of sampled functions. The rules at the top of tool/analysis/scan/scope.h hold
 * here. */
#ifndef ZOE_TOOL_ANALYSIS_STACKS_FUNCTIONS_H
#define ZOE_TOOL_ANALYSIS_STACKS_FUNCTIONS_H

#include "tool/analysis/stacks/flame.h"

typedef struct zoe_function_row {
    const char *name;
    const char *module;
    const char *file;
    uint32_t line;
    int64_t self_ns;
    int64_t total_ns; /* recursion counts once */
    /* Where it has the most self time; "" for none. */
    const char *caller;
    const char *zone;
    int64_t max_self_ns;
} zoe_function_row;

typedef struct zoe_sampled_functions {
    ZOE_ARRAY(zoe_function_row) rows; /* by self time, then by total */
    uint64_t samples;
    int64_t cpu_ns;
    int64_t outside_zones_ns;
} zoe_sampled_functions;

[[nodiscard]] bool zoe_analyze_functions(const zoe_scope *scope, zoe_sampled_functions *functions);
void zoe_sampled_functions_free(zoe_sampled_functions *functions);

#endif
