#include "tool/cli/help.h"

#include <string.h>

#include "tool/text/printer.h"

enum {
    MAX_PAGE_WIDTH = 100,
    SUMMARY_COLUMN = 14,
    HELP_COLUMN = 28,
};

/* Reads a line and advances `*lines`, which may be nullptr. False at the end. */
static bool read_line(const char **lines, zoe_slice *line) {
    if (!*lines || !**lines) {
        return false;
    }
    *line = zoe_slice_from_text(*lines, strcspn(*lines, "\n"));
    *lines += line->size + strspn(*lines + line->size, "\n");
    return true;
}

zoe_choice_list zoe_list_choices(const zoe_flag *flag) {
    zoe_choice_list list = {""};
    for (size_t i = 0; flag->choices[i]; i++) {
        size_t length = strlen(list.text);
        const char *separator = i == 0 ? "" : flag->choices[i + 1] ? ", " : " or ";
        snprintf(list.text + length, sizeof list.text - length, "%s%s", separator,
                 flag->choices[i]);
    }
    return list;
}

static zoe_printer create_printer(FILE *out) {
    zoe_printer printer = zoe_printer_from_file(out);
    printer.width = ZOE_MIN(printer.width, MAX_PAGE_WIDTH);
    return printer;
}

static void print_heading(zoe_printer *printer, const char *title) {
    zoe_printer_write_heading(printer, title);
    zoe_printer_end_line(printer);
}

static void print_description(zoe_printer *printer, size_t column, const char *text) {
    if (printer->column + 2 > column) {
        zoe_printer_end_line(printer);
    }
    zoe_printer_move_to_column(printer, column);
    zoe_printer_printf(printer, ZOE_STYLE_DEFAULT, "%s", text);
}

void zoe_print_overview(const zoe_command *const *commands, FILE *out) {
    zoe_printer printer = create_printer(out);
    fputs(ZOE_TAGLINE ".\n\nUsage: zoe COMMAND [OPTIONS]\n       zoe --version\n", out);
    print_heading(&printer, "Commands");
    for (; *commands; commands++) {
        zoe_printer_move_to_column(&printer, 2);
        zoe_printer_printf(&printer, ZOE_STYLE_BOLD, "%s", (*commands)->name);
        print_description(&printer, SUMMARY_COLUMN, (*commands)->summary);
        zoe_printer_end_line(&printer);
    }
    fputs("\nStart with 'zoe record -- PROGRAM'. 'zoe COMMAND --help' describes a command.\n", out);
}

static void print_flag(zoe_printer *printer, const zoe_flag *flag) {
    zoe_printer_move_to_column(printer, flag->short_name ? 2 : 6);
    if (flag->short_name) {
        zoe_printer_printf(printer, ZOE_STYLE_BOLD, "-%c, --%s", flag->short_name, flag->name);
    } else {
        zoe_printer_printf(printer, ZOE_STYLE_BOLD, "--%s", flag->name);
    }
    if (!flag->enabled) {
        zoe_printer_printf(printer, ZOE_STYLE_DEFAULT, " %s", flag->value_name);
    }
    print_description(printer, HELP_COLUMN, flag->help);
    if (flag->choices) {
        zoe_printer_printf(printer, ZOE_STYLE_DEFAULT, ": %s", zoe_list_choices(flag).text);
    }
    zoe_printer_end_line(printer);
}

void zoe_print_command_help(const zoe_command *command, FILE *out) {
    zoe_printer printer = create_printer(out);
    zoe_slice line;
    const char *prefix = "Usage:";
    for (const char *usage_lines = command->usage; read_line(&usage_lines, &line); prefix = "") {
        fprintf(out, "%6s zoe %s %.*s\n", prefix, command->name, (int)line.size, line.data);
    }
    for (const char *paragraphs = command->description; read_line(&paragraphs, &line);) {
        zoe_printer_end_line(&printer);
        zoe_printer_printf(&printer, ZOE_STYLE_DEFAULT, "%.*s", (int)line.size, line.data);
        zoe_printer_end_line(&printer);
    }
    print_heading(&printer, "Options");
    const zoe_flag *flags[ZOE_MAX_FLAGS];
    for (size_t i = 0, count = zoe_command_list_flags(command, flags); i < count; i++) {
        print_flag(&printer, flags[i]);
    }
    if (command->examples) {
        print_heading(&printer, "Examples");
    }
    for (const char *examples = command->examples; read_line(&examples, &line);) {
        fprintf(out, "  %.*s\n", (int)line.size, line.data);
    }
}
