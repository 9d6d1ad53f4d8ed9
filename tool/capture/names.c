/* Assigns each distinct site name one index for the whole capture. */
#include "tool/capture/file.h"

static uint32_t intern_name(zoe_capture *capture, const char *name) {
    zoe_map *index_by_hash = &capture->file->name_by_hash;
    uint64_t key = zoe_hash_text(0, zoe_slice_from_text(name, SIZE_MAX));
    for (uint32_t index; (index = (uint32_t)zoe_map_get(index_by_hash, key)); key++) {
        if (strcmp(capture->names.items[index], name) == 0) {
            return index;
        }
    }
    bool added = zoe_array_push(&capture->names, name) &&
                 zoe_map_put(index_by_hash, key, capture->names.count - 1);
    capture->file->out_of_memory |= !added;
    return added ? (uint32_t)capture->names.count - 1 : 0;
}

void zoe_names_update(zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    if (capture->names.count && file->indexed_name_bytes == file->name_bytes) {
        return;
    }
    file->indexed_name_bytes = file->name_bytes;
    file->out_of_memory |= !capture->names.count && !zoe_array_push(&capture->names, "");
    for (size_t i = 0; !file->out_of_memory && i < capture->streams.count; i++) {
        zoe_capture_stream *stream = &capture->streams.items[i];
        file->out_of_memory =
            !zoe_array_resize(&stream->site_names, stream->dictionary.entries.count);
        for (uint32_t id = 1; id < stream->site_names.count; id++) {
            const zoe_definition *site =
                zoe_dictionary_get(&stream->dictionary, id, ZOE_DEFINITION_SITE);
            if (!stream->site_names.items[id] && *site->text) {
                stream->site_names.items[id] = intern_name(capture, site->text);
            }
        }
    }
    if (file->mode == ZOE_CAPTURE_STATIC) {
        zoe_map_free(&file->name_by_hash);
    }
}

uint32_t zoe_capture_find_name(const zoe_capture *capture, const char *name) {
    for (uint32_t index = 0; index < capture->names.count; index++) {
        if (strcmp(capture->names.items[index], name) == 0) {
            return index;
        }
    }
    return ZOE_NO_NAME;
}
