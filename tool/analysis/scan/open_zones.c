/* The zones that are open at a given time. */
#include "tool/analysis/scan/keyed_array.h"
#include "tool/analysis/scan/scan.h"

typedef struct thread_stack {
    uint32_t thread;
    ZOE_ARRAY(zoe_zone) zones;
} thread_stack;

typedef struct stack_snapshot {
    int64_t time_ns;
    ZOE_ARRAY(thread_stack) stacks;
    zoe_map slot_by_thread;
} stack_snapshot;

static thread_stack *reset_stack(stack_snapshot *state, uint32_t thread) {
    thread_stack *stack = zoe_array_find_or_add(&state->stacks, &state->slot_by_thread, thread,
                                                (thread_stack){thread});
    if (stack) {
        stack->zones.count = 0;
    }
    return stack;
}

static bool push_zone(thread_stack *stack, int64_t start_ns, int64_t children_ns, uint32_t site) {
    zoe_zone zone = {start_ns, 0, children_ns, site, (uint32_t)stack->zones.count};
    return zoe_array_push(&stack->zones, zone);
}

static bool set_stack(stack_snapshot *state, uint32_t thread, const zoe_open_zone *open,
                      size_t first, size_t count) {
    thread_stack *stack = reset_stack(state, thread);
    bool ok = stack != nullptr;
    for (size_t i = first; ok && i < first + count; i++) {
        ok = push_zone(stack, open[i].start_ns, open[i].children_ns, open[i].site);
    }
    return ok;
}

static bool set_stack_after_run(stack_snapshot *state, const zoe_directory *directory,
                                const zoe_run *run) {
    return set_stack(state, run->thread, directory->open.items, run->after_first, run->after_count);
}

static bool set_stack_inside_run(stack_snapshot *state, const zoe_events *events,
                                 const zoe_run *run) {
    thread_stack *stack = reset_stack(state, run->thread);
    bool ok = stack != nullptr;
    for (uint32_t i = 0; ok && i < run->before_count + run->begun; i++) {
        const zoe_zone *zone = &events->zones.items[run->first_zone + i];
        if (zone->start_ns > state->time_ns) {
            break;
        }
        if (zone->end_ns == ZOE_STILL_OPEN || zone->end_ns > state->time_ns) {
            int64_t earlier_ns =
                i < run->before_count
                    ? events->directory.open.items[run->before_first + i].children_ns
                    : 0;
            ok = push_zone(stack, zone->start_ns, earlier_ns, zone->site);
        } else if (zone->depth && zone->depth == stack->zones.count) {
            stack->zones.items[zone->depth - 1].children_ns += zone->end_ns - zone->start_ns;
        }
    }
    return ok;
}

static bool apply_chunks_at_time(stack_snapshot *state, const zoe_capture *capture,
                                 uint32_t stream) {
    zoe_chunk_iterator iterator = {capture, stream, state->time_ns, ZOE_MAX(state->time_ns, 1)};
    zoe_chunk_loader loader = {0};
    zoe_chunk_entry entry;
    bool ok = true;
    while (ok && zoe_chunk_iterator_next(&iterator, &entry)) {
        /* The iterator also returns chunks that only have GPU spans at `time_ns`; skip those. */
        bool spans_time = entry.start_ns <= state->time_ns && entry.end_ns >= state->time_ns;
        const zoe_directory *directory =
            spans_time ? zoe_chunk_iterator_get_directory(&iterator) : nullptr;
        bool loaded = false;
        for (size_t i = 0; ok && directory && i < directory->runs.count; i++) {
            const zoe_run *run = &directory->runs.items[i];
            if (run->end_ns <= state->time_ns) {
                ok = set_stack_after_run(state, directory, run);
            } else if (run->start_ns <= state->time_ns) {
                loaded = loaded || zoe_capture_load(capture, &entry, ZOE_LOAD_ZONES, &loader);
                const zoe_directory *loaded_directory = &loader.events.directory;
                ok = !loaded || i >= loaded_directory->runs.count ||
                     set_stack_inside_run(state, &loader.events, &loaded_directory->runs.items[i]);
            }
        }
    }
    zoe_capture_cache_loader(capture, &loader);
    zoe_chunk_iterator_free(&iterator);
    return ok;
}

static bool snapshot_stream(stack_snapshot *state, const zoe_capture *capture, uint32_t index) {
    const zoe_capture_stream *stream = &capture->streams.items[index];
    bool ok = true;
    if (state->time_ns >= stream->end_ns) {
        for (size_t i = 0; ok && i < stream->threads.count; i++) {
            const zoe_capture_thread *thread = &stream->threads.items[i];
            ok = !thread->open.count ||
                 set_stack(state, thread->thread, thread->open.items, 0, thread->open.count);
        }
        return ok;
    }
    zoe_directory earlier = {0};
    ok = zoe_capture_find_open_zones(capture, index, state->time_ns, &earlier);
    for (size_t i = 0; ok && i < earlier.runs.count; i++) {
        ok = set_stack_after_run(state, &earlier, &earlier.runs.items[i]);
    }
    zoe_directory_free(&earlier);
    return ok && apply_chunks_at_time(state, capture, index);
}

static void end_zones(thread_stack *stack, const zoe_capture_stream *stream, int64_t time_ns) {
    const zoe_capture_thread *thread = zoe_capture_find_thread(stream, stack->thread);
    time_ns = ZOE_MIN(time_ns, thread && thread->ended ? thread->end_ns : stream->end_ns);
    int64_t inner_ns = 0;
    for (size_t i = stack->zones.count; i--;) {
        zoe_zone *zone = &stack->zones.items[i];
        zone->end_ns = ZOE_MAX(time_ns, zone->start_ns);
        zone->children_ns += inner_ns;
        inner_ns = zone->end_ns - zone->start_ns;
    }
}

bool zoe_scan_open_zones(const zoe_scope *scope, int64_t time_ns, zoe_open_zone_visitor *visit,
                         void *context) {
    const zoe_capture *capture = scope->capture;
    bool ok = true;
    for (uint32_t stream = 0; ok && stream < capture->streams.count; stream++) {
        stack_snapshot state = {.time_ns = time_ns};
        ok = !zoe_scope_has_stream(scope, stream) || snapshot_stream(&state, capture, stream);
        for (size_t i = 0; i < state.stacks.count; i++) {
            thread_stack *stack = &state.stacks.items[i];
            if (ok && stack->zones.count) {
                end_zones(stack, &capture->streams.items[stream], time_ns);
                ok = visit(context, stream, stack->thread, stack->zones.items, stack->zones.count);
            }
            zoe_array_free(&stack->zones);
        }
        zoe_array_free(&state.stacks);
        zoe_map_free(&state.slot_by_thread);
    }
    return ok;
}
