/* An engine with its own logger and allocator. Its argument selects the scenario. */
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zoe/gpu.h>
#include <zoe/jobs.h>
#include <zoe/overlay.h>
#include <zoe/stats.h>

/* Each block is a mapping of its own, so that a mix-up with malloc or free crashes. */
typedef struct block_header {
    size_t size;
    void *context;
} block_header;

static _Atomic size_t allocation_count;

static void *allocate_block(size_t size, void *context) {
    block_header *header = mmap(nullptr, sizeof *header + size, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!size || header == MAP_FAILED) {
        abort();
    }
    *header = (block_header){size, context};
    allocation_count++;
    return memset(header + 1, 0xa5, size);
}

static void deallocate_block(void *block, void *context) {
    block_header *header = (block_header *)block - 1;
    if (header->context != context || munmap(header, sizeof *header + header->size) != 0) {
        abort();
    }
}

static void *reallocate_block(void *block, size_t size, void *context) {
    size_t old_size = ((block_header *)block)[-1].size;
    void *copy = memcpy(allocate_block(size, context), block, size < old_size ? size : old_size);
    deallocate_block(block, context);
    return copy;
}

/* Unlike malloc, it does not set errno. */
static void *fail_allocation(size_t, void *) {
    return nullptr;
}

static void write_to_log(const char *message, void *descriptor) {
    dprintf(*(int *)descriptor, "[%s]\n", message);
}

static size_t get_malloc_bytes(void) {
    struct mallinfo2 usage = mallinfo2();
    return usage.uordblks + usage.hblkhd;
}

static void run_frames(zoe_overlay *overlay) {
    zoe_fiber fiber = zoe_fiber_create("fiber", ZOE_STRLEN);
    zoe_gpu_clock clock = zoe_gpu_clock_create(1, 64);
    zoe_gpu_track track = zoe_gpu_track_create(&(zoe_gpu_track_desc){"queue", ZOE_STRLEN});
    for (uint32_t frame = 0; frame < 40; frame++) {
        zoe_gpu_submit submit;
        zoe_gpu_submit_begin(&submit);
        zoe_gpu_span span = {.begin = (uint64_t)zoe_now_ns(), .submit = &submit};
        zoe_fiber_switch(fiber);
        ZOE_BEGIN("work");
        zoe_fiber_switch(ZOE_NO_FIBER);
        usleep(frame == 30 ? 60000 : 1000);
        zoe_fiber_switch(fiber);
        ZOE_END();
        zoe_fiber_switch(ZOE_NO_FIBER);
        span.site = zoe_site_named(0, "pass", ZOE_STRLEN);
        span.end = (uint64_t)zoe_now_ns();
        zoe_gpu_clock_pair(clock, span.end, (int64_t)span.end - 1000, zoe_now_ns());
        zoe_gpu_spans(track, clock, &span, 1, 0);
        zoe_gpu_submit_end(&submit);
        ZOE_PLOT("frame", frame);
        zoe_overlay_layout(overlay, 1280, 720,
                           &(zoe_overlay_settings){.form = frame % ZOE_OVERLAY_HIDDEN});
        ZOE_FRAME();
    }
    zoe_gpu_clock_destroy(clock);
    zoe_fiber_destroy(fiber);
}

static void use_allocator(const zoe_allocator *allocator) {
    size_t initial_bytes = get_malloc_bytes();
    zoe_status status =
        zoe_start(&(zoe_options){.output = "run.zoe", .spike_ms = 50, .allocator = *allocator});
    zoe_overlay *overlay = zoe_overlay_create();
    run_frames(overlay);
    zoe_flush();
    /* The C library's own state for each new thread takes a few KiB. */
    bool has_used_malloc = get_malloc_bytes() > initial_bytes + (32 << 10);
    zoe_overlay_destroy(overlay);
    zoe_stop();
    printf("status %d, restart %d, malloc %d\n", status,
           zoe_start(&(zoe_options){.allocator = *allocator}), has_used_malloc);
}

static void use_log(void) {
    int descriptor = open("engine.log", O_WRONLY | O_CREAT, 0600);
    /* The calling thread logs the first error, and the drain thread the second. */
    zoe_start(&(zoe_options){.clock = "sun\ndial",
                             .output = "absent/run.zoe",
                             .log = write_to_log,
                             .log_context = &descriptor});
    zoe_overlay_parse_settings("no-such-form", &(zoe_overlay_settings){0});
    zoe_stop();
    zoe_overlay_parse_settings("after-the-stop", &(zoe_overlay_settings){0});
}

int main(int count, char **arguments) {
    zoe_allocator allocator = {allocate_block, reallocate_block, deallocate_block,
                               &allocation_count};
    const char *scenario = count > 1 ? arguments[1] : "";
    if (strcmp(scenario, "allocator") == 0) {
        use_allocator(&allocator);
    } else if (strcmp(scenario, "log") == 0) {
        use_log();
    } else if (strcmp(scenario, "exhausted") == 0) {
        allocator.allocate = fail_allocation;
        printf("failed %d\n",
               zoe_start(&(zoe_options){.allocator = allocator}) == ZOE_ERROR_SYSTEM);
    } else {
        if (strcmp(scenario, "late") == 0) {
            ZOE_FRAME();
            zoe_stop();
        } else {
            allocator.reallocate = nullptr;
        }
        zoe_status status = zoe_start(&(zoe_options){.allocator = allocator});
        printf("rejected %d, running %d\n", status == ZOE_ERROR_ARGUMENT, zoe_is_running());
    }
    printf("allocated %d\n", allocation_count > 0);
    return 0;
}
