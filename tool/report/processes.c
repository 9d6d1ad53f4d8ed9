/* The report's header: each process, its machine, its end reason and its lost events. */
#include "tool/analysis/scan/processes.h"

#include <string.h>

#include "tool/capture/counter_plots.h"
#include "tool/report/sections.h"

constexpr size_t DEFAULT_PROCESSES = 4;
constexpr size_t DEFAULT_THREADS = 8;
constexpr size_t DEFAULT_GAPS = 3;
/* Of a deep stack of open zones, this many show at each end. */
constexpr int OPEN_ZONES_AT_EACH_END = 4;

/* Indexed by Linux signal number, which is what a capture stores, whichever system reads it. */
static const char *const signal_names[] = {
    nullptr, "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
    "SEGV",  "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
    "TTOU",  "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS"};

static void print_metadata(zoe_printer *printer, const char *label, const char *value) {
    if (*value) {
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s%s%s%s",
                           printer->column > printer->indent ? " · " : "", label, *label ? " " : "",
                           value);
    }
}

static void print_machine(const zoe_capture_stream *stream, zoe_printer *printer) {
    const zoe_process *process = &stream->process;
    zoe_facts facts;
    printer->failed |= !zoe_list_facts(stream, &facts);
    if (*process->build || *process->host || *process->cpu || facts.count) {
        zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
        print_metadata(printer, "build", process->build);
        print_metadata(printer, "", process->host);
        print_metadata(printer, "", process->cpu);
        print_metadata(printer, "cores",
                       process->cores ? zoe_format_count(process->cores).text : "");
        print_metadata(printer, "clock",
                       strcmp(process->clock, ZOE_COUNTERS_CLOCK) == 0 ? "" : process->clock);
        for (size_t i = 0; i < facts.count; i++) {
            print_metadata(printer, facts.items[i].key, facts.items[i].value);
        }
        zoe_printer_end_line(printer);
    }
    zoe_array_free(&facts);
}

static bool has_successor(const zoe_capture *capture, const zoe_capture_stream *stream) {
    for (size_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *other = &capture->streams.items[i];
        if (other->process.pid == stream->process.pid && other->start_ns > stream->start_ns &&
            strcmp(other->process.clock, ZOE_COUNTERS_CLOCK) != 0) {
            return true;
        }
    }
    return false;
}

static void print_end_reason(const zoe_capture *capture, const zoe_capture_stream *stream,
                             zoe_printer *printer) {
    uint32_t code = stream->end.code;
    if (!stream->ended) {
        zoe_printer_printf(printer, ZOE_STYLE_WARNING, " · its end was not recorded");
    } else if (stream->end.reason == ZOE_END_KILLED) {
        const char *name = code < ZOE_COUNT_OF(signal_names) ? signal_names[code] : nullptr;
        zoe_printer_printf(printer, ZOE_STYLE_BAD, " · killed by %s%s", name ? "SIG" : "signal ",
                           name ? name : zoe_format_count(code).text);
    } else if (stream->end.reason == ZOE_END_EXITED) {
        zoe_printer_printf(printer, code ? ZOE_STYLE_WARNING : ZOE_STYLE_DEFAULT,
                           " · exited with status %u", code);
    } else if (stream->end.reason == ZOE_END_DETACHED) {
        zoe_print_text(printer, " · still running");
    } else if (stream->end.reason != ZOE_END_STOPPED && has_successor(capture, stream)) {
        zoe_print_text(printer, " · called exec");
    } else if (stream->end.reason != ZOE_END_STOPPED) {
        zoe_printer_printf(printer, ZOE_STYLE_WARNING, " · died or called exec");
    }
}

static void print_open_stack(const zoe_capture_stream *stream, const zoe_capture_thread *thread,
                             zoe_printer *printer) {
    const char *name = zoe_get_thread_name(stream, thread->thread);
    size_t count = thread->open.count;
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT + 2);
    zoe_print_text(printer, "%s%s%s:", *name ? name : "thread", *name ? "" : " ",
                   *name ? "" : zoe_format_id(thread->os_thread).text);
    printer->indent += 2;
    for (size_t i = 0; i < count; i++) {
        const zoe_open_zone *zone = &thread->open.items[i];
        zoe_site_info site = zoe_dictionary_get_site(&stream->dictionary, zone->site);
        if (i + 1 == count) {
            int64_t end_ns = thread->ended ? thread->end_ns : stream->end_ns;
            zoe_printer_printf(printer, ZOE_STYLE_CPU, " %s", site.name);
            zoe_print_text(printer, " for %s",
                           zoe_format_duration((double)ZOE_MAX(end_ns - zone->start_ns, 0)).text);
            zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s%s", *site.file ? "  " : "",
                               zoe_format_source(&site).text);
        } else if (i < OPEN_ZONES_AT_EACH_END || count - i <= OPEN_ZONES_AT_EACH_END) {
            zoe_print_text(printer, " %s ›", site.name);
        } else if (i == OPEN_ZONES_AT_EACH_END) {
            zoe_printer_printf(printer, ZOE_STYLE_FAINT, " … ›");
        }
    }
    zoe_printer_end_line(printer);
}

static void print_open_zones(const zoe_report *report, uint32_t index, zoe_printer *printer) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(&report->scope, index);
    /* After a crash, any thread may be the one that matters. */
    bool stopped = stream->ended && stream->end.reason <= ZOE_END_DETACHED;
    size_t limit =
        zoe_get_row_limit(report, SIZE_MAX, stopped ? DEFAULT_THREADS : 8 * DEFAULT_THREADS);
    size_t count = 0;
    for (size_t i = 0; report->scope.end_ns >= stream->end_ns && i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        if (!thread->open.count || !zoe_scope_has_thread(&report->scope, index, thread->thread)) {
            continue;
        }
        if (!count) {
            zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_DEFAULT,
                           "Zones that were unfinished at the end:");
        }
        if (count++ < limit) {
            print_open_stack(stream, thread, printer);
        }
    }
    zoe_print_omitted_count(printer, count - ZOE_MIN(count, limit), "thread");
}

static void print_gaps(const zoe_report *report, const zoe_capture_stream *stream,
                       zoe_printer *printer) {
    size_t limit = zoe_get_row_limit(report, SIZE_MAX, DEFAULT_GAPS);
    size_t count = 0;
    for (size_t i = 0; i < stream->gaps.count; i++) {
        const zoe_gap *gap = &stream->gaps.items[i];
        if (gap->kind != ZOE_GAP_EARLIER && count++ < limit) {
            zoe_print_line(printer, ZOE_SECTION_INDENT, ZOE_STYLE_WARNING,
                           "%s lost between %s and %s: %s",
                           zoe_format_plural(gap->events, "event").text,
                           zoe_format_timestamp(&report->scope, gap->from_ns).text,
                           zoe_format_timestamp(&report->scope, gap->until_ns).text,
                           gap->kind == ZOE_GAP_LOST ? "the program could not record them"
                                                     : "they did not reach this file");
        }
    }
    zoe_print_omitted_count(printer, count - ZOE_MIN(count, limit), "gap");
}

static void print_process(const zoe_report *report, uint32_t index, zoe_printer *printer) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(&report->scope, index);
    const zoe_process *process = &stream->process;
    size_t threads = zoe_count_threads(stream);
    zoe_printer_printf(printer, ZOE_STYLE_BOLD, "%s",
                       *process->program ? process->program : "(unnamed)");
    printer->indent = ZOE_SECTION_INDENT;
    if (zoe_stream_is_missing(stream)) {
        zoe_print_text(printer, "  pid %u", process->pid);
        zoe_printer_printf(printer, ZOE_STYLE_WARNING, " · not recorded: it %s", process->build);
        zoe_printer_end_line(printer);
        return;
    }
    zoe_print_text(printer, "  pid %u · %s", process->pid,
                   zoe_format_duration((double)(stream->end_ns - stream->start_ns)).text);
    if (stream->zones) {
        zoe_print_text(printer, " · %s on %s", zoe_format_plural(stream->zones, "zone").text,
                       zoe_format_plural(threads, "thread").text);
    }
    print_end_reason(report->scope.capture, stream, printer);
    zoe_printer_end_line(printer);
    if (index == report->scope.stream) {
        print_machine(stream, printer);
    }
    print_gaps(report, stream, printer);
    print_open_zones(report, index, printer);
}

static bool has_ended_normally(const zoe_capture_stream *stream) {
    return stream->ended && stream->end.reason <= ZOE_END_EXITED && !stream->lost_events;
}

void zoe_print_processes(const zoe_report *report, zoe_printer *printer) {
    const zoe_scope *scope = &report->scope;
    const zoe_capture *capture = scope->capture;
    size_t limit = zoe_get_row_limit(report, SIZE_MAX, DEFAULT_PROCESSES);
    size_t visible_count = 1;
    size_t omitted_count = 0;
    print_process(report, scope->stream, printer);
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        if (i == scope->stream || !zoe_scope_lists_process(scope, i)) {
            continue;
        }
        if (visible_count < limit ||
            (visible_count / 8 < limit && !has_ended_normally(&capture->streams.items[i]))) {
            print_process(report, i, printer);
            visible_count++;
        } else {
            omitted_count++;
        }
    }
    zoe_print_omitted_count(printer, omitted_count, "program");
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    if (zoe_capture_describe_integrity(capture, integrity, sizeof integrity)) {
        zoe_print_line(printer, 0, ZOE_STYLE_WARNING, "This capture is incomplete: %s.", integrity);
    }
    if (scope->start_ns >= 0 || scope->end_ns < capture->end_ns) {
        zoe_print_line(printer, 0, ZOE_STYLE_DEFAULT, "What follows is from %s to %s.",
                       zoe_format_timestamp(scope, zoe_scope_get_covered_start_ns(scope)).text,
                       zoe_format_timestamp(scope, zoe_scope_get_covered_end_ns(scope)).text);
    }
}
