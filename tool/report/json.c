/* The JSON report. docs/report-json.md has the schema. */
#include "tool/report/json/json.h"

#include "tool/report/sections.h"

constexpr int SCHEMA_VERSION = 1;

static void write_budgets(const zoe_report *report, zoe_json *json) {
    zoe_json_begin_array(json, "zone_budgets");
    for (size_t i = 0; i < report->budgets.count; i++) {
        const zoe_zone_budget *budget = &report->budgets.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", budget->name);
        zoe_json_write_string(json, "kind", zoe_get_zone_kind_name(budget->kind));
        zoe_json_write_string(json, "per", budget->per_frame ? "frame" : "call");
        zoe_json_write_int(json, "budget_ns", budget->limit_ns);
        zoe_json_write_uint(json, "checked", budget->checked);
        zoe_json_write_uint(json, "over_budget", budget->over);
        zoe_json_write_int(json, "max_ns", budget->worst_ns);
        zoe_json_write_uint(json, "worst_frame", budget->worst_frame);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
    zoe_json_write_bool(json, "budget_broken", zoe_report_exceeds_budget(report));
}

static void write_annotations(const zoe_report *report, zoe_json *json) {
    const zoe_annotations *annotations = &report->annotations;
    zoe_json_write_double(json, "fill_factor",
                          zoe_compute_fill_factor(&report->scope, annotations));
    zoe_json_write_plots(json, "plots", annotations);
    zoe_json_begin_object(json, "message_counts");
    for (uint32_t level = 0; level < ZOE_LEVEL_COUNT; level++) {
        zoe_json_write_uint(json, zoe_get_level_name(level), annotations->message_counts[level]);
    }
    zoe_json_end_object(json);
    zoe_json_write_messages(json, "messages", &report->scope, annotations->messages.items,
                            annotations->messages.count);
    zoe_json_write_diagnostics(json, "mistakes", &report->scope, annotations);
}

void zoe_report_write_json(const zoe_report *report, zoe_json *json) {
    const zoe_scope *scope = &report->scope;
    zoe_capture_integrity integrity = zoe_capture_get_integrity(scope->capture);
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_uint(json, "schema", SCHEMA_VERSION);
    zoe_json_write_bool(json, "complete", integrity.complete);
    zoe_json_write_uint(json, "lost_events", integrity.lost_events);
    zoe_json_write_bool(json, "cut", integrity.is_truncated);
    zoe_json_write_uint(json, "damaged_chunks", integrity.damaged_chunks);
    zoe_json_write_int(json, "from_ns",
                       zoe_scope_get_covered_start_ns(scope) - scope->capture->start_ns);
    zoe_json_write_int(json, "until_ns",
                       zoe_scope_get_covered_end_ns(scope) - scope->capture->start_ns);
    zoe_json_write_processes(json, "processes", scope);
    zoe_json_write_frame_stats(json, "frames", scope, &report->frames);
    zoe_json_write_spikes(json, "spikes", scope, &report->spikes);
    zoe_json_write_zones(json, "zones", scope, &report->profile, report->frames.count);
    zoe_json_write_tree(json, "tree", scope, &report->profile, report->options.depth);
    zoe_json_write_bool(json, "tree_cut", report->profile.is_tree_truncated);
    zoe_json_write_queues(json, "gpu_queues", &report->profile);
    zoe_json_write_locks(json, "locks", scope, &report->contention);
    zoe_json_write_jobs(json, "jobs", scope, &report->contention);
    zoe_json_write_pools(json, "pools", scope, &report->allocations);
    zoe_json_write_unfreed(json, "never_freed", scope, &report->allocations);
    zoe_json_write_samples(json, "samples", &report->functions);
    write_annotations(report, json);
    write_budgets(report, json);
    zoe_json_end_object(json);
}
