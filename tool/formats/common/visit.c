#include "tool/formats/common/visit.h"

#include <zoe/zoe.h>

typedef struct attachment {
    int64_t start_ns; /* of its zone */
    zoe_buffer text;
    zoe_zone_attributes attributes;
} attachment;

typedef struct visit_state {
    const zoe_visitor *visitor;
    zoe_map by_zone;            /* attachments in this chunk, by index among its zones */
    zoe_map carried;            /* of zones still open after their run, by thread and depth */
    zoe_map last_begin;         /* by thread: the start and order of its most recent zone */
    ZOE_ARRAY(bool) shares_end; /* for each zone of a run */
    ZOE_ARRAY(size_t) last_index_by_depth;
    bool failed;
} visit_state;

static void free_attachment(attachment *entry) {
    if (entry) {
        zoe_array_free(&entry->text);
        free(entry);
    }
}

static attachment *remove_attachment(zoe_map *map, uint64_t key) {
    attachment *entry = zoe_map_get_pointer(map, key);
    if (entry) {
        zoe_map_remove(map, key);
    }
    return entry;
}

static void insert_attachment(visit_state *state, zoe_map *map, uint64_t key, attachment *entry) {
    if (!entry || !zoe_map_put_pointer(map, key, entry)) {
        free_attachment(entry);
        state->failed = true;
    }
}

static void add_text(attachment *entry, zoe_slice text) {
    if (text.size > 0 && entry->text.count < ZOE_MAX_TEXT) {
        zoe_put_bytes(&entry->text, zoe_slice_from_text("\n", entry->text.count > 0));
        zoe_put_bytes(&entry->text, text);
        entry->attributes.text = zoe_buffer_to_slice(&entry->text);
    }
}

/* Returns nullptr if allocation fails. */
static attachment *get_or_create_attachment(visit_state *state, zoe_map *map, uint64_t key) {
    if (!zoe_map_get(map, key)) {
        attachment *entry = malloc(sizeof *entry);
        if (entry) {
            *entry = (attachment){.start_ns = -1};
        }
        insert_attachment(state, map, key, entry);
    }
    return zoe_map_get_pointer(map, key);
}

static void free_attachments(zoe_map *map) {
    for (size_t i = 0; i < map->capacity; i++) {
        free_attachment(zoe_map_value_to_pointer(map->slots[i].value));
    }
    zoe_map_free(map);
}

static void attach_record(visit_state *state, uint64_t zone, const zoe_record *record) {
    attachment *entry = get_or_create_attachment(state, &state->by_zone, zone);
    if (entry && record->type == ZOE_RECORD_ZONE_TEXT) {
        add_text(entry, record->text);
    } else if (entry && record->type == ZOE_RECORD_ZONE_VALUE) {
        entry->attributes.has_value = true;
        entry->attributes.value = (int64_t)record->fields[0];
    } else if (entry) {
        entry->attributes.color = (uint32_t)record->fields[0];
    }
}

/* Frees `later`. Either may be nullptr. */
static attachment *merge_attachments(attachment *earlier, attachment *later) {
    if (!earlier || !later) {
        return earlier ? earlier : later;
    }
    add_text(earlier, later->attributes.text);
    if (later->attributes.has_value) {
        earlier->attributes.has_value = true;
        earlier->attributes.value = later->attributes.value;
    }
    earlier->attributes.color =
        later->attributes.color ? later->attributes.color : earlier->attributes.color;
    free_attachment(later);
    return earlier;
}

static uint64_t make_depth_key(uint32_t thread, const zoe_zone *zone) {
    return (uint64_t)thread << 32 | zone->depth;
}

static attachment *remove_carried(visit_state *state, uint32_t thread, const zoe_zone *zone) {
    attachment *entry = remove_attachment(&state->carried, make_depth_key(thread, zone));
    if (entry && entry->start_ns != zone->start_ns) {
        free_attachment(entry);
        return nullptr;
    }
    return entry;
}

static void emit_zone(visit_state *state, uint32_t thread, const zoe_zone *zone, attachment *entry,
                      bool shares_end) {
    static const zoe_zone_attributes no_attributes;
    state->visitor->zone(state->visitor->context, thread, zone,
                         entry ? &entry->attributes : &no_attributes, shares_end);
    free_attachment(entry);
}

static void attach_positions(visit_state *state, const zoe_events *events, const zoe_run *run) {
    attachment *last_begin = get_or_create_attachment(state, &state->last_begin, run->thread);
    size_t first = (size_t)run->first_zone + run->before_count;
    for (size_t i = first; last_begin && i < first + run->begun; i++) {
        int64_t start_ns = events->zones.items[i].start_ns;
        last_begin->attributes.order =
            start_ns == last_begin->start_ns ? last_begin->attributes.order + 1 : 0;
        last_begin->start_ns = start_ns;
        attachment *entry = last_begin->attributes.order
                                ? get_or_create_attachment(state, &state->by_zone, i)
                                : nullptr;
        if (entry) {
            entry->attributes.order = last_begin->attributes.order;
        }
    }
}

/* The count of the run's zones that began before `record`. */
static size_t count_zones_before(const zoe_zone *zones, const zoe_run *run,
                                 const zoe_record *record, uint32_t depth) {
    if (depth > 0 && zones[record->zone].start_ns == record->time_ns) {
        return (size_t)record->zone + 1;
    }
    size_t count = (size_t)run->before_count + run->begun;
    size_t index = 0;
    ZOE_BISECT(index, count, zones[index].start_ns < record->time_ns);
    /* These have zero length, and are inside a zone that ended before `record`. */
    while (index < count && zones[index].start_ns == record->time_ns &&
           zones[index].depth > depth) {
        index++;
    }
    return index;
}

static zoe_record_position find_record_position(const visit_state *state, const zoe_events *events,
                                                const zoe_record *record) {
    const zoe_run *run = &events->directory.runs.items[record->run];
    if (!state->visitor->zone) {
        return (zoe_record_position){0};
    }
    const zoe_zone *zones = events->zones.items + run->first_zone;
    zoe_record_position position = {record->zone == ZOE_NO_ZONE ? 0
                                                                : zones[record->zone].depth + 1};
    size_t preceding_count = count_zones_before(zones, run, record, position.depth);
    if (preceding_count > 0 && zones[preceding_count - 1].start_ns == record->time_ns) {
        const attachment *last =
            preceding_count <= run->before_count
                ? zoe_map_get_pointer(&state->carried,
                                      make_depth_key(run->thread, &zones[preceding_count - 1]))
                : zoe_map_get_pointer(&state->by_zone, run->first_zone + preceding_count - 1);
        position.preceding_begins = last ? last->attributes.order + 1 : 1;
    }
    return position;
}

static bool find_shared_ends(visit_state *state, const zoe_zone *zones, size_t count) {
    state->shares_end.count = 0;
    if (!zoe_array_resize(&state->shares_end, count) ||
        !zoe_array_reserve(&state->last_index_by_depth, count)) {
        return false;
    }
    bool *shares = state->shares_end.items;
    size_t *last_index_by_depth = state->last_index_by_depth.items;
    for (size_t i = 0; i < count; i++) {
        uint32_t depth = zones[i].depth;
        if (i > 0 && zones[i - 1].depth >= depth) {
            shares[last_index_by_depth[depth]] |=
                zones[last_index_by_depth[depth]].end_ns == zones[i].start_ns;
        }
        if (depth > 0 && zones[last_index_by_depth[depth - 1]].end_ns == zones[i].end_ns) {
            shares[i] = shares[last_index_by_depth[depth - 1]] = true;
        }
        last_index_by_depth[depth] = i;
    }
    return true;
}

static void visit_zones(visit_state *state, const zoe_events *events, const zoe_run *run) {
    if (!find_shared_ends(state, events->zones.items + run->first_zone,
                          (size_t)run->before_count + run->begun)) {
        state->failed = true;
        return;
    }
    for (size_t i = run->first_zone; i < run->first_zone + run->before_count + run->begun; i++) {
        const zoe_zone *zone = &events->zones.items[i];
        attachment *entry = merge_attachments(remove_carried(state, run->thread, zone),
                                              remove_attachment(&state->by_zone, i));
        if (zone->end_ns != ZOE_STILL_OPEN) {
            emit_zone(state, run->thread, zone, entry,
                      state->shares_end.items[i - run->first_zone]);
        } else if (entry) {
            entry->start_ns = zone->start_ns;
            insert_attachment(state, &state->carried, make_depth_key(run->thread, zone), entry);
        }
    }
}

static void visit_chunk(visit_state *state, zoe_events *events) {
    const zoe_visitor *visitor = state->visitor;
    for (size_t i = 0; visitor->zone && i < events->directory.runs.count; i++) {
        attach_positions(state, events, &events->directory.runs.items[i]);
    }
    zoe_record_reader reader;
    zoe_events_read_records(events, &reader);
    for (zoe_record record; zoe_record_read_next(&reader, &record);) {
        const zoe_run *run = &events->directory.runs.items[record.run];
        bool is_detail = zoe_is_zone_detail(record.type);
        if (is_detail && visitor->zone && record.zone != ZOE_NO_ZONE) {
            attach_record(state, (uint64_t)run->first_zone + record.zone, &record);
        } else if (!is_detail && visitor->record) {
            visitor->record(visitor->context, run->thread, &record,
                            find_record_position(state, events, &record));
        }
    }
    for (size_t i = 0; visitor->zone && i < events->directory.runs.count; i++) {
        visit_zones(state, events, &events->directory.runs.items[i]);
    }
}

static void visit_unfinished(visit_state *state, const zoe_capture_thread *thread) {
    for (uint32_t depth = 0; depth < thread->open.count; depth++) {
        const zoe_open_zone *open = &thread->open.items[depth];
        zoe_zone zone = {open->start_ns, ZOE_STILL_OPEN, open->children_ns, open->site, depth};
        emit_zone(state, thread->thread, &zone, remove_carried(state, thread->thread, &zone),
                  false);
    }
}

bool zoe_visit_stream(const zoe_export *job, uint32_t stream, const zoe_visitor *visitor) {
    visit_state state = {.visitor = visitor};
    zoe_chunk_iterator iterator = {job->capture, stream};
    zoe_chunk_loader loader = {0};
    unsigned parts = ZOE_LOAD_RECORDS | (visitor->zone ? ZOE_LOAD_ZONES : 0);
    for (zoe_chunk_entry entry; !ferror(job->out) && zoe_chunk_iterator_next(&iterator, &entry);) {
        if (zoe_capture_load(job->capture, &entry, parts, &loader)) {
            visit_chunk(&state, &loader.events);
        } else if (visitor->gap) {
            visitor->gap(visitor->context, &(zoe_gap){ZOE_GAP_SKIPPED, entry.sequence, entry.events,
                                                      entry.start_ns, entry.end_ns});
        }
    }
    const zoe_thread_table *threads = &job->capture->streams.items[stream].threads;
    for (size_t i = 0; visitor->zone && i < threads->count; i++) {
        visit_unfinished(&state, &threads->items[i]);
    }
    free_attachments(&state.carried);
    free_attachments(&state.by_zone);
    free_attachments(&state.last_begin);
    zoe_array_free(&state.shares_end);
    zoe_array_free(&state.last_index_by_depth);
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
    return !state.failed;
}
