#include "tool/cli/error.h"
#include "tool/record/launcher.h"

static int run_command([[maybe_unused]] int argument_count, char **arguments) {
    return zoe_launcher_prepare() ? zoe_launcher_exec_command(arguments) : ZOE_EXIT_ERROR;
}

const zoe_command zoe_command_run = {
    .name = "run",
    .summary = "run a program with the profiler in it, and write no file",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]",
    .description = "Starts a program as 'zoe record' does, for the overlay, for spike captures, or "
                   "to attach later with 'zoe view' or 'zoe record --pid'. The program replaces "
                   "the zoe process, so its pid, signals and exit status are its own.",
    .examples = "zoe run --overlay -- ./game\n"
                "ZOE_SPIKE_MS=50 zoe run -- ./game",
    .flags = zoe_launcher_flags,
    .min_arguments = 1,
    .max_arguments = ZOE_UNLIMITED_ARGUMENTS,
    .launches_program = true,
    .run = run_command,
};
