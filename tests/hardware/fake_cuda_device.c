#include "cuda_device.h"

#include <stdio.h>
#include <zoe/zoe.h>

#include "tests/gpu/cuda/fake_cuda.h"

const char *cuda_device_find(workload_info *info) {
    snprintf(info->device_name, sizeof info->device_name, "none");
    snprintf(info->driver, sizeof info->driver, "fake CUPTI");
    info->is_software = true;
    info->sample = nullptr;
    return nullptr;
}

void cuda_device_launch(int64_t spin_ns) {
    fake_cuda_launch((fake_work){"spin", .stream = 7, .duration_ns = spin_ns});
}

void cuda_device_wait(void) {
    fake_cuda_synchronize();
}

int64_t cuda_device_measure_launch(int64_t spin_ns) {
    int64_t start_ns = zoe_now_ns();
    cuda_device_launch(spin_ns);
    cuda_device_wait();
    return zoe_now_ns() - start_ns;
}
