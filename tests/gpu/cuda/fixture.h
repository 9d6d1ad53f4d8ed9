/* Records the CUDA collector against the fake CUPTI. */
#ifndef ZOE_TESTS_GPU_CUDA_FIXTURE_H
#define ZOE_TESTS_GPU_CUDA_FIXTURE_H

#include "tests/gpu/cuda/fake_cuda.h"
#include "tests/support/support.h"

#define US INT64_C(1000)

static const fake_work step_kernel = {"_Z4stepPf", .stream = 7, .duration_ns = 20 * US,
                                      .grid = 128};
static const fake_work endless_kernel = {"endless", .stream = 9,
                                         .duration_ns = FAKE_CUDA_FOREVER_NS};

void start_collector(void);

/* Runs `body` in a forked child, and asserts that its capture is complete and that every submit has
 * ended. A `cupti_version` of 0 means 130001. */
zoe_test_capture *record_with_settings(fake_cuda_settings settings, void (*body)(void *));
#define RECORD(body, ...) record_with_settings((fake_cuda_settings){__VA_ARGS__}, body)

#endif
