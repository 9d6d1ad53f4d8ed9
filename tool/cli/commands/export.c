#include <string.h>

#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/cli/input.h"
#include "tool/cli/output.h"
#include "tool/formats/common/format.h"

#if defined(ZOE_HAS_PPROF)
#define PPROF_FORMAT(ROW) ROW("pprof", ".pprof", zoe_export_pprof)
#else
#define PPROF_FORMAT(ROW)
#endif

/* Each format's name, the extension that implies it, and its function. */
#define FORMATS(ROW)                            \
    ROW("html", ".html", zoe_export_html)       \
    ROW("chrome", ".json", zoe_export_chrome)   \
    ROW("folded", ".folded", zoe_export_folded) \
    PPROF_FORMAT(ROW)                           \
    ROW("csv", ".csv", zoe_export_csv)

#define NAME(name, extension, write) name,
#define DESCRIPTOR(name, extension, write) {extension, write},

static const char *const format_names[] = {FORMATS(NAME) nullptr};
static const struct {
    const char *extension;
    zoe_exporter *write;
} formats[] = {FORMATS(DESCRIPTOR)};

static const char *const table_names[] = {
    [ZOE_CSV_ZONES] = "zones", [ZOE_CSV_FRAMES] = "frames", [ZOE_CSV_SPANS] = "spans", nullptr};

static zoe_export job = {.html.detail_mib = 16};
static const char *output_path;
static int format = -1;
static bool table_given;
static bool html_option_given;
static bool force;

static void infer_format(void) {
    size_t length = output_path ? strlen(output_path) : 0;
    for (size_t i = 0; format < 0 && i < ZOE_COUNT_OF(formats); i++) {
        size_t extension_length = strlen(formats[i].extension);
        if (length > extension_length &&
            strcmp(output_path + length - extension_length, formats[i].extension) == 0) {
            format = (int)i;
        }
    }
}

static bool write_output(void) {
    zoe_output output;
    if (!zoe_output_is_distinct_from_input(output_path, job.path) ||
        !zoe_output_open(&output, output_path, force)) {
        return false;
    }
    job.out = output.file;
    if (formats[format].write(&job)) {
        return zoe_output_close(&output);
    }
    zoe_output_discard(&output);
    return false;
}

static int run_export([[maybe_unused]] int count, char **arguments) {
    infer_format();
    if (format < 0) {
        return ZOE_FAIL("no format was specified; select one with --format, as in --format chrome");
    }
    if (table_given && formats[format].write != zoe_export_csv) {
        return ZOE_FAIL("--table applies only to --format csv; remove it");
    }
    if (html_option_given && formats[format].write != zoe_export_html) {
        return ZOE_FAIL(
            "--min-time, --detail and --budget apply only to --format html; remove them");
    }
    job.path = arguments[0];
    job.capture = zoe_input_open(job.path);
    if (!job.capture || !write_output()) {
        zoe_capture_close(job.capture);
        return ZOE_EXIT_ERROR;
    }
    zoe_input_close(job.capture, job.path);
    return 0;
}

static const zoe_flag flags[] = {
    {"format", 0, "FORMAT", "the output format [from the output's extension]", .choice = &format,
     .choices = format_names},
    {"output", 'o', "FILE", "the output file [the standard output]", .text = &output_path},
    {"table", 0, "TABLE", "csv: the table to write [zones]", .choice = &job.csv_table,
     .choices = table_names, .given = &table_given},
    {"min-time", 0, "TIME", "html: hide shorter zones, in ms unless a unit is given",
     .duration = &job.html.min_zone_ns, .unit_ns = ZOE_NS_PER_MS, .given = &html_option_given},
    {"detail", 0, "MIB", "html: the size limit of the timeline data [16]",
     .number = &job.html.detail_mib, .positive = true, .given = &html_option_given},
    {"budget", 0, "TIME", "html: longer frames are slow, in ms unless a unit is given",
     .duration = &job.html.budget_ns, .unit_ns = ZOE_NS_PER_MS, .positive = true,
     .given = &html_option_given},
    ZOE_FORCE_FLAG(&force),
    {0},
};

const zoe_command zoe_command_export = {
    .name = "export",
    .summary = "convert a capture for other tools",
    .usage = "FILE --format FORMAT [-o OUT]",
    .description = "Writes a capture in another format. To export a range, extract it with "
                   "'zoe trim' first.\n"
                   "html is the viewer as one file, which works offline.\n"
                   "chrome is trace-event JSON, for Perfetto, speedscope and Chrome's DevTools. It "
                   "has the zones, GPU queues, submit flows, frames, plots and messages.\n"
                   "folded and pprof have the sampled stacks, or with no samples the tree of CPU "
                   "zones, for flame graph tools and pprof.\n"
                   "csv has a row for each CPU zone, frame or GPU span.",
    .examples = "zoe export game.zoe -o game.html\n"
                "zoe export game.zoe --format chrome -o game.json\n"
                "zoe export game.zoe --format csv --table frames -o frames.csv",
    .flags = flags,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run_export,
};
