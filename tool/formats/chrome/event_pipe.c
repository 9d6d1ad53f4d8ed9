#include "tool/formats/chrome/event_pipe.h"

#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/thread.h"

static constexpr uint32_t BATCH_COUNT = 4;

struct zoe_event_pipe {
    const zoe_event_sink *sink;
    zoe_os_thread *thread;
    _Atomic uint32_t produced; /* counts of batches; both wrap around */
    _Atomic uint32_t consumed;
    _Atomic bool is_rejected;
    zoe_event_batch *current; /* the one that the producer is filling */
    zoe_event_batch batches[BATCH_COUNT];
};

static void wait_while_equal(_Atomic uint32_t *counter, uint32_t value) {
    while (*counter == value) {
        zoe_os_wait(counter, value, ZOE_NS_PER_S);
    }
}

static void increment_and_wake(_Atomic uint32_t *counter) {
    ++*counter;
    zoe_os_wake_all(counter);
}

static bool consume_batch(const zoe_event_sink *sink, const zoe_event_batch *batch) {
    zoe_event event = {.args = batch->args};
    uint32_t previous_fields = 0;
    for (size_t i = 0; i < batch->event_count; i++) {
        const zoe_packed_event *packed = &batch->events[i];
        for (uint32_t remaining = previous_fields & ~packed->present; remaining;
             remaining &= remaining - 1) {
            event.fields[__builtin_ctz(remaining)] = (zoe_slice){0};
        }
        for (uint32_t remaining = previous_fields = packed->present; remaining;
             remaining &= remaining - 1) {
            int field = __builtin_ctz(remaining);
            event.fields[field] =
                (zoe_slice){batch->text + packed->fields[field].offset, packed->fields[field].size};
        }
        event.args += event.arg_count;
        event.arg_count = packed->arg_count;
        event.has_local_id = packed->has_local_id;
        event.is_device = packed->is_device;
        if (!sink->consume(sink->context, &event)) {
            return false;
        }
    }
    return true;
}

static void run_consumer(void *context) {
    zoe_event_pipe *event_pipe = context;
    bool ok = true;
    for (uint32_t next = 0;; next++) {
        const zoe_event_batch *batch = &event_pipe->batches[next % BATCH_COUNT];
        wait_while_equal(&event_pipe->produced, next);
        ok = ok && consume_batch(event_pipe->sink, batch);
        event_pipe->is_rejected = !ok;
        if (batch->is_last) {
            return;
        }
        increment_and_wake(&event_pipe->consumed);
    }
}

zoe_event_batch *zoe_event_pipe_get_batch(zoe_event_pipe *event_pipe) {
    return event_pipe->current;
}

static void begin_batch(zoe_event_pipe *event_pipe) {
    wait_while_equal(&event_pipe->consumed, event_pipe->produced - BATCH_COUNT);
    event_pipe->current = &event_pipe->batches[event_pipe->produced % BATCH_COUNT];
    memset(event_pipe->current, 0, offsetof(zoe_event_batch, events));
}

zoe_event_pipe *zoe_event_pipe_start(const zoe_event_sink *sink) {
    zoe_event_pipe *event_pipe = calloc(1, sizeof *event_pipe);
    if (!event_pipe) {
        return nullptr;
    }
    event_pipe->sink = sink;
    begin_batch(event_pipe);
    event_pipe->thread = zoe_os_thread_start("import", run_consumer, event_pipe);
    if (!event_pipe->thread) {
        free(event_pipe);
        return nullptr;
    }
    return event_pipe;
}

bool zoe_event_pipe_commit(zoe_event_pipe *event_pipe) {
    zoe_event_batch *batch = event_pipe->current;
    ZOE_ASSERT(batch->text_size <= sizeof batch->text);
    if (++batch->event_count < ZOE_COUNT_OF(batch->events) &&
        batch->arg_count + ZOE_MAX_EVENT_ARGS <= ZOE_COUNT_OF(batch->args) &&
        batch->text_size + ZOE_EVENT_BYTES <= sizeof batch->text) {
        return true;
    }
    increment_and_wake(&event_pipe->produced);
    begin_batch(event_pipe);
    return !event_pipe->is_rejected;
}

void zoe_event_pipe_finish(zoe_event_pipe *event_pipe) {
    event_pipe->current->is_last = true;
    increment_and_wake(&event_pipe->produced);
    zoe_os_thread_join(event_pipe->thread);
    free(event_pipe);
}
