#include "core/frames/interval_union.h"

#include "core/frames/table.h"

static constexpr size_t MAX_INTERVALS = 32768;

static int compare_starts(const void *left, const void *right) {
    const zoe_interval *a = left;
    const zoe_interval *b = right;
    return ZOE_COMPARE(a->start_ns, b->start_ns);
}

/* Leaves the intervals sorted and disjoint. */
static void merge_intervals(zoe_interval_union *interval_union) {
    zoe_interval *items = interval_union->intervals.items;
    for (size_t i = 1; i < interval_union->intervals.count; i++) {
        if (items[i].start_ns < items[i - 1].start_ns) {
            zoe_array_sort(&interval_union->intervals, compare_starts);
            break;
        }
    }
    size_t merged_count = 0;
    for (size_t i = 0; i < interval_union->intervals.count; i++) {
        if (merged_count > 0 && items[i].start_ns <= items[merged_count - 1].end_ns) {
            items[merged_count - 1].end_ns =
                ZOE_MAX(items[merged_count - 1].end_ns, items[i].end_ns);
        } else {
            items[merged_count++] = items[i];
        }
    }
    interval_union->intervals.count = merged_count;
}

void zoe_interval_union_fold(zoe_interval_union *interval_union, int64_t time_ns) {
    merge_intervals(interval_union);
    size_t folded_count = 0;
    for (; folded_count < interval_union->intervals.count; folded_count++) {
        zoe_interval interval = interval_union->intervals.items[folded_count];
        if (interval.end_ns > time_ns) {
            break;
        }
        interval_union->folded_ns += interval.end_ns - interval.start_ns;
        interval_union->floor_ns = interval.end_ns;
    }
    zoe_array_remove(&interval_union->intervals, 0, folded_count);
}

void zoe_interval_union_compact(zoe_interval_union *interval_union, size_t max_count) {
    merge_intervals(interval_union);
    size_t count = interval_union->intervals.count;
    if (count > max_count) {
        zoe_interval_union_fold(interval_union,
                                interval_union->intervals.items[count - max_count].end_ns);
    }
}

bool zoe_interval_union_add(zoe_interval_union *interval_union, int64_t start_ns, int64_t end_ns) {
    if (interval_union->intervals.count >= MAX_INTERVALS) {
        zoe_interval_union_compact(interval_union, MAX_INTERVALS / 2);
    }
    start_ns = ZOE_MAX(start_ns, interval_union->floor_ns);
    if (end_ns <= start_ns) {
        return true;
    }
    if (interval_union->intervals.count > 0) {
        zoe_interval *last = &interval_union->intervals.items[interval_union->intervals.count - 1];
        if (start_ns >= last->start_ns && start_ns <= last->end_ns) {
            last->end_ns = ZOE_MAX(last->end_ns, end_ns);
            return true;
        }
    }
    return zoe_array_push(&interval_union->intervals, (zoe_interval){start_ns, end_ns});
}

bool zoe_interval_union_add_all(zoe_interval_union *interval_union,
                                const zoe_interval_union *source) {
    if (source->folded_ns) {
        /* The folded parts are only sums, so they are assumed not to overlap. */
        zoe_interval_union_fold(interval_union, source->floor_ns);
        int64_t floor_ns = ZOE_MAX(interval_union->floor_ns, source->floor_ns);
        zoe_interval *first = interval_union->intervals.items;
        if (interval_union->intervals.count > 0 && first->start_ns < floor_ns) {
            interval_union->folded_ns += floor_ns - first->start_ns;
            first->start_ns = floor_ns;
        }
        interval_union->floor_ns = floor_ns;
        interval_union->folded_ns =
            ZOE_MIN(interval_union->folded_ns + source->folded_ns, floor_ns);
    }
    bool added = true;
    for (size_t i = 0; added && i < source->intervals.count; i++) {
        zoe_interval interval = source->intervals.items[i];
        added = zoe_interval_union_add(interval_union, interval.start_ns, interval.end_ns);
    }
    return added;
}

int64_t zoe_interval_union_finish(zoe_interval_union *interval_union) {
    zoe_interval_union_fold(interval_union, INT64_MAX);
    zoe_array_free(&interval_union->intervals);
    return interval_union->folded_ns;
}

void zoe_interval_union_save(const zoe_interval_union *interval_union, zoe_buffer *out) {
    zoe_put_varint(out, (uint64_t)interval_union->floor_ns);
    zoe_put_varint(out, (uint64_t)interval_union->folded_ns);
    zoe_put_varint(out, interval_union->intervals.count);
    int64_t previous_ns = interval_union->floor_ns;
    for (size_t i = 0; i < interval_union->intervals.count; i++) {
        zoe_interval interval = interval_union->intervals.items[i];
        zoe_put_time_delta(out, &previous_ns, interval.start_ns);
        zoe_put_time_delta(out, &previous_ns, interval.end_ns);
    }
}

void zoe_interval_union_load(zoe_interval_union *interval_union, zoe_cursor *cursor) {
    interval_union->floor_ns = zoe_get_time(cursor);
    interval_union->folded_ns =
        (int64_t)zoe_get_bounded(cursor, (uint64_t)interval_union->floor_ns);
    int64_t previous_ns = interval_union->floor_ns;
    for (uint64_t remaining = zoe_get_bounded(cursor, MAX_INTERVALS); remaining && !cursor->failed;
         remaining--) {
        zoe_interval interval;
        interval.start_ns = zoe_get_time_delta(cursor, &previous_ns);
        interval.end_ns = zoe_get_time_delta(cursor, &previous_ns);
        cursor->failed |= interval.start_ns < interval_union->floor_ns ||
                          interval.end_ns < interval.start_ns ||
                          !zoe_array_push(&interval_union->intervals, interval);
    }
}
