/* Converts completed submissions to spans.
 *
 * Spans must be written parents first, so a queue accumulates them in a batch until no zone is
 * open. A zone that stays open into another frame, or past MAX_BATCH_AGE_NS, is detached from the
 * batch and written separately when it ends. */
#include "core/gpu/spans.h"
#include "core/os/clock.h"
#include "gpu/vulkan/tracker.h"

static constexpr size_t MAX_BATCH_SPANS = 32768;
static constexpr int64_t MAX_BATCH_AGE_NS = ZOE_NS_PER_S;

static void detach_zone(const zoe_vk_queue *queue, zoe_vk_open_zone *zone) {
    zone->state = ZOE_VK_ZONE_DETACHED;
    zone->begin = queue->batch.items[zone->span].begin;
    zone->submit = *queue->batch.items[zone->span].submit;
    zone->children_ns = 0;
}

/* Writes spans that lie inside the first `outer_count` open zones. */
static void write_spans(zoe_vk_queue *queue, size_t outer_count, const zoe_gpu_span *spans,
                        size_t count, int64_t completed_ns, int64_t children_ns) {
    zoe_gpu_nesting outer = {.children_ns = children_ns};
    zoe_vk_open_zone *parent = nullptr;
    for (size_t i = 0; i < outer_count; i++) {
        if (queue->open_zones.items[i].state == ZOE_VK_ZONE_DETACHED) {
            parent = &queue->open_zones.items[i];
            outer.depth++;
            outer.parent_site = parent->site;
        }
    }
    int64_t total_ns =
        zoe_gpu_write_nested_spans(queue->track, queue->clock, spans, count, completed_ns, outer);
    if (parent) {
        parent->children_ns += total_ns;
    }
}

/* Writes the batch, and detaches the zones that are still open. */
static void write_batch(zoe_vk_queue *queue) {
    for (size_t i = 0, first = 0; queue->batch.count && i <= queue->open_zones.count; i++) {
        zoe_vk_open_zone *zone =
            i < queue->open_zones.count ? &queue->open_zones.items[i] : nullptr;
        if (zone && zone->state != ZOE_VK_ZONE_BATCHED) {
            continue;
        }
        size_t end = zone ? zone->span : queue->batch.count;
        write_spans(queue, i, queue->batch.items + first, end - first, queue->completed_ns, 0);
        first = end + 1;
        if (zone) {
            detach_zone(queue, zone);
        }
    }
    queue->batch.count = 0;
}

/* Removes an open zone's span from the batch. All later spans are its descendants, so their depths
 * decrease. */
static void remove_from_batch(zoe_vk_queue *queue, size_t index) {
    zoe_vk_open_zone *zone = &queue->open_zones.items[index];
    if (zone->state != ZOE_VK_ZONE_BATCHED) {
        return;
    }
    detach_zone(queue, zone);
    zoe_array_remove(&queue->batch, zone->span, 1);
    for (size_t i = zone->span; i < queue->batch.count; i++) {
        queue->batch.items[i].depth--;
    }
    for (size_t i = index + 1; i < queue->open_zones.count; i++) {
        queue->open_zones.items[i].span--;
    }
}

static void drop_open_zone(zoe_vk_queue *queue, size_t index, zoe_gpu_lost reason) {
    remove_from_batch(queue, index);
    zoe_vk_open_zone *zone = &queue->open_zones.items[index];
    if (zone->state != ZOE_VK_ZONE_LOST) {
        zoe_gpu_lose(queue->track, &zone->submit, reason, 1);
        zone->state = ZOE_VK_ZONE_LOST;
    }
}

static void report_missing_end(const zoe_vk_queue *queue, const zoe_vk_open_zone *zone) {
    if (queue->has_unpaired_marks) {
        return;
    }
    zoe_vk_report_misuse(queue->device, zone->site,
                         "a GPU zone, or one inside it, never ended on its queue; "
                         "give each ZOE_VK_BEGIN a ZOE_VK_END");
}

static const zoe_vk_open_zone *find_innermost_batched_zone(const zoe_vk_queue *queue) {
    for (size_t i = queue->open_zones.count; i-- > 0;) {
        if (queue->open_zones.items[i].state == ZOE_VK_ZONE_BATCHED) {
            return &queue->open_zones.items[i];
        }
    }
    return nullptr;
}

static void open_zone(zoe_vk_queue *queue, const zoe_gpu_submit *submit, zoe_vk_mark mark,
                      uint64_t ticks) {
    if (queue->open_zones.count == ZOE_VK_MAX_OPEN_ZONES) {
        report_missing_end(queue, &queue->open_zones.items[0]);
        drop_open_zone(queue, 0, ZOE_GPU_LOST_UNFINISHED);
        zoe_array_remove(&queue->open_zones, 0, 1);
    }
    const zoe_vk_open_zone *parent = find_innermost_batched_zone(queue);
    uint32_t depth = parent ? queue->batch.items[parent->span].depth + 1u : 0;
    zoe_vk_open_zone *zone = &queue->open_zones.items[queue->open_zones.count++];
    zone->kind = mark.kind;
    zone->site = mark.site;
    zone->span = (uint32_t)queue->batch.count;
    zone->state = ZOE_VK_ZONE_BATCHED;
    if (mark.is_lost || depth > UINT16_MAX ||
        !zoe_array_push(&queue->batch, (zoe_gpu_span){.begin = ticks,
                                                      .submit = submit,
                                                      .site = mark.site,
                                                      .depth = (uint16_t)depth})) {
        zone->state = ZOE_VK_ZONE_LOST;
        zoe_gpu_lose(queue->track, submit, ZOE_GPU_LOST_DROPPED, 1);
    }
}

static void close_zone(zoe_vk_queue *queue, zoe_vk_mark mark, uint64_t ticks) {
    size_t index = queue->open_zones.count;
    while (index && queue->open_zones.items[index - 1].kind != mark.kind) {
        index--;
    }
    if (!index--) {
        if (!queue->has_unpaired_marks) {
            zoe_vk_report_misuse(
                queue->device, 0,
                "a ZOE_VK_END ran with no zone open on its queue; remove it, or begin "
                "the zone on the same queue");
        }
        return;
    }
    zoe_vk_open_zone *zone = &queue->open_zones.items[index];
    if (mark.is_lost) {
        drop_open_zone(queue, index, ZOE_GPU_LOST_DROPPED);
    } else if (zone->state == ZOE_VK_ZONE_BATCHED) {
        queue->batch.items[zone->span].end = ticks;
    } else if (zone->state == ZOE_VK_ZONE_DETACHED) {
        zoe_gpu_span span = {zone->begin, ticks, &zone->submit, zone->site};
        write_batch(queue);
        write_spans(queue, index, &span, 1, 0, zone->children_ns);
    }
    if (index + 1 == queue->open_zones.count) {
        queue->open_zones.count--;
    } else {
        zoe_array_remove(&queue->open_zones, index, 1);
    }
}

/* Returns whether the run's timestamps are available, and no other run can have overwritten
 * them. */
static bool fetch_timestamps(zoe_vk_device *device, zoe_vk_run *run) {
    if (run->readback == ZOE_VK_RUN_COPIED && !zoe_vk_may_run_repeatedly(run->recording)) {
        return true;
    }
    bool may_be_overwritten = false;
    zoe_mutex_lock(&device->lock);
    zoe_vk_read_on_host(device, run);
    for (size_t i = 0; i < zoe_vk_count_members(run->recording); i++) {
        may_be_overwritten |= zoe_vk_get_member(run->recording, i)->overlapping_runs != 0;
    }
    zoe_mutex_unlock(&device->lock);
    return run->readback != ZOE_VK_RUN_LOST && !may_be_overwritten;
}

/* The fast path: replays up to `count` marks while each has one timestamp and they are well nested.
 * It ends only zones that it began, and returns the number of marks replayed. */
__attribute__((noinline)) static size_t
replay_well_nested(zoe_vk_queue *queue, const zoe_gpu_submit *submit, const zoe_vk_mark *marks,
                   const uint64_t *timestamps, size_t count) {
    const zoe_vk_open_zone *parent = find_innermost_batched_zone(queue);
    uint32_t depth = parent ? queue->batch.items[parent->span].depth + 1u : 0;
    zoe_vk_open_zone *const outermost = queue->open_zones.items + queue->open_zones.count;
    zoe_vk_open_zone *const limit = queue->open_zones.items + ZOE_VK_MAX_OPEN_ZONES;
    zoe_vk_open_zone *top = outermost;
    zoe_gpu_span *const spans = queue->batch.items;
    size_t span_count = queue->batch.count;
    count = ZOE_MIN(count, queue->batch.capacity - span_count);
    size_t i = 0;
    for (; i < count && marks[i].timestamp_count == 1 && !marks[i].is_lost && timestamps[i]; i++) {
        if (marks[i].site && top != limit && depth < UINT16_MAX) {
            top->state = ZOE_VK_ZONE_BATCHED;
            top->kind = marks[i].kind;
            top->site = marks[i].site;
            top++->span = (uint32_t)span_count;
            spans[span_count++] =
                (zoe_gpu_span){timestamps[i], 0, submit, marks[i].site, (uint16_t)depth++};
        } else if (!marks[i].site && top != outermost && top[-1].kind == marks[i].kind) {
            spans[(--top)->span].end = timestamps[i];
            depth--;
        } else {
            break;
        }
    }
    if (i) {
        queue->last_ticks = timestamps[i - 1];
        queue->has_last_ticks = true;
    }
    queue->open_zones.count += (size_t)(top - outermost);
    queue->batch.count = span_count;
    return i;
}

static void replay_run(zoe_vk_queue *queue, zoe_vk_submission *submission, zoe_vk_run *run,
                       int64_t completed_ns) {
    bool has_timestamps = fetch_timestamps(queue->device, run) && !submission->has_missing_marks;
    bool copied = run->readback == ZOE_VK_RUN_COPIED;
    const uint64_t *timestamps = copied ? queue->ring : run->values;
    uint64_t position = copied ? run->position : 0;
    uint64_t mask = copied ? queue->device->ring_size - 1 : UINT64_MAX;
    bool has_unwritten_query = false;
    const zoe_vk_mark *marks = run->recording->marks.items;
    size_t count = run->recording->marks.count;
    for (size_t i = 0; i < count; i++) {
        if (copied && has_timestamps) {
            size_t before_wrap = mask + 1 - (position & mask);
            size_t replayed_count =
                replay_well_nested(queue, &submission->submit, marks + i,
                                   timestamps + (position & mask), ZOE_MIN(count - i, before_wrap));
            i += replayed_count;
            position += replayed_count;
        }
        if (i == count) {
            break;
        }
        zoe_vk_mark mark = marks[i];
        if (mark.is_lost || mark.timestamp_count) {
            queue->has_last_ticks = has_timestamps && !mark.is_lost;
            queue->last_ticks = queue->has_last_ticks ? timestamps[position & mask] : 0;
            position += mark.timestamp_count;
            if (run->may_be_stale && queue->has_last_ticks && !queue->last_ticks) {
                has_unwritten_query = true;
                queue->has_last_ticks = false;
            }
        }
        uint64_t ticks = queue->last_ticks;
        mark.is_lost = !queue->has_last_ticks;
        if (mark.site) {
            open_zone(queue, &submission->submit, mark, ticks);
        } else if (mark.kind < ZOE_VK_KIND_SHARED_TIMESTAMP) {
            close_zone(queue, mark, ticks);
        } else if (mark.kind == ZOE_VK_KIND_CLOCK && ticks) {
            zoe_gpu_clock_pair(queue->clock, ticks, submission->submit.time_ns, completed_ns);
        }
    }
    if (has_unwritten_query) {
        zoe_vk_report_misuse(queue->device, 0,
                             "a command buffer ran without the GPU zones that were recorded in it; "
                             "begin it with ZOE_VK(vkBeginCommandBuffer, ...) every time");
    }
}

static void flush_batch(zoe_vk_queue *queue) {
    write_batch(queue);
    while (queue->replayed) {
        zoe_vk_submission *submission = queue->replayed;
        queue->replayed = submission->next;
        zoe_gpu_submit_end(&submission->submit);
        submission->next = queue->free_submissions;
        queue->free_submissions = submission;
    }
}

static void drop_open_zones(zoe_vk_queue *queue, zoe_gpu_lost reason) {
    for (size_t i = queue->open_zones.count; i-- > 0;) {
        drop_open_zone(queue, i, reason);
    }
}

/* A queue's label ends with the last submit inside it. */
static void close_queue_label(zoe_vk_queue *queue) {
    close_zone(queue, (zoe_vk_mark){0, ZOE_VK_KIND_QUEUE_LABEL, 0, !queue->has_last_ticks},
               queue->last_ticks);
}

void zoe_vk_end_queue_label(zoe_vk_queue *queue) {
    close_queue_label(queue);
    if (!find_innermost_batched_zone(queue)) {
        flush_batch(queue);
    }
}

static void finish_oldest_submission(zoe_vk_queue *queue) {
    zoe_vk_submission *submission = queue->oldest;
    int64_t now_ns = zoe_now_ns();
    zoe_vk_calibrate_clock(queue);
    if (queue->replayed && queue->replayed->submit.frame != submission->submit.frame) {
        flush_batch(queue);
    }
    if (!queue->replayed) {
        queue->batch_start_ns = now_ns;
    }
    queue->completed_ns = now_ns;
    if (submission->has_missing_marks) {
        drop_open_zones(queue, ZOE_GPU_LOST_DROPPED);
        queue->has_last_ticks = false;
        queue->has_unpaired_marks = true;
    }
    for (size_t i = 0; i < submission->runs.count; i++) {
        replay_run(queue, submission, &submission->runs.items[i], now_ns);
    }
    for (uint32_t i = 0; i < submission->ended_label_count; i++) {
        close_queue_label(queue);
    }
    zoe_vk_submission_release(queue, submission);
    queue->ring_tail = submission->ring_end;
    queue->oldest = submission->next;
    submission->next = queue->replayed;
    queue->replayed = submission;
    if (!find_innermost_batched_zone(queue) || queue->batch.count > MAX_BATCH_SPANS) {
        flush_batch(queue);
    }
}

static bool is_complete(zoe_vk_device *device, const zoe_vk_submission *submission) {
    while (submission && !submission->has_fence) {
        submission = submission->next;
    }
    return submission && !device->is_lost &&
           zoe_vk_check_result(device,
                               device->driver.GetFenceStatus(device->handle, submission->fence));
}

void zoe_vk_collect_queue(zoe_vk_queue *queue) {
    zoe_vk_device *device = queue->device;
    while (is_complete(device, queue->oldest)) {
        finish_oldest_submission(queue);
    }
    if (device->is_lost) {
        zoe_vk_discard_pending_spans(queue);
    } else if (queue->replayed && zoe_now_ns() - queue->batch_start_ns > MAX_BATCH_AGE_NS) {
        flush_batch(queue);
    }
}

void zoe_vk_collect_device(zoe_vk_device *device) {
    for (size_t i = 0; i < device->queues.count; i++) {
        zoe_vk_queue *queue = &device->queues.items[i];
        if (zoe_mutex_try_lock(&queue->lock)) {
            zoe_vk_collect_queue(queue);
            zoe_mutex_unlock(&queue->lock);
        }
    }
}

bool zoe_vk_wait_for_queue(zoe_vk_queue *queue, int64_t deadline_ns) {
    zoe_vk_device *device = queue->device;
    if (queue->oldest && queue->newest->has_fence && !device->is_lost) {
        int64_t timeout_ns = deadline_ns - zoe_now_ns();
        zoe_vk_check_result(device, device->driver.WaitForFences(device->handle, 1,
                                                                 &queue->newest->fence, VK_TRUE,
                                                                 (uint64_t)ZOE_MAX(timeout_ns, 0)));
    }
    zoe_vk_collect_queue(queue);
    return !queue->oldest;
}

bool zoe_vk_discard_pending_spans(zoe_vk_queue *queue) {
    bool in_flight = false;
    for (zoe_vk_submission *pending = queue->oldest; pending; pending = pending->next) {
        if (pending->submit.id) {
            in_flight = true;
            zoe_vk_submission_count_lost(queue, pending, ZOE_GPU_LOST_UNFINISHED);
        }
    }
    drop_open_zones(queue, ZOE_GPU_LOST_UNFINISHED);
    flush_batch(queue);
    return in_flight;
}

void zoe_vk_report_open_zones(const zoe_vk_queue *queue) {
    for (size_t i = 0; !queue->oldest && !queue->device->is_lost && i < queue->open_zones.count;
         i++) {
        report_missing_end(queue, &queue->open_zones.items[i]);
    }
}
