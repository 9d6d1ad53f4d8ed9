#include "core/server/output.h"

#include <stdio.h>
#include <string.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/process.h"

#define SUFFIX ".zoe"
constexpr unsigned MAX_RENAMES = 10000;

static bool is_path_in_use(void) {
    zoe_os_error error = zoe_os_get_last_error();
    return error == ZOE_OS_ERROR_EXISTS || error == ZOE_OS_ERROR_BUSY;
}

static zoe_handle create_renamed_file(zoe_capture_output *output, const char *path) {
    size_t length = strlen(path), suffix_length = strlen(SUFFIX);
    int stem_length = (int)(length > suffix_length && !strcmp(path + length - suffix_length, SUFFIX)
                                ? length - suffix_length
                                : length);
    zoe_handle handle = ZOE_NO_HANDLE;
    zoe_os_set_last_error(ZOE_OS_ERROR_EXISTS);
    for (unsigned attempt = 0;
         attempt < MAX_RENAMES && !zoe_is_valid_handle(handle) && is_path_in_use(); attempt++) {
        /* A precision of 0 prints nothing for the first attempt. */
        snprintf(output->path, sizeof output->path, "%.*s.%u%s%.0u" SUFFIX, stem_length, path,
                 zoe_os_get_process_id(), attempt ? "-" : "", attempt);
        handle = zoe_os_create_capture(output->path, false);
    }
    return handle;
}

static zoe_handle create_file(zoe_capture_output *output, const char *path,
                              zoe_if_exists if_exists) {
    snprintf(output->path, sizeof output->path, "%s", path);
    if (if_exists == ZOE_ALWAYS_RENAME) {
        return create_renamed_file(output, path);
    }
    zoe_handle handle = zoe_os_create_capture(path, if_exists == ZOE_IF_EXISTS_REPLACE);
    if (zoe_is_valid_handle(handle) || if_exists == ZOE_IF_EXISTS_FAIL || !is_path_in_use()) {
        return handle;
    }
    /* A file that is being written most likely belongs to a parent process, which needs no message.
     */
    bool should_log =
        zoe_os_get_last_error() == ZOE_OS_ERROR_EXISTS && if_exists != ZOE_IF_EXISTS_RENAME_QUIETLY;
    handle = create_renamed_file(output, path);
    if (zoe_is_valid_handle(handle) && should_log) {
        zoe_log("%s exists, so this capture goes to %s; set ZOE_OVERWRITE=1 to replace it", path,
                output->path);
    }
    return handle;
}

bool zoe_capture_output_create(zoe_capture_output *output, const char *path,
                               zoe_if_exists if_exists) {
    *output = (zoe_capture_output){output->is_quiet, output->progress};
    output->handle = create_file(output, path, if_exists);
    output->was_created = zoe_is_valid_handle(output->handle);
    output->writer = output->was_created ? zoe_writer_create(output->handle) : nullptr;
    if (!output->writer && !output->is_quiet) {
        zoe_log("cannot write %s: %s; choose %s", output->path, zoe_os_describe_last_error(),
                is_path_in_use() ? "another name" : "a writable directory with free space");
    }
    if (!output->writer) {
        zoe_os_close(output->handle);
    }
    return output->writer;
}

bool zoe_capture_output_finish(zoe_capture_output *output) {
    if (!output->writer) {
        return false;
    }
    bool is_complete = zoe_writer_finish(output->writer);
    if (!is_complete && !output->is_quiet) {
        zoe_log("cannot write any more of %s: %s; the chunks so far are intact; free some space or "
                "choose another path",
                output->path, zoe_os_describe_last_error());
    } else if (!output->has_end && !output->is_quiet) {
        zoe_log("cannot write %s: %s; its END chunk is missing; raise the memory limit",
                output->path, zoe_os_describe_error(ZOE_OS_ERROR_NO_MEMORY));
    }
    output->writer = nullptr;
    zoe_os_close(output->handle);
    zoe_array_free(&output->chunk);
    return is_complete && output->has_end;
}

bool zoe_capture_output_write(zoe_capture_output *output, zoe_slice chunks) {
    zoe_chunk chunk;
    while (output->writer && zoe_chunk_parse(chunks, &chunk) == ZOE_CHUNK_OK) {
        chunks = (zoe_slice){chunks.data + chunk.bytes.size, chunks.size - chunk.bytes.size};
        output->has_end |= chunk.header.type == ZOE_CHUNK_END;
        if (!zoe_writer_add(output->writer, &chunk)) {
            zoe_capture_output_finish(output);
        }
        if (output->progress) {
            atomic_fetch_add(output->progress, 1);
        }
    }
    return output->writer;
}

bool zoe_capture_output_write_pending(zoe_capture_output *output, zoe_chunk_history *history) {
    zoe_buffer_clear(&output->chunk);
    while (output->writer &&
           zoe_chunk_history_read_next(history, &output->cursor, &output->chunk)) {
        zoe_capture_output_write(output, zoe_buffer_to_slice(&output->chunk));
        zoe_buffer_clear(&output->chunk);
    }
    return output->writer;
}
