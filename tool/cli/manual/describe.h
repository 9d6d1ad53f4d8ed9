/* Each of these prints one description of all the commands to stdout. */
#ifndef ZOE_TOOL_CLI_MANUAL_DESCRIBE_H
#define ZOE_TOOL_CLI_MANUAL_DESCRIBE_H

void zoe_print_man_page(void);
void zoe_print_bash_completion(void);
void zoe_print_zsh_completion(void);
void zoe_print_fish_completion(void);

#endif
