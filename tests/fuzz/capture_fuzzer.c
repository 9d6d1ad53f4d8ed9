/* Fuzzes every command that reads captures. Fragment W selects the command and its parameters. */
#include "core/os/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/game.h"
#include "tool/analysis/diff/compare.h"
#include "tool/capture/copy.h"
#include "tool/capture/trim/trim.h"
#include "tool/formats/common/format.h"
#include "tool/report/comparison.h"
#include "tool/report/json/json.h"
#include "tool/report/report.h"

enum {
    REPORT,
    REPORT_FRAME,
    DIFF,
    EXPORT_CHROME,
    EXPORT_TABLES,
    EXPORT_STACKS,
    TRIM,
    COPY,
    COMMAND_COUNT
};

void fuzz_make_seeds(void) {
    for (unsigned command = 0; command < 8 * COMMAND_COUNT; command++) {
        zoe_buffer seed = {0};
        fuzz_put_fragment(
            &seed, 'W', (zoe_slice){(uint8_t[]){(uint8_t)command, (uint8_t)(command / 2), 200}, 3});
        if (command == DIFF) {
            fuzz_put_capture(&seed, zoe_game_write((zoe_game){.frames = 24}));
        } else {
            fuzz_put_game(&seed, command, command >= COMMAND_COUNT);
        }
        fuzz_add_seed(&seed);
    }
}

static void run_report(const zoe_scope *scope) {
    zoe_report report = {*scope, {.frame_budget_ns = 900000, .rows = SIZE_MAX}};
    if (zoe_report_analyze(&report) && zoe_report_add_budget(&report, "update", 1000, &(bool){0})) {
        zoe_printer printer = zoe_printer_from_file(fuzz_open_null_stream());
        zoe_report_print(&report, &printer);
        zoe_json json;
        zoe_json_init_file(&json, fuzz_open_null_stream(), 0);
        zoe_report_write_json(&report, &json);
        assert_true(zoe_json_finish(&json));
    }
    zoe_report_free(&report);
}

/* One base run is the second half of `scope`, so that there are differences. */
static void run_diff(const zoe_scope *scope) {
    zoe_scope half =
        zoe_scope_from_times(scope, scope->start_ns / 2 + scope->end_ns / 2, scope->end_ns);
    zoe_comparison comparison = {0};
    if (zoe_compare_runs((zoe_scope[]){*scope, half}, 2, scope, 1, (zoe_thresholds){0},
                         &comparison)) {
        zoe_printer printer = zoe_printer_from_file(fuzz_open_null_stream());
        zoe_print_comparison(&comparison, true, &printer);
        zoe_json json;
        zoe_json_init_file(&json, fuzz_open_null_stream(), 0);
        zoe_json_write_comparison(&json, nullptr, &comparison);
        assert_true(zoe_json_finish(&json));
    }
    zoe_comparison_free(&comparison);
}

static void run_analysis(const zoe_capture *capture, unsigned command) {
    zoe_selection selection = {.first_frame = command == REPORT_FRAME};
    zoe_scope scope;
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (!zoe_resolve_selection(capture, &selection, &scope, error)) {
        return;
    }
    if (command == DIFF) {
        run_diff(&scope);
    } else {
        run_report(&scope);
    }
}

static void run_export(zoe_capture *capture, unsigned command) {
    zoe_export job = {capture, "fuzz.zoe", fuzz_open_null_stream()};
    if (command == EXPORT_CHROME) {
        assert_true(zoe_export_chrome(&job));
    } else if (command == EXPORT_STACKS) {
        zoe_export_folded(&job);
    }
    for (; command == EXPORT_TABLES && job.csv_table <= ZOE_CSV_SPANS; job.csv_table++) {
        assert_true(zoe_export_csv(&job));
    }
}

static void rewrite_capture(const zoe_capture *capture, const uint8_t *parameters) {
    int64_t step_ns = (capture->end_ns - capture->start_ns) / UINT8_MAX;
    zoe_trim_range range = {
        capture->start_ns + step_ns * parameters[1],
        parameters[2] == UINT8_MAX ? capture->end_ns : capture->start_ns + step_ns * parameters[2],
        parameters[1] % 2};
    zoe_handle handle = fuzz_create_file(zoe_slice_from_text(nullptr, 0));
    zoe_writer *writer = zoe_writer_create(handle);
    bool trims = parameters[0] % COMMAND_COUNT == TRIM;
    assert_true(
        zoe_writer_finish_with_result(writer, trims ? zoe_trim_capture(capture, &range, writer)
                                                    : zoe_capture_copy(capture, writer)));
    if (trims) {
        fuzz_assert_intact(handle);
    }
    zoe_os_close(handle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoe_slice input = {data, size}, parameters;
    if (!fuzz_read_fragment(&input, &(char){0}, &parameters) || parameters.size < 3) {
        return 0;
    }
    unsigned command = parameters.data[0] % COMMAND_COUNT;
    zoe_capture *capture = fuzz_open_capture(input);
    if (capture && command <= DIFF) {
        run_analysis(capture, command);
    } else if (capture && command <= EXPORT_STACKS) {
        run_export(capture, command);
    } else if (capture) {
        rewrite_capture(capture, parameters.data);
    }
    zoe_capture_close(capture);
    return 0;
}
