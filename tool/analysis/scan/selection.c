/* Resolves a zoe_selection to a zoe_scope. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tool/analysis/scan/scan.h"
#include "tool/text/escape.h"
#include "tool/text/units.h"

constexpr int MAX_SUGGESTIONS = 8;
constexpr int SUGGESTION_COLUMNS = 24;

/* The valid names that an error message lists. */
typedef struct suggestion_list {
    const char *names[MAX_SUGGESTIONS];
    size_t count;
    bool is_truncated;
} suggestion_list;

static void add_suggestion(suggestion_list *list, const char *name) {
    /* Every program defines these, whether or not it has used them. */
    if (!*name || strcmp(name, ZOE_OVERFLOW_NAME) == 0 || strncmp(name, "zoe:", 4) == 0) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->names[i], name) == 0) {
            return;
        }
    }
    if (list->count == MAX_SUGGESTIONS) {
        list->is_truncated = true;
    } else {
        list->names[list->count++] = name;
    }
}

static bool reject_selection(char *error, const char *noun, const char *requested,
                             const suggestion_list *list) {
    zoe_buffer text = {0};
    zoe_put_printable(&text, zoe_slice_from_text(requested, SIZE_MAX), 3 * SUGGESTION_COLUMNS);
    zoe_put_bytes(&text, zoe_slice_from_text(
                             list->count ? "'; choose from " : "'; none is recorded", SIZE_MAX));
    for (size_t i = 0; i < list->count; i++) {
        zoe_put_bytes(&text, zoe_slice_from_text(i ? ", " : "", SIZE_MAX));
        zoe_put_printable(&text, zoe_slice_from_text(list->names[i], SIZE_MAX), SUGGESTION_COLUMNS);
    }
    snprintf(error, ZOE_CAPTURE_ERROR_SIZE, "the capture has no %s '%.*s%s", noun, (int)text.count,
             text.count ? (const char *)text.items : "", list->is_truncated ? " and more" : "");
    zoe_array_free(&text);
    return false;
}

/* The set of that name, where nullptr and "main" stand for the main frames. */
static const zoe_capture_set *find_set(const zoe_capture_stream *stream, const char *name,
                                       suggestion_list *list) {
    for (size_t i = 0; name && i < stream->sets.count; i++) {
        const zoe_capture_set *set = &stream->sets.items[i];
        const char *set_name = zoe_get_frame_set_name(stream, set->set);
        if (*set_name && strcmp(set_name, name) == 0) {
            return set;
        }
        add_suggestion(list, set->set || *set_name ? set_name : "main");
    }
    return !name || strcmp(name, "main") == 0 ? zoe_capture_find_set(stream, stream->main_set)
                                              : nullptr;
}

/* Selects the matching process that has the most frames in the set `set_name`. */
static bool select_frame_set(zoe_scope *scope, const char *set_name, char *error) {
    const zoe_capture *capture = scope->capture;
    suggestion_list programs = {0};
    suggestion_list sets = {0};
    bool has_process = false;
    uint64_t max_frame_count = 0;
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        add_suggestion(&programs, capture->streams.items[i].process.program);
        if (!zoe_scope_has_stream(scope, i)) {
            continue;
        }
        const zoe_capture_set *set = find_set(&capture->streams.items[i], set_name, &sets);
        uint64_t count = set ? set->count : 0;
        if (!has_process || count > max_frame_count ||
            (count == max_frame_count && i == capture->main_stream)) {
            max_frame_count = count;
            scope->stream = i;
            scope->set = set ? set->set : 0;
        }
        has_process = true;
    }
    if (!has_process) {
        return reject_selection(error, "process", scope->process ? scope->process : "*", &programs);
    }
    return !set_name || max_frame_count || reject_selection(error, "frame set", set_name, &sets);
}

static bool check_thread(const zoe_scope *scope, char *error) {
    suggestion_list names = {0};
    for (uint32_t i = 0; scope->thread && i < scope->capture->streams.count; i++) {
        const zoe_capture_stream *stream = zoe_scope_get_stream(scope, i);
        if (!zoe_scope_has_stream(scope, i)) {
            continue;
        }
        for (size_t j = 0; j < stream->threads.count; j++) {
            if (zoe_scope_has_thread(scope, i, stream->threads.items[j].thread)) {
                return true;
            }
            add_suggestion(&names, zoe_get_thread_name(stream, stream->threads.items[j].thread));
        }
        for (size_t id = 1; id < stream->dictionary.entries.count; id++) {
            const char *queue = zoe_get_definition_text(stream, id, ZOE_DEFINITION_TRACK);
            if (*queue && zoe_matches_pattern(scope->thread, queue)) {
                return true;
            }
            add_suggestion(&names, queue);
        }
    }
    return !scope->thread || reject_selection(error, "thread or GPU queue", scope->thread, &names);
}

typedef struct region_search {
    const zoe_scope *scope;
    uint32_t name;
    int64_t start_ns;
    int64_t end_ns;
} region_search;

static bool widen_region(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    region_search *search = context;
    const zoe_capture_stream *stream = zoe_scope_get_stream(search->scope, entry->stream);
    for (size_t i = 0; i < events->zones.count; i++) {
        const zoe_zone *zone = &events->zones.items[i];
        if (zoe_get_site_name_index(stream, zone->site) == search->name &&
            zone->end_ns != ZOE_STILL_OPEN) {
            search->start_ns = ZOE_MIN(search->start_ns, zone->start_ns);
            search->end_ns = ZOE_MAX(search->end_ns, zone->end_ns);
        }
    }
    return true;
}

static bool narrow_to_region(zoe_scope *scope, const char *name, char *error) {
    uint32_t number = zoe_capture_find_name(scope->capture, name);
    region_search searches[ZOE_SCAN_WORKERS];
    zoe_zone_scan scan = {.visit = widen_region};
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        searches[i] = (region_search){scope, number, INT64_MAX, -1};
        scan.contexts[i] = &searches[i];
    }
    zoe_scan_zones(scope, &scan);
    int64_t start_ns = INT64_MAX;
    int64_t end_ns = -1;
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        start_ns = ZOE_MIN(start_ns, searches[i].start_ns);
        end_ns = ZOE_MAX(end_ns, searches[i].end_ns);
    }
    if (end_ns < 0) {
        const zoe_capture_stream *stream = zoe_scope_get_stream(scope, scope->stream);
        suggestion_list names = {0};
        for (size_t id = 1; id < stream->dictionary.entries.count; id++) {
            add_suggestion(&names, zoe_get_definition_text(stream, id, ZOE_DEFINITION_SITE));
        }
        return reject_selection(error, "finished zone", name, &names);
    }
    *scope = zoe_scope_from_times(scope, ZOE_MAX(start_ns, scope->start_ns),
                                  ZOE_MIN(end_ns, scope->end_ns));
    return true;
}

static bool narrow_to_times(zoe_scope *scope, const zoe_selection *selection, char *error) {
    const zoe_capture *capture = scope->capture;
    int64_t length_ns = capture->end_ns - capture->start_ns;
    if (selection->from_ns > length_ns) {
        snprintf(error, ZOE_CAPTURE_ERROR_SIZE, "the capture lasts only %s; choose an earlier time",
                 zoe_format_duration((double)length_ns).text);
        return false;
    }
    if (selection->until_ns && selection->until_ns <= selection->from_ns) {
        snprintf(error, ZOE_CAPTURE_ERROR_SIZE,
                 "the time range is empty; its end must be later than its start");
        return false;
    }
    bool bounded = selection->until_ns && selection->until_ns < length_ns;
    *scope = zoe_scope_from_times(scope, capture->start_ns + ZOE_MAX(selection->from_ns, 0),
                                  bounded ? capture->start_ns + selection->until_ns : INT64_MAX);
    return true;
}

static bool narrow_to_frames(zoe_scope *scope, const zoe_selection *selection, char *error) {
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    iterator.first_number = selection->first_frame;
    iterator.end_number = selection->end_frame;
    zoe_scope narrowed = *scope;
    zoe_frame frame;
    uint64_t frame_count = 0;
    for (; zoe_scope_next_frame(scope, &iterator, &frame); frame_count++) {
        if (frame_count == selection->skip_frames) {
            narrowed = zoe_scope_from_frame(scope, &frame);
        } else if (frame_count > selection->skip_frames) {
            zoe_scope_add_frame(&narrowed, &frame);
        }
    }
    zoe_frame_iterator_free(&iterator);
    if (frame_count > selection->skip_frames) {
        *scope = narrowed;
        return true;
    }
    const zoe_capture_set *set =
        zoe_capture_find_set(zoe_scope_get_stream(scope, scope->stream), scope->set);
    if (set) {
        snprintf(error, ZOE_CAPTURE_ERROR_SIZE,
                 "the selection contains no frames; the capture has frames %" PRIu64 " to %" PRIu64,
                 set->first_number, set->last_number);
    } else {
        snprintf(error, ZOE_CAPTURE_ERROR_SIZE,
                 "the capture has no frames; select a time range instead");
    }
    return false;
}

bool zoe_resolve_selection(const zoe_capture *capture, const zoe_selection *selection,
                           zoe_scope *scope, char error[ZOE_CAPTURE_ERROR_SIZE]) {
    *scope = (zoe_scope){.capture = capture,
                         .process = selection->process,
                         .thread = selection->thread,
                         .name = selection->name};
    if (!select_frame_set(scope, selection->set, error) || !check_thread(scope, error) ||
        !narrow_to_times(scope, selection, error) ||
        (selection->region && !narrow_to_region(scope, selection->region, error))) {
        return false;
    }
    if (selection->first_frame || selection->end_frame || selection->skip_frames) {
        return narrow_to_frames(scope, selection, error);
    }
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    zoe_frame first;
    scope->frame_thread = zoe_frame_iterator_next(&iterator, &first) ? first.thread : 0;
    zoe_frame_iterator_free(&iterator);
    return true;
}
