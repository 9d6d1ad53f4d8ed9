/* The sampler's thread, which finds threads to sample and records their snapshots. */
#ifndef ZOE_SAMPLING_SAMPLER_H
#define ZOE_SAMPLING_SAMPLER_H

#include <zoe/detail/api.h>

/* Waits up to 1 s for the pending snapshots to be symbolized and recorded. Any thread may call it.
 */
void zoe_sampler_flush(void);
/* Wakes the sampler's thread to scan for new threads, and does not wait for it. */
void zoe_sampler_request_thread_scan(void);
/* Writes a warning to the log and to the capture. */
ZOE_PRINTF(1, 2) void zoe_sampler_warn(const char *format, ...);

#endif
