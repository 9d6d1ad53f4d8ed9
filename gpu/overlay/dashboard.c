/* The compact form, and the tables that the detailed form adds. Heights count half rows. */
#include "gpu/overlay/forms.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/clock.h"

static constexpr int COLUMNS = 40;
static constexpr int GRAPH_COLUMNS = 32;
static constexpr int VALUE_COLUMNS = 8;
static constexpr int UNIT_COLUMNS = 5;
static constexpr int NAME_COLUMNS = COLUMNS - 2 * VALUE_COLUMNS;

/* Each section draws at `y`, and advances `y`. */
typedef struct draw_cursor {
    zoe_canvas *canvas;
    int y;
} draw_cursor;

static zoe_label format_frame_rate(int64_t ns) {
    return zoe_label_format_fixed(ns > 0 ? (uint64_t)((ZOE_NS_PER_S + ns / 2) / ns) : 0, 0, "");
}

static void draw_headline(draw_cursor *cursor, const zoe_frame_stats *average) {
    zoe_canvas *canvas = cursor->canvas;
    if (average->time_ns == 0) {
        zoe_draw_text(canvas, 0, cursor->y, ZOE_COLOR_TEXT, "waiting for frame marks");
    } else {
        int x = zoe_draw_text(canvas, 0, cursor->y, ZOE_COLOR_TEXT,
                              format_frame_rate(average->time_ns).text);
        x = zoe_draw_text(canvas, x, cursor->y, ZOE_COLOR_TEXT, " fps  ");
        zoe_draw_text(canvas, x, cursor->y, ZOE_COLOR_TEXT,
                      zoe_label_format_ms(average->time_ns, " ms").text);
        zoe_draw_verdict(canvas, COLUMNS * canvas->column_width, cursor->y, average->verdict);
    }
    cursor->y += ZOE_TITLE_HEIGHT * canvas->half_row_height;
}

/* Twice `budget_ns`, so that hitches do not change the scale. It is doubled until at most a quarter
 * of the frames, or one frame, is clipped. */
static int64_t compute_graph_max_ns(const zoe_overlay_snapshot *snapshot, int64_t budget_ns) {
    for (int64_t max_ns = 2 * budget_ns;; max_ns *= 2) {
        size_t clipped_count = 0;
        for (size_t i = 0; i < snapshot->frame_count; i++) {
            const zoe_frame_stats *frame = &snapshot->frames[i];
            clipped_count += ZOE_MAX(frame->time_ns, frame->gpu_busy_ns) > max_ns;
        }
        if (clipped_count <= ZOE_MAX(snapshot->frame_count / 4, 1)) {
            return max_ns;
        }
    }
}

static int compute_bar_length(int64_t ns, float pixels_per_ns, int limit) {
    float height = (float)ns * pixels_per_ns + 0.5f;
    return height >= (float)limit ? limit : ZOE_MAX((int)height, ns > 0);
}

/* Draws the value of a clipped bar beside its top. */
static void draw_peak_label(const draw_cursor *cursor, int64_t ns, int bar_x,
                            bool is_label_on_right) {
    zoe_canvas *canvas = cursor->canvas;
    zoe_label peak = zoe_label_format_ms(ns, "");
    int width = (int)strlen(peak.text) * canvas->column_width;
    int x =
        is_label_on_right ? bar_x + canvas->column_width : bar_x - canvas->column_width / 2 - width;
    zoe_canvas_fill_rectangle(canvas, x, cursor->y, width, canvas->row_height - canvas->line_width,
                              ZOE_COLOR_DARK);
    zoe_draw_text(canvas, x, cursor->y, ZOE_COLOR_TEXT, peak.text);
}

/* A bar for each frame, the latest on the right. The frame time is drawn in grey behind the CPU
 * time. */
static void draw_graph(draw_cursor *cursor, const zoe_draw_context *context, bool is_gpu,
                       int half_rows, int64_t max_ns) {
    zoe_canvas *canvas = cursor->canvas;
    const zoe_overlay_snapshot *snapshot = &context->snapshot;
    zoe_color color = is_gpu ? ZOE_COLOR_GPU : ZOE_COLOR_CPU;
    int left = (COLUMNS - GRAPH_COLUMNS) * canvas->column_width;
    int width = GRAPH_COLUMNS * canvas->column_width;
    int height = half_rows * canvas->half_row_height;
    int bottom = cursor->y + height;
    float pixels_per_ns = (float)height / (float)max_ns;
    zoe_canvas_fill_rectangle(canvas, left, cursor->y, width, height, ZOE_COLOR_GRAPH_BACKGROUND);

    int64_t peak_ns = 0;
    int peak_x = left;
    int slot = ZOE_GRAPH_FRAMES - (int)snapshot->frame_count;
    for (const zoe_frame_stats *frame = snapshot->frames; slot < ZOE_GRAPH_FRAMES;
         slot++, frame++) {
        int x = left + slot * width / ZOE_GRAPH_FRAMES;
        int bar_width = left + (slot + 1) * width / ZOE_GRAPH_FRAMES - x;
        int64_t ns = is_gpu ? frame->gpu_busy_ns : frame->cpu_ns;
        int64_t total_ns = is_gpu ? ns : frame->time_ns;
        int work_height = compute_bar_length(ns, pixels_per_ns, height);
        int total_height = compute_bar_length(total_ns, pixels_per_ns, height);
        zoe_canvas_fill_rectangle(canvas, x, bottom - total_height, bar_width,
                                  total_height - work_height, ZOE_COLOR_WAIT);
        zoe_canvas_fill_rectangle(canvas, x, bottom - work_height, bar_width, work_height, color);
        if (total_ns > peak_ns) {
            peak_ns = total_ns;
            peak_x = x;
        }
    }
    int budget_height = compute_bar_length(context->settings.budget_ns, pixels_per_ns, height);
    zoe_canvas_fill_rectangle(canvas, left, bottom - budget_height, width, canvas->line_width,
                              ZOE_COLOR_TEXT);
    if (peak_ns > max_ns) {
        draw_peak_label(cursor, peak_ns, peak_x, peak_x < left + width / 2);
    }

    int64_t average_ns = is_gpu ? snapshot->average.gpu_busy_ns : snapshot->average.cpu_ns;
    int label_y = cursor->y + height / 2 - canvas->row_height;
    zoe_draw_text(canvas, 0, label_y, color, is_gpu ? "GPU" : "CPU");
    zoe_draw_text(canvas, 0, label_y + canvas->row_height, ZOE_COLOR_TEXT,
                  zoe_label_format_ms(average_ns, " ms").text);
    cursor->y = bottom + canvas->half_row_height;
}

/* Draws `values` right-aligned in the last `count` columns, and advances to the next row. */
static void draw_values(draw_cursor *cursor, zoe_color color, const zoe_label *values, int count) {
    zoe_canvas *canvas = cursor->canvas;
    for (int i = 0; i < count; i++) {
        int right = COLUMNS - (count - 1 - i) * VALUE_COLUMNS;
        zoe_draw_text_right_aligned(canvas, right * canvas->column_width, cursor->y, color,
                                    values[i].text);
    }
    cursor->y += canvas->row_height;
}

static void draw_percentile_row(draw_cursor *cursor, zoe_color color, const char *name,
                                const zoe_time_stats *times) {
    zoe_draw_text(cursor->canvas, 0, cursor->y, color, name);
    zoe_label values[] = {
        zoe_label_format_ms(times->p50_ns, ""), zoe_label_format_ms(times->p95_ns, ""),
        zoe_label_format_ms(times->p99_ns, ""), zoe_label_format_ms(times->max_ns, "")};
    draw_values(cursor, ZOE_COLOR_TEXT, values, 4);
}

static void draw_low_frame_rate(draw_cursor *cursor, int column, const char *name, int64_t ns) {
    zoe_canvas *canvas = cursor->canvas;
    int x = zoe_draw_text(canvas, column * canvas->column_width, cursor->y, ZOE_COLOR_DIM, name);
    x = zoe_draw_text(canvas, x, cursor->y, ZOE_COLOR_TEXT, format_frame_rate(ns).text);
    zoe_draw_text(canvas, x, cursor->y, ZOE_COLOR_TEXT, " fps");
}

static void draw_percentiles(draw_cursor *cursor, const zoe_overlay_snapshot *snapshot) {
    static const zoe_label titles[] = {{"p50"}, {"p95"}, {"p99"}, {"max"}};
    const zoe_window_stats *window = &snapshot->window;
    zoe_draw_text(cursor->canvas, 0, cursor->y, ZOE_COLOR_DIM, "ms");
    draw_values(cursor, ZOE_COLOR_DIM, titles, 4);
    draw_percentile_row(cursor, ZOE_COLOR_TEXT, "frame", &window->frame);
    draw_percentile_row(cursor, ZOE_COLOR_CPU, "CPU", &window->cpu);
    if (snapshot->has_gpu) {
        draw_percentile_row(cursor, ZOE_COLOR_GPU, "GPU", &window->gpu_busy);
    }
    draw_low_frame_rate(cursor, 0, "1% low ", window->frame.low_1_ns);
    draw_low_frame_rate(cursor, NAME_COLUMNS - 1, "0.1% low ", window->frame.low_01_ns);
    cursor->y += cursor->canvas->row_height + cursor->canvas->half_row_height;
}

/* In half rows, including the header row and the gap below. */
static int compute_table_height(size_t row_count) {
    return row_count ? 2 * (int)row_count + 3 : 0;
}

/* Each name is drawn over a bar that shows the zone's share of the frame time. */
static void draw_top_zones(draw_cursor *cursor, const zoe_overlay_snapshot *snapshot,
                           zoe_zone_kind kind) {
    static const zoe_label titles[] = {{"self"}, {"longest"}};
    const zoe_top_zones *top = &snapshot->top_zones[kind];
    if (top->row_count == 0) {
        return;
    }
    zoe_canvas *canvas = cursor->canvas;
    int end = cursor->y + compute_table_height(top->row_count) * canvas->half_row_height;
    bool is_gpu = kind == ZOE_ZONES_GPU;
    zoe_draw_text(canvas, 0, cursor->y, is_gpu ? ZOE_COLOR_GPU : ZOE_COLOR_CPU,
                  is_gpu ? "GPU zones" : "CPU zones");
    draw_values(cursor, ZOE_COLOR_DIM, titles, 2);
    int width = NAME_COLUMNS * canvas->column_width;
    float pixels_per_ns = (float)width / (float)ZOE_MAX(snapshot->average.time_ns, 1);
    for (const zoe_zone_stats *zone = top->zones; zone < top->zones + top->count; zone++) {
        int64_t self_ns = zone->self_ns / (int64_t)ZOE_MAX(zone->frames, 1);
        zoe_canvas_fill_rectangle(canvas, 0, cursor->y,
                                  compute_bar_length(self_ns, pixels_per_ns, width),
                                  canvas->row_height - canvas->line_width,
                                  is_gpu ? ZOE_COLOR_GPU_SHADE : ZOE_COLOR_CPU_SHADE);
        zoe_canvas_draw_text(canvas, 0, cursor->y, NAME_COLUMNS, ZOE_COLOR_TEXT, zone->name);
        zoe_label values[] = {zoe_label_format_ms(self_ns, ""),
                              zoe_label_format_ms(zone->max_ns, "")};
        draw_values(cursor, ZOE_COLOR_TEXT, values, 2);
    }
    cursor->y = end;
}

static void draw_plot(draw_cursor *cursor, const zoe_plot_stats *plot) {
    zoe_label value = zoe_label_format_magnitude(plot->latest);
    zoe_canvas *canvas = cursor->canvas;
    int x = zoe_canvas_draw_text(canvas, 0, cursor->y, NAME_COLUMNS, ZOE_COLOR_TEXT, plot->name);
    zoe_canvas_draw_text(canvas, x + canvas->column_width, cursor->y, UNIT_COLUMNS, ZOE_COLOR_DIM,
                         plot->unit);
    x = zoe_draw_text_right_aligned(canvas, COLUMNS * canvas->column_width, cursor->y,
                                    ZOE_COLOR_TEXT, value.text);
    zoe_draw_text_right_aligned(canvas, x, cursor->y, ZOE_COLOR_TEXT, plot->latest < 0 ? "-" : "");
    cursor->y += canvas->row_height;
}

static void draw_plots(draw_cursor *cursor, const zoe_overlay_snapshot *snapshot) {
    if (snapshot->plot_count == 0) {
        return;
    }
    zoe_draw_text(cursor->canvas, 0, cursor->y, ZOE_COLOR_DIM, "plots");
    draw_values(cursor, ZOE_COLOR_DIM, &(zoe_label){"latest"}, 1);
    for (size_t i = 0; i < snapshot->plot_count; i++) {
        draw_plot(cursor, &snapshot->plots[i]);
    }
    cursor->y += cursor->canvas->half_row_height;
}

void zoe_draw_dashboard(zoe_draw_context *context) {
    const zoe_overlay_snapshot *snapshot = &context->snapshot;
    bool is_detailed = context->settings.form == ZOE_OVERLAY_DETAILED;
    int graph_height = is_detailed ? 6 : 4;
    int graph_count = snapshot->has_gpu ? 2 : 1;
    int height = ZOE_TITLE_HEIGHT + graph_count * (graph_height + 1) + ZOE_FOOTER_HEIGHT;
    if (is_detailed) {
        size_t percentile_rows = snapshot->has_gpu ? 4 : 3;
        height += compute_table_height(percentile_rows) +
                  compute_table_height(snapshot->top_zones[ZOE_ZONES_CPU].row_count) +
                  compute_table_height(snapshot->top_zones[ZOE_ZONES_GPU].row_count) +
                  compute_table_height(snapshot->plot_count);
    }
    draw_cursor cursor = {&context->canvas, 0};
    zoe_canvas_begin(cursor.canvas, COLUMNS, height, context->width, context->height,
                     &context->settings);

    draw_headline(&cursor, &snapshot->average);
    int64_t max_ns = compute_graph_max_ns(snapshot, context->settings.budget_ns);
    draw_graph(&cursor, context, false, graph_height, max_ns);
    if (snapshot->has_gpu) {
        draw_graph(&cursor, context, true, graph_height, max_ns);
    }
    if (is_detailed) {
        draw_percentiles(&cursor, snapshot);
        draw_top_zones(&cursor, snapshot, ZOE_ZONES_CPU);
        draw_top_zones(&cursor, snapshot, ZOE_ZONES_GPU);
        draw_plots(&cursor, snapshot);
    }
    zoe_draw_footer(context, COLUMNS * cursor.canvas->column_width, cursor.y);
}
