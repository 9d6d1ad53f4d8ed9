#include "tool/analysis/diff/runs.h"

#include <math.h>

#include "tool/analysis/zones/self_times.h"

constexpr int NAME_BITS = 21;
constexpr size_t NAME_BYTES = (size_t)256 << 20;

/* The frame metric behind each diff metric that is a median. */
static const zoe_frame_metric median_metrics[] = {[ZOE_DIFF_FRAME] = ZOE_FRAME_METRIC_TIME,
                                                  [ZOE_DIFF_CPU] = ZOE_FRAME_METRIC_CPU,
                                                  [ZOE_DIFF_GPU] = ZOE_FRAME_METRIC_GPU_BUSY};

typedef struct run_batch {
    unsigned side;
    size_t index;
    zoe_scope scope;
    uint32_t *series_ids; /* by zoe_make_row_key: 1 + the index of the series, or 0 */
    double units;         /* its frame count, or its fraction of a run with no frames */
    double run_units;     /* the same for all batches together */
    zoe_runs *runs;
} run_batch;

static zoe_zone_series *find_or_add_series(const run_batch *batch, uint32_t name, uint32_t kind) {
    zoe_runs *runs = batch->runs;
    uint32_t *id = &batch->series_ids[zoe_make_row_key(name, kind)];
    if (!*id) {
        zoe_slice text = zoe_slice_from_text(batch->scope.capture->names.items[name], SIZE_MAX);
        *id = zoe_interner_insert(&runs->names, &(zoe_interner_key){{kind}, text});
        if (!*id || (*id > runs->zones.count && !zoe_array_resize(&runs->zones, *id))) {
            return nullptr;
        }
    }
    return &runs->zones.items[*id - 1];
}

static bool add_site(void *context, const zoe_self_time *time) {
    const run_batch *batch = context;
    const zoe_batch_design *design = &batch->runs->design;
    const zoe_capture_stream *stream = zoe_scope_get_stream(&batch->scope, time->stream);
    zoe_zone_series *zone =
        find_or_add_series(batch, zoe_get_site_name_index(stream, time->site), time->kind);
    if (!zone) {
        return false;
    }
    double self_ns = (double)time->self_ns;
    if (!zone->dictionary || self_ns > zone->site_ns) {
        zone->dictionary = &stream->dictionary;
        zone->site = time->site;
        zone->kind = time->kind;
        zone->site_ns = self_ns;
    }
    zone->current_run_ns += self_ns / batch->run_units;
    zone->calls[batch->side] +=
        (double)time->calls / batch->run_units / (double)design->runs[batch->side];
    zoe_series_add_batch(&zone->self_ns, design, batch->side, batch->index, self_ns / batch->units);
    return true;
}

static bool add_zones(run_batch *batch) {
    return zoe_analyze_self_times(&batch->scope, add_site, batch, &batch->runs->lost_gpu_spans);
}

/* Reads `count` frames from `iterator`, narrows the scope of `batch` to them, and adds their log
 * medians to `log_means`. */
static bool add_frames(zoe_runs *runs, run_batch *batch, zoe_frame_iterator *iterator,
                       uint64_t count, const zoe_frame_summary *stats, double *log_means) {
    int64_t hitch_ns = ZOE_HITCH_FACTOR * stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns;
    const zoe_scope run_scope = batch->scope;
    zoe_histogram histograms[ZOE_COUNT_OF(median_metrics)] = {0};
    uint64_t hitches = 0;
    bool ok = true;
    zoe_frame frame;
    for (uint64_t frame_index = 0;
         frame_index < count && zoe_scope_next_timed_frame(&run_scope, iterator, &frame);
         frame_index++) {
        if (frame_index) {
            zoe_scope_add_frame(&batch->scope, &frame);
        } else {
            batch->scope = zoe_scope_from_frame(&run_scope, &frame);
        }
        for (size_t i = 0; i < ZOE_COUNT_OF(median_metrics); i++) {
            int64_t value_ns;
            ok = ok && (!zoe_frame_get_metric(&frame, median_metrics[i], &value_ns) ||
                        zoe_histogram_add(&histograms[i], value_ns));
        }
        hitches += zoe_frame_get_time_ns(&frame) > hitch_ns;
    }
    ok = ok && zoe_histogram_merge(&runs->frame_times[batch->side][batch->index],
                                   &histograms[ZOE_DIFF_FRAME]);
    for (size_t i = 0; i < ZOE_COUNT_OF(median_metrics); i++) {
        int64_t median_ns = histograms[i].count ? zoe_histogram_get_percentile(&histograms[i], 500)
                                                : stats->metrics[median_metrics[i]].p50_ns;
        double logarithm = log((double)ZOE_MAX(median_ns, 1));
        zoe_series_add_batch(&runs->metrics[i], &runs->design, batch->side, batch->index,
                             logarithm);
        log_means[i] += logarithm / (double)runs->design.batch_count;
        zoe_histogram_free(&histograms[i]);
    }
    zoe_series_add_batch(&runs->metrics[ZOE_DIFF_HITCHES], &runs->design, batch->side, batch->index,
                         1000 * (double)hitches / (double)count);
    return ok;
}

static bool add_frame_batches(zoe_runs *runs, unsigned side, const zoe_scope *scope,
                              uint32_t *series_ids, const zoe_frame_summary *stats) {
    const zoe_time_summary *times = &stats->metrics[ZOE_FRAME_METRIC_TIME];
    size_t batches = runs->design.batch_count;
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    double log_means[ZOE_COUNT_OF(median_metrics)] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < batches; i++) {
        uint64_t count = times->count * (i + 1) / batches - times->count * i / batches;
        run_batch batch = {side, i, *scope, series_ids, (double)count, (double)times->count, runs};
        ok = add_frames(runs, &batch, &iterator, count, stats, log_means) && add_zones(&batch);
    }
    zoe_frame_iterator_free(&iterator);
    for (size_t i = 0; i < ZOE_COUNT_OF(median_metrics); i++) {
        zoe_series_add_run(&runs->metrics[i], side, log_means[i]);
    }
    zoe_series_add_run(&runs->metrics[ZOE_DIFF_P99], side, (double)times->p99_ns);
    zoe_series_add_run(&runs->metrics[ZOE_DIFF_HITCHES], side,
                       1000 * (double)stats->hitches / (double)times->count);
    runs->hitches[side] += stats->hitches;
    runs->has_gpu[side] |= stats->metrics[ZOE_FRAME_METRIC_GPU_BUSY].count != 0;
    return ok;
}

static bool add_time_batches(zoe_runs *runs, unsigned side, const zoe_scope *scope,
                             uint32_t *series_ids) {
    int64_t batches = (int64_t)runs->design.batch_count;
    int64_t start_ns = zoe_scope_get_covered_start_ns(scope);
    int64_t step_ns = (zoe_scope_get_covered_end_ns(scope) - start_ns) / batches + 1;
    bool ok = true;
    for (int64_t i = 0; ok && i < batches; i++) {
        int64_t end_ns = ZOE_MIN(start_ns + (i + 1) * step_ns, scope->end_ns);
        run_batch batch = {side,
                           (size_t)i,
                           zoe_scope_from_times(scope, start_ns + i * step_ns, end_ns),
                           series_ids,
                           1 / (double)batches,
                           1,
                           runs};
        ok = add_zones(&batch);
    }
    return ok;
}

bool zoe_runs_add(zoe_runs *runs, unsigned side, const zoe_scope *scope,
                  const zoe_frame_summary *stats) {
    uint32_t *series_ids = calloc(zoe_count_row_keys(scope->capture), sizeof *series_ids);
    bool ok = series_ids && zoe_array_reserve(&runs->zones, scope->capture->names.count) &&
              (runs->names.arena || zoe_interner_init(&runs->names, NAME_BITS, NAME_BYTES)) &&
              (runs->per_frame ? add_frame_batches(runs, side, scope, series_ids, stats)
                               : add_time_batches(runs, side, scope, series_ids));
    free(series_ids);
    zoe_capture_free_cached_loaders(scope->capture);
    for (size_t i = 0; i < runs->zones.count; i++) {
        zoe_zone_series *zone = &runs->zones.items[i];
        zoe_series_add_run(&zone->self_ns, side, zone->current_run_ns);
        zone->current_run_ns = 0;
        zone->site_ns = -1;
    }
    return ok;
}

void zoe_runs_free(zoe_runs *runs) {
    for (unsigned side = 0; side < ZOE_SIDES; side++) {
        for (size_t i = 0; i < ZOE_MAX_BATCHES; i++) {
            zoe_histogram_free(&runs->frame_times[side][i]);
        }
    }
    zoe_array_free(&runs->zones);
    zoe_interner_free(&runs->names);
}
