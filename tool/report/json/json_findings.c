/* Explanations and comparisons as JSON. */
#include "tool/report/json/json.h"

static void write_thread_time(zoe_json *json, const zoe_thread_time *time, uint32_t state) {
    if (!time->known) {
        zoe_json_write_null(json, "thread");
        return;
    }
    zoe_json_begin_object(json, "thread");
    zoe_json_write_string(json, "state", zoe_get_run_state_name(state));
    zoe_json_write_int(json, "running_ns", time->running_ns);
    zoe_json_write_int(json, "preempted_ns", time->preempted_ns);
    zoe_json_write_int(json, "blocked_ns", time->blocked_ns);
    zoe_json_write_uint(json, "major_faults", time->major_faults);
    zoe_json_end_object(json);
}

static void write_cause(zoe_json *json, const zoe_cause *cause) {
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_site(json, cause->site);
    zoe_json_write_string(json, "kind", zoe_get_cause_kind_name(cause->kind));
    zoe_json_write_string(json, "lane", cause->track);
    zoe_json_begin_array(json, "path");
    for (size_t i = 0; i < cause->path.count; i++) {
        zoe_json_write_string(json, nullptr, cause->path.items[i]);
    }
    zoe_json_end_array(json);
    zoe_json_write_string(json, "growth", zoe_get_growth_name(cause->growth));
    zoe_json_write_int(json, "growth_ns", cause->time_ns - cause->baseline_ns);
    zoe_json_write_int(json, "self_ns", cause->time_ns);
    zoe_json_write_int(json, "typical_self_ns", cause->baseline_ns);
    zoe_json_write_uint(json, "count", cause->calls);
    zoe_json_write_uint(json, "typical_count", cause->baseline_calls);
    write_thread_time(json, &cause->thread.time, cause->thread.state);
    zoe_json_end_object(json);
}

void zoe_json_write_explanation(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_explanation *explanation) {
    zoe_json_begin_object(json, key);
    zoe_json_write_frame(json, "frame", scope, &explanation->frame);
    zoe_json_write_int(json, "typical_ns", explanation->baseline_ns);
    zoe_json_write_uint(json, "gpu_frame", explanation->gpu_frame);
    zoe_json_begin_array(json, "causes");
    for (size_t i = 0; i < explanation->cause_count; i++) {
        write_cause(json, &explanation->causes[i]);
    }
    zoe_json_end_array(json);
    zoe_json_write_waits(json, "waits", scope, &explanation->waits);
    write_thread_time(json, &explanation->thread_time, explanation->state);
    zoe_json_write_uint(json, "message_count", explanation->message_count);
    zoe_json_write_messages(json, "messages", scope, explanation->messages.items,
                            explanation->messages.count);
    zoe_json_end_object(json);
}

void zoe_json_write_spikes(zoe_json *json, const char *key, const zoe_scope *scope,
                           const zoe_spikes *spikes) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < spikes->groups.count; i++) {
        const zoe_spike_group *group = &spikes->groups.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_begin_array(json, "frames");
        for (size_t j = 0; j < group->frames.count; j++) {
            zoe_json_write_explanation(json, nullptr, scope, &group->frames.items[j]);
        }
        zoe_json_end_array(json);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

static void write_change(zoe_json *json, const char *key, const zoe_change *change) {
    zoe_json_begin_object(json, key);
    zoe_json_write_double(json, "base", change->before);
    zoe_json_write_double(json, "new", change->after);
    zoe_json_write_double(json, "change", change->after - change->before);
    zoe_json_write_double(json, "low", change->low);
    zoe_json_write_double(json, "high", change->high);
    zoe_json_write_string(json, "judgement", zoe_get_change_class_name(change->classification));
    zoe_json_end_object(json);
}

static void write_side(zoe_json *json, const char *key, const zoe_comparison_side *side) {
    zoe_json_begin_object(json, key);
    zoe_json_write_string(json, "program", side->process->program);
    zoe_json_write_string(json, "build", side->process->build);
    zoe_json_write_uint(json, "runs", side->runs);
    zoe_json_write_uint(json, "frames", side->frames);
    zoe_json_end_object(json);
}

static void write_zone_change(zoe_json *json, const zoe_zone_change *zone) {
    static const char *const presences[] = {"both", "added", "removed"};
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_site(json, zone->site);
    zoe_json_write_string(json, "kind", zoe_get_zone_kind_name(zone->kind));
    zoe_json_write_string(json, "presence", presences[zone->presence]);
    write_change(json, "self_ns", &zone->self_ns);
    zoe_json_write_double(json, "base_count", zone->calls_before);
    zoe_json_write_double(json, "new_count", zone->calls_after);
    zoe_json_end_object(json);
}

void zoe_json_write_comparison(zoe_json *json, const char *key, const zoe_comparison *comparison) {
    zoe_json_begin_object(json, key);
    zoe_json_write_bool(json, "regression", comparison->regression);
    if (comparison->rejection) {
        zoe_json_write_string(json, "refusal", comparison->rejection);
    }
    zoe_json_write_string(json, "per", comparison->per_frame ? "frame" : "run");
    write_side(json, "base", &comparison->before);
    write_side(json, "new", &comparison->after);
    zoe_json_begin_array(json, "machine_differences");
    for (size_t i = 0; i < comparison->differences.count; i++) {
        const zoe_machine_difference *difference = &comparison->differences.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "property", difference->property);
        zoe_json_write_string(json, "base", difference->first);
        zoe_json_write_string(json, "other", difference->other);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
    zoe_json_begin_object(json, "metrics");
    for (uint32_t i = 0; i < ZOE_DIFF_METRICS; i++) {
        if (comparison->has_metric[i]) {
            write_change(json, zoe_get_diff_metric_name(i), &comparison->metrics[i]);
        }
    }
    zoe_json_end_object(json);
    if (comparison->spike_cause) {
        zoe_json_begin_object(json, "spike_cause");
        zoe_json_write_string(json, "name", comparison->spike_cause->site.name);
        zoe_json_write_string(json, "kind", zoe_get_zone_kind_name(comparison->spike_cause->kind));
        zoe_json_end_object(json);
    }
    zoe_json_begin_array(json, "zones");
    for (size_t i = 0; i < comparison->zones.count; i++) {
        write_zone_change(json, &comparison->zones.items[i]);
    }
    zoe_json_end_array(json);
    zoe_json_end_object(json);
}
