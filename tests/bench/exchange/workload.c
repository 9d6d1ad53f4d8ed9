#include "tests/bench/exchange/workload.h"

#include <zoe/zoe.h>

#include "core/base/map.h"
#include "core/os/file.h"
#include "tests/bench/support/bench.h"
#include "tool/capture/stream_builder.h"

#define EVENTS_PER_FRAME ((size_t)2 * BENCH_ZONES_PER_FRAME)
#define PASS_INTERVAL_NS 50000000

static void write_frame(zoe_encoder *encoder, const uint32_t tags[8], uint64_t step_ns,
                        uint64_t *now_ns) {
    static uint64_t words[EVENTS_PER_FRAME], times[EVENTS_PER_FRAME];
    for (size_t i = 0; i < EVENTS_PER_FRAME; i++) {
        times[i] = *now_ns += step_ns + (zoe_hash_u64(*now_ns) & 3);
        words[i] = times[i] << ZOE_TAG_BITS | tags[i % 8];
    }
    zoe_encoder_thread *thread = zoe_encoder_get_thread(encoder, 1);
    thread->os_thread = 1;
    for (size_t done = 0; done < EVENTS_PER_FRAME;) {
        zoe_encoder_add_zone_event(encoder, thread, times[done], tags[done % 8]);
        done++;
        done += zoe_encoder_add_queue_words(encoder, thread, words + done, EVENTS_PER_FRAME - done,
                                            *now_ns);
    }
}

void bench_write_workload(const char *path, uint64_t zones, uint64_t step_ns) {
    static const char *const names[] = {"update entity", "animate", "collide", "think"};
    uint64_t now_ns = 1000000000, last_pass_ns = now_ns;
    zoe_handle handle = zoe_os_create_capture(path, true);
    zoe_writer *writer = zoe_writer_create(handle);
    zoe_process process = {.pid = 1, .start_ns = (int64_t)now_ns, .program = "bench"};
    zoe_stream_builder *builder = writer ? zoe_stream_builder_create(writer, 1, &process) : nullptr;
    if (!builder) {
        bench_fail("cannot write %s", path);
    }
    uint32_t tags[8] = {0, 0, ZOE_TAG_END, 0, ZOE_TAG_END, 0, ZOE_TAG_END, ZOE_TAG_END};
    for (size_t i = 0; i < ZOE_COUNT_OF(names); i++) {
        zoe_slice name = zoe_slice_from_text(names[i], SIZE_MAX);
        tags[i ? 2 * i - 1 : 0] =
            zoe_stream_builder_define(builder, ZOE_DEFINITION_SITE, name, 0, 0, 0) << 1;
    }
    zoe_encoder *encoder = zoe_stream_builder_get_encoder(builder);
    for (uint64_t frame = 0; frame * BENCH_ZONES_PER_FRAME < zones; frame++) {
        write_frame(encoder, tags, step_ns, &now_ns);
        zoe_encoder_add_record(encoder, zoe_encoder_get_thread(encoder, 1), now_ns,
                               ZOE_RECORD_FRAME_MARK, (uint64_t[]){0, frame}, 2,
                               zoe_slice_from_text(nullptr, 0));
        if (now_ns - last_pass_ns >= PASS_INTERVAL_NS) {
            zoe_encoder_end_pass(encoder, (int64_t)(last_pass_ns = now_ns));
        }
    }
    zoe_encoder_end_pass(encoder, (int64_t)now_ns);
    if (!zoe_stream_builder_finish(builder, &(zoe_stream_end){0}) || !zoe_writer_finish(writer)) {
        bench_fail("cannot write %s", path);
    }
    zoe_os_close(handle);
}
