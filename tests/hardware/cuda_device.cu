#include "cuda_device.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check_result(call, #call)

static void check_result(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        exit(1);
    }
}

/* Unlike clock64, it counts nanoseconds at any clock speed. */
__device__ static long long read_global_time_ns() {
    long long time_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
    return time_ns;
}

__global__ void spin(long long spin_ns) {
    for (long long start_ns = read_global_time_ns(); read_global_time_ns() - start_ns < spin_ns;) {
    }
}

const char *cuda_device_find(workload_info *info) {
    cudaDeviceProp properties;
    cudaError_t error = cudaGetDeviceProperties(&properties, 0);
    if (error != cudaSuccess) {
        return cudaGetErrorString(error);
    }
    int version = 0;
    CHECK(cudaDriverGetVersion(&version));
    char release[32] = "";
    if (FILE *file = fopen("/sys/module/nvidia/version", "r")) {
        (void)!fscanf(file, "%31s", release);
        fclose(file);
    }
    snprintf(info->device_name, sizeof info->device_name, "%s", properties.name);
    snprintf(info->driver, sizeof info->driver, "NVIDIA %s for CUDA %d.%d", release, version / 1000,
             version % 1000 / 10);
    return NULL;
}

void cuda_device_launch(int64_t spin_ns) {
    spin<<<1, 1>>>(spin_ns);
}

void cuda_device_wait(void) {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

int64_t cuda_device_measure_launch(int64_t spin_ns) {
    cudaEvent_t before, after;
    CHECK(cudaEventCreate(&before));
    CHECK(cudaEventCreate(&after));
    CHECK(cudaEventRecord(before));
    cuda_device_launch(spin_ns);
    CHECK(cudaEventRecord(after));
    cuda_device_wait();
    float elapsed_ms = 0;
    CHECK(cudaEventElapsedTime(&elapsed_ms, before, after));
    CHECK(cudaEventDestroy(before));
    CHECK(cudaEventDestroy(after));
    return static_cast<int64_t>(elapsed_ms * 1e6);
}
