#include "tool/cli/output.h"

#include <string.h>

#include "core/os/assert.h"
#include "core/os/file.h"
#include "core/os/file_access.h"
#include "core/os/log.h"
#include "core/os/output_file.h"

static const zoe_output *volatile open_output;

static const char *get_remedy(zoe_os_error error) {
    switch (error) {
    case ZOE_OS_ERROR_NO_DISK_SPACE:
    case ZOE_OS_ERROR_QUOTA_EXCEEDED:
        return "free some space, or write to another disk";
    case ZOE_OS_ERROR_FILE_TOO_LARGE:
        return "raise the limit on file size (ulimit -f), or write to another disk";
    case ZOE_OS_ERROR_NOT_FOUND:
        return "create its directory, or choose another path";
    default:
        return zoe_os_is_missing_reader_error(error)
                   ? "start a reader of the pipe, or write to a file"
                   : "choose another path";
    }
}

void zoe_log_write_error(const char *path, zoe_os_error error) {
    if (error == ZOE_OS_ERROR_EXISTS) {
        zoe_log("%s already exists; choose another name, or replace it with --force", path);
    } else if (error == ZOE_OS_ERROR_BUSY) {
        zoe_log("%s is being written by another program; choose another name", path);
    } else {
        zoe_log("cannot write %s: %s; %s", path, zoe_os_describe_error(error), get_remedy(error));
    }
}

static void remove_partial_files(const zoe_output *output) {
    if (output->temporary_path) {
        zoe_os_remove(output->temporary_path);
    }
    if (output->created) {
        zoe_os_remove(output->target ? output->target : output->path);
    }
}

static void clean_up_open_output(void) {
    if (open_output) {
        remove_partial_files(open_output);
    }
}

static FILE *open_path(zoe_output *output, bool force) {
    zoe_file_status status;
    bool exists = zoe_os_get_path_status(output->path, &status);
    if (exists && status.kind != ZOE_FILE_KIND_REGULAR) {
        return zoe_os_open_special_file(output->path);
    }
    output->lock_handle = zoe_os_create_capture(output->path, false);
    if (!zoe_is_valid_handle(output->lock_handle) &&
        !(zoe_os_get_last_error() == ZOE_OS_ERROR_EXISTS && force)) {
        return nullptr;
    }
    output->created = !exists;
    output->target = zoe_os_resolve_path(output->path);
    if (!output->target) {
        return nullptr;
    }
    return zoe_os_open_stream(zoe_os_create_sibling_file(output->target, &output->temporary_path),
                              "w");
}

bool zoe_output_open(zoe_output *output, const char *path, bool force) {
    ZOE_ASSERT(!open_output);
    *output = (zoe_output){.path = path, .lock_handle = ZOE_NO_HANDLE};
    if (!path || strcmp(path, "-") == 0) {
        output->file = stdout;
        output->path = "the standard output";
        return true;
    }
    output->file = open_path(output, force);
    if (!output->file) {
        zoe_log_write_error(path, zoe_os_get_last_error());
        zoe_output_discard(output);
        return false;
    }
    open_output = output;
    zoe_os_set_termination_cleanup(clean_up_open_output);
    return true;
}

bool zoe_output_is_distinct_from_input(const char *path, const char *input) {
    zoe_file_status target, source;
    if (path && zoe_os_get_path_status(path, &target) && zoe_os_get_path_status(input, &source) &&
        source.kind == ZOE_FILE_KIND_REGULAR && target.volume == source.volume &&
        target.index == source.index) {
        zoe_log("%s is the input, and would be overwritten; choose another name", path);
        return false;
    }
    return true;
}

static void release_output(zoe_output *output) {
    open_output = nullptr;
    free(output->target);
    free(output->temporary_path);
    zoe_os_close(output->lock_handle);
    *output = (zoe_output){.lock_handle = ZOE_NO_HANDLE};
}

bool zoe_output_close(zoe_output *output) {
    bool ok = fflush(output->file) == 0 && !ferror(output->file);
    if (ok && output->file != stdout) {
        ok = fclose(output->file) == 0;
        output->file = nullptr;
    }
    if (ok &&
        (!output->temporary_path || zoe_os_replace_file(output->temporary_path, output->target))) {
        release_output(output);
        return true;
    }
    zoe_log_write_error(output->path, zoe_os_get_last_io_error());
    zoe_output_discard(output);
    return false;
}

void zoe_output_discard(zoe_output *output) {
    if (output->file && output->file != stdout) {
        fclose(output->file);
    }
    remove_partial_files(output);
    release_output(output);
}
