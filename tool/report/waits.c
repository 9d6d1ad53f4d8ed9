/* Locks, jobs, and what a slow frame waited for. */
#include "tool/report/sections.h"

constexpr size_t DEFAULT_LOCKS = 6;
constexpr size_t DEFAULT_JOBS = 6;

static const char *get_zone_name(const zoe_scope *scope, uint32_t stream, uint32_t site) {
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(scope, stream);
    return site ? zoe_get_definition_text(capture_stream, site, ZOE_DEFINITION_SITE) : "(no zone)";
}

static const char *get_cause_thread_name(const zoe_scope *scope, const zoe_wait_row *row) {
    return zoe_get_thread_name(zoe_scope_get_stream(scope, row->stream), row->cause.thread);
}

static void print_cause(const zoe_scope *scope, const zoe_wait_row *row, zoe_printer *printer) {
    int64_t busy_ns = row->cause.end_ns - row->cause.start_ns;
    int64_t late_ns = row->cause.start_ns - row->longest.start_ns;
    zoe_print_text(printer, "%s %s ", row->count > 1 ? "; the longest was" : ",",
                   row->for_lock ? "held by" : "for the job");
    zoe_printer_printf(printer, ZOE_STYLE_CPU, "%s",
                       get_zone_name(scope, row->stream, row->cause.zone));
    zoe_print_text(printer, " on %s", get_cause_thread_name(scope, row));
    if (row->for_lock) {
        zoe_print_text(printer, " for %s", zoe_format_duration((double)busy_ns).text);
    } else if (late_ns > busy_ns / 4) {
        zoe_print_text(printer, ", which began %s into the wait",
                       zoe_format_duration((double)late_ns).text);
    }
}

void zoe_print_waits(const zoe_scope *scope, const zoe_waits *waits, size_t indent,
                     zoe_printer *printer) {
    for (const zoe_wait_row *row = waits->rows; row != waits->rows + waits->count; row++) {
        zoe_printer_move_to_column(printer, indent + 2 * (size_t)row->depth);
        printer->indent += 2;
        zoe_print_text(printer, "%s %s %s ", row->depth ? "which waited" : "It waited",
                       zoe_format_duration((double)row->total_ns).text,
                       row->for_lock ? "for the lock" : "in");
        zoe_printer_printf(printer, ZOE_STYLE_BOLD, "%s",
                           get_zone_name(scope, row->stream, row->site));
        if (row->count > 1) {
            zoe_print_text(printer, ", %s times", zoe_format_count(row->count).text);
        }
        if (row->cause.known) {
            print_cause(scope, row, printer);
        }
        zoe_printer_end_line(printer);
    }
}

static void add_lock(zoe_table *table, const zoe_scope *scope, const zoe_lock_row *lock) {
    const zoe_wait_row *waits = &lock->waits;
    zoe_table_add_text(table, get_zone_name(scope, waits->stream, waits->site));
    zoe_table_add_count(table, lock->acquisitions);
    zoe_table_add_time(table, (double)lock->held_ns);
    zoe_table_add_time(table, (double)lock->longest_hold_ns);
    if (waits->count) {
        zoe_table_add_count(table, waits->count);
        zoe_table_add_time(table, (double)waits->total_ns);
        zoe_table_add_time(table, (double)(waits->longest.end_ns - waits->longest.start_ns));
    }
    if (waits->cause.known) {
        zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s on %s",
                           get_zone_name(scope, waits->stream, waits->cause.zone),
                           get_cause_thread_name(scope, waits));
    } else {
        zoe_table_end_row(table);
    }
}

void zoe_print_locks(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {
        {"", true},          {"taken", false, 2}, {"held"},         {"longest hold", false, 3},
        {"waits", false, 4}, {"waited"},          {"longest wait"}, {"held then by", true, 1}};
    size_t count = report->contention.locks.count;
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_LOCKS);
    for (size_t i = 0; i < visible_count; i++) {
        add_lock(&table, &report->scope, &report->contention.locks.items[i]);
    }
    zoe_print_section(printer, "Locks", &table);
    zoe_print_omitted_count(printer, count - visible_count, "lock");
}

void zoe_print_jobs(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {
        {"", true}, {"queued in", true}, {"jobs"}, {"mean delay"}, {"longest delay"}};
    size_t count = report->contention.jobs.count;
    if (!count) {
        return;
    }
    zoe_printer_write_heading(printer, "Jobs");
    zoe_print_text(printer, "  by delay from queueing to start");
    zoe_printer_end_line(printer);
    zoe_table table = {columns, ZOE_COUNT_OF(columns), ZOE_SECTION_INDENT};
    size_t visible_count = zoe_get_row_limit(report, count, DEFAULT_JOBS);
    for (size_t i = 0; i < visible_count; i++) {
        const zoe_job_row *job = &report->contention.jobs.items[i];
        zoe_table_add_text(&table, get_zone_name(&report->scope, job->stream, job->site));
        zoe_table_add_text(&table, get_zone_name(&report->scope, job->stream, job->queued_in));
        zoe_table_add_count(&table, job->count);
        zoe_table_add_time(&table, (double)job->delay_ns / (double)job->count);
        zoe_table_add_time(&table, (double)job->longest_delay_ns);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, count - visible_count, "job");
}
