/* The slow path of writing an event: what <zoe/detail/recording.h> does not inline. */
#include "core/client/producer.h"

#include "core/client/shadow_stack.h"
#include "core/format/span_rows.h"
#include "core/os/error_state.h"
#include "core/os/process.h"
#include "core/os/sanitizers.h"
#include "core/os/signals.h"
#include "core/os/thread.h"
#include "core/queue/stall_timer.h"

/* After a fork, the child cannot know how many zones were open, so it allows for any number. */
constexpr uint32_t UNKNOWN_DEPTH = 1u << 30;
constexpr size_t WAITING_ZONE_WORDS = 2;

thread_local zoe_thread zoe_detail_thread __attribute__((tls_model("initial-exec")));

/* The drain's `progress` at the last stall timeout. While it is unchanged, no thread waits. */
static _Atomic uint64_t stalled_progress = UINT64_MAX;

static inline uint64_t make_event_word(uint32_t tag) {
    return zoe_read_ticks() << ZOE_TAG_BITS | tag;
}

/* Claims `count` blocks, or a slot if that is 0. */
static uint32_t try_claim(uint32_t count, bool may_use_reserve) {
    zoe_queue *queue = &zoe_global_client.queue;
    uint32_t index =
        count ? zoe_queue_claim_blocks(queue, count, may_use_reserve) : zoe_queue_claim_slot(queue);
    uint32_t added_count = index ? ZOE_MAX(count, 1) : 0;
    uint32_t claimed_count =
        atomic_fetch_add(&queue->header->claimed_since_pass, added_count) + added_count;
    if (claimed_count >= zoe_global_client.wake_block_count || zoe_queue_is_nearly_full(queue)) {
        zoe_wake_drain();
    }
    return index;
}

static void add_loss_cause(zoe_loss_cause cause) {
    atomic_fetch_or(&zoe_global_client.queue.header->loss_causes, cause);
}

/* `count` is a number of blocks, or 0 for a slot. The drain frees only the slots of exited threads.
 */
static bool should_wait_for_queue(uint32_t count) {
    zoe_queue_header *header = zoe_global_client.queue.header;
    return atomic_load(&header->lossless) &&
           (count || zoe_queue_has_exited_slot(&zoe_global_client.queue)) &&
           atomic_load(&header->progress) != atomic_load(&stalled_progress);
}

static uint32_t wait_and_claim(uint32_t count) {
    zoe_queue_header *header = zoe_global_client.queue.header;
    uint32_t index = 0;
    atomic_fetch_add(&header->waiters, 1);
    zoe_wake_drain();
    for (zoe_stall_timer timer = {0}; should_wait_for_queue(count);) {
        uint32_t releases = atomic_load(&header->releases);
        if ((index = try_claim(count, false))) {
            break;
        }
        uint32_t progress = atomic_load(&header->progress);
        if (!zoe_wait_for_progress(&timer, &header->progress, &header->releases, releases)) {
            atomic_store(&stalled_progress, progress);
        }
    }
    atomic_fetch_sub(&header->waiters, 1);
    return index ? index : try_claim(count, false);
}

/* As try_claim, but waits while the stream is lossless, and then sets `*wait_start` to the begin
 * event of the wait zone. A real-time thread uses the reserved blocks and never waits. */
static uint32_t claim_or_wait(uint32_t count, uint64_t *wait_start) {
    uint32_t index = try_claim(count, false);
    if (!index && zoe_os_get_scheduling_class() != ZOE_SCHEDULING_NORMAL) {
        if (!(index = try_claim(count, true))) {
            add_loss_cause(ZOE_LOSS_REAL_TIME);
        }
    } else if (!index && should_wait_for_queue(count)) {
        *wait_start = make_event_word(zoe_global_client.waiting_site << 1);
        index = wait_and_claim(count);
    }
    return index;
}

static uint32_t define_system_name(uint32_t os_thread) {
    char name[16] = "main";
    if (os_thread != zoe_os_get_process_id()) {
        zoe_os_get_thread_name(name);
    }
    zoe_sanitizer_mark_initialized(name, sizeof name);
    return zoe_intern_text(name, ZOE_STRLEN);
}

void zoe_leave_queue(void) {
    zoe_thread *thread = &zoe_detail_thread;
    zoe_fibers_leave_thread();
    uint32_t mode = zoe_thread_set_mode(ZOE_THREAD_BUSY);
    if (zoe_get_own_slot(thread)) {
        if (!thread->name) {
            atomic_store(&thread->slot->name, define_system_name(thread->slot->os_thread));
        }
        atomic_store(&thread->slot->state, ZOE_SLOT_EXITED);
        thread->slot = nullptr;
        thread->state.block = nullptr;
    }
    zoe_thread_set_mode(mode == ZOE_THREAD_MUTED ? mode : ZOE_THREAD_SLOW);
}

static bool claim_slot(zoe_thread *thread) {
    zoe_queue *queue = &zoe_global_client.queue;
    uint32_t index = claim_or_wait(0, &(uint64_t){0});
    if (!index) {
        return false;
    }
    zoe_slot *slot = &queue->slots[index];
    slot->os_thread = zoe_os_get_thread_id();
    zoe_os_set_thread_exit_callback(zoe_leave_queue);
    thread->slot = slot;
    thread->state.block = &queue->blocks[slot->first_block];
    thread->state.access = zoe_global_client.access;
    ZOE_DETAIL_STORE(&slot->has_system_name,
                     !thread->name && slot->os_thread != zoe_os_get_process_id());
    atomic_store(&slot->name, thread->name ? thread->name : define_system_name(slot->os_thread));
    atomic_store(&slot->state, ZOE_SLOT_LIVE);
    return true;
}

/* A signal handler may fork during an event. Its child then has no queue, and must get no slot. */
static bool join_queue(zoe_thread *thread) {
    uint64_t mask = zoe_os_block_signals();
    bool has_joined = zoe_global_client.access && claim_slot(thread);
    zoe_os_set_signal_mask(mask);
    return has_joined;
}

/* Appends `size` bytes, padded to a multiple of a word, to an unpublished chain. Returns the last
 * block that it wrote. */
static zoe_block *copy_to_chain(zoe_block *block, const void *data, size_t size) {
    const uint8_t *bytes = data;
    while (size) {
        if (block->used == ZOE_BLOCK_WORDS) {
            zoe_block *next = &zoe_global_client.queue.blocks[block->next];
            next->first_word = block->first_word + ZOE_BLOCK_WORDS;
            block = next;
        }
        size_t part_size = ZOE_MIN(size, (ZOE_BLOCK_WORDS - block->used) * sizeof(uint64_t));
        memcpy(&block->words[block->used], bytes, part_size);
        block->used += (uint32_t)(part_size + 7) / 8;
        bytes += part_size;
        size -= part_size;
    }
    return block;
}

/* Writes the event to new blocks, and publishes them all with one link. */
static bool append_in_new_blocks(zoe_thread *thread, const zoe_queue_event *event) {
    size_t words = zoe_count_event_words(event);
    /* The count allows for a wait zone, so the last block may stay empty. */
    uint32_t count = (uint32_t)((words + WAITING_ZONE_WORDS - 1) / ZOE_BLOCK_WORDS + 1);
    uint64_t waiting[WAITING_ZONE_WORDS] = {0};
    uint32_t first = claim_or_wait(count, &waiting[0]);
    waiting[1] = waiting[0] ? make_event_word(ZOE_TAG_END) : 0;
    if (!first) {
        return false;
    }
    zoe_block *full_block = thread->state.block;
    zoe_block *block = &zoe_global_client.queue.blocks[first];
    block->first_word = full_block->first_word + full_block->used;
    block = copy_to_chain(block, waiting, waiting[0] ? sizeof waiting : 0);
    uint64_t word = make_event_word(event->tag);
    block = copy_to_chain(block, &word, sizeof word);
    if (!event->tag) {
        block = copy_to_chain(block, &event->header, sizeof event->header);
        block = copy_to_chain(block, event->fields, event->header.field_count * sizeof(uint64_t));
        block = copy_to_chain(block, event->text, event->header.text_size);
    }
    if (block->next) {
        zoe_block *empty_block = &zoe_global_client.queue.blocks[block->next];
        empty_block->first_word = block->first_word + block->used;
        block = empty_block;
    }
    thread->state.block = block;
    ZOE_DETAIL_STORE(&full_block->next, first);
    return true;
}

static bool append_event(zoe_thread *thread, const zoe_queue_event *event) {
    zoe_shadow_stack *shadow_stack = zoe_get_active_shadow_stack(thread);
    if (shadow_stack) {
        zoe_shadow_stack_scan_block(shadow_stack, thread->state.block);
    }
    bool is_appended = zoe_append_to_block(thread->state.block, event, &(uint64_t){0}) ||
                       append_in_new_blocks(thread, event);
    if (shadow_stack && is_appended) {
        zoe_shadow_stack_add_event(shadow_stack, event, thread->state.block);
    }
    return is_appended;
}

/* Reports the numbers of unrecorded ends and begins, so that the drain can match later ends. */
static bool append_skip_record(zoe_thread *thread) {
    uint64_t counts[] = {thread->skipped_ends, thread->state.unrecorded, thread->has_lost_events};
    if ((counts[0] || counts[1]) &&
        !append_event(thread,
                      &(zoe_queue_event){.header = {ZOE_RECORD_SKIP, 3}, .fields = counts})) {
        return false;
    }
    thread->skipped_ends = thread->state.unrecorded = 0;
    thread->has_lost_events = false;
    return true;
}

static void count_lost_events(uint64_t events) {
    atomic_fetch_add_explicit(&zoe_global_client.queue.header->lost, events, memory_order_relaxed);
}

bool zoe_write_event(zoe_thread *thread, const zoe_queue_event *event) {
    ZOE_PRESERVE_LAST_ERROR();
    bool is_written = false;
    if (zoe_is_raw_child()) {
        add_loss_cause(ZOE_LOSS_RAW_FORK);
    } else {
        is_written = (thread->slot || join_queue(thread)) && append_skip_record(thread) &&
                     append_event(thread, event);
    }
    if (!is_written) {
        thread->has_lost_events = true;
        bool has_rows = event->header.type == ZOE_RECORD_SPANS;
        count_lost_events(has_rows ? event->header.text_size / sizeof(zoe_span_row) : 1);
    }
    return is_written;
}

bool zoe_may_enter(zoe_thread *thread) {
    zoe_get_own_slot(thread);
    uint32_t mode = __atomic_load_n(&thread->state.mode, __ATOMIC_RELAXED);
    if (mode == ZOE_THREAD_BUSY && atomic_load(&zoe_global_client.phase) == ZOE_PHASE_RECORDING) {
        add_loss_cause(ZOE_LOSS_SIGNAL_HANDLER);
        count_lost_events(1);
    }
    return mode != ZOE_THREAD_BUSY && mode != ZOE_THREAD_MUTED;
}

void zoe_leave_event(const zoe_thread *thread, zoe_phase phase) {
    bool is_synchronized = thread->slot && !thread->skipped_ends && !thread->state.unrecorded;
    zoe_thread_set_mode(phase != ZOE_PHASE_RECORDING ? ZOE_THREAD_IGNORING
                        : is_synchronized            ? ZOE_THREAD_READY
                                                     : ZOE_THREAD_SLOW);
}

void zoe_detail_record(uint32_t tag) {
    zoe_thread *thread = &zoe_detail_thread;
    if (!zoe_may_enter(thread)) {
        return;
    }
    zoe_phase phase = zoe_get_phase_for_event();
    zoe_thread_set_mode(ZOE_THREAD_BUSY);
    if (phase != ZOE_PHASE_RECORDING || !zoe_write_event(thread, &(zoe_queue_event){tag})) {
        if (tag & ZOE_TAG_END && thread->state.unrecorded) {
            thread->state.unrecorded--;
        } else if (tag & ZOE_TAG_END) {
            thread->skipped_ends += phase != ZOE_PHASE_PAUSED ||
                                    !zoe_write_event(thread, &(zoe_queue_event){ZOE_TAG_END});
        }
        thread->state.unrecorded += tag > ZOE_TAG_END;
    }
    zoe_leave_event(thread, phase);
}

static bool emit_slow_path(const zoe_queue_event *record, zoe_pause_policy policy) {
    zoe_thread *thread = &zoe_detail_thread;
    if (!zoe_may_enter(thread)) {
        return false;
    }
    zoe_phase phase = zoe_get_phase_for_event();
    zoe_thread_set_mode(ZOE_THREAD_BUSY);
    bool is_enabled =
        phase == ZOE_PHASE_RECORDING || (phase == ZOE_PHASE_PAUSED && policy == ZOE_EMIT_IF_PAUSED);
    bool is_written = is_enabled && zoe_write_event(thread, record);
    zoe_leave_event(thread, phase);
    return is_written;
}

bool zoe_emit(zoe_record_type type, const uint64_t *fields, size_t field_count, zoe_slice text,
              zoe_pause_policy policy) {
    if (text.size > ZOE_MAX_TEXT) {
        text = zoe_truncate_utf8(text, ZOE_MAX_TEXT);
        zoe_emit_diagnostic(ZOE_DIAGNOSTIC_TEXT_TRUNCATED, 0, (zoe_slice){0});
    }
    uint8_t count = (uint8_t)ZOE_MIN(field_count, ZOE_RECORD_FIELDS);
    return zoe_try_append_record(type, fields, count, text, &(uint64_t){0}) ||
           emit_slow_path(
               &(zoe_queue_event){
                   0, {(uint8_t)type, count, 0, (uint32_t)text.size}, fields, text.data},
               policy);
}

bool zoe_emit_for_thread(zoe_thread *idle_thread, zoe_record_type type, const uint64_t *fields,
                         uint8_t field_count) {
    zoe_queue_event record = {.header = {(uint8_t)type, field_count}, .fields = fields};
    return zoe_is_ready(idle_thread) &&
           zoe_append_to_block(idle_thread->state.block, &record, &(uint64_t){0});
}

void zoe_emit_diagnostic(zoe_diagnostic kind, uint32_t site, zoe_slice text) {
    uint64_t fields[ZOE_DIAGNOSTIC_FIELDS] = {
        [ZOE_DIAGNOSTIC_KIND] = kind, [ZOE_DIAGNOSTIC_SITE] = site, [ZOE_DIAGNOSTIC_COUNT] = 1};
    zoe_emit(ZOE_RECORD_DIAGNOSTIC, fields, ZOE_DIAGNOSTIC_FIELDS, text, ZOE_SKIP_IF_PAUSED);
}

bool zoe_is_inside_profiler(void) {
    uint32_t mode = __atomic_load_n(&zoe_detail_thread.state.mode, __ATOMIC_RELAXED);
    return mode == ZOE_THREAD_BUSY || mode == ZOE_THREAD_MUTED;
}

void zoe_producer_after_fork(void) {
    zoe_thread *thread = &zoe_detail_thread;
    bool had_zones = thread->slot;
    thread->slot = nullptr; /* `block` stays, for an event that the fork interrupted */
    thread->state.unrecorded = had_zones ? UNKNOWN_DEPTH : thread->state.unrecorded;
    thread->skipped_ends = 0;
    atomic_store(&stalled_progress, UINT64_MAX);
    zoe_fibers_after_fork();
}
