#include <string.h>

#include "tool/analysis/scan/scan.h"
#include "tool/cli/error.h"
#include "tool/report/comparison.h"
#include "tool/report/json/json.h"
#include "tool/report/scope_options.h"
#include "tool/text/units.h"

static constexpr int EXIT_REGRESSION = 1;

static bool as_json, as_markdown, lists_all_zones;
static double typical_percent = 100 * ZOE_TYPICAL_THRESHOLD;
static double p99_percent = 100 * ZOE_P99_THRESHOLD;
static double hitch_percent = 100 * ZOE_HITCH_THRESHOLD;

typedef struct run_set {
    char **paths;
    size_t count;
    size_t base_count;
    zoe_capture **captures;
    zoe_scope *scopes;
} run_set;

/* A benchmark that runs indefinitely is stopped with one of these signals. */
static bool is_crash(uint32_t signal_number) {
    enum {
        HANG_UP = 1, /* POSIX fixes these numbers */
        INTERRUPT = 2,
        TERMINATE = 15
    };
    return signal_number != HANG_UP && signal_number != INTERRUPT && signal_number != TERMINATE;
}

static int check_integrity(const run_set *runs) {
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    for (size_t i = 0; i < runs->count; i++) {
        const zoe_capture *capture = runs->captures[i];
        zoe_scan_for_damage(capture);
        zoe_capture_free_cached_loaders(capture);
        if (zoe_capture_describe_integrity(capture, integrity, sizeof integrity)) {
            return ZOE_FAIL(
                "%s cannot be compared: %s; record it again with 'zoe record -- PROGRAM'",
                runs->paths[i], integrity);
        }
        const zoe_capture_stream *stream = &capture->streams.items[runs->scopes[i].stream];
        if (stream->end.reason == ZOE_END_KILLED && runs->scopes[i].end_ns >= stream->end_ns &&
            is_crash(stream->end.code)) {
            return ZOE_FAIL("%s cannot be compared: the program crashed; 'zoe report' shows where, "
                            "and --frames or --to excludes the crash",
                            runs->paths[i]);
        }
    }
    return 0;
}

static int print_comparison(const zoe_comparison *comparison) {
    bool printed;
    if (as_json) {
        zoe_json json;
        zoe_json_init_file(&json, stdout, ZOE_JSON_INDENTED);
        zoe_json_write_comparison(&json, nullptr, comparison);
        printed = zoe_json_finish(&json);
    } else {
        zoe_printer printer =
            as_markdown ? (zoe_printer){.file = stdout, .width = SIZE_MAX, .markdown = true}
                        : zoe_printer_from_file(stdout);
        zoe_print_comparison(comparison, lists_all_zones, &printer);
        printed = !printer.failed;
    }
    return printed || ferror(stdout) ? 0 : zoe_fail_out_of_memory();
}

static int compare_runs(const run_set *runs) {
    zoe_thresholds thresholds = {typical_percent / 100, p99_percent / 100, hitch_percent / 100};
    zoe_comparison comparison;
    bool ok = zoe_compare_runs(runs->scopes, runs->base_count, runs->scopes + runs->base_count,
                               runs->count - runs->base_count, thresholds, &comparison);
    int status = ok ? check_integrity(runs) : zoe_fail_out_of_memory();
    if (!status && comparison.lost_gpu_spans) {
        status = ZOE_FAIL(
            "the captures cannot be compared: %s GPU span%s lost; 'zoe report' shows the cause",
            zoe_format_count(comparison.lost_gpu_spans).text,
            comparison.lost_gpu_spans == 1 ? " was" : "s were");
    } else if (!status && comparison.rejection) {
        status = ZOE_FAIL("%s", comparison.rejection);
    }
    status = status ? status : print_comparison(&comparison);
    status = !status && comparison.regression ? EXIT_REGRESSION : status;
    zoe_comparison_free(&comparison);
    return status;
}

/* Sets `base_count`, and removes the separator "vs" from `paths`. */
static int split_base_and_new(run_set *runs) {
    runs->base_count = 1;
    for (size_t i = 1; i + 1 < runs->count; i++) {
        if (strcmp(runs->paths[i], "vs") == 0) {
            runs->base_count = i;
            zoe_array_remove_items(runs->paths, &runs->count, i, 1, sizeof *runs->paths);
            return 0;
        }
    }
    return runs->count == 2 ? 0
                            : ZOE_FAIL("the base captures are ambiguous; separate base and new "
                                       "with 'vs', as in 'zoe diff old-*.zoe vs new-*.zoe'");
}

static int run_diff(int count, char **arguments) {
    if (as_json && as_markdown) {
        return ZOE_FAIL("--json and --markdown are mutually exclusive; choose one");
    }
    run_set runs = {.paths = arguments,
                    .count = (size_t)count,
                    .captures = calloc((size_t)count, sizeof *runs.captures),
                    .scopes = calloc((size_t)count, sizeof *runs.scopes)};
    int status =
        runs.captures && runs.scopes ? split_base_and_new(&runs) : zoe_fail_out_of_memory();
    size_t open_count = 0;
    for (; !status && open_count < runs.count; open_count++) {
        runs.captures[open_count] =
            zoe_open_selection(runs.paths[open_count], &runs.scopes[open_count]);
        status = runs.captures[open_count] ? 0 : ZOE_EXIT_ERROR;
    }
    status = status ? status : compare_runs(&runs);
    while (open_count) {
        zoe_capture_close(runs.captures[--open_count]);
    }
    free(runs.captures);
    free(runs.scopes);
    return status;
}

static const zoe_flag flags[] = {
    {"json", 0, nullptr, "print the comparison as JSON", .enabled = &as_json},
    {"markdown", 0, nullptr, "print the comparison as Markdown, for a pull request",
     .enabled = &as_markdown},
    {"all", 'a', nullptr, "list every zone", .enabled = &lists_all_zones},
    {"threshold", 0, "PERCENT",
     "the minimum increase of a median or a zone that is a regression [5]",
     .number = &typical_percent},
    {"p99-threshold", 0, "PERCENT", "the same for the 99th percentile of frames [10]",
     .number = &p99_percent},
    {"hitch-threshold", 0, "PERCENT", "the same for the rate of hitches [25]",
     .number = &hitch_percent},
    {.include = zoe_selection_flags},
    {0},
};

const zoe_command zoe_command_diff = {
    .name = "diff",
    .summary = "distinguish a regression from noise, and list the zones responsible",
    .usage = "BASE NEW [OPTIONS]\nBASE... vs NEW... [OPTIONS]",
    .description = "Compares typical frames, the 99th percentile, hitches and each zone, with a "
                   "confidence interval for each change. Several captures on each side also "
                   "measure the variation between runs.\n"
                   "It exits with 0 for no regression, 1 for a regression and 2 for an error. A "
                   "capture that is truncated, is damaged or has lost events is an error.",
    .examples = "zoe diff main.zoe branch.zoe --warmup 60\n"
                "zoe diff main-*.zoe vs branch-*.zoe --region benchmark --markdown",
    .flags = flags,
    .min_arguments = 2,
    .max_arguments = ZOE_UNLIMITED_ARGUMENTS,
    .run = run_diff,
};
