/* The injection into programs that `zoe record` and `zoe run` start. For zoe's main thread. */
#ifndef ZOE_RECORD_LAUNCHER_H
#define ZOE_RECORD_LAUNCHER_H

#include "tool/cli/command.h"

/* The flags that configure the functions below. */
extern const zoe_flag zoe_launcher_flags[];
/* Whether any of them was given. */
bool zoe_launcher_has_flags(void);

/* Sets this process's environment for a program to inherit. False, after logging, if the flags
 * conflict or a library that they need is missing. */
[[nodiscard]] bool zoe_launcher_prepare(void);
/* Replaces this process with `command`, a null-terminated argument list. It returns only on
 * failure, after logging it, with the exit status that a shell would use. */
int zoe_launcher_exec_command(char **command);

#endif
