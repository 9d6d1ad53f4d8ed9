/* Files that commands write. These functions log their own errors. Call them from the main
 * thread. */
#ifndef ZOE_CLI_OUTPUT_H
#define ZOE_CLI_OUTPUT_H

#include <stdio.h>

#include "core/os/error.h"
#include "core/os/handle.h"
#include "tool/cli/command.h"

/* The row that every command which writes a file has in its table. */
#define ZOE_FORCE_FLAG(destination) \
    {"force", 'f', nullptr, "replace the output file if it exists", .enabled = (destination)}

/* Writes go to a temporary file, which is renamed to `target` once it is complete. So a command
 * that fails or is interrupted leaves the old file unchanged, even when that is also its input. */
typedef struct zoe_output {
    FILE *file; /* write here, or to its handle, but not to both */
    const char *path;
    char *target; /* `path` with links followed; nullptr for stdout, a pipe or a device */
    char *temporary_path;
    zoe_handle lock_handle; /* locks out other writers of `path` */
    bool created;
} zoe_output;

/* A `path` of nullptr or "-" is stdout. A non-empty file is rejected unless `force` is true. `path`
 * must stay valid until the output is closed, and only one output may be open at a time. */
bool zoe_output_open(zoe_output *output, const char *path, bool force);
/* Commits the file. False if any write to `file` failed. */
[[nodiscard]] bool zoe_output_close(zoe_output *output);
/* Removes the partial output, and logs nothing. */
void zoe_output_discard(zoe_output *output);

/* False if `path`, which may be nullptr, is the same file as `input`. Conversions are lossy, so not
 * even --force may replace the input. */
bool zoe_output_is_distinct_from_input(const char *path, const char *input);

/* Logs the cause and the remedy of a failure to create or write `path`. */
void zoe_log_write_error(const char *path, zoe_os_error error);

#endif
