/* Plots, messages and instrumentation diagnostics. */
#include <math.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tool/report/sections.h"

constexpr size_t DEFAULT_PLOTS = 12;
constexpr size_t DEFAULT_MESSAGES = 4;
constexpr size_t DEFAULT_DIAGNOSTICS = 6;
constexpr int BAR_BYTES = 3;
constexpr int MESSAGE_COLUMNS = 200;

static void add_value(zoe_table *table, const zoe_plot_row *plot, double value) {
    if (strcmp(plot->unit, "bytes") == 0) {
        zoe_table_add_bytes(table, value);
    } else if (strcmp(plot->unit, "bytes/s") == 0) {
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s/s", zoe_format_bytes(value).text);
    } else if (strcmp(plot->unit, "ns") == 0) {
        zoe_table_add_time(table, value);
    } else {
        zoe_slice unit = zoe_truncate_utf8(zoe_slice_from_text(plot->unit, SIZE_MAX), 12);
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s%s%.*s", zoe_format_number(value).text,
                           unit.size && *plot->unit != '%' ? " " : "", (int)unit.size, plot->unit);
    }
}

/* A value holds until the next one. */
static void add_sparkline(zoe_table *table, const zoe_plot_row *plot) {
    char line[ZOE_PLOT_POINTS * BAR_BYTES + 1];
    size_t length = 0;
    double range = plot->max.real / 2 - plot->min.real / 2;
    int height = 0;
    for (size_t i = 0; i < ZOE_PLOT_POINTS; i++) {
        if (!isnan(plot->points[i])) {
            double offset = plot->points[i] / 2 - plot->min.real / 2;
            height = range > 0 ? 1 + (int)lround(offset / range * 7) : 1;
        }
        length +=
            (size_t)snprintf(line + length, sizeof line - length, "%s", zoe_get_bar_glyph(height));
    }
    zoe_table_add_cell(table, ZOE_STYLE_FAINT, "%s", plot->count > 1 ? line : "");
}

static void print_not_finite(const zoe_report *report, zoe_printer *printer) {
    size_t remaining_count = zoe_get_row_limit(report, SIZE_MAX, DEFAULT_DIAGNOSTICS);
    for (size_t i = 0; remaining_count && i < report->annotations.plots.count; i++) {
        const zoe_plot_row *plot = &report->annotations.plots.items[i];
        if (plot->not_finite) {
            zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_WARNING,
                           "%s was NaN or infinite %s, first at %s", plot->name,
                           zoe_format_plural(plot->not_finite, "time").text,
                           zoe_format_timestamp(&report->scope, plot->first_not_finite_ns).text);
            remaining_count--;
        }
    }
}

void zoe_print_plots(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {{"", true}, {"min", false, 1},  {"mean"},
                                         {"max"},    {"last", false, 3}, {"over time", true, 2}};
    const zoe_scope *scope = &report->scope;
    size_t count = report->annotations.plots.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "Plots");
    double fill = zoe_compute_fill_factor(scope, &report->annotations);
    if (!isnan(fill)) {
        zoe_print_text(printer, "  fill factor %s", zoe_format_percent(fill).text);
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, " (CPU used over CPU available)");
    }
    zoe_printer_end_line(printer);
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_PLOTS);
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_plot_row *plot = &report->annotations.plots.items[i];
        uint32_t pid = zoe_scope_get_stream(scope, plot->stream)->process.pid;
        if (pid == zoe_scope_get_stream(scope, scope->stream)->process.pid ||
            zoe_stream_is_counters(zoe_scope_get_stream(scope, plot->stream))) {
            zoe_table_add_text(&table, plot->name);
        } else {
            zoe_table_add_cell(&table, ZOE_STYLE_DEFAULT, "%s (pid %u)", plot->name, pid);
        }
        if (!plot->count) {
            zoe_table_end_row(&table);
            continue;
        }
        add_value(&table, plot, plot->min.real);
        add_value(&table, plot, plot->mean);
        add_value(&table, plot, plot->max.real);
        add_value(&table, plot, plot->last.real);
        add_sparkline(&table, plot);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, count - visible_count, "plot");
    print_not_finite(report, printer);
}

void zoe_print_message(const zoe_scope *scope, const zoe_message_row *message, size_t indent,
                       zoe_printer *printer) {
    static const zoe_style styles[ZOE_LEVEL_COUNT] = {ZOE_STYLE_FAINT, ZOE_STYLE_FAINT,
                                                      ZOE_STYLE_WARNING, ZOE_STYLE_BAD};
    zoe_printer_move_to_column(printer, indent);
    zoe_printer_printf(printer, styles[message->level],
                       "%s at %s: ", zoe_get_level_name(message->level),
                       zoe_format_timestamp(scope, message->time_ns).text);
    size_t free_columns = printer->width - ZOE_MIN(printer->column, printer->width - 1);
    zoe_printer_write_truncated(printer, ZOE_STYLE_DEFAULT,
                                zoe_slice_from_text(message->text, message->length),
                                ZOE_MIN(free_columns, MESSAGE_COLUMNS));
    zoe_printer_end_line(printer);
}

/* The latest of the most severe ones, in order of time. */
void zoe_print_messages(const zoe_report *report, zoe_printer *printer) {
    const zoe_annotations *annotations = &report->annotations;
    size_t count = annotations->messages.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "Messages");
    size_t remaining_count = zoe_get_row_limit(report, count, DEFAULT_MESSAGES);
    size_t omitted_count = count - remaining_count;
    size_t skipped[ZOE_LEVEL_COUNT];
    const char *separator = " ";
    for (uint32_t level = ZOE_LEVEL_COUNT; level--;) {
        uint64_t total = annotations->message_counts[level];
        size_t retained_count = (size_t)ZOE_MIN(total, ZOE_RETAINED_MESSAGES);
        skipped[level] = retained_count - ZOE_MIN(retained_count, remaining_count);
        remaining_count -= retained_count - skipped[level];
        if (total) {
            zoe_print_text(printer, "%s %s %s%s", separator, zoe_format_count(total).text,
                           zoe_get_level_name(level),
                           level >= ZOE_LEVEL_WARNING ? zoe_get_plural_suffix(total) : "");
            separator = ",";
        }
    }
    zoe_printer_end_line(printer);
    for (size_t i = 0; i < count; i++) {
        const zoe_message_row *message = &annotations->messages.items[i];
        if (skipped[message->level]) {
            skipped[message->level]--;
        } else {
            zoe_print_message(&report->scope, message, ZOE_SECTION_INDENT, printer);
        }
    }
    zoe_print_omitted_count(printer, omitted_count, "message");
}

void zoe_print_diagnostics(const zoe_report *report, zoe_printer *printer) {
    size_t count = report->annotations.diagnostics.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "Instrumentation mistakes");
    zoe_printer_end_line(printer);
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_DIAGNOSTICS);
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_diagnostic_row *diagnostic = &report->annotations.diagnostics.items[i];
        zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
        zoe_printer_printf(printer, ZOE_STYLE_WARNING, "%s × %s",
                           zoe_format_count(diagnostic->count).text,
                           zoe_get_diagnostic_description(diagnostic->kind));
        printer->indent += 2;
        if (*diagnostic->site.name) {
            zoe_print_text(printer, ", %s %s",
                           diagnostic->kind == ZOE_DIAGNOSTIC_EXTRA_END ? "after" : "at",
                           diagnostic->site.name);
        }
        zoe_print_text(printer, "%s%s", *diagnostic->text ? ": " : "", diagnostic->text);
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, "  %s%sfirst at %s",
                           zoe_format_source(&diagnostic->site).text,
                           *diagnostic->site.file ? ", " : "",
                           zoe_format_timestamp(&report->scope, diagnostic->first_ns).text);
        zoe_printer_end_line(printer);
    }
    zoe_print_omitted_count(printer, count - visible_count, "mistake");
}
