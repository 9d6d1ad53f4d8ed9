/* The launches that await activity records, by correlation id.
 *
 * CUPTI does not flag a launch's last record: a graph has many, and a captured launch has none. But
 * the records are in buffers that CUPTI requested before the launch returned, so the launch is
 * complete once those buffers are. */
#ifndef ZOE_CUDA_LAUNCHES_H
#define ZOE_CUDA_LAUNCHES_H

#include <zoe/gpu.h>

typedef enum zoe_cuda_work : uint8_t {
    ZOE_CUDA_NO_WORK,
    ZOE_CUDA_KERNEL, /* one kernel record, after any driver-internal copies */
    ZOE_CUDA_GRAPH,  /* a record for each node that runs */
    ZOE_CUDA_COPY,   /* any number of records; also a fill */
} zoe_cuda_work;

/* ---- For the launching thread ---- */

/* Begins a submit, and returns the launch's sequence number. */
[[nodiscard]] uint64_t zoe_cuda_launch_begin(uint32_t correlation, zoe_cuda_work work);
/* The records of launch `sequence` may also carry `correlation`, the id of a nested call. */
void zoe_cuda_launch_add_alias(uint64_t sequence, uint32_t correlation);
/* `may_be_empty`: the call failed, or may have been captured into a graph.
 * `was_suspended`: activity records may have been disabled during the call. */
void zoe_cuda_launch_end(uint64_t sequence, bool may_be_empty, bool was_suspended);

/* ---- For one collecting thread at a time ---- */

/* False if allocation fails. Launches are ignored until this call. `max_records` is the capacity of
 * all buffers together, which limits the number of retained launches. */
[[nodiscard]] bool zoe_cuda_launches_open(size_t max_records);
void zoe_cuda_launches_close(void);
void zoe_cuda_launches_reset_after_fork(void);

typedef enum zoe_cuda_match_kind {
    ZOE_CUDA_UNMATCHED,
    ZOE_CUDA_STALE, /* launched before the last stop, and counted as unfinished then */
    ZOE_CUDA_MATCHED,
    ZOE_CUDA_MATCHED_LAST, /* the caller ends the submit after it emits the span */
} zoe_cuda_match_kind;

typedef struct zoe_cuda_match {
    uint32_t correlation; /* input */
    bool is_kernel;       /* input */
    zoe_cuda_match_kind kind;
    zoe_gpu_submit submit;
} zoe_cuda_match;

void zoe_cuda_launches_match(zoe_cuda_match *matches, size_t count);

/* Marks the launches whose call has returned. Call it before the flush that precedes
 * zoe_cuda_launches_finalize. */
void zoe_cuda_launches_mark_returned(void);
/* Ends the marked launches that are complete. All buffers below `oldest_outstanding` must have been
 * read. `dropped_count` is the number of records that CUPTI dropped since the last call. With
 * `is_final`, it ends all launches. */
void zoe_cuda_launches_finalize(uint64_t oldest_outstanding, uint64_t dropped_count, bool is_final);

#endif
