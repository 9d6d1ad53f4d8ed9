/* --help, from the tables of command.h. */
#ifndef ZOE_CLI_HELP_H
#define ZOE_CLI_HELP_H

#include <stdio.h>

#include "core/base/bytes.h"
#include "tool/cli/command.h"

#define ZOE_TAGLINE "Zoetrope, a CPU and GPU frame profiler"

/* `commands` ends with nullptr. */
void zoe_print_overview(const zoe_command *const *commands, FILE *out);
void zoe_print_command_help(const zoe_command *command, FILE *out);

typedef struct zoe_choice_list {
    char text[256];
} zoe_choice_list;

/* "a, b or c". */
zoe_choice_list zoe_list_choices(const zoe_flag *flag);

#endif
