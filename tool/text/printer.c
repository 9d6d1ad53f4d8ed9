#include "tool/text/printer.h"

#include <stdarg.h>
#include <string.h>

#include "core/base/array.h"
#include "core/os/terminal.h"
#include "core/os/text.h"
#include "tool/text/escape.h"

static constexpr size_t MIN_WIDTH = 40;

static const char *get_variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

zoe_printer zoe_printer_from_file(FILE *file) {
    size_t terminal_width = zoe_os_get_terminal_width(file);
    long requested_width = strtol(get_variable("COLUMNS"), nullptr, 10);
    size_t width = requested_width > 0 ? (size_t)requested_width
                   : terminal_width    ? terminal_width
                                       : SIZE_MAX;
    return (zoe_printer){
        .file = file,
        .width = ZOE_MAX(width, MIN_WIDTH),
        .color = zoe_os_is_terminal(file) && !*get_variable("NO_COLOR") &&
                 strcmp(get_variable("TERM"), "dumb") != 0,
    };
}

void zoe_printer_write_truncated(zoe_printer *printer, zoe_style style, zoe_slice text,
                                 size_t max_columns) {
    static const char *const sgr_codes[] = {
        [ZOE_STYLE_BOLD] = "1",     [ZOE_STYLE_FAINT] = "2",  [ZOE_STYLE_GOOD] = "32",
        [ZOE_STYLE_WARNING] = "33", [ZOE_STYLE_BAD] = "1;31", [ZOE_STYLE_CPU] = "36",
        [ZOE_STYLE_GPU] = "35",
    };
    zoe_buffer escaped = {0};
    if (printer->markdown) {
        zoe_put_markdown(&escaped, text);
    } else {
        printer->column += zoe_put_printable(&escaped, text, max_columns);
    }
    printer->failed |= escaped.failed;
    if (escaped.count) {
        bool styled = printer->color && style != ZOE_STYLE_DEFAULT;
        if (styled) {
            fprintf(printer->file, "\033[%sm", sgr_codes[style]);
        }
        fwrite(escaped.items, 1, escaped.count, printer->file);
        fputs(styled ? "\033[0m" : "", printer->file);
    }
    zoe_array_free(&escaped);
}

/* The length of the next word, with its leading spaces. A number includes a following unit of up to
 * 4 bytes. */
static size_t get_word_length(const char *text) {
    size_t length = strspn(text, " ");
    length += strcspn(text + length, " ");
    if (text[length] && text[length - 1] >= '0' && text[length - 1] <= '9') {
        size_t unit_length = strcspn(text + length + 1, " ");
        length += unit_length && unit_length <= 4 ? unit_length + 1 : 0;
    }
    return length;
}

static void print_wrapped(zoe_printer *printer, zoe_style style, const char *text) {
    const char *line = text;
    size_t column = printer->column;
    while (*text) {
        size_t length = get_word_length(text);
        size_t width = zoe_get_printable_width(zoe_slice_from_text(text, length));
        if (*text == ' ' && column > printer->indent && column + width > printer->width) {
            zoe_printer_write_truncated(printer, style,
                                        zoe_slice_from_text(line, (size_t)(text - line)), SIZE_MAX);
            fprintf(printer->file, "\n%*s", (int)printer->indent, "");
            column = printer->column = printer->indent;
            line = text += strspn(text, " ");
        } else {
            column += width;
            text += length;
        }
    }
    zoe_printer_write_truncated(printer, style, zoe_slice_from_text(line, SIZE_MAX), SIZE_MAX);
}

void zoe_printer_printf(zoe_printer *printer, zoe_style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = zoe_os_format_new_string(format, arguments);
    va_end(arguments);
    if (!text) {
        printer->failed = true;
        return;
    }
    print_wrapped(printer, style, text);
    free(text);
}

void zoe_printer_move_to_column(zoe_printer *printer, size_t column) {
    for (; !printer->markdown && printer->column < column; printer->column++) {
        fputc(' ', printer->file);
    }
    printer->indent = column;
}

void zoe_printer_end_line(zoe_printer *printer) {
    fputs(printer->markdown ? "\n\n" : "\n", printer->file);
    printer->column = printer->indent = 0;
}

void zoe_printer_write_heading(zoe_printer *printer, const char *title) {
    fputs(printer->markdown ? "### " : "\n", printer->file);
    zoe_printer_printf(printer, ZOE_STYLE_BOLD, "%s", title);
    printer->indent = 2;
}
