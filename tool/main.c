#include <string.h>
#include <zoe/zoe.h>

#include "core/os/output_file.h"
#include "tool/cli/error.h"
#include "tool/cli/help.h"
#include "tool/cli/output.h"

#define ZOE_COMMAND(name) extern const zoe_command zoe_command_##name;
#include "commands.inc"
#undef ZOE_COMMAND

const zoe_command *const zoe_commands[] = {
#define ZOE_COMMAND(name) &zoe_command_##name,
#include "commands.inc"
    nullptr,
};

static bool matches_option(const char *argument, const char *short_form, const char *long_form) {
    return strcmp(argument, short_form) == 0 || strcmp(argument, long_form) == 0 ||
           strcmp(argument, long_form + 2) == 0;
}

static int dispatch_command(int count, char **arguments) {
    if (count == 0) {
        zoe_print_overview(zoe_commands, stderr);
        return ZOE_EXIT_ERROR;
    }
    if (matches_option(arguments[0], "-V", "--version")) {
        puts("zoe " ZOE_VERSION);
        return 0;
    }
    bool help_requested = matches_option(arguments[0], "-h", "--help");
    if (help_requested && count == 1) {
        zoe_print_overview(zoe_commands, stdout);
        return 0;
    }
    const char *name = arguments[help_requested];
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        if (strcmp((*command)->name, name) != 0) {
            continue;
        }
        if (help_requested) {
            zoe_print_command_help(*command, stdout);
            return 0;
        }
        return zoe_run_command(*command, count, arguments);
    }
    return ZOE_FAIL("there is no command '%s'; 'zoe --help' lists them", name);
}

int main(int argc, char **argv) {
    zoe_os_disable_file_size_signal();
    int status = dispatch_command(argc - 1, argv + 1);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status != ZOE_EXIT_ERROR) {
        zoe_log_write_error("the standard output", zoe_os_get_last_io_error());
        return ZOE_EXIT_ERROR;
    }
    return status;
}
