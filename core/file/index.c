#include "core/file/index.h"

#include <stdckdint.h>

#include "core/format/definitions.h"
#include "core/frames/table.h"

static uint64_t get_count(zoe_cursor *cursor) {
    return zoe_get_bounded(cursor, INT64_MAX);
}

static void put_range(zoe_buffer *out, int64_t base_ns, int64_t start_ns, int64_t end_ns) {
    zoe_put_time_delta(out, &base_ns, start_ns);
    zoe_put_time_delta(out, &base_ns, end_ns);
}

static void get_range(zoe_cursor *cursor, int64_t base_ns, int64_t *start_ns, int64_t *end_ns) {
    *start_ns = zoe_get_time_delta(cursor, &base_ns);
    *end_ns = zoe_get_time_delta(cursor, &base_ns);
    cursor->failed |= *end_ns < *start_ns;
}

enum {
    PAGE_IS_LAST = 1,
    PAGE_HAS_WINDOWS = 2
};

void zoe_page_link_write(const zoe_page_link *link, zoe_buffer *out) {
    zoe_put_varint(out, link->offset);
    zoe_put_varint(out, link->previous_offset);
    zoe_put_varint(out, link->start_offset);
    zoe_put_varint(out, (link->is_last ? PAGE_IS_LAST : 0u) |
                            (link->has_windows ? PAGE_HAS_WINDOWS : 0u));
}

zoe_page_link zoe_page_link_read(zoe_cursor *cursor) {
    zoe_page_link link = {.offset = get_count(cursor)};
    link.previous_offset = get_count(cursor);
    link.start_offset = get_count(cursor);
    uint64_t flags = zoe_get_varint(cursor);
    link.is_last = flags & PAGE_IS_LAST;
    link.has_windows = flags & PAGE_HAS_WINDOWS;
    cursor->failed |= link.previous_offset > link.start_offset || link.start_offset > link.offset;
    return link;
}

void zoe_stream_totals_write(const zoe_stream_totals *totals, zoe_buffer *out) {
    zoe_put_varint(out, totals->next_sequence);
    zoe_put_varint(out, totals->next_event);
    zoe_put_varint(out, totals->events);
    zoe_put_varint(out, totals->zones);
    zoe_put_varint(out, totals->record_types);
    put_range(out, 0, totals->start_ns, totals->end_ns);
}

zoe_stream_totals zoe_stream_totals_read(zoe_cursor *cursor) {
    zoe_stream_totals totals = {.next_sequence = zoe_get_varint(cursor)};
    totals.next_event = zoe_get_varint(cursor);
    totals.events = get_count(cursor);
    totals.zones = get_count(cursor);
    totals.record_types = zoe_get_varint(cursor);
    get_range(cursor, 0, &totals.start_ns, &totals.end_ns);
    return totals;
}

void zoe_stream_page_write(const zoe_stream_page *page, zoe_buffer *out) {
    zoe_put_varint(out, page->id);
    zoe_put_varint(out, page->first_event);
    zoe_stream_totals_write(&page->totals, out);
    put_range(out, 0, page->start_ns, page->end_ns);
    zoe_put_varint(out, page->gaps.count);
    for (size_t i = 0; i < page->gaps.count; i++) {
        const zoe_gap *gap = &page->gaps.items[i];
        zoe_put_varint(out, gap->kind);
        zoe_put_varint(out, gap->sequence);
        zoe_put_varint(out, gap->events);
        put_range(out, page->start_ns, gap->from_ns, gap->until_ns);
    }
    zoe_put_varint(out, page->groups.count);
    for (size_t i = 0; i < page->groups.count; i++) {
        const zoe_frame_group *group = &page->groups.items[i];
        zoe_put_varint(out, group->set);
        zoe_put_varint(out, group->count);
        zoe_put_varint(out, group->first_number);
        zoe_put_varint(out, group->last_number);
        put_range(out, page->start_ns, group->start_ns, group->end_ns);
        zoe_put_varint(out, group->size);
    }
    zoe_threads_write(&page->threads, out);
}

zoe_stream_page zoe_stream_page_read(zoe_cursor *cursor) {
    zoe_stream_page page = {.id = zoe_get_varint(cursor)};
    page.first_event = zoe_get_varint(cursor);
    page.totals = zoe_stream_totals_read(cursor);
    get_range(cursor, 0, &page.start_ns, &page.end_ns);
    for (uint64_t remaining = zoe_get_varint(cursor); remaining && !cursor->failed; remaining--) {
        zoe_gap gap = {.kind = (uint32_t)zoe_get_bounded(cursor, ZOE_GAP_EARLIER)};
        gap.sequence = zoe_get_varint(cursor);
        gap.events = zoe_get_varint(cursor);
        get_range(cursor, page.start_ns, &gap.from_ns, &gap.until_ns);
        cursor->failed |= !zoe_array_push(&page.gaps, gap);
    }
    for (uint64_t remaining = zoe_get_varint(cursor); remaining && !cursor->failed; remaining--) {
        zoe_frame_group group = {.set = zoe_get_definition_id(cursor)};
        group.count = zoe_get_varint(cursor);
        group.first_number = get_count(cursor);
        group.last_number = get_count(cursor);
        get_range(cursor, page.start_ns, &group.start_ns, &group.end_ns);
        group.size = zoe_get_bounded(cursor, ZOE_MAX_CHUNK_SIZE);
        cursor->failed |= group.count == 0 || group.count > group.size ||
                          group.last_number < group.first_number ||
                          !zoe_array_push(&page.groups, group);
    }
    zoe_threads_read(&page.threads, cursor);
    return page;
}

void zoe_stream_page_free(zoe_stream_page *page) {
    zoe_array_free(&page->gaps);
    zoe_array_free(&page->groups);
    zoe_threads_free(&page->threads);
}

void zoe_index_entry_write(const zoe_index_entry *previous, const zoe_index_entry *entry,
                           zoe_buffer *out) {
    zoe_put_varint(out, entry->stream ^ previous->stream);
    zoe_put_varint(out, entry->offset - previous->offset - previous->size);
    zoe_put_varint(out, entry->size);
    zoe_put_signed(out, (int64_t)(entry->sequence - previous->sequence));
    zoe_put_varint(out, entry->events);
    zoe_put_varint(out, entry->record_types);
    put_range(out, previous->end_ns, entry->start_ns, entry->end_ns);
    if (entry->record_types >> ZOE_RECORD_GPU_SPAN & 1) {
        put_range(out, entry->start_ns, entry->gpu_start_ns, entry->gpu_end_ns);
    }
    zoe_put_text(out, entry->directory);
}

void zoe_index_entry_read(zoe_cursor *cursor, zoe_index_entry *entry) {
    entry->stream ^= zoe_get_varint(cursor);
    uint64_t distance = zoe_get_varint(cursor);
    cursor->failed |= ckd_add(&entry->offset, entry->offset + entry->size, distance);
    entry->size = (uint32_t)zoe_get_bounded(cursor, ZOE_CHUNK_HEADER_SIZE + ZOE_MAX_CHUNK_SIZE);
    entry->sequence += (uint64_t)zoe_get_signed(cursor);
    entry->events = zoe_get_u32(cursor);
    entry->record_types = zoe_get_varint(cursor);
    get_range(cursor, entry->end_ns, &entry->start_ns, &entry->end_ns);
    entry->gpu_start_ns = entry->gpu_end_ns = 0;
    if (entry->record_types >> ZOE_RECORD_GPU_SPAN & 1) {
        get_range(cursor, entry->start_ns, &entry->gpu_start_ns, &entry->gpu_end_ns);
    }
    entry->directory = zoe_get_text(cursor);
    cursor->failed |= entry->offset > INT64_MAX;
}
