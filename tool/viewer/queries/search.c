/* Queries that search the chunks. Each has a time limit, and returns the position at which to
 * resume. */
#include <inttypes.h>
#include <string.h>

#include "core/os/clock.h"
#include "core/os/text.h"
#include "tool/analysis/scan/scope.h"
#include "tool/viewer/queries/record_iterator.h"
#include "tool/viewer/queries/timeline_items.h"
#include "tool/viewer/queries/view_model.h"

static constexpr int64_t SEARCH_TIMEOUT_NS = 100 * ZOE_NS_PER_MS;
static constexpr int64_t FIRST_WINDOW_NS = ZOE_NS_PER_MS;
static constexpr size_t MAX_TEXTS = 64;
static constexpr size_t PAGE_MESSAGES = 200;
static constexpr size_t MAX_MESSAGES = 20000;
static constexpr size_t MAX_MESSAGE_BYTES = 4096;

/* Chunks of several processes are not in time order, so a search covers consecutive time windows.
 * The window doubles while searching it is fast. */
static int64_t get_next_window_ns(int64_t window_ns, int64_t elapsed_ns) {
    return elapsed_ns < SEARCH_TIMEOUT_NS / 4 ? ZOE_MIN(window_ns * 2, ZOE_MAX_TIME_NS) : window_ns;
}

/* ---- The next zone of a name ---- */

typedef struct zone_search {
    const zoe_capture *capture;
    uint32_t name;
    bool backwards;
    int64_t window_first_ns; /* the inclusive range of start times to match */
    int64_t window_last_ns;
    bool found;
    zoe_track track;
    uint32_t depth;
    int64_t start_ns;
    int64_t end_ns;
} zone_search;

static void test_candidate(zone_search *self, zoe_track track, const zoe_zone *zone) {
    if (zone->start_ns < self->window_first_ns || zone->start_ns > self->window_last_ns ||
        (self->found &&
         (self->backwards ? zone->start_ns < self->start_ns : zone->start_ns > self->start_ns))) {
        return;
    }
    if (zoe_get_site_name_index(&self->capture->streams.items[track.stream], zone->site) ==
        self->name) {
        self->found = true;
        self->track = track;
        self->depth = zone->depth;
        self->start_ns = zone->start_ns;
        self->end_ns = zone->end_ns;
    }
}

static void find_zones(zone_search *self) {
    zoe_chunk_iterator iterator = {self->capture, ZOE_ALL_STREAMS, self->window_first_ns,
                                   self->window_last_ns + 1};
    zoe_chunk_entry entry;
    zoe_chunk_loader loader = {0};
    while (zoe_chunk_iterator_next(&iterator, &entry)) {
        bool loaded = zoe_chunk_iterator_has_events(&iterator) &&
                      zoe_capture_load(self->capture, &entry, ZOE_LOAD_ZONES, &loader);
        for (size_t i = 0; loaded && i < loader.events.directory.runs.count; i++) {
            const zoe_run *run = &loader.events.directory.runs.items[i];
            for (uint32_t z = 0; z < run->before_count + run->begun; z++) {
                zoe_zone zone = loader.events.zones.items[run->first_zone + z];
                zone.end_ns = zone.end_ns == ZOE_STILL_OPEN ? entry.end_ns : zone.end_ns;
                test_candidate(self, (zoe_track){ZOE_TRACK_THREAD, entry.stream, run->thread},
                               &zone);
            }
        }
    }
    zoe_chunk_iterator_free(&iterator);
    zoe_capture_cache_loader(self->capture, &loader);
}

static void find_spans(zone_search *self) {
    zoe_record_iterator iterator = {
        {self->capture, ZOE_ALL_STREAMS, self->window_first_ns, self->window_last_ns + 1},
        ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN)};
    zoe_record record;
    while (zoe_record_iterator_next(&iterator, &record)) {
        zoe_track track;
        uint32_t depth;
        zoe_cell cell;
        zoe_cell_from_record(iterator.entry.stream, &record, &track, &depth, &cell);
        test_candidate(self, track,
                       &(zoe_zone){cell.start_ns, cell.end_ns, 0, cell.longest.site, depth});
    }
    zoe_record_iterator_free(&iterator);
}

bool zoe_query_find(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    const zoe_capture *capture = model->capture;
    const char *kind = zoe_request_get_text(request, "kind");
    const char *name = zoe_request_get_text(request, "name");
    zone_search self = {capture,
                        .backwards = zoe_request_get_number(request, "direction", -1, 1, 1) < 0};
    int64_t cursor_ns = zoe_request_get_time(request, "from", capture, capture->start_ns);
    if (!kind || !name) {
        return zoe_request_fail(request, "The query needs 'kind' and 'name'.");
    }
    self.name = zoe_capture_find_name(capture, name);
    cursor_ns = ZOE_MIN(ZOE_MAX(cursor_ns, capture->start_ns - 1), capture->end_ns + 1);
    int64_t search_start_ns = zoe_os_get_time_ns();
    int64_t now_ns = search_start_ns;
    for (int64_t window_ns = FIRST_WINDOW_NS; self.name != ZOE_NO_NAME && !self.found;) {
        if (self.backwards ? cursor_ns <= capture->start_ns : cursor_ns >= capture->end_ns) {
            break;
        }
        if (now_ns - search_start_ns > SEARCH_TIMEOUT_NS) {
            zoe_json_write_int(json, "resume", cursor_ns - capture->start_ns);
            break;
        }
        self.window_first_ns = self.backwards ? ZOE_MAX(0, cursor_ns - window_ns) : cursor_ns + 1;
        self.window_last_ns = self.backwards ? cursor_ns - 1 : cursor_ns + window_ns;
        (strcmp(kind, "gpu") == 0 ? find_spans : find_zones)(&self);
        cursor_ns = self.backwards ? self.window_first_ns : self.window_last_ns;
        window_ns = get_next_window_ns(window_ns, zoe_os_get_time_ns() - now_ns);
        now_ns = zoe_os_get_time_ns();
    }
    if (self.found) {
        zoe_json_begin_object(json, "location");
        zoe_json_write_track(json, "track", self.track);
        zoe_json_write_uint(json, "depth", self.depth);
        zoe_json_write_int(json, "start", self.start_ns - capture->start_ns);
        zoe_json_write_int(json, "duration", self.end_ns - self.start_ns);
        zoe_json_end_object(json);
    }
    return true;
}

/* ---- The texts and values of one zone ---- */

typedef struct text_list {
    zoe_json *json;
    size_t count;
} text_list;

static void write_zone_text(void *context, uint64_t, const zoe_run *, const zoe_record *record) {
    text_list *list = context;
    bool is_text = record->type == ZOE_RECORD_ZONE_TEXT;
    if ((is_text || record->type == ZOE_RECORD_ZONE_VALUE) && list->count++ < MAX_TEXTS) {
        char value[24];
        snprintf(value, sizeof value, "%" PRId64, (int64_t)record->fields[0]);
        zoe_json_write_text(list->json, nullptr,
                            is_text ? record->text : zoe_slice_from_text(value, SIZE_MAX));
    }
}

bool zoe_query_texts(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    const zoe_capture *capture = model->capture;
    zoe_track track;
    uint32_t depth = (uint32_t)zoe_request_get_number(request, "depth", 0, ZOE_MAX_TRACK_DEPTH, 0);
    int64_t start_ns = zoe_request_get_time(request, "start", capture, 0);
    int64_t end_ns = zoe_request_get_time(request, "end", capture, 0);
    if (!zoe_request_get_track(request, capture, &track)) {
        return false;
    }
    zoe_map zone = {0};
    bool ok = zoe_map_put(&zone, zoe_make_zone_key(track.stream, track.id, depth, start_ns), 1);
    text_list list = {json};
    zoe_detail_search search = {&zone, write_zone_text, &list, .inner_start_ns = &start_ns};
    zoe_chunk_iterator iterator = {capture, track.stream, start_ns, ZOE_MAX(1, end_ns)};
    zoe_chunk_entry entry;
    zoe_chunk_loader loader = {0};
    int64_t deadline_ns = zoe_os_get_time_ns() + 5 * SEARCH_TIMEOUT_NS;
    zoe_json_begin_array(json, "texts");
    bool has_more = zoe_chunk_iterator_next(&iterator, &entry);
    for (; has_more && list.count <= MAX_TEXTS && zoe_os_get_time_ns() < deadline_ns;
         has_more = zoe_chunk_iterator_next(&iterator, &entry)) {
        zoe_search_details(&search, &iterator, &entry, &loader);
    }
    zoe_json_end_array(json);
    zoe_json_write_bool(json, "more", has_more || list.count > MAX_TEXTS);
    zoe_capture_cache_loader(capture, &loader);
    zoe_chunk_iterator_free(&iterator);
    zoe_map_free(&zone);
    return ok;
}

/* ---- Messages ---- */

typedef struct message {
    int64_t time_ns;
    uint64_t order; /* breaks ties between equal timestamps */
    uint32_t stream;
    uint32_t thread;
    uint32_t level;
    char *text;
} message;

typedef struct message_search {
    const zoe_capture *capture;
    const char *filter;
    size_t limit;
    ZOE_ARRAY(message) found;
    uint64_t match_count;
    bool failed;
} message_search;

static int compare_messages(const void *a, const void *b) {
    const message *left = a;
    const message *right = b;
    if (left->time_ns != right->time_ns) {
        return ZOE_COMPARE(left->time_ns, right->time_ns);
    }
    return ZOE_COMPARE(left->order, right->order);
}

static void retain_earliest(message_search *self, size_t count) {
    zoe_array_sort(&self->found, compare_messages);
    while (self->found.count > count) {
        free(self->found.items[--self->found.count].text);
    }
}

static void find_messages(message_search *self, int64_t start_ns, int64_t end_ns) {
    zoe_record_iterator iterator = {{self->capture, ZOE_ALL_STREAMS, start_ns, end_ns},
                                    ZOE_RECORD_BIT(ZOE_RECORD_MESSAGE)};
    zoe_record record;
    while (!self->failed && zoe_record_iterator_next(&iterator, &record)) {
        if (record.time_ns < start_ns || record.time_ns >= end_ns) {
            continue;
        }
        zoe_slice truncated = zoe_truncate_utf8(record.text, MAX_MESSAGE_BYTES);
        char *text =
            strndup(record.text.size ? (const char *)record.text.data : "", record.text.size);
        if (text && !zoe_os_contains_ignoring_case(text, self->filter)) {
            free(text);
            continue;
        }
        uint32_t thread = zoe_record_iterator_get_run(&iterator, &record)->thread;
        message found = {record.time_ns,
                         self->match_count++,
                         iterator.entry.stream,
                         thread,
                         (uint32_t)record.fields[0],
                         text ? strndup(text, truncated.size) : nullptr};
        free(text);
        if (!found.text || !zoe_array_push(&self->found, found)) {
            free(found.text);
            self->failed = true;
        } else if (self->found.count > 2 * self->limit + 2) {
            retain_earliest(self, self->limit + 1);
        }
    }
    zoe_record_iterator_free(&iterator);
}

static void write_message(const zoe_capture *capture, zoe_json *json, const message *entry) {
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_int(json, "time", entry->time_ns - capture->start_ns);
    zoe_json_write_uint(json, "level", entry->level);
    zoe_json_write_string(
        json, "thread", zoe_get_thread_name(&capture->streams.items[entry->stream], entry->thread));
    zoe_json_write_string(json, "text", entry->text);
    zoe_json_end_object(json);
}

bool zoe_query_messages(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    const zoe_capture *capture = model->capture;
    const char *filter = zoe_request_get_text(request, "text");
    message_search self = {capture, filter ? filter : "",
                           model->is_export ? MAX_MESSAGES : PAGE_MESSAGES};
    int64_t cursor_ns =
        ZOE_MAX(capture->start_ns, zoe_request_get_time(request, "from", capture, 0));
    int64_t now_ns = zoe_os_get_time_ns();
    int64_t deadline_ns = model->is_export ? INT64_MAX : now_ns + 3 * SEARCH_TIMEOUT_NS;
    int64_t window_ns = FIRST_WINDOW_NS;
    while (cursor_ns <= capture->end_ns && self.found.count <= self.limit && now_ns < deadline_ns) {
        find_messages(&self, cursor_ns, cursor_ns + window_ns);
        cursor_ns += window_ns;
        window_ns = get_next_window_ns(window_ns, zoe_os_get_time_ns() - now_ns);
        now_ns = zoe_os_get_time_ns();
    }
    retain_earliest(&self, self.limit + 1);
    size_t page_count = self.found.count;
    if (page_count > self.limit) {
        /* The next page starts at a timestamp, so equal timestamps stay on one page where
         * possible. */
        cursor_ns = ZOE_MAX(self.found.items[self.limit].time_ns, self.found.items[0].time_ns + 1);
        for (page_count = self.limit; self.found.items[page_count - 1].time_ns >= cursor_ns;) {
            page_count--;
        }
    }
    zoe_json_begin_array(json, "messages");
    for (size_t i = 0; i < page_count; i++) {
        write_message(capture, json, &self.found.items[i]);
    }
    zoe_json_end_array(json);
    if (cursor_ns <= capture->end_ns) {
        zoe_json_write_int(json, "next", cursor_ns - capture->start_ns);
    }
    retain_earliest(&self, 0);
    zoe_array_free(&self.found);
    return !self.failed;
}
