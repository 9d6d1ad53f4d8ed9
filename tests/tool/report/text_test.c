/* Unit formatting, terminal output, name order and confidence intervals. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/support.h"
#include "tool/analysis/diff/intervals.h"
#include "tool/analysis/scan/scope.h"
#include "tool/text/escape.h"
#include "tool/text/printer.h"
#include "tool/text/units.h"

static void values_are_formatted_with_scaled_units([[maybe_unused]] void **state) {
    assert_string_equal(zoe_format_duration(0).text, "0 ns");
    assert_string_equal(zoe_format_duration(999.6).text, "1.00 µs");
    assert_string_equal(zoe_format_duration(16666667).text, "16.7 ms");
    assert_string_equal(zoe_format_duration(-2.5e9).text, "-2.50 s");
    assert_string_equal(zoe_format_duration(1500e9).text, "25.0 min");
    assert_string_equal(zoe_format_duration(7200e9).text, "2.00 h");
    assert_string_equal(zoe_format_bytes(1.5 * 0x1p20).text, "1.50 MiB");
    assert_string_equal(zoe_format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(zoe_format_number(-1234.5).text, "-1,235");
    assert_string_equal(zoe_add_plus_sign(zoe_format_percent(0.425)).text, "+42.5%");
}

static void wide_text_is_truncated_by_columns([[maybe_unused]] void **state) {
    zoe_slice text = zoe_slice_from_text("描画する", SIZE_MAX);
    assert_int_equal(zoe_get_printable_width(text), 8);
    zoe_buffer truncated = {0};
    assert_int_equal(zoe_put_printable(&truncated, text, 6), 5);
    assert_int_equal(truncated.count, 9);
    assert_memory_equal(truncated.items, "描画…", 9);
    zoe_array_free(&truncated);
}

static void color_requires_a_terminal_without_no_color([[maybe_unused]] void **state) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0);
    FILE *screen = fdopen(terminal, "w");
    FILE *file = tmpfile();
    assert_true(screen && file);
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    unsetenv("COLUMNS");
    assert_true(zoe_printer_from_file(screen).color);
    assert_false(zoe_printer_from_file(file).color);
    assert_true(zoe_printer_from_file(file).width == SIZE_MAX);
    setenv("NO_COLOR", "1", 1);
    assert_false(zoe_printer_from_file(screen).color);
    fclose(screen);
    fclose(file);
}

static void student_t_agrees_with_the_tables([[maybe_unused]] void **state) {
    assert_float_equal(zoe_get_student_t_quantile(0.05, 1), 12.706, 1e-3);
    assert_float_equal(zoe_get_student_t_quantile(0.05, 4), 2.776, 1e-3);
    assert_float_equal(zoe_get_student_t_quantile(0.05, 19), 2.093, 1e-3);
    assert_float_equal(zoe_get_student_t_quantile(0.001, 10), 4.587, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_formatted_with_scaled_units),
        cmocka_unit_test(wide_text_is_truncated_by_columns),
        cmocka_unit_test(color_requires_a_terminal_without_no_color),
        cmocka_unit_test(student_t_agrees_with_the_tables),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
