/* The plots' values in the window. */
#include <math.h>
#include <string.h>

#include "core/client/emit.h"
#include "core/live/components.h"

/* A power of two, so it costs no precision and keeps any sum finite. */
constexpr double SUM_SCALE = 0x1p-64;

static zoe_snapshot_buffer snapshot;

void zoe_live_plots_add_record(zoe_live_plots *plots, const zoe_record *record) {
    uint32_t id = (uint32_t)record->fields[ZOE_PLOT_ID];
    double value = (double)(int64_t)record->fields[ZOE_PLOT_VALUE];
    if (record->type == ZOE_RECORD_PLOT_DOUBLE) {
        memcpy(&value, &record->fields[ZOE_PLOT_VALUE], sizeof value);
    }
    if (!isfinite(value)) {
        return;
    }
    size_t row_number = zoe_map_get(&plots->row_by_plot, id);
    if (!row_number) {
        const zoe_interner_entry *plot = zoe_get_definition(id, ZOE_DEFINITION_PLOT);
        if (!plot || plots->count == ZOE_STATS_MAX_PLOTS ||
            !zoe_map_put(&plots->row_by_plot, id, plots->count + 1)) {
            return;
        }
        plots->latest_ns[plots->count] = 0;
        plots->sums[plots->count] = 0;
        plots->rows[plots->count] =
            (zoe_plot_stats){plot->text, zoe_live_get_text(plot->numbers[1], ZOE_DEFINITION_TEXT),
                             .min = value, .max = value};
        row_number = ++plots->count;
    }
    zoe_plot_stats *stats = &plots->rows[row_number - 1];
    stats->count++;
    plots->sums[row_number - 1] += value * SUM_SCALE;
    stats->min = ZOE_MIN(stats->min, value);
    stats->max = ZOE_MAX(stats->max, value);
    /* Records are ordered by thread first, so the last one read may not be the latest. */
    if (record->time_ns >= plots->latest_ns[row_number - 1]) {
        plots->latest_ns[row_number - 1] = record->time_ns;
        stats->latest = value;
    }
}

void zoe_live_plots_reset(zoe_live_plots *plots) {
    zoe_map_free(&plots->row_by_plot);
    plots->count = 0;
}

void zoe_live_plots_publish(zoe_live_plots *plots, int64_t window_ns) {
    for (size_t i = 0; i < plots->count; i++) {
        zoe_plot_stats *stats = &plots->rows[i];
        double mean = plots->sums[i] / (double)stats->count / SUM_SCALE;
        stats->mean = ZOE_MIN(ZOE_MAX(mean, stats->min), stats->max);
    }
    zoe_snapshot_buffer_publish(&snapshot, window_ns, plots->rows, plots->count,
                                sizeof *plots->rows);
}

size_t zoe_stats_plots(zoe_plot_stats *plots, size_t capacity) {
    return zoe_snapshot_buffer_read(&snapshot, zoe_live_mark_polled(), ZOE_SNAPSHOT_BUFFER_FIRST,
                                    plots, capacity, sizeof *plots);
}
