/* Tracy's C functions for GPU time, on a simulated clock. */
#include "tests/support/support.h"

#include <pthread.h>

#include <tracy/TracyC.h>

#include "tests/core/gpu/fake_clock.h"

#define MS INT64_C(1000000)
#define VULKAN 2
#define CONTEXT 200

static bool use_serial_variant;
#define CALL(function, type, ...)                                                                \
    (use_serial_variant ? ___tracy_emit_gpu_##function##_serial : ___tracy_emit_gpu_##function)( \
        (struct ___tracy_gpu_##type##_data){__VA_ARGS__, .context = CONTEXT})

static const zoe_tracy_location scene = {"scene", "draw", "draw.c", 1};
static const zoe_tracy_location shadows = {"shadows", "draw", "draw.c", 2};
static fake_counter counter;

static int64_t read_gpu_ticks(void) {
    return (int64_t)fake_counter_read_at(&counter, fake_clock_get_time_ns());
}

static void create_context(void) {
    fake_clock_start();
    assert_int_equal(zoe_start(nullptr), ZOE_OK);
    counter = (fake_counter){1000000000, 10, .bits = 64, .origin_ns = fake_clock_get_time_ns()};
    CALL(new_context, new_context, .gpuTime = read_gpu_ticks(), .period = 10, .type = VULKAN);
    CALL(context_name, context_name, .name = "graphics, cut", .len = 8);
}

static void begin_zone(const zoe_tracy_location *location, uint16_t query) {
    CALL(zone_begin, zone_begin, .srcloc = (uintptr_t)location, .queryId = query);
}

static void end_zone(uint16_t query) {
    CALL(zone_end, zone_end, .queryId = query);
}

/* Simulates a GPU that executes one query per millisecond, and reports the times 20 ms later, in
 * reverse order. */
static void execute_queries(uint16_t first, uint16_t count) {
    int64_t start = read_gpu_ticks();
    fake_clock_advance(20 * MS);
    while (count-- > 0) {
        CALL(time, time, .gpuTime = start + (count + 1) * MS / 10,
             .queryId = (uint16_t)(first + count));
    }
}

static void draw_frames(void *unused) {
    (void)unused;
    create_context();
    uint64_t sky = ___tracy_alloc_srcloc(3, "draw.c", 6, "sky", 3, 0);
    uint64_t post = ___tracy_alloc_srcloc(4, "draw.c", 6, "post", 4, 0);
    uint16_t query = UINT16_MAX - 3;
    for (int frame = 0; frame < 3; frame++) {
        uint16_t first = query;
        begin_zone(&scene, query++);
        CALL(zone_begin_callstack, zone_begin_callstack, .srcloc = (uintptr_t)&shadows,
             .queryId = query++);
        end_zone(query++);
        CALL(zone_begin_alloc, zone_begin, .srcloc = sky, .queryId = query++);
        end_zone(query++);
        end_zone(query++);
        CALL(zone_begin_alloc_callstack, zone_begin_callstack, .srcloc = post, .queryId = query++);
        end_zone(query++);
        ___tracy_emit_frame_mark(nullptr);
        execute_queries(first, 8);

        CALL(calibration, calibration, .gpuTime = read_gpu_ticks());
        counter.offset += 5000 * MS;
        CALL(time_sync, time_sync, .gpuTime = read_gpu_ticks());
    }
}

static void spans_have_their_frame_time_and_parent(void **state) {
    (void)state;
    for (int variant = 0; variant < 2; variant++) {
        use_serial_variant = variant;
        zoe_test_capture *capture = zoe_test_record(draw_frames, nullptr);
        assert_int_equal(zoe_test_count_spans(capture, nullptr), 12);
        for (size_t frame = 0; frame < 3; frame++) {
            const zoe_test_span *span = zoe_test_get_span(capture, "scene", frame);
            assert_int_equal(span->frame, frame);
            assert_int_equal(span->flags, 0);
            assert_in_range(span->start_ns - span->submit_ns, MS - MS / 10, MS + MS / 10);
            assert_in_range(span->end_ns - span->start_ns, 5 * MS - 1000, 5 * MS + 1000);
            assert_in_range(span->children_ns, 2 * MS - 1000, 2 * MS + 1000);
            assert_string_equal(span->track, "graphics");
            assert_string_equal(span->api, "Vulkan");
            assert_string_equal(zoe_test_get_span(capture, "shadows", frame)->parent, "scene");
            assert_string_equal(zoe_test_get_span(capture, "sky", frame)->parent, "scene");
            assert_string_equal(zoe_test_get_span(capture, "post", frame)->parent, "");
        }
        assert_int_equal(capture->gpu_losses[0] + capture->diagnostics[0], 0);
        zoe_test_free(capture);
    }
}

static void *record_shadows(void *unused) {
    begin_zone(&shadows, 2);
    end_zone(3);
    return unused;
}

static void record_on_two_threads(void *unused) {
    create_context();
    begin_zone(&scene, 0);
    pthread_t worker;
    assert_int_equal(pthread_create(&worker, nullptr, record_shadows, unused), 0);
    pthread_join(worker, nullptr);
    end_zone(1);
    execute_queries(0, 4);
}

static void zones_nest_per_thread(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_on_two_threads, nullptr);
    assert_int_equal(zoe_test_count_spans(capture, nullptr), 2);
    assert_string_equal(zoe_test_get_span(capture, "shadows", 0)->parent, "");
    zoe_test_free(capture);
}

static void record_zone_after_execution(void *unused) {
    (void)unused;
    create_context();
    fake_clock_advance(50 * MS);
    begin_zone(&scene, 0);
    end_zone(1);
    CALL(time, time, .gpuTime = read_gpu_ticks() - 4 * MS, .queryId = 0);
    CALL(time, time, .gpuTime = read_gpu_ticks() - 3 * MS, .queryId = 1);
    ___tracy_emit_frame_mark(nullptr);
}

static void zone_recorded_after_execution_is_unmatched_and_keeps_its_time(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_zone_after_execution, nullptr);
    const zoe_test_span *span = zoe_test_get_span(capture, "scene", 0);
    assert_int_equal(span->flags, ZOE_SPAN_UNMATCHED);
    assert_in_range(span->end_ns - span->start_ns, 10 * MS - 1000, 10 * MS + 1000);
    assert_in_range(zoe_test_get_main_frame(capture, 0)->end_ns - span->end_ns, 29 * MS, 31 * MS);
    zoe_test_free(capture);
}

static void record_invalid_and_lost_zones(void *unused) {
    (void)unused;
    create_context();
    ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){.context = CONTEXT + 1});
    end_zone(9);
    for (int discarded = 0; discarded < 2; discarded++) {
        begin_zone(&scene, 0);
        end_zone(1);
    }
    execute_queries(0, 2);
    begin_zone(&scene, 2); /* never ended, so its batch stays pending */
    for (uint32_t i = 0; i < 70000; i++) {
        begin_zone(&shadows, 3);
        end_zone(4);
    }
}

static void lost_spans_and_misuse_are_counted(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_invalid_and_lost_zones, nullptr);
    assert_int_equal(zoe_test_count_spans(capture, nullptr), 1);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_GPU_USAGE], 2);
    assert_int_equal(capture->gpu_losses[0], 1 + 1 + 70000);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED], 70001 - 65536);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_have_their_frame_time_and_parent),
        cmocka_unit_test(zones_nest_per_thread),
        cmocka_unit_test(zone_recorded_after_execution_is_unmatched_and_keeps_its_time),
        cmocka_unit_test(lost_spans_and_misuse_are_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
