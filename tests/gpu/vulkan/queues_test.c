/* Several queues and devices, device loss, and omitted calls, on the fake driver. */
#include <pthread.h>
#include <string.h>
#include <zoe/gpu.h>

#include "simulation.h"

#define THREADS 16

static void assert_near(int64_t value, int64_t expected) {
    assert_in_range(value, expected - 10 * US, expected + 10 * US);
}

static size_t count_on_track(const zoe_test_capture *capture, const char *track) {
    size_t count = 0;
    for (size_t i = 0; i < capture->spans.count; i++) {
        count += strcmp(capture->spans.items[i].track, track) == 0;
    }
    return count;
}

static pthread_mutex_t queue_locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *record_and_submit(void *argument) {
    fixture gpu = *(const fixture *)argument;
    gpu.pools[0] = fixture_create_pool(&gpu, 0);
    for (size_t i = 0; i < 50; i++) {
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(commands, "job");
        fake_vk_record_work(commands, US);
        ZOE_VK_END(commands);
        pthread_mutex_lock(&queue_locks[i % 2]);
        fixture_submit(gpu.queues[i % 2], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                       VK_NULL_HANDLE);
        pthread_mutex_unlock(&queue_locks[i % 2]);
        fake_clock_advance(20 * US);
    }
    return gpu.pools[0];
}

static void the_queue_of_the_submit_is_the_track(void **) {
    fake_vk.allows_family_mismatch = true;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 2});
        zoe_vk_name_queue(gpu.queues[1], "async", ZOE_STRLEN);
        pthread_t threads[THREADS];
        void *pools[THREADS];
        for (int i = 0; i < THREADS; i++) {
            pthread_create(&threads[i], nullptr, record_and_submit, &gpu);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], &pools[i]);
        }
        vkDeviceWaitIdle(gpu.device);
        for (int i = 0; i < THREADS; i++) {
            ZOE_VK(vkDestroyCommandPool, gpu.device, pools[i], nullptr);
        }
        fixture_close(&gpu);
    });
    assert_int_equal(capture->spans.count, THREADS * 50);
    assert_int_equal(count_on_track(capture, "graphics"), THREADS * 25);
    assert_int_equal(count_on_track(capture, "async"), THREADS * 25);
    zoe_test_free(capture);
}

static void overlapping_spans_count_once_in_busy_time(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 2});
        submit_work(&gpu, 0, 5 * MS);
        fake_clock_advance(3 * MS);
        submit_work(&gpu, 1, 5 * MS);
        fake_clock_advance(9 * MS);
        run_frame(&gpu, MS, 4 * MS);
        fixture_close(&gpu);
    });
    check_spans_and_get_max_error(capture);
    assert_string_equal(capture->spans.items[1].track, "compute");
    assert_near(capture->frames.items[0].frame.gpu_busy_ns, 9 * MS);
    assert_near(zoe_frame_get_gpu_extent_ns(&capture->frames.items[0].frame), 13 * MS);
    zoe_test_free(capture);
}

static void a_transfer_queue_is_timed_through_host_resets(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 3, .max_queries = 16});
        VkCommandBuffer reused =
            fixture_allocate_commands(&gpu, gpu.pools[2], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        ZOE_VK_BEGIN(fixture_begin_commands(reused, 0), "upload");
        fake_vk_record_work(reused, MS);
        ZOE_VK_END(reused);
        fixture_end_commands(reused);
        for (int i = 1; i <= 50; i++) {
            fixture_submit(gpu.queues[2], 1, &reused, VK_NULL_HANDLE);
            submit_work(&gpu, 2, i * US);
            vkDeviceWaitIdle(gpu.device);
        }
        assert_int_equal(fake_vk.wait_count, 0);
        fixture_close(&gpu);
    });
    assert_in_range(check_spans_and_get_max_error(capture), 0, 10 * US);
    assert_int_equal(count_on_track(capture, "transfer"), 100);
    zoe_test_free(capture);
}

static void queues_that_cannot_be_timed_count_their_zones(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 4, .uses_attach = true});
        submit_work(&gpu, 2, MS);
        submit_work(&gpu, 3, MS);
        fixture_close(&gpu);
    });
    assert_int_equal(capture->spans.count, 0);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED], 2);
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                        "hostQueryReset");
    zoe_test_free(capture);
}

static void a_buffer_on_two_queues_at_once_is_counted_as_lost(void **) {
    fake_vk.allows_family_mismatch = true;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 2});
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_SIMULTANEOUS);
        ZOE_VK_BEGIN(commands, "shared");
        fake_vk_record_work(commands, MS);
        ZOE_VK_END(commands);
        fixture_submit(gpu.queues[1], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                       VK_NULL_HANDLE);
        fixture_submit_and_wait(&gpu, 1, &commands);
        fixture_submit_and_wait(&gpu, 1, &commands);
        fixture_close(&gpu);
    });
    assert_int_equal(capture->gpu_losses[0], 2);
    assert_int_equal(capture->spans.count, 1);
    zoe_test_free(capture);
}

static void two_devices_have_their_own_tracks(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture first = fixture_open((fixture_options){0});
        fixture second = fixture_open((fixture_options){0});
        submit_work(&first, 0, MS);
        submit_work(&second, 0, MS);
        fixture_close(&first);
        fixture_close(&second);
    });
    assert_int_equal(capture->spans.count, 2);
    assert_int_not_equal(capture->spans.items[0].track_id, capture->spans.items[1].track_id);
    assert_string_equal(capture->spans.items[0].device, "fake GPU");
    zoe_test_free(capture);
}

static void a_lost_device_can_be_replaced_repeatedly(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        for (int i = 0; i < 300; i++) {
            fake_vk.is_lost = false;
            fixture gpu = fixture_open((fixture_options){.max_queries = 64});
            run_frame(&gpu, MS, 16 * MS);
            submit_work(&gpu, 0, MS);
            submit_work(&gpu, 0, MS);
            fake_vk.is_lost = true;
            if (i % 2) {
                zoe_vk_collect(gpu.device);
            }
            fixture_close(&gpu);
        }
    });
    assert_in_range(check_spans_and_get_max_error(capture), 0, 10 * US);
    assert_int_equal(capture->spans.count, 300);
    assert_int_equal(capture->spans.items[299].track_id, capture->spans.items[0].track_id);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 600);
    assert_int_equal(capture->gpu_losses[0], 600);
    zoe_test_free(capture);
}

static void set_frame_assigns_submits_to_an_earlier_frame(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        for (int i = 0; i < 5; i++) {
            zoe_gpu_set_frame(zoe_frame_number());
            fake_clock_advance(16 * MS);
            ZOE_FRAME();
            submit_work(&gpu, 0, (i + 1) * MS);
        }
        zoe_gpu_set_frame(ZOE_GPU_CURRENT_FRAME);
        fixture_close(&gpu);
    });
    for (size_t i = 0; i < 5; i++) {
        assert_near(capture->frames.items[i].frame.gpu_busy_ns, (int64_t)(i + 1) * MS);
    }
    zoe_test_free(capture);
}

static void pools_grow_to_the_cap_and_zones_become_labels(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.max_queries = 9600, .debug_labels = true});
        run_frame(&gpu, MS, 16 * MS);
        assert_int_equal(fake_vk.queries_created, 4096);
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        for (int i = 0; i < 5000; i++) {
            ZOE_VK_ZONE(commands, "one of many");
            fake_vk_record_work(commands, US);
        }
        fixture_submit_and_wait(&gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
        fixture_close(&gpu);
    });
    assert_int_equal(fake_vk.queries_created, 9600);
    assert_int_equal(zoe_test_count_spans(capture, "one of many"), 4800);
    assert_int_equal(capture->gpu_losses[0], 200);
    assert_int_equal(fake_vk.labels_begun, 5001);
    assert_int_equal(fake_vk.labels_ended, 5001);
    assert_string_equal(fake_vk.last_label, "one of many");
    zoe_test_free(capture);
}

static const VkCommandBufferBeginInfo default_begin_info = {
    VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};

static VkCommandBuffer add_zone(VkCommandBuffer commands) {
    ZOE_VK_BEGIN(commands, "zone");
    ZOE_VK_END(commands);
    return fixture_end_commands(commands);
}

static void omit_buffer_begin(const fixture *gpu) {
    VkCommandBuffer commands = fixture_allocate_primary(gpu);
    vkBeginCommandBuffer(commands, &default_begin_info);
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){add_zone(commands)});
}

/* The collector still expects the timestamps of the buffer's first recording. */
static void omit_second_buffer_begin(const fixture *gpu) {
    VkCommandBuffer commands = add_zone(fixture_begin_commands(fixture_allocate_primary(gpu), 0));
    ZOE_FRAME();
    vkBeginCommandBuffer(commands, &default_begin_info);
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
}

static void omit_submit(const fixture *gpu) {
    add_zone(fixture_begin_commands(fixture_allocate_primary(gpu), 0));
}

static void omit_execute(const fixture *gpu) {
    VkCommandBuffer inner =
        fixture_allocate_commands(gpu, gpu->pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    fixture_begin_secondary(inner, 0, false, 0);
    VkCommandBuffer commands = fixture_begin_commands(fixture_allocate_primary(gpu), 0);
    vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){add_zone(inner)});
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
}

static void omit_zone_end(const fixture *gpu) {
    VkCommandBuffer commands = fixture_begin_commands(fixture_allocate_primary(gpu), 0);
    ZOE_VK_BEGIN(commands, "open");
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
}

static void omit_zone_begin(const fixture *gpu) {
    VkCommandBuffer commands = fixture_begin_commands(fixture_allocate_primary(gpu), 0);
    ZOE_VK_END(commands);
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
}

static void omit_attach(const fixture *gpu) {
    zoe_vk_detach(gpu->device);
    fixture_submit_and_wait(
        gpu, 1,
        (VkCommandBuffer[]){add_zone(fixture_begin_commands(fixture_allocate_primary(gpu), 0))});
}

static void omit_destroy(const fixture *gpu) {
    submit_work(gpu, 0, MS);
    zoe_stop();
}

static void an_omitted_call_is_reported(void **) {
    static const struct {
        void (*body)(const fixture *gpu);
        const char *expected_text;
    } cases[] = {
        {omit_buffer_begin, "ZOE_VK(vkBeginCommandBuffer"},
        {omit_second_buffer_begin, "ZOE_VK(vkBeginCommandBuffer"},
        {omit_submit, "ZOE_VK(vkQueueSubmit"},
        {omit_execute, "ZOE_VK(vkCmdExecuteCommands"},
        {omit_zone_end, "ZOE_VK_END"},
        {omit_zone_begin, "no zone open"},
        {omit_attach, "zoe_vk_attach"},
        {omit_destroy, "ZOE_VK(vkDestroyDevice"},
    };
    fake_vk.allows_unreset = true;
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            fixture gpu = fixture_open((fixture_options){0});
            cases[i].body(&gpu);
            fixture_close(&gpu);
        });
        assert_int_equal(capture->spans.count, 0);
        zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                            cases[i].expected_text);
        zoe_test_free(capture);
    }
}

static void a_zone_across_frames_is_the_parent_of_its_children(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(commands, "world");
        ZOE_VK_BEGIN(commands, "level");
        fixture_submit(gpu.queues[0], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                       VK_NULL_HANDLE);
        for (int i = 0; i < 10; i++) {
            run_frame(&gpu, MS, 16 * MS);
        }
        commands = fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        ZOE_VK_END(commands);
        ZOE_VK_END(commands);
        fixture_submit(gpu.queues[0], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                       VK_NULL_HANDLE);
        run_frame(&gpu, MS, 16 * MS);
        fixture_close(&gpu);
    });
    for (size_t i = 0; i <= 10; i++) {
        const zoe_test_span *work = zoe_test_get_span(capture, "work", i);
        assert_string_equal(work->parent, i < 10 ? "level" : "");
        assert_int_equal(work->depth, i < 10 ? 2 : 0);
    }
    const zoe_test_span *level = zoe_test_get_span(capture, "level", 0);
    assert_string_equal(level->parent, "world");
    assert_near(level->children_ns, 10 * MS);
    assert_near(zoe_test_get_span(capture, "world", 0)->children_ns,
                level->end_ns - level->start_ns);
    zoe_test_free(capture);
}

static void null_arguments_are_rejected(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        assert_int_equal(zoe_vk_attach(nullptr, nullptr, nullptr), ZOE_ERROR_ARGUMENT);
        assert_int_equal(zoe_vk_create_device(&(zoe_vk_desc){0}, nullptr, nullptr, nullptr),
                         VK_ERROR_INITIALIZATION_FAILED);
        assert_null(zoe_vk_wrap(nullptr));
        zoe_vk_collect(nullptr);
        zoe_vk_detach(nullptr);
        ZOE_VK_ZONE(nullptr, "nowhere");
    });
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                        "null command");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SIMULATED_TEST(the_queue_of_the_submit_is_the_track),
        SIMULATED_TEST(overlapping_spans_count_once_in_busy_time),
        SIMULATED_TEST(a_transfer_queue_is_timed_through_host_resets),
        SIMULATED_TEST(queues_that_cannot_be_timed_count_their_zones),
        SIMULATED_TEST(a_buffer_on_two_queues_at_once_is_counted_as_lost),
        SIMULATED_TEST(two_devices_have_their_own_tracks),
        SIMULATED_TEST(a_lost_device_can_be_replaced_repeatedly),
        SIMULATED_TEST(set_frame_assigns_submits_to_an_earlier_frame),
        SIMULATED_TEST(pools_grow_to_the_cap_and_zones_become_labels),
        SIMULATED_TEST(an_omitted_call_is_reported),
        SIMULATED_TEST(a_zone_across_frames_is_the_parent_of_its_children),
        SIMULATED_TEST(null_arguments_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
