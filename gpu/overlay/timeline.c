/* The form that shows the worst recent frame's zones. Heights count half rows. */
#include "gpu/overlay/forms.h"

#include <string.h>

#include "core/base/array.h"

static constexpr int COLUMNS = 76;
static constexpr int NAME_COLUMNS = 12;
/* CPU and GPU tracks have separate row limits, so that many threads cannot displace the GPU
 * tracks. */
static constexpr int CPU_ROWS = 12;
static constexpr int GPU_ROWS = 6;
static constexpr int MAX_DEPTH = 4;
static constexpr int RULER_HEIGHT = 3;
static constexpr int TRACKS_TOP = ZOE_TITLE_HEIGHT + RULER_HEIGHT;
static constexpr int MIN_LABEL_COLUMNS = 3;
static constexpr int OMITTED_LABEL_COLUMN = 28;

typedef struct track_rows {
    const zoe_timeline_zone *first;
    const zoe_timeline_zone *end;
    int row_count;
} track_rows;

typedef struct timeline {
    track_rows tracks[CPU_ROWS + GPU_ROWS];
    size_t track_count;
    size_t omitted_track_count;
    int height;
    int64_t duration_ns;
    int left;
    int width;
} timeline;

/* In half rows, including the gap below. */
static int compute_track_height(const track_rows *track) {
    return 2 * track->row_count + 1;
}

static timeline arrange_tracks(const zoe_overlay_snapshot *snapshot) {
    timeline chart = {.duration_ns = ZOE_MAX(snapshot->worst.time_ns, 1)};
    int free_rows[] = {[ZOE_ZONES_CPU] = CPU_ROWS, [ZOE_ZONES_GPU] = GPU_ROWS};
    const zoe_timeline_zone *end = snapshot->timeline + snapshot->timeline_count;
    for (const zoe_timeline_zone *zone = snapshot->timeline; zone < end;) {
        track_rows track = {.first = zone};
        for (; zone < end && zone->track == track.first->track; zone++) {
            track.row_count = ZOE_MAX(track.row_count, (int)ZOE_MIN(zone->depth + 1, MAX_DEPTH));
            chart.duration_ns = ZOE_MAX(chart.duration_ns, zone->end_ns);
        }
        track.end = zone;
        track.row_count = ZOE_MIN(track.row_count, free_rows[track.first->kind]);
        free_rows[track.first->kind] -= track.row_count;
        if (track.row_count > 0) {
            chart.tracks[chart.track_count++] = track;
            chart.height += compute_track_height(&track);
        } else {
            chart.omitted_track_count++;
        }
    }
    return chart;
}

static int convert_time_to_x(const timeline *chart, int64_t ns) {
    return chart->left + (int)((double)ZOE_MAX(ns, 0) * chart->width / (double)chart->duration_ns);
}

/* Draws the zone's name, and its duration if that fits in `columns`. */
static void draw_zone_label(zoe_canvas *canvas, const zoe_timeline_zone *zone, int x, int y,
                            int columns) {
    zoe_color color = zone->wait != ZOE_WAIT_NONE ? ZOE_COLOR_TEXT : ZOE_COLOR_DARK;
    int time_x =
        zoe_canvas_draw_text(canvas, x, y, columns, color, zone->name) + canvas->column_width;
    zoe_label time = zoe_label_format_ms(zone->end_ns - zone->start_ns, " ms");
    if ((time_x - x) / canvas->column_width + (int)strlen(time.text) <= columns) {
        zoe_draw_text(canvas, time_x, y, color, time.text);
    }
}

static void draw_track(zoe_canvas *canvas, const timeline *chart, const track_rows *track, int y) {
    zoe_color color = track->first->kind == ZOE_ZONES_GPU ? ZOE_COLOR_GPU : ZOE_COLOR_CPU;
    zoe_canvas_draw_text(canvas, 0, y, NAME_COLUMNS - 1, color, track->first->track_name);
    zoe_canvas_fill_rectangle(canvas, chart->left, y, chart->width,
                              track->row_count * canvas->row_height, ZOE_COLOR_GRAPH_BACKGROUND);
    for (const zoe_timeline_zone *zone = track->first; zone < track->end; zone++) {
        if (zone->depth >= (uint32_t)track->row_count) {
            continue;
        }
        int top = y + (int)zone->depth * canvas->row_height;
        int x = convert_time_to_x(chart, zone->start_ns);
        int width = ZOE_MAX(convert_time_to_x(chart, zone->end_ns) - x - canvas->line_width,
                            canvas->line_width);
        bool is_wait = zone->wait != ZOE_WAIT_NONE;
        zoe_canvas_fill_rectangle(canvas, x, top, width, canvas->row_height - canvas->line_width,
                                  is_wait ? ZOE_COLOR_WAIT : color);
        int columns = (width - 2 * canvas->line_width) / canvas->column_width;
        if (columns >= MIN_LABEL_COLUMNS) {
            draw_zone_label(canvas, zone, x + 2 * canvas->line_width, top, columns);
        }
    }
}

/* A bar above the tracks marks the frame's duration. Its GPU work may end later. */
static void draw_ruler(zoe_draw_context *context, const timeline *chart, int y) {
    zoe_canvas *canvas = &context->canvas;
    int right = chart->left + chart->width;
    zoe_draw_text(canvas, chart->left, y, ZOE_COLOR_DIM, "0");
    zoe_draw_text_right_aligned(canvas, right, y, ZOE_COLOR_DIM,
                                zoe_label_format_ms(chart->duration_ns, " ms").text);
    int bar_y = y + canvas->row_height;
    int frame_end = convert_time_to_x(chart, context->snapshot.worst.time_ns);
    zoe_canvas_fill_rectangle(canvas, chart->left, bar_y, frame_end - chart->left,
                              2 * canvas->line_width, ZOE_COLOR_DIM);
    if (context->settings.budget_ns < chart->duration_ns) {
        zoe_canvas_fill_rectangle(canvas, convert_time_to_x(chart, context->settings.budget_ns),
                                  bar_y, canvas->line_width,
                                  (chart->height + 1) * canvas->half_row_height, ZOE_COLOR_TEXT);
    }
}

static void draw_title(zoe_canvas *canvas, const zoe_frame_stats *worst) {
    if (worst->time_ns == 0) {
        zoe_draw_text(canvas, 0, 0, ZOE_COLOR_TEXT, "waiting for frame marks");
        return;
    }
    int x = zoe_draw_text(canvas, 0, 0, ZOE_COLOR_DIM, "worst frame #");
    x = zoe_draw_text(canvas, x, 0, ZOE_COLOR_DIM,
                      zoe_label_format_fixed(worst->number, 0, "  ").text);
    x = zoe_draw_text(canvas, x, 0, ZOE_COLOR_TEXT,
                      zoe_label_format_ms(worst->time_ns, " ms").text);
    x = zoe_draw_text(canvas, x, 0, ZOE_COLOR_CPU, "  CPU ");
    x = zoe_draw_text(canvas, x, 0, ZOE_COLOR_TEXT, zoe_label_format_ms(worst->cpu_ns, " ms").text);
    if (worst->gpu_busy_ns > 0) {
        x = zoe_draw_text(canvas, x, 0, ZOE_COLOR_GPU, "  GPU ");
        zoe_draw_text(canvas, x, 0, ZOE_COLOR_TEXT,
                      zoe_label_format_ms(worst->gpu_busy_ns, " ms").text);
    }
    zoe_draw_verdict(canvas, COLUMNS * canvas->column_width, 0, worst->verdict);
}

void zoe_draw_timeline(zoe_draw_context *context) {
    zoe_canvas *canvas = &context->canvas;
    timeline chart = arrange_tracks(&context->snapshot);
    zoe_canvas_begin(canvas, COLUMNS, TRACKS_TOP + chart.height + ZOE_FOOTER_HEIGHT, context->width,
                     context->height, &context->settings);
    chart.left = NAME_COLUMNS * canvas->column_width;
    chart.width = (COLUMNS - NAME_COLUMNS) * canvas->column_width;

    int footer_y = (TRACKS_TOP + chart.height) * canvas->half_row_height;
    draw_title(canvas, &context->snapshot.worst);
    zoe_draw_footer(context, COLUMNS * canvas->column_width, footer_y);
    if (chart.omitted_track_count) {
        int x = zoe_draw_text(canvas, OMITTED_LABEL_COLUMN * canvas->column_width, footer_y,
                              ZOE_COLOR_DIM, "tracks left out: ");
        zoe_draw_text(canvas, x, footer_y, ZOE_COLOR_DIM,
                      zoe_label_format_fixed(chart.omitted_track_count, 0, "").text);
    }
    if (context->snapshot.worst.time_ns) {
        draw_ruler(context, &chart, ZOE_TITLE_HEIGHT * canvas->half_row_height);
    }
    int y = TRACKS_TOP * canvas->half_row_height;
    for (const track_rows *track = chart.tracks; track < chart.tracks + chart.track_count;
         track++) {
        draw_track(canvas, &chart, track, y);
        y += compute_track_height(track) * canvas->half_row_height;
    }
}
