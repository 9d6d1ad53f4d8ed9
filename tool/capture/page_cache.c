/* Reads and caches index pages. A short query iterates over the same one or two many times. */
#include "tool/capture/file.h"

static constexpr size_t MAX_CACHED_SECTION_BYTES = 640 << 10;
static constexpr size_t MAX_CACHED_OPEN_ZONES = 32768;

static bool decompress_section(const zoe_capture_file *file, size_t page, unsigned section,
                               zoe_codec *codec, zoe_buffer *bytes) {
    const zoe_index_page *descriptor = &file->pages.items[page];
    zoe_slice slice = {descriptor->rebuilt, descriptor->size};
    if (!descriptor->rebuilt) {
        zoe_file_read(file, descriptor->offset, descriptor->size, bytes);
        slice = zoe_buffer_to_slice(bytes);
    }
    zoe_chunk chunk;
    return zoe_chunk_parse(slice, &chunk) == ZOE_CHUNK_OK &&
           zoe_chunk_read(codec, &chunk, section, &codec->scratch);
}

static bool copy_cached_section(zoe_capture_file *file, uint64_t key, zoe_buffer *out) {
    bool found = false;
    zoe_mutex_lock(&file->cache_lock);
    for (size_t i = 0; !found && i < ZOE_CACHED_SECTIONS; i++) {
        if (file->sections[i].key == key) {
            zoe_buffer_clear(out);
            zoe_put_bytes(out, zoe_buffer_to_slice(&file->sections[i].bytes));
            found = !out->failed;
        }
    }
    zoe_mutex_unlock(&file->cache_lock);
    return found;
}

static void cache_section(zoe_capture_file *file, uint64_t key, zoe_slice bytes) {
    zoe_mutex_lock(&file->cache_lock);
    zoe_cached_section *cached = &file->sections[file->oldest_section++ % ZOE_CACHED_SECTIONS];
    zoe_buffer_clear(&cached->bytes);
    zoe_put_bytes(&cached->bytes, bytes);
    cached->key = cached->bytes.failed ? 0 : key;
    zoe_mutex_unlock(&file->cache_lock);
}

bool zoe_page_read(zoe_capture_file *file, size_t page, unsigned section, zoe_codec *codec,
                   zoe_buffer *bytes) {
    uint64_t key = 1 + page * ZOE_INDEX_SECTIONS + section;
    if (copy_cached_section(file, key, &codec->scratch)) {
        return true;
    }
    bool intact = decompress_section(file, page, section, codec, bytes);
    if (intact && section < ZOE_INDEX_STATE && codec->scratch.count <= MAX_CACHED_SECTION_BYTES) {
        cache_section(file, key, zoe_buffer_to_slice(&codec->scratch));
    }
    return intact;
}

zoe_indexer *zoe_page_resume_indexer(zoe_capture_file *file, size_t page_count) {
    zoe_indexer *indexer = zoe_indexer_create();
    zoe_codec codec = {0};
    zoe_buffer bytes = {0};
    if (indexer && page_count > 0 &&
        zoe_page_read(file, page_count - 1, ZOE_INDEX_STATE, &codec, &bytes) &&
        (!zoe_indexer_resume(indexer, zoe_buffer_to_slice(&codec.scratch)) ||
         (zoe_page_read(file, page_count - 1, ZOE_INDEX_WINDOWS, &codec, &bytes) &&
          !zoe_indexer_resume_windows(indexer, zoe_buffer_to_slice(&codec.scratch))))) {
        zoe_indexer_destroy(indexer);
        indexer = zoe_indexer_create();
    }
    zoe_codec_free(&codec);
    zoe_array_free(&bytes);
    return indexer;
}

static const zoe_thread_table *find_cached_threads(const zoe_index_page *page, uint64_t stream_id) {
    for (size_t i = 0; i < page->open.count; i++) {
        if (page->open.items[i].stream_id == stream_id) {
            return &page->open.items[i].threads;
        }
    }
    return nullptr;
}

static size_t count_open_zones(const zoe_thread_table *threads) {
    size_t count = 1;
    for (size_t i = 0; i < threads->count; i++) {
        count += 1 + threads->items[i].open.count;
    }
    return count;
}

/* A page's state also has every frame that is not final, so it is slow to read for each query. */
static bool read_open_threads(zoe_capture_file *file, size_t page, uint64_t stream_id,
                              zoe_thread_table *threads) {
    zoe_indexer *indexer = zoe_page_resume_indexer(file, page + 1);
    const zoe_thread_table *found = indexer ? zoe_indexer_get_threads(indexer, stream_id) : nullptr;
    bool ok = indexer && (!found || zoe_threads_merge(threads, found));
    zoe_indexer_destroy(indexer);
    zoe_page_threads copy = {stream_id};
    size_t zone_count = count_open_zones(threads);
    if (ok && file->cached_open_zones + zone_count <= MAX_CACHED_OPEN_ZONES &&
        zoe_threads_merge(&copy.threads, threads) &&
        zoe_array_push(&file->pages.items[page].open, copy)) {
        file->cached_open_zones += zone_count;
    } else {
        zoe_threads_free(&copy.threads);
    }
    return ok;
}

bool zoe_page_find_open_threads(zoe_capture_file *file, size_t page, uint64_t stream_id,
                                zoe_thread_table *threads) {
    zoe_mutex_lock(&file->open_lock);
    const zoe_thread_table *cached = find_cached_threads(&file->pages.items[page], stream_id);
    bool ok = cached ? zoe_threads_merge(threads, cached)
                     : read_open_threads(file, page, stream_id, threads);
    zoe_mutex_unlock(&file->open_lock);
    return ok;
}

void zoe_page_evict(zoe_capture_file *file, zoe_index_page *page) {
    for (size_t i = 0; i < page->open.count; i++) {
        file->cached_open_zones -= count_open_zones(&page->open.items[i].threads);
        zoe_threads_free(&page->open.items[i].threads);
    }
    zoe_array_free(&page->open);
    zoe_evict_cached_frames(file);
    for (size_t i = 0; i < ZOE_CACHED_SECTIONS; i++) {
        zoe_array_free(&file->sections[i].bytes);
        file->sections[i].key = 0;
    }
}
