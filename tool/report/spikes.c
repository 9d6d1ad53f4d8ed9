/* Why the worst frames were slow. */
#include <inttypes.h>

#include "tool/report/sections.h"

constexpr size_t DEFAULT_GROUPS = 3;
constexpr size_t DEFAULT_CAUSES = 3;
constexpr size_t DEFAULT_MESSAGES = 2;
constexpr size_t DEFAULT_SIMILAR_FRAMES = 6;
constexpr int MAX_PATH_ZONES = 3;
constexpr int CAUSE_INDENT = 4;
constexpr int DETAIL_INDENT = 14;

static void print_growth(const zoe_cause *cause, zoe_printer *printer) {
    double calls = (double)ZOE_MAX(cause->calls, 1);
    double baseline_calls = (double)ZOE_MAX(cause->baseline_calls, 1);
    zoe_formatted mean = zoe_format_duration((double)cause->time_ns / calls);
    zoe_formatted baseline_mean = zoe_format_duration((double)cause->baseline_ns / baseline_calls);
    zoe_formatted count = zoe_format_count(cause->calls);
    zoe_formatted baseline_count = zoe_format_count(cause->baseline_calls);
    zoe_printer_move_to_column(printer, DETAIL_INDENT);
    if (!cause->calls) {
        zoe_print_text(printer, "%s%s, typically %s", mean.text,
                       cause->kind == ZOE_CAUSE_FUNCTION ? " by sampling" : "", baseline_mean.text);
    } else if (cause->growth == ZOE_GROWTH_NEW) {
        zoe_print_text(printer, "%s call%s that a typical frame does not make", count.text,
                       zoe_get_plural_suffix(cause->calls));
    } else if (cause->growth == ZOE_GROWTH_MORE_CALLS) {
        zoe_print_text(printer, "more calls: %s, typically %s", count.text, baseline_count.text);
    } else if (cause->growth == ZOE_GROWTH_BOTH) {
        zoe_print_text(printer, "more and slower calls: %s of %s, typically %s of %s", count.text,
                       mean.text, baseline_count.text, baseline_mean.text);
    } else if (cause->calls == 1) {
        zoe_print_text(printer, "a slower call: %s, typically %s", mean.text, baseline_mean.text);
    } else {
        zoe_print_text(printer, "slower calls: %s of %s each, typically %s", count.text, mean.text,
                       baseline_mean.text);
    }
    zoe_printer_end_line(printer);
}

static void print_states(const zoe_thread_time *time, zoe_printer *printer) {
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, "ran %s, preempted %s, blocked %s",
                       zoe_format_duration((double)time->running_ns).text,
                       zoe_format_duration((double)time->preempted_ns).text,
                       zoe_format_duration((double)time->blocked_ns).text);
    if (time->major_faults) {
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, ", %s",
                           zoe_format_plural(time->major_faults, "major page fault").text);
    }
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, ")");
    zoe_printer_end_line(printer);
}

static zoe_style get_state_style(uint32_t state) {
    return state == ZOE_STATE_PREEMPTED ? ZOE_STYLE_WARNING : ZOE_STYLE_DEFAULT;
}

static void print_thread_interval(const zoe_thread_interval *interval, zoe_printer *printer) {
    const zoe_thread_time *time = &interval->time;
    if (interval->state != ZOE_STATE_UNKNOWN) {
        int64_t interval_ns = time->running_ns + time->preempted_ns + time->blocked_ns;
        zoe_printer_move_to_column(printer, DETAIL_INDENT);
        zoe_printer_printf(printer, get_state_style(interval->state), "its thread was %s",
                           zoe_get_run_state_name(interval->state));
        zoe_printer_printf(printer, ZOE_STYLE_FAINT,
                           " (in %s: ", zoe_format_duration((double)interval_ns).text);
        print_states(time, printer);
    }
}

static void print_cause(const zoe_cause *cause, zoe_printer *printer) {
    zoe_printer_move_to_column(printer, CAUSE_INDENT);
    zoe_printer_printf(printer, ZOE_STYLE_BOLD, "+%s",
                       zoe_format_duration((double)(cause->time_ns - cause->baseline_ns)).text);
    zoe_printer_move_to_column(printer, DETAIL_INDENT);
    zoe_printer_printf(printer, zoe_get_kind_style(cause->kind), "%s",
                       cause->kind == ZOE_CAUSE_NO_ZONE ? "outside every zone" : cause->site.name);
    size_t first = cause->path.count - ZOE_MIN(cause->path.count, MAX_PATH_ZONES);
    for (size_t i = first; i < cause->path.count; i++) {
        zoe_print_text(printer, "%s %s",
                       i > first ? " ›"
                       : first   ? " in … ›"
                                 : " in",
                       cause->path.items[i]);
    }
    if (cause->kind == ZOE_CAUSE_GPU) {
        zoe_print_text(printer, ", on the GPU (%s)", cause->track);
    } else if (*cause->track) {
        zoe_print_text(printer, ", on %s", cause->track);
    }
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s%s", *cause->site.file ? "  " : "",
                       zoe_format_source(&cause->site).text);
    zoe_printer_end_line(printer);
    print_growth(cause, printer);
    print_thread_interval(&cause->thread, printer);
}

static void print_thread_time(const zoe_explanation *explanation, zoe_printer *printer) {
    const zoe_thread_time *time = &explanation->thread_time;
    if (explanation->state == ZOE_STATE_UNKNOWN) {
        return;
    }
    zoe_printer_move_to_column(printer, CAUSE_INDENT);
    zoe_printer_printf(printer, get_state_style(explanation->state), "The thread was %s",
                       zoe_get_run_state_name(explanation->state));
    if (explanation->state == ZOE_STATE_RUNNING && time->preempted_ns > time->running_ns / 2) {
        zoe_print_text(printer, ", on a busy machine");
    }
    zoe_printer_printf(printer, ZOE_STYLE_FAINT, " (");
    print_states(time, printer);
}

static void print_title(const zoe_report *report, const zoe_spike_group *group,
                        zoe_printer *printer) {
    const zoe_explanation *worst = &group->frames.items[0];
    const zoe_frame *frame = &worst->frame;
    bool on_gpu = frame->gpu_busy_ns > zoe_frame_get_time_ns(frame);
    zoe_printer_move_to_column(printer, ZOE_SECTION_INDENT);
    zoe_printer_printf(printer, ZOE_STYLE_BAD, "Frame %" PRIu64 " took %s%s", frame->number,
                       zoe_format_duration((double)zoe_frame_get_cost_ns(frame)).text,
                       on_gpu ? " on the GPU" : "");
    printer->indent = CAUSE_INDENT;
    zoe_print_text(printer, " at %s, %s",
                   zoe_format_timestamp(&report->scope, frame->start_ns).text,
                   zoe_get_verdict_label(frame->verdict));
    if (worst->gpu_frame != frame->number) {
        zoe_print_text(printer, ", behind the GPU work of frame %" PRIu64, worst->gpu_frame);
    }
    size_t other_count = group->frames.count - 1;
    size_t visible_count = zoe_get_row_limit(report, other_count, DEFAULT_SIMILAR_FRAMES);
    for (size_t i = 1; i <= visible_count; i++) {
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, "%s %" PRIu64,
                           i > 1 ? "," : " · same cause in", group->frames.items[i].frame.number);
    }
    if (visible_count < other_count) {
        zoe_printer_printf(printer, ZOE_STYLE_FAINT, " and %zu more", other_count - visible_count);
    }
    zoe_printer_end_line(printer);
}

static void print_frame_messages(const zoe_report *report, const zoe_explanation *explanation,
                                 zoe_printer *printer) {
    size_t count = explanation->messages.count;
    size_t remaining_count = zoe_get_row_limit(report, count, DEFAULT_MESSAGES);
    uint64_t omitted_count = explanation->message_count - remaining_count;
    for (uint32_t level = ZOE_LEVEL_COUNT; level--;) {
        for (size_t i = 0; remaining_count && i < count; i++) {
            if (explanation->messages.items[i].level == level) {
                zoe_print_message(&report->scope, &explanation->messages.items[i], CAUSE_INDENT,
                                  printer);
                remaining_count--;
            }
        }
    }
    if (omitted_count) {
        zoe_print_line(
            printer, CAUSE_INDENT, ZOE_STYLE_FAINT, "and %s (--frames %" PRIu64 " --all)",
            zoe_format_plural(omitted_count, "more message").text, explanation->frame.number);
    }
}

static void print_group(const zoe_report *report, const zoe_spike_group *group,
                        zoe_printer *printer) {
    const zoe_explanation *worst = &group->frames.items[0];
    print_title(report, group, printer);
    /* Preemption comes first, since the zone in which it happens is arbitrary. */
    if (worst->state == ZOE_STATE_PREEMPTED) {
        print_thread_time(worst, printer);
    }
    size_t causes = report->options.rows ? report->options.rows : DEFAULT_CAUSES;
    for (size_t i = 0; i < ZOE_MIN(worst->cause_count, causes); i++) {
        print_cause(&worst->causes[i], printer);
    }
    if (!worst->cause_count) {
        zoe_print_line(printer, CAUSE_INDENT, ZOE_STYLE_DEFAULT,
                       "No single zone grew enough to explain it.");
    }
    zoe_print_waits(&report->scope, &worst->waits, CAUSE_INDENT, printer);
    if (worst->state != ZOE_STATE_PREEMPTED) {
        print_thread_time(worst, printer);
    }
    print_frame_messages(report, worst, printer);
}

void zoe_print_spikes(const zoe_report *report, zoe_printer *printer) {
    const zoe_spikes *spikes = &report->spikes;
    if (!spikes->groups.count) {
        return;
    }
    zoe_printer_write_heading(printer, "Why the worst frames were slow");
    zoe_print_text(
        printer, "  a typical frame takes %s",
        zoe_format_duration((double)spikes->groups.items[0].frames.items[0].baseline_ns).text);
    zoe_printer_end_line(printer);
    size_t visible_count = zoe_get_row_limit(report, spikes->groups.count, DEFAULT_GROUPS);
    for (size_t i = 0; i < visible_count; i++) {
        print_group(report, &spikes->groups.items[i], printer);
    }
    zoe_print_omitted_count(printer, spikes->groups.count - visible_count, "cause");
}
