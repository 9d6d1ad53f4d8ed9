/* The contents of `zoe report` for a scope, as text or JSON. */
#ifndef ZOE_REPORT_REPORT_H
#define ZOE_REPORT_REPORT_H

#include "tool/analysis/frames/explain.h"
#include "tool/analysis/memory/allocations.h"
#include "tool/analysis/stacks/functions.h"
#include "tool/analysis/sync/contention.h"
#include "tool/analysis/zones/budgets.h"
#include "tool/text/json.h"
#include "tool/text/printer.h"

/* Zero gives the defaults. */
typedef struct zoe_report_options {
    int64_t frame_budget_ns;
    double allowed_share; /* of the frames, or calls, that may be over a budget */
    bool sorted;          /* by `order`, instead of each table's own */
    zoe_sort_order order;
    uint32_t depth;
    size_t rows; /* in each list of the text; SIZE_MAX for all */
} zoe_report_options;

/* Set the first two members, and zero the rest. */
typedef struct zoe_report {
    zoe_scope scope;
    zoe_report_options options;

    zoe_frame_summary frames;
    zoe_spikes spikes;
    zoe_profile profile;
    zoe_annotations annotations;
    zoe_allocations allocations;
    zoe_contention contention;
    zoe_sampled_functions functions;
    ZOE_ARRAY(zoe_zone_budget) budgets;
} zoe_report;

/* False when memory runs out, here and below. The report must be freed even then. */
[[nodiscard]] bool zoe_report_analyze(zoe_report *report);
/* Adds a budget for each kind of zone that has this name, once the report is analysed. `found` is
 * set if there was any. `name` must outlast the report. */
bool zoe_report_add_budget(zoe_report *report, const char *name, int64_t limit_ns, bool *found);
void zoe_report_free(zoe_report *report);

/* Whether `over_count` / `checked_count` exceeds `options.allowed_share`. */
bool zoe_report_exceeds_allowance(const zoe_report *report, uint64_t over_count,
                                  uint64_t checked_count);
bool zoe_report_exceeds_budget(const zoe_report *report);

void zoe_report_print(const zoe_report *report, zoe_printer *printer);
void zoe_report_write_json(const zoe_report *report, zoe_json *json);

#endif
