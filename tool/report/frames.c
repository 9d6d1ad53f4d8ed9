/* Frame statistics, their graph, and the budgets. */
#include <inttypes.h>
#include <math.h>

#include "tool/report/sections.h"

constexpr int GRAPH_ROWS = 4;
constexpr int GRAPH_COLUMNS = 88;
constexpr int GRAPH_INDENT = 11;
constexpr size_t DEFAULT_SETS = 6;

static zoe_style get_time_style(const zoe_frame_summary *stats, int64_t time_ns) {
    return time_ns > ZOE_HITCH_FACTOR * stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns ? ZOE_STYLE_BAD
           : stats->budget_ns && time_ns > stats->budget_ns ? ZOE_STYLE_WARNING
                                                            : ZOE_STYLE_DEFAULT;
}

static void print_graph_row(const zoe_frame_summary *stats, const int64_t *times_ns, size_t columns,
                            int row, zoe_printer *printer) {
    double top_ns = (double)ZOE_MAX(stats->metrics[ZOE_FRAME_METRIC_TIME].max_ns, 1);
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s",
                       row == GRAPH_ROWS - 1 ? zoe_format_duration(top_ns).text
                       : row                 ? ""
                                             : "0");
    for (size_t i = 0; i < columns; i++) {
        int eighths = (int)fmax(1, round((double)times_ns[i] / top_ns * 8 * GRAPH_ROWS)) - 8 * row;
        if (eighths > 0) {
            zoe_printer_move_to_column(printer, GRAPH_INDENT + i);
            zoe_printer_write_truncated(printer, get_time_style(stats, times_ns[i]),
                                        zoe_slice_from_text(zoe_get_bar_glyph(eighths), SIZE_MAX),
                                        1);
        }
    }
    zoe_printer_end_line(printer);
}

/* Each column has the longest of its frames, so that no spike is averaged away. */
static void print_graph(const zoe_frame_summary *stats, zoe_printer *printer) {
    int64_t times_ns[GRAPH_COLUMNS] = {0};
    size_t columns =
        ZOE_MIN(ZOE_MIN(printer->width - GRAPH_INDENT, GRAPH_COLUMNS), stats->graph_count);
    for (size_t i = 0; i < stats->graph_count; i++) {
        int64_t *time_ns = &times_ns[i * columns / stats->graph_count];
        *time_ns = ZOE_MAX(*time_ns, stats->graph_ns[i]);
    }
    for (int row = GRAPH_ROWS - 1; row >= 0; row--) {
        print_graph_row(stats, times_ns, columns, row, printer);
    }
    zoe_print_line(printer, GRAPH_INDENT, ZOE_STYLE_FAINT, "frames %" PRIu64 " to %" PRIu64,
                   stats->first_number, stats->last_number);
}

static void print_metrics(const zoe_frame_summary *stats, zoe_printer *printer) {
    static const char *const names[ZOE_FRAME_METRICS] = {"frame time", "CPU time",    "GPU busy",
                                                         "GPU extent", "queue delay", "latency"};
    static const zoe_column columns[] = {
        {"", true}, {"mean", false, 1},  {"p50"}, {"p90", false, 2},
        {"p99"},    {"p99.9", false, 3}, {"max"}};
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    for (size_t i = 0; i < ZOE_FRAME_METRICS && stats->metrics[i].count; i++) {
        const zoe_time_summary *times = &stats->metrics[i];
        const int64_t values[] = {times->mean_ns, times->p50_ns,  times->p90_ns,
                                  times->p99_ns,  times->p999_ns, times->max_ns};
        zoe_table_add_cell(&table,
                           i ? zoe_get_kind_style(i != ZOE_FRAME_METRIC_CPU) : ZOE_STYLE_DEFAULT,
                           "%s", names[i]);
        for (size_t j = 0; j < ZOE_COUNT_OF(values); j++) {
            zoe_table_add_time(&table, (double)values[j]);
        }
    }
    zoe_table_print(&table, printer);
}

static void print_verdicts(const zoe_frame_summary *stats, zoe_printer *printer) {
    static const zoe_style styles[ZOE_BOUNDS] = {ZOE_STYLE_CPU, ZOE_STYLE_GPU, ZOE_STYLE_GOOD};
    double timed_count = (double)stats->metrics[ZOE_FRAME_METRIC_TIME].count;
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
    for (uint32_t i = 0; i < ZOE_BOUNDS; i++) {
        if (stats->verdicts[i]) {
            zoe_printer_printf(printer, styles[i], "%s %s",
                               zoe_format_ratio((double)stats->verdicts[i], timed_count).text,
                               zoe_get_verdict_label(i));
            zoe_print_text(printer, " · ");
        }
    }
    zoe_printer_printf(printer, stats->hitches ? ZOE_STYLE_BAD : ZOE_STYLE_DEFAULT, "%s hitch%s",
                       stats->hitches ? zoe_format_count(stats->hitches).text : "no",
                       stats->hitches == 1 ? "" : "es");
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, " (over twice the median)");
    zoe_printer_end_line(printer);
    if (stats->incomplete) {
        zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_WARNING,
                       "Some GPU spans are missing from %s, whose GPU times may be too low.",
                       zoe_format_plural(stats->incomplete, "frame").text);
    }
}

static void print_other_sets(const zoe_report *report, zoe_printer *printer) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(&report->scope, report->scope.stream);
    size_t limit = zoe_get_row_limit(report, stream->sets.count, DEFAULT_SETS);
    size_t visible_count = 0;
    for (size_t i = 0; i < limit; i++) {
        const zoe_capture_set *set = &stream->sets.items[i];
        if (set->set != report->scope.set) {
            const char *name = zoe_get_frame_set_name(stream, set->set);
            zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
            zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s %s (%s)",
                               visible_count++ ? "," : "Other frames, for --set:",
                               set->set || *name ? name : "main",
                               zoe_format_count(set->count).text);
        }
    }
    if (visible_count) {
        zoe_printer_end_line(printer);
        zoe_print_omitted_count(printer, stream->sets.count - limit, "set");
    }
}

void zoe_print_frames(const zoe_report *report, zoe_printer *printer) {
    const zoe_frame_summary *stats = &report->frames;
    const zoe_time_summary *times = &stats->metrics[ZOE_FRAME_METRIC_TIME];
    if (stats->count) {
        zoe_printer_write_heading(printer, "Frames");
        zoe_printer_printf(printer, ZOE_STYLE_BOLD, "%s%s", *stats->set ? " of " : "", stats->set);
        zoe_print_text(printer, "  %s", zoe_format_count(stats->count).text);
        if (stats->mean_gap_ns > times->mean_ns / 100) {
            int64_t period_ns = zoe_add_saturating(times->mean_ns, stats->mean_gap_ns);
            zoe_print_text(printer, " at %s a second, with %s between them",
                           zoe_format_number(zoe_compute_frame_rate(period_ns)).text,
                           zoe_format_duration((double)stats->mean_gap_ns).text);
        } else if (times->count) {
            zoe_print_text(printer, " at %s fps · 1%% low %s fps · 0.1%% low %s fps",
                           zoe_format_number(zoe_compute_frame_rate(times->mean_ns)).text,
                           zoe_format_number(zoe_compute_frame_rate(times->low_1_ns)).text,
                           zoe_format_number(zoe_compute_frame_rate(times->low_01_ns)).text);
        } else {
            zoe_print_text(printer, ", not timed, as %s",
                           stats->last_number ? "the start was not recorded"
                                              : "it includes startup");
        }
        zoe_printer_end_line(printer);
    }
    if (times->count > 1) {
        print_graph(stats, printer);
    }
    if (times->count) {
        print_metrics(stats, printer);
        print_verdicts(stats, printer);
    }
    print_other_sets(report, printer);
}

static void add_budget(zoe_table *table, const zoe_report *report, const zoe_zone_budget *budget) {
    bool is_exceeded = zoe_report_exceeds_allowance(report, budget->over, budget->checked);
    const char *unit = budget->per_frame ? "frame" : "call";
    zoe_table_add_cell(table, is_exceeded ? ZOE_STYLE_BAD : ZOE_STYLE_GOOD,
                       is_exceeded ? "BROKEN" : "kept");
    zoe_table_add_time(table, (double)budget->limit_ns);
    zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s of %s", zoe_format_count(budget->over).text,
                       zoe_format_plural(budget->checked, unit).text);
    zoe_table_add_ratio(table, (double)budget->over, (double)budget->checked);
    zoe_table_add_time(table, (double)budget->worst_ns);
    zoe_table_add_text(table, budget->per_frame ? zoe_format_id(budget->worst_frame).text : "");
}

void zoe_print_budgets(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {{"", true},
                                         {""},
                                         {"budget"},
                                         {"over it"},
                                         {"share", false, 2},
                                         {"worst", false, 1},
                                         {"in frame", false, 3}};
    const zoe_frame_summary *stats = &report->frames;
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    if (stats->budget_ns) {
        zoe_table_add_text(&table, "frame time");
        add_budget(&table, report,
                   &(zoe_zone_budget){.limit_ns = stats->budget_ns,
                                      .per_frame = true,
                                      .checked = stats->metrics[ZOE_FRAME_METRIC_TIME].count,
                                      .over = stats->over_budget,
                                      .worst_ns = stats->metrics[ZOE_FRAME_METRIC_TIME].max_ns,
                                      .worst_frame = stats->longest_number});
    }
    for (size_t i = 0; i < report->budgets.count; i++) {
        const zoe_zone_budget *budget = &report->budgets.items[i];
        zoe_table_add_cell(&table, zoe_get_kind_style(budget->kind), "%s%s", budget->name,
                           budget->kind == ZOE_KIND_GPU ? " (GPU)" : "");
        add_budget(&table, report, budget);
    }
    zoe_print_section(printer, "Budgets", &table);
}
