/* The CUDA collector against the fake CUPTI. Each recording is made by a forked child. */
#include "tests/gpu/cuda/fixture.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zoe/cuda.h>

static const fake_work graph_nodes[] = {
    {.copy_kind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, .stream = 7, .duration_ns = US, .bytes = 64},
    {"first", .stream = 7, .duration_ns = 2 * US, .grid = 1},
    {"second", .stream = 8, .duration_ns = 3 * US},
    {"third", .stream = 7, .duration_ns = 4 * US},
    {.stream = 8, .duration_ns = US, .bytes = 32},
};

static const char *find_launch_zone(const zoe_test_capture *capture, const zoe_test_span *span) {
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (record->type == ZOE_RECORD_GPU_SUBMIT &&
            record->fields[ZOE_SUBMIT_ID] == span->submit_id) {
            return record->zone;
        }
    }
    return "no launch";
}

static void launch_all_kinds(void *unused) {
    (void)unused;
    start_collector();
    ZOE_BEGIN("physics");
    fake_cuda_launch((fake_work){"_ZN4game9integrateIfLi4EEEvPT_i", .stream = 7, .grid = 1200,
                                 .duration_ns = 300 * US, .shared_bytes = 4096});
    ZOE_NEXT("streaming");
    fake_cuda_launch((fake_work){.copy_kind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                 .stream = 8,
                                 .duration_ns = 10 * US,
                                 .bytes = UINT64_C(5) << 30});
    fake_cuda_launch((fake_work){.copy_kind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                 .stream = 8,
                                 .device = 1,
                                 .duration_ns = 10 * US,
                                 .bytes = 77});
    fake_cuda_launch((fake_work){.stream = 8, .duration_ns = US, .bytes = 1024});
    ZOE_NEXT("driver");
    fake_cuda_launch_by_driver(step_kernel);
    ZOE_END();
    fake_cuda_synchronize();
    ZOE_FRAME();
}

static void check_all_kinds(zoe_test_capture *capture) {
    assert_int_equal(capture->spans.count, 5);
    assert_int_equal(capture->gpu_losses[0], 0);
    const zoe_test_span *kernel = zoe_test_get_span(capture, "game::integrate<float, 4>", 0);
    assert_string_equal(kernel->text, "grid 1200x2x1, block 256x1x1, shared bytes 4096");
    assert_string_equal(kernel->track, "stream 7");
    assert_string_equal(kernel->api, "CUDA");
    assert_string_equal(kernel->device, "Fake A (device 0)");
    assert_in_range(kernel->end_ns - kernel->start_ns, 299 * US, 301 * US);
    assert_int_equal(kernel->flags, 0);

    const zoe_test_span *copy = zoe_test_get_span(capture, "copy device to host", 0);
    assert_int_equal(copy->bytes, UINT64_C(5) << 30);
    assert_string_equal(copy->track, "stream 8");
    const zoe_test_span *peer = zoe_test_get_span(capture, "copy peer to peer", 0);
    assert_int_equal(peer->bytes, 77);
    assert_string_equal(peer->device, "Fake B (device 1)");
    assert_int_equal(zoe_test_get_span(capture, "memset", 0)->bytes, 1024);

    assert_string_equal(find_launch_zone(capture, kernel), "physics");
    assert_string_equal(find_launch_zone(capture, peer), "streaming");
    assert_string_equal(find_launch_zone(capture, zoe_test_get_span(capture, "step", 0)), "driver");
    assert_int_equal(zoe_test_count_zones(capture, "cudaLaunchKernel"), 1);
    assert_int_equal(zoe_test_count_zones(capture, "cuLaunchKernel"), 1);
    assert_int_equal(zoe_test_get_zone(capture, "cudaMemcpyAsync", 0)->site.wait, ZOE_WAIT_NONE);
    const zoe_test_zone *wait = zoe_test_get_zone(capture, "cudaDeviceSynchronize", 0);
    assert_int_equal(wait->site.wait, ZOE_WAIT_GPU);
    assert_true(kernel->end_ns <= wait->end_ns + kernel->error_ns);
    zoe_test_free(capture);
}

static void spans_have_names_and_match_their_launches(void **state) {
    (void)state;
    check_all_kinds(RECORD(launch_all_kinds, .cupti_version = 130001));
    check_all_kinds(RECORD(launch_all_kinds, .cupti_version = 22));
    check_all_kinds(RECORD(launch_all_kinds, .has_inner_ids = true));
}

static void run_fifty_frames(void *unused) {
    (void)unused;
    start_collector();
    for (int i = 0; i < 50; i++) {
        fake_cuda_launch(step_kernel);
        ZOE_FRAME();
        fake_cuda_synchronize();
    }
}

static void clock_skew_preserves_launch_and_frame_attribution(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(run_fifty_frames, .skew_ns = -10 * US);
    assert_int_equal(capture->spans.count, 50);
    for (size_t i = 0; i < 50; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        assert_int_equal(span->frame, i);
        assert_false(span->flags & ZOE_SPAN_UNMATCHED);
        assert_true(span->start_ns >= span->submit_ns);
        assert_in_range(span->end_ns - span->start_ns, 19 * US, 21 * US);
    }
    zoe_test_free(capture);
}

static void launch_kernels_with_driver_fills(void *unused) {
    (void)unused;
    start_collector();
    fake_work work = step_kernel;
    work.has_driver_fill = true;
    /* Enough for some pairs to straddle two buffers. */
    for (int i = 0; i < 300; i++) {
        fake_cuda_launch(work);
    }
    fake_cuda_synchronize();
}

static void a_kernel_matches_its_launch_after_a_driver_internal_fill(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(launch_kernels_with_driver_fills, .cupti_version = 130001);
    assert_int_equal(capture->spans.count, 600);
    for (size_t i = 0; i < capture->spans.count; i++) {
        assert_false(capture->spans.items[i].flags & ZOE_SPAN_UNMATCHED);
    }
    assert_int_equal(capture->gpu_losses[0], 0);
    zoe_test_free(capture);
}

static void launch_graph_before_many_calls(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
    ZOE_FRAME();
    for (int i = 0; i < 20000; i++) {
        fake_cuda_fail_launch();
    }
    fake_cuda_synchronize();
}

static void a_launch_is_matched_after_its_recent_slot_is_reused(void **state) {
    (void)state;
    zoe_test_capture *capture =
        RECORD(launch_graph_before_many_calls, .defers_graph_records = true);
    assert_int_equal(capture->spans.count, 5);
    assert_false(capture->spans.items[4].flags & ZOE_SPAN_UNMATCHED);
    assert_int_equal(capture->spans.items[4].frame, 0);
    zoe_test_free(capture);
}

static void run_graph_frames(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_begin_capture();
    for (size_t i = 0; i < ZOE_COUNT_OF(graph_nodes); i++) {
        fake_cuda_launch(graph_nodes[i]);
    }
    fake_cuda_end_capture();
    fake_cuda_fail_launch();
    for (int i = 0; i < 20; i++) {
        fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
        ZOE_FRAME();
        zoe_cuda_collect();
        fake_cuda_synchronize();
    }
    fake_cuda_run_without_launch(step_kernel);
    fake_cuda_synchronize();
}

static void graph_nodes_are_in_the_frame_of_their_launch(void **state) {
    (void)state;
    for (int defers_graph_records = 0; defers_graph_records < 2; defers_graph_records++) {
        zoe_test_capture *capture =
            RECORD(run_graph_frames, .defers_graph_records = defers_graph_records);
        assert_int_equal(capture->spans.count, 101);
        assert_int_equal(capture->gpu_losses[0], 0);
        for (size_t i = 0; i < 100; i++) {
            assert_int_equal(capture->spans.items[i].frame, i / 5);
            assert_false(capture->spans.items[i].flags & ZOE_SPAN_UNMATCHED);
        }
        static const char *const details[][2] = {
            {"copy host to device", "graph 2"},
            {"first", "grid 1x2x1, block 256x1x1, graph 2"},
            {"second", "grid 0x2x1, block 256x1x1, graph 2"},
            {"third", "grid 0x2x1, block 256x1x1, graph 2"},
            {"memset", "graph 2"},
        };
        for (size_t i = 0; i < 100; i++) {
            assert_string_equal(zoe_test_get_span(capture, details[i % 5][0], i / 5)->text,
                                details[i % 5][1]);
        }
        assert_true(zoe_test_get_span(capture, "step", 0)->flags & ZOE_SPAN_UNMATCHED);
        zoe_test_free(capture);
    }
}

static void idle_after_launches(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
    fake_cuda_fail_launch();
    fake_cuda_launch(step_kernel);
    fake_cuda_synchronize();
    /* Two flushes by the collector's thread, each followed by a call for the dropped records. */
    for (uint64_t before = fake_cuda_count_cupti_calls();
         fake_cuda_count_cupti_calls() < before + 8;) {
        usleep(5000);
    }
    ZOE_MESSAGE("still running");
}

static void submits_end_while_the_program_runs(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(idle_after_launches, 0);
    assert_true(zoe_test_get_record(capture, ZOE_RECORD_GPU_DONE, 2)->time_ns <
                zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->time_ns);
    zoe_test_free(capture);
}

static void ignore_callback(void *user, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                            const void *data) {
    (void)user, (void)domain, (void)id, (void)data;
}

static void start_with_another_subscriber(void *unused) {
    (void)unused;
    ZOE_BEGIN("before");
    assert_int_equal(fake_cuda_count_cupti_calls(), 0);
    CUpti_SubscriberHandle handle;
    assert_int_equal(cuptiSubscribe(&handle, ignore_callback, nullptr), CUPTI_SUCCESS);
    assert_int_equal(zoe_cuda_start(nullptr), ZOE_ERROR_STATE);
    ZOE_NEXT("after");
    fake_cuda_launch(step_kernel);
    zoe_cuda_collect();
    zoe_cuda_stop();
    ZOE_END();
    zoe_stop();
    /* The other tool's cuptiSubscribe, then the collector's cuptiGetVersion and cuptiSubscribe. */
    assert_int_equal(fake_cuda_count_cupti_calls(), 3);
    assert_true(fake_cuda_is_subscribed());
}

static void another_subscriber_is_reported_and_stays_subscribed(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(start_with_another_subscriber, 0);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 2);
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text,
                        "another tool is using CUPTI");
    zoe_test_free(capture);
}

static void start_after_failed_start(void *unused) {
    (void)unused;
    assert_int_equal(zoe_cuda_start(nullptr), ZOE_ERROR_UNSUPPORTED);
    assert_false(fake_cuda_is_subscribed());
    fake_cuda_launch(step_kernel);
    fake_cuda = (fake_cuda_settings){.cupti_version = 130001};
    start_collector();
    fake_cuda_launch(step_kernel);
    fake_cuda_synchronize();
}

static void a_failed_start_is_reported_and_rolled_back(void **state) {
    (void)state;
    const struct {
        fake_cuda_settings settings;
        const char *message;
    } cases[] = {
        {{.subscribe_error = CUPTI_ERROR_NOT_INITIALIZED},
         "CUPTI (API version 130001) returned error 15. "},
        {{.enable_error = CUPTI_ERROR_NOT_COMPATIBLE},
         "CUPTI (API version 130001) returned error 14. "},
        {{.cupti_version = 17}, "API version is 17;"},
        {{.cupti_version = 140000}, "API version is 140000;"},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_test_capture *capture =
            record_with_settings(cases[i].settings, start_after_failed_start);
        zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text,
                            cases[i].message);
        assert_int_equal(capture->spans.count, 1);
        zoe_test_free(capture);
    }
}

#define LATER_LAUNCH_COUNT 70000

/* CUPTI holds the first buffer until exit, including the records that follow `endless_kernel`. */
static void launch_behind_an_unfinished_kernel(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch(endless_kernel);
    fake_cuda_launch(step_kernel);
    fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
    ZOE_FRAME();
    for (int i = 0; i < LATER_LAUNCH_COUNT; i++) {
        fake_cuda_launch((fake_work){"tiny", .stream = 7, .duration_ns = 1});
    }
    fake_cuda_synchronize();
}

static void a_pending_launch_is_retained_when_the_ring_wraps(void **state) {
    (void)state;
    for (int has_inner_ids = 0; has_inner_ids < 2; has_inner_ids++) {
        zoe_test_capture *capture =
            RECORD(launch_behind_an_unfinished_kernel, .has_inner_ids = has_inner_ids);
        assert_int_equal(capture->spans.count, 1 + ZOE_COUNT_OF(graph_nodes) + LATER_LAUNCH_COUNT);
        for (size_t i = 0; i < capture->spans.count; i++) {
            const zoe_test_span *span = &capture->spans.items[i];
            assert_false(span->flags & ZOE_SPAN_UNMATCHED);
            assert_int_equal(span->frame, strcmp(span->name, "tiny") == 0);
        }
        assert_int_equal(capture->gpu_losses[0], 1);
        zoe_test_free(capture);
    }
}

static void start_with_missing_functions(void *unused) {
    (void)unused;
    errno = EDOM;
    assert_int_equal(zoe_cuda_start(&(zoe_cuda_options){"libm.so.6"}), ZOE_ERROR_UNSUPPORTED);
    assert_int_equal(errno, EDOM);
    assert_null(dlerror());
}

static void a_failed_start_preserves_errno_and_dlerror(void **state) {
    (void)state;
    zoe_test_free(RECORD(start_with_missing_functions, 0));
}

static void exit_after_launches(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch((fake_work){"quick", .stream = 7, .duration_ns = 1});
    fake_cuda_launch(endless_kernel);
    fake_cuda_launch((fake_work){"quick", .stream = 7, .duration_ns = 1});
    exit(0);
}

static void stop_profiler_after_launches(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch((fake_work){"quick", .stream = 7, .duration_ns = 1});
    fake_cuda_launch(endless_kernel);
    fake_cuda_launch((fake_work){"quick", .stream = 7, .duration_ns = 1});
    zoe_stop();
}

static void shutdown_records_finished_work_and_counts_unfinished_work(void **state) {
    (void)state;
    for (int calls_stop = 0; calls_stop < 2; calls_stop++) {
        zoe_test_capture *capture =
            RECORD(calls_stop ? stop_profiler_after_launches : exit_after_launches, 0);
        assert_int_equal(capture->spans.count, 2);
        assert_true(zoe_test_get_span(capture, "quick", 0)->start_ns >= capture->reader->start_ns);
        assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 1);
        assert_int_equal(capture->gpu_losses[0], 1);
        zoe_test_free(capture);
    }
}

static void launch_with_invalid_timestamps(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch((fake_work){"untimed", .duration_ns = US, .is_untimed = true});
    fake_cuda_launch((fake_work){"reversed", .duration_ns = US, .is_reversed = true});
    fake_cuda_launch(step_kernel);
    fake_cuda_synchronize();
}

static void invalid_timestamps_are_counted_as_losses(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(launch_with_invalid_timestamps, 0);
    assert_int_equal(capture->spans.count, 1);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED], 1);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 1);
    zoe_test_free(capture);
}

static void run_ten_sessions(void *unused) {
    (void)unused;
    for (int i = 0; i < 10; i++) {
        start_collector();
        start_collector();
        /* The records of the previous session's second launch arrive here. */
        fake_cuda_synchronize();
        fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
        fake_cuda_synchronize();
        fake_cuda_launch_graph(graph_nodes, ZOE_COUNT_OF(graph_nodes));
        zoe_cuda_stop();
        zoe_cuda_stop();
        assert_false(fake_cuda_is_subscribed());
        uint64_t calls = fake_cuda_count_cupti_calls();
        fake_cuda_launch(step_kernel);
        zoe_cuda_collect();
        assert_int_equal(fake_cuda_count_cupti_calls(), calls);
        ZOE_FRAME();
    }
}

static void restarts_leave_no_stale_records(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(run_ten_sessions, .defers_graph_records = true);
    assert_int_equal(capture->spans.count, 50);
    for (size_t i = 0; i < 50; i++) {
        assert_int_equal(capture->spans.items[i].frame, i / 5);
        assert_false(capture->spans.items[i].flags & ZOE_SPAN_UNMATCHED);
    }
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 10);
    zoe_test_free(capture);
}

static constexpr int RESTART_COUNT = 30;
static _Atomic uint64_t returned_launch_count;

static void *launch_until_done(void *argument) {
    for (int i = 0; !*(_Atomic bool *)argument; i++) {
        fake_cuda_launch((fake_work){"tiny", .stream = 7, .duration_ns = 1});
        returned_launch_count++;
        usleep(i % 16 ? 0 : 100);
    }
    return nullptr;
}

static void restart_during_launches(void *unused) {
    (void)unused;
    _Atomic bool done = false;
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, launch_until_done, &done), 0);
    for (int i = 0; i < RESTART_COUNT; i++) {
        start_collector();
        /* The second of these launches both begins and returns during the session. */
        for (uint64_t before = returned_launch_count; returned_launch_count < before + 2;) {
            usleep(2000);
        }
        zoe_cuda_stop();
    }
    done = true;
    pthread_join(thread, nullptr);
}

static void restarts_leave_no_zone_or_submit_open(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(restart_during_launches, 0);
    assert_true(capture->zones.count >= RESTART_COUNT);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), capture->zones.count);
    zoe_test_free(capture);
}

static void pause_and_fork(void *unused) {
    (void)unused;
    start_collector();
    fake_cuda_launch(step_kernel);
    zoe_pause();
    fake_cuda_launch((fake_work){"unseen", .duration_ns = US});
    zoe_resume();
    fake_cuda_synchronize();
    pid_t child = fork();
    if (child == 0) {
        uint64_t calls = fake_cuda_count_cupti_calls();
        zoe_cuda_collect();
        zoe_cuda_stop();
        _exit(fake_cuda_count_cupti_calls() != calls);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void nothing_is_recorded_while_paused_or_in_a_forked_child(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(pause_and_fork, 0);
    assert_int_equal(capture->spans.count, 1);
    assert_int_equal(capture->gpu_losses[0], 0);
    zoe_test_free(capture);
}

static void launch_on_many_streams(void *unused) {
    (void)unused;
    start_collector();
    char symbol[] = "one";
    fake_cuda_launch((fake_work){symbol, .duration_ns = 1});
    zoe_cuda_collect();
    memcpy(symbol, "two", sizeof symbol);
    for (uint32_t stream = 0; stream < 1100; stream++) {
        fake_cuda_launch((fake_work){symbol, .stream = stream, .duration_ns = 1});
    }
    zoe_cuda_stop();
}

static void a_reused_symbol_address_is_renamed_and_tracks_are_limited(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD(launch_on_many_streams, 0);
    assert_int_equal(zoe_test_count_spans(capture, "one"), 1);
    assert_int_equal(zoe_test_count_spans(capture, "two"), 1100);
    assert_string_equal(zoe_test_get_span(capture, "two", 1099)->track, "other streams");
    assert_string_equal(zoe_test_get_span(capture, "two", 1099)->text,
                        "grid 0x2x1, block 256x1x1, stream 1099");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_have_names_and_match_their_launches),
        cmocka_unit_test(clock_skew_preserves_launch_and_frame_attribution),
        cmocka_unit_test(a_kernel_matches_its_launch_after_a_driver_internal_fill),
        cmocka_unit_test(a_launch_is_matched_after_its_recent_slot_is_reused),
        cmocka_unit_test(graph_nodes_are_in_the_frame_of_their_launch),
        cmocka_unit_test(submits_end_while_the_program_runs),
        cmocka_unit_test(another_subscriber_is_reported_and_stays_subscribed),
        cmocka_unit_test(a_failed_start_is_reported_and_rolled_back),
        cmocka_unit_test(a_pending_launch_is_retained_when_the_ring_wraps),
        cmocka_unit_test(a_failed_start_preserves_errno_and_dlerror),
        cmocka_unit_test(shutdown_records_finished_work_and_counts_unfinished_work),
        cmocka_unit_test(invalid_timestamps_are_counted_as_losses),
        cmocka_unit_test(restarts_leave_no_stale_records),
        cmocka_unit_test(restarts_leave_no_zone_or_submit_open),
        cmocka_unit_test(nothing_is_recorded_while_paused_or_in_a_forked_child),
        cmocka_unit_test(a_reused_symbol_address_is_renamed_and_tracks_are_limited),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
