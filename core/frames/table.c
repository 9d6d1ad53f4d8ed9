#include "core/frames/table.h"

void zoe_frame_write(zoe_buffer *out, const zoe_frame *previous, const zoe_frame *frame) {
    int64_t time_ns = frame->end_ns;
    const uint64_t common[] = {frame->number - previous->number,
                               frame->thread,
                               frame->flags << 2 | frame->verdict,
                               zoe_zigzag_encode((uint64_t)(frame->start_ns - previous->end_ns)),
                               zoe_zigzag_encode((uint64_t)zoe_frame_get_time_ns(frame)),
                               (uint64_t)frame->pacing_ns,
                               (uint64_t)frame->gpu_wait_ns,
                               frame->gpu_spans};
    zoe_put_varints(out, common, sizeof common / sizeof *common);
    if (frame->gpu_spans > 0) {
        zoe_put_time_delta(out, &time_ns, frame->gpu_start_ns);
        zoe_put_time_delta(out, &time_ns, frame->gpu_end_ns);
        zoe_put_varint(out, (uint64_t)(zoe_frame_get_gpu_extent_ns(frame) - frame->gpu_busy_ns));
        zoe_put_varint(out, (uint64_t)frame->queue_delay_ns);
    }
}

void zoe_frame_read(zoe_cursor *source, zoe_frame *frame) {
    /* A local copy stays in registers. */
    zoe_cursor copy = *source, *cursor = &copy;
    int64_t time_ns = frame->end_ns;
    /* Modulo 2^64, as the writer subtracts: window offsets from input can make numbers decrease. */
    frame->number += zoe_get_varint(cursor);
    frame->thread = zoe_get_u32(cursor);
    uint32_t bits = zoe_get_u32(cursor);
    frame->flags = bits >> 2;
    frame->verdict = bits & 3;
    frame->start_ns = zoe_get_time_delta(cursor, &time_ns);
    frame->end_ns = zoe_get_time_delta(cursor, &time_ns);
    frame->pacing_ns = zoe_get_time(cursor);
    frame->gpu_wait_ns = zoe_get_time(cursor);
    frame->gpu_spans = zoe_get_varint(cursor);
    frame->gpu_start_ns = frame->gpu_end_ns = frame->gpu_busy_ns = frame->queue_delay_ns = 0;
    if (frame->gpu_spans > 0) {
        frame->gpu_start_ns = zoe_get_time_delta(cursor, &time_ns);
        frame->gpu_end_ns = zoe_get_time_delta(cursor, &time_ns);
        frame->gpu_busy_ns = zoe_frame_get_gpu_extent_ns(frame) - zoe_get_time(cursor);
        frame->queue_delay_ns = zoe_get_time(cursor);
    }
    cursor->failed |=
        frame->verdict >= ZOE_BOUNDS || zoe_frame_get_cpu_ns(frame) < 0 || frame->gpu_busy_ns < 0;
    *source = copy;
}
