/* A pool of workers gets one call tree, and the thread that marks frames gets its own. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "tool/analysis/zones/accumulator.h"

/* The length of `name` without its trailing digits. */
static int get_stem_length(const char *name) {
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1])) {
        length--;
    }
    return (int)length;
}

static uint64_t hash_stem(const char *stem, int length, uint64_t seed) {
    for (int i = 0; i < length; i++) {
        seed = zoe_hash_u64(seed + (uint8_t)stem[i]);
    }
    return seed;
}

static bool add_thread_to_group(zoe_track_group *group, const char *name) {
    if (group->name && strcmp(group->name, name) != 0) {
        free(group->name);
        size_t size = (size_t)get_stem_length(name) + sizeof "*";
        group->name = malloc(size);
        if (group->name) {
            snprintf(group->name, size, "%.*s*", get_stem_length(name), name);
        }
    } else if (!group->name) {
        group->name = strdup(name);
    }
    group->threads++;
    return group->name;
}

typedef struct lifetime_event {
    uint64_t slot;
    int64_t time_ns;
    int change;
} lifetime_event;

typedef ZOE_ARRAY(lifetime_event) lifetime_events;

static int compare_events(const void *left, const void *right) {
    const lifetime_event *a = left;
    const lifetime_event *b = right;
    return a->slot != b->slot         ? ZOE_COMPARE(a->slot, b->slot)
           : a->time_ns != b->time_ns ? ZOE_COMPARE(a->time_ns, b->time_ns)
                                      : ZOE_COMPARE(b->change, a->change);
}

/* Threads that run one after another have no more wall time than a single thread. */
static void compute_max_concurrent(lifetime_events *events, zoe_profile *profile) {
    zoe_array_sort(events, compare_events);
    int64_t concurrent_count = 0;
    for (size_t i = 0; i < events->count; i++) {
        zoe_track_group *group = &profile->groups.items[events->items[i].slot - 1];
        concurrent_count += events->items[i].change;
        group->max_concurrent = (uint32_t)ZOE_MAX(group->max_concurrent, concurrent_count);
    }
}

static bool group_stream(zoe_shared_context *shared, uint32_t index) {
    const zoe_scope *scope = shared->scope;
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, index);
    zoe_profile *profile = shared->profile;
    zoe_map group_by_stem = {0};
    lifetime_events events = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        if (!zoe_scope_has_thread(scope, index, thread->thread) ||
            thread->start_ns > scope->end_ns ||
            (thread->ended && thread->end_ns <= scope->start_ns)) {
            continue;
        }
        const char *name = zoe_get_definition_text(stream, thread->name, ZOE_DEFINITION_TEXT);
        bool marks_frames =
            index == scope->stream && scope->frame_thread && thread->thread == scope->frame_thread;
        uint64_t role = marks_frames ? 1 : thread->os_thread == stream->process.pid ? 2 : 3;
        uint64_t stem =
            hash_stem(name, get_stem_length(name), zoe_hash_u64(role * 2 + thread->has_zones));
        uint64_t slot = zoe_map_get(&group_by_stem, stem);
        if (!slot) {
            zoe_track_group group = {.stream = index, .marks_frames = marks_frames};
            slot = profile->groups.count + 1;
            ok = zoe_array_push(&profile->groups, group) && zoe_map_put(&group_by_stem, stem, slot);
        }
        lifetime_event start_event = {slot, thread->start_ns, 1};
        lifetime_event end_event = {slot, thread->ended ? thread->end_ns : INT64_MAX, -1};
        ok = ok && zoe_array_push(&events, start_event) && zoe_array_push(&events, end_event) &&
             add_thread_to_group(&profile->groups.items[slot - 1], name) &&
             zoe_map_put(&shared->group_by_thread, zoe_pack_u32_pair(index, thread->thread), slot);
    }
    if (ok) {
        compute_max_concurrent(&events, profile);
    }
    zoe_array_free(&events);
    zoe_map_free(&group_by_stem);
    return ok;
}

bool zoe_group_threads(zoe_shared_context *shared) {
    for (uint32_t i = 0; i < shared->scope->capture->streams.count; i++) {
        if (zoe_scope_has_stream(shared->scope, i) && !group_stream(shared, i)) {
            return false;
        }
    }
    return true;
}
