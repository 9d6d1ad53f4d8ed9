#include "tool/analysis/scan/time_order.h"

#include "core/base/array.h"

/* The remaining items of a run with nondecreasing times. */
typedef struct sorted_run {
    int64_t time_ns; /* of `next` */
    const char *next;
    const char *end;
} sorted_run;

static int64_t get_item_time_ns(const void *item) {
    return *(const int64_t *)item;
}

static bool is_earlier(const sorted_run *a, const sorted_run *b) {
    return (a->time_ns < b->time_ns) | ((a->time_ns == b->time_ns) & (a->next < b->next));
}

/* Inserts `moved` into `heap`, at the vacant `index` or below it. */
static void sift_down(sorted_run *heap, size_t count, size_t index, sorted_run moved) {
    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && is_earlier(&heap[child + 1], &heap[child]);
        if (is_earlier(&moved, &heap[child])) {
            break;
        }
        heap[index] = heap[child];
    }
    heap[index] = moved;
}

bool zoe_visit_by_time(const void *items, size_t count, size_t item_size, zoe_item_visitor *visit,
                       void *context) {
    ZOE_ARRAY(sorted_run) heap = {0};
    bool ok = true;
    for (const char *position = items; ok && count;) {
        sorted_run run = {get_item_time_ns(position), position};
        do {
            position += item_size;
        } while (--count && get_item_time_ns(position) >= get_item_time_ns(position - item_size));
        run.end = position;
        ok = zoe_array_push(&heap, run);
    }
    for (size_t i = heap.count / 2; i--;) {
        sift_down(heap.items, heap.count, i, heap.items[i]);
    }
    while (ok && heap.count) {
        sorted_run first = heap.items[0];
        ok = visit(context, first.next);
        first.next += item_size;
        if (first.next == first.end) {
            first = heap.items[--heap.count];
        } else {
            first.time_ns = get_item_time_ns(first.next);
        }
        sift_down(heap.items, heap.count, 0, first);
    }
    zoe_array_free(&heap);
    return ok;
}
