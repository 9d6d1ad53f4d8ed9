#include <string.h>

#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/cli/output.h"
#include "tool/record/launcher.h"
#include "tool/record/recorder.h"

static zoe_recorder_options options = {.interval_ns = 100 * ZOE_NS_PER_MS};
static uint64_t pid;
static const char *address;
static const char *token;
static bool has_interval;

/* Returns an error message, or nullptr if the options are valid. */
static const char *check_options(bool has_command) {
    if (has_command + (pid != 0) + (address != nullptr) != 1) {
        return "name one thing to record: '-- PROGRAM', '--pid PID' or '--connect HOST:PORT'";
    }
    if (!has_command && (zoe_launcher_has_flags() || options.terminate || options.wait_all)) {
        return "injection, --terminate and --wait-all need a program to launch; start it with "
               "'zoe run', or record it with '-- PROGRAM'";
    }
    if (!address && (token || options.timeout_ns)) {
        return "--token and --timeout need --connect; add it, or remove them";
    }
    if (has_interval && (address || options.no_counters)) {
        return "--connect and --no-counters record no process counters; remove --interval";
    }
    if (options.interval_ns < ZOE_NS_PER_MS) {
        return "--interval is below the minimum of 1ms";
    }
    if (options.terminate && !options.duration_ns) {
        return "--terminate needs a time limit; add --duration";
    }
    if (pid > INT32_MAX) {
        return "--pid is too large for a process; 'zoe ps' lists programs to attach to";
    }
    if (options.output && strcmp(options.output, "-") == 0) {
        return "the standard output belongs to the program; give -o a file or a named pipe";
    }
    return nullptr;
}

static int run_command(int argument_count, char **arguments) {
    const char *error = check_options(argument_count > 0);
    if (error) {
        return ZOE_FAIL("%s", error);
    }
    if (pid) {
        return zoe_record_pid(&options, (uint32_t)pid);
    }
    if (address) {
        return zoe_record_address(&options, address, token);
    }
    return zoe_launcher_prepare() ? zoe_record_command(&options, arguments) : ZOE_EXIT_ERROR;
}

static const zoe_flag flags[] = {
    {"output", 'o', "FILE", "write the capture here (PROGRAM.zoe, numbered if that exists)",
     .text = &options.output},
    ZOE_FORCE_FLAG(&options.force),
    {"duration", 'd', "SECONDS", "stop recording after this long", .duration = &options.duration_ns,
     .positive = true},
    {"terminate", 0, nullptr, "then end the program and its children, with SIGTERM",
     .enabled = &options.terminate},
    {"wait-all", 0, nullptr,
     "record until every descendant has ended, even those that send nothing",
     .enabled = &options.wait_all},
    {"pid", 'p', "PID", "attach to a running process and its children", .count = &pid,
     .positive = true},
    {"connect", 0, "HOST:PORT", "attach to a program that has ZOE_LISTEN set", .text = &address},
    {"token", 0, "SECRET", "its token (ZOE_TOKEN, which other users cannot see)", .text = &token},
    {"timeout", 0, "SECONDS",
     "fail after this long with no connection (10; no limit on the first wait, unless there is "
     "a --duration)",
     .duration = &options.timeout_ns, .positive = true},
    {"interval", 0, "SECONDS", "read the process counters this often (0.1)",
     .duration = &options.interval_ns, .positive = true, .given = &has_interval},
    {"no-counters", 0, nullptr, "omit the process counters", .enabled = &options.no_counters},
    {.include = zoe_launcher_flags},
    {"quiet", 'q', nullptr, "print only warnings and errors", .enabled = &options.quiet},
    {0},
};

const zoe_command zoe_command_record = {
    .name = "record",
    .summary = "run a program, or attach to one, and write a capture",
    .usage = "[OPTIONS] -- PROGRAM [ARGUMENTS]\n"
             "[OPTIONS] --pid PID\n"
             "[OPTIONS] --connect HOST:PORT",
    .description =
        "Records a program and its children. Vulkan, OpenGL and CUDA programs need no change. A "
        "launched program that crashes keeps its last events, and zoe exits with its status.\n"
        "Attaching gives the program's recent history first. --connect waits for the program, and "
        "reconnects. Ctrl-C ends a recording and writes a complete file. Times take a unit too, as "
        "in 200ms or 5min.",
    .examples = "zoe record -o game.zoe -- ./game --level 3\n"
                "zoe record --duration 10 --terminate -- vkcube\n"
                "zoe record --pid 4242 --duration 30",
    .flags = flags,
    .max_arguments = ZOE_UNLIMITED_ARGUMENTS,
    .launches_program = true,
    .run = run_command,
};
