/* Clocks. */
#ifndef ZOE_OS_CLOCK_H
#define ZOE_OS_CLOCK_H

#include <stdint.h>

#define ZOE_NS_PER_MS INT64_C(1000000)
#define ZOE_NS_PER_S INT64_C(1000000000)

/* The monotonic clock that all processes of a machine share. Captures use it throughout. */
int64_t zoe_os_get_time_ns(void);
/* Time since 1970. */
int64_t zoe_os_get_unix_time_ns(void);
void zoe_os_sleep(int64_t ns);

/* The name of the CPU's counter, or nullptr unless it has a constant rate and is synchronized
 * across cores. */
const char *zoe_os_get_counter_name(void);
uint64_t zoe_os_read_counter(void);

#endif
