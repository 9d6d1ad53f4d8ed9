/* Writes a batch of spans as records: validates them, converts them to CPU time and computes their
 * nesting. rows.c has the fast path for most batches. */
#include "core/gpu/spans.h"

#include "core/base/allocator.h"
#include "core/client/producer.h"
#include "core/gpu/clocks.h"
#include "core/gpu/rows.h"
#include "core/os/clock.h"

static constexpr size_t MAX_SPANS_ON_STACK = 64;
static constexpr size_t NO_PARENT = SIZE_MAX;

typedef struct nesting_node {
    size_t parent;
    uint32_t depth;
    bool children_unsorted;
    int64_t children_ns;
    int64_t covered_end_ns;
    int64_t last_child_start_ns;
} nesting_node;

/* Children may overlap each other and extend beyond `parent`. They must be added in order of
 * `start_ns`. */
static inline void add_child_coverage(nesting_node *node, const zoe_converted_span *parent,
                                      const zoe_converted_span *child) {
    int64_t start_ns = ZOE_MAX(child->start_ns, node->covered_end_ns);
    int64_t end_ns = ZOE_MIN(child->end_ns, parent->end_ns);
    if (end_ns > start_ns) {
        node->children_ns += end_ns - start_ns;
        node->covered_end_ns = end_ns;
    }
    node->children_unsorted |= child->start_ns < node->last_child_start_ns;
    node->last_child_start_ns = child->start_ns;
}

static int compare_starts(const void *left, const void *right) {
    const zoe_converted_span *a = left;
    const zoe_converted_span *b = right;
    return ZOE_COMPARE(a->start_ns, b->start_ns);
}

static void recompute_child_coverage(const zoe_converted_span *converted, nesting_node *nodes,
                                     size_t count, size_t parent) {
    ZOE_ARRAY(zoe_converted_span) children = {0};
    nesting_node *node = &nodes[parent];
    for (size_t i = parent + 1;
         i < count && (!converted[i].is_valid || nodes[i].depth > node->depth); i++) {
        if (converted[i].is_valid && nodes[i].parent == parent &&
            !zoe_array_push(&children, converted[i])) {
            break;
        }
    }
    zoe_array_sort(&children, compare_starts);
    node->children_ns = 0;
    node->covered_end_ns = converted[parent].start_ns;
    for (size_t i = 0; i < children.count; i++) {
        add_child_coverage(node, &converted[parent], &children.items[i]);
    }
    zoe_array_free(&children);
}

static bool is_recorded(const zoe_gpu_span *span) {
    if (span->submit && !span->submit->id) {
        return false;
    }
    if (!zoe_find_definition(span->site, ZOE_DEFINITION_SITE)) {
        zoe_report_invalid_handle("zoe_gpu_spans: a span's `site` is not a site handle");
        return false;
    }
    return true;
}

static void compute_nesting(const zoe_gpu_span *spans, zoe_converted_span *converted,
                            nesting_node *nodes, size_t count) {
    size_t innermost = NO_PARENT;
    for (size_t i = 0; i < count; i++) {
        while (innermost != NO_PARENT && spans[innermost].depth >= spans[i].depth) {
            innermost = nodes[innermost].parent;
        }
        converted[i].is_valid = is_recorded(&spans[i]) && converted[i].is_valid;
        if (!converted[i].is_valid) {
            continue;
        }
        nodes[i] = (nesting_node){.parent = innermost, .covered_end_ns = converted[i].start_ns};
        if (innermost != NO_PARENT) {
            nodes[i].depth = nodes[innermost].depth + 1;
            add_child_coverage(&nodes[innermost], &converted[innermost], &converted[i]);
        }
        innermost = i;
    }
}

static void write_span(zoe_gpu_track track, const zoe_gpu_span *span,
                       const zoe_converted_span *converted, const nesting_node *node,
                       zoe_site parent_site, uint64_t *ticks) {
    static const zoe_gpu_submit no_submit = {0};
    const zoe_gpu_submit *submit = span->submit ? span->submit : &no_submit;
    uint64_t fields[ZOE_SPAN_FIELDS] = {
        [ZOE_SPAN_TRACK] = track,
        [ZOE_SPAN_SITE] = span->site,
        [ZOE_SPAN_START_NS] = (uint64_t)converted->start_ns,
        [ZOE_SPAN_DURATION_NS] = (uint64_t)(converted->end_ns - converted->start_ns),
        [ZOE_SPAN_CHILDREN_NS] = (uint64_t)node->children_ns,
        [ZOE_SPAN_DEPTH] = node->depth,
        [ZOE_SPAN_PARENT_SITE] = parent_site,
        [ZOE_SPAN_FRAME] = submit->frame,
        [ZOE_SPAN_SUBMIT_ID] = submit->id,
        [ZOE_SPAN_SUBMIT_NS] = (uint64_t)submit->time_ns,
        [ZOE_SPAN_SUBMIT_THREAD] = submit->thread,
        [ZOE_SPAN_ERROR_NS] = (uint64_t)converted->error_ns,
        [ZOE_SPAN_FLAGS] = converted->flags,
        [ZOE_SPAN_BYTES] = span->bytes,
    };
    zoe_slice text =
        span->text ? zoe_slice_from_text(span->text, span->text_length) : (zoe_slice){0};
    zoe_emit_inline(ZOE_RECORD_GPU_SPAN, fields, ZOE_SPAN_FIELDS, text,
                    span->submit ? ZOE_EMIT_IF_PAUSED : ZOE_SKIP_IF_PAUSED, ticks);
}

static void count_spans_as_lost(zoe_gpu_track track, const zoe_gpu_span *spans, size_t count,
                                zoe_gpu_lost reason) {
    for (size_t i = 0; i < count; i++) {
        zoe_gpu_lose(track, spans[i].submit, reason, 1);
    }
}

/* Returns the total duration of the outermost spans. */
static int64_t write_spans(zoe_gpu_track track, const zoe_gpu_span *spans, size_t count,
                           zoe_gpu_nesting outer, zoe_converted_span *converted,
                           nesting_node *nodes) {
    compute_nesting(spans, converted, nodes, count);
    uint64_t ticks = 0;
    int64_t outermost_ns = 0;
    for (size_t i = 0; i < count; i++) {
        if (!converted[i].is_valid) {
            zoe_gpu_lose(track, spans[i].submit, ZOE_GPU_LOST_INVALID, 1);
            ticks = 0;
            continue;
        }
        if (nodes[i].children_unsorted) {
            recompute_child_coverage(converted, nodes, count, i);
        }
        nesting_node node = nodes[i];
        int64_t duration_ns = converted[i].end_ns - converted[i].start_ns;
        bool is_outermost = node.parent == NO_PARENT;
        outermost_ns += is_outermost ? duration_ns : 0;
        node.depth += outer.depth;
        node.children_ns = ZOE_MIN(node.children_ns + (i ? 0 : outer.children_ns), duration_ns);
        write_span(track, &spans[i], &converted[i], &node,
                   is_outermost ? outer.parent_site : spans[node.parent].site, &ticks);
    }
    return outermost_ns;
}

/* `rows` may share its memory with `converted` and `nodes`. */
static int64_t convert_and_write_spans(zoe_gpu_track track, zoe_gpu_clock clock,
                                       const zoe_gpu_span *spans, size_t count,
                                       int64_t completed_ns, zoe_gpu_nesting outer,
                                       zoe_span_row *rows, zoe_converted_span *converted,
                                       nesting_node *nodes) {
    zoe_gpu_timebase identity;
    zoe_gpu_timebase *timebase = &identity;
    if (clock == ZOE_GPU_CPU_CLOCK) {
        zoe_gpu_timebase_init_identity(&identity, completed_ns);
    } else if (!(timebase = zoe_clock_lock(clock))) {
        count_spans_as_lost(track, spans, count, ZOE_GPU_LOST_INVALID);
        return 0;
    }
    zoe_well_nested_batch batch = {rows};
    bool is_well_nested = !outer.parent_site && !outer.children_ns &&
                          zoe_convert_batch_to_rows(timebase, spans, count, completed_ns, &batch);
    if (!is_well_nested) {
        zoe_convert_spans_to_cpu_time(timebase, spans, count, completed_ns, converted);
    }
    if (clock != ZOE_GPU_CPU_CLOCK) {
        zoe_clock_unlock(clock);
    }
    if (!is_well_nested) {
        return write_spans(track, spans, count, outer, converted, nodes);
    }
    zoe_write_rows(track, spans, count, &batch);
    return 0;
}

int64_t zoe_gpu_write_nested_spans(zoe_gpu_track track, zoe_gpu_clock clock,
                                   const zoe_gpu_span *spans, size_t count, int64_t completed_ns,
                                   zoe_gpu_nesting outer) {
    if (!spans || !count) {
        return 0;
    }
    if (!zoe_get_definition(track, ZOE_DEFINITION_TRACK)) {
        zoe_report_invalid_handle(
            "zoe_gpu_spans: `track` is not a handle from zoe_gpu_track_create");
        count_spans_as_lost(0, spans, count, ZOE_GPU_LOST_INVALID);
        return 0;
    }
    int64_t now_ns = zoe_os_get_time_ns();
    completed_ns = completed_ns > 0 ? ZOE_MIN(completed_ns, now_ns) : now_ns;
    if (count <= MAX_SPANS_ON_STACK) {
        zoe_span_row rows[MAX_SPANS_ON_STACK];
        zoe_converted_span converted[MAX_SPANS_ON_STACK];
        nesting_node nodes[MAX_SPANS_ON_STACK];
        return convert_and_write_spans(track, clock, spans, count, completed_ns, outer, rows,
                                       converted, nodes);
    }
    zoe_converted_span *converted =
        zoe_allocate(count * (sizeof *converted + sizeof(nesting_node)));
    if (!converted) {
        count_spans_as_lost(track, spans, count, ZOE_GPU_LOST_DROPPED);
        return 0;
    }
    int64_t outermost_ns = convert_and_write_spans(track, clock, spans, count, completed_ns, outer,
                                                   (zoe_span_row *)converted, converted,
                                                   (nesting_node *)(converted + count));
    zoe_deallocate(converted);
    return outermost_ns;
}

void zoe_gpu_spans(zoe_gpu_track track, zoe_gpu_clock clock, const zoe_gpu_span *spans,
                   size_t count, int64_t completed_ns) {
    zoe_gpu_write_nested_spans(track, clock, spans, count, completed_ns, (zoe_gpu_nesting){0});
}
