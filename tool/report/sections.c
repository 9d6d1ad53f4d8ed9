#include "tool/report/sections.h"

#include <string.h>

void zoe_report_print(const zoe_report *report, zoe_printer *printer) {
    zoe_print_processes(report, printer);
    zoe_print_frames(report, printer);
    zoe_print_spikes(report, printer);
    zoe_print_tree(report, printer);
    zoe_print_zones(report, printer);
    zoe_print_queues(report, printer);
    zoe_print_locks(report, printer);
    zoe_print_jobs(report, printer);
    zoe_print_samples(report, printer);
    zoe_print_allocations(report, printer);
    zoe_print_plots(report, printer);
    zoe_print_messages(report, printer);
    zoe_print_diagnostics(report, printer);
    zoe_print_budgets(report, printer);
}

void zoe_print_section(zoe_printer *printer, const char *title, zoe_table *table) {
    if (table->cells.count) {
        zoe_printer_write_heading(printer, title);
        zoe_printer_end_line(printer);
    }
    zoe_table_print(table, printer);
}

size_t zoe_get_row_limit(const zoe_report *report, size_t count, size_t default_limit) {
    size_t limit = report->options.rows ? report->options.rows : default_limit;
    /* One extra row takes no more space than the line that counts omitted rows. */
    return count <= limit || (!report->options.rows && count == limit + 1) ? count : limit;
}

void zoe_print_omitted_count(zoe_printer *printer, size_t count, const char *noun) {
    if (count) {
        zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_FAINT, "and %s more %s%s (--all)",
                       zoe_format_count(count).text, noun, zoe_get_plural_suffix(count));
    }
}

zoe_formatted_source zoe_format_source(const zoe_site_info *site) {
    zoe_formatted_source formatted = {0};
    const char *slash = strrchr(site->file, '/');
    zoe_slice file =
        zoe_truncate_utf8(zoe_slice_from_text(slash ? slash + 1 : site->file, SIZE_MAX), 64);
    if (file.size) {
        snprintf(formatted.text, sizeof formatted.text, "%.*s%s%.0u", (int)file.size,
                 (const char *)file.data, site->line ? ":" : "", site->line);
    }
    return formatted;
}

zoe_formatted zoe_format_timestamp(const zoe_scope *scope, int64_t time_ns) {
    zoe_formatted formatted;
    snprintf(formatted.text, sizeof formatted.text, "%.3f s",
             (double)(time_ns - scope->capture->start_ns) / 1e9);
    return formatted;
}

const char *zoe_get_bar_glyph(int eighths) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return bars[ZOE_MAX(0, ZOE_MIN(eighths, 8))];
}
