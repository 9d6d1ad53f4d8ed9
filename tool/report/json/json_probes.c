/* Allocations and sampled functions as JSON. */
#include "tool/report/json/json.h"

static void write_blocks(zoe_json *json, const char *key, zoe_allocation_totals blocks) {
    zoe_json_begin_object(json, key);
    zoe_json_write_uint(json, "count", blocks.count);
    zoe_json_write_uint(json, "bytes", blocks.bytes);
    zoe_json_end_object(json);
}

void zoe_json_write_pools(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_allocations *allocations) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < allocations->pools.count; i++) {
        const zoe_pool_row *pool = &allocations->pools.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", pool->name);
        zoe_json_write_uint(json, "pid", zoe_scope_get_stream(scope, pool->stream)->process.pid);
        write_blocks(json, "allocated", pool->allocated);
        write_blocks(json, "never_freed", pool->never_freed);
        zoe_json_write_uint(json, "peak_bytes", pool->peak_bytes);
        zoe_json_write_int(json, "peak_ns", ZOE_MAX(pool->peak_ns - scope->capture->start_ns, 0));
        zoe_json_write_uint(json, "frames", pool->frames);
        write_blocks(json, "in_frames", pool->in_frames);
        write_blocks(json, "busiest", pool->busiest);
        zoe_json_write_uint(json, "busiest_frame", pool->busiest_frame);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_unfreed(zoe_json *json, const char *key, const zoe_scope *scope,
                            const zoe_allocations *allocations) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < allocations->unfreed.count; i++) {
        const zoe_unfreed_row *row = &allocations->unfreed.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_site(json, zoe_scope_get_site(scope, row->stream, row->site));
        zoe_json_write_string(json, "pool", row->pool);
        zoe_json_write_uint(json, "pid", zoe_scope_get_stream(scope, row->stream)->process.pid);
        write_blocks(json, "blocks", row->blocks);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_samples(zoe_json *json, const char *key,
                            const zoe_sampled_functions *functions) {
    zoe_json_begin_object(json, key);
    zoe_json_write_uint(json, "count", functions->samples);
    zoe_json_write_int(json, "cpu_ns", functions->cpu_ns);
    zoe_json_write_int(json, "outside_zones_ns", functions->outside_zones_ns);
    zoe_json_begin_array(json, "functions");
    for (size_t i = 0; i < functions->rows.count; i++) {
        const zoe_function_row *row = &functions->rows.items[i];
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", row->name);
        zoe_json_write_string(json, "module", row->module);
        zoe_json_write_string(json, "file", row->file);
        zoe_json_write_uint(json, "line", row->line);
        zoe_json_write_int(json, "self_ns", row->self_ns);
        zoe_json_write_int(json, "total_ns", row->total_ns);
        zoe_json_write_string(json, "caller", row->caller);
        zoe_json_write_string(json, "zone", row->zone);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
    zoe_json_end_object(json);
}
