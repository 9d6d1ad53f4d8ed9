#include "tool/text/table.h"

#include <stdarg.h>

#include "core/os/assert.h"
#include "core/os/text.h"
#include "tool/text/escape.h"

static constexpr size_t COLUMN_GAP = 2;
/* Text columns shrink to the preferred width before an optional column is dropped, and to the
 * minimum after. */
static constexpr size_t PREFERRED_TEXT_WIDTH = 28;
static constexpr size_t MIN_TEXT_WIDTH = 8;
/* Applies at any output width, so that one long name cannot push the numbers off the screen. */
static constexpr size_t MAX_TEXT_WIDTH = 100;

ZOE_PRINTF(3, 0)
static void add_cell(zoe_table *table, zoe_table_cell cell, const char *format, va_list arguments) {
    cell.text = zoe_os_format_new_string(format, arguments);
    if (!cell.text || !zoe_array_push(&table->cells, cell)) {
        table->failed = true;
        free(cell.text);
    }
}

void zoe_table_add_cell(zoe_table *table, zoe_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, (zoe_table_cell){.style = style}, format, arguments);
    va_end(arguments);
}

void zoe_table_add_title(zoe_table *table, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, (zoe_table_cell){.is_title = true}, format, arguments);
    va_end(arguments);
    zoe_table_end_row(table);
}

void zoe_table_add_text(zoe_table *table, const char *text) {
    zoe_table_add_cell(table, ZOE_STYLE_DEFAULT, "%s", text);
}

void zoe_table_end_row(zoe_table *table) {
    while (!table->failed && table->cells.count % table->column_count) {
        zoe_table_add_text(table, "");
    }
}

static size_t get_text_width(const char *text) {
    return zoe_get_printable_width(zoe_slice_from_text(text, SIZE_MAX));
}

/* A width of 0 omits the column. */
static void measure_columns(const zoe_table *table, size_t *widths) {
    for (size_t column = 0; column < table->column_count; column++) {
        size_t max_width = 0;
        for (size_t i = column; i < table->cells.count; i += table->column_count) {
            const zoe_table_cell *cell = &table->cells.items[i];
            size_t width = cell->is_title ? 0 : get_text_width(cell->text);
            max_width = ZOE_MAX(max_width, width);
        }
        size_t heading = get_text_width(table->columns[column].heading);
        widths[column] = max_width ? ZOE_MAX(max_width, heading) : 0;
    }
}

static size_t limit_width(const zoe_column *column, size_t width, size_t text_limit) {
    return column->is_text ? ZOE_MIN(width, text_limit) : width;
}

static bool is_within_width(const zoe_table *table, const size_t *widths, size_t text_limit,
                            size_t available_width) {
    size_t total = table->indent;
    for (size_t i = 0; i < table->column_count; i++) {
        total +=
            widths[i] ? limit_width(&table->columns[i], widths[i], text_limit) + COLUMN_GAP : 0;
    }
    return total <= COLUMN_GAP || total - COLUMN_GAP <= available_width;
}

static void fit_columns(const zoe_table *table, size_t *widths, size_t available_width) {
    while (!is_within_width(table, widths, PREFERRED_TEXT_WIDTH, available_width)) {
        size_t dropped_column = 0;
        unsigned max_priority = 0;
        for (size_t i = 0; i < table->column_count; i++) {
            if (widths[i] && table->columns[i].drop_priority > max_priority) {
                max_priority = table->columns[i].drop_priority;
                dropped_column = i;
            }
        }
        if (!max_priority) {
            break;
        }
        widths[dropped_column] = 0;
    }
    size_t text_limit = ZOE_MIN(available_width, MAX_TEXT_WIDTH);
    while (text_limit > MIN_TEXT_WIDTH &&
           !is_within_width(table, widths, text_limit, available_width)) {
        text_limit--;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        widths[i] = limit_width(&table->columns[i], widths[i], text_limit);
    }
}

static void print_row(const zoe_table *table, zoe_printer *printer, const size_t *widths,
                      const zoe_table_cell *cells) {
    size_t start = table->indent;
    if (cells && cells->is_title) {
        zoe_printer_move_to_column(printer, start - ZOE_MIN(start, COLUMN_GAP));
        zoe_printer_printf(printer, cells->style, "%s", cells->text);
        zoe_printer_end_line(printer);
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (!widths[i]) {
            continue;
        }
        const char *text = cells ? cells[i].text : table->columns[i].heading;
        fputs(printer->markdown ? "| " : "", printer->file);
        if (*text) {
            zoe_printer_move_to_column(
                printer,
                start + (table->columns[i].is_text ? 0 : widths[i] - get_text_width(text)));
            zoe_printer_write_truncated(printer, cells ? cells[i].style : ZOE_STYLE_FAINT,
                                        zoe_slice_from_text(text, SIZE_MAX), widths[i]);
        }
        fputs(printer->markdown ? " " : "", printer->file);
        start += widths[i] + COLUMN_GAP;
    }
    if (printer->markdown) {
        fputs("|\n", printer->file);
    } else {
        zoe_printer_end_line(printer);
    }
}

static void print_markdown_rule(const zoe_table *table, zoe_printer *printer,
                                const size_t *widths) {
    for (size_t i = 0; i < table->column_count; i++) {
        fputs(!widths[i] ? "" : table->columns[i].is_text ? "|---" : "|--:", printer->file);
    }
    fputs("|\n", printer->file);
}

void zoe_table_print(zoe_table *table, zoe_printer *printer) {
    zoe_table_end_row(table);
    printer->failed |= table->failed;
    if (!table->failed && table->cells.count) {
        ZOE_ASSERT(table->column_count <= ZOE_TABLE_MAX_COLUMNS);
        size_t widths[ZOE_TABLE_MAX_COLUMNS] = {0};
        measure_columns(table, widths);
        fit_columns(table, widths, printer->width);
        print_row(table, printer, widths, nullptr);
        if (printer->markdown) {
            print_markdown_rule(table, printer, widths);
        }
        for (size_t i = 0; i < table->cells.count; i += table->column_count) {
            print_row(table, printer, widths, table->cells.items + i);
        }
        fputs(printer->markdown ? "\n" : "", printer->file);
    }
    for (size_t i = 0; i < table->cells.count; i++) {
        free(table->cells.items[i].text);
    }
    zoe_array_free(&table->cells);
}
