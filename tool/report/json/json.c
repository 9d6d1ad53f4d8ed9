#include "tool/report/json/json.h"

#include <math.h>

#include <zoe/zoe.h>

static void write_timestamp(zoe_json *json, const char *key, const zoe_scope *scope,
                            int64_t time_ns) {
    zoe_json_write_int(json, key, time_ns - scope->capture->start_ns);
}

static void write_wait(zoe_json *json, uint32_t wait) {
    static const char *const waits[] = {nullptr, "pacing", "gpu", "work"};
    zoe_json_write_string(json, "wait", waits[ZOE_MIN(wait, ZOE_WAIT_WORK)]);
}

void zoe_json_write_site(zoe_json *json, zoe_site_info site) {
    zoe_json_write_string(json, "name", site.name);
    zoe_json_write_string(json, "function", site.function);
    zoe_json_write_string(json, "file", site.file);
    zoe_json_write_uint(json, "line", site.line);
    write_wait(json, site.wait);
}

static void write_facts(zoe_json *json, const zoe_capture_stream *stream) {
    zoe_facts facts;
    json->failed |= !zoe_list_facts(stream, &facts);
    zoe_json_begin_object(json, "facts");
    for (size_t i = 0; i < facts.count; i++) {
        zoe_json_write_string(json, facts.items[i].key, facts.items[i].value);
    }
    zoe_json_end_object(json);
    zoe_array_free(&facts);
}

static void write_gaps(zoe_json *json, const zoe_scope *scope, const zoe_capture_stream *stream) {
    static const char *const kinds[] = {"lost", "skipped", "earlier"};
    zoe_json_begin_array(json, "gaps");
    for (size_t i = 0; i < stream->gaps.count; i++) {
        const zoe_gap *gap = &stream->gaps.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "kind", kinds[ZOE_MIN(gap->kind, ZOE_GAP_EARLIER)]);
        zoe_json_write_uint(json, "events", gap->events);
        write_timestamp(json, "from_ns", scope, gap->from_ns);
        write_timestamp(json, "until_ns", scope, gap->until_ns);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

static void write_open_zones(zoe_json *json, const zoe_scope *scope,
                             const zoe_capture_stream *stream) {
    zoe_json_begin_array(json, "open_zones");
    for (size_t i = 0; i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        for (size_t depth = 0; depth < thread->open.count; depth++) {
            const zoe_open_zone *zone = &thread->open.items[depth];
            zoe_json_begin_object(json, nullptr);
            zoe_json_write_site(json, zoe_dictionary_get_site(&stream->dictionary, zone->site));
            zoe_json_write_string(json, "thread", zoe_get_thread_name(stream, thread->thread));
            zoe_json_write_uint(json, "thread_id", thread->os_thread);
            zoe_json_write_uint(json, "depth", depth);
            write_timestamp(json, "start_ns", scope, zone->start_ns);
            zoe_json_end_object(json);
        }
    }
    zoe_json_end_array(json);
}

void zoe_json_write_processes(zoe_json *json, const char *key, const zoe_scope *scope) {
    zoe_json_begin_array(json, key);
    for (uint32_t i = 0; i < scope->capture->streams.count; i++) {
        const zoe_capture_stream *stream = zoe_scope_get_stream(scope, i);
        const zoe_process *process = &stream->process;
        if (!zoe_scope_lists_process(scope, i)) {
            continue;
        }
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_uint(json, "stream", i);
        zoe_json_write_string(json, "program", process->program);
        zoe_json_write_uint(json, "pid", process->pid);
        zoe_json_write_uint(json, "parent_pid", process->parent_pid);
        zoe_json_write_string(json, "build", process->build);
        zoe_json_write_string(json, "host", process->host);
        zoe_json_write_string(json, "system", process->system);
        zoe_json_write_string(json, "cpu", process->cpu);
        zoe_json_write_uint(json, "cores", process->cores);
        zoe_json_write_string(json, "clock", process->clock);
        write_facts(json, stream);
        write_timestamp(json, "start_ns", scope, stream->start_ns);
        write_timestamp(json, "end_ns", scope, stream->end_ns);
        zoe_json_write_uint(json, "threads", zoe_count_threads(stream));
        zoe_json_write_uint(json, "events", stream->events);
        zoe_json_write_uint(json, "lost_events", stream->lost_events);
        write_gaps(json, scope, stream);
        zoe_json_write_string(json, "ending", zoe_get_end_reason_name(stream));
        zoe_json_write_uint(json, "ending_code", stream->ended ? stream->end.code : 0);
        write_open_zones(json, scope, stream);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_frame(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_frame *frame) {
    zoe_json_begin_object(json, key);
    zoe_json_write_uint(json, "number", frame->number);
    write_timestamp(json, "start_ns", scope, frame->start_ns);
    zoe_json_write_int(json, "time_ns", zoe_frame_get_time_ns(frame));
    zoe_json_write_int(json, "cpu_ns", zoe_frame_get_cpu_ns(frame));
    zoe_json_write_int(json, "gpu_busy_ns", frame->gpu_busy_ns);
    zoe_json_write_int(json, "gpu_extent_ns", zoe_frame_get_gpu_extent_ns(frame));
    zoe_json_write_int(json, "queue_delay_ns", frame->queue_delay_ns);
    zoe_json_write_int(json, "latency_ns", zoe_frame_get_latency_ns(frame));
    zoe_json_write_string(json, "verdict", zoe_get_bound_name(frame->verdict));
    zoe_json_write_bool(json, "incomplete", frame->flags & ZOE_FRAME_INCOMPLETE);
    zoe_json_end_object(json);
}

static void write_summary(zoe_json *json, const zoe_time_summary *summary) {
    zoe_json_write_int(json, "min_ns", summary->min_ns);
    zoe_json_write_int(json, "mean_ns", summary->mean_ns);
    zoe_json_write_int(json, "p50_ns", summary->p50_ns);
    zoe_json_write_int(json, "p90_ns", summary->p90_ns);
    zoe_json_write_int(json, "p95_ns", summary->p95_ns);
    zoe_json_write_int(json, "p99_ns", summary->p99_ns);
    zoe_json_write_int(json, "p999_ns", summary->p999_ns);
    zoe_json_write_int(json, "max_ns", summary->max_ns);
    zoe_json_write_int(json, "low_1_ns", summary->low_1_ns);
    zoe_json_write_int(json, "low_01_ns", summary->low_01_ns);
}

void zoe_json_write_frame_stats(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_frame_summary *stats) {
    static const char *const metric_keys[ZOE_FRAME_METRICS] = {
        nullptr, "cpu", "gpu_busy", "gpu_extent", "queue_delay", "latency"};
    zoe_json_begin_object(json, key);
    zoe_json_write_string(json, "set", stats->set);
    zoe_json_write_uint(json, "count", stats->count);
    zoe_json_write_uint(json, "timed", stats->metrics[ZOE_FRAME_METRIC_TIME].count);
    zoe_json_write_uint(json, "first", stats->first_number);
    zoe_json_write_uint(json, "last", stats->last_number);
    write_summary(json, &stats->metrics[ZOE_FRAME_METRIC_TIME]);
    for (size_t i = ZOE_FRAME_METRIC_CPU; i < ZOE_FRAME_METRICS; i++) {
        zoe_json_begin_object(json, metric_keys[i]);
        zoe_json_write_uint(json, "count", stats->metrics[i].count);
        write_summary(json, &stats->metrics[i]);
        zoe_json_end_object(json);
    }
    zoe_json_begin_object(json, "verdicts");
    for (uint32_t i = 0; i < ZOE_BOUNDS; i++) {
        zoe_json_write_uint(json, zoe_get_bound_name(i), stats->verdicts[i]);
    }
    zoe_json_end_object(json);
    zoe_json_write_uint(json, "hitches", stats->hitches);
    zoe_json_write_uint(json, "incomplete", stats->incomplete);
    zoe_json_write_int(json, "budget_ns", stats->budget_ns);
    zoe_json_write_uint(json, "over_budget", stats->over_budget);
    zoe_json_begin_array(json, "graph_ns");
    for (size_t i = 0; i < stats->graph_count; i++) {
        zoe_json_write_int(json, nullptr, stats->graph_ns[i]);
    }
    zoe_json_end_array(json);
    zoe_json_begin_array(json, "worst");
    for (size_t i = 0; i < stats->worst_count; i++) {
        zoe_json_write_frame(json, nullptr, scope, &stats->worst[i]);
    }
    zoe_json_end_array(json);
    zoe_json_end_object(json);
}

static void write_totals(zoe_json *json, const zoe_totals *totals) {
    zoe_json_write_uint(json, "count", totals->count);
    zoe_json_write_int(json, "total_ns", totals->total_ns);
    zoe_json_write_int(json, "self_ns", totals->self_ns);
    zoe_json_write_int(json, "suspended_ns", totals->suspended_ns);
    zoe_json_write_uint(json, "open", totals->open);
    zoe_json_write_uint(json, "allocations", totals->allocations);
    zoe_json_write_uint(json, "allocated_bytes", totals->allocated_bytes);
}

static void write_percentile(zoe_json *json, const char *key, const zoe_histogram *times,
                             unsigned per_mille) {
    if (times->buckets) {
        zoe_json_write_int(json, key, zoe_histogram_get_percentile(times, per_mille));
    } else {
        zoe_json_write_null(json, key);
    }
}

void zoe_json_write_zone(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_zone_row *row, uint64_t frames) {
    zoe_json_begin_object(json, key);
    zoe_json_write_site(json, zoe_row_get_site(scope->capture, row));
    zoe_json_write_string(json, "kind", zoe_get_zone_kind_name(row->kind));
    write_totals(json, &row->totals);
    zoe_json_write_uint(json, "self_per_frame_ns",
                        frames ? (uint64_t)row->totals.self_ns / frames : 0);
    zoe_json_write_int(json, "min_ns", row->times.min);
    zoe_json_write_int(json, "mean_ns", zoe_row_get_mean_ns(row));
    write_percentile(json, "p50_ns", &row->times, 500);
    write_percentile(json, "p90_ns", &row->times, 900);
    write_percentile(json, "p99_ns", &row->times, 990);
    zoe_json_write_int(json, "max_ns", row->times.max);
    zoe_json_begin_object(json, "worst");
    write_timestamp(json, "start_ns", scope,
                    row->totals.count ? row->worst.start_ns : scope->capture->start_ns);
    zoe_json_write_uint(json, "stream", row->worst.stream);
    zoe_json_write_uint(json, "lane", row->worst.track);
    zoe_json_end_object(json);
    zoe_json_end_object(json);
}

void zoe_json_write_zones(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_profile *profile, uint64_t frames) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < profile->rows.count; i++) {
        zoe_json_write_zone(json, nullptr, scope, &profile->rows.items[i], frames);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_histogram(zoe_json *json, const char *key, const zoe_histogram *histogram) {
    zoe_json_begin_array(json, key);
    for (uint32_t i = 0; i < histogram->size; i++) {
        if (histogram->buckets[i]) {
            zoe_json_begin_object(json, nullptr);
            zoe_json_write_int(json, "ns", zoe_histogram_get_bucket_value(histogram, i));
            zoe_json_write_uint(json, "count", histogram->buckets[i]);
            zoe_json_end_object(json);
        }
    }
    zoe_json_end_array(json);
}

void zoe_json_write_tree(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_profile *profile, uint32_t max_depth) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < profile->groups.count; i++) {
        const zoe_track_group *group = &profile->groups.items[i];
        const zoe_tree_node *root = &profile->nodes.items[group->node];
        if (!root->first_child) {
            continue;
        }
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", group->name);
        zoe_json_write_string(json, "kind", zoe_get_zone_kind_name(group->kind));
        zoe_json_write_uint(json, "stream", group->stream);
        zoe_json_write_uint(json, "pid", zoe_scope_get_stream(scope, group->stream)->process.pid);
        zoe_json_write_uint(json, "threads", group->threads);
        zoe_json_write_int(json, "wall_ns", group->wall_ns);
        zoe_json_write_int(json, "measured_ns", root->totals.total_ns);
        zoe_json_begin_array(json, "nodes");
        for (uint32_t id = root->first_child; id;) {
            const zoe_tree_node *node = &profile->nodes.items[id];
            zoe_json_begin_object(json, nullptr);
            zoe_json_write_string(json, "name", node->name);
            zoe_json_write_uint(json, "depth", node->depth - 1u);
            write_wait(json, zoe_scope_get_site(scope, group->stream, node->site).wait);
            write_totals(json, &node->totals);
            zoe_json_end_object(json);
            id = zoe_tree_get_next(profile, id, node->depth != max_depth);
        }
        zoe_json_end_array(json);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_queues(zoe_json *json, const char *key, const zoe_profile *profile) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < profile->queues.count; i++) {
        const zoe_queue_row *queue = &profile->queues.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", queue->name);
        zoe_json_write_string(json, "api", queue->api);
        zoe_json_write_string(json, "device", queue->device);
        zoe_json_write_uint(json, "stream", queue->stream);
        zoe_json_write_uint(json, "spans", queue->spans);
        zoe_json_write_int(json, "max_error_ns", queue->max_error_ns);
        zoe_json_write_uint(json, "mean_error_ns",
                            (uint64_t)queue->total_error_ns / ZOE_MAX(queue->spans, 1));
        zoe_json_write_uint(json, "reanchored", queue->reanchored);
        zoe_json_write_uint(json, "disjoint", queue->disjoint);
        zoe_json_write_uint(json, "unmatched", queue->unmatched);
        zoe_json_write_uint(json, "dropped", queue->dropped);
        zoe_json_write_uint(json, "invalid", queue->invalid);
        zoe_json_write_uint(json, "unfinished", queue->unfinished);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

static void write_plot_value(zoe_json *json, const char *key, const zoe_plot_row *plot,
                             zoe_plot_value value) {
    if (!plot->count) {
        zoe_json_write_null(json, key);
    } else if (plot->integers) {
        zoe_json_write_int(json, key, value.integer);
    } else {
        zoe_json_write_double(json, key, value.real);
    }
}

void zoe_json_write_plots(zoe_json *json, const char *key, const zoe_annotations *annotations) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < annotations->plots.count; i++) {
        const zoe_plot_row *plot = &annotations->plots.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", plot->name);
        zoe_json_write_string(json, "unit", plot->unit);
        zoe_json_write_uint(json, "stream", plot->stream);
        zoe_json_write_uint(json, "count", plot->count);
        zoe_json_write_uint(json, "not_finite", plot->not_finite);
        write_plot_value(json, "min", plot, plot->min);
        zoe_json_write_double(json, "mean", plot->count ? plot->mean : NAN);
        write_plot_value(json, "max", plot, plot->max);
        write_plot_value(json, "last", plot, plot->last);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_messages(zoe_json *json, const char *key, const zoe_scope *scope,
                             const zoe_message_row *messages, size_t count) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < count; i++) {
        const zoe_message_row *message = &messages[i];
        zoe_json_begin_object(json, nullptr);
        write_timestamp(json, "time_ns", scope, message->time_ns);
        zoe_json_write_string(json, "level", zoe_get_level_name(message->level));
        zoe_json_write_string(
            json, "thread",
            zoe_get_thread_name(zoe_scope_get_stream(scope, message->stream), message->thread));
        zoe_json_write_text(json, "text", zoe_slice_from_text(message->text, message->length));
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_diagnostics(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_annotations *annotations) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < annotations->diagnostics.count; i++) {
        const zoe_diagnostic_row *diagnostic = &annotations->diagnostics.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "kind", zoe_get_diagnostic_name(diagnostic->kind));
        zoe_json_write_site(json, diagnostic->site);
        zoe_json_write_string(json, "text", diagnostic->text);
        zoe_json_write_uint(json, "count", diagnostic->count);
        write_timestamp(json, "first_ns", scope, diagnostic->first_ns);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}
