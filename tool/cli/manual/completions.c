#include <stdio.h>
#include <string.h>

#include "tool/cli/command.h"
#include "tool/cli/manual/describe.h"

static void for_each_flag(const zoe_command *command,
                          void (*visit)(const zoe_command *, const zoe_flag *)) {
    const zoe_flag *flags[ZOE_MAX_FLAGS];
    size_t count = zoe_command_list_flags(command, flags);
    for (size_t i = 0; i < count; i++) {
        visit(command, flags[i]);
    }
}

static bool has_path_value(const zoe_flag *flag) {
    return flag->value_name &&
           (strcmp(flag->value_name, "FILE") == 0 || strcmp(flag->value_name, "DIR") == 0 ||
            strcmp(flag->value_name, "OUT") == 0);
}

static void put_choices(const zoe_flag *flag) {
    for (size_t i = 0; flag->choices && flag->choices[i]; i++) {
        printf("%s%s", i ? " " : "", flag->choices[i]);
    }
}

/* Prints `text` for use inside single quotes, with a backslash before each character in
 * `special`. */
static void put_quoted(const char *text, const char *special) {
    for (; *text; text++) {
        if (*text == '\'') {
            fputs("'\\''", stdout);
        } else {
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
        }
    }
}

static void put_bash_name([[maybe_unused]] const zoe_command *command, const zoe_flag *flag) {
    printf(" --%s", flag->name);
}

static void put_bash_value(const zoe_command *command, const zoe_flag *flag) {
    if (flag->enabled || has_path_value(flag)) {
        return;
    }
    printf("    '%s --%s'", command->name, flag->name);
    if (flag->short_name) {
        printf(" | '%s -%c'", command->name, flag->short_name);
    }
    fputs(") words='", stdout);
    put_choices(flag);
    puts("' ;;");
}

void zoe_print_bash_completion(void) {
    puts(
        "_zoe() {\n"
        "    local word=$2 command=${COMP_WORDS[1]} words= options= i\n"
        "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
        "        if [[ ${COMP_WORDS[i]} == -- ]]; then\n"
        "            ((i + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
        "            return 0\n"
        "        fi\n"
        "    done\n"
        "    case $command in");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf("    %s) options='", (*command)->name);
        for_each_flag(*command, put_bash_name);
        puts("' ;;");
    }
    fputs("    esac\n"
          "    [[ $word == -* ]] && words=$options\n"
          "    [[ $COMP_CWORD == 1 || $command == help ]] && words='help --version",
          stdout);
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf(" %s", (*command)->name);
    }
    puts("'\n    case \"$command $3\" in");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        for_each_flag(*command, put_bash_value);
    }
    puts("    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "}\n"
         "complete -o default -F _zoe zoe");
}

static void put_zsh_flag([[maybe_unused]] const zoe_command *command, const zoe_flag *flag) {
    const char *repeats = flag->texts ? "\\*" : "";
    if (flag->short_name) {
        printf("        %s{-%c,--%s}'[", repeats, flag->short_name, flag->name);
    } else {
        printf("        %s--%s'[", repeats, flag->name);
    }
    put_quoted(flag->help, "[]\\");
    putchar(']');
    if (!flag->enabled) {
        putchar(':');
        put_quoted(flag->value_name, ":");
        fputs(has_path_value(flag) ? ":_files" : flag->choices ? ":(" : ": ", stdout);
        put_choices(flag);
        fputs(flag->choices ? ")" : "", stdout);
    }
    puts("' \\");
}

void zoe_print_zsh_completion(void) {
    puts("#compdef zoe\nif ((CURRENT == 2)); then\n    local -a zoe_commands=(");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        put_quoted((*command)->summary, "");
        puts("'");
    }
    puts("    )\n    _describe command zoe_commands\n    return\nfi\n"
         "shift words\n((CURRENT--))\ncase $words[1] in");
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf("%s)\n    _arguments -S \\\n", (*command)->name);
        for_each_flag(*command, put_zsh_flag);
        printf("        '%s' ;;\n",
               (*command)->launches_program ? "*::program:_normal" : "*:file:_files");
    }
    puts("esac");
}

static void put_fish_flag(const zoe_command *command, const zoe_flag *flag) {
    printf("complete -c zoe -n '__fish_seen_subcommand_from %s' -l %s", command->name, flag->name);
    if (flag->short_name) {
        printf(" -s %c", flag->short_name);
    }
    if (has_path_value(flag)) {
        fputs(" -r", stdout);
    } else if (!flag->enabled) {
        fputs(" -x -a '", stdout);
        put_choices(flag);
        putchar('\'');
    }
    fputs(" -d '", stdout);
    put_quoted(flag->help, "\\");
    puts("'");
}

void zoe_print_fish_completion(void) {
    for (const zoe_command *const *command = zoe_commands; *command; command++) {
        printf("complete -c zoe -n __fish_use_subcommand -f -a %s -d '", (*command)->name);
        put_quoted((*command)->summary, "\\");
        puts("'");
        for_each_flag(*command, put_fish_flag);
    }
}
