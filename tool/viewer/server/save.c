#include "tool/viewer/server/save.h"

#include "core/os/file.h"
#include "core/os/file_access.h"
#include "tool/capture/scratch.h"
#include "tool/cli/output.h"
#include "tool/record/recording.h"

/* False at the end of the complete chunks, or on a failure, which sets the last error. */
static bool read_chunk(zoe_handle handle, uint64_t offset, zoe_buffer *bytes, zoe_chunk *chunk) {
    zoe_chunk_status status = ZOE_CHUNK_INCOMPLETE;
    for (size_t size = ZOE_CHUNK_HEADER_SIZE; status == ZOE_CHUNK_INCOMPLETE;
         size = chunk->bytes.size) {
        if (!zoe_array_reserve(bytes, size) ||
            zoe_os_read_at(handle, offset, bytes->items, size) != size) {
            return false;
        }
        status = zoe_chunk_parse((zoe_slice){bytes->items, size}, chunk);
    }
    return status == ZOE_CHUNK_OK;
}

static void copy_streams(zoe_handle source, uint64_t size, zoe_recording *recording) {
    zoe_buffer bytes = {0};
    zoe_chunk chunk;
    for (uint64_t offset = 0; offset < size && !recording->failed; offset += chunk.bytes.size) {
        zoe_os_set_last_error(ZOE_OS_ERROR_NONE);
        if (!read_chunk(source, offset, &bytes, &chunk)) {
            if (zoe_os_get_last_error() != ZOE_OS_ERROR_NONE) {
                zoe_recording_fail(recording, zoe_os_get_last_error());
            }
            break;
        }
        if (chunk.header.type != ZOE_CHUNK_FILE && chunk.header.type != ZOE_CHUNK_INDEX) {
            zoe_recording_add(recording, &chunk);
        }
    }
    while (recording->open.count > 0 && !recording->failed) {
        zoe_recording_detach(recording, recording->open.items[0].id);
    }
    zoe_array_free(&bytes);
}

zoe_handle zoe_viewer_save(zoe_viewer *viewer, uint64_t *size) {
    zoe_rwlock_lock_shared(viewer->lock);
    zoe_handle source = zoe_os_open_random_access(viewer->input.path);
    uint64_t source_size = viewer->input.size;
    zoe_rwlock_unlock_shared(viewer->lock);

    zoe_handle copy = zoe_is_valid_handle(source) ? zoe_scratch_create() : ZOE_NO_HANDLE;
    zoe_recording recording;
    bool saved = false;
    if (!zoe_is_valid_handle(copy)) {
        zoe_log_write_error(zoe_scratch_get_directory(), zoe_os_get_last_error());
    } else if (zoe_recording_open(&recording, zoe_os_get_handle_path(copy).text, nullptr, false)) {
        copy_streams(source, source_size, &recording);
        saved = zoe_recording_close(&recording);
        *size = recording.bytes;
    }
    zoe_os_close(source);
    if (!saved) {
        zoe_os_close(copy);
    }
    return saved ? copy : ZOE_NO_HANDLE;
}
