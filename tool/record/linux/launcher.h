/* The launcher's diagnostics. For zoe's main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_LAUNCHER_H
#define ZOE_TOOL_RECORD_LINUX_LAUNCHER_H

#include "tool/record/launcher.h"

/* Logs a warning if an option needs injection, and the executable `program` does not allow it. */
void zoe_launcher_warn_if_not_injectable(const char *program);
/* Logs why exec failed with the errno value `error`. Returns the exit status that a shell would. */
int zoe_explain_launch_error(const char *program, int error);
/* Logs a warning if --track was given, and the finished capture at `path` has no tracked function.
 */
void zoe_launcher_check_capture(const char *path);
/* Logs the likely reasons why `program` sent no events. */
void zoe_explain_missing_events(const char *program);

#endif
