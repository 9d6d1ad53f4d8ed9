/* The formats of zoe export. Each is one function, and a row of the table in commands/export.c. */
#ifndef ZOE_TOOL_FORMATS_COMMON_FORMAT_H
#define ZOE_TOOL_FORMATS_COMMON_FORMAT_H

#include <stdio.h>

#include "tool/analysis/stacks/flame.h"

typedef enum zoe_csv_table {
    ZOE_CSV_ZONES,
    ZOE_CSV_FRAMES,
    ZOE_CSV_SPANS,
} zoe_csv_table;

typedef struct zoe_html_options {
    int64_t min_zone_ns; /* the timeline omits shorter zones and spans */
    int64_t budget_ns;   /* or 0 */
    double detail_mib;   /* the approximate size limit of the timeline */
} zoe_html_options;

typedef struct zoe_export {
    zoe_capture *capture;
    const char *path; /* the capture's */
    FILE *out;
    int csv_table;
    zoe_html_options html;
} zoe_export;

/* Writes the capture to `job->out`. On failure, logs the cause and returns false. The command
 * itself reports errors of `out`, and data missing from the capture. */
typedef bool zoe_exporter(const zoe_export *job);

zoe_exporter zoe_export_chrome;
zoe_exporter zoe_export_csv;
zoe_exporter zoe_export_html;
zoe_exporter zoe_export_folded;
zoe_exporter zoe_export_pprof;

/* Builds the flame graph for folded and pprof, from the samples or else the zones. It fails as an
 * exporter does, and `flame` must be freed even then. */
bool zoe_export_flame(const zoe_export *job, zoe_flame *flame);

#endif
