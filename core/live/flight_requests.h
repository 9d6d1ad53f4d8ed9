/* The program's requests to the flight recorder. Any thread may call these. */
#ifndef ZOE_CORE_LIVE_FLIGHT_REQUESTS_H
#define ZOE_CORE_LIVE_FLIGHT_REQUESTS_H

#include <zoe/stats.h>

#define ZOE_NO_THRESHOLD INT64_MAX

/* Sets the threshold from `settings`, unless zoe_spike_threshold was called. */
void zoe_flight_requests_init(const zoe_options *settings);
/* Whether a threshold was ever set. */
bool zoe_flight_requests_have_threshold(void);
/* The spike threshold for a frame from `start_ns` to `end_ns`, or ZOE_NO_THRESHOLD. A frame is
 * checked well after its end, so this uses the rules that applied during it. `median_ns` is 0 while
 * unknown. */
int64_t zoe_flight_requests_get_threshold_ns(int64_t start_ns, int64_t end_ns, int64_t median_ns);
/* Dequeues a zoe_save_history request, or returns false. The caller frees `*path`, which may be
 * nullptr. */
[[nodiscard]] bool zoe_flight_requests_pop_save(char **path);

#endif
