#include "tool/report/report.h"

#include <string.h>

#include "core/os/clock.h"
#include "tool/analysis/scan/scan.h"
#include "tool/cli/error.h"
#include "tool/report/scope_options.h"

static constexpr int EXIT_BUDGET_EXCEEDED = 1;

static bool as_json, checks_budgets, shows_all_rows;
static zoe_report_options options;
static zoe_string_list zone_budgets;
static double allowed_percent;
static int order;
static uint64_t max_depth, row_count;

typedef struct named_limit {
    char *name;
    int64_t limit_ns;
} named_limit;

typedef ZOE_ARRAY(named_limit) named_limits;

static int parse_limits(named_limits *limits) {
    for (size_t i = 0; i < zone_budgets.count; i++) {
        const char *text = zone_budgets.items[i];
        const char *equals = strrchr(text, '=');
        named_limit limit;
        if (!equals || !zoe_parse_duration(equals + 1, ZOE_NS_PER_MS, &limit.limit_ns)) {
            return ZOE_FAIL("--zone-budget cannot be '%s'; write it as in physics=4ms", text);
        }
        limit.name = strndup(text, (size_t)(equals - text));
        if (!limit.name || !zoe_array_push(limits, limit)) {
            free(limit.name);
            return zoe_fail_out_of_memory();
        }
    }
    if (checks_budgets && !limits->count && !options.frame_budget_ns) {
        return ZOE_FAIL("--check has nothing to check; add --budget or --zone-budget");
    }
    return 0;
}

static int analyze_report(zoe_report *report, const named_limits *limits) {
    if (!zoe_report_analyze(report)) {
        return zoe_fail_out_of_memory();
    }
    for (size_t i = 0; i < limits->count; i++) {
        const named_limit *limit = &limits->items[i];
        bool found;
        if (!zoe_report_add_budget(report, limit->name, limit->limit_ns, &found)) {
            return zoe_fail_out_of_memory();
        }
        if (!found) {
            return ZOE_FAIL("there is no zone '%s' for --zone-budget; 'zoe report --all' lists "
                            "the zones",
                            limit->name);
        }
    }
    return zoe_check_zone_budgets(&report->scope, report->budgets.items, report->budgets.count)
               ? 0
               : zoe_fail_out_of_memory();
}

static int print_report(const zoe_report *report) {
    bool printed;
    if (as_json) {
        zoe_json json;
        zoe_json_init_file(&json, stdout, ZOE_JSON_INDENTED);
        zoe_report_write_json(report, &json);
        printed = zoe_json_finish(&json);
    } else {
        zoe_printer printer = zoe_printer_from_file(stdout);
        zoe_report_print(report, &printer);
        printed = !printer.failed;
    }
    return printed || ferror(stdout) ? 0 : zoe_fail_out_of_memory();
}

/* Missing events may have exceeded the budget, so an incomplete capture cannot pass. */
static int check_budgets(const zoe_report *report) {
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    if (zoe_report_exceeds_budget(report)) {
        return EXIT_BUDGET_EXCEEDED;
    }
    zoe_scan_for_damage(report->scope.capture);
    if (zoe_capture_describe_integrity(report->scope.capture, integrity, sizeof integrity)) {
        return ZOE_FAIL("the budgets cannot be confirmed: %s; record it again", integrity);
    }
    if (options.frame_budget_ns && !report->frames.metrics[ZOE_FRAME_METRIC_TIME].count) {
        return ZOE_FAIL(
            "there are no frames to check against --budget; mark them with ZOE_FRAME, or "
            "use --zone-budget");
    }
    return 0;
}

static int report_capture(const char *path, const named_limits *limits) {
    zoe_report report = {.options = options};
    zoe_capture *capture = zoe_open_selection(path, &report.scope);
    int status = capture ? analyze_report(&report, limits) : ZOE_EXIT_ERROR;
    status = status ? status : print_report(&report);
    status = status || !checks_budgets ? status : check_budgets(&report);
    zoe_report_free(&report);
    zoe_capture_close(capture);
    return status;
}

static int run_report([[maybe_unused]] int count, char **arguments) {
    options.allowed_share = allowed_percent / 100;
    options.order = (zoe_sort_order)order;
    options.depth = (uint32_t)ZOE_MIN(max_depth, ZOE_TREE_DEPTH);
    options.rows = shows_all_rows ? SIZE_MAX : (size_t)row_count;
    named_limits limits = {0};
    int status = parse_limits(&limits);
    status = status ? status : report_capture(arguments[0], &limits);
    for (size_t i = 0; i < limits.count; i++) {
        free(limits.items[i].name);
    }
    zoe_array_free(&limits);
    return status;
}

/* In the order of zoe_sort_order. */
static const char *const order_names[] = {"self", "total", "calls", "mean",
                                          "max",  "bytes", "name",  nullptr};

static const zoe_flag flags[] = {
    {"json", 0, nullptr, "print the full report as JSON", .enabled = &as_json},
    {.include = zoe_selection_flags},
    {"sort", 0, "KEY", "the order of zones [total in the tree, self in the table]",
     .choice = &order, .choices = order_names, .given = &options.sorted},
    {"depth", 0, "N", "show only this many levels of the call tree", .count = &max_depth,
     .positive = true},
    {"rows", 'n', "N", "show this many rows of each list", .count = &row_count, .positive = true},
    {"all", 'a', nullptr, "show every row", .enabled = &shows_all_rows},
    {"budget", 0, "MS", "count the frames that take longer than this",
     .duration = &options.frame_budget_ns, .unit_ns = ZOE_NS_PER_MS, .positive = true},
    {"zone-budget", 0, "NAME=MS", "count the frames in which a zone takes longer; may be repeated",
     .texts = &zone_budgets},
    {"allow", 0, "PERCENT", "the percentage of frames that may exceed a budget [0]",
     .number = &allowed_percent},
    {"check", 0, nullptr, "exit with 1 if more frames exceed a budget than --allow permits",
     .enabled = &checks_budgets},
    {0},
};

const zoe_command zoe_command_report = {
    .name = "report",
    .summary = "show frame times, zones, and why the worst frames were slow",
    .usage = "FILE [OPTIONS]",
    .description =
        "Reads a capture of any length. It shows frame statistics, what grew in the worst "
        "frames, a call tree and a table of the CPU and GPU zones, plots, messages, and lost "
        "events.\n"
        "For a truncated or damaged file, it reports the intact data.",
    .examples = "zoe report game.zoe\n"
                "zoe report game.zoe --frames 312 --all\n"
                "zoe report game.zoe --warmup 60 --budget 16.7 --zone-budget physics=4 --check",
    .flags = flags,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run_report,
};
