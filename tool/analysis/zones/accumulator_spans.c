/* GPU spans. They are read in the file order, in which parents come first. */
#include <string.h>

#include "tool/analysis/zones/accumulator_steps.h"

typedef struct queue_state {
    uint32_t root; /* 0 if the queue is not in the scope */
    size_t row;
    zoe_map latest; /* by depth and site: the node of the last such span */
} queue_state;

typedef struct span_reader {
    zoe_accumulator *accumulator;
    ZOE_ARRAY(queue_state) queues;
    zoe_map slot_by_track;
} span_reader;

static bool add_queue(zoe_accumulator *accumulator, uint32_t stream, uint32_t track,
                      queue_state *queue) {
    const zoe_scope *scope = accumulator->shared->scope;
    zoe_profile *profile = accumulator->shared->profile;
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(scope, stream);
    const zoe_definition *definition =
        zoe_dictionary_get(&capture_stream->dictionary, track, ZOE_DEFINITION_TRACK);
    if (!zoe_scope_has_queue(scope, stream, track)) {
        return true;
    }
    zoe_queue_row row = {
        .stream = stream,
        .track = track,
        .name = definition->text,
        .api = zoe_get_definition_text(capture_stream, definition->numbers[1], ZOE_DEFINITION_TEXT),
        .device =
            zoe_get_definition_text(capture_stream, definition->numbers[2], ZOE_DEFINITION_TEXT)};
    zoe_track_group group = {
        .name = strdup(definition->text), .kind = ZOE_KIND_GPU, .stream = stream, .threads = 1};
    if (!group.name || !zoe_array_push(&profile->groups, group)) {
        free(group.name);
        return false;
    }
    zoe_accumulator_node *root =
        zoe_accumulator_get_root(accumulator, (uint32_t)profile->groups.count - 1);
    *queue = (queue_state){.root = root ? root->id : 0, .row = profile->queues.count};
    return root && zoe_array_push(&profile->queues, row);
}

static queue_state *find_or_add_queue(span_reader *reader, uint32_t stream, uint32_t track) {
    const zoe_capture *capture = reader->accumulator->shared->scope->capture;
    track = track < capture->streams.items[stream].dictionary.entries.count ? track : 0;
    uint64_t slot = zoe_map_get(&reader->slot_by_track, zoe_pack_u32_pair(stream, track));
    if (!slot) {
        queue_state queue = {0};
        slot = reader->queues.count + 1;
        if (!add_queue(reader->accumulator, stream, track, &queue) ||
            !zoe_array_push(&reader->queues, queue) ||
            !zoe_map_put(&reader->slot_by_track, zoe_pack_u32_pair(stream, track), slot)) {
            return nullptr;
        }
    }
    return &reader->queues.items[slot - 1];
}

static zoe_accumulator_node *find_or_add_node(zoe_accumulator *accumulator, queue_state *queue,
                                              uint32_t stream, const zoe_record *record) {
    uint32_t depth = (uint32_t)ZOE_MIN(record->fields[ZOE_SPAN_DEPTH], ZOE_TREE_DEPTH);
    uint32_t parent = queue->root;
    if (depth) {
        uint32_t site = zoe_get_field_id(record, ZOE_SPAN_PARENT_SITE);
        zoe_accumulator_node *parent_node =
            zoe_map_get_pointer(&queue->latest, zoe_pack_u32_pair(depth - 1, site));
        /* A parent that has not been seen is known only by its site. */
        parent_node = parent_node ? parent_node
                                  : zoe_accumulator_get_child(accumulator, parent, 0, stream, site,
                                                              ZOE_KIND_GPU);
        if (!parent_node) {
            return nullptr;
        }
        parent = parent_node->id;
    }
    uint32_t site = zoe_get_field_id(record, ZOE_SPAN_SITE);
    zoe_accumulator_node *node =
        zoe_map_get_pointer(&queue->latest, zoe_pack_u32_pair(depth, site));
    if (node && node->parent == parent) {
        return node;
    }
    node = zoe_accumulator_get_child(accumulator, parent, depth, stream, site, ZOE_KIND_GPU);
    return node && zoe_map_put_pointer(&queue->latest, zoe_pack_u32_pair(depth, site), node)
               ? node
               : nullptr;
}

static bool is_recursive(const zoe_accumulator *accumulator, const zoe_accumulator_node *node) {
    for (uint32_t id = node->parent; id && !(id & ZOE_OFF_TREE);
         id = accumulator->nodes[id].parent) {
        if (accumulator->nodes[id].row == node->row) {
            return true;
        }
    }
    return false;
}

static bool add_span(zoe_accumulator *accumulator, queue_state *queue, uint32_t stream,
                     const zoe_record *record) {
    const zoe_scope *scope = accumulator->shared->scope;
    zoe_accumulator_node *node = find_or_add_node(accumulator, queue, stream, record);
    int64_t start_ns = zoe_get_field_ns(record, ZOE_SPAN_START_NS);
    int64_t time_ns = zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS);
    uint64_t flags = record->fields[ZOE_SPAN_FLAGS];
    if (!node || !zoe_scope_has_span(scope, stream, record)) {
        return node;
    }
    int64_t children_ns = ZOE_MIN(zoe_get_field_ns(record, ZOE_SPAN_CHILDREN_NS), time_ns);
    zoe_accumulator_add_call(node, (zoe_zone_time){(uint64_t)time_ns, (uint64_t)children_ns},
                             is_recursive(accumulator, node));

    zoe_queue_row *row = &accumulator->shared->profile->queues.items[queue->row];
    int64_t error_ns = zoe_get_field_ns(record, ZOE_SPAN_ERROR_NS);
    row->spans++;
    row->max_error_ns = ZOE_MAX(row->max_error_ns, error_ns);
    row->total_error_ns = zoe_add_saturating(row->total_error_ns, error_ns);
    row->reanchored += (flags & ZOE_SPAN_REANCHORED) != 0;
    row->disjoint += (flags & ZOE_SPAN_DISJOINT) != 0;
    row->unmatched += (flags & ZOE_SPAN_UNMATCHED) != 0;
    return zoe_accumulator_add_duration(
        accumulator, node->row, time_ns,
        (zoe_zone_instance){start_ns, stream, row->track, node->site});
}

static void add_loss(const zoe_scope *scope, zoe_queue_row *row, const zoe_record *record) {
    if (zoe_scope_has_loss(scope, row->stream, record)) {
        uint64_t kind = record->fields[ZOE_GPU_LOSS_KIND];
        uint64_t *count = kind == ZOE_GPU_LOSS_INVALID      ? &row->invalid
                          : kind == ZOE_GPU_LOSS_UNFINISHED ? &row->unfinished
                                                            : &row->dropped;
        *count += record->fields[ZOE_GPU_LOSS_COUNT];
    }
}

static bool visit_record(void *context, const zoe_record_context *source,
                         const zoe_record *record) {
    span_reader *reader = context;
    bool is_span = record->type == ZOE_RECORD_GPU_SPAN;
    uint32_t track = is_span ? zoe_get_field_id(record, ZOE_SPAN_TRACK)
                             : zoe_get_field_id(record, ZOE_GPU_LOSS_TRACK);
    queue_state *queue = find_or_add_queue(reader, source->stream, track);
    if (!queue || !queue->root) {
        return queue;
    }
    if (is_span) {
        return add_span(reader->accumulator, queue, source->stream, record);
    }
    zoe_shared_context *shared = reader->accumulator->shared;
    add_loss(shared->scope, &shared->profile->queues.items[queue->row], record);
    return true;
}

bool zoe_accumulator_add_spans(void *accumulator) {
    span_reader reader = {.accumulator = accumulator};
    uint64_t types = ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN) | ZOE_RECORD_BIT(ZOE_RECORD_GPU_LOSS);
    bool ok = zoe_scan_gpu_records(reader.accumulator->shared->scope, types, visit_record, &reader);
    for (size_t i = 0; i < reader.queues.count; i++) {
        zoe_map_free(&reader.queues.items[i].latest);
    }
    zoe_array_free(&reader.queues);
    zoe_map_free(&reader.slot_by_track);
    return ok;
}
