/* Starts the launched program with the process state that zoe itself was started with. */
#ifndef ZOE_TOOL_RECORD_LINUX_SPAWN_H
#define ZOE_TOOL_RECORD_LINUX_SPAWN_H

#include "tool/record/linux/recorder.h"

/* Opens `recorder->tree`, then forks and executes `command` with execvp. Returns 0 and sets `pid`,
 * or returns an errno value. */
int zoe_spawn_program(zoe_recorder *recorder, char **command, pid_t *pid);
/* After the spawn: closes zoe's copies of the descriptors that the program inherited, except
 * stderr, so that a pipe's reader gets end-of-file when the program closes it. */
void zoe_close_inherited_descriptors(void);

#endif
