#include "tests/environment/cmocka.h"

#include <zoe/cuda.h>

#include "cuda_device.h"

const char *workload_find_device(workload_info *info) {
    *info = (workload_info){"CUDA", .measures = {"spinning kernel", "CUDA events"},
                            .sample = "cuda_frames", .sample_span_count = 9};
    return cuda_device_find(info);
}

void workload_start(void) {
    assert_int_equal(zoe_cuda_start(nullptr), ZOE_OK);
}

void workload_run(uint32_t size, int64_t measured_ns[WORKLOAD_MEASURES]) {
    measured_ns[0] = size * INT64_C(1000000);
    measured_ns[1] = cuda_device_measure_launch(measured_ns[0]);
}

void workload_stop(void) {
    zoe_cuda_stop();
}
