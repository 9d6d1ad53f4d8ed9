/* Simulated time, and frames of known duration, for the tests on the fake driver. */
#ifndef ZOE_TESTS_GPU_VULKAN_SIMULATION_H
#define ZOE_TESTS_GPU_VULKAN_SIMULATION_H

#include "core/os/clock.h"
#include "fake_driver.h"
#include "tests/core/gpu/fake_clock.h"
#include "tests/support/support.h"

#define US INT64_C(1000)
#define MS ZOE_NS_PER_MS
#define SECOND ZOE_NS_PER_S

extern fake_counter simulated_counter;
/* The actual times of each fake_vk_record_work, in the order in which their batches end. */
extern fake_vk_work_times actual_times[20000];

/* For cmocka: a GPU whose clock is far from the CPU's, with calibrated timestamps. */
int start_simulation(void **state);
#define SIMULATED_TEST(test) cmocka_unit_test_setup(test, start_simulation)

/* Records and submits a zone named "work", without waiting. The buffer is freed with its pool. */
void submit_work(const fixture *gpu, uint32_t queue, int64_t ns);
/* Calls submit_work, advances the time by `frame_ns`, and marks a frame. */
void run_frame(const fixture *gpu, int64_t work_ns, int64_t frame_ns);
/* Checks that each span is within its error bound of `actual_times`. Returns the largest error. */
int64_t check_spans_and_get_max_error(const zoe_test_capture *capture);

#endif
