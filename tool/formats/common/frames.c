#include "tool/formats/common/frames.h"

#include "tool/analysis/scan/scope.h"

void zoe_import_add_frame(zoe_import *import, zoe_import_frames *frames, zoe_import_frame frame) {
    zoe_import_check_memory(import, zoe_array_push(frames, frame));
    import->frames++;
}

void zoe_import_add_frame_marker(zoe_import *import, zoe_import_frames *frames, const char *name,
                                 uint32_t thread, int64_t end_ns) {
    if (import->frame_zone && zoe_matches_pattern(import->frame_zone, name)) {
        zoe_import_add_frame(import, frames,
                             (zoe_import_frame){ZOE_NO_FRAME_START, end_ns, 0, thread});
    }
}

static int compare_ends(const void *left, const void *right) {
    const zoe_import_frame *a = left;
    const zoe_import_frame *b = right;
    if (a->end_ns != b->end_ns) {
        return ZOE_COMPARE(a->end_ns, b->end_ns);
    }
    return ZOE_COMPARE(a->number, b->number);
}

static void add_frame_record(zoe_builder_stream *stream, const zoe_import_frame *frame,
                             uint32_t type, int64_t time_ns) {
    uint64_t fields[] = {[ZOE_MARK_SET] = 0, [ZOE_MARK_NUMBER] = frame->number};
    zoe_builder_add_record(stream, frame->thread, time_ns, type, fields, 2,
                           zoe_slice_from_text(nullptr, 0));
}

void zoe_import_mark_frames(zoe_import_frames *frames, zoe_builder_stream *stream) {
    zoe_array_sort(frames, compare_ends);
    for (size_t i = 0; i < frames->count; i++) {
        zoe_import_frame *frame = &frames->items[i];
        frame->number = ZOE_MIN(frame->number, (uint64_t)INT64_MAX / 2);
        if (i > 0) {
            frame->number = ZOE_MAX(frame->number, frame[-1].number + 1);
        }
        if (frame->start_ns == ZOE_NO_FRAME_START) {
            add_frame_record(stream, frame, ZOE_RECORD_FRAME_MARK, frame->end_ns);
        } else {
            add_frame_record(stream, frame, ZOE_RECORD_FRAME_BEGIN, frame->start_ns);
            add_frame_record(stream, frame, ZOE_RECORD_FRAME_END, frame->end_ns);
        }
    }
}

uint64_t zoe_import_find_frame(const zoe_import_frames *frames, int64_t time_ns) {
    size_t index = 0;
    ZOE_BISECT(index, frames->count, frames->items[index].end_ns <= time_ns);
    if (index < frames->count && frames->items[index].start_ns <= time_ns) {
        return frames->items[index].number;
    }
    return frames->count ? frames->items[frames->count - 1].number + 1 : 0;
}
