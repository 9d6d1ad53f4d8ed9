#include "tool/cli/command.h"

#include <getopt.h>
#include <string.h>

#include "core/os/assert.h"
#include "core/os/clock.h"
#include "tool/cli/error.h"
#include "tool/cli/help.h"

/* getopt_long reports a long option as this plus its index. */
static constexpr int FIRST_LONG_CODE = 256;

static bool help_requested;
static const zoe_flag help_flag = {"help", 'h', nullptr, "show this help",
                                   .enabled = &help_requested};

static size_t list_flags(const zoe_flag *table, const zoe_flag **flags, size_t count) {
    for (; table && (table->name || table->include); table++) {
        if (table->include) {
            count = list_flags(table->include, flags, count);
        } else {
            ZOE_ASSERT(count + 1 < ZOE_MAX_FLAGS);
            flags[count++] = table;
        }
    }
    return count;
}

size_t zoe_command_list_flags(const zoe_command *command, const zoe_flag *flags[ZOE_MAX_FLAGS]) {
    size_t count = list_flags(command->flags, flags, 0);
    flags[count] = &help_flag;
    return count + 1;
}

static bool reject_value(const zoe_flag *flag, const char *value, const char *expected) {
    zoe_log("--%s cannot be '%s'; expected %s%s", flag->name, value, expected,
            flag->positive ? ", above 0" : "");
    return false;
}

static bool store_choice(const zoe_flag *flag, const char *value) {
    for (int i = 0; flag->choices[i]; i++) {
        if (strcmp(flag->choices[i], value) == 0) {
            *flag->choice = i;
            return true;
        }
    }
    return reject_value(flag, value, zoe_list_choices(flag).text);
}

static bool store_value(const zoe_flag *flag, const char *value) {
    if (flag->given) {
        *flag->given = true;
    }
    if (flag->enabled) {
        *flag->enabled = true;
        return true;
    }
    if (flag->count) {
        return (zoe_parse_count(value, flag->count) && (*flag->count || !flag->positive)) ||
               reject_value(flag, value, "a non-negative integer");
    }
    if (flag->number) {
        return (zoe_parse_number(value, flag->number) && (*flag->number > 0 || !flag->positive)) ||
               reject_value(flag, value, "a number such as 5 or 0.5");
    }
    if (flag->duration) {
        int64_t unit_ns = flag->unit_ns ? flag->unit_ns : ZOE_NS_PER_S;
        return (zoe_parse_duration(value, unit_ns, flag->duration) &&
                (*flag->duration || !flag->positive)) ||
               reject_value(flag, value, "a duration such as 2.5s, 200ms or 10min");
    }
    if (flag->range) {
        return zoe_parse_range(value, flag->range) ||
               reject_value(flag, value,
                            "a range such as 100:200, 100: or :200, with the lower bound first");
    }
    if (flag->choice) {
        return store_choice(flag, value);
    }
    if (!*value) {
        return reject_value(flag, value, flag->value_name);
    }
    if (flag->texts) {
        return zoe_array_push(flag->texts, value) || reject_value(flag, value, "fewer options");
    }
    ZOE_ASSERT(flag->text);
    *flag->text = value; /* NOLINT(*.NullDereference): each flag has one destination */
    return true;
}

typedef struct flag_parser {
    const zoe_flag *flags[ZOE_MAX_FLAGS];
    size_t count;
    struct option long_options[ZOE_MAX_FLAGS + 1];
    char short_options[2 * ZOE_MAX_FLAGS + 3];
} flag_parser;

static void init_parser(flag_parser *self, const zoe_command *command) {
    *self = (flag_parser){0};
    self->count = zoe_command_list_flags(command, self->flags);
    char *cursor = self->short_options;
    if (command->launches_program) {
        *cursor++ = '+';
    }
    *cursor++ = ':';
    for (size_t i = 0; i < self->count; i++) {
        const zoe_flag *flag = self->flags[i];
        self->long_options[i] =
            (struct option){flag->name, flag->enabled ? no_argument : required_argument, nullptr,
                            FIRST_LONG_CODE + (int)i};
        if (flag->short_name) {
            *cursor++ = flag->short_name;
            if (!flag->enabled) {
                *cursor++ = ':';
            }
        }
    }
}

static const zoe_flag *find_flag(const flag_parser *self, int code) {
    for (size_t i = 0; code != 0 && i < self->count; i++) {
        if (code == self->flags[i]->short_name || code == FIRST_LONG_CODE + (int)i) {
            return self->flags[i];
        }
    }
    return nullptr;
}

static void log_invalid_option(const flag_parser *self, const zoe_command *command,
                               const char *argument) {
    const zoe_flag *flag = find_flag(self, optopt);
    if (!flag) {
        char letter[] = {'-', (char)optopt, '\0'};
        zoe_log("'zoe %s' has no option %s; see 'zoe %s --help'", command->name,
                optopt ? letter : argument, command->name);
    } else if (flag->enabled) {
        zoe_log("--%s takes no value; remove the '=' and the value", flag->name);
    } else {
        zoe_log("--%s needs a value; write --%s %s", flag->name, flag->name, flag->value_name);
    }
}

static bool parse_flags(const flag_parser *self, const zoe_command *command, int count,
                        char **arguments) {
    optind = 0;
    help_requested = false;
    while (!help_requested) {
        int code = getopt_long(count, arguments, self->short_options, self->long_options, nullptr);
        if (code == -1) {
            break;
        }
        const zoe_flag *flag = find_flag(self, code);
        if (!flag) {
            log_invalid_option(self, command, arguments[optind - 1]);
            return false;
        }
        if (!store_value(flag, optarg)) {
            return false;
        }
    }
    return true;
}

static int check_arguments_and_run(const zoe_command *command, int count, char **arguments) {
    if (help_requested) {
        zoe_print_command_help(command, stdout);
        return 0;
    }
    int first_usage_length = (int)strcspn(command->usage, "\n");
    if (count < command->min_arguments) {
        return ZOE_FAIL("an argument is missing; write 'zoe %s %.*s', or see 'zoe %s --help'",
                        command->name, first_usage_length, command->usage, command->name);
    }
    if (count > command->max_arguments) {
        return ZOE_FAIL("'%s' is one argument too many; write 'zoe %s %.*s'",
                        arguments[command->max_arguments], command->name, first_usage_length,
                        command->usage);
    }
    return command->run(count, arguments);
}

int zoe_run_command(const zoe_command *command, int count, char **arguments) {
    flag_parser self;
    init_parser(&self, command);
    int status = parse_flags(&self, command, count, arguments)
                     ? check_arguments_and_run(command, count - optind, arguments + optind)
                     : ZOE_EXIT_ERROR;
    for (size_t i = 0; i < self.count; i++) {
        if (self.flags[i]->texts) {
            zoe_array_free(self.flags[i]->texts);
        }
    }
    return status;
}
