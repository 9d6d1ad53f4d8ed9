/* Merges the workers' accumulators, keyed by site, into a profile, keyed by name. */
#include "tool/analysis/zones/accumulator.h"

typedef struct merger {
    zoe_shared_context *shared;
    zoe_profile *profile;
    zoe_map children; /* by parent and name */
} merger;

static int64_t clamp_to_nonnegative(uint64_t sum) {
    return sum > INT64_MAX ? 0 : (int64_t)sum;
}

static bool is_empty(const zoe_totals *totals) {
    return !totals->count && !totals->open && !totals->total_ns && !totals->allocations;
}

/* Parents come before their children, in accumulators and in the profile. */
static uint32_t find_or_add_tree_node(merger *self, const zoe_accumulator *accumulator,
                                      const zoe_accumulator_node *node, uint32_t name_id) {
    zoe_profile *profile = self->profile;
    uint32_t parent = accumulator->nodes[node->parent].merged;
    uint64_t index = zoe_map_get(&self->children, zoe_pack_u32_pair(parent, name_id));
    if (!index) {
        zoe_tree_node new_node = {.name = profile->rows.items[name_id - 1].name,
                                  .group = profile->nodes.items[parent].group,
                                  .site = node->site,
                                  .parent = parent,
                                  .depth = (uint16_t)(profile->nodes.items[parent].depth + 1)};
        index = profile->nodes.count;
        if (!zoe_array_push(&profile->nodes, new_node) ||
            !zoe_map_put(&self->children, zoe_pack_u32_pair(parent, name_id), index)) {
            return 0;
        }
    }
    zoe_tree_node *merged = &profile->nodes.items[index];
    merged->site = ZOE_MIN(merged->site, node->site);
    return (uint32_t)index;
}

/* Adds the sums of `node`. Its scope corrections may make a total negative until all are added. */
static void add_node_totals(zoe_totals *into, const zoe_accumulator_node *node) {
    into->count += node->sums.call_count;
    into->open += node->open;
    into->total_ns = (int64_t)((uint64_t)into->total_ns + node->sums.total_ns + node->clipped_ns);
    into->self_ns = (int64_t)((uint64_t)into->self_ns + zoe_zone_sums_get_self_ns(&node->sums) +
                              node->clipped_ns);
    into->suspended_ns =
        zoe_add_saturating(into->suspended_ns, clamp_to_nonnegative(node->suspended_ns));
    into->allocations += node->allocations;
    into->allocated_bytes += node->allocated_bytes;
}

static bool merge_nodes(merger *self, zoe_accumulator *accumulator) {
    zoe_profile *profile = self->profile;
    for (uint32_t id = 1; id < accumulator->node_count; id++) {
        zoe_accumulator_node *node = &accumulator->nodes[id];
        if (node->row) {
            uint32_t name_id = (uint32_t)(node->row - accumulator->rows);
            zoe_zone_row *row = &profile->rows.items[name_id - 1];
            const zoe_capture *capture = self->shared->scope->capture;
            uint32_t name =
                zoe_get_site_name_index(&capture->streams.items[node->stream], node->site);
            row->name = capture->names.items[name];
            row->key = zoe_make_row_key(name, node->row->kind);
            row->kind = node->row->kind;
            add_node_totals(&row->totals, node);
            node->row->times.count += node->sums.call_count;
            node->row->times.total = zoe_add_saturating(node->row->times.total,
                                                        clamp_to_nonnegative(node->sums.total_ns));
            if (node->parent & ZOE_OFF_TREE) {
                profile->is_tree_truncated = true;
                continue;
            }
            node->merged = find_or_add_tree_node(self, accumulator, node, name_id);
            if (!node->merged) {
                return false;
            }
        }
        add_node_totals(&profile->nodes.items[node->merged].totals, node);
    }
    return true;
}

static bool merge_row(zoe_zone_row *row, zoe_accumulator_row *source) {
    zoe_histogram *times = &row->times;
    row->totals.total_ns =
        (int64_t)((uint64_t)row->totals.total_ns - source->recursion.recursive_ns);
    if (!source->seen) {
        row->worst = row->worst.site ? row->worst : source->worst;
        return true;
    }
    if (!times->count || source->times.max > times->max ||
        (source->times.max == times->max && source->worst.start_ns < row->worst.start_ns)) {
        row->worst = source->worst;
    }
    if (!times->count) {
        *times = source->times;
        source->times = (zoe_histogram){0};
    } else if (times->buckets && source->has_histogram) {
        return zoe_histogram_merge(times, &source->times);
    } else {
        zoe_histogram_drop_buckets(times);
        times->count += source->times.count;
        times->total = zoe_add_saturating(times->total, source->times.total);
        times->min = ZOE_MIN(times->min, source->times.min);
        times->max = ZOE_MAX(times->max, source->times.max);
    }
    return true;
}

static bool merge_accumulator(merger *self, zoe_accumulator *accumulator) {
    size_t count = self->profile->rows.count;
    if (!zoe_accumulator_finalize(accumulator)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (accumulator->rows[i + 1].seen) {
            accumulator->rows[i + 1].times.count = 0;
            accumulator->rows[i + 1].times.total = 0;
        }
    }
    bool merged = merge_nodes(self, accumulator);
    for (size_t i = 0; merged && i < count; i++) {
        merged = merge_row(&self->profile->rows.items[i], &accumulator->rows[i + 1]);
    }
    zoe_accumulator_free(accumulator);
    return merged;
}

static void clamp_totals(zoe_totals *totals) {
    totals->total_ns = ZOE_MAX(totals->total_ns, 0);
    totals->self_ns = ZOE_MAX(totals->self_ns, 0);
}

static void find_heaviest_nodes(merger *self) {
    zoe_profile *profile = self->profile;
    for (size_t i = 0; i < self->children.capacity; i++) {
        zoe_map_slot slot = self->children.slots[i];
        if (!slot.value || is_empty(&profile->nodes.items[slot.value].totals)) {
            continue;
        }
        zoe_zone_row *row = &profile->rows.items[(uint32_t)slot.key - 1];
        if (!row->node || profile->nodes.items[slot.value].totals.self_ns >
                              profile->nodes.items[row->node].totals.self_ns) {
            row->node = (uint32_t)slot.value;
        }
    }
}

static void filter_rows(merger *self) {
    zoe_profile *profile = self->profile;
    size_t retained_count = 0;
    for (uint32_t i = 0; i < profile->rows.count; i++) {
        zoe_zone_row row = profile->rows.items[i];
        clamp_totals(&row.totals);
        if (!is_empty(&row.totals) && zoe_matches_pattern(self->shared->scope->name, row.name)) {
            profile->rows.items[retained_count++] = row;
        } else {
            zoe_histogram_free(&row.times);
        }
    }
    profile->rows.count = retained_count;
}

/* Links each selected, nonempty node to its parent, and computes the totals of the roots. */
static bool link_selected_nodes(merger *self) {
    zoe_tree_node *nodes = self->profile->nodes.items;
    size_t count = self->profile->nodes.count;
    bool *selected = calloc(count, sizeof *selected);
    if (!selected) {
        return false;
    }
    for (size_t i = 1; i < count; i++) {
        clamp_totals(&nodes[i].totals);
        selected[i] =
            nodes[i].parent && (selected[nodes[i].parent] ||
                                zoe_matches_pattern(self->shared->scope->name, nodes[i].name));
    }
    for (size_t i = count; --i && nodes[i].parent;) {
        zoe_tree_node *parent = &nodes[nodes[i].parent];
        parent->totals.allocations += nodes[i].totals.allocations;
        parent->totals.allocated_bytes += nodes[i].totals.allocated_bytes;
        if (!parent->depth) {
            parent->totals.total_ns =
                zoe_add_saturating(parent->totals.total_ns, nodes[i].totals.total_ns);
        }
        if (nodes[i].first_child || (selected[i] && !is_empty(&nodes[i].totals))) {
            nodes[i].next_sibling = parent->first_child;
            parent->first_child = (uint32_t)i;
        }
    }
    free(selected);
    return true;
}

bool zoe_merge_accumulators(zoe_shared_context *shared, zoe_accumulator *accumulators,
                            size_t count) {
    zoe_profile *profile = shared->profile;
    merger self = {.shared = shared, .profile = profile};
    size_t row_count = shared->row_count;
    for (size_t i = 0; i < count; i++) {
        zoe_accumulator_free_lookups(&accumulators[i]);
    }
    bool merged =
        zoe_array_resize(&profile->rows, row_count) &&
        zoe_array_reserve(&profile->nodes, profile->groups.count +
                                               ZOE_MIN(accumulators->node_count, ZOE_TREE_NODES)) &&
        zoe_array_resize(&profile->nodes, profile->groups.count + 1);
    for (uint32_t i = 0; merged && i < profile->groups.count; i++) {
        profile->groups.items[i].node = i + 1;
        profile->nodes.items[i + 1] = (zoe_tree_node){.name = "", .group = i};
    }
    for (size_t i = 0; merged && i < count; i++) {
        merged = merge_accumulator(&self, &accumulators[i]);
    }
    merged = merged && link_selected_nodes(&self);
    if (merged) {
        find_heaviest_nodes(&self);
        filter_rows(&self);
    }
    zoe_map_free(&self.children);
    return merged;
}
