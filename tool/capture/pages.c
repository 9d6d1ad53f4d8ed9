/* Adds index pages to a capture's streams. */
#include <string.h>

#include "core/os/assert.h"
#include "tool/capture/file.h"

static constexpr size_t MAX_GAPS = 16384;

bool zoe_page_check(zoe_codec *codec, const zoe_chunk *chunk, zoe_page_link *link) {
    for (size_t i = ZOE_INDEX_SUMMARY + 1; i <= ZOE_INDEX_STATE; i++) {
        if (!zoe_chunk_read(codec, chunk, i, &codec->scratch)) {
            return false;
        }
    }
    zoe_cursor cursor = zoe_chunk_read_scratch(codec, chunk);
    *link = zoe_page_link_read(&cursor);
    while (!cursor.failed && zoe_cursor_get_remaining(&cursor) > 0) {
        zoe_stream_page page = zoe_stream_page_read(&cursor);
        zoe_stream_page_free(&page);
    }
    return !cursor.failed &&
           (!link->has_windows || zoe_chunk_read(codec, chunk, ZOE_INDEX_WINDOWS, &codec->scratch));
}

static bool check_limits(zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    file->exceeded_limit = capture->streams.count > ZOE_CAPTURE_MAX_STREAMS ? "100,000 processes"
                           : file->thread_count > ZOE_CAPTURE_MAX_THREADS   ? "10 million threads"
                           : file->name_bytes > ZOE_CAPTURE_MAX_NAME_BYTES  ? "512 MiB of names"
                                                                            : nullptr;
    file->out_of_memory |= file->exceeded_limit != nullptr;
    return !file->out_of_memory;
}

static size_t get_dictionary_size(const zoe_dictionary *names) {
    return names->text_bytes + names->entries.count * sizeof *names->entries.items;
}

/* False if allocation fails. */
static bool get_or_add_stream(zoe_capture *capture, uint64_t id, uint32_t *index) {
    zoe_capture_file *file = capture->file;
    size_t number = zoe_map_get(&file->stream_by_id, id);
    if (!number) {
        number = capture->streams.count + 1;
        if (!zoe_array_reserve(&capture->streams, number) ||
            !zoe_array_resize(&file->progress, number) ||
            !zoe_map_put(&file->stream_by_id, id, number)) {
            file->out_of_memory = true;
            return false;
        }
        capture->streams.items[capture->streams.count++] = (zoe_capture_stream){.id = id};
    }
    *index = (uint32_t)(number - 1);
    return true;
}

static void add_metadata(zoe_capture *capture, const zoe_chunk *chunk) {
    zoe_codec *codec = &capture->file->codec;
    uint32_t index;
    if (!get_or_add_stream(capture, chunk->header.stream, &index)) {
        return;
    }
    zoe_capture_stream *stream = &capture->streams.items[index];
    zoe_process process;
    zoe_stream_end end;
    if (chunk->header.type == ZOE_CHUNK_PROCESS && zoe_process_read(codec, chunk, &process)) {
        stream->process = process;
    } else if (chunk->header.type == ZOE_CHUNK_END && zoe_end_read(codec, chunk, &end)) {
        stream->end = end;
        capture->file->progress.items[index].has_end = true;
    } else if (chunk->header.type == ZOE_CHUNK_DEFINITIONS) {
        size_t previous_size = get_dictionary_size(&stream->dictionary);
        zoe_dictionary_add(&stream->dictionary, codec, chunk);
        capture->file->name_bytes += get_dictionary_size(&stream->dictionary) - previous_size;
    }
}

static void add_gap(zoe_capture *capture, uint32_t index, zoe_gap gap) {
    zoe_capture_stream *stream = &capture->streams.items[index];
    zoe_stream_progress *progress = &capture->file->progress.items[index];
    uint64_t order = gap.sequence * 2 + (gap.kind == ZOE_GAP_LOST);
    if (order < progress->next_gap) {
        return;
    }
    progress->next_gap = order + 1;
    stream->lost_events =
        zoe_add_saturating_u64(stream->lost_events, gap.kind == ZOE_GAP_EARLIER ? 0 : gap.events);
    if (stream->gaps.count > 0) {
        zoe_gap *last = &stream->gaps.items[stream->gaps.count - 1];
        if (stream->gaps.count >= MAX_GAPS ||
            (last->kind == gap.kind && last->until_ns >= gap.from_ns)) {
            last->events = zoe_add_saturating_u64(last->events, gap.events);
            last->until_ns = ZOE_MAX(last->until_ns, gap.until_ns);
            return;
        }
    }
    capture->file->out_of_memory |= !zoe_array_push(&stream->gaps, gap);
}

static size_t find_set_index(const zoe_capture_stream *stream, uint32_t set) {
    size_t set_index = 0;
    ZOE_BISECT(set_index, stream->sets.count, stream->sets.items[set_index].set < set);
    return set_index;
}

const zoe_capture_set *zoe_capture_find_set(const zoe_capture_stream *stream, uint32_t set) {
    size_t set_index = find_set_index(stream, set);
    bool found = set_index < stream->sets.count && stream->sets.items[set_index].set == set;
    return found ? &stream->sets.items[set_index] : nullptr;
}

static bool add_frame_group(zoe_capture_stream *stream, zoe_index_page *page,
                            zoe_page_group group) {
    zoe_frame_group *frames = &group.frames;
    if (!zoe_array_reserve(&page->groups, page->groups.count + 1) ||
        !zoe_array_reserve(&stream->sets, stream->sets.count + 1)) {
        return false;
    }
    size_t set_index = find_set_index(stream, frames->set);
    zoe_capture_set *set = &stream->sets.items[set_index];
    if (set_index == stream->sets.count || set->set != frames->set) {
        memmove(set + 1, set, (stream->sets.count++ - set_index) * sizeof *set);
        *set = (zoe_capture_set){.set = frames->set, .first_number = frames->first_number};
    } else {
        /* A page rebuilt around damage can finish a frame that the next page finishes too. */
        group.new_number = set->last_number + 1;
        uint64_t duplicate_count =
            group.new_number - ZOE_MIN(group.new_number, frames->first_number);
        if (duplicate_count >= frames->count) {
            return true;
        }
        frames->count -= duplicate_count;
    }
    set->count += frames->count;
    set->last_number = ZOE_MAX(set->last_number, frames->last_number);
    page->groups.items[page->groups.count++] = group;
    return true;
}

static void add_totals(zoe_capture *capture, uint32_t index, const zoe_stream_page *stream_page) {
    zoe_capture_stream *stream = &capture->streams.items[index];
    zoe_stream_progress *progress = &capture->file->progress.items[index];
    const zoe_stream_totals *totals = &stream_page->totals;
    /* Chunks were written, and then lost together with their index page. */
    if (stream_page->first_event > progress->next_event) {
        int64_t end_ns = stream_page->end_ns ? stream_page->start_ns : totals->end_ns;
        int64_t start_ns = progress->has_events ? stream->end_ns : totals->start_ns;
        add_gap(capture, index,
                (zoe_gap){ZOE_GAP_SKIPPED, progress->next_sequence,
                          stream_page->first_event - progress->next_event,
                          ZOE_MIN(start_ns, end_ns), end_ns});
    }
    for (size_t i = 0; i < stream_page->gaps.count; i++) {
        add_gap(capture, index, stream_page->gaps.items[i]);
    }
    stream->start_ns =
        progress->has_events ? ZOE_MIN(stream->start_ns, totals->start_ns) : totals->start_ns;
    stream->end_ns = ZOE_MAX(stream->end_ns, totals->end_ns);
    stream->events = ZOE_MAX(stream->events, totals->events);
    stream->zones = ZOE_MAX(stream->zones, totals->zones);
    stream->record_types |= totals->record_types;
    progress->has_events = true;
    progress->next_sequence = totals->next_sequence;
    progress->next_event = totals->next_event;
}

static void add_summary(zoe_capture *capture, zoe_index_page *page, zoe_cursor cursor) {
    zoe_page_link_read(&cursor);
    uint64_t frames_offset = 0;
    bool ok = true;
    while (ok && !cursor.failed && zoe_cursor_get_remaining(&cursor) > 0) {
        zoe_stream_page stream_page = zoe_stream_page_read(&cursor);
        uint32_t index;
        ok = !cursor.failed && get_or_add_stream(capture, stream_page.id, &index);
        if (ok) {
            zoe_capture_stream *stream = &capture->streams.items[index];
            size_t known_threads = stream->threads.count;
            add_totals(capture, index, &stream_page);
            ok = zoe_threads_merge(&stream->threads, &stream_page.threads) &&
                 zoe_array_push(&page->spans,
                                (zoe_page_span){index, stream_page.start_ns, stream_page.end_ns});
            capture->file->thread_count += stream->threads.count - known_threads;
            ok = ok && check_limits(capture);
            for (size_t i = 0; ok && i < stream_page.groups.count; i++) {
                ok = add_frame_group(
                    stream, page,
                    (zoe_page_group){index, frames_offset, 0, stream_page.groups.items[i]});
                frames_offset =
                    zoe_add_saturating_u64(frames_offset, stream_page.groups.items[i].size);
            }
        }
        zoe_stream_page_free(&stream_page);
    }
    capture->file->out_of_memory |= !ok;
}

void zoe_page_add(zoe_capture *capture, const zoe_chunk *chunk, uint64_t offset) {
    zoe_capture_file *file = capture->file;
    zoe_index_page page = {.offset = offset, .size = (uint32_t)chunk->bytes.size};
    page.rebuilt = offset ? nullptr : malloc(page.size);
    zoe_buffer metadata = {0};
    if ((!offset && !page.rebuilt) || !zoe_array_reserve(&file->pages, file->pages.count + 1) ||
        !zoe_chunk_read(&file->codec, chunk, ZOE_INDEX_METADATA, &metadata)) {
        file->out_of_memory = true;
        free(page.rebuilt);
        zoe_array_free(&metadata);
        return;
    }
    if (page.rebuilt) {
        memcpy(page.rebuilt, chunk->bytes.data, page.size);
    }
    zoe_chunk copy;
    for (zoe_slice remaining = zoe_buffer_to_slice(&metadata);
         check_limits(capture) && zoe_chunk_parse(remaining, &copy) == ZOE_CHUNK_OK;
         remaining =
             (zoe_slice){remaining.data + copy.bytes.size, remaining.size - copy.bytes.size}) {
        add_metadata(capture, &copy);
    }
    zoe_array_free(&metadata);
    add_summary(capture, &page, zoe_chunk_read_scratch(&file->codec, chunk));
    file->pages.items[file->pages.count++] = page;
}

/* Only the frames must be subtracted: the replacement page adds everything else idempotently. */
void zoe_page_remove_last(zoe_capture *capture) {
    ZOE_ASSERT(capture->file->pages.count > 0);
    zoe_index_page *page = &capture->file->pages.items[--capture->file->pages.count];
    for (size_t i = page->groups.count; i-- > 0;) {
        const zoe_page_group *group = &page->groups.items[i];
        zoe_capture_stream *stream = &capture->streams.items[group->stream];
        size_t set_index = find_set_index(stream, group->frames.set);
        zoe_capture_set *set = &stream->sets.items[set_index];
        set->count -= group->frames.count;
        set->last_number = group->new_number - 1;
        if (set->count == 0) {
            zoe_array_remove(&stream->sets, set_index, 1);
        }
    }
    zoe_page_evict(capture->file, page);
    zoe_array_free(&page->groups);
    zoe_array_free(&page->spans);
    free(page->rebuilt);
}
