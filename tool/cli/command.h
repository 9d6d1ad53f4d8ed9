/* Commands and their options, as tables. Parsing, --help, the manual page and shell completions
 * all come from them. Each commands/NAME.c defines `const zoe_command zoe_command_NAME`. */
#ifndef ZOE_CLI_COMMAND_H
#define ZOE_CLI_COMMAND_H

#include "core/base/array.h"
#include "tool/cli/values.h"

typedef ZOE_ARRAY(const char *) zoe_string_list;

/* Set one of the destinations, which determines the option's type. Its initial value is the
 * default. A table ends with an empty row. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): rows give the first four in order */
typedef struct zoe_flag {
    const char *name;       /* without the dashes */
    char short_name;        /* or 0 */
    const char *value_name; /* the value's name in --help; FILE, OUT and DIR complete as paths */
    const char *help;       /* a phrase in lower case, with the default in brackets */

    bool *enabled; /* takes no value */
    const char **text;
    zoe_string_list *texts; /* may be given many times; freed after the command has run */
    uint64_t *count;
    double *number;    /* finite and not negative; "5%" is read as 5 */
    int64_t *duration; /* in ns: "1.5", "200ms" */
    zoe_range *range;  /* "A:B" of counts */
    int *choice;       /* an index into `choices` */

    int64_t unit_ns;            /* of a duration with no unit; 0 for seconds */
    bool positive;              /* rejects a count, number or duration of 0 */
    const char *const *choices; /* ends with nullptr */
    bool *given;                /* optional; set to true when the option appears */

    const struct zoe_flag *include; /* alone in its row: another table, shared between commands */
} zoe_flag;

#define ZOE_UNLIMITED_ARGUMENTS 1000000

typedef struct zoe_command {
    const char *name;
    const char *summary;     /* one phrase in lower case, for the list of commands */
    const char *usage;       /* what follows "zoe NAME"; a line for each form */
    const char *description; /* a line for each paragraph; --help wraps them */
    const char *examples;    /* a line for each, or nullptr */
    const zoe_flag *flags;   /* or nullptr; -h and --help are implicit */
    int min_arguments;
    int max_arguments;
    bool launches_program; /* the arguments are a command line, so options end at the first one */
    /* Returns the exit status. `arguments` ends with nullptr. A failure to write stdout is reported
     * afterwards, for every command. */
    int (*run)(int count, char **arguments);
} zoe_command;

/* Parses `arguments`, which start with the command's name, and runs it. Returns the exit status. */
int zoe_run_command(const zoe_command *command, int count, char **arguments);

#define ZOE_MAX_FLAGS 64

/* Lists a command's options, with the included ones and --help. Returns their count. */
size_t zoe_command_list_flags(const zoe_command *command, const zoe_flag *flags[ZOE_MAX_FLAGS]);

/* Every command, then nullptr. main.c defines it. */
extern const zoe_command *const zoe_commands[];

#endif
