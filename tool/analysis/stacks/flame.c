#include "tool/analysis/stacks/flame.h"

#include <string.h>

#include "core/base/map.h"
#include "core/statistics/histogram.h"
#include "tool/analysis/scan/scan.h"
#include "tool/analysis/zones/profile.h"

typedef struct flame_builder {
    const zoe_capture *capture;
    zoe_flame *flame;
    bool has_process_nodes;
    bool failed;
    uint32_t stream;
    uint32_t process; /* the node of `stream` */
    zoe_map threads;  /* by the address of the name, which is a definition's */
    zoe_map children; /* by parent and definition; also by parent and stack, to the leaf */
} flame_builder;

static uint32_t add_node(flame_builder *builder, uint32_t parent, zoe_flame_node node) {
    node.parent = parent;
    node.depth = builder->flame->nodes.items[parent].depth + 1;
    node.module = node.module ? node.module : "";
    node.file = node.file ? node.file : "";
    builder->failed |= !zoe_array_push(&builder->flame->nodes, node);
    return (uint32_t)builder->flame->nodes.count - 1;
}

static uint32_t find_or_add_node(flame_builder *builder, zoe_map *map, uint64_t key,
                                 uint32_t parent, zoe_flame_node node) {
    uint32_t found = (uint32_t)zoe_map_get(map, key);
    if (!found) {
        found = add_node(builder, parent, node);
        builder->failed |= !found || !zoe_map_put(map, key, found);
    }
    return found;
}

static uint32_t add_stack(flame_builder *builder, uint32_t node, uint32_t stack) {
    zoe_stack_function functions[ZOE_MAX_STACK_DEPTH];
    size_t depth = zoe_list_stack_functions(&builder->capture->streams.items[builder->stream],
                                            stack, functions);
    while (depth-- > 0 && !builder->failed) {
        const zoe_stack_function *function = &functions[depth];
        node = find_or_add_node(
            builder, &builder->children, zoe_pack_u32_pair(node, function->id), node,
            (zoe_flame_node){ZOE_FLAME_FUNCTION, .name = function->name, .module = function->module,
                             .file = function->file, .line = function->line});
    }
    return node;
}

static bool add_sample(void *context, const zoe_sample *sample) {
    flame_builder *builder = context;
    const zoe_capture_stream *stream = &builder->capture->streams.items[sample->stream];
    if (sample->stream != builder->stream) {
        builder->stream = sample->stream;
        zoe_map_clear(&builder->threads);
        if (builder->has_process_nodes) {
            builder->process = add_node(
                builder, 0, (zoe_flame_node){ZOE_FLAME_PROCESS, .name = stream->process.program});
        }
    }
    uint32_t node = find_or_add_node(
        builder, &builder->threads, (uintptr_t)sample->thread_name, builder->process,
        (zoe_flame_node){ZOE_FLAME_THREAD, .name = sample->thread_name});
    uint32_t zone =
        (uint32_t)zoe_map_get(&builder->children, zoe_pack_u32_pair(node, sample->site));
    if (sample->site && !zone) {
        zoe_site_info site = zoe_dictionary_get_site(&stream->dictionary, sample->site);
        zone = find_or_add_node(builder, &builder->children, zoe_pack_u32_pair(node, sample->site),
                                node,
                                (zoe_flame_node){ZOE_FLAME_ZONE, .name = site.name,
                                                 .file = site.file, .line = site.line});
    }
    node = sample->site ? zone : node;
    uint64_t stack_key = zoe_pack_u32_pair(node, sample->stack);
    uint32_t leaf = (uint32_t)zoe_map_get(&builder->children, stack_key);
    if (!leaf) {
        leaf = add_stack(builder, node, sample->stack);
        builder->failed |= !leaf || !zoe_map_put(&builder->children, stack_key, leaf);
    }
    zoe_flame_node *innermost = &builder->flame->nodes.items[leaf];
    innermost->self_ns = zoe_add_saturating(innermost->self_ns, sample->cpu_ns);
    innermost->count++;
    builder->flame->samples++;
    return !builder->failed;
}

/* By content, since each process has definitions of its own. */
static bool find_equivalent_nodes(zoe_flame *flame) {
    zoe_interner seen;
    if (!zoe_interner_init(&seen, ZOE_DEFINITION_ID_BITS, ZOE_DEFINITION_BYTES)) {
        return false;
    }
    for (uint32_t i = 1; i < flame->nodes.count; i++) {
        zoe_flame_node *node = &flame->nodes.items[i];
        uint32_t module = zoe_interner_insert(
            &seen, &(zoe_interner_key){{0}, zoe_slice_from_text(node->module, SIZE_MAX)});
        zoe_interner_key key = {{node->kind, module, node->line},
                                zoe_slice_from_text(node->name, SIZE_MAX)};
        zoe_interner_entry *entry = zoe_interner_get(&seen, zoe_interner_insert(&seen, &key));
        if (entry && !entry->counter) {
            entry->counter = i;
        }
        node->first_equivalent = entry ? (uint32_t)entry->counter : i;
    }
    zoe_interner_free(&seen);
    return true;
}

static bool init_flame(zoe_flame *flame) {
    *flame = (zoe_flame){0};
    return zoe_array_push(&flame->nodes, (zoe_flame_node){.name = "all", "", ""});
}

static bool finish_flame(zoe_flame *flame) {
    for (size_t i = flame->nodes.count; i-- > 0;) {
        zoe_flame_node *node = &flame->nodes.items[i];
        node->total_ns = zoe_add_saturating(node->total_ns, node->self_ns);
        if (i > 0) {
            zoe_flame_node *parent = &flame->nodes.items[node->parent];
            parent->total_ns = zoe_add_saturating(parent->total_ns, node->total_ns);
        }
    }
    return flame->nodes.count == 1 || find_equivalent_nodes(flame);
}

bool zoe_analyze_flame(const zoe_scope *scope, zoe_flame *flame) {
    flame_builder builder = {scope->capture, flame, .stream = ZOE_ALL_STREAMS};
    builder.has_process_nodes = zoe_count_sampled_streams(scope) > 1;
    bool ok =
        init_flame(flame) && zoe_scan_samples(scope, add_sample, &builder) && finish_flame(flame);
    zoe_map_free(&builder.threads);
    zoe_map_free(&builder.children);
    return ok;
}

static void add_zones(flame_builder *builder, const zoe_profile *profile,
                      const zoe_track_group *group) {
    const zoe_dictionary *names = &builder->capture->streams.items[group->stream].dictionary;
    char *thread = strdup(group->name);
    if (!thread || !zoe_array_push(&builder->flame->owned_names, thread)) {
        free(thread);
        builder->failed = true;
        return;
    }
    uint32_t last = add_node(builder, 0, (zoe_flame_node){ZOE_FLAME_THREAD, .name = thread});
    for (uint32_t node_index = group->node;
         !builder->failed && (node_index = zoe_tree_get_next(profile, node_index, true));) {
        const zoe_tree_node *zone = &profile->nodes.items[node_index];
        while (builder->flame->nodes.items[last].depth > zone->depth) {
            last = builder->flame->nodes.items[last].parent;
        }
        zoe_site_info site = zoe_dictionary_get_site(names, zone->site);
        last = add_node(builder, last,
                        (zoe_flame_node){ZOE_FLAME_ZONE, .name = zone->name, .file = site.file,
                                         .line = site.line, .count = zone->totals.count,
                                         .self_ns = ZOE_MAX(zone->totals.self_ns, 0)});
    }
}

bool zoe_build_flame_from_zones(const zoe_scope *scope, zoe_flame *flame) {
    flame_builder builder = {scope->capture, flame};
    zoe_profile profile = {0};
    builder.failed =
        !init_flame(flame) || !zoe_analyze_zones(scope, ZOE_PROFILE_NO_HISTOGRAMS, &profile);
    for (size_t i = 0; !builder.failed && i < profile.groups.count; i++) {
        const zoe_track_group *group = &profile.groups.items[i];
        if (group->kind == ZOE_KIND_CPU && profile.nodes.items[group->node].first_child) {
            add_zones(&builder, &profile, group);
        }
    }
    zoe_profile_free(&profile);
    return !builder.failed && finish_flame(flame);
}

void zoe_flame_free(zoe_flame *flame) {
    for (size_t i = 0; i < flame->owned_names.count; i++) {
        free(flame->owned_names.items[i]);
    }
    zoe_array_free(&flame->owned_names);
    zoe_array_free(&flame->nodes);
}
