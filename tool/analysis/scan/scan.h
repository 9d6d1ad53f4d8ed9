/* Passes over the chunks of a scope, shared by the analyses. Corrupt chunks are skipped and counted
 * in the capture's integrity. A visitor returns false to stop the pass, which then fails. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_SCAN_H
#define ZOE_TOOL_ANALYSIS_SCAN_SCAN_H

#include "tool/analysis/scan/scope.h"

#define ZOE_SCAN_WORKERS 2

/* Visits each chunk once, with its zones loaded, in no order. Each worker has its own context. */
typedef struct zoe_zone_scan {
    bool (*visit)(void *context, const zoe_chunk_entry *entry, zoe_events *events);
    /* If not nullptr, the calling thread does this first, while the others begin on the chunks. */
    bool (*prelude)(void *context);
    bool undecoded;                   /* the visitor decodes the zones itself, and counts damage */
    void *contexts[ZOE_SCAN_WORKERS]; /* a later one may be nullptr, for fewer workers */
} zoe_zone_scan;

bool zoe_scan_zones(const zoe_scope *scope, const zoe_zone_scan *scan);

/* Checks every chunk of `capture`, so that its integrity also counts corruption that no analysis
 * read. */
void zoe_scan_for_damage(const zoe_capture *capture);

typedef struct zoe_record_context {
    uint32_t stream;
    const zoe_run *run;
    zoe_events *events; /* its zones are not loaded */
} zoe_record_context;

typedef bool zoe_record_visitor(void *context, const zoe_record_context *source,
                                const zoe_record *record);

/* Visits records in file order, on the calling thread. They come from all chunks that overlap the
 * scope, so the visitor must check their times and threads. */
typedef struct zoe_record_scan {
    uint64_t types; /* a ZOE_RECORD_BIT for each */
    zoe_record_visitor *visit;
    void *context;
} zoe_record_scan;

bool zoe_scan_records(const zoe_scope *scope, const zoe_record_scan *scan);
/* The same over the times of every GPU span that the scope may have. */
bool zoe_scan_gpu_records(const zoe_scope *scope, uint64_t types, zoe_record_visitor *visit,
                          void *context);

/* Visits each thread that has open zones at `time_ns`, with those zones, outermost first, as if
 * they all ended at `time_ns`. */
typedef bool zoe_open_zone_visitor(void *context, uint32_t stream, uint32_t thread,
                                   const zoe_zone *zones, size_t count);
bool zoe_scan_open_zones(const zoe_scope *scope, int64_t time_ns, zoe_open_zone_visitor *visit,
                         void *context);

/* Whether any stream has a record of `types`, a mask of ZOE_RECORD_BIT values. */
bool zoe_capture_has_any_records(const zoe_capture *capture, uint64_t types);

/* Reports to `scope->progress` that a pass has reached `time_ns`. False if it is cancelled. */
bool zoe_scan_report_progress(const zoe_scope *scope, int64_t time_ns);

/* A field of a record as the id of a definition, or 0 if it cannot be one. */
static inline uint32_t zoe_get_field_id(const zoe_record *record, unsigned field) {
    return record->fields[field] < ZOE_MAX_DEFINITIONS ? (uint32_t)record->fields[field] : 0;
}

static inline bool zoe_gpu_counts_by_frame(const zoe_scope *scope, uint32_t stream) {
    return scope->gpu_end_frame && stream == scope->stream;
}

static inline bool zoe_span_counts_by_frame(const zoe_scope *scope, uint32_t stream,
                                            const zoe_record *span) {
    return zoe_gpu_counts_by_frame(scope, stream) &&
           !(span->fields[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED);
}

static inline bool zoe_scope_has_gpu_frame(const zoe_scope *scope, uint64_t frame) {
    return frame >= scope->gpu_first_frame && frame < scope->gpu_end_frame;
}

/* By its frame or its end, whatever its queue. */
static inline bool zoe_scope_has_span(const zoe_scope *scope, uint32_t stream,
                                      const zoe_record *span) {
    if (!zoe_span_counts_by_frame(scope, stream, span)) {
        return zoe_scope_has_time(scope, zoe_get_field_ns(span, ZOE_SPAN_START_NS) +
                                             zoe_get_field_ns(span, ZOE_SPAN_DURATION_NS));
    }
    if (!scope->gpu_by_submit_time) {
        return zoe_scope_has_gpu_frame(scope, span->fields[ZOE_SPAN_FRAME]);
    }
    int64_t submit_ns = zoe_get_field_ns(span, ZOE_SPAN_SUBMIT_NS);
    return submit_ns > scope->submit_start_ns && submit_ns <= scope->submit_end_ns;
}

/* The same for a GPU_LOSS record. */
static inline bool zoe_scope_has_loss(const zoe_scope *scope, uint32_t stream,
                                      const zoe_record *loss) {
    uint64_t frame = loss->fields[ZOE_GPU_LOSS_FRAME];
    return frame && zoe_gpu_counts_by_frame(scope, stream) && !scope->gpu_by_submit_time
               ? zoe_scope_has_gpu_frame(scope, frame - 1)
               : zoe_scope_has_time(scope, loss->time_ns);
}

static inline uint64_t zoe_pack_u32_pair(uint32_t high, uint32_t low) {
    return high * (UINT64_C(1) << 32) | low;
}

#endif
