/* A page may hold 100,000 delta-encoded frames. Consecutive queries tend to read a few frames of
 * the same group, so recent groups are cached with seek points. */
#include "core/frames/table.h"
#include "tool/capture/file.h"

static constexpr int FRAMES_PER_BLOCK = 128;

typedef struct zoe_frame_block {
    size_t start_offset, end_offset; /* in the group's bytes */
    zoe_frame_base base;
    zoe_frame_group frames; /* only their numbers and times */
} zoe_frame_block;

bool zoe_frame_iterator_needs_group(const zoe_frame_iterator *iterator,
                                    const zoe_frame_group *frames) {
    return frames->last_number >= iterator->first_number &&
           (iterator->end_number == 0 || frames->first_number < iterator->end_number) &&
           frames->end_ns >= iterator->start_ns &&
           (iterator->end_ns == 0 || frames->start_ns <= iterator->end_ns);
}

static bool build_blocks(zoe_cached_frames *cached) {
    zoe_cursor cursor = zoe_cursor_from_slice(zoe_buffer_to_slice(&cached->bytes));
    zoe_frame frame = {0};
    cached->blocks.count = 0;
    while (!cursor.failed && zoe_cursor_get_remaining(&cursor) > 0) {
        zoe_frame_block block = {.start_offset =
                                     cached->bytes.count - zoe_cursor_get_remaining(&cursor),
                                 .base = {frame.number, frame.end_ns},
                                 .frames = {.first_number = UINT64_MAX, .start_ns = INT64_MAX}};
        zoe_frame_group *frames = &block.frames;
        for (int i = 0; i < FRAMES_PER_BLOCK && !cursor.failed && zoe_cursor_get_remaining(&cursor);
             i++) {
            zoe_frame_read(&cursor, &frame);
            frames->first_number = ZOE_MIN(frames->first_number, frame.number);
            frames->last_number = ZOE_MAX(frames->last_number, frame.number);
            frames->start_ns = ZOE_MIN(frames->start_ns, frame.start_ns);
            frames->end_ns = ZOE_MAX(frames->end_ns, frame.end_ns);
        }
        block.end_offset = cached->bytes.count - zoe_cursor_get_remaining(&cursor);
        if (!zoe_array_push(&cached->blocks, block)) {
            return false;
        }
    }
    return true;
}

/* Returns nullptr if the page is damaged or allocation fails. */
static const zoe_cached_frames *get_cached_group(zoe_capture_file *file, size_t page,
                                                 const zoe_page_group *group, zoe_codec *codec,
                                                 zoe_buffer *bytes) {
    for (size_t i = 0; i < ZOE_CACHED_FRAME_GROUPS; i++) {
        if (file->frames[i].group == group) {
            return &file->frames[i];
        }
    }
    zoe_cached_frames *cached = &file->frames[file->oldest_frames++ % ZOE_CACHED_FRAME_GROUPS];
    cached->group = nullptr;
    if (!zoe_page_read(file, page, ZOE_INDEX_FRAMES, codec, bytes)) {
        return nullptr;
    }
    zoe_cursor section = zoe_cursor_from_slice(zoe_buffer_to_slice(&codec->scratch));
    zoe_get_bytes(&section, group->offset);
    zoe_buffer_clear(&cached->bytes);
    zoe_put_bytes(&cached->bytes, zoe_get_bytes(&section, group->frames.size));
    cached->group =
        !section.failed && !cached->bytes.failed && build_blocks(cached) ? group : nullptr;
    return cached->group ? cached : nullptr;
}

bool zoe_page_seek_frames(const zoe_frame_iterator *iterator, size_t page,
                          const zoe_page_group *group, zoe_codec *codec, zoe_buffer *bytes,
                          zoe_frame_base *base) {
    zoe_capture_file *file = iterator->capture->file;
    zoe_mutex_lock(&file->frames_lock);
    const zoe_cached_frames *cached = get_cached_group(file, page, group, codec, bytes);
    const zoe_frame_block *first = nullptr, *last = nullptr;
    for (size_t i = 0; cached && i < cached->blocks.count; i++) {
        if (zoe_frame_iterator_needs_group(iterator, &cached->blocks.items[i].frames)) {
            last = &cached->blocks.items[i];
            first = first ? first : last;
        }
    }
    zoe_buffer_clear(&codec->scratch);
    if (first) {
        *base = first->base;
        zoe_put_bytes(&codec->scratch, (zoe_slice){cached->bytes.items + first->start_offset,
                                                   last->end_offset - first->start_offset});
    }
    zoe_mutex_unlock(&file->frames_lock);
    return cached && !codec->scratch.failed;
}

void zoe_evict_cached_frames(zoe_capture_file *file) {
    for (size_t i = 0; i < ZOE_CACHED_FRAME_GROUPS; i++) {
        zoe_array_free(&file->frames[i].bytes);
        zoe_array_free(&file->frames[i].blocks);
        file->frames[i].group = nullptr;
    }
}
