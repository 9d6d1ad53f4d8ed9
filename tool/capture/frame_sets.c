#include "tool/capture/frame_sets.h"

static constexpr size_t MAX_CACHED_FRAMES = 4096;

static uint32_t get_window_ordinal(const zoe_capture_stream *stream, uint32_t id) {
    return zoe_dictionary_get(&stream->dictionary, id, ZOE_DEFINITION_FRAME_SET)->numbers[1];
}

static uint32_t find_first_window_name(const zoe_capture_stream *stream) {
    uint32_t name = 0;
    for (uint32_t id = 1; id < stream->dictionary.entries.count; id++) {
        const uint32_t *numbers = stream->dictionary.entries.items[id].numbers;
        if (numbers[0] == ZOE_DEFINITION_FRAME_SET && numbers[2] == 1) {
            return 0;
        }
        name = numbers[0] == ZOE_DEFINITION_FRAME_SET && numbers[1] == 1 ? id : name;
    }
    return name;
}

void zoe_stream_select_main_set(zoe_capture_stream *stream) {
    stream->first_window_name = find_first_window_name(stream);
    stream->main_set = 0;
    uint64_t max_count = 0;
    for (size_t i = 0; stream->first_window_name && i < stream->sets.count; i++) {
        const zoe_capture_set *set = &stream->sets.items[i];
        if (set->count > max_count && zoe_is_window_set(stream, set->set)) {
            max_count = set->count;
            stream->main_set = set->set;
        }
    }
}

bool zoe_is_window_set(const zoe_capture_stream *stream, uint32_t set) {
    return get_window_ordinal(stream, set ? set : stream->first_window_name) != 0;
}

const char *zoe_get_frame_set_name(const zoe_capture_stream *stream, uint32_t set) {
    uint32_t id = set ? set : stream->first_window_name;
    return zoe_dictionary_get(&stream->dictionary, id, ZOE_DEFINITION_FRAME_SET)->text;
}

/* Advances until a cached frame ends at or after `time_ns`, or the set ends. */
static void cache_frames_through(zoe_span_frame_finder *finder, int64_t time_ns) {
    zoe_frame frame;
    while ((!finder->frames.count ||
            finder->frames.items[finder->frames.count - 1].end_ns < time_ns) &&
           zoe_frame_iterator_next(&finder->iterator, &frame)) {
        if (finder->frames.count == MAX_CACHED_FRAMES) {
            finder->start_ns = finder->frames.items[MAX_CACHED_FRAMES / 2 - 1].end_ns + 1;
            zoe_array_remove(&finder->frames, 0, MAX_CACHED_FRAMES / 2);
        }
        (void)zoe_array_push(&finder->frames,
                             (zoe_frame_range){frame.number, frame.start_ns, frame.end_ns});
    }
}

bool zoe_find_span_frame(zoe_span_frame_finder *finder, const zoe_capture *capture, uint32_t stream,
                         int64_t submit_ns, uint64_t *frame) {
    const zoe_capture_stream *owner = &capture->streams.items[stream];
    if (!owner->first_window_name) {
        return true;
    }
    if (!finder->iterator.capture || finder->iterator.stream != stream ||
        submit_ns < finder->start_ns) {
        zoe_frame_iterator_free(&finder->iterator);
        finder->iterator =
            (zoe_frame_iterator){capture, stream, owner->main_set, .start_ns = submit_ns};
        finder->frames.count = 0;
        finder->start_ns = submit_ns;
    }
    cache_frames_through(finder, submit_ns);
    size_t index = 0;
    ZOE_BISECT(index, finder->frames.count, finder->frames.items[index].end_ns < submit_ns);
    if (index == finder->frames.count || finder->frames.items[index].start_ns >= submit_ns) {
        return false;
    }
    *frame = finder->frames.items[index].number;
    return true;
}

void zoe_span_frame_finder_free(zoe_span_frame_finder *finder) {
    zoe_frame_iterator_free(&finder->iterator);
    zoe_array_free(&finder->frames);
}
