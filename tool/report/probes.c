/* Allocations and sampled functions. */
#include <inttypes.h>

#include "tool/report/sections.h"

constexpr size_t DEFAULT_POOLS = 6;
constexpr size_t DEFAULT_UNFREED = 5;
constexpr size_t DEFAULT_FUNCTIONS = 10;

static void add_pool_name(zoe_table *table, const zoe_report *report, const char *name,
                          uint32_t stream) {
    const zoe_process *process = &zoe_scope_get_stream(&report->scope, stream)->process;
    if (stream == report->scope.stream) {
        zoe_table_add_text(table, name);
    } else {
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s (%s, pid %u)", name, process->program,
                           process->pid);
    }
}

static void add_blocks(zoe_table *table, zoe_allocation_totals blocks) {
    zoe_table_add_count(table, blocks.count);
    zoe_table_add_bytes(table, (double)blocks.bytes);
}

static void add_pool(zoe_table *table, const zoe_report *report, const zoe_pool_row *pool) {
    add_pool_name(table, report, pool->name, pool->stream);
    add_blocks(table, pool->allocated);
    zoe_table_add_bytes(table, (double)pool->peak_bytes);
    zoe_table_add_text(table, zoe_format_timestamp(&report->scope, pool->peak_ns).text);
    zoe_table_add_bytes(table, (double)pool->never_freed.bytes);
    if (pool->frames) {
        double frames = (double)pool->frames;
        zoe_table_add_text(table, zoe_format_number((double)pool->in_frames.count / frames).text);
        zoe_table_add_bytes(table, (double)pool->in_frames.bytes / frames);
    }
    if (pool->busiest.count) {
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s in frame %" PRIu64,
                           zoe_format_count(pool->busiest.count).text, pool->busiest_frame);
    }
    zoe_table_end_row(table);
}

static void print_unfreed(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {
        {"allocated in", true}, {"pool", true}, {"blocks"}, {"bytes"}, {"", true, 1}};
    size_t count = report->allocations.unfreed.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "Never freed");
    zoe_printer_printf(
        printer, ZOE_STYLE_FAINT, "  still live at %s",
        zoe_format_timestamp(&report->scope, zoe_scope_get_covered_end_ns(&report->scope)).text);
    zoe_printer_end_line(printer);
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_UNFREED);
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_unfreed_row *row = &report->allocations.unfreed.items[i];
        zoe_site_info site = zoe_scope_get_site(&report->scope, row->stream, row->site);
        zoe_table_add_text(&table, row->site ? site.name : "(no zone)");
        add_pool_name(&table, report, row->pool, row->stream);
        add_blocks(&table, row->blocks);
        zoe_table_add_cell(&table, ZOE_STYLE_FAINT, "%s", zoe_format_source(&site).text);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, count - visible_count, "zone");
}

void zoe_print_allocations(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {
        {"pool", true},          {"calls"},       {"bytes"},       {"peak"},
        {"at", false, 3},        {"never freed"}, {"calls/frame"}, {"bytes/frame", false, 1},
        {"most calls", false, 2}};
    size_t count = report->allocations.pools.count;
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_POOLS);
    for (size_t i = 0; i < visible_count; i++) {
        add_pool(&table, report, &report->allocations.pools.items[i]);
    }
    zoe_print_section(printer, "Allocations", &table);
    zoe_print_omitted_count(printer, count - visible_count, "pool");
    print_unfreed(report, printer);
}

void zoe_print_samples(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {
        {"", true},           {"self"},     {"share"}, {"total"}, {"called from", true, 1},
        {"in zone", true, 2}, {"", true, 3}};
    const zoe_sampled_functions *functions = &report->functions;
    if (!functions->samples) {
        return;
    }
    double cpu_ns = (double)functions->cpu_ns;
    zoe_printer_write_heading(printer, "Sampled functions");
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, "  %s of %s CPU time, %s outside zones",
                       zoe_format_plural(functions->samples, "sample").text,
                       zoe_format_duration(cpu_ns).text,
                       zoe_format_ratio((double)functions->outside_zones_ns, cpu_ns).text);
    zoe_printer_end_line(printer);
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, functions->rows.count, DEFAULT_FUNCTIONS);
    while (!report->options.rows && visible_count &&
           !functions->rows.items[visible_count - 1].self_ns) {
        visible_count--;
    }
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_function_row *row = &functions->rows.items[i];
        zoe_site_info source = {.file = *row->file ? row->file : row->module, .line = row->line};
        zoe_table_add_text(&table, row->name);
        zoe_table_add_time(&table, (double)row->self_ns);
        zoe_table_add_ratio(&table, (double)row->self_ns, cpu_ns);
        zoe_table_add_time(&table, (double)row->total_ns);
        zoe_table_add_text(&table, row->caller);
        zoe_table_add_text(&table, row->zone);
        zoe_table_add_cell(&table, ZOE_STYLE_FAINT, "%s", zoe_format_source(&source).text);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, functions->rows.count - visible_count, "function");
}
