/* Loads chunks. The passes of a short query read the same few, so the most recent are cached
 * decoded. */
#include "tool/capture/file.h"

static void swap_loaders(zoe_chunk_loader *a, zoe_chunk_loader *b) {
    zoe_chunk_loader temporary = *a;
    *a = *b;
    *b = temporary;
}

/* Swaps `loader` for a cached one that holds `chunk_key`. On a miss, an empty `loader` reuses the
 * oldest one's buffers. */
static void acquire_cached_loader(zoe_capture_file *file, uint64_t chunk_key,
                                  zoe_chunk_loader *loader) {
    zoe_mutex_lock(&file->cache_lock);
    for (size_t i = 0; i < ZOE_CACHED_LOADERS && loader->chunk_key != chunk_key; i++) {
        if (file->loaders[i].chunk_key == chunk_key) {
            swap_loaders(&file->loaders[i], loader);
        }
    }
    if (!loader->bytes.items && file->loaders[0].bytes.items) {
        swap_loaders(&file->loaders[0], loader);
    }
    zoe_mutex_unlock(&file->cache_lock);
}

void zoe_capture_cache_loader(const zoe_capture *capture, zoe_chunk_loader *loader) {
    zoe_capture_file *file = capture->file;
    if (loader->chunk_key) {
        zoe_mutex_lock(&file->cache_lock);
        size_t evicted_index = 0; /* an empty slot, or else the oldest */
        for (size_t i = 0; i < ZOE_CACHED_LOADERS; i++) {
            evicted_index = file->loaders[i].bytes.items ? evicted_index : i;
        }
        for (size_t i = ZOE_CACHED_LOADERS; i-- > evicted_index;) {
            swap_loaders(&file->loaders[i], loader);
        }
        zoe_mutex_unlock(&file->cache_lock);
    }
    zoe_chunk_loader_free(loader);
}

void zoe_capture_free_cached_loaders(const zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    zoe_mutex_lock(&file->cache_lock);
    for (size_t i = 0; i < ZOE_CACHED_LOADERS; i++) {
        zoe_chunk_loader_free(&file->loaders[i]);
    }
    zoe_mutex_unlock(&file->cache_lock);
}

static bool open_chunk(zoe_capture_file *file, const zoe_chunk_entry *entry,
                       zoe_chunk_loader *loader) {
    uint64_t chunk_key = entry->offset + 1;
    acquire_cached_loader(file, chunk_key, loader);
    if (loader->chunk_key != chunk_key) {
        zoe_chunk chunk;
        zoe_file_read(file, entry->offset, entry->size, &loader->bytes);
        bool opened =
            zoe_chunk_parse(zoe_buffer_to_slice(&loader->bytes), &chunk) == ZOE_CHUNK_OK &&
            chunk.header.type == ZOE_CHUNK_EVENTS && zoe_events_open(&loader->events, &chunk);
        loader->chunk_key = opened ? chunk_key : 0;
    }
    return loader->chunk_key;
}

bool zoe_capture_load(const zoe_capture *capture, const zoe_chunk_entry *entry, unsigned parts,
                      zoe_chunk_loader *loader) {
    zoe_events *events = &loader->events;
    bool intact = open_chunk(capture->file, entry, loader) &&
                  events->chunk.header.stream == capture->streams.items[entry->stream].id &&
                  events->chunk.header.sequence == entry->sequence &&
                  (!(parts & ZOE_LOAD_RECORDS) || zoe_events_load(events, ZOE_SECTION_RECORDS)) &&
                  (!(parts & ZOE_LOAD_ZONES) || zoe_events_ensure_zones(events));
    if (!intact) {
        zoe_capture_count_damage(capture, entry);
    }
    return intact;
}

void zoe_capture_count_damage(const zoe_capture *capture, const zoe_chunk_entry *entry) {
    zoe_file_count_damage(capture->file, entry->offset, entry->size, entry->events);
}

void zoe_chunk_loader_free(zoe_chunk_loader *loader) {
    zoe_events_free(&loader->events);
    zoe_array_free(&loader->bytes);
    *loader = (zoe_chunk_loader){0};
}
