/* The CUDA collector's activity buffers: their limit, and their ownership. */
#include "tests/gpu/cuda/fixture.h"

#include <cupti_activity.h>
#include <pthread.h>
#include <string.h>
#include <zoe/cuda.h>

#define LAUNCHES_PER_THREAD 8000
#define LAUNCH_THREAD_COUNT 4

static void *run_launch_thread(void *unused) {
    (void)unused;
    for (int i = 0; i < LAUNCHES_PER_THREAD; i++) {
        fake_cuda_launch((fake_work){"tiny", .stream = 7, .duration_ns = 1});
    }
    return nullptr;
}

static void launch_from_threads(void *unused) {
    (void)unused;
    assert_int_equal(zoe_cuda_start(&(zoe_cuda_options){.buffer_kib = 32}), ZOE_OK);
    pthread_t threads[LAUNCH_THREAD_COUNT];
    for (int i = 0; i < LAUNCH_THREAD_COUNT; i++) {
        assert_int_equal(pthread_create(&threads[i], nullptr, run_launch_thread, nullptr), 0);
    }
    for (int i = 0; i < LAUNCH_THREAD_COUNT; i++) {
        pthread_join(threads[i], nullptr);
    }
    /* A CUPTI that needs a non-null buffer gets one above the limit, which suspends its records. */
    assert_in_range(fake_cuda_get_peak_buffer_count(), 1, fake_cuda.cupti_version < 27 ? 3 : 2);
    zoe_cuda_collect();
    fake_cuda_launch(step_kernel);
    fake_cuda_synchronize();
}

static void recorded_and_dropped_add_up_to_launched(void **state) {
    (void)state;
    static const fake_cuda_settings cases[] = {
        {130001}, {27, .returns_only_on_flush = true}, {26, .returns_only_on_flush = true}, {22}};
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_test_capture *capture = record_with_settings(cases[i], launch_from_threads);
        uint64_t dropped = capture->gpu_losses[ZOE_GPU_LOSS_DROPPED];
        assert_true(dropped > 0 || !cases[i].returns_only_on_flush);
        assert_int_equal(capture->gpu_losses[0], dropped);
        assert_int_equal(zoe_test_count_spans(capture, "tiny") + dropped,
                         LAUNCHES_PER_THREAD * LAUNCH_THREAD_COUNT);
        assert_int_equal(zoe_test_count_spans(capture, "step"), 1);
        zoe_test_free(capture);
    }
}

#define DROPPED_COPY_COUNT 70000

static void fill_buffers_with_unfinished_work(void *unused) {
    (void)unused;
    assert_int_equal(zoe_cuda_start(&(zoe_cuda_options){.buffer_kib = 32}), ZOE_OK);
    for (int i = 0; i < 1000; i++) {
        fake_cuda_launch(endless_kernel);
    }
    for (int i = 0; i < DROPPED_COPY_COUNT; i++) {
        fake_cuda_launch((fake_work){.stream = 7, .duration_ns = 1, .bytes = 4});
    }
    assert_int_equal(fake_cuda_get_peak_buffer_count(), 3);
}

static void an_old_cupti_stays_within_the_buffer_limit(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(fill_buffers_with_unfinished_work, .cupti_version = 26);
    assert_int_equal(capture->spans.count, 0);
    assert_int_equal(capture->gpu_losses[0], 1000 + DROPPED_COPY_COUNT);
    /* Two full buffers of 16 KiB, and the one record that requested a third. */
    size_t buffered_count = 2 * (16384 / sizeof(CUpti_ActivityKernel9)) + 1;
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], buffered_count);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED],
                     1000 + DROPPED_COPY_COUNT - buffered_count);
    zoe_test_free(capture);
}

static void launch_many_kernels(void) {
    for (int i = 0; i < 1000; i++) {
        fake_cuda_launch((fake_work){"tiny", .stream = 7, .duration_ns = 1});
    }
}

static void launch_after_the_collectors_exit_handler(void *unused) {
    (void)unused;
    assert_int_equal(atexit(launch_many_kernels), 0);
    start_collector();
    fake_cuda_launch((fake_work){"quick", .stream = 7, .duration_ns = 1});
    exit(0);
}

static void an_old_cupti_gets_buffers_during_exit(void **state) {
    (void)state;
    zoe_test_capture *capture =
        RECORD(launch_after_the_collectors_exit_handler, .cupti_version = 26);
    assert_int_equal(capture->spans.count, 1);
    zoe_test_free(capture);
}

#define FOREIGN_BUFFER_BYTES 4096
#define GUARD_BYTES 256
#define GUARD_VALUE 0x5a

static struct {
    alignas(8) uint8_t guard[GUARD_BYTES];
    uint8_t bytes[FOREIGN_BUFFER_BYTES];
} foreign_buffer;
static size_t freed_buffer_count;

static void provide_foreign_buffer(uint8_t **bytes, size_t *size, size_t *max_records) {
    *bytes = foreign_buffer.bytes;
    *size = sizeof foreign_buffer.bytes;
    *max_records = 0;
}

/* Like NVIDIA's samples, it frees any buffer that CUPTI completes. */
static void free_any_buffer(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                            size_t used) {
    (void)context, (void)stream, (void)size, (void)used;
    if (bytes != foreign_buffer.bytes) {
        free(bytes);
        freed_buffer_count++;
    }
}

/* The other tool registers while a buffer of the collector's is outstanding, and the collector
 * restarts while one of the other tool's is. */
static void share_cupti_with_another_tool(void *unused) {
    (void)unused;
    memset(foreign_buffer.guard, GUARD_VALUE, GUARD_BYTES);
    start_collector();
    fake_cuda_launch(endless_kernel);
    assert_int_equal(cuptiActivityRegisterCallbacks(provide_foreign_buffer, free_any_buffer), 0);
    zoe_cuda_stop();
    assert_int_equal(freed_buffer_count, 1);

    assert_int_equal(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), 0);
    fake_cuda_launch((fake_work){"foreign", .stream = 7, .duration_ns = 1});
    start_collector();
    zoe_cuda_collect();
    fake_cuda_launch(step_kernel);
    fake_cuda_synchronize();
    zoe_cuda_stop();
    for (size_t i = 0; i < GUARD_BYTES; i++) {
        assert_int_equal(foreign_buffer.guard[i], GUARD_VALUE);
    }
}

static void buffers_shared_with_another_tool_corrupt_no_memory(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(share_cupti_with_another_tool, 0);
    assert_int_equal(capture->spans.count, 1);
    assert_string_equal(capture->spans.items[0].name, "step");
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 1);
    zoe_test_free(capture);
}

/* Its blocks are offset from those of malloc, so that passing one to the wrong function crashes. */
constexpr size_t BLOCK_OFFSET = 64;

static void *reallocate_offset_block(void *block, size_t size, void *) {
    char *start = realloc(block ? (char *)block - BLOCK_OFFSET : nullptr, BLOCK_OFFSET + size);
    assert_non_null(start);
    return (char *)memset(start, GUARD_VALUE, BLOCK_OFFSET) + BLOCK_OFFSET;
}

static void *allocate_offset_block(size_t size, void *context) {
    return reallocate_offset_block(nullptr, size, context);
}

static void deallocate_offset_block(void *block, void *) {
    assert_int_equal(((uint8_t *)block)[-(int)BLOCK_OFFSET], GUARD_VALUE);
    free((char *)block - BLOCK_OFFSET);
}

static void share_cupti_with_host_allocator(void) {
    zoe_options options = {
        .allocator = {allocate_offset_block, reallocate_offset_block, deallocate_offset_block}};
    assert_int_equal(zoe_start(&options), ZOE_OK);
    share_cupti_with_another_tool(nullptr);
}

/* The other tool frees a buffer, and the collector frees a demangled kernel name. It runs in a
 * new program, since a forked child inherits an allocator that is already fixed. */
static void host_allocator_gets_only_its_own_blocks(void **) {
    zoe_test_capture *capture =
        zoe_test_record_program((const char *[]){"/proc/self/exe", "allocator", nullptr}, nullptr);
    assert_int_equal(zoe_test_count_spans(capture, "step"), 1);
    zoe_test_free(capture);
}

int main(int argument_count, char **) {
    if (argument_count > 1) {
        share_cupti_with_host_allocator();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recorded_and_dropped_add_up_to_launched),
        cmocka_unit_test(an_old_cupti_stays_within_the_buffer_limit),
        cmocka_unit_test(an_old_cupti_gets_buffers_during_exit),
        cmocka_unit_test(buffers_shared_with_another_tool_corrupt_no_memory),
        cmocka_unit_test(host_allocator_gets_only_its_own_blocks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
