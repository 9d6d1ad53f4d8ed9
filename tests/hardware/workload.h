/* Work for one API's GPU, timed both by its collector and by other means. */
#ifndef ZOE_TESTS_HARDWARE_WORKLOAD_H
#define ZOE_TESTS_HARDWARE_WORKLOAD_H

#include <stdint.h>

#define WORKLOAD_MEASURES 2

typedef struct workload_info {
    const char *api;
    char device_name[256];
    char driver[528];
    bool is_software;
    const char *measures[WORKLOAD_MEASURES]; /* NULL past the last */
    const char *sample;                      /* a program that uses the API, or NULL */
    uint32_t sample_span_count;              /* in each of its frames */
} workload_info;

/* Finds the first device. Returns NULL, or why there is none. */
const char *workload_find_device(workload_info *info);

/* These three run inside a recording. */
void workload_start(void);
/* Runs work that grows with `size` as one span, and waits for it. Sets `measured_ns` for each of
 * `measures`. */
void workload_run(uint32_t size, int64_t measured_ns[WORKLOAD_MEASURES]);
void workload_stop(void);

#endif
