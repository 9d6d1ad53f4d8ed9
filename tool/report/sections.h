/* The sections of the text report. An empty section prints nothing. */
#ifndef ZOE_REPORT_SECTIONS_H
#define ZOE_REPORT_SECTIONS_H

#include "tool/report/report.h"
#include "tool/text/table.h"
#include "tool/text/units.h"

#define ZOE_SECTION_INDENT 2

void zoe_print_processes(const zoe_report *report, zoe_printer *printer);
void zoe_print_frames(const zoe_report *report, zoe_printer *printer);
void zoe_print_spikes(const zoe_report *report, zoe_printer *printer);
void zoe_print_tree(const zoe_report *report, zoe_printer *printer);
void zoe_print_zones(const zoe_report *report, zoe_printer *printer);
void zoe_print_queues(const zoe_report *report, zoe_printer *printer);
void zoe_print_locks(const zoe_report *report, zoe_printer *printer);
void zoe_print_jobs(const zoe_report *report, zoe_printer *printer);
void zoe_print_samples(const zoe_report *report, zoe_printer *printer);
void zoe_print_allocations(const zoe_report *report, zoe_printer *printer);
void zoe_print_plots(const zoe_report *report, zoe_printer *printer);
void zoe_print_messages(const zoe_report *report, zoe_printer *printer);
void zoe_print_diagnostics(const zoe_report *report, zoe_printer *printer);
void zoe_print_budgets(const zoe_report *report, zoe_printer *printer);

/* zoe_printer_printf with the default style. */
#define zoe_print_text(printer, ...) zoe_printer_printf(printer, ZOE_STYLE_DEFAULT, __VA_ARGS__)
/* A complete line that starts at `column`. The other arguments are those of zoe_printer_printf. */
#define zoe_print_line(printer, column, ...)                                                \
    (zoe_printer_move_to_column(printer, column), zoe_printer_printf(printer, __VA_ARGS__), \
     zoe_printer_end_line(printer))
/* zoe_table_print, under the heading `title` if `table` has rows. */
void zoe_print_section(zoe_printer *printer, const char *title, zoe_table *table);

/* How many of `count` rows to print; `default_limit` applies unless `options.rows` is set. */
size_t zoe_get_row_limit(const zoe_report *report, size_t count, size_t default_limit);
/* Prints the count of omitted rows, unless it is 0. `noun` is singular. */
void zoe_print_omitted_count(zoe_printer *printer, size_t count, const char *noun);
void zoe_print_waits(const zoe_scope *scope, const zoe_waits *waits, size_t indent,
                     zoe_printer *printer);
void zoe_print_message(const zoe_scope *scope, const zoe_message_row *message, size_t indent,
                       zoe_printer *printer);

/* "world.c:120", or "" where the file is not known. */
typedef struct zoe_formatted_source {
    char text[80];
} zoe_formatted_source;

zoe_formatted_source zoe_format_source(const zoe_site_info *site);
/* Since the start of the capture, in seconds: "12.345 s". */
zoe_formatted zoe_format_timestamp(const zoe_scope *scope, int64_t time_ns);
/* A block from one eighth to a whole line high, or a space for 0. */
const char *zoe_get_bar_glyph(int eighths);

static inline zoe_style zoe_get_kind_style(uint32_t kind) {
    return kind == ZOE_KIND_GPU ? ZOE_STYLE_GPU : ZOE_STYLE_CPU;
}

/* The tag of a GPU or wait zone, or "". */
static inline const char *zoe_get_kind_tag(uint32_t kind, const zoe_site_info *site) {
    return kind == ZOE_KIND_GPU ? "GPU" : site->wait ? "wait" : "";
}

static inline const char *zoe_get_verdict_label(uint32_t verdict) {
    return verdict == ZOE_BOUND_CPU   ? "CPU-bound"
           : verdict == ZOE_BOUND_GPU ? "GPU-bound"
                                      : "paced";
}

static inline zoe_formatted zoe_format_ratio(double numerator, double denominator) {
    return zoe_format_percent(denominator > 0 ? numerator / denominator : 0);
}

static inline void zoe_table_add_time(zoe_table *table, double ns) {
    zoe_table_add_text(table, zoe_format_duration(ns).text);
}

static inline void zoe_table_add_count(zoe_table *table, uint64_t count) {
    zoe_table_add_text(table, zoe_format_count(count).text);
}

static inline void zoe_table_add_bytes(zoe_table *table, double bytes) {
    zoe_table_add_text(table, zoe_format_bytes(bytes).text);
}

static inline void zoe_table_add_ratio(zoe_table *table, double numerator, double denominator) {
    zoe_table_add_text(table, zoe_format_ratio(numerator, denominator).text);
}

#endif
