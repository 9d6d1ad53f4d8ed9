#include "tool/capture/trim/clipped_details.h"

#include <string.h>

/* Past this many bytes, a zone's texts are dropped, and each other record replaces the last of its
 * type. */
static constexpr size_t MAX_ZONE_BYTES = (size_t)1 << 20;

typedef struct detail {
    uint32_t type;
    uint64_t fields[ZOE_SLICE_FIELDS];
    size_t text_size;
} detail;

typedef struct zoe_found_details {
    ZOE_ARRAY(detail) records;
    zoe_buffer texts; /* concatenated */
} zoe_found_details;

static zoe_found_details *get_found_details(const zoe_clipped_details *details, uint64_t key) {
    uint64_t number = zoe_map_get(&details->zones, key);
    return number ? &details->found.items[number - 1] : nullptr;
}

void zoe_clipped_details_request(zoe_clipped_details *details, uint64_t key) {
    details->failed |= !zoe_map_get(&details->zones, key) &&
                       !(zoe_array_push(&details->found, (zoe_found_details){0}) &&
                         zoe_map_put(&details->zones, key, details->found.count));
}

static void store_detail(void *context, uint64_t key, [[maybe_unused]] const zoe_run *run,
                         const zoe_record *record) {
    zoe_clipped_details *details = context;
    zoe_found_details *found = get_found_details(details, key);
    bool is_text = record->type == ZOE_RECORD_ZONE_TEXT;
    bool is_full = found->texts.count + found->records.count * sizeof(detail) > MAX_ZONE_BYTES;
    detail stored = {record->type, .text_size = is_text ? record->text.size : 0};
    memcpy(stored.fields, record->fields, sizeof stored.fields);
    if (is_full && is_text) {
        return;
    }
    for (size_t i = found->records.count; is_full && i-- > 0;) {
        if (found->records.items[i].type == stored.type) {
            found->records.items[i] = stored;
            return;
        }
    }
    zoe_put_bytes(&found->texts, (zoe_slice){record->text.data, stored.text_size});
    details->failed |= found->texts.failed || !zoe_array_push(&found->records, stored);
}

static void store_earlier_detail(void *context, uint64_t key, const zoe_run *run,
                                 const zoe_record *record) {
    if (run->end_ns < ((const zoe_clipped_details *)context)->boundary_ns) {
        store_detail(context, key, run, record);
    }
}

static void request_open_zones(zoe_clipped_details *details, uint32_t stream,
                               const zoe_directory *directory) {
    for (size_t i = 0; directory && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        for (uint32_t depth = 0; run->end_ns < details->boundary_ns && depth < run->after_count;
             depth++) {
            int64_t start_ns = directory->open.items[run->after_first + depth].start_ns;
            zoe_clipped_details_request(details,
                                        zoe_make_zone_key(stream, run->thread, depth, start_ns));
            details->earliest_ns = ZOE_MIN(details->earliest_ns, start_ns);
        }
    }
}

/* Searches the chunks of `iterator` that begin after `after_ns`, and frees `iterator`. */
static void search_chunks(const zoe_detail_search *search, zoe_chunk_iterator iterator,
                          int64_t after_ns) {
    zoe_chunk_loader loader = {0};
    for (zoe_chunk_entry entry;
         search->zones->count > 0 && zoe_chunk_iterator_next(&iterator, &entry);) {
        if (entry.start_ns > after_ns) {
            zoe_search_details(search, &iterator, &entry, &loader);
        }
    }
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
}

void zoe_clipped_details_find_earlier(zoe_clipped_details *details, const zoe_capture *capture,
                                      uint32_t stream, int64_t start_ns) {
    details->earliest_ns = details->boundary_ns = start_ns;
    if (!(capture->streams.items[stream].record_types & ZOE_DETAIL_RECORDS)) {
        return;
    }
    zoe_directory open_zones = {0};
    details->failed |= !zoe_capture_find_open_zones(capture, stream, start_ns, &open_zones);
    request_open_zones(details, stream, &open_zones);
    zoe_directory_free(&open_zones);
    zoe_chunk_iterator boundary_iterator = {capture, stream, start_ns, start_ns + 1};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&boundary_iterator, &entry);) {
        request_open_zones(details, stream, zoe_chunk_iterator_get_directory(&boundary_iterator));
    }
    zoe_chunk_iterator_free(&boundary_iterator);
    search_chunks(&(zoe_detail_search){&details->zones, store_earlier_detail, details},
                  (zoe_chunk_iterator){capture, stream, details->earliest_ns, start_ns + 1}, -1);
}

void zoe_clipped_details_find_later(zoe_clipped_details *details, const zoe_capture *capture,
                                    uint32_t stream, int64_t end_ns) {
    details->boundary_ns = end_ns;
    if (capture->streams.items[stream].record_types & ZOE_DETAIL_RECORDS) {
        search_chunks(&(zoe_detail_search){&details->zones, store_detail, details},
                      (zoe_chunk_iterator){capture, stream, end_ns}, end_ns);
    }
}

bool zoe_clipped_details_has_zone(const zoe_clipped_details *details, uint64_t key) {
    const zoe_found_details *found = get_found_details(details, key);
    return found && found->records.count > 0;
}

void zoe_clipped_details_write(const zoe_clipped_details *details, uint64_t key,
                               zoe_encoder *encoder, zoe_encoder_thread *encoder_thread) {
    const zoe_found_details *found = get_found_details(details, key);
    if (!found) {
        return;
    }
    zoe_cursor texts = zoe_cursor_from_slice(zoe_buffer_to_slice(&found->texts));
    for (size_t i = 0; i < found->records.count; i++) {
        const detail *record = &found->records.items[i];
        zoe_encoder_add_record(encoder, encoder_thread, (uint64_t)details->boundary_ns,
                               record->type, record->fields, ZOE_SLICE_FIELDS,
                               zoe_get_bytes(&texts, record->text_size));
    }
}

void zoe_clipped_details_free(zoe_clipped_details *details) {
    for (size_t i = 0; i < details->found.count; i++) {
        zoe_array_free(&details->found.items[i].records);
        zoe_array_free(&details->found.items[i].texts);
    }
    zoe_array_free(&details->found);
    zoe_map_free(&details->zones);
}
