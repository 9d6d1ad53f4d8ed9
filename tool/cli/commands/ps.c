#include <stdio.h>

#include "core/os/clock.h"
#include "tool/cli/command.h"
#include "tool/cli/error.h"
#include "tool/record/platform.h"
#include "tool/record/programs.h"
#include "tool/text/json.h"
#include "tool/text/table.h"
#include "tool/text/units.h"

static constexpr int64_t RESPONSE_TIMEOUT_NS = 2 * ZOE_NS_PER_S;

static bool as_json;

static bool print_json(const zoe_programs *programs) {
    zoe_json json;
    zoe_json_init_file(&json, stdout, ZOE_JSON_INDENTED);
    zoe_json_begin_array(&json, nullptr);
    for (size_t i = 0; i < programs->count; i++) {
        const zoe_program *program = &programs->items[i];
        zoe_json_begin_object(&json, nullptr);
        zoe_json_write_uint(&json, "pid", program->process.pid);
        zoe_json_write_string(&json, "program", program->process.program);
        zoe_json_write_string(&json, "socket", program->socket);
        zoe_json_write_bool(&json, "answered", program->has_responded);
        if (program->has_responded) {
            zoe_json_write_string(&json, "build", program->process.build);
            zoe_json_write_int(&json, "start_unix_ns", program->process.start_unix_ns);
        }
        zoe_json_end_object(&json);
    }
    zoe_json_end_array(&json);
    return zoe_json_finish(&json);
}

static bool print_table(const zoe_programs *programs) {
    static const zoe_column columns[] = {
        {"pid"}, {"program", true}, {"running for"}, {"build", true}, {"note", true}};
    zoe_table table = {columns, ZOE_COUNT_OF(columns)};
    for (size_t i = 0; i < programs->count; i++) {
        const zoe_program *program = &programs->items[i];
        zoe_formatted age =
            zoe_format_duration((double)(zoe_os_get_time_ns() - program->process.start_ns));
        zoe_table_add_cell(&table, ZOE_STYLE_DEFAULT, "%u", program->process.pid);
        zoe_table_add_text(&table, program->process.program);
        zoe_table_add_text(&table, program->has_responded ? age.text : "");
        zoe_table_add_text(&table, program->process.build);
        if (program->version) {
            zoe_table_add_cell(&table, ZOE_STYLE_WARNING,
                               "uses format version %u; this zoe uses %u", program->version,
                               ZOE_FORMAT_VERSION);
        } else {
            zoe_table_add_cell(&table, ZOE_STYLE_WARNING, "%s",
                               program->has_responded ? "" : "no answer");
        }
    }
    zoe_printer printer = zoe_printer_from_file(stdout);
    zoe_table_print(&table, &printer);
    if (programs->count == 0) {
        zoe_log("none of your running programs uses Zoetrope; start one with 'zoe run -- PROGRAM'");
    }
    return !printer.failed;
}

static int run_command([[maybe_unused]] int argument_count, [[maybe_unused]] char **arguments) {
    char directory[ZOE_SOCKET_PATH_SIZE];
    if (!zoe_find_socket_directory(directory)) {
        return ZOE_EXIT_ERROR;
    }
    zoe_programs programs = {0};
    zoe_programs_scan(&programs, directory);
    zoe_programs_query(&programs, RESPONSE_TIMEOUT_NS);
    for (size_t i = 0; i < programs.count; i++) {
        zoe_process *process = &programs.items[i].process;
        if (!programs.items[i].has_responded) {
            zoe_read_process_name(process->pid, process->program, sizeof process->program);
        }
    }
    bool printed = as_json ? print_json(&programs) : print_table(&programs);
    zoe_array_free(&programs);
    return printed ? 0 : ZOE_FAIL("cannot write the list to the standard output");
}

static const zoe_flag flags[] = {
    {"json", 0, nullptr, "print the list as JSON", .enabled = &as_json},
    {0},
};

const zoe_command zoe_command_ps = {
    .name = "ps",
    .summary = "list your programs that can be attached to",
    .usage = "[--json]",
    .description = "Lists your running programs whose profiler has started. Give a pid to "
                   "'zoe record --pid', or watch the program with 'zoe view'.\n"
                   "A program that sets ZOE_SOCKET_DIR is listed only if zoe has the same value.",
    .flags = flags,
    .run = run_command,
};
