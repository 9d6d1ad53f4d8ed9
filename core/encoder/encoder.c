/* The encoder's thread states, runs and chunks. */
#include <zoe/zoe.h>

#include "core/base/allocator.h"
#include "core/encoder/encoder_state.h"
#include "core/format/control.h"
#include "core/format/definitions.h"
#include "core/os/assert.h"

/* A time within a run is a 64-bit fixed-point product, which overflows after 68 s. */
static constexpr uint64_t MAX_RUN_NS = 60000000000;
static constexpr size_t MAX_RECORD_BYTES = 512 << 10;
static constexpr size_t ESTIMATED_RECORD_BYTES = 48;
static constexpr size_t MAX_RUNS = 4096;
static constexpr size_t MAX_OPEN_ZONES = 4 * ZOE_MAX_DEPTH;

zoe_encoder *zoe_encoder_create(uint64_t stream, int64_t start_ns, zoe_encoded_chunk_sink *sink,
                                void *context) {
    zoe_encoder *encoder = zoe_allocate_zeroed(1, sizeof *encoder);
    if (!encoder) {
        return nullptr;
    }
    encoder->sink = sink;
    encoder->context = context;
    encoder->wait_kinds[0] = UINT8_MAX;
    bool ok = true;
    for (unsigned i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        size_t size = zoe_get_section_capacity(i, ZOE_CHUNK_EVENTS_LIMIT);
        ok = ok && zoe_array_reserve(&encoder->sections[i], size);
    }
    if (!ok) {
        zoe_encoder_destroy(encoder);
        return nullptr;
    }
    zoe_encoder_set_timebase(encoder, (zoe_timebase){0, 0, UINT64_C(1) << ZOE_TICK_SCALE_BITS});
    zoe_encoder_restart(encoder, stream, start_ns);
    return encoder;
}

static void free_thread_state(zoe_encoder_thread_state *thread_state) {
    if (thread_state) {
        zoe_array_free(&thread_state->stack);
        zoe_array_free(&thread_state->resumed);
        zoe_deallocate(thread_state);
    }
}

void zoe_encoder_destroy(zoe_encoder *encoder) {
    if (!encoder) {
        return;
    }
    for (size_t i = 0; i < encoder->threads.capacity; i++) {
        free_thread_state(zoe_map_value_to_pointer(encoder->threads.slots[i].value));
    }
    zoe_map_free(&encoder->threads);
    for (size_t i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        zoe_array_free(&encoder->sections[i]);
    }
    zoe_array_free(&encoder->ended_threads);
    zoe_array_free(&encoder->chunk);
    zoe_directory_free(&encoder->directory);
    zoe_codec_free(&encoder->codec);
    zoe_deallocate(encoder);
}

void zoe_encoder_define_wait(zoe_encoder *encoder, uint32_t site, uint32_t wait) {
    if (site < ZOE_MAX_DEFINITIONS && (wait == ZOE_WAIT_PACING || wait == ZOE_WAIT_GPU)) {
        encoder->wait_kinds[site] = (uint8_t)wait;
    }
}

void zoe_encoder_set_timebase(zoe_encoder *encoder, zoe_timebase timebase) {
    encoder->timebase = timebase;
    encoder->directory.tick_scale = timebase.tick_scale;
    encoder->max_run_ticks = (MAX_RUN_NS << ZOE_TICK_SCALE_BITS) / timebase.tick_scale;
}

int64_t zoe_timebase_convert_ticks(const zoe_timebase *timebase, uint64_t ticks) {
    bool is_earlier = (int64_t)(ticks - timebase->ticks) < 0;
    uint64_t distance = is_earlier ? timebase->ticks - ticks : ticks - timebase->ticks;
    uint64_t fraction = distance & ((UINT64_C(1) << ZOE_TICK_SCALE_BITS) - 1);
    uint64_t ns = (distance >> ZOE_TICK_SCALE_BITS) * timebase->tick_scale +
                  (fraction * timebase->tick_scale >> ZOE_TICK_SCALE_BITS);
    return (int64_t)((uint64_t)timebase->ns + (is_earlier ? 0 - ns : ns));
}

zoe_encoder_thread *zoe_encoder_get_thread(zoe_encoder *encoder, uint32_t thread) {
    zoe_encoder_thread_state *thread_state = zoe_map_get_pointer(&encoder->threads, thread);
    if (!thread_state) {
        thread_state = zoe_allocate_zeroed(1, sizeof *thread_state);
        if (!thread_state || !zoe_array_resize(&thread_state->stack, 1) ||
            !zoe_map_put_pointer(&encoder->threads, thread, thread_state)) {
            free_thread_state(thread_state);
            return nullptr;
        }
        thread_state->thread = thread;
    }
    return &thread_state->public_state;
}

/* Returns the number of zones appended. open_run has reserved the capacity. */
static uint32_t append_open_zones(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    zoe_directory *directory = &encoder->directory;
    ZOE_ASSERT(directory->open.count + thread_state->stack.count - 1 <= directory->open.capacity);
    for (size_t level = 1; level < thread_state->stack.count; level++) {
        thread_state->stack.items[level].index = (uint32_t)level - 1;
        directory->open.items[directory->open.count++] = thread_state->stack.items[level].zone;
    }
    return (uint32_t)thread_state->stack.count - 1;
}

void zoe_encoder_close_run(zoe_encoder *encoder) {
    zoe_encoder_thread_state *thread_state = encoder->active_thread;
    if (!thread_state) {
        return;
    }
    zoe_directory *directory = &encoder->directory;
    zoe_run *run = &encoder->run;
    run->os_thread = thread_state->public_state.os_thread;
    run->name = thread_state->public_state.name;
    run->position = thread_state->public_state.position;
    run->flags = thread_state->has_ended ? ZOE_RUN_THREAD_ENDED : 0;
    run->unrecorded = thread_state->stack.items[0].zone.unrecorded;
    run->pacing_ns = thread_state->pacing_ns;
    run->gpu_wait_ns = thread_state->gpu_wait_ns;
    run->after_first = (uint32_t)directory->open.count;
    run->after_count = append_open_zones(encoder, thread_state);
    zoe_encoder_save_resumed_zones(encoder, thread_state);
    directory->runs.items[directory->runs.count++] = *run;
    directory->end_ns = ZOE_MAX(directory->end_ns, run->end_ns);
    thread_state->last_ns = run->end_ns;
    encoder->active_thread = nullptr;
}

static void clear_chunk(zoe_encoder *encoder) {
    zoe_directory *directory = &encoder->directory;
    directory->runs.count = directory->open.count = directory->resumptions.count = 0;
    directory->events = directory->lost = 0;
    for (size_t i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        zoe_buffer_clear(&encoder->sections[i]);
    }
    zoe_record_delta_state_reset(&encoder->delta_state);
}

static void finish_chunk(zoe_encoder *encoder, bool ends_pass) {
    zoe_directory *directory = &encoder->directory;
    zoe_encoder_close_run(encoder);
    directory->ends_pass = ends_pass;
    zoe_directory_write(directory, &encoder->sections[ZOE_SECTION_DIRECTORY]);

    zoe_section sections[ZOE_EVENT_SECTIONS];
    bool ok = true;
    for (size_t i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        sections[i].bytes = zoe_buffer_to_slice(&encoder->sections[i]);
        sections[i].is_high_entropy = i >= ZOE_SECTION_BEGIN_DELTAS;
        ok &= !encoder->sections[i].failed;
    }
    zoe_chunk_header header = {
        .type = ZOE_CHUNK_EVENTS, .stream = encoder->stream, .sequence = encoder->sequence};
    zoe_encoded_chunk encoded = {.directory = directory, .sections = sections};
    zoe_buffer_clear(&encoder->chunk);
    ok = ok &&
         zoe_chunk_write(&encoder->codec, &encoder->chunk, header, sections, ZOE_EVENT_SECTIONS) &&
         zoe_chunk_parse(zoe_buffer_to_slice(&encoder->chunk), &encoded.chunk) == ZOE_CHUNK_OK;
    uint64_t lost = ok ? 0 : directory->lost + directory->events;
    if (ok) {
        encoder->sink(encoder->context, &encoded);
        encoder->sequence++;
        directory->events_before = zoe_count_events_after(directory);
    }
    clear_chunk(encoder);
    directory->lost = lost;
    if (ends_pass) {
        directory->start_ns = directory->end_ns;
    }
}

static bool open_run(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state, uint64_t ticks,
                     int64_t time_ns) {
    zoe_directory *directory = &encoder->directory;
    zoe_encoder_close_run(encoder);
    if (directory->runs.count >= MAX_RUNS || directory->open.count >= MAX_OPEN_ZONES) {
        finish_chunk(encoder, false);
    }
    if (!zoe_array_reserve(&directory->runs, directory->runs.count + 1) ||
        !zoe_array_reserve(&directory->open,
                           directory->open.count + thread_state->stack.count + ZOE_MAX_DEPTH)) {
        return false;
    }
    time_ns = ZOE_MIN(time_ns, ZOE_MAX_TIME_NS - (int64_t)MAX_RUN_NS);
    time_ns = ZOE_MAX(time_ns, ZOE_MAX(thread_state->last_ns, encoder->start_ns));
    zoe_run *run = &encoder->run;
    *run = (zoe_run){.thread = thread_state->thread, .start_ns = time_ns, .end_ns = time_ns};
    if (directory->runs.count) {
        const zoe_run *last = &directory->runs.items[directory->runs.count - 1];
        run->first_zone = last->first_zone + last->before_count + last->begun;
    }
    run->before_first = (uint32_t)directory->open.count;
    run->before_count = append_open_zones(encoder, thread_state);
    encoder->active_thread = thread_state;
    encoder->run_start_ticks = ticks;
    encoder->zone_ticks = encoder->latest_ticks = 0;
    encoder->run_is_timed = false;
    encoder->longest_ns = -1;
    return true;
}

void zoe_encoder_reserve_events(zoe_encoder *encoder, size_t events) {
    if (encoder->directory.events + events > ZOE_CHUNK_EVENTS_LIMIT ||
        encoder->sections[ZOE_SECTION_RECORDS].count + events * ESTIMATED_RECORD_BYTES >
            MAX_RECORD_BYTES) {
        finish_chunk(encoder, false);
    }
}

bool zoe_encoder_advance(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state,
                         uint64_t ticks) {
    zoe_encoder_reserve_events(encoder, 1);
    int64_t elapsed = (int64_t)(ticks - encoder->run_start_ticks);
    if (encoder->active_thread != thread_state || !encoder->run_is_timed ||
        elapsed > (int64_t)encoder->max_run_ticks) {
        bool opened = open_run(encoder, thread_state, ticks,
                               zoe_timebase_convert_ticks(&encoder->timebase, ticks));
        encoder->run_is_timed = true;
        encoder->directory.lost += !opened;
        return opened;
    }
    zoe_encoder_extend_run(encoder, (uint64_t)ZOE_MAX(elapsed, 0));
    return true;
}

bool zoe_encoder_advance_untimed(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    zoe_encoder_reserve_events(encoder, 1);
    return encoder->active_thread == thread_state ||
           open_run(encoder, thread_state, 0, encoder->directory.start_ns);
}

void zoe_encoder_put_record(zoe_encoder *encoder, uint32_t type, const uint64_t *fields,
                            size_t field_count, zoe_slice text) {
    ZOE_ASSERT(encoder->active_thread);
    const zoe_level_state *top = zoe_encoder_get_top_level(encoder->active_thread);
    bool in_zone = encoder->active_thread->stack.count > 1 && !top->zone.unrecorded;
    zoe_record record = {.type = type,
                         .zone = in_zone ? top->index : ZOE_NO_ZONE,
                         .time_ns = encoder->run.end_ns,
                         .fields = fields,
                         .text = text};
    zoe_record_write(&encoder->delta_state, &encoder->sections[ZOE_SECTION_RECORDS], &record,
                     field_count);
    encoder->run.record_count++;
    encoder->directory.events++;
}

void zoe_encoder_add_lost_events(zoe_encoder *encoder, uint64_t events) {
    encoder->directory.lost += events;
}

bool zoe_encoder_has_pending_data(const zoe_encoder *encoder) {
    return encoder->active_thread || encoder->directory.runs.count || encoder->directory.lost;
}

void zoe_encoder_end_pass(zoe_encoder *encoder, int64_t end_ns) {
    end_ns = ZOE_MIN(end_ns, ZOE_MAX_TIME_NS);
    encoder->directory.end_ns = ZOE_MAX(encoder->directory.end_ns, end_ns);
    finish_chunk(encoder, true);
}

zoe_stream_end zoe_encoder_get_progress(const zoe_encoder *encoder) {
    return (zoe_stream_end){.chunks = encoder->sequence,
                            .events = encoder->directory.events_before + encoder->directory.lost,
                            .time_ns = encoder->directory.end_ns};
}

void zoe_encoder_remove_thread(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state) {
    zoe_map_remove(&encoder->threads, thread_state->thread);
    free_thread_state(thread_state);
}

void zoe_encoder_restart(zoe_encoder *encoder, uint64_t stream, int64_t start_ns) {
    encoder->active_thread = nullptr;
    clear_chunk(encoder);
    encoder->stream = stream;
    encoder->sequence = encoder->directory.events_before = 0;
    encoder->start_ns = encoder->directory.start_ns = encoder->directory.end_ns = start_ns;
    for (size_t i = 0; i < encoder->threads.capacity; i++) {
        zoe_encoder_thread_state *thread_state =
            zoe_map_value_to_pointer(encoder->threads.slots[i].value);
        for (; thread_state && thread_state->stack.count > 1; thread_state->stack.count--) {
            thread_state->stack.items[0].zone.unrecorded +=
                1 + zoe_encoder_get_top_level(thread_state)->zone.unrecorded;
            thread_state->wait_level = 0;
        }
    }
}

static void restore_from_run(zoe_encoder *encoder, const zoe_directory *directory,
                             const zoe_run *run) {
    zoe_encoder_thread_state *thread_state =
        (zoe_encoder_thread_state *)zoe_encoder_get_thread(encoder, run->thread);
    if (!thread_state || !zoe_array_resize(&thread_state->stack, (size_t)run->after_count + 1)) {
        return;
    }
    thread_state->public_state = (zoe_encoder_thread){run->os_thread, run->name, run->position};
    thread_state->last_ns = run->end_ns;
    thread_state->pacing_ns = run->pacing_ns;
    thread_state->gpu_wait_ns = run->gpu_wait_ns;
    thread_state->stack.items[0].zone.unrecorded = run->unrecorded;
    for (size_t i = 0; i < run->after_count; i++) {
        thread_state->stack.items[i + 1] =
            (zoe_level_state){directory->open.items[run->after_first + i]};
    }
    zoe_encoder_update_wait_level(encoder, thread_state);
    zoe_encoder_restore_resumed_zones(thread_state, directory,
                                      (size_t)(run - directory->runs.items));
    if (run->flags & ZOE_RUN_THREAD_ENDED) {
        (void)zoe_array_push(&encoder->ended_threads, run->thread);
    }
}

void zoe_encoder_restore_from_chunk(zoe_encoder *encoder, uint64_t sequence,
                                    const zoe_directory *directory, bool is_queue_released) {
    /* An ended thread's events stay in the queue until its last chunk is delivered, so its
     * `position` is needed until the next pass begins. */
    size_t removed_count =
        encoder->directory.ends_pass && is_queue_released ? encoder->ended_threads.count : 0;
    for (size_t i = 0; i < removed_count; i++) {
        zoe_encoder_thread_state *thread_state =
            zoe_map_get_pointer(&encoder->threads, encoder->ended_threads.items[i]);
        if (thread_state) {
            zoe_encoder_remove_thread(encoder, thread_state);
        }
    }
    encoder->ended_threads.count -= removed_count;
    encoder->directory.ends_pass = directory->ends_pass;
    for (size_t i = 0; i < directory->runs.count; i++) {
        restore_from_run(encoder, directory, &directory->runs.items[i]);
    }
    zoe_encoder_skip_to_chunk(encoder, sequence + 1, zoe_count_events_after(directory));
    encoder->directory.start_ns = directory->ends_pass ? directory->end_ns : directory->start_ns;
    encoder->directory.end_ns = directory->end_ns;
}

void zoe_encoder_skip_to_chunk(zoe_encoder *encoder, uint64_t chunks, uint64_t events) {
    /* `chunks` equals `sequence` if an empty chunk has replaced the only missing one. */
    if (chunks > encoder->sequence ||
        (chunks == encoder->sequence && events > encoder->directory.events_before)) {
        encoder->sequence = chunks;
        encoder->directory.events_before = events;
    }
}
