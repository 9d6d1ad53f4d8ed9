#include <stdckdint.h>
#include <string.h>

#include "core/os/file_access.h"
#include "tool/capture/copy.h"
#include "tool/cli/error.h"
#include "tool/cli/input.h"
#include "tool/cli/output.h"
#include "tool/formats/common/import.h"
#include "tool/text/units.h"

static zoe_import import;
static const char *output_path;
static const char *base_path;
static int64_t at_ns;
static bool at_given;
static bool force;

/* The first process with a wall-clock time, preferring the main stream's; or nullptr. */
static const zoe_process *find_wall_clock_process(const zoe_capture *capture) {
    const zoe_process *process = &capture->streams.items[capture->main_stream].process;
    for (size_t i = 0; !process->start_unix_ns && i < capture->streams.count; i++) {
        process = &capture->streams.items[i].process;
    }
    return process->start_unix_ns ? process : nullptr;
}

/* Finds the trace's start time on the capture's clock. */
static bool find_start_time(const zoe_capture *base, int64_t *start_ns) {
    const zoe_process *clock_process = find_wall_clock_process(base);
    if (!at_given && (!clock_process || !import.has_wall_clock)) {
        zoe_log("%s has no wall-clock time; specify when the trace began with --at, as in --at 0",
                clock_process ? import.path : base_path);
        return false;
    }
    /* start_unix_ns is any value in the file; the other terms are bounded. */
    if (at_given) {
        *start_ns = base->start_ns + at_ns;
    } else if (ckd_sub(start_ns, import.zero_unix_ns + import.start_ns + clock_process->start_ns,
                       clock_process->start_unix_ns)) {
        *start_ns = clock_process->start_unix_ns < 0 ? INT64_MAX : INT64_MIN;
    }
    double late_ns = (double)*start_ns - (double)base->end_ns;
    double early_ns =
        (double)base->start_ns - (double)*start_ns - (double)(import.end_ns - import.start_ns);
    if (!at_given && (late_ns > 0 || early_ns > 0)) {
        zoe_log("by the wall clock, %s %s %s %s %s; check that both are from the same run, or set "
                "the trace's start with --at",
                import.path, late_ns > 0 ? "begins" : "ends",
                zoe_format_duration(ZOE_MAX(late_ns, early_ns)).text,
                late_ns > 0 ? "after" : "before", base_path);
        return false;
    }
    if (!zoe_import_is_in_time_range(&import, *start_ns)) {
        zoe_log("%s would exceed the time range of %s; use a smaller --at", import.path, base_path);
        return false;
    }
    return true;
}

static bool write_capture(const zoe_capture *base, int64_t start_ns, zoe_output *output) {
    zoe_writer *writer = zoe_writer_create(zoe_os_get_stream_handle(output->file));
    bool ok = writer && (!base || zoe_capture_copy(base, writer)) &&
              zoe_import_write(&import, writer, start_ns);
    ok = zoe_writer_finish_with_result(writer, ok);
    if (import.error[0]) {
        zoe_log("%s", import.error);
    } else if (!ok) {
        zoe_log_write_error(output->path, zoe_os_get_last_error());
    }
    return ok;
}

static void append_count(char *line, size_t size, uint64_t count, const char *noun) {
    size_t length = strlen(line);
    if (count > 0) {
        snprintf(line + length, size - length, ", %s %s%s", zoe_format_count(count).text, noun,
                 zoe_get_plural_suffix(count));
    }
}

static void log_summary(const char *path) {
#define SKIP_TEXT(name, text) text,
    static const char *const skip_descriptions[] = {ZOE_SKIP_REASONS(SKIP_TEXT)};
    char counts[256] = "";
    append_count(counts, sizeof counts, import.zones, "zone");
    append_count(counts, sizeof counts, import.unfinished, "unfinished zone");
    append_count(counts, sizeof counts, import.spans, "GPU span");
    append_count(counts, sizeof counts, import.frames, "frame");
    append_count(counts, sizeof counts, import.plot_values, "plot value");
    append_count(counts, sizeof counts, import.messages, "message");
    zoe_log("imported %s into %s%s",
            zoe_format_duration((double)(import.end_ns - import.start_ns)).text, path, counts);
    for (size_t i = 0; i < ZOE_SKIP_COUNT; i++) {
        if (import.skipped[i] > 0) {
            zoe_log("skipped %s: %s", skip_descriptions[i],
                    zoe_format_count(import.skipped[i]).text);
        }
    }
    if (import.builder.overlaps > 0) {
        zoe_log("zones that overlap without nesting, put on a second row of their thread: %s",
                zoe_format_count(import.builder.overlaps).text);
    }
    if (import.is_truncated) {
        zoe_log("%s is truncated; all complete events were imported", import.path);
    }
}

static bool read_trace(const char *path) {
    bool is_stdin = strcmp(path, "-") == 0;
    import.path = is_stdin ? "the standard input" : path;
    zoe_handle handle = is_stdin ? zoe_os_duplicate_handle(zoe_os_get_stream_handle(stdin))
                                 : zoe_os_open_sequential(path);
    if (!zoe_is_valid_handle(handle)) {
        zoe_log("cannot open %s: %s; check the path and its permissions", path,
                zoe_os_describe_last_error());
        return false;
    }
    if (!zoe_import_read(&import, handle)) {
        zoe_log("%s", import.error);
        return false;
    }
    return true;
}

static int run_import([[maybe_unused]] int count, char **arguments) {
    if (!output_path && !base_path) {
        return ZOE_FAIL("no output was specified; name the capture with -o, as in -o trace.zoe");
    }
    if (at_given && !base_path) {
        return ZOE_FAIL("--at applies only to --add-to; remove it");
    }
    zoe_capture *base = base_path ? zoe_input_open(base_path) : nullptr;
    zoe_output output;
    if ((base_path && !base) || !zoe_output_is_distinct_from_input(output_path, arguments[0]) ||
        !zoe_output_open(&output, output_path ? output_path : base_path, force || !output_path)) {
        zoe_capture_close(base);
        return ZOE_EXIT_ERROR;
    }
    const char *path = output.path;
    int64_t start_ns = ZOE_IMPORT_START_NS;
    bool ok = read_trace(arguments[0]) && (!base || find_start_time(base, &start_ns)) &&
              write_capture(base, start_ns, &output);
    if (!ok) {
        zoe_output_discard(&output);
    } else if ((ok = zoe_output_close(&output))) {
        log_summary(path);
    }
    zoe_import_free(&import);
    if (base) {
        zoe_input_close(base, base_path);
    }
    return ok ? 0 : ZOE_EXIT_ERROR;
}

static const zoe_flag flags[] = {
    {"output", 'o', "FILE", "the capture to write", .text = &output_path},
    {"frame-zone", 0, "NAME", "end a frame with each zone or instant of this name or glob",
     .text = &import.frame_zone},
    {"add-to", 0, "FILE", "add the trace to this capture, or with -o to a copy of it",
     .text = &base_path},
    {"at", 0, "TIME", "the trace's start, relative to that capture's [from the wall clock]",
     .duration = &at_ns, .given = &at_given},
    ZOE_FORCE_FLAG(&force),
    {0},
};

const zoe_command zoe_command_import = {
    .name = "import",
    .summary = "convert another profiler's trace to a capture",
    .usage = "TRACE -o FILE\nTRACE --add-to FILE",
    .description = "Reads trace-event JSON or Mantid's algotimeregister.out, optionally gzipped, "
                   "and counts the events that it skips. A TRACE of - is the standard input.\n"
                   "In PyTorch's traces, kernels and copies become GPU spans, and profiler steps "
                   "become frames.",
    .examples = "zoe import training.pt.trace.json.gz -o training.zoe\n"
                "zoe import engine.json --frame-zone SwapBuffers -o engine.zoe\n"
                "zoe import algotimeregister.out --add-to counters.zoe",
    .flags = flags,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run_import,
};
