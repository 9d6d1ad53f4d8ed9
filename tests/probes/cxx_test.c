/* The probes in a program that throws, and allocates with new. */
#include "core/format/probe_records.h"
#include "tests/probes/launch.h"

static void a_catch_ends_the_zones_of_unwound_calls(void **state) {
    (void)state;
    skip_under_sanitizers();
    static const char *const scopes[] = {nullptr, "global"};
    for (size_t i = 0; i < ZOE_COUNT_OF(scopes); i++) {
        zoe_test_output output;
        zoe_test_capture *capture =
            RECORD(&output, "--track", "update_*", "--", "cxx_host_program", scopes[i]);
        assert_int_equal(output.status, 0);
        assert_int_equal(capture->zones.count, 3);
        for (size_t j = 0; j < capture->zones.count; j++) {
            const zoe_test_zone *zone = &capture->zones.items[j];
            assert_int_equal(zone->depth, strcmp(zone->name, "update_all") != 0);
        }
        assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_DIAGNOSTIC), 0);
        zoe_test_output_free(&output);
        zoe_test_free(capture);
    }
}

static void assert_allocations_recorded_once(const zoe_test_capture *capture) {
    for (uint64_t bytes = 80001; bytes <= 80003; bytes++) {
        uint64_t address = 0, allocations = 0, frees = 0;
        for (size_t i = 0; i < capture->records.count; i++) {
            const zoe_test_typed_event *record = &capture->records.items[i];
            bool has_address = record->fields[ZOE_MEMORY_ADDRESS] == address;
            if (record->type == ZOE_RECORD_ALLOCATE && record->fields[ZOE_MEMORY_BYTES] == bytes) {
                address = record->fields[ZOE_MEMORY_ADDRESS];
                allocations++;
            } else if (record->type == ZOE_RECORD_ALLOCATE && has_address) {
                break;
            }
            frees += record->type == ZOE_RECORD_FREE && has_address;
        }
        assert_int_equal(allocations, 1);
        assert_int_equal(frees, 1);
    }
}

static void operator_new_is_recorded_once_with_any_allocator(void **state) {
    (void)state;
    skip_under_sanitizers();
    static const char *const preloads[] = {"LD_PRELOAD=",
                                           "LD_PRELOAD=" TEST_LIB_DIR "/libown_malloc.so"};
    for (size_t i = 0; i < 2 * ZOE_COUNT_OF(preloads); i++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        zoe_test_output output =
            ZOE_TEST_RUN(preloads[i / 2], ZOE_TEST_TOOL, "record", "-o", path, "--allocs", "--",
                         "cxx_host_program", i % 2 ? "global" : nullptr);
        assert_int_equal(output.status, 0);
        zoe_test_capture *capture = zoe_test_load(path);
        assert_allocations_recorded_once(capture);
        zoe_test_output_free(&output);
        zoe_test_free(capture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_catch_ends_the_zones_of_unwound_calls),
        cmocka_unit_test(operator_new_is_recorded_once_with_any_allocator),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
