/* Errors of the zoe command. Their form is "CAUSE; REMEDY", as in "a.zoe already exists; choose
 * another name, or replace it with --force". */
#ifndef ZOE_CLI_ERROR_H
#define ZOE_CLI_ERROR_H

#include "core/os/log.h"

#define ZOE_EXIT_ERROR 2

/* Logs one line and evaluates to the exit status: `return ZOE_FAIL(...)`. */
#define ZOE_FAIL(...) (zoe_log(__VA_ARGS__), ZOE_EXIT_ERROR)

#endif
