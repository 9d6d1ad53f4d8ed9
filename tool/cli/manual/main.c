#include <stdio.h>
#include <string.h>

#include "tool/cli/command.h"
#include "tool/cli/manual/describe.h"

#define ZOE_COMMAND(name) extern const zoe_command zoe_command_##name;
#include "commands.inc"
#undef ZOE_COMMAND

const zoe_command *const zoe_commands[] = {
#define ZOE_COMMAND(name) &zoe_command_##name,
#include "commands.inc"
    nullptr,
};

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*print)(void);
    } formats[] = {{"man", zoe_print_man_page},
                   {"bash", zoe_print_bash_completion},
                   {"zsh", zoe_print_zsh_completion},
                   {"fish", zoe_print_fish_completion}};
    for (size_t i = 0; argc == 2 && i < ZOE_COUNT_OF(formats); i++) {
        if (strcmp(argv[1], formats[i].name) == 0) {
            formats[i].print();
            return fflush(stdout) != 0 || ferror(stdout);
        }
    }
    fputs("Usage: zoe_describe man|bash|zsh|fish\n", stderr);
    return 2;
}
