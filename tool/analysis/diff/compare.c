#include "tool/analysis/diff/compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tool/analysis/diff/runs.h"
#include "tool/analysis/frames/explain.h"
#include "tool/analysis/scan/scan.h"

constexpr double ALPHA = 0.05;
/* The minimum number of batches, and of timed frames per run, for estimating noise. */
constexpr int MIN_BATCHES = 5;
constexpr int FRAMES_PER_BATCH = 5;
/* A change below this fraction of the frame time is ignored, whatever its relative size. */
constexpr double NEGLIGIBLE_FRACTION = 0.002;
/* Zones are a regression when they add this fraction to the total CPU or GPU work. */
constexpr double NET_GROWTH_FRACTION = 0.02;
/* With no frames and one run per side, noise is assumed to be at most this fraction of a run. */
constexpr double MAX_NOISE_FRACTION = 0.25;

static zoe_change classify_change(double before, double after, double margin_below,
                                  double margin_above, double min_change) {
    double growth = after - before;
    zoe_change change = {before, after, growth - margin_below, growth + margin_above,
                         ZOE_CHANGE_NONE};
    if (growth > min_change) {
        change.classification = change.low > 0 ? ZOE_CHANGE_WORSE : ZOE_CHANGE_UNCLEAR;
    } else if (growth < -min_change && change.high < 0) {
        change.classification = ZOE_CHANGE_BETTER;
    }
    return change;
}

static zoe_change classify_series(const zoe_series *series, const zoe_batch_design *design,
                                  double margin, double threshold, double negligible) {
    double before = zoe_series_get_mean(series, design, ZOE_BEFORE);
    return classify_change(before, zoe_series_get_mean(series, design, ZOE_AFTER), margin, margin,
                           fmax(threshold * before, negligible));
}

typedef struct p99_estimate {
    double value, margin_below, margin_above;
} p99_estimate;

/* The fraction of frames above p99 is a mean, so the batches give it a confidence interval. The
 * bounds of that interval are converted back to times. */
static bool estimate_p99(const zoe_histogram *batches, size_t count, p99_estimate *estimate) {
    zoe_histogram merged = {0};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        ok = ok && zoe_histogram_merge(&merged, &batches[i]);
    }
    int64_t p99_ns = zoe_histogram_get_percentile(&merged, 990);
    float fractions[ZOE_MAX_BATCHES];
    for (size_t i = 0; i < count; i++) {
        fractions[i] = (float)zoe_histogram_count_above(&batches[i], p99_ns) /
                       (float)ZOE_MAX(batches[i].count, 1);
    }
    double sampling_margin = 2 * sqrt(0.01 * 0.99 / (double)ZOE_MAX(merged.count, 1));
    double margin = fmax(zoe_get_margin_of_batches(fractions, count, ALPHA), sampling_margin);
    unsigned per_mille = (unsigned)fmin(ceil(1000 * margin), 490);
    *estimate = (p99_estimate){
        (double)p99_ns, (double)(p99_ns - zoe_histogram_get_percentile(&merged, 990 - per_mille)),
        (double)(zoe_histogram_get_percentile(&merged, 990 + per_mille) - p99_ns)};
    zoe_histogram_free(&merged);
    return ok;
}

static bool classify_p99(const zoe_runs *runs, zoe_comparison *result) {
    p99_estimate before, after;
    if (!estimate_p99(runs->frame_times[ZOE_BEFORE], runs->design.batch_count, &before) ||
        !estimate_p99(runs->frame_times[ZOE_AFTER], runs->design.batch_count, &after)) {
        return false;
    }
    double run_margin =
        zoe_get_margin_between_runs(&runs->metrics[ZOE_DIFF_P99], &runs->design, ALPHA);
    result->metrics[ZOE_DIFF_P99] = classify_change(
        before.value, after.value, fmax(hypot(after.margin_below, before.margin_above), run_margin),
        fmax(hypot(after.margin_above, before.margin_below), run_margin),
        result->thresholds.p99 * before.value);
    return true;
}

static void classify_hitches(const zoe_runs *runs, zoe_comparison *result) {
    const zoe_series *series = &runs->metrics[ZOE_DIFF_HITCHES];
    /* Hitch counts have Poisson noise, even where the batches show no variance. */
    double before = (double)result->before.frames;
    double after = (double)result->after.frames;
    double hitches = (double)(runs->hitches[ZOE_BEFORE] + runs->hitches[ZOE_AFTER]);
    double sampling_margin = 2.1 * 1000 * sqrt(hitches / (before * after));
    double margin = fmax(zoe_series_get_margin(series, &runs->design, ALPHA), sampling_margin);
    result->metrics[ZOE_DIFF_HITCHES] =
        classify_series(series, &runs->design, margin, result->thresholds.hitches, 0);
}

static double get_typical_ns(const zoe_runs *runs, zoe_diff_metric metric, unsigned side) {
    return round(exp(zoe_series_get_mean(&runs->metrics[metric], &runs->design, side)));
}

static bool classify_frames(const zoe_runs *runs, zoe_comparison *result) {
    double negligible_ns = NEGLIGIBLE_FRACTION * get_typical_ns(runs, ZOE_DIFF_FRAME, ZOE_BEFORE);
    for (zoe_diff_metric i = ZOE_DIFF_FRAME; i <= ZOE_DIFF_GPU; i++) {
        double before = get_typical_ns(runs, i, ZOE_BEFORE);
        double after = get_typical_ns(runs, i, ZOE_AFTER);
        double factor = exp(zoe_series_get_margin(&runs->metrics[i], &runs->design, ALPHA));
        result->metrics[i] =
            classify_change(before, after, after - after / factor, after * factor - after,
                            fmax(result->thresholds.typical * before, negligible_ns));
    }
    classify_hitches(runs, result);
    bool ok = classify_p99(runs, result);
    for (size_t i = 0; i < ZOE_DIFF_METRICS; i++) {
        result->has_metric[i] =
            i != ZOE_DIFF_GPU || (runs->has_gpu[ZOE_BEFORE] && runs->has_gpu[ZOE_AFTER]);
        result->regression |=
            result->has_metric[i] && result->metrics[i].classification == ZOE_CHANGE_WORSE;
    }
    if (runs->has_gpu[ZOE_BEFORE] && !runs->has_gpu[ZOE_AFTER]) {
        result->rejection = "the base has GPU times and the new frames have none; record both with "
                            "the same GPU options";
    }
    return ok;
}

static int get_sort_rank(const zoe_zone_change *zone) {
    static const int ranks[] = {[ZOE_CHANGE_WORSE] = 0,
                                [ZOE_CHANGE_BETTER] = 1,
                                [ZOE_CHANGE_UNCLEAR] = 2,
                                [ZOE_CHANGE_NONE] = 3};
    return 2 * ranks[zone->self_ns.classification] + (zone->site.wait != 0);
}

static int compare_changes(const void *left, const void *right) {
    const zoe_zone_change *a = left;
    const zoe_zone_change *b = right;
    int order = get_sort_rank(a) - get_sort_rank(b);
    order = order ? order
                  : ZOE_COMPARE(fabs(b->self_ns.after - b->self_ns.before),
                                fabs(a->self_ns.after - a->self_ns.before));
    order = order ? order : strcmp(a->site.name, b->site.name);
    return order ? order : ZOE_COMPARE(a->kind, b->kind);
}

static double sum_base_self_ns(const zoe_runs *runs) {
    double total_ns = 0;
    for (size_t i = 0; i < runs->zones.count; i++) {
        total_ns += zoe_series_get_mean(&runs->zones.items[i].self_ns, &runs->design, ZOE_BEFORE);
    }
    return total_ns;
}

/* With no frames, batches are time ranges. A longer phase shifts all later phases, which inflates
 * the variance between batches. */
static double get_zone_margin(const zoe_runs *runs, size_t zone, double total_ns, double alpha) {
    const zoe_series *series = &runs->zones.items[zone].self_ns;
    if (runs->per_frame) {
        return zoe_series_get_margin(series, &runs->design, alpha);
    }
    double run_margin = zoe_get_margin_between_runs(series, &runs->design, alpha);
    if (runs->design.runs[ZOE_BEFORE] > 1 && runs->design.runs[ZOE_AFTER] > 1) {
        return run_margin;
    }
    double batch_margin =
        zoe_get_margin_of_batches(series->differences, runs->design.batch_count, alpha);
    return fmax(run_margin, fmin(batch_margin, MAX_NOISE_FRACTION * total_ns));
}

/* Whether the total work of the zones of `kind` grew, rather than moving between zones. */
static bool have_zones_regressed(const zoe_runs *runs, const zoe_comparison *result,
                                 uint32_t kind) {
    double work_ns = 0;
    double net_ns = 0;
    double significant_ns = 0;
    for (size_t i = 0; i < result->zones.count; i++) {
        const zoe_zone_change *zone = &result->zones.items[i];
        if (zone->kind == kind && !zone->site.wait) {
            work_ns += zone->self_ns.before;
            net_ns += zone->self_ns.after - zone->self_ns.before;
        }
    }
    /* Bonferroni correction for testing many zones. */
    double alpha = ALPHA / (double)ZOE_MAX(result->zones.count, 1);
    for (size_t i = 0; i < result->zones.count; i++) {
        const zoe_zone_change *zone = &result->zones.items[i];
        double growth_ns = zone->self_ns.after - zone->self_ns.before;
        if (zone->kind == kind && !zone->site.wait &&
            zone->self_ns.classification == ZOE_CHANGE_WORSE &&
            growth_ns > get_zone_margin(runs, i, work_ns, alpha)) {
            significant_ns += growth_ns;
        }
    }
    /* If the base has no zones of `kind`, new zones are no evidence of more work. */
    return work_ns > 0 && fmin(net_ns, significant_ns) > NET_GROWTH_FRACTION * work_ns;
}

static bool classify_zones(const zoe_runs *runs, zoe_comparison *result) {
    double total_ns =
        runs->per_frame ? result->metrics[ZOE_DIFF_FRAME].before : sum_base_self_ns(runs);
    if (!zoe_array_reserve(&result->zones, runs->zones.count)) {
        return false;
    }
    for (size_t i = 0; i < runs->zones.count; i++) {
        const zoe_zone_series *series = &runs->zones.items[i];
        double margin = get_zone_margin(runs, i, total_ns, ALPHA);
        zoe_zone_change zone = {.site = zoe_dictionary_get_site(series->dictionary, series->site),
                                .kind = series->kind,
                                .self_ns = classify_series(&series->self_ns, &runs->design, margin,
                                                           result->thresholds.typical,
                                                           NEGLIGIBLE_FRACTION * total_ns),
                                .calls_before = series->calls[ZOE_BEFORE],
                                .calls_after = series->calls[ZOE_AFTER]};
        zone.presence = zone.calls_before + zone.self_ns.before == 0 ? ZOE_ADDED
                        : zone.calls_after + zone.self_ns.after == 0 ? ZOE_REMOVED
                                                                     : ZOE_IN_BOTH;
        result->zones.items[result->zones.count++] = zone;
    }
    result->regression |= have_zones_regressed(runs, result, ZOE_KIND_CPU) ||
                          have_zones_regressed(runs, result, ZOE_KIND_GPU);
    zoe_array_sort(&result->zones, compare_changes);
    return true;
}

static const zoe_capture_stream *get_stream(const zoe_scope *scope) {
    return zoe_scope_get_stream(scope, scope->stream);
}

static const char *get_first_device(const zoe_capture_stream *stream) {
    for (uint32_t id = 1; id < stream->dictionary.entries.count; id++) {
        const zoe_definition *track =
            zoe_dictionary_get(&stream->dictionary, id, ZOE_DEFINITION_TRACK);
        if (track->numbers[0]) {
            return zoe_get_definition_text(stream, track->numbers[2], ZOE_DEFINITION_TEXT);
        }
    }
    return "";
}

static bool record_difference(zoe_comparison *result, const char *property, const char *first,
                              const char *other) {
    for (size_t i = 0; i < result->differences.count; i++) {
        if (strcmp(result->differences.items[i].property, property) == 0) {
            return true;
        }
    }
    zoe_machine_difference difference = {.property = property};
    snprintf(difference.first, sizeof difference.first, "%s", first);
    snprintf(difference.other, sizeof difference.other, "%s", other);
    return !*first || !*other || strcmp(first, other) == 0 ||
           zoe_array_push(&result->differences, difference);
}

static bool compare_machines(const zoe_capture_stream *first, const zoe_capture_stream *other,
                             zoe_comparison *result) {
    const zoe_process *a = &first->process;
    const zoe_process *b = &other->process;
    char cores[2][16];
    snprintf(cores[0], sizeof cores[0], "%.0u", a->cores);
    snprintf(cores[1], sizeof cores[1], "%.0u", b->cores);
    return record_difference(result, "host", a->host, b->host) &&
           record_difference(result, "cpu", a->cpu, b->cpu) &&
           record_difference(result, "cores", cores[0], cores[1]) &&
           record_difference(result, "gpu", get_first_device(first), get_first_device(other)) &&
           record_difference(result, "system", a->system, b->system);
}

typedef struct run_input {
    const zoe_scope *scope;
    unsigned side;
    zoe_frame_summary stats;
} run_input;

static void plan_batches(const run_input *inputs, size_t count, zoe_runs *runs,
                         zoe_comparison *result) {
    uint64_t min_frame_count = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t frames = inputs[i].stats.metrics[ZOE_FRAME_METRIC_TIME].count;
        (inputs[i].side == ZOE_BEFORE ? &result->before : &result->after)->frames += frames;
        min_frame_count = ZOE_MIN(min_frame_count, frames);
        runs->per_frame |= frames != 0;
    }
    result->per_frame = runs->per_frame;
    runs->design.batch_count = ZOE_MAX_BATCHES;
    if (runs->per_frame) {
        runs->design.batch_count = (size_t)ZOE_MAX(
            MIN_BATCHES, ZOE_MIN(min_frame_count / FRAMES_PER_BATCH, ZOE_MAX_BATCHES));
        if (min_frame_count < MIN_BATCHES) {
            result->rejection =
                "a capture has fewer than 5 timed frames, too few to distinguish a change "
                "from noise; record more frames";
        }
    }
}

/* Adds each zone's growth in the spikes of `input` to its `spike_growth_ns`, divided by the side's
 * frame count, and negated for the base. */
static bool add_spike_growth(const run_input *input, zoe_comparison *result) {
    zoe_spikes spikes;
    bool ok = zoe_analyze_spikes(input->scope, &input->stats, &spikes);
    double weight = input->side == ZOE_AFTER ? 1 / (double)result->after.frames
                                             : -1 / (double)result->before.frames;
    for (size_t i = 0; ok && i < spikes.groups.count; i++) {
        const zoe_spike_group *group = &spikes.groups.items[i];
        const zoe_explanation *worst = &group->frames.items[0];
        if (!worst->cause_count || worst->state == ZOE_STATE_PREEMPTED) {
            continue;
        }
        double growth_ns = 0;
        for (size_t j = 0; j < group->frames.count; j++) {
            const zoe_cause *cause = &group->frames.items[j].causes[0];
            growth_ns += (double)(cause->time_ns - cause->baseline_ns);
        }
        for (size_t j = 0; j < result->zones.count; j++) {
            zoe_zone_change *zone = &result->zones.items[j];
            if (zone->kind == worst->causes[0].kind &&
                strcmp(zone->site.name, worst->causes[0].site.name) == 0) {
                zone->spike_growth_ns += weight * growth_ns;
            }
        }
    }
    zoe_spikes_free(&spikes);
    return ok;
}

/* A zone that makes a few frames very slow hardly moves its own mean. */
static bool find_spike_cause(const run_input *inputs, size_t count, zoe_comparison *result) {
    bool ok = true;
    bool is_worse = result->metrics[ZOE_DIFF_P99].classification == ZOE_CHANGE_WORSE ||
                    result->metrics[ZOE_DIFF_HITCHES].classification == ZOE_CHANGE_WORSE;
    for (size_t i = 0; is_worse && ok && i < count; i++) {
        ok = add_spike_growth(&inputs[i], result);
    }
    double max_growth_ns = NEGLIGIBLE_FRACTION * result->metrics[ZOE_DIFF_FRAME].before;
    for (size_t i = 0; i < result->zones.count; i++) {
        if (result->zones.items[i].spike_growth_ns > max_growth_ns) {
            result->spike_cause = &result->zones.items[i];
            max_growth_ns = result->spike_cause->spike_growth_ns;
        }
    }
    return ok;
}

bool zoe_compare_runs(const zoe_scope *before, size_t before_count, const zoe_scope *after,
                      size_t after_count, zoe_thresholds thresholds, zoe_comparison *comparison) {
    *comparison = (zoe_comparison){.thresholds = thresholds,
                                   .before = {&get_stream(before)->process, (uint32_t)before_count},
                                   .after = {&get_stream(after)->process, (uint32_t)after_count}};
    zoe_runs runs = {.design.runs = {before_count, after_count}};
    size_t count = before_count + after_count;
    run_input *inputs = calloc(count, sizeof *inputs);
    bool ok = inputs != nullptr;
    for (size_t i = 0; ok && i < count; i++) {
        inputs[i].side = i < before_count ? ZOE_BEFORE : ZOE_AFTER;
        inputs[i].scope = i < before_count ? &before[i] : &after[i - before_count];
        ok = zoe_analyze_frames(inputs[i].scope, 0, &inputs[i].stats) &&
             compare_machines(get_stream(before), get_stream(inputs[i].scope), comparison);
    }
    if (ok) {
        plan_batches(inputs, count, &runs, comparison);
    }
    if (ok && !comparison->rejection) {
        for (size_t i = 0; ok && i < count; i++) {
            ok = zoe_runs_add(&runs, inputs[i].side, inputs[i].scope, &inputs[i].stats);
        }
        zoe_interner_free(&runs.names);
        ok = ok && (!runs.per_frame || classify_frames(&runs, comparison)) &&
             classify_zones(&runs, comparison) && find_spike_cause(inputs, count, comparison);
        if (!runs.per_frame && !runs.zones.count) {
            comparison->rejection = "there are no frames or zones to compare; check the selection";
        }
    }
    comparison->lost_gpu_spans = runs.lost_gpu_spans;
    zoe_runs_free(&runs);
    free(inputs);
    return ok;
}

void zoe_comparison_free(zoe_comparison *comparison) {
    zoe_array_free(&comparison->zones);
    zoe_array_free(&comparison->differences);
}

const char *zoe_get_diff_metric_name(uint32_t metric) {
    static const char *const names[ZOE_DIFF_METRICS] = {"frame_ns", "cpu_ns", "gpu_busy_ns",
                                                        "frame_p99_ns", "hitches_per_1000"};
    return names[metric];
}

const char *zoe_get_change_class_name(uint32_t classification) {
    static const char *const names[] = {"same", "better", "worse", "unclear"};
    return names[classification];
}
