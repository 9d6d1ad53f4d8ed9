#include "gpu/cuda/launches.h"

#include "core/base/allocator.h"
#include "core/base/array.h"
#include "core/base/map.h"
#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/memory.h"
#include "core/os/thread.h"
#include "gpu/cuda/buffers.h"

static constexpr uint32_t RING_CAPACITY = 65536u;
static constexpr uint32_t RECENT_ID_COUNT = 16384u;
static constexpr uint64_t NO_SEQUENCE = UINT64_MAX;
/* How long a launch is retained after its buffers complete, in case CUPTI adds records later. */
static constexpr int64_t RETENTION_NS = 10 * ZOE_NS_PER_S;
/* How long a dropped record may wait to be attributed to a launch that has no record. */
static constexpr int64_t DROP_ATTRIBUTION_TIMEOUT_NS = ZOE_NS_PER_S;
/* Correlation ids wrap, so only this many ids below `stopped_at_id` count as stale. */
static constexpr uint32_t STALE_ID_COUNT = 1u << 24;
/* How many launches a scan visits before it releases the lock to launching threads. */
static constexpr uint32_t STEPS_PER_LOCK = 256;

enum {
    MAY_BE_EMPTY = 1,
    WAS_SUSPENDED = 2,
    RETURN_FLAG_BITS = 2
};

typedef struct launch {
    zoe_gpu_submit submit;
    uint64_t owner; /* its own sequence number; for an alias, that of the aliased launch */
    /* 0 during the call. Then the next buffer's serial number << RETURN_FLAG_BITS | the flags. */
    _Atomic uint64_t return_state;
    uint32_t correlation;
    zoe_cuda_work work;
    bool is_marked;
    bool has_records;
    bool has_ended;
} launch;

/* A launch that was still open when its ring entry was reused, such as one queued behind a long
 * kernel. */
typedef struct retained_launch {
    launch entry;
    uint64_t sequence;
    struct retained_launch *next;
} retained_launch;

/* `ring` holds the sequence numbers from `oldest` to `next`. Those below `first_open` have
 * ended. */
static struct {
    zoe_mutex lock;
    bool is_open;
    launch *ring; /* never freed, since launching threads write to it without the lock */
    /* Sequence number + 1, by correlation id. Ids are consecutive, so nearly all are in `recent`,
     * at their low bits. `sequence_by_id` has those whose slot a later id has reused. */
    uint64_t recent[RECENT_ID_COUNT];
    zoe_map sequence_by_id;
    zoe_map retained_by_sequence;
    retained_launch *first_retained, **retained_end; /* only the collecting thread removes any */
    size_t max_retained;
    _Atomic uint64_t oldest;
    uint64_t first_open;
    uint64_t next;
    uint32_t newest_id;
    uint32_t stopped_at_id;
    uint64_t unattributed_drop_count;
    int64_t last_drop_ns;
} table;

static launch *get_ring_entry(uint64_t sequence) {
    return &table.ring[sequence % RING_CAPACITY];
}

/* nullptr if the launch has been evicted. */
static launch *find_launch(uint64_t sequence) {
    if (sequence >= table.oldest) {
        return get_ring_entry(sequence);
    }
    retained_launch *retained = zoe_map_get_pointer(&table.retained_by_sequence, sequence);
    return retained ? &retained->entry : nullptr;
}

/* The sequence number + 1 of the launch with the correlation id `id`, or 0. */
static uint64_t find_sequence(uint32_t id) {
    uint64_t found = table.recent[id % RECENT_ID_COUNT];
    return found > table.oldest && get_ring_entry(found - 1)->correlation == id
               ? found
               : zoe_map_get(&table.sequence_by_id, id);
}

static bool spill_recent_slot(uint32_t id) {
    uint64_t occupant = table.recent[id % RECENT_ID_COUNT];
    uint32_t occupant_id = occupant > table.oldest ? get_ring_entry(occupant - 1)->correlation : 0;
    return !occupant_id || zoe_map_put(&table.sequence_by_id, occupant_id, occupant);
}

static void end_launch(launch *entry) {
    if (!entry->has_ended) {
        entry->has_ended = true;
        zoe_gpu_submit_end(&entry->submit);
    }
}

static bool is_dropped_by_suspension(const launch *entry) {
    uint64_t return_state = atomic_load_explicit(&entry->return_state, memory_order_relaxed);
    return !entry->has_records && (return_state & (MAY_BE_EMPTY | WAS_SUSPENDED)) == WAS_SUSPENDED;
}

static void evict_launch(launch *entry, uint64_t sequence) {
    if (!entry->has_ended && is_dropped_by_suspension(entry)) {
        zoe_gpu_lose(0, &entry->submit, ZOE_GPU_LOST_DROPPED, 1);
    }
    end_launch(entry);
    if (entry->correlation &&
        zoe_map_get(&table.sequence_by_id, entry->correlation) == sequence + 1) {
        zoe_map_remove(&table.sequence_by_id, entry->correlation);
    }
}

static void advance_oldest(void) {
    ZOE_ASSERT(table.oldest < table.next);
    uint64_t oldest = atomic_load_explicit(&table.oldest, memory_order_relaxed) + 1;
    atomic_store_explicit(&table.oldest, oldest, memory_order_relaxed);
    table.first_open = ZOE_MAX(table.first_open, oldest);
}

static void evict_oldest(void) {
    evict_launch(get_ring_entry(table.oldest), table.oldest);
    advance_oldest();
}

/* Whether a record may still arrive with the correlation id of `entry`. */
static bool is_awaiting_record(const launch *entry) {
    const launch *owner = find_launch(entry->owner);
    return owner && !owner->has_ended && !is_dropped_by_suspension(owner) &&
           !(owner->work == ZOE_CUDA_COPY && owner->has_records);
}

static bool retain_oldest(void) {
    uint64_t sequence = table.oldest;
    const launch *entry = get_ring_entry(sequence);
    bool has_capacity = table.retained_by_sequence.count < table.max_retained;
    retained_launch *retained =
        has_capacity && is_awaiting_record(entry) ? zoe_allocate(sizeof *retained) : nullptr;
    if (!retained || !zoe_map_put(&table.sequence_by_id, entry->correlation, sequence + 1) ||
        !zoe_map_put_pointer(&table.retained_by_sequence, sequence, retained)) {
        zoe_deallocate(retained);
        return false;
    }
    *retained = (retained_launch){*entry, sequence};
    *table.retained_end = retained;
    table.retained_end = &retained->next;
    advance_oldest();
    return true;
}

static void evict_retained(retained_launch **link) {
    retained_launch *retained = *link;
    evict_launch(&retained->entry, retained->sequence);
    zoe_map_remove(&table.retained_by_sequence, retained->sequence);
    *link = retained->next;
    table.retained_end = retained->next ? table.retained_end : link;
    zoe_deallocate(retained);
}

/* `owner` is the sequence number that `correlation` is an alias for, or NO_SEQUENCE for a new
 * launch. */
static uint64_t add_launch(uint32_t correlation, zoe_cuda_work work, const zoe_gpu_submit *submit,
                           uint64_t owner) {
    uint64_t sequence = NO_SEQUENCE;
    zoe_mutex_lock(&table.lock);
    if (table.is_open && table.next - table.oldest == RING_CAPACITY && !retain_oldest()) {
        evict_oldest();
    }
    if (table.is_open && spill_recent_slot(correlation)) {
        sequence = table.next++;
        table.recent[correlation % RECENT_ID_COUNT] = sequence + 1;
        launch *entry = get_ring_entry(sequence);
        entry->submit = *submit;
        entry->owner = owner == NO_SEQUENCE ? sequence : owner;
        atomic_store_explicit(&entry->return_state, 0, memory_order_relaxed);
        entry->correlation = table.newest_id = correlation;
        entry->work = work;
        entry->is_marked = entry->has_records = false;
        entry->has_ended = owner != NO_SEQUENCE;
    }
    zoe_mutex_unlock(&table.lock);
    return sequence;
}

uint64_t zoe_cuda_launch_begin(uint32_t correlation, zoe_cuda_work work) {
    /* A launch is added even while recording is paused, so that its records do not count as
     * unmatched. */
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    uint64_t sequence = add_launch(correlation, work, &submit, NO_SEQUENCE);
    if (sequence == NO_SEQUENCE) {
        zoe_gpu_submit_end(&submit);
    }
    return sequence;
}

void zoe_cuda_launch_add_alias(uint64_t sequence, uint32_t correlation) {
    if (sequence != NO_SEQUENCE) {
        add_launch(correlation, ZOE_CUDA_NO_WORK,
                   &(zoe_gpu_submit){.time_ns = zoe_os_get_time_ns()}, sequence);
    }
}

void zoe_cuda_launch_end(uint64_t sequence, bool may_be_empty, bool was_suspended) {
    if (sequence == NO_SEQUENCE) {
        return;
    }
    uint64_t return_state = zoe_cuda_buffers_get_next_serial() << RETURN_FLAG_BITS |
                            (may_be_empty ? MAY_BE_EMPTY : 0u) |
                            (was_suspended ? WAS_SUSPENDED : 0u);
    if (sequence >= atomic_load_explicit(&table.oldest, memory_order_relaxed)) {
        atomic_store_explicit(&get_ring_entry(sequence)->return_state, return_state,
                              memory_order_release);
        return;
    }
    zoe_mutex_lock(&table.lock);
    launch *entry = find_launch(sequence);
    if (entry) {
        entry->return_state = return_state;
    }
    zoe_mutex_unlock(&table.lock);
}

bool zoe_cuda_launches_open(size_t max_records) {
    zoe_mutex_lock(&table.lock);
    table.max_retained = max_records;
    table.retained_end = &table.first_retained;
    if (!table.ring) {
        table.ring = zoe_os_reserve(RING_CAPACITY * sizeof(launch));
    }
    bool is_open = table.is_open = table.ring != nullptr;
    zoe_mutex_unlock(&table.lock);
    return is_open;
}

void zoe_cuda_launches_close(void) {
    zoe_mutex_lock(&table.lock);
    table.is_open = false;
    while (table.oldest != table.next) {
        evict_oldest();
    }
    while (table.first_retained) {
        evict_retained(&table.first_retained);
    }
    zoe_map_free(&table.retained_by_sequence);
    zoe_map_free(&table.sequence_by_id);
    zoe_mutex_unlock(&table.lock);
}

void zoe_cuda_launches_reset_after_fork(void) {
    table.lock = (zoe_mutex){0};
    table.is_open = false;
    table.sequence_by_id = table.retained_by_sequence = (zoe_map){0};
    table.first_retained = nullptr;
    table.oldest = table.first_open = table.next;
    table.unattributed_drop_count = 0;
}

static void match_record(zoe_cuda_match *match) {
    uint32_t id = match->correlation;
    uint64_t found = id ? find_sequence(id) : 0;
    launch *id_entry = found ? find_launch(found - 1) : nullptr;
    launch *entry = id_entry ? find_launch(id_entry->owner) : nullptr;
    if (!entry) {
        bool is_stale = id && table.stopped_at_id && table.stopped_at_id - id < STALE_ID_COUNT;
        match->kind = is_stale ? ZOE_CUDA_STALE : ZOE_CUDA_UNMATCHED;
        return;
    }
    match->submit = entry->submit;
    match->kind = ZOE_CUDA_MATCHED;
    entry->has_records |= match->is_kernel || entry->work != ZOE_CUDA_KERNEL;
    if (entry->work == ZOE_CUDA_KERNEL && match->is_kernel && !entry->has_ended) {
        match->kind = ZOE_CUDA_MATCHED_LAST;
        entry->has_ended = true;
        id_entry->correlation = 0;
        if (table.sequence_by_id.count) {
            zoe_map_remove(&table.sequence_by_id, id);
        }
    }
}

void zoe_cuda_launches_match(zoe_cuda_match *matches, size_t count) {
    zoe_mutex_lock(&table.lock);
    for (size_t i = 0; i < count; i++) {
        match_record(&matches[i]);
    }
    zoe_mutex_unlock(&table.lock);
}

static void yield_lock(uint64_t step_count) {
    if (step_count % STEPS_PER_LOCK == 0) {
        zoe_mutex_unlock(&table.lock);
        zoe_mutex_lock(&table.lock);
    }
}

/* Returns the next sequence number that may be open. It may release and reacquire the lock. */
static uint64_t advance_to_next_open(uint64_t sequence) {
    yield_lock(++sequence);
    return ZOE_MAX(sequence, table.first_open);
}

static void mark_if_returned(launch *entry) {
    entry->is_marked = atomic_load_explicit(&entry->return_state, memory_order_acquire) != 0;
}

void zoe_cuda_launches_mark_returned(void) {
    zoe_mutex_lock(&table.lock);
    for (uint64_t sequence = table.first_open, end = table.next; sequence < end;
         sequence = advance_to_next_open(sequence)) {
        mark_if_returned(get_ring_entry(sequence));
    }
    uint64_t step_count = 0;
    for (retained_launch *retained = table.first_retained; retained; retained = retained->next) {
        mark_if_returned(&retained->entry);
        yield_lock(++step_count);
    }
    zoe_mutex_unlock(&table.lock);
}

static void finalize_launch(launch *entry, uint64_t oldest_outstanding, int64_t now_ns,
                            bool is_final) {
    uint64_t return_state = atomic_load_explicit(&entry->return_state, memory_order_relaxed);
    bool are_buffers_complete =
        entry->is_marked && return_state >> RETURN_FLAG_BITS <= oldest_outstanding;
    if (entry->has_ended || !(are_buffers_complete || is_final)) {
        return;
    }
    if (is_dropped_by_suspension(entry)) {
        zoe_gpu_lose(0, &entry->submit, ZOE_GPU_LOST_DROPPED, 1);
    } else if (!entry->has_records && !(return_state & MAY_BE_EMPTY)) {
        if (table.unattributed_drop_count) {
            table.unattributed_drop_count--;
            zoe_gpu_lose(0, &entry->submit, ZOE_GPU_LOST_DROPPED, 1);
        } else if (entry->work != ZOE_CUDA_COPY) {
            if (!is_final && now_ns - entry->submit.time_ns < RETENTION_NS) {
                return;
            }
            /* A graph may hold nothing that CUPTI reports. */
            if (is_final || entry->work == ZOE_CUDA_KERNEL) {
                zoe_gpu_lose(0, &entry->submit, ZOE_GPU_LOST_UNFINISHED, 1);
            }
        }
    }
    end_launch(entry);
}

static bool is_within_retention(const launch *entry, int64_t now_ns) {
    return entry->correlation && now_ns - entry->submit.time_ns < RETENTION_NS;
}

static void finalize_retained(uint64_t oldest_outstanding, int64_t now_ns, bool is_final) {
    uint64_t step_count = 0;
    for (retained_launch **link = &table.first_retained; *link; yield_lock(++step_count)) {
        launch *entry = &(*link)->entry;
        finalize_launch(entry, oldest_outstanding, now_ns, is_final);
        const launch *owner = find_launch(entry->owner);
        if (!owner || owner->has_ended) {
            evict_retained(link);
        } else {
            link = &(*link)->next;
        }
    }
}

void zoe_cuda_launches_finalize(uint64_t oldest_outstanding, uint64_t dropped_count,
                                bool is_final) {
    int64_t now_ns = zoe_os_get_time_ns();
    zoe_mutex_lock(&table.lock);
    table.unattributed_drop_count += dropped_count;
    table.last_drop_ns = dropped_count ? now_ns : table.last_drop_ns;

    finalize_retained(oldest_outstanding, now_ns, is_final);
    for (uint64_t sequence = table.first_open, end = table.next; sequence < end;
         sequence = advance_to_next_open(sequence)) {
        finalize_launch(get_ring_entry(sequence), oldest_outstanding, now_ns, is_final);
        if (sequence == table.first_open && get_ring_entry(sequence)->has_ended) {
            table.first_open++;
        }
    }
    while (table.oldest < table.first_open &&
           (is_final || !is_within_retention(get_ring_entry(table.oldest), now_ns))) {
        evict_oldest();
    }

    uint64_t attributable_count = table.next - table.first_open + table.retained_by_sequence.count;
    if (is_final || now_ns - table.last_drop_ns > DROP_ATTRIBUTION_TIMEOUT_NS) {
        attributable_count = 0;
    }
    if (table.unattributed_drop_count > attributable_count) {
        zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED,
                     table.unattributed_drop_count - attributable_count);
        table.unattributed_drop_count = attributable_count;
    }
    if (is_final) {
        table.stopped_at_id = table.newest_id;
    } else if (table.newest_id - table.stopped_at_id + STALE_ID_COUNT > 2 * STALE_ID_COUNT) {
        table.stopped_at_id = 0;
    }
    zoe_mutex_unlock(&table.lock);
}
