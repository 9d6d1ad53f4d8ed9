/* Tracy's C functions, except those for the GPU. */
#include "tests/support/support.h"

#include <pthread.h>
#include <string.h>

#include <tracy/TracyC.h>
#include <zoe/locks.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"

static const zoe_tracy_location named = {"update", "tick", "game.c", 12, 0x112233};
static const zoe_tracy_location unnamed = {nullptr, "render", "draw.c", 34, 0};

static void record_zones(void *unused) {
    (void)unused;
    ___tracy_set_thread_name("game");
    TracyCZoneCtx outer = ___tracy_emit_zone_begin(&named, 1);
    ___tracy_emit_zone_text(outer, "level 3, cut", 7);
    ___tracy_emit_zone_name(outer, "boss", 4);
    ___tracy_emit_zone_color(outer, 0xff8000);
    ___tracy_emit_zone_value(outer, 42);

    TracyCZoneCtx inactive = ___tracy_emit_zone_begin(&named, 0);
    ___tracy_emit_zone_text(inactive, "unseen", 6);
    ___tracy_emit_zone_value(inactive, 1);
    ___tracy_emit_zone_color(inactive, 1);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_callstack(&unnamed, 8, 1));
    ___tracy_emit_zone_end(inactive);

    char text[] = "quest.luaon_enterdialogue";
    uint64_t function = ___tracy_alloc_srcloc(5, text, 9, text + 9, 8, 0);
    uint64_t block = ___tracy_alloc_srcloc_name(6, text, 9, text + 9, 8, text + 17, 8, 0xabcdef);
    memset(text, 0, sizeof text);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(function, 1));
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(function, 0));
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc_callstack(block, 8, 1));
    ___tracy_emit_zone_end(outer);
}

static void assert_zone(const zoe_test_capture *capture, const char *parent,
                        zoe_tracy_location expected) {
    assert_int_equal(zoe_test_count_zones(capture, expected.name), 1);
    const zoe_test_zone *zone = zoe_test_get_zone(capture, expected.name, 0);
    assert_string_equal(zone->parent, parent);
    assert_string_equal(zone->thread_name, "game");
    assert_string_equal(zone->site.function, expected.function);
    assert_string_equal(zone->site.file, expected.file);
    assert_int_equal(zone->site.line, expected.line);
    assert_int_equal(zone->site.color, expected.color);
}

static void zones_preserve_locations_and_annotations(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_zones, nullptr);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 4);
    assert_zone(capture, "", named);
    assert_zone(capture, "update", (zoe_tracy_location){"render", "render", "draw.c", 34});
    assert_zone(capture, "update", (zoe_tracy_location){"on_enter", "on_enter", "quest.lua", 5});
    assert_zone(capture, "update",
                (zoe_tracy_location){"dialogue", "on_enter", "quest.lua", 6, 0xabcdef});

    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ZONE_TEXT), 2);
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_TEXT, 0)->text, "level 3");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_TEXT, 1)->text, "boss");
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ZONE_VALUE), 1);
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_VALUE, 0)->fields[0], 42);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ZONE_COLOR), 1);
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_ZONE_COLOR, 0)->fields[0], 0xff8000);
    assert_int_equal(capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

constexpr size_t MAX_NAME_LENGTH = 40;

/* Each name differs from the one before in one byte, and all have the same address. */
static void change_names_in_place(void *unused) {
    (void)unused;
    for (size_t length = 1; length <= MAX_NAME_LENGTH; length++) {
        static char name[MAX_NAME_LENGTH + 1];
        static const zoe_tracy_location location = {name, "tick", "plugin.c", 1};
        memset(name, 'a', length);
        for (size_t changed_index = 0; changed_index < length; changed_index++) {
            name[changed_index] = 'b';
            ___tracy_emit_zone_end(___tracy_emit_zone_begin(&location, 1));
            ___tracy_emit_zone_end(___tracy_emit_zone_begin(&location, 1));
        }
    }
}

static void site_cache_detects_a_changed_name_at_the_same_address(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(change_names_in_place, nullptr);
    for (size_t length = 1; length <= MAX_NAME_LENGTH; length++) {
        char name[MAX_NAME_LENGTH + 1] = {0};
        memset(name, 'a', length);
        for (size_t changed_index = 0; changed_index < length; changed_index++) {
            name[changed_index] = 'b';
            assert_int_equal(zoe_test_count_zones(capture, name), 2);
        }
    }
    zoe_test_free(capture);
}

static void record_frames(void *unused) {
    (void)unused;
    static const uint8_t pixels[8][16][4];
    for (int frame = 0; frame < 3; frame++) {
        ___tracy_emit_frame_mark(nullptr);
    }
    ___tracy_emit_frame_image(pixels, 16, 8, 2, 1);
    ___tracy_emit_frame_mark("physics");
    ___tracy_emit_frame_mark("physics");
    ___tracy_emit_frame_mark_start("audio");
    ___tracy_emit_frame_mark_end("audio");
}

static void frames_have_sets_and_images(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_frames, nullptr);
    assert_int_equal(zoe_test_count_frames(capture, ""), 3);
    assert_int_equal(zoe_test_count_frames(capture, "physics"), 2);
    assert_int_equal(zoe_test_count_frames(capture, "audio"), 1);
#ifdef ZOE_HAS_THUMBNAILS
    const uint64_t *image = zoe_test_get_record(capture, ZOE_RECORD_THUMBNAIL, 0)->fields;
    assert_int_equal(image[ZOE_THUMBNAIL_FRAME], 1);
    assert_int_equal(image[ZOE_THUMBNAIL_WIDTH], 16);
    assert_int_equal(image[ZOE_THUMBNAIL_HEIGHT], 8);
#endif
    zoe_test_free(capture);
}

static void record_plots_and_messages(void *unused) {
    (void)unused;
    ___tracy_emit_plot_config("heap", TracyPlotFormatMemory, 1, 1, 0);
    ___tracy_emit_plot_int("heap", INT64_MAX);
    ___tracy_emit_plot("speed", 0.1);
    ___tracy_emit_plot_float("speed", 0.5f);
    ___tracy_emit_message("0 cut", 1, 0);
    ___tracy_emit_messageL("1", 4);
    ___tracy_emit_messageC("2 cut", 1, 0xff0000, 0);
    ___tracy_emit_messageLC("3", 0xff0000, 0);
    ___tracy_emit_message_appinfo("build 7", 7);
    ___tracy_emit_message_appinfo("map 2", 5);
}

static void plots_messages_and_app_info_are_recorded(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_plots_and_messages, nullptr);
    const zoe_test_typed_event *heap = zoe_test_get_record(capture, ZOE_RECORD_PLOT_INT, 0);
    assert_string_equal(heap->name, "heap");
    assert_int_equal(heap->fields[ZOE_PLOT_VALUE], INT64_MAX);
    const double speeds[] = {0.1, 0.5};
    for (size_t i = 0; i < 2; i++) {
        const zoe_test_typed_event *speed = zoe_test_get_record(capture, ZOE_RECORD_PLOT_DOUBLE, i);
        assert_memory_equal(&speed->fields[ZOE_PLOT_VALUE], &speeds[i], sizeof(double));
    }
    for (size_t i = 0; i < 4; i++) {
        const char expected[] = {(char)('0' + i), '\0'};
        assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, i)->text, expected);
    }

    zoe_test_output report = ZOE_TEST_RUN(ZOE_TEST_TOOL, "report", "--json", capture->path);
    zoe_assert_contains(report.out, "\"build 7\"");
    zoe_assert_contains(report.out, "\"map 2\"");
    zoe_assert_contains(report.out, "\"unit\": \"bytes\"");
    zoe_test_output_free(&report);
    zoe_test_free(capture);
}

static char blocks[4];

static void record_allocations(void *unused) {
    (void)unused;
    ___tracy_emit_memory_alloc(blocks, 100, 0);
    ___tracy_emit_memory_alloc_callstack(blocks + 1, 101, 8, 1);
    ___tracy_emit_memory_alloc_named(blocks + 2, 102, 0, "arena");
    ___tracy_emit_memory_alloc_callstack_named(blocks + 3, 103, 8, 1, "arena");
    ___tracy_emit_memory_free(blocks, 0);
    ___tracy_emit_memory_free_callstack(blocks + 1, 8, 1);
    ___tracy_emit_memory_free_named(blocks + 2, 0, "arena");
    ___tracy_emit_memory_free_callstack_named(blocks + 3, 8, 1, "arena");
    ___tracy_emit_memory_discard("arena", 0);
    ___tracy_emit_memory_discard_callstack("arena", 1, 8);
}

static void allocations_are_recorded_in_their_pools(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_allocations, nullptr);
    uint64_t pools[4];
    for (size_t i = 0; i < 4; i++) {
        const uint64_t *allocated = zoe_test_get_record(capture, ZOE_RECORD_ALLOCATE, i)->fields;
        const uint64_t *freed = zoe_test_get_record(capture, ZOE_RECORD_FREE, i)->fields;
        assert_int_equal(allocated[ZOE_MEMORY_ADDRESS], (uintptr_t)(blocks + i));
        assert_int_equal(allocated[ZOE_MEMORY_BYTES], 100 + i);
        assert_int_equal(freed[ZOE_MEMORY_ADDRESS], allocated[ZOE_MEMORY_ADDRESS]);
        assert_int_equal(freed[ZOE_MEMORY_POOL], allocated[ZOE_MEMORY_POOL]);
        pools[i] = allocated[ZOE_MEMORY_POOL];
    }
    assert_true(pools[0] == pools[1] && pools[1] != pools[2] && pools[2] == pools[3]);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_FREE_ALL, i)->fields[0], pools[2]);
    }
    zoe_test_free(capture);
}

static const char fiber_names[2][4] = {"job", "job"};

static void *finish_first_job(void *zone) {
    ___tracy_fiber_enter(fiber_names[0]);
    ___tracy_emit_zone_end(*(TracyCZoneCtx *)zone);
    ___tracy_fiber_leave();
    return nullptr;
}

static void switch_fibers(void *unused) {
    (void)unused;
    ___tracy_fiber_enter(fiber_names[0]);
    TracyCZoneCtx first = ___tracy_emit_zone_begin(&named, 1);
    ___tracy_fiber_enter(fiber_names[1]);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&unnamed, 1));
    ___tracy_fiber_leave();
    pthread_t worker;
    assert_int_equal(pthread_create(&worker, nullptr, finish_first_job, &first), 0);
    pthread_join(worker, nullptr);
}

static void fibers_are_keyed_by_name_address_and_migrate_between_threads(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(switch_fibers, nullptr);
    assert_string_equal(zoe_test_get_zone(capture, "render", 0)->parent, "");
    assert_int_equal(zoe_test_count_zones(capture, "update"), 2);
    assert_int_not_equal(zoe_test_get_zone(capture, "update", 0)->os_thread,
                         zoe_test_get_zone(capture, "update", 1)->os_thread);
    assert_int_equal(capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

static void record_lock_events(void *unused) {
    (void)unused;
    TracyCLockCtx lock = ___tracy_announce_lockable_ctx(&unnamed);
    ___tracy_custom_name_lockable_ctx(lock, "assets", 6);
    assert_true(___tracy_before_lock_lockable_ctx(lock));
    ___tracy_after_lock_lockable_ctx(lock);
    ___tracy_mark_lockable_ctx(lock, &named);
    ___tracy_after_unlock_lockable_ctx(lock);
    ___tracy_after_try_lock_lockable_ctx(lock, 0);
    ___tracy_after_try_lock_lockable_ctx(lock, 1);
    ___tracy_after_unlock_lockable_ctx(lock);
    ___tracy_terminate_lockable_ctx(lock);
}

static void locks_record_waits_acquisitions_and_releases(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(record_lock_events, nullptr);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 1);
    const zoe_test_zone *wait = zoe_test_get_zone(capture, "assets", 0);
    assert_int_equal(wait->site.wait, ZOE_WAIT_WORK);
    assert_string_equal(wait->site.file, "draw.c");
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_LOCK_ACQUIRED), 2);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_LOCK_RELEASED), 2);
    assert_int_equal(
        zoe_test_get_record(capture, ZOE_RECORD_LOCK_ACQUIRED, 0)->fields[ZOE_LOCK_FLAGS],
        ZOE_LOCK_WAITED);
    assert_int_equal(capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

static void start_and_stop(void *unused) {
    (void)unused;
    assert_false(___tracy_profiler_started());
    ___tracy_startup_profiler();
    ___tracy_startup_profiler();
    assert_true(___tracy_profiler_started() && ___tracy_connected());
    assert_false(___tracy_begin_sampling_profiler() || ___tracy_begin_sampling_profiling());
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&named, 1));
    ___tracy_end_sampling_profiler();
    ___tracy_end_sampling_profiling();
    ___tracy_shutdown_profiler();
    assert_false(___tracy_profiler_started() || ___tracy_connected());
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&unnamed, 1));
}

static void manual_startup_and_shutdown_bound_the_recording(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(start_and_stop, nullptr);
    assert_int_equal(zoe_test_count_zones(capture, "update"), 1);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 1);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_preserve_locations_and_annotations),
        cmocka_unit_test(site_cache_detects_a_changed_name_at_the_same_address),
        cmocka_unit_test(frames_have_sets_and_images),
        cmocka_unit_test(plots_messages_and_app_info_are_recorded),
        cmocka_unit_test(allocations_are_recorded_in_their_pools),
        cmocka_unit_test(fibers_are_keyed_by_name_address_and_migrate_between_threads),
        cmocka_unit_test(locks_record_waits_acquisitions_and_releases),
        cmocka_unit_test(manual_startup_and_shutdown_bound_the_recording),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
