/* The operations that need a CUDA device, implemented by cuda_device.cu or fake_cuda_device.c. */
#ifndef ZOE_TESTS_HARDWARE_CUDA_DEVICE_H
#define ZOE_TESTS_HARDWARE_CUDA_DEVICE_H

#include "workload.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets `info->device_name` and `info->driver`. Returns NULL, or the reason why there is no
 * device. */
const char *cuda_device_find(workload_info *info);
/* Launches a kernel that spins for `spin_ns`. */
void cuda_device_launch(int64_t spin_ns);
void cuda_device_wait(void);
/* Launches and waits. Returns the nanoseconds between CUDA events around the launch. */
int64_t cuda_device_measure_launch(int64_t spin_ns);

#ifdef __cplusplus
}
#endif

#endif
