/* Queries of the index: chunks, frames and open zones. */
#include "core/frames/table.h"
#include "tool/capture/file.h"

static constexpr uint64_t MIN_FRAMES_TO_SEEK = 2048;

typedef struct zoe_iterator_state {
    size_t next_page;
    zoe_codec codec; /* its scratch buffer has the section that `cursor` is in */
    zoe_buffer bytes;
    zoe_cursor cursor;
    zoe_index_entry entry;
    zoe_directory directory;
    zoe_frame_base base; /* of the next frame */
    const zoe_page_group *group;
    uint64_t remaining_frames;
} zoe_iterator_state;

static zoe_iterator_state *get_or_create_state(zoe_iterator_state **state) {
    if (!*state) {
        *state = calloc(1, sizeof **state);
    }
    return *state;
}

static void free_state(zoe_iterator_state **state) {
    if (*state) {
        zoe_codec_free(&(*state)->codec);
        zoe_array_free(&(*state)->bytes);
        zoe_directory_free(&(*state)->directory);
        free(*state);
        *state = nullptr;
    }
}

static void enter_page(const zoe_capture *capture, zoe_iterator_state *state, size_t page,
                       unsigned section) {
    zoe_capture_file *file = capture->file;
    bool intact = zoe_page_read(file, page, section, &state->codec, &state->bytes);
    state->cursor = zoe_cursor_from_slice(zoe_buffer_to_slice(&state->codec.scratch));
    state->cursor.failed = !intact;
    if (!intact) {
        zoe_file_count_damage(file, file->pages.items[page].offset, file->pages.items[page].size,
                              0);
    }
}

static bool has_overlap(int64_t range_start_ns, int64_t range_end_ns, int64_t start_ns,
                        int64_t end_ns) {
    return end_ns >= range_start_ns && (range_end_ns == 0 || start_ns <= range_end_ns);
}

/* ---- Chunks ---- */

static bool matches_chunk_filter(const zoe_chunk_iterator *iterator, uint32_t stream,
                                 int64_t start_ns, int64_t end_ns) {
    return (iterator->stream == ZOE_ALL_STREAMS || iterator->stream == stream) &&
           has_overlap(iterator->start_ns, iterator->end_ns, start_ns, end_ns);
}

/* Returns the page count if no later page matches. */
static size_t find_next_matching_page(const zoe_chunk_iterator *iterator, size_t page) {
    const zoe_capture_file *file = iterator->capture->file;
    for (; page < file->pages.count; page++) {
        for (size_t i = 0; i < file->pages.items[page].spans.count; i++) {
            const zoe_page_span *span = &file->pages.items[page].spans.items[i];
            if (matches_chunk_filter(iterator, span->stream, span->start_ns, span->end_ns)) {
                return page;
            }
        }
    }
    return file->pages.count;
}

static bool read_next_entry(zoe_iterator_state *state) {
    if (state->cursor.failed || zoe_cursor_get_remaining(&state->cursor) == 0) {
        return false;
    }
    zoe_index_entry_read(&state->cursor, &state->entry);
    return !state->cursor.failed;
}

bool zoe_chunk_iterator_next(zoe_chunk_iterator *iterator, zoe_chunk_entry *entry) {
    const zoe_capture_file *file = iterator->capture->file;
    zoe_iterator_state *state = get_or_create_state(&iterator->state);
    while (state) {
        if (!read_next_entry(state)) {
            state->next_page = find_next_matching_page(iterator, state->next_page);
            if (state->next_page == file->pages.count) {
                break;
            }
            enter_page(iterator->capture, state, state->next_page++, ZOE_INDEX_CHUNKS);
            state->entry = (zoe_index_entry){0};
            continue;
        }
        const zoe_index_entry *stored = &state->entry;
        uint32_t stream = (uint32_t)zoe_map_get(&file->stream_by_id, stored->stream) - 1;
        if (stream < iterator->capture->streams.count &&
            (matches_chunk_filter(iterator, stream, stored->start_ns, stored->end_ns) ||
             (stored->gpu_end_ns &&
              matches_chunk_filter(iterator, stream, stored->gpu_start_ns, stored->gpu_end_ns)))) {
            *entry = (zoe_chunk_entry){stream,
                                       stored->size,
                                       stored->offset,
                                       stored->sequence,
                                       stored->events,
                                       stored->record_types,
                                       stored->start_ns,
                                       stored->end_ns,
                                       stored->gpu_start_ns,
                                       stored->gpu_end_ns};
            return true;
        }
    }
    return false;
}

const zoe_directory *zoe_chunk_iterator_get_directory(zoe_chunk_iterator *iterator) {
    zoe_iterator_state *state = iterator->state;
    return state && zoe_directory_parse(&state->directory, state->entry.directory)
               ? &state->directory
               : nullptr;
}

bool zoe_chunk_iterator_has_events(zoe_chunk_iterator *iterator) {
    const zoe_index_entry *entry = &iterator->state->entry;
    if (entry->start_ns >= iterator->start_ns &&
        (!iterator->end_ns || entry->end_ns <= iterator->end_ns)) {
        return true;
    }
    const zoe_directory *directory = zoe_chunk_iterator_get_directory(iterator);
    for (size_t i = 0; directory && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        if (has_overlap(iterator->start_ns, iterator->end_ns, run->start_ns, run->end_ns)) {
            return true;
        }
    }
    return !directory;
}

bool zoe_chunk_iterator_has_spans(const zoe_chunk_iterator *iterator) {
    const zoe_index_entry *entry = &iterator->state->entry;
    return entry->gpu_end_ns && has_overlap(iterator->start_ns, iterator->end_ns,
                                            entry->gpu_start_ns, entry->gpu_end_ns);
}

/* A span is recorded after it executed, and a loss some time after its frame. */
bool zoe_chunk_iterator_has_records(zoe_chunk_iterator *iterator, uint64_t types) {
    types &= iterator->state->entry.record_types;
    return types && (types >> ZOE_RECORD_GPU_LOSS & 1 ||
                     (types >> ZOE_RECORD_GPU_SPAN & 1 && zoe_chunk_iterator_has_spans(iterator)) ||
                     zoe_chunk_iterator_has_events(iterator));
}

void zoe_chunk_iterator_free(zoe_chunk_iterator *iterator) {
    free_state(&iterator->state);
}

/* ---- Open zones ---- */

static bool list_open_zones(const zoe_thread_table *threads, zoe_directory *open_zones) {
    for (size_t i = 0; i < threads->count; i++) {
        const zoe_capture_thread *thread = &threads->items[i];
        if (thread->open.count == 0 || thread->ended) {
            continue;
        }
        zoe_run run = {
            .thread = thread->thread,
            .os_thread = thread->os_thread,
            .name = thread->name,
            .start_ns = thread->end_ns,
            .end_ns = thread->end_ns,
            .after_first = (uint32_t)open_zones->open.count,
            .after_count = (uint32_t)thread->open.count,
        };
        if (!zoe_array_push(&open_zones->runs, run)) {
            return false;
        }
        for (size_t depth = 0; depth < thread->open.count; depth++) {
            if (!zoe_array_push(&open_zones->open, thread->open.items[depth])) {
                return false;
            }
        }
    }
    return true;
}

bool zoe_capture_find_open_zones(const zoe_capture *capture, uint32_t stream, int64_t time_ns,
                                 zoe_directory *open_zones) {
    const zoe_capture_stream *source = &capture->streams.items[stream];
    zoe_chunk_iterator iterator = {.capture = capture, .stream = stream, .start_ns = time_ns};
    size_t page = find_next_matching_page(&iterator, 0);
    open_zones->runs.count = open_zones->open.count = 0;
    if (page == capture->file->pages.count) {
        return list_open_zones(&source->threads, open_zones);
    }

    /* Start from the state before the page that reaches `time_ns`, and replay its directories. */
    zoe_thread_table threads = {0};
    bool ok =
        get_or_create_state(&iterator.state) &&
        (page == 0 || zoe_page_find_open_threads(capture->file, page - 1, source->id, &threads));
    if (ok) {
        enter_page(capture, iterator.state, page, ZOE_INDEX_CHUNKS);
    }
    while (ok && read_next_entry(iterator.state)) {
        if (iterator.state->entry.stream != source->id) {
            continue;
        }
        if (iterator.state->entry.end_ns >= time_ns) {
            break;
        }
        const zoe_directory *directory = zoe_chunk_iterator_get_directory(&iterator);
        ok = !directory || zoe_threads_add_runs(&threads, directory);
    }
    ok = ok && list_open_zones(&threads, open_zones);
    zoe_threads_free(&threads);
    zoe_chunk_iterator_free(&iterator);
    return ok;
}

/* ---- Frames ---- */

static bool contains_group(const zoe_frame_iterator *iterator, const zoe_frame_group *frames) {
    return frames->first_number >= iterator->first_number &&
           (iterator->end_number == 0 || frames->last_number < iterator->end_number) &&
           frames->start_ns >= iterator->start_ns &&
           (iterator->end_ns == 0 || frames->end_ns <= iterator->end_ns);
}

static void enter_group(zoe_frame_iterator *iterator, size_t page, const zoe_page_group *group) {
    zoe_iterator_state *state = iterator->state;
    state->group = group;
    state->base = (zoe_frame_base){0};
    state->remaining_frames = group->frames.count;
    if (group->frames.count >= MIN_FRAMES_TO_SEEK && !contains_group(iterator, &group->frames) &&
        zoe_page_seek_frames(iterator, page, group, &state->codec, &state->bytes, &state->base)) {
        state->cursor = zoe_cursor_from_slice(zoe_buffer_to_slice(&state->codec.scratch));
        return;
    }
    state->base = (zoe_frame_base){0};
    enter_page(iterator->capture, state, page, ZOE_INDEX_FRAMES);
    zoe_get_bytes(&state->cursor, group->offset);
    zoe_slice bytes = zoe_get_bytes(&state->cursor, group->frames.size);
    state->remaining_frames = state->cursor.failed ? 0 : state->remaining_frames;
    state->cursor = zoe_cursor_from_slice(bytes);
}

[[gnu::noinline]] static bool enter_next_group(zoe_frame_iterator *iterator) {
    const zoe_capture_file *file = iterator->capture->file;
    zoe_iterator_state *state = iterator->state;
    while (state->next_page < file->pages.count) {
        const zoe_index_page *page = &file->pages.items[state->next_page++];
        for (size_t i = 0; i < page->groups.count; i++) {
            const zoe_page_group *group = &page->groups.items[i];
            if (group->stream == iterator->stream && group->frames.set == iterator->set &&
                zoe_frame_iterator_needs_group(iterator, &group->frames)) {
                enter_group(iterator, state->next_page - 1, group);
                return true;
            }
        }
    }
    return false;
}

static bool matches_frame_filter(const zoe_frame_iterator *iterator, const zoe_frame *frame) {
    return frame->number >= iterator->first_number &&
           has_overlap(iterator->start_ns, iterator->end_ns, frame->start_ns, frame->end_ns);
}

bool zoe_frame_iterator_next(zoe_frame_iterator *iterator, zoe_frame *frame) {
    zoe_iterator_state *state = get_or_create_state(&iterator->state);
    while (state && (state->remaining_frames > 0 || enter_next_group(iterator))) {
        frame->set = iterator->set;
        frame->number = state->base.number;
        frame->end_ns = state->base.end_ns;
        zoe_frame_read(&state->cursor, frame);
        state->base.number = frame->number;
        state->base.end_ns = frame->end_ns;
        if (state->cursor.failed || state->remaining_frames == 0 ||
            frame->number > state->group->frames.last_number ||
            (iterator->end_number && frame->number >= iterator->end_number)) {
            state->remaining_frames = 0;
        } else if (frame->number >= state->group->new_number) {
            state->remaining_frames--;
            if (matches_frame_filter(iterator, frame)) {
                return true;
            }
        }
    }
    return false;
}

void zoe_frame_iterator_free(zoe_frame_iterator *iterator) {
    free_state(&iterator->state);
}

bool zoe_capture_find_frame(const zoe_capture *capture, uint32_t stream, uint32_t set,
                            uint64_t number, zoe_frame *frame) {
    zoe_frame_iterator iterator = {capture, stream, set, number, number + 1};
    bool found = zoe_frame_iterator_next(&iterator, frame);
    zoe_frame_iterator_free(&iterator);
    return found;
}
