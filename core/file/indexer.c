#include "core/file/indexer.h"

#include <stdckdint.h>

#include "core/base/allocator.h"
#include "core/base/map.h"
#include "core/format/control.h"
#include "core/frames/aggregator.h"
#include "core/frames/table.h"
#include "core/os/error.h"

/* A page ends at any of these limits. They bound the indexer's memory, and the work of opening a
 * truncated file. */
static constexpr size_t PAGE_CHUNKS = 512;
static constexpr size_t PAGE_FILE_BYTES = 4 << 20;
static constexpr size_t PAGE_INDEX_BYTES = 512 << 10;
/* Metadata within this many bytes of its page is repeated in the next page, since one damaged range
 * could include both the original and the first copy. */
static constexpr size_t METADATA_REPEAT_DISTANCE = 16 << 10;

typedef struct frame_bytes {
    zoe_frame last;
    zoe_buffer bytes;
} frame_bytes;

typedef struct indexed_stream {
    zoe_indexer *indexer;
    zoe_frame_aggregator *aggregator; /* nullptr unless the stream is open */
    bool has_pending_data;
    zoe_stream_page page;
    ZOE_ARRAY(frame_bytes) frames; /* for each of the page's groups */
    zoe_map group_by_set;          /* 1 + the group's index */
} indexed_stream;

struct zoe_indexer {
    ZOE_ARRAY(indexed_stream *) streams;
    zoe_map stream_by_id;
    zoe_events events;
    zoe_buffer sections[ZOE_INDEX_SECTIONS];
    zoe_index_entry last_entry;
    size_t chunks;
    size_t file_bytes;
    size_t frame_bytes;
    size_t recent_metadata_offset;  /* in the METADATA section */
    size_t repeated_metadata_bytes; /* those that the previous page has too */
    size_t bytes_since_metadata;
    bool failed; /* memory ran out, so this page would be wrong */
};

zoe_indexer *zoe_indexer_create(void) {
    return zoe_allocate_zeroed(1, sizeof(zoe_indexer));
}

static void clear_frames(indexed_stream *stream) {
    for (size_t i = 0; i < stream->frames.count; i++) {
        zoe_array_free(&stream->frames.items[i].bytes);
    }
    zoe_array_free(&stream->frames);
    zoe_array_free(&stream->page.groups);
    zoe_map_free(&stream->group_by_set);
}

void zoe_indexer_destroy(zoe_indexer *indexer) {
    if (!indexer) {
        return;
    }
    for (size_t i = 0; i < indexer->streams.count; i++) {
        indexed_stream *stream = indexer->streams.items[i];
        zoe_frame_aggregator_destroy(stream->aggregator);
        clear_frames(stream);
        zoe_stream_page_free(&stream->page);
        zoe_deallocate(stream);
    }
    for (size_t i = 0; i < ZOE_INDEX_SECTIONS; i++) {
        zoe_array_free(&indexer->sections[i]);
    }
    zoe_array_free(&indexer->streams);
    zoe_map_free(&indexer->stream_by_id);
    zoe_events_free(&indexer->events);
    zoe_deallocate(indexer);
}

/* ---- Streams ---- */

static void append_frame(void *context, const zoe_frame *frame) {
    indexed_stream *stream = context;
    size_t index_plus_one = zoe_map_get(&stream->group_by_set, frame->set);
    if (!index_plus_one) {
        index_plus_one = stream->frames.count + 1;
        if (!zoe_array_reserve(&stream->frames, index_plus_one) ||
            !zoe_array_reserve(&stream->page.groups, index_plus_one) ||
            !zoe_map_put(&stream->group_by_set, frame->set, index_plus_one)) {
            stream->indexer->failed = true;
            return;
        }
        stream->frames.items[stream->frames.count++] = (frame_bytes){0};
        stream->page.groups.items[stream->page.groups.count++] = (zoe_frame_group){
            .set = frame->set, .first_number = frame->number, .start_ns = frame->start_ns};
    }
    zoe_frame_group *group = &stream->page.groups.items[index_plus_one - 1];
    frame_bytes *table = &stream->frames.items[index_plus_one - 1];
    zoe_frame_write(&table->bytes, &table->last, frame);
    table->last = *frame;
    stream->indexer->failed |= table->bytes.failed;
    stream->indexer->frame_bytes += table->bytes.count - group->size;
    group->size = table->bytes.count;
    group->count++;
    group->last_number = ZOE_MAX(group->last_number, frame->number);
    group->start_ns = ZOE_MIN(group->start_ns, frame->start_ns);
    group->end_ns = ZOE_MAX(group->end_ns, frame->end_ns);
    stream->has_pending_data = true;
}

/* Returns the stream `id`, created and opened if necessary, or nullptr when memory runs out. */
static indexed_stream *open_stream(zoe_indexer *indexer, uint64_t id) {
    indexed_stream *stream = zoe_map_get_pointer(&indexer->stream_by_id, id);
    if (!stream) {
        stream = zoe_allocate_zeroed(1, sizeof *stream);
        if (!stream || !zoe_array_reserve(&indexer->streams, indexer->streams.count + 1) ||
            !zoe_map_put_pointer(&indexer->stream_by_id, id, stream)) {
            zoe_deallocate(stream);
            indexer->failed = true;
            return nullptr;
        }
        indexer->streams.items[indexer->streams.count++] = stream;
        stream->indexer = indexer;
        stream->page.id = id;
    }
    if (!stream->aggregator) {
        stream->aggregator = zoe_frame_aggregator_create(append_frame, stream);
    }
    indexer->failed |= !stream->aggregator;
    return stream->aggregator ? stream : nullptr;
}

static void close_stream(indexed_stream *stream) {
    if (stream->aggregator) {
        zoe_frame_aggregator_finish(stream->aggregator);
        zoe_frame_aggregator_destroy(stream->aggregator);
        stream->aggregator = nullptr;
    }
}

/* Extends a range to include [`start_ns`, `end_ns`]. The range is empty while `*range_end_ns` is
 * 0. */
static void extend_range(int64_t *range_start_ns, int64_t *range_end_ns, int64_t start_ns,
                         int64_t end_ns) {
    *range_start_ns = *range_end_ns ? ZOE_MIN(*range_start_ns, start_ns) : start_ns;
    *range_end_ns = ZOE_MAX(*range_end_ns, end_ns);
}

static void add_gap(indexed_stream *stream, zoe_gap gap) {
    stream->indexer->failed |= gap.events > 0 && !zoe_array_push(&stream->page.gaps, gap);
}

/* Advances `stream` to chunk `sequence`, and adds a gap for any events before `event` that are
 * missing. */
static void advance_stream(indexed_stream *stream, uint64_t sequence, uint64_t event,
                           int64_t time_ns) {
    zoe_stream_totals *totals = &stream->page.totals;
    bool is_first = totals->next_sequence == 0;
    if (event > totals->next_event) {
        int64_t start_ns = is_first ? time_ns : ZOE_MIN(totals->end_ns, time_ns);
        add_gap(stream, (zoe_gap){is_first && sequence > 0 ? ZOE_GAP_EARLIER : ZOE_GAP_SKIPPED,
                                  sequence, event - totals->next_event, start_ns, time_ns});
    }
    totals->next_sequence = sequence;
    totals->next_event = event;
    stream->has_pending_data = true;
}

/* ---- Chunks ---- */

static void read_records(indexed_stream *stream, zoe_record_reader *reader,
                         zoe_index_entry *entry) {
    for (zoe_record record;
         zoe_record_read_next_of_types(reader, ZOE_AGGREGATED_RECORDS, &record);) {
        zoe_frame_aggregator_add_record(stream->aggregator, reader->directory, &record);
        if (record.type == ZOE_RECORD_GPU_SPAN) {
            int64_t start_ns = zoe_get_field_ns(&record, ZOE_SPAN_START_NS);
            int64_t end_ns = start_ns + zoe_get_field_ns(&record, ZOE_SPAN_DURATION_NS);
            extend_range(&entry->gpu_start_ns, &entry->gpu_end_ns, start_ns,
                         ZOE_MIN(end_ns, ZOE_MAX_TIME_NS));
        }
    }
    entry->record_types = reader->types;
    zoe_frame_aggregator_end_chunk(stream->aggregator, reader->directory);
}

static bool add_events(zoe_indexer *indexer, const zoe_chunk *chunk, uint64_t offset) {
    zoe_events *events = &indexer->events;
    const zoe_directory *directory = &events->directory;
    zoe_record_reader reader;
    uint64_t next_sequence;
    if (ckd_add(&next_sequence, chunk->header.sequence, 1) || !zoe_events_open(events, chunk) ||
        !zoe_events_read_records(events, &reader)) {
        return false;
    }
    indexed_stream *stream = open_stream(indexer, chunk->header.stream);
    if (!stream) {
        return true;
    }
    zoe_index_entry entry = {
        .stream = chunk->header.stream,
        .offset = offset,
        .size = (uint32_t)chunk->bytes.size,
        .sequence = chunk->header.sequence,
        .events = directory->events,
        .start_ns = directory->start_ns,
        .end_ns = directory->end_ns,
        .directory = events->sections[ZOE_SECTION_DIRECTORY],
    };
    advance_stream(stream, entry.sequence, directory->events_before, directory->start_ns);
    add_gap(stream, (zoe_gap){ZOE_GAP_LOST, entry.sequence, directory->lost, directory->start_ns,
                              directory->end_ns});
    read_records(stream, &reader, &entry);

    zoe_stream_page *page = &stream->page;
    for (size_t i = 0; i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        entry.start_ns = ZOE_MIN(entry.start_ns, run->start_ns);
        entry.end_ns = ZOE_MAX(entry.end_ns, run->end_ns);
        page->totals.zones += run->begun;
    }
    indexer->failed |= !zoe_threads_add_runs(&page->threads, directory);
    page->totals.next_sequence = next_sequence;
    page->totals.next_event = zoe_count_events_after(directory);
    page->totals.events += entry.events;
    page->totals.record_types |= entry.record_types;
    extend_range(&page->totals.start_ns, &page->totals.end_ns, entry.start_ns, entry.end_ns);
    extend_range(&page->start_ns, &page->end_ns, entry.start_ns, entry.end_ns);
    if (entry.gpu_end_ns) {
        extend_range(&page->start_ns, &page->end_ns, entry.gpu_start_ns, entry.gpu_end_ns);
    }
    zoe_index_entry_write(&indexer->last_entry, &entry, &indexer->sections[ZOE_INDEX_CHUNKS]);
    indexer->last_entry = entry;
    indexer->chunks++;
    return true;
}

static bool add_end(zoe_indexer *indexer, const zoe_chunk *chunk) {
    zoe_stream_end end;
    if (!zoe_end_read(&indexer->events.codec, chunk, &end)) {
        return false;
    }
    indexed_stream *stream = zoe_map_get_pointer(&indexer->stream_by_id, chunk->header.stream);
    if (!stream && end.events > 0) {
        stream = open_stream(indexer, chunk->header.stream);
    }
    if (stream && stream->aggregator && end.chunks >= stream->page.totals.next_sequence) {
        zoe_stream_totals *totals = &stream->page.totals;
        if (totals->next_sequence == 0) {
            totals->start_ns = totals->end_ns = end.time_ns;
        }
        advance_stream(stream, end.chunks, end.events, end.time_ns);
        close_stream(stream);
    }
    return true;
}

static bool add_metadata(zoe_indexer *indexer, const zoe_chunk *chunk) {
    bool intact = chunk->header.type == ZOE_CHUNK_END
                      ? add_end(indexer, chunk)
                      : !zoe_chunk_read_scratch(&indexer->events.codec, chunk).failed;
    if (intact) {
        zoe_buffer *copies = &indexer->sections[ZOE_INDEX_METADATA];
        if (indexer->bytes_since_metadata > METADATA_REPEAT_DISTANCE) {
            indexer->recent_metadata_offset = copies->count;
        }
        indexer->bytes_since_metadata = 0;
        zoe_put_bytes(copies, chunk->bytes);
    }
    return intact;
}

bool zoe_indexer_is_duplicate(const zoe_indexer *indexer, const zoe_chunk *chunk) {
    const indexed_stream *stream =
        zoe_map_get_pointer(&indexer->stream_by_id, chunk->header.stream);
    return chunk->header.type == ZOE_CHUNK_EVENTS && stream &&
           chunk->header.sequence < stream->page.totals.next_sequence;
}

static bool add_chunk(zoe_indexer *indexer, const zoe_chunk *chunk, uint64_t offset) {
    indexer->file_bytes += chunk->bytes.size;
    switch (chunk->header.type) {
    case ZOE_CHUNK_PROCESS:
    case ZOE_CHUNK_DEFINITIONS:
    case ZOE_CHUNK_END:
        return add_metadata(indexer, chunk);
    case ZOE_CHUNK_EVENTS:
        indexer->bytes_since_metadata += chunk->bytes.size;
        return zoe_indexer_is_duplicate(indexer, chunk) || add_events(indexer, chunk, offset);
    default:
        return true;
    }
}

bool zoe_indexer_add(zoe_indexer *indexer, const zoe_chunk *chunk, uint64_t offset) {
    zoe_os_set_last_error(ZOE_OS_ERROR_NONE);
    bool added = add_chunk(indexer, chunk, offset);
    /* A page must not omit a valid chunk because there was no memory to decode it. */
    indexer->failed |= !added && zoe_os_get_last_error() == ZOE_OS_ERROR_NO_MEMORY;
    return added;
}

void zoe_indexer_finish(zoe_indexer *indexer) {
    for (size_t i = 0; i < indexer->streams.count; i++) {
        close_stream(indexer->streams.items[i]);
    }
}

/* ---- Pages ---- */

bool zoe_indexer_is_page_full(const zoe_indexer *indexer) {
    size_t index_bytes = indexer->frame_bytes + indexer->sections[ZOE_INDEX_CHUNKS].count +
                         indexer->sections[ZOE_INDEX_METADATA].count -
                         indexer->repeated_metadata_bytes;
    /* In the middle of a pass, all its frames are pending and would enlarge the STATE section. */
    size_t limit_factor = indexer->frame_bytes && !indexer->events.directory.ends_pass ? 4 : 1;
    return indexer->chunks >= PAGE_CHUNKS || indexer->file_bytes >= PAGE_FILE_BYTES ||
           index_bytes >= limit_factor * PAGE_INDEX_BYTES;
}

static void write_state(const indexed_stream *stream, zoe_buffer *out) {
    zoe_put_varint(out, stream->page.id);
    zoe_stream_totals_write(&stream->page.totals, out);
    zoe_threads_write(&stream->page.threads, out);
    zoe_frame_aggregator_save(stream->aggregator, out);
}

bool zoe_indexer_resume(zoe_indexer *indexer, zoe_slice state) {
    zoe_cursor cursor = zoe_cursor_from_slice(state);
    while (!cursor.failed && zoe_cursor_get_remaining(&cursor) > 0) {
        size_t stream_count = indexer->streams.count;
        indexed_stream *stream = open_stream(indexer, zoe_get_varint(&cursor));
        if (!stream || indexer->streams.count == stream_count) {
            return false;
        }
        stream->page.totals = zoe_stream_totals_read(&cursor);
        zoe_threads_read(&stream->page.threads, &cursor);
        zoe_frame_aggregator_load(stream->aggregator, &cursor);
    }
    zoe_indexer_begin_next_page(indexer);
    return !cursor.failed;
}

bool zoe_indexer_resume_windows(zoe_indexer *indexer, zoe_slice windows) {
    zoe_cursor cursor = zoe_cursor_from_slice(windows);
    while (!cursor.failed && zoe_cursor_get_remaining(&cursor) > 0) {
        const indexed_stream *stream =
            zoe_map_get_pointer(&indexer->stream_by_id, zoe_get_varint(&cursor));
        if (!stream || !stream->aggregator) {
            return false;
        }
        zoe_frame_aggregator_load_windows(stream->aggregator, &cursor);
    }
    return !cursor.failed;
}

/* Returns whether any stream has several windows. */
static bool write_windows(const zoe_indexer *indexer, zoe_buffer *out) {
    zoe_buffer_clear(out);
    for (size_t i = 0; i < indexer->streams.count; i++) {
        const indexed_stream *stream = indexer->streams.items[i];
        if (stream->aggregator && zoe_frame_aggregator_has_windows(stream->aggregator)) {
            zoe_put_varint(out, stream->page.id);
            zoe_frame_aggregator_save_windows(stream->aggregator, out);
        }
    }
    return out->count > 0;
}

const zoe_thread_table *zoe_indexer_get_threads(const zoe_indexer *indexer, uint64_t stream) {
    const indexed_stream *found = zoe_map_get_pointer(&indexer->stream_by_id, stream);
    return found ? &found->page.threads : nullptr;
}

bool zoe_indexer_write_page(zoe_indexer *indexer, zoe_page_link link, zoe_buffer *out) {
    zoe_buffer *summary = &indexer->sections[ZOE_INDEX_SUMMARY];
    zoe_buffer *frames = &indexer->sections[ZOE_INDEX_FRAMES];
    zoe_buffer *state = &indexer->sections[ZOE_INDEX_STATE];
    zoe_buffer_clear(summary);
    zoe_buffer_clear(frames);
    zoe_buffer_clear(state);
    link.has_windows = write_windows(indexer, &indexer->sections[ZOE_INDEX_WINDOWS]);
    zoe_page_link_write(&link, summary);
    for (size_t i = 0; i < indexer->streams.count; i++) {
        const indexed_stream *stream = indexer->streams.items[i];
        if (stream->has_pending_data) {
            zoe_stream_page_write(&stream->page, summary);
        }
        for (size_t k = 0; k < stream->frames.count; k++) {
            zoe_put_bytes(frames, zoe_buffer_to_slice(&stream->frames.items[k].bytes));
        }
        if (stream->aggregator) {
            write_state(stream, state);
        }
    }
    zoe_section sections[ZOE_INDEX_SECTIONS];
    bool failed = indexer->failed;
    for (size_t i = 0; i < ZOE_INDEX_SECTIONS; i++) {
        sections[i] = (zoe_section){.bytes = zoe_buffer_to_slice(&indexer->sections[i])};
        failed |= indexer->sections[i].failed;
    }
    zoe_chunk_header header = {.type = ZOE_CHUNK_INDEX, .sequence = link.offset};
    size_t section_count = link.has_windows ? ZOE_INDEX_SECTIONS : ZOE_INDEX_WINDOWS;
    return !failed && zoe_chunk_write(&indexer->events.codec, out, header, sections, section_count);
}

void zoe_indexer_begin_next_page(zoe_indexer *indexer) {
    for (size_t i = 0; i < indexer->streams.count; i++) {
        indexed_stream *stream = indexer->streams.items[i];
        zoe_stream_page *page = &stream->page;
        clear_frames(stream);
        zoe_array_free(&page->gaps);
        zoe_threads_retain_open(&page->threads);
        if (!stream->aggregator) {
            zoe_threads_free(&page->threads);
        }
        page->first_event = page->totals.next_event;
        page->start_ns = page->end_ns = 0;
        stream->has_pending_data = false;
    }
    zoe_buffer *copies = &indexer->sections[ZOE_INDEX_METADATA];
    bool is_distant = indexer->bytes_since_metadata > METADATA_REPEAT_DISTANCE;
    size_t dropped =
        is_distant ? copies->count
                   : ZOE_MAX(indexer->recent_metadata_offset, indexer->repeated_metadata_bytes);
    zoe_array_remove(copies, 0, dropped);
    copies->failed = false;
    indexer->repeated_metadata_bytes = copies->count;
    zoe_buffer_clear(&indexer->sections[ZOE_INDEX_CHUNKS]);
    indexer->last_entry = (zoe_index_entry){0};
    indexer->chunks = indexer->file_bytes = indexer->frame_bytes = indexer->recent_metadata_offset =
        0;
    indexer->failed = false;
}
