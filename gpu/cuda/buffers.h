/* The buffers that CUPTI fills with records. Any thread may call these functions. */
#ifndef ZOE_CUDA_BUFFERS_H
#define ZOE_CUDA_BUFFERS_H

#include <stdatomic.h>

#include "gpu/cuda/library.h"

/* CUPTI holds a buffer until all its records have finished, which on a busy GPU is only once it is
 * full. Small buffers deliver a frame's spans before the frame is finalized. */
static constexpr size_t ZOE_CUDA_BUFFER_BYTES = 16384;

typedef struct zoe_cuda_buffer {
    struct zoe_cuda_buffer *next;
    struct zoe_cuda_buffer *previous;
    uint64_t serial; /* counts from 1 */
    int64_t completed_ns;
    size_t used_bytes;
    /* From malloc, since CUPTI completes a buffer to the tool that registered its callbacks
     * last, and that tool may pass it to free. */
    uint8_t *bytes;
} zoe_cuda_buffer;

/* Allows `limit` buffers at a time, and wakes the waiters of `wake_word` when `limit / 2` of them
 * are completed and unread. With a `limit` of 0, completed buffers are freed unread. A CUPTI that
 * crashes on a null buffer gets one even above `limit`. */
void zoe_cuda_buffers_set_limit(size_t limit, _Atomic uint32_t *wake_word);
/* The buffer count minus the limit. */
int64_t zoe_cuda_buffers_get_excess(void);
/* Call it after a forced flush: outstanding buffers below `serial` then belong to another tool. */
void zoe_cuda_buffers_disown_outstanding(uint64_t serial);
void zoe_cuda_buffers_reset_after_fork(void);

/* CUPTI's callbacks. A completed buffer that this module did not allocate is ignored. */
void CUPTIAPI zoe_cuda_on_buffer_requested(uint8_t **bytes, size_t *size, size_t *max_records);
void CUPTIAPI zoe_cuda_on_buffer_completed(CUcontext context, uint32_t stream, uint8_t *bytes,
                                           size_t size, size_t used_bytes);

/* The serial number of the next buffer. */
uint64_t zoe_cuda_buffers_get_next_serial(void);
/* Removes the completed buffers, and returns them as a list in order of completion. CUPTI holds no
 * buffer with a serial number below `*oldest_outstanding`. */
[[nodiscard]] zoe_cuda_buffer *zoe_cuda_buffers_pop_completed(uint64_t *oldest_outstanding);
void zoe_cuda_buffer_free(zoe_cuda_buffer *buffer);

#endif
