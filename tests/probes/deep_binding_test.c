/* --allocs and --track with a plugin that is loaded with RTLD_DEEPBIND. */
#include "core/format/probe_records.h"
#include "tests/probes/launch.h"

static constexpr int FIRST_SIZE = 90001;
static constexpr int SIZE_COUNT = 4;

/* `expected_counts` has a digit for each size: how often it is allocated, and then freed. */
static void check_run(const char *preload, const char *plugin, const char *mode,
                      const char *expected_output, const char *expected_counts) {
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output outputs[] = {ZOE_TEST_RUN(preload, "deep_host", plugin, mode),
                                 ZOE_TEST_RUN(preload, ZOE_TEST_TOOL, "record", "-o", path,
                                              "--allocs", "--", "deep_host", plugin, mode)};
    for (size_t i = 0; i < ZOE_COUNT_OF(outputs); i++) {
        assert_int_equal(outputs[i].status, 0);
        assert_string_equal(outputs[i].out, expected_output);
        zoe_test_output_free(&outputs[i]);
    }
    zoe_test_capture *capture = zoe_test_load(path);
    for (uint64_t size = FIRST_SIZE; size < FIRST_SIZE + SIZE_COUNT; size++) {
        uint64_t address = 0, allocation_count = 0, free_count = 0;
        for (size_t i = 0; i < capture->records.count; i++) {
            const zoe_test_typed_event *record = &capture->records.items[i];
            bool has_address = record->fields[ZOE_MEMORY_ADDRESS] == address;
            if (record->type == ZOE_RECORD_ALLOCATE && record->fields[ZOE_MEMORY_BYTES] == size) {
                address = record->fields[ZOE_MEMORY_ADDRESS];
                allocation_count++;
            } else if (record->type == ZOE_RECORD_ALLOCATE && has_address) {
                address = 0;
            }
            free_count += record->type == ZOE_RECORD_FREE && has_address;
        }
        assert_int_equal(allocation_count, expected_counts[size - FIRST_SIZE] - '0');
        assert_int_equal(free_count, allocation_count);
    }
    zoe_test_free(capture);
}

static void allocations_and_frees_are_recorded_once(void **state) {
    (void)state;
    skip_under_sanitizers();
    check_run("LD_PRELOAD=", TEST_LIB_DIR "/libdeep_plugin.so", "share", "heap heap\n", "1111");
}

static void a_preloaded_allocator_serves_only_the_host(void **state) {
    (void)state;
    skip_under_sanitizers();
    check_run("LD_PRELOAD=" TEST_LIB_DIR "/libown_malloc.so", TEST_LIB_DIR "/libdeep_plugin.so",
              nullptr, "libown_malloc.so heap\n", "1111");
}

static void a_plugin_keeps_its_own_allocator(void **state) {
    (void)state;
    skip_under_sanitizers();
    check_run("LD_PRELOAD=", TEST_LIB_DIR "/libdeep_plugin_with_allocator.so", nullptr,
              "heap libdeep_plugin_with_allocator.so\n", "0001");
}

static void functions_and_jumps_are_tracked(void **state) {
    (void)state;
    skip_under_sanitizers();
    const char *plugin = TEST_LIB_DIR "/libdeep_tracked_plugin.so";
    zoe_test_output output;
    zoe_test_capture *capture = RECORD(&output, "--track", "update_*", "--", "deep_host", plugin);
    assert_int_equal(output.status, 0);
    assert_int_equal(capture->zones.count, 3);
    assert_int_equal(zoe_test_get_zone(capture, "update_jumping", 0)->depth, 1);
    assert_int_equal(zoe_test_get_zone(capture, "update_next", 0)->depth, 1);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_DIAGNOSTIC), 0);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_and_frees_are_recorded_once),
        cmocka_unit_test(a_preloaded_allocator_serves_only_the_host),
        cmocka_unit_test(a_plugin_keeps_its_own_allocator),
        cmocka_unit_test(functions_and_jumps_are_tracked),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
