#include "tool/capture/trim/trim.h"
#include "core/os/file_access.h"
#include "tool/cli/error.h"
#include "tool/cli/input.h"
#include "tool/cli/output.h"
#include "tool/report/scope_options.h"
#include "tool/text/units.h"

static const char *output_path;
static bool force;

static bool is_recorded(const zoe_capture *capture, const zoe_trim_range *range) {
    bool found = false;
    for (size_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        found |= stream->start_ns <= range->end_ns && stream->end_ns >= range->start_ns;
    }
    return found && range->start_ns <= range->end_ns;
}

static int write_range(const zoe_capture *capture, const zoe_trim_range *range) {
    zoe_output output;
    if (!is_recorded(capture, range)) {
        return ZOE_FAIL("no program was being recorded at that time; choose another range");
    }
    if (!zoe_output_open(&output, output_path, force)) {
        return ZOE_EXIT_ERROR;
    }
    const char *path = output.path;
    zoe_writer *writer = zoe_writer_create(zoe_os_get_stream_handle(output.file));
    if (!zoe_writer_finish_with_result(writer,
                                       writer && zoe_trim_capture(capture, range, writer))) {
        zoe_log_write_error(path, zoe_os_get_last_error());
        zoe_output_discard(&output);
        return ZOE_EXIT_ERROR;
    }
    if (!zoe_output_close(&output)) {
        return ZOE_EXIT_ERROR;
    }
    zoe_log("wrote %s of %s to %s",
            zoe_format_duration((double)(range->end_ns - range->start_ns)).text,
            zoe_format_duration((double)(capture->end_ns - capture->start_ns)).text, path);
    return 0;
}

static int run_trim([[maybe_unused]] int count, char **arguments) {
    if (!output_path) {
        return ZOE_FAIL("no output was specified; name the new capture with -o, as in -o part.zoe");
    }
    zoe_scope scope;
    zoe_capture *capture = zoe_open_selection(arguments[0], &scope);
    if (!capture) {
        return ZOE_EXIT_ERROR;
    }
    zoe_trim_range range = {zoe_scope_get_covered_start_ns(&scope),
                            zoe_scope_get_covered_end_ns(&scope), scope.gpu_end_frame > 0,
                            scope.stream};
    int status = write_range(capture, &range);
    zoe_input_close(capture, arguments[0]);
    return status;
}

static const zoe_flag flags[] = {
    {"output", 'o', "FILE", "the capture to write", .text = &output_path},
    {.include = zoe_range_flags},
    ZOE_FORCE_FLAG(&force),
    {0},
};

const zoe_command zoe_command_trim = {
    .name = "trim",
    .summary = "extract a range of frames or time into a new capture",
    .usage = "FILE --frames A:B -o OUT\nFILE --from SECONDS --to SECONDS -o OUT",
    .description =
        "Zones that cross a boundary are clipped to the range. Frames retain their numbers and all "
        "their GPU spans, even those that ran after the range. Only that part of FILE is read.",
    .examples = "zoe trim game.zoe --frames 1200:1210 -o hitch.zoe\n"
                "zoe trim game.zoe --from 90 --to 91.5 -o loading.zoe",
    .flags = flags,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run_trim,
};
