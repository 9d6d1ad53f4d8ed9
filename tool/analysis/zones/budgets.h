/* Checks zones against time budgets. */
#ifndef ZOE_TOOL_ANALYSIS_ZONES_BUDGETS_H
#define ZOE_TOOL_ANALYSIS_ZONES_BUDGETS_H

#include "tool/analysis/zones/profile.h"

/* The limit is on all of a zone's calls in one timed frame, or on each call where there are no
 * frames. CPU zones belong to the frame in which they end, and GPU spans to that of their submit.
 * Calls inside a zone of the same name add nothing. Set the first three members. */
typedef struct zoe_zone_budget {
    const char *name;
    uint32_t kind; /* a zoe_row_kind */
    int64_t limit_ns;

    bool per_frame;
    uint64_t checked; /* frames or calls */
    uint64_t over;
    int64_t worst_ns;
    uint64_t worst_frame;
} zoe_zone_budget;

[[nodiscard]] bool zoe_check_zone_budgets(const zoe_scope *scope, zoe_zone_budget *budgets,
                                          size_t count);

#endif
