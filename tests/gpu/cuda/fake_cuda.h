/* A fake NVIDIA driver and CUPTI in one library, built on NVIDIA's headers. As those document, a
 * record is written at its launch, and a buffer completes only when all its records have finished.
 * Any misuse of CUPTI aborts. Work takes real time, and its timestamps are on CLOCK_REALTIME. */
#ifndef ZOE_TESTS_GPU_CUDA_FAKE_CUDA_H
#define ZOE_TESTS_GPU_CUDA_FAKE_CUDA_H

#include <stddef.h>
#include <stdint.h>

#define FAKE_CUDA_FOREVER_NS (INT64_C(3600) * 1000000000)

typedef struct fake_cuda_settings {
    uint32_t cupti_version; /* below 130000, records are shorter; below 27, a null buffer aborts */
    int subscribe_error;    /* a CUptiResult */
    int enable_error;       /* from enabling the second kind of activity */
    bool has_inner_ids;     /* the driver call inside a runtime call has an id of its own */
    bool returns_only_on_flush; /* only a flush returns buffers */
    bool defers_graph_records;  /* a graph's records are written only at the next synchronisation */
    int64_t skew_ns;            /* added to the timestamps of records */
} fake_cuda_settings;

/* Set it before the collector starts. */
extern fake_cuda_settings fake_cuda;

typedef struct fake_work {
    const char *kernel; /* its symbol; NULL for a copy or a fill */
    uint32_t stream;
    uint32_t device;
    int64_t duration_ns;
    uint32_t grid;
    uint32_t shared_bytes;
    uint64_t bytes;
    uint8_t copy_kind; /* a CUpti_ActivityMemcpyKind; 0 for a fill */
    bool is_untimed;   /* both timestamps are 0 */
    bool is_reversed;
    bool has_driver_fill; /* the driver first runs an internal fill, with the same id */
} fake_work;

/* cudaLaunchKernel, cudaMemcpyAsync or cudaMemsetAsync, each around its driver call. */
void fake_cuda_launch(fake_work work);
/* cuLaunchKernel alone. */
void fake_cuda_launch_by_driver(fake_work work);
/* A cudaLaunchKernel that returns an error. */
void fake_cuda_fail_launch(void);
void fake_cuda_launch_graph(const fake_work *nodes, size_t count);
/* Work that is launched from the device, so that no call has its correlation id. */
void fake_cuda_run_without_launch(fake_work work);
/* Between these two calls, launches are captured and do not run. */
void fake_cuda_begin_capture(void);
void fake_cuda_end_capture(void);
/* cudaDeviceSynchronize. It does not wait for work that takes FAKE_CUDA_FOREVER_NS. */
void fake_cuda_synchronize(void);
/* Loads CUDA_INJECTION64_PATH, as cuInit does. */
void fake_cuda_initialize(void);

uint64_t fake_cuda_count_cupti_calls(void);
bool fake_cuda_is_subscribed(void);
size_t fake_cuda_get_peak_buffer_count(void);

#endif
