#include "tests/bench/viewer/shapes.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zoe/zoe.h>

#include "core/base/map.h"
#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "tests/bench/support/bench.h"
#include "tool/capture/stream_builder.h"

#define PASS_INTERVAL_NS (50 * ZOE_NS_PER_MS)
#define SPIKE_EVERY 1000

typedef struct generator {
    const shape *shape;
    zoe_stream_builder *builder;
    zoe_encoder *encoder;
    uint32_t first_site, spike_site, track, plot;
    uint64_t random;
    uint64_t slots; /* in a frame: its calls, and a few more in which nothing runs */
    int64_t slot_ns;
    uint64_t words[4096]; /* zone events, as a thread queues them */
    size_t word_count;
} generator;

static uint32_t define_name(generator *self, zoe_definition_kind kind, const char *stem,
                            uint32_t number) {
    char name[32];
    snprintf(name, sizeof name, "%s %u", stem, number);
    return zoe_stream_builder_define(self->builder, kind, zoe_slice_from_text(name, SIZE_MAX), 0, 0,
                                     0);
}

static void flush_words(generator *self, zoe_encoder_thread *encoder_thread) {
    for (size_t done = 0; done < self->word_count;) {
        uint64_t last = self->words[self->word_count - 1] >> ZOE_TAG_BITS;
        done += zoe_encoder_add_queue_words(self->encoder, encoder_thread, self->words + done,
                                            self->word_count - done, last);
        if (done < self->word_count) {
            uint64_t word = self->words[done++];
            zoe_encoder_add_zone_event(self->encoder, encoder_thread, word >> ZOE_TAG_BITS,
                                       word & ((1u << ZOE_TAG_BITS) - 1));
        }
    }
    self->word_count = 0;
}

static void add_zone_event(generator *self, zoe_encoder_thread *encoder_thread, uint64_t time_ns,
                           uint32_t tag) {
    self->words[self->word_count++] = time_ns << ZOE_TAG_BITS | tag;
    if (self->word_count == ZOE_COUNT_OF(self->words)) {
        flush_words(self, encoder_thread);
    }
}

static void add_record(generator *self, zoe_encoder_thread *encoder_thread, int64_t time_ns,
                       uint32_t type, const uint64_t *fields, size_t count) {
    flush_words(self, encoder_thread);
    zoe_encoder_add_record(self->encoder, encoder_thread, (uint64_t)time_ns, type, fields, count,
                           (zoe_slice){0});
}

static void write_call(generator *self, zoe_encoder_thread *encoder_thread, uint64_t call,
                       int64_t time_ns) {
    const shape *form = self->shape;
    uint64_t step = (uint64_t)self->slot_ns / (2 * form->depth + 7);
    uint64_t now_ns = (uint64_t)time_ns;
    uint32_t site = self->first_site + (uint32_t)(call / 8 * 4 % ZOE_MAX(form->names, 1));
    uint64_t noise = self->random = zoe_hash_u64(self->random + 1);
    for (uint32_t depth = 0; depth < form->depth; depth++, now_ns += step) {
        add_zone_event(self, encoder_thread, now_ns, site << 1);
    }
    for (uint32_t leaf = 1; leaf <= 3; leaf++, now_ns += 2 * step, noise >>= 8) {
        add_zone_event(self, encoder_thread, now_ns, (site + leaf) << 1);
        if (form->texts) {
            char text[32];
            snprintf(text, sizeof text, "entity %u", (unsigned)(noise & 0xffff));
            flush_words(self, encoder_thread);
            zoe_encoder_add_record(self->encoder, encoder_thread, now_ns, ZOE_RECORD_ZONE_TEXT,
                                   nullptr, 0, zoe_slice_from_text(text, SIZE_MAX));
        }
        add_zone_event(self, encoder_thread, now_ns + step + (noise & 15) * step / 32, ZOE_TAG_END);
    }
    for (uint32_t depth = 0; depth < form->depth; depth++, now_ns += step) {
        add_zone_event(self, encoder_thread, now_ns, ZOE_TAG_END);
    }
}

static void end_frame(generator *self, zoe_encoder_thread *encoder_thread, uint64_t frame,
                      int64_t time_ns) {
    uint32_t spans = self->shape->spans;
    if (spans > 0) {
        uint64_t submit[] = {frame + 1, frame};
        int64_t length_ns = self->shape->frame_ns / 2 / spans;
        int64_t submit_ns = ZOE_MAX(0, time_ns - length_ns * spans);
        add_record(self, encoder_thread, time_ns, ZOE_RECORD_GPU_SUBMIT, submit, ZOE_SUBMIT_FIELDS);
        for (uint32_t i = 0; i < spans; i++) {
            uint64_t span[ZOE_SPAN_FIELDS] = {self->track,
                                              self->first_site + i % 4,
                                              (uint64_t)(submit_ns + i * length_ns),
                                              (uint64_t)length_ns,
                                              [ZOE_SPAN_FRAME] = frame,
                                              frame + 1,
                                              (uint64_t)submit_ns,
                                              1};
            add_record(self, encoder_thread, time_ns, ZOE_RECORD_GPU_SPAN, span, ZOE_SPAN_FIELDS);
        }
        add_record(self, encoder_thread, time_ns, ZOE_RECORD_GPU_DONE, submit, ZOE_SUBMIT_FIELDS);
        add_record(self, encoder_thread, time_ns, ZOE_RECORD_PLOT_INT,
                   (uint64_t[]){self->plot, frame % 700}, ZOE_PLOT_FIELDS);
    }
    add_record(self, encoder_thread, time_ns, ZOE_RECORD_FRAME_MARK,
               (uint64_t[ZOE_MARK_FIELDS]){0, frame}, ZOE_MARK_FIELDS);
}

/* A spike takes as long as two frames, after the frame's calls. */
static int64_t get_slot_time_ns(const generator *self, uint64_t slot) {
    uint64_t spikes = (slot / self->slots + SPIKE_EVERY / 2) / SPIKE_EVERY;
    return (int64_t)slot * self->slot_ns + (int64_t)spikes * 2 * self->shape->frame_ns;
}

static void write_slots(generator *self, uint32_t thread, uint64_t first, uint64_t end) {
    zoe_encoder_thread *encoder_thread = zoe_encoder_get_thread(self->encoder, thread);
    encoder_thread->os_thread = thread;
    encoder_thread->name = define_name(self, ZOE_DEFINITION_TEXT, "worker", thread);
    for (uint64_t slot = first; slot < end; slot++) {
        int64_t time_ns = get_slot_time_ns(self, slot);
        if (slot % self->slots < self->shape->calls) {
            write_call(self, encoder_thread, slot, time_ns);
        } else if (thread == 1 && (slot + 1) % self->slots == 0) {
            int64_t end_ns = get_slot_time_ns(self, slot + 1);
            if (end_ns > time_ns + self->slot_ns) {
                add_zone_event(self, encoder_thread, (uint64_t)time_ns, self->spike_site << 1);
                add_zone_event(self, encoder_thread, (uint64_t)end_ns, ZOE_TAG_END);
            }
            end_frame(self, encoder_thread, slot / self->slots, end_ns);
        }
    }
    flush_words(self, encoder_thread);
}

void write_shape(const shape *parameters, const char *path) {
    zoe_handle handle = zoe_os_create_capture(path, true);
    zoe_writer *writer = zoe_is_valid_handle(handle) ? zoe_writer_create(handle) : nullptr;
    zoe_process process = {.pid = 1, .cores = parameters->threads, .program = "synthetic"};
    generator self = {parameters,
                      writer ? zoe_stream_builder_create(writer, 1, &process) : nullptr};
    if (!self.builder) {
        bench_fail("cannot write %s", path);
    }
    self.encoder = zoe_stream_builder_get_encoder(self.builder);
    self.slots = parameters->calls + parameters->calls / 4 + 1;
    self.slot_ns = parameters->frame_ns / (int64_t)self.slots;
    self.track = define_name(&self, ZOE_DEFINITION_TRACK, "queue", 0);
    self.plot = define_name(&self, ZOE_DEFINITION_PLOT, "plot", 0);
    self.spike_site = define_name(&self, ZOE_DEFINITION_SITE, "spike", 0);
    self.first_site = self.spike_site + 1;
    for (uint32_t i = 0; i < parameters->names; i++) {
        define_name(&self, ZOE_DEFINITION_SITE, "zone", i);
    }
    uint64_t all = parameters->frames * self.slots;
    uint64_t pass = (uint64_t)ZOE_MAX(1, PASS_INTERVAL_NS / self.slot_ns);
    for (uint64_t first = 0; first < all; first += pass) {
        uint64_t end = ZOE_MIN(all, first + pass);
        for (uint32_t thread = 1; thread <= parameters->threads; thread++) {
            write_slots(&self, thread, first, end);
        }
        zoe_encoder_end_pass(self.encoder, get_slot_time_ns(&self, end));
    }
    if (!zoe_stream_builder_finish(self.builder, &(zoe_stream_end){0}) ||
        !zoe_writer_finish(writer) || fsync(zoe_linux_get_descriptor(handle)) != 0) {
        bench_fail("cannot write %s", path);
    }
    posix_fadvise(zoe_linux_get_descriptor(handle), 0, 0, POSIX_FADV_DONTNEED);
    zoe_os_close(handle);
}
