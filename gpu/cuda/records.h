/* Converts CUPTI's activity records to spans. One thread at a time may use it. */
#ifndef ZOE_CUDA_RECORDS_H
#define ZOE_CUDA_RECORDS_H

#include <zoe/gpu.h>

#include "core/base/map.h"
#include "gpu/cuda/buffers.h"

/* To initialize it, zero it and set `clock`. */
typedef struct zoe_cuda_records {
    zoe_gpu_clock clock;
    uint64_t last_stream_key;
    zoe_gpu_track last_track;
    bool is_last_track_shared;
    uint64_t buffer_serial; /* of the buffer that is being read */
    zoe_map tracks;         /* by context and stream */
    zoe_map kernels;        /* by the address of the name */
    zoe_site copy_sites[CUPTI_ACTIVITY_MEMCPY_KIND_PTOP + 1];
    zoe_site fill_site;
} zoe_cuda_records;

/* `is_forced`: the buffer came from a forced flush, so its records may be unfinished. */
void zoe_cuda_records_read(zoe_cuda_records *records, zoe_cuda_buffer *buffer, bool is_forced);
void zoe_cuda_records_free(zoe_cuda_records *records);

#endif
