/* The flat table of zones, and each GPU queue's clock error and lost spans. */
#include "tool/report/sections.h"

constexpr size_t DEFAULT_ZONES = 10;
constexpr size_t DEFAULT_QUEUES = 6;

static void add_percentile(zoe_table *table, const zoe_histogram *times, unsigned per_mille) {
    zoe_table_add_text(
        table,
        times->buckets
            ? zoe_format_duration((double)zoe_histogram_get_percentile(times, per_mille)).text
            : "");
}

static void add_zone(zoe_table *table, const zoe_report *report, const zoe_zone_row *row,
                     double total_self_ns) {
    zoe_site_info site = zoe_row_get_site(report->scope.capture, row);
    double self_ns = (double)row->totals.self_ns;
    uint64_t frames = report->frames.count;
    zoe_table_add_cell(table, zoe_get_kind_style(row->kind), "%s", row->name);
    zoe_table_add_cell(table, ZOE_STYLE_FAINT, "%s", zoe_get_kind_tag(row->kind, &site));
    zoe_table_add_time(table, self_ns);
    zoe_table_add_ratio(table, self_ns, total_self_ns);
    zoe_table_add_text(table, frames ? zoe_format_duration(self_ns / (double)frames).text : "");
    zoe_table_add_time(table, (double)row->totals.total_ns);
    int64_t suspended_ns = row->totals.suspended_ns;
    zoe_table_add_text(table, suspended_ns ? zoe_format_duration((double)suspended_ns).text : "");
    zoe_table_add_count(table, row->totals.count);
    add_percentile(table, &row->times, 500);
    add_percentile(table, &row->times, 990);
    zoe_table_add_text(table,
                       row->times.count ? zoe_format_duration((double)row->times.max).text : "");
    zoe_table_add_cell(table, ZOE_STYLE_FAINT, "%s", zoe_format_source(&site).text);
}

void zoe_print_zones(const zoe_report *report, zoe_printer *printer) {
    static const char *const order_labels[] = {
        "self time", "total time", "calls", "mean time", "longest call", "bytes allocated", "name"};
    static const zoe_column columns[] = {{"", true},
                                         {""},
                                         {"self"},
                                         {"share", false, 7},
                                         {"per frame", false, 2},
                                         {"total", false, 6},
                                         {"suspended", false, 3},
                                         {"calls", false, 1},
                                         {"p50", false, 4},
                                         {"p99", false, 5},
                                         {"max", false, 3},
                                         {"source", true, 8}};
    const zoe_profile *profile = &report->profile;
    if (!profile->rows.count) {
        zoe_printer_write_heading(printer, "No zones");
        zoe_print_text(printer, "%s%s", report->scope.name ? " match " : "",
                       report->scope.name ? report->scope.name : "");
        zoe_printer_end_line(printer);
        return;
    }
    double total_self_ns[] = {[ZOE_KIND_CPU] = 0, [ZOE_KIND_GPU] = 0};
    for (size_t i = 0; i < profile->rows.count; i++) {
        total_self_ns[profile->rows.items[i].kind] += (double)profile->rows.items[i].totals.self_ns;
    }
    zoe_printer_write_heading(printer, "Zones");
    zoe_print_text(printer, "  by %s",
                   order_labels[report->options.sorted ? report->options.order : ZOE_BY_SELF]);
    zoe_printer_end_line(printer);
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, profile->rows.count, DEFAULT_ZONES);
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_zone_row *row = &profile->rows.items[i];
        add_zone(&table, report, row, total_self_ns[row->kind]);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, profile->rows.count - visible_count, "zone");
}

static void print_span_count(zoe_printer *printer, uint64_t count, const char *description) {
    if (count) {
        zoe_printer_printf(printer, ZOE_STYLE_WARNING, " · %s %s", zoe_format_count(count).text,
                           description);
    }
}

static void print_queue(const zoe_queue_row *queue, zoe_printer *printer) {
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
    zoe_printer_printf(printer, ZOE_STYLE_GPU, "%s", *queue->name ? queue->name : "queue");
    printer->indent += 2;
    if (*queue->api || *queue->device) {
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, " (%s%s%s)", queue->api,
                           *queue->api && *queue->device ? " on " : "", queue->device);
    }
    zoe_print_text(printer, ": %s", zoe_format_plural(queue->spans, "span").text);
    /* An imported trace gives no bound, which is not a bound of 0. */
    if (queue->spans && queue->max_error_ns) {
        zoe_print_text(
            printer, " · clock error at most %s, %s on average",
            zoe_format_duration((double)queue->max_error_ns).text,
            zoe_format_duration((double)queue->total_error_ns / (double)queue->spans).text);
    }
    print_span_count(printer, queue->reanchored, "moved to fit their submit");
    print_span_count(printer, queue->disjoint, "across a clock discontinuity");
    print_span_count(printer, queue->unmatched, "with no known submit");
    print_span_count(printer, queue->dropped, "dropped with no free query or buffer");
    print_span_count(printer, queue->invalid, "dropped for invalid timestamps");
    print_span_count(printer, queue->unfinished, "never finished");
    zoe_printer_end_line(printer);
}

void zoe_print_queues(const zoe_report *report, zoe_printer *printer) {
    size_t count = report->profile.queues.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "GPU queues");
    zoe_printer_end_line(printer);
    size_t limit = zoe_get_row_limit(report, count, DEFAULT_QUEUES);
    size_t omitted_count = 0;
    for (size_t i = 0; i < count; i++) {
        const zoe_queue_row *queue = &report->profile.queues.items[i];
        if (i < limit || queue->dropped || queue->invalid || queue->unfinished) {
            print_queue(queue, printer);
        } else {
            omitted_count++;
        }
    }
    zoe_print_omitted_count(printer, omitted_count, "queue");
}
