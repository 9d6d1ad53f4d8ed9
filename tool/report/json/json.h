/* The results as JSON, for `--json` and the viewer alike. docs/report-json.md and docs/diff.md have
 * the schema. Each function writes one value under `key`. Timestamps are nanoseconds since the
 * start of the capture. */
#ifndef ZOE_TOOL_REPORT_JSON_JSON_H
#define ZOE_TOOL_REPORT_JSON_JSON_H

#include "tool/analysis/diff/compare.h"
#include "tool/analysis/frames/explain.h"
#include "tool/analysis/memory/allocations.h"
#include "tool/analysis/scan/processes.h"
#include "tool/analysis/stacks/functions.h"
#include "tool/analysis/sync/contention.h"
#include "tool/text/json.h"

/* Unlike the others, adds members to the open object: a zone's name, source location and wait. */
void zoe_json_write_site(zoe_json *json, zoe_site_info site);

/* Each process with its machine, facts, gaps, end reason and unfinished zones. */
void zoe_json_write_processes(zoe_json *json, const char *key, const zoe_scope *scope);

void zoe_json_write_frame(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_frame *frame);
void zoe_json_write_frame_stats(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_frame_summary *stats);

/* `frames` divides the time per frame, and may be 0. */
void zoe_json_write_zones(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_profile *profile, uint64_t frames);
void zoe_json_write_zone(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_zone_row *row, uint64_t frames);
/* The buckets that are in use: [{"ns", "count"}], ascending. */
void zoe_json_write_histogram(zoe_json *json, const char *key, const zoe_histogram *histogram);
/* `max_depth` is 0 for no limit. */
void zoe_json_write_tree(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_profile *profile, uint32_t max_depth);
void zoe_json_write_queues(zoe_json *json, const char *key, const zoe_profile *profile);

void zoe_json_write_plots(zoe_json *json, const char *key, const zoe_annotations *annotations);
void zoe_json_write_messages(zoe_json *json, const char *key, const zoe_scope *scope,
                             const zoe_message_row *messages, size_t count);
void zoe_json_write_diagnostics(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_annotations *annotations);

void zoe_json_write_waits(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_waits *waits);
void zoe_json_write_locks(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_contention *contention);
void zoe_json_write_jobs(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_contention *contention);

void zoe_json_write_pools(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_allocations *allocations);
void zoe_json_write_unfreed(zoe_json *json, const char *key, const zoe_scope *scope,
                            const zoe_allocations *allocations);
void zoe_json_write_samples(zoe_json *json, const char *key,
                            const zoe_sampled_functions *functions);

void zoe_json_write_explanation(zoe_json *json, const char *key, const zoe_scope *scope,
                                const zoe_explanation *explanation);
void zoe_json_write_spikes(zoe_json *json, const char *key, const zoe_scope *scope,
                           const zoe_spikes *spikes);

void zoe_json_write_comparison(zoe_json *json, const char *key, const zoe_comparison *comparison);

#endif
