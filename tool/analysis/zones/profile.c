#include "tool/analysis/zones/profile.h"

#include <string.h>

#include "core/os/text.h"
#include "tool/analysis/zones/accumulator.h"

/* Each worker has sums for every name, so beyond this a second one would exceed the memory bound.
 */
constexpr int MAX_NAMES_FOR_PARALLEL_SCAN = 80000;
/* Up to this count, every name gets a histogram while memory lasts, which avoids a second pass. */
constexpr int MAX_NAMES_FOR_ALL_HISTOGRAMS = 10000;

static bool init_shared_context(zoe_shared_context *shared) {
    const zoe_capture *capture = shared->scope->capture;
    for (size_t i = 0; i < capture->streams.count; i++) {
        shared->site_limit += capture->streams.items[i].site_names.count + 1;
    }
    shared->name_limit = zoe_count_row_keys(capture) + 1;
    shared->row_by_key = calloc(shared->name_limit, sizeof *shared->row_by_key);
    return shared->row_by_key;
}

static int compare_groups(const void *left, const void *right) {
    const zoe_track_group *a = left;
    const zoe_track_group *b = right;
    int order = b->marks_frames - a->marks_frames;
    order = order ? order : ZOE_COMPARE(a->kind, b->kind);
    order = order ? order : ZOE_COMPARE(a->stream, b->stream);
    order = order ? order : zoe_os_compare_naturally(a->name, b->name);
    return order ? order : ZOE_COMPARE(a->node, b->node);
}

static void finish_groups(const zoe_scope *scope, zoe_profile *profile) {
    zoe_array_sort(&profile->groups, compare_groups);
    for (uint32_t i = 0; i < profile->groups.count; i++) {
        zoe_track_group *group = &profile->groups.items[i];
        const zoe_capture_stream *stream = zoe_scope_get_stream(scope, group->stream);
        int64_t wall_ns = ZOE_MIN(zoe_scope_get_covered_end_ns(scope), stream->end_ns) -
                          ZOE_MAX(zoe_scope_get_covered_start_ns(scope), stream->start_ns);
        uint32_t track_count = ZOE_MAX(group->max_concurrent, 1);
        group->wall_ns = ZOE_MIN(ZOE_MAX(wall_ns, 0), INT64_MAX / track_count) * track_count;
        profile->nodes.items[group->node].group = i;
    }
    for (size_t i = profile->groups.count + 1; i < profile->nodes.count; i++) {
        zoe_tree_node *node = &profile->nodes.items[i];
        node->group = profile->nodes.items[node->parent].group;
    }
}

bool zoe_analyze_zones(const zoe_scope *scope, zoe_profile_detail detail, zoe_profile *profile) {
    *profile = (zoe_profile){0};
    uint32_t histograms = scope->capture->names.count <= MAX_NAMES_FOR_ALL_HISTOGRAMS
                              ? (uint32_t)zoe_count_row_keys(scope->capture)
                              : ZOE_PROFILE_HISTOGRAMS;
    zoe_shared_context shared = {.scope = scope,
                                 .profile = profile,
                                 .histograms = detail == ZOE_PROFILE_FULL ? histograms : 0};
    bool ok = init_shared_context(&shared) && zoe_group_threads(&shared);
    zoe_accumulator accumulators[ZOE_SCAN_WORKERS] = {0};
    zoe_zone_scan scan = {.visit = zoe_accumulator_add_chunk,
                          .prelude = zoe_accumulator_add_spans,
                          .undecoded = true};
    size_t worker_count =
        scope->capture->names.count > MAX_NAMES_FOR_PARALLEL_SCAN ? 1 : ZOE_SCAN_WORKERS;
    for (size_t i = 0; i < worker_count; i++) {
        ok = ok && zoe_accumulator_init(&accumulators[i], &shared);
        scan.contexts[i] = &accumulators[i];
    }
    ok = ok && zoe_accumulator_clip_to_scope(&accumulators[0]) && zoe_scan_zones(scope, &scan) &&
         zoe_merge_accumulators(&shared, accumulators, worker_count);
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        zoe_accumulator_free(&accumulators[i]);
    }
    free(shared.row_by_key);
    zoe_map_free(&shared.group_by_thread);
    if (!ok) {
        return false;
    }
    finish_groups(scope, profile);
    zoe_profile_sort_rows(profile, ZOE_BY_SELF);
    return zoe_profile_sort_tree(profile, ZOE_BY_TOTAL) &&
           (detail != ZOE_PROFILE_FULL || zoe_complete_histograms(scope, profile));
}

void zoe_profile_free(zoe_profile *profile) {
    for (size_t i = 0; i < profile->rows.count; i++) {
        zoe_histogram_free(&profile->rows.items[i].times);
    }
    for (size_t i = 0; i < profile->groups.count; i++) {
        free(profile->groups.items[i].name);
    }
    zoe_array_free(&profile->rows);
    zoe_array_free(&profile->groups);
    zoe_array_free(&profile->nodes);
    zoe_array_free(&profile->queues);
}

static double get_mean_ns(const zoe_totals *totals) {
    return (double)totals->total_ns / (double)ZOE_MAX(totals->count, 1);
}

/* The largest first. */
static int compare_totals(const zoe_totals *a, const zoe_totals *b, zoe_sort_order order) {
    switch (order) {
    case ZOE_BY_SELF:
        return ZOE_COMPARE(b->self_ns, a->self_ns);
    case ZOE_BY_CALLS:
        return ZOE_COMPARE(b->count, a->count);
    case ZOE_BY_MEAN:
        return ZOE_COMPARE(get_mean_ns(b), get_mean_ns(a));
    case ZOE_BY_BYTES:
        return ZOE_COMPARE(b->allocated_bytes, a->allocated_bytes);
    case ZOE_BY_NAME:
        return 0;
    default:
        return ZOE_COMPARE(b->total_ns, a->total_ns);
    }
}

int64_t zoe_row_get_mean_ns(const zoe_zone_row *row) {
    return (int64_t)((uint64_t)row->times.total / ZOE_MAX(row->times.count, 1));
}

/* The order of this thread's current sort, since qsort passes no context. */
static thread_local zoe_sort_order sort_order;

static int compare_rows(const void *left, const void *right) {
    const zoe_zone_row *a = left;
    const zoe_zone_row *b = right;
    int order = sort_order == ZOE_BY_MAX ? ZOE_COMPARE(b->times.max, a->times.max)
                : sort_order == ZOE_BY_MEAN
                    ? ZOE_COMPARE(zoe_row_get_mean_ns(b), zoe_row_get_mean_ns(a))
                    : compare_totals(&a->totals, &b->totals, sort_order);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : ZOE_COMPARE(a->kind, b->kind);
}

void zoe_profile_sort_rows(zoe_profile *profile, zoe_sort_order order) {
    sort_order = order;
    zoe_array_sort(&profile->rows, compare_rows);
}

static int compare_nodes(const void *left, const void *right) {
    const zoe_tree_node *a = *(const zoe_tree_node *const *)left;
    const zoe_tree_node *b = *(const zoe_tree_node *const *)right;
    int order = compare_totals(&a->totals, &b->totals, sort_order);
    return order ? order : strcmp(a->name, b->name);
}

bool zoe_profile_sort_tree(zoe_profile *profile, zoe_sort_order order) {
    zoe_tree_node *nodes = profile->nodes.items;
    zoe_tree_node **children = malloc((profile->nodes.count + 1) * sizeof *children);
    if (!children) {
        return false;
    }
    sort_order = order;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        size_t count = 0;
        for (uint32_t child = nodes[i].first_child; child; child = nodes[child].next_sibling) {
            children[count++] = &nodes[child];
        }
        qsort(children, count, sizeof *children, compare_nodes);
        for (nodes[i].first_child = 0; count--;) {
            children[count]->next_sibling = nodes[i].first_child;
            nodes[i].first_child = (uint32_t)(children[count] - nodes);
        }
    }
    free(children);
    return true;
}

uint32_t zoe_tree_get_next(const zoe_profile *profile, uint32_t node, bool descend) {
    const zoe_tree_node *nodes = profile->nodes.items;
    if (descend && nodes[node].first_child) {
        return nodes[node].first_child;
    }
    while (node && !nodes[node].next_sibling) {
        node = nodes[node].parent;
    }
    return nodes[node].next_sibling;
}

const zoe_zone_row *zoe_profile_find(const zoe_profile *profile, const char *name, uint32_t kind) {
    for (size_t i = 0; i < profile->rows.count; i++) {
        const zoe_zone_row *row = &profile->rows.items[i];
        if (row->kind == kind && strcmp(row->name, name) == 0) {
            return row;
        }
    }
    return nullptr;
}

zoe_site_info zoe_row_get_site(const zoe_capture *capture, const zoe_zone_row *row) {
    zoe_site_info site = zoe_dictionary_get_site(
        &capture->streams.items[row->worst.stream].dictionary, row->worst.site);
    site.name = row->name;
    return site;
}
