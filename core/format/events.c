/* Opens an EVENTS chunk, and decodes its begins and ends into zones. */
#include "core/format/events.h"

#include "core/format/zone_decoder.h"

bool zoe_events_load(zoe_events *events, unsigned section) {
    if (!(events->loaded >> section & 1)) {
        events->sections[section] = (zoe_slice){0};
        size_t capacity = zoe_get_section_capacity(section, events->directory.events);
        if (!zoe_array_reserve(&events->storage[section], capacity) ||
            !zoe_chunk_read(&events->codec, &events->chunk, section, &events->storage[section])) {
            return false;
        }
        events->sections[section] = zoe_buffer_to_slice(&events->storage[section]);
        events->loaded |= 1u << section;
    }
    return true;
}

static bool read_directory(zoe_events *events) {
    events->zones.count = events->directory.runs.count = 0;
    return zoe_events_load(events, ZOE_SECTION_DIRECTORY) &&
           zoe_directory_parse(&events->directory, events->sections[ZOE_SECTION_DIRECTORY]);
}

bool zoe_events_open(zoe_events *events, const zoe_chunk *chunk) {
    events->chunk = *chunk;
    events->loaded = 0;
    return read_directory(events);
}

bool zoe_events_open_uncompressed(zoe_events *events,
                                  const zoe_section sections[ZOE_EVENT_SECTIONS]) {
    for (size_t i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        events->sections[i] = sections[i].bytes;
    }
    events->loaded = (1u << ZOE_EVENT_SECTIONS) - 1;
    return read_directory(events);
}

bool zoe_events_open_zone_streams(zoe_events *events, zoe_zone_streams *streams) {
    for (unsigned section = ZOE_SECTION_TAGS; section < ZOE_EVENT_SECTIONS; section++) {
        if (!zoe_events_load(events, section)) {
            return false;
        }
    }
    *streams = (zoe_zone_streams){zoe_cursor_from_slice(events->sections[ZOE_SECTION_TAGS]),
                                  zoe_cursor_from_slice(events->sections[ZOE_SECTION_BEGIN_DELTAS]),
                                  zoe_cursor_from_slice(events->sections[ZOE_SECTION_END_DELTAS]),
                                  zoe_cursor_from_slice(events->sections[ZOE_SECTION_LONG_DELTAS])};
    return true;
}

typedef struct zone_list_builder {
    zoe_stack_level *stack; /* by depth: the open zone, and the finished zones' total time */
    zoe_zone *next;
    const zoe_zone *limit;
    int64_t origin_ns;
} zone_list_builder;

ZOE_ALWAYS_INLINE bool visit_begin(void *context, size_t depth, uint32_t site, int64_t start_ns) {
    zone_list_builder *builder = context;
    if (ZOE_UNLIKELY(builder->next == builder->limit)) {
        return false;
    }
    *builder->next =
        (zoe_zone){builder->origin_ns + start_ns, ZOE_STILL_OPEN, 0, site, (uint32_t)depth};
    builder->stack[depth].zone = builder->next++;
    builder->stack[depth + 1].children_ns = 0;
    return true;
}

ZOE_ALWAYS_INLINE bool visit_end(void *context, size_t depth, int64_t end_ns) {
    const zone_list_builder *builder = context;
    zoe_zone *zone = builder->stack[depth].zone;
    zone->end_ns = builder->origin_ns + end_ns;
    zone->children_ns = builder->stack[depth + 1].children_ns;
    builder->stack[depth].children_ns += zone->end_ns - zone->start_ns;
    return true;
}

ZOE_ALWAYS_INLINE bool visit_leaf(void *context, size_t depth, uint32_t site, int64_t start_ns,
                                  int64_t end_ns) {
    zone_list_builder *builder = context;
    if (ZOE_UNLIKELY(builder->next == builder->limit)) {
        return false;
    }
    *builder->next++ = (zoe_zone){builder->origin_ns + start_ns, builder->origin_ns + end_ns, 0,
                                  site, (uint32_t)depth};
    builder->stack[depth].children_ns += end_ns - start_ns;
    return true;
}

static bool read_run(zoe_events *events, const zoe_run *run, zoe_zone_streams *streams) {
    zoe_zone *first = events->zones.items + run->first_zone;
    zone_list_builder builder = {events->stack.items, first, first + run->before_count + run->begun,
                                 run->start_ns};
    builder.stack[0].children_ns = 0;
    for (size_t depth = 0; depth < run->before_count; depth++) {
        const zoe_open_zone *open = &events->directory.open.items[run->before_first + depth];
        visit_begin(&builder, depth, open->site, open->start_ns - run->start_ns);
        builder.stack[depth + 1].children_ns = open->children_ns;
    }
    size_t open;
    if (!zoe_walk_zones(run, events->directory.tick_scale, streams, ZOE_DELTAS_SHORT, &open,
                        &builder, visit_begin, visit_end, visit_leaf)) {
        return false;
    }
    for (size_t depth = 0; depth < open; depth++) {
        builder.stack[depth].zone->children_ns = builder.stack[depth + 1].children_ns;
    }
    return builder.next == builder.limit;
}

bool zoe_events_read_zones(zoe_events *events) {
    const zoe_directory *directory = &events->directory;
    events->zones.count = 0;
    if (!directory->runs.count) {
        return true;
    }
    const zoe_run *last = &directory->runs.items[directory->runs.count - 1];
    size_t count = (size_t)last->first_zone + last->before_count + last->begun;
    zoe_zone_streams streams;
    if (!zoe_events_open_zone_streams(events, &streams) ||
        !zoe_array_reserve(&events->zones, count + 1) ||
        !zoe_array_reserve(&events->stack, ZOE_MIN(count, ZOE_MAX_DEPTH) + 1)) {
        return false;
    }
    for (size_t i = 0; i < directory->runs.count; i++) {
        if (!read_run(events, &directory->runs.items[i], &streams)) {
            return false;
        }
    }
    events->zones.count = count;
    return true;
}

void zoe_events_free(zoe_events *events) {
    zoe_directory_free(&events->directory);
    zoe_array_free(&events->zones);
    zoe_array_free(&events->stack);
    zoe_codec_free(&events->codec);
    for (size_t i = 0; i < ZOE_EVENT_SECTIONS; i++) {
        zoe_array_free(&events->storage[i]);
    }
}
