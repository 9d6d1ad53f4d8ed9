#include <stdio.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tool/cli/command.h"
#include "tool/cli/manual/describe.h"

static void put_roff(const char *text, size_t length) {
    fputs("\\&", stdout); /* so that a leading dot or quote is not a request */
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\') {
            fputs("\\e", stdout);
        } else if (text[i] == '-') {
            fputs("\\-", stdout);
        } else if (text[i] == '\'') {
            fputs("\\(aq", stdout);
        } else {
            putchar(text[i]);
        }
    }
}

static void put_lines(const char *text, const char *prefix, const char *suffix) {
    do {
        size_t length = strcspn(text, "\n");
        fputs(prefix, stdout);
        put_roff(text, length);
        fputs(suffix, stdout);
        text += length + (text[length] == '\n');
    } while (*text);
}

static void put_flag(const zoe_flag *flag) {
    puts(".TP");
    if (flag->short_name) {
        printf("\\fB\\-%c\\fR, ", flag->short_name);
    }
    put_lines(flag->name, "\\fB\\-\\-", "\\fR");
    if (flag->value_name) {
        put_lines(flag->value_name, " \\fI", "\\fR");
    }
    put_lines(flag->help, "\n", "");
    for (size_t i = 0; flag->choices && flag->choices[i]; i++) {
        put_lines(flag->choices[i], i ? ", " : ": ", "");
    }
    putchar('\n');
}

static void put_command(const zoe_command *command) {
    char prefix[64];
    snprintf(prefix, sizeof prefix, "\\fBzoe %s\\fR ", command->name);
    printf(".SS %s\n", command->name);
    put_lines(command->usage, prefix, "\n.br\n");
    put_lines(command->description, ".PP\n", "\n");
    const zoe_flag *flags[ZOE_MAX_FLAGS];
    size_t count = zoe_command_list_flags(command, flags);
    for (size_t i = 0; i < count; i++) {
        put_flag(flags[i]);
    }
    if (command->examples) {
        puts(".PP\nExamples:\n.RS\n.EX");
        put_lines(command->examples, "", "\n");
        puts(".EE\n.RE");
    }
}

void zoe_print_man_page(void) {
    puts(".TH ZOE 1 \"\" \"Zoetrope " ZOE_VERSION "\"\n.nh\n.ad l\n"
         ".SH NAME\nzoe \\- record and explain the CPU and GPU time of a program's frames\n"
         ".SH SYNOPSIS\n\\fBzoe\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fIARGUMENT\\fR...]\n"
         ".SH DESCRIPTION\nZoetrope shows which frames were slow, whether the CPU or the GPU was "
         "the cause, and what inside them grew.");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf(".TP\n.B %s\n", (*command)->name);
        put_lines((*command)->summary, "", "\n");
    }
    puts(".SH COMMANDS");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        put_command(*command);
    }
    puts(".SH EXIT STATUS\n0 on success and 2 on an error. \\fBdiff\\fR exits with 1 for a "
         "regression. \\fBrecord\\fR and \\fBrun\\fR exit with the status of the program that they "
         "launched.\n"
         ".SH SEE ALSO\nThe manual in \\fIshare/doc/zoe\\fR, and the variables in "
         "\\fIinclude/zoe/zoe.h\\fR, under the same prefix as this page.");
}
