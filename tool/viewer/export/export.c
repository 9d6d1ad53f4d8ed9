/* Exports the viewer as one HTML file, with its query responses embedded. */
#include <ctype.h>
#include <string.h>
#include <zlib.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "core/os/base64.h"
#include "core/os/desktop.h"
#include "core/os/error.h"
#include "core/os/log.h"
#include "tool/analysis/scan/scan.h"
#include "tool/formats/common/format.h"
#include "tool/text/units.h"
#include "tool/viewer/export/html.h"
#include "tool/viewer/queries/queries.h"
#include "tool/viewer/queries/tile.h"

/* An estimate of an event's size in the file, including its share of the coarser tiles. */
static constexpr size_t BYTES_PER_EVENT = 4;
/* The default level takes three times as long, for a file that is barely smaller. */
static constexpr int ZLIB_LEVEL = 4;
static constexpr int MAX_DETAIL_MIB = 2048;
static constexpr unsigned OVERVIEW_LEVELS = 4;
static constexpr size_t MAX_TILES = 8192;
static constexpr size_t MAX_FRAME_TILES = 64; /* on one level of the strip */
static constexpr size_t MAX_EXPLAINED_FRAMES = 600;
static constexpr size_t MAX_ZONE_NAMES = 2000;
static constexpr size_t MAX_SERIES = 32;

typedef struct exporter {
    zoe_view_model model;
    zoe_query_executor executor;
    FILE *file;
    zoe_request request;
    zoe_buffer response, compressed, base64;
    size_t written_bytes;
    size_t byte_limit;
    zoe_map tiles; /* by level and index: a tile_state */
    unsigned top_level;
    bool failed;
} exporter;

typedef enum tile_state {
    TILE_ABSENT,
    TILE_MERGED,
    TILE_EXACT,
} tile_state;

/* ---- Embedding one response ---- */

/* Percent-encoded as a URL query, so that no name can end the HTML attribute. */
static void write_key(FILE *file, const zoe_request *request) {
    bool in_key = true;
    fprintf(file, "%s?", request->name);
    for (size_t i = 0; i < request->size; i++) {
        unsigned char character = (unsigned char)request->parameters[i];
        if (character == '\0') {
            fputs(in_key ? "=" : "&amp;", file);
            in_key = !in_key;
        } else {
            fprintf(file, character < 128 && isalnum(character) ? "%c" : "%%%02X", character);
        }
    }
}

/* Writes `response`, compressed, with `request` as its key. */
static void embed_response(exporter *self) {
    uLongf size = compressBound(self->response.count);
    if (self->response.failed || !zoe_array_reserve(&self->compressed, size) ||
        compress2(self->compressed.items, &size, self->response.items, self->response.count,
                  ZLIB_LEVEL) != Z_OK) {
        self->failed = true;
        return;
    }
    fputs("<script type=\"application/octet-stream\" data-key=\"", self->file);
    write_key(self->file, &self->request);
    fputs("\">", self->file);
    zoe_buffer_clear(&self->base64);
    zoe_put_base64(&self->base64, (zoe_slice){self->compressed.items, size});
    self->failed |= self->base64.failed;
    fwrite(self->base64.items, 1, self->base64.count, self->file);
    fputs("</script>\n", self->file);
    self->written_bytes += self->base64.count + 100;
}

static zoe_request *begin_request(exporter *self, const char *name, const zoe_track *track) {
    zoe_request_init(&self->request, name);
    if (track) {
        zoe_request_add(&self->request, "track", zoe_format_track_name(*track).text);
    }
    return &self->request;
}

/* An error response is embedded too, so that the page shows what the server would return. */
static void embed_query(exporter *self) {
    zoe_execute_query(&self->model, &self->executor, &self->request, &self->response);
    self->failed |= strcmp(self->request.error, ZOE_OUT_OF_MEMORY_MESSAGE) == 0;
    embed_response(self);
}

/* ---- The timeline ---- */

static tile_state embed_tile(exporter *self, unsigned level, int64_t index) {
    uint64_t key = (uint64_t)index << 6 | level;
    tile_state state = (tile_state)zoe_map_get(&self->tiles, key);
    if (state || self->failed || self->written_bytes >= self->byte_limit ||
        self->tiles.count >= MAX_TILES) {
        return state;
    }
    zoe_request_add_number(begin_request(self, "tile", nullptr), "level", level);
    zoe_request_add_number(&self->request, "index", index);
    zoe_tile tile;
    zoe_json json;
    zoe_buffer_clear(&self->response);
    zoe_json_init_buffer(&json, &self->response, 0);
    zoe_json_begin_object(&json, nullptr);
    bool refine = level + OVERVIEW_LEVELS >= self->top_level;
    self->failed |=
        !zoe_tile_build(&tile, &self->model, level, index, refine) || !zoe_tile_write(&tile, &json);
    zoe_json_end_object(&json);
    self->failed |= !zoe_json_finish(&json);
    state = tile.exact || level == 0 ? TILE_EXACT : TILE_MERGED;
    zoe_tile_free(&tile);
    self->failed |= !zoe_map_put(&self->tiles, key, state);
    embed_response(self);
    return state;
}

typedef struct time_range {
    int64_t start_ns; /* since the start of the capture */
    int64_t end_ns;
} time_range;

/* Embeds a tile and its descendants that overlap `range`, down to `min_level` or until they are
 * exact. Returns whether all of `range` inside the tile is exact. */
static bool embed_tile_tree(exporter *self, unsigned level, int64_t index, time_range range,
                            unsigned min_level) {
    unsigned bits = level + ZOE_TILE_BITS;
    if (index < range.start_ns >> bits || index > range.end_ns >> bits) {
        return true;
    }
    tile_state state = embed_tile(self, level, index);
    if (state != TILE_MERGED || level <= min_level) {
        return state == TILE_EXACT;
    }
    bool first_is_exact = embed_tile_tree(self, level - 1, index * 2, range, min_level);
    return embed_tile_tree(self, level - 1, index * 2 + 1, range, min_level) && first_is_exact;
}

static time_range get_frame_range(const zoe_capture *capture, const zoe_frame *frame,
                                  int64_t margin_ns) {
    int64_t end_ns =
        ZOE_MIN(capture->end_ns, ZOE_MAX(frame->end_ns, frame->gpu_end_ns) + margin_ns);
    return (time_range){frame->start_ns - margin_ns - capture->start_ns,
                        end_ns - capture->start_ns};
}

/* In order of priority: the coarse levels, the worst frames at full detail, then finer levels up to
 * the byte limit. */
static void embed_timeline(exporter *self, const zoe_frame_summary *stats, char *notice,
                           size_t size) {
    const zoe_capture *capture = self->model.capture;
    time_range full_range = {0, ZOE_MAX(0, capture->end_ns - capture->start_ns)};
    while (full_range.end_ns >> (self->top_level + ZOE_TILE_BITS) > 0) {
        self->top_level++;
    }
    unsigned top_level = self->top_level;
    unsigned min_level = top_level - ZOE_MIN(top_level, OVERVIEW_LEVELS);
    bool is_exact = embed_tile_tree(self, top_level, 0, full_range, min_level);
    uint32_t exact_frame_count = 0;
    int64_t margin_ns = stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns;
    while (!is_exact && exact_frame_count < stats->worst_count &&
           embed_tile_tree(self, top_level, 0,
                           get_frame_range(capture, &stats->worst[exact_frame_count], margin_ns),
                           0)) {
        exact_frame_count++;
    }
    uint64_t events = 0;
    for (size_t i = 0; i < capture->streams.count; i++) {
        events += capture->streams.items[i].events;
    }
    /* With min_zone_ns any capture may fit, but only decoding it would tell. */
    bool may_fit = events / (self->model.min_zone_ns ? 64 : 1) < self->byte_limit / BYTES_PER_EVENT;
    unsigned level_limit =
        may_fit || stats->worst_count == 0 ? 0 : min_level - ZOE_MIN(min_level, 3);
    while (!is_exact && min_level > level_limit) {
        is_exact = embed_tile_tree(self, top_level, 0, full_range, --min_level);
    }
    if (!is_exact) {
        char detail_text[96] = "Small zones are merged into bars";
        if (exact_frame_count == 1) {
            snprintf(detail_text, sizeof detail_text,
                     "The worst frame is in full; elsewhere small zones are merged");
        } else if (exact_frame_count > 1) {
            snprintf(detail_text, sizeof detail_text,
                     "The %u worst frames are in full; elsewhere small zones are merged",
                     exact_frame_count);
        }
        snprintf(notice, size,
                 "The capture is too large for one page. %s. Statistics cover everything.",
                 detail_text);
    }
}

/* ---- Frames and panels ---- */

static void embed_strip_tile(exporter *self, zoe_track track, unsigned level, uint64_t index) {
    zoe_request_add_number(begin_request(self, "frames", &track), "level", level);
    zoe_request_add_number(&self->request, "index", (int64_t)index);
    embed_query(self);
}

static void embed_strip(exporter *self, zoe_track track, const zoe_frame_summary *stats) {
    for (unsigned level = 0; level <= ZOE_MAX_LEVEL; level++) {
        unsigned bits = level + ZOE_FRAME_BITS;
        uint64_t first = stats->first_number >> bits;
        uint64_t last = stats->last_number >> bits;
        for (uint64_t index = first; last - first < MAX_FRAME_TILES && index <= last; index++) {
            embed_strip_tile(self, track, level, index);
        }
        for (uint32_t i = 0; last - first >= MAX_FRAME_TILES && i < stats->worst_count; i++) {
            embed_strip_tile(self, track, level, stats->worst[i].number >> bits);
        }
        /* A narrow browser window requests coarse levels even for a few frames. */
        if ((stats->last_number - stats->first_number) >> level < 32) {
            break;
        }
    }
}

static void embed_frame(exporter *self, const char *query, zoe_track track, uint64_t number) {
    zoe_request_add_number(begin_request(self, query, &track), "frame", (int64_t)number);
    embed_query(self);
}

static void embed_series(exporter *self, zoe_track track, bool is_main, zoe_frame_summary *stats) {
    zoe_scope scope;
    if (!zoe_query_executor_get_frames(&self->executor, begin_request(self, "summary", &track),
                                       track, &scope, stats)) {
        *stats = (zoe_frame_summary){0};
        return;
    }
    embed_query(self);
    begin_request(self, "slow", &track);
    embed_query(self);
    embed_strip(self, track, stats);
    bool explains_all = is_main && stats->last_number - stats->first_number < MAX_EXPLAINED_FRAMES;
    for (uint64_t number = stats->first_number; explains_all && number <= stats->last_number;
         number++) {
        embed_frame(self, "explanation", track, number);
    }
    for (uint32_t i = 0; i < stats->worst_count; i++) {
        if (!explains_all) {
            embed_frame(self, "explanation", track, stats->worst[i].number);
        }
        if (is_main) {
            embed_frame(self, "selection", track, stats->worst[i].number);
        }
        if (is_main &&
            zoe_capture_has_any_records(self->model.capture, ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE))) {
            embed_frame(self, "samples", track, stats->worst[i].number);
        }
        if (is_main && zoe_capture_has_any_records(self->model.capture,
                                                   ZOE_RECORD_BIT(ZOE_RECORD_THUMBNAIL))) {
            embed_frame(self, "thumbnail", track, stats->worst[i].number);
        }
    }
}

static void embed_profile(exporter *self) {
    const zoe_profile *profile = zoe_query_executor_get_full_profile(
        &self->executor, begin_request(self, "profile", nullptr));
    embed_query(self);
    for (size_t i = 0; profile && i < profile->rows.count && i < MAX_ZONE_NAMES; i++) {
        zoe_request_add(begin_request(self, "kind", nullptr), "kind",
                        zoe_get_zone_kind_name(profile->rows.items[i].kind));
        zoe_request_add(&self->request, "name", profile->rows.items[i].name);
        embed_query(self);
    }
}

static void embed_all(exporter *self, size_t detail_bytes) {
    zoe_view_model *model = &self->model;
    zoe_overview_read_index(&model->overview, model->capture);
    zoe_overview_read_records(&model->overview, model->capture, INT64_MAX);
    embed_profile(self);
    begin_request(self, "messages", nullptr);
    embed_query(self);
    begin_request(self, "samples", nullptr);
    embed_query(self);

    zoe_frame_summary main_summary = {0}, other_summary;
    uint32_t main_set = model->capture->streams.items[model->capture->main_stream].main_set;
    for (size_t i = 0; i < model->overview.series.count; i++) {
        zoe_track track = model->overview.series.items[i].track;
        bool is_main = track.stream == model->capture->main_stream && main_summary.count == 0 &&
                       (!main_set || track.id == main_set);
        if (is_main || i < MAX_SERIES) {
            embed_series(self, track, is_main, is_main ? &main_summary : &other_summary);
        }
    }
    self->byte_limit = self->written_bytes + detail_bytes;
    embed_timeline(self, &main_summary, model->notices[0], sizeof model->notices[0]);
    if (model->notices[0][0]) {
        zoe_log(
            "%s For more detail, extract a range with 'zoe trim', or give --min-time or --detail.",
            model->notices[0]);
    }
    if (model->min_zone_ns) {
        snprintf(model->notices[1], sizeof model->notices[1],
                 "The timeline hides zones shorter than %s. Statistics count them.",
                 zoe_format_duration((double)model->min_zone_ns).text);
    }
    begin_request(self, "capture", nullptr);
    embed_query(self);
}

bool zoe_export_html(const zoe_export *job) {
    FILE *file = job->out;
    exporter self = {.model = {job->capture, .version = 1, .title = zoe_os_get_base_name(job->path),
                               .budget_ns = job->html.budget_ns,
                               .min_zone_ns = job->html.min_zone_ns, .is_export = true},
                     .executor = {job->capture, job->html.budget_ns},
                     .file = file};
    char nonce[ZOE_SECRET_SIZE];
    if (!zoe_html_write_begin(file, true, nonce)) {
        zoe_log("cannot generate a random nonce for the HTML export: %s",
                zoe_os_describe_last_error());
        return false;
    }
    zoe_overview_init(&self.model.overview);
    embed_all(&self, (size_t)(ZOE_MIN(job->html.detail_mib, MAX_DETAIL_MIB) * (1 << 20)));
    zoe_html_write_end(file, nonce);
    zoe_overview_free(&self.model.overview);
    zoe_query_executor_clear_cache(&self.executor);
    zoe_array_free(&self.response);
    zoe_array_free(&self.compressed);
    zoe_array_free(&self.base64);
    zoe_map_free(&self.tiles);
    if (self.failed) {
        zoe_log("out of memory in the HTML export; export a shorter range from 'zoe trim'");
    }
    return !self.failed;
}
