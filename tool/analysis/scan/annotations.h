/* Plots, messages and instrumentation diagnostics. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_ANNOTATIONS_H
#define ZOE_TOOL_ANALYSIS_SCAN_ANNOTATIONS_H

#include "tool/analysis/scan/scope.h"

#define ZOE_PLOT_POINTS 24
#define ZOE_LEVEL_COUNT 4
/* The last this many messages of each level are retained, each up to this many bytes. */
#define ZOE_RETAINED_MESSAGES 250
#define ZOE_RETAINED_MESSAGE_BYTES 4096
/* Beyond this many distinct diagnostics, the rest are grouped by kind only. */
#define ZOE_RETAINED_DIAGNOSTICS 1000

typedef struct zoe_plot_value {
    double real;
    int64_t integer; /* exact, if the plot has only integers */
} zoe_plot_value;

typedef struct zoe_plot_row {
    const char *name;
    const char *unit;
    uint32_t stream;
    bool integers;
    uint64_t count; /* of finite values */
    uint64_t not_finite;
    int64_t first_not_finite_ns;
    double mean;
    zoe_plot_value min, max, last;
    int64_t last_ns;
    double points[ZOE_PLOT_POINTS]; /* the highest value in each time range, or NaN */
} zoe_plot_row;

typedef struct zoe_message_row {
    int64_t time_ns;
    uint32_t stream;
    uint32_t thread;
    uint32_t level;
    uint32_t length;
    char *text; /* NUL-terminated */
} zoe_message_row;

typedef struct zoe_diagnostic_row {
    uint32_t kind; /* a zoe_diagnostic */
    zoe_site_info site;
    char *text;
    uint64_t count;
    int64_t first_ns;
} zoe_diagnostic_row;

typedef struct zoe_annotations {
    ZOE_ARRAY(zoe_plot_row) plots;       /* by process, then name */
    ZOE_ARRAY(zoe_message_row) messages; /* by time */
    uint64_t message_counts[ZOE_LEVEL_COUNT];
    ZOE_ARRAY(zoe_diagnostic_row) diagnostics; /* the most frequent first */
} zoe_annotations;

[[nodiscard]] bool zoe_analyze_annotations(const zoe_scope *scope, zoe_annotations *annotations);
/* The mean of CPU used over CPU available, from 0 to 1, or NaN with no process counters. */
double zoe_compute_fill_factor(const zoe_scope *scope, const zoe_annotations *annotations);
void zoe_annotations_free(zoe_annotations *annotations);
/* Retains at most `limit` messages: the earliest ones of the highest levels. */
void zoe_retain_severest_messages(zoe_annotations *annotations, size_t limit);

/* "debug", "info", "warning" or "error". */
const char *zoe_get_level_name(uint32_t level);
/* The JSON identifier, such as "extra_end", and the text for the report. */
const char *zoe_get_diagnostic_name(uint32_t kind);
const char *zoe_get_diagnostic_description(uint32_t kind);

#endif
