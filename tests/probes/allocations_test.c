/* Recording allocations, through <zoe/memory.h> and with --allocs. */
#include "tests/probes/launch.h"

#include <zoe/memory.h>

#include "core/format/probe_records.h"

static void expect_zone_allocations(const zoe_test_capture *capture, const char *zone,
                                    uint64_t calls, uint64_t bytes) {
    uint64_t frees = calls;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (strcmp(record->zone, zone) == 0) {
            calls -= record->type == ZOE_RECORD_ALLOCATE;
            frees -= record->type == ZOE_RECORD_FREE;
            bytes -= record->type == ZOE_RECORD_ALLOCATE ? record->fields[ZOE_MEMORY_BYTES] : 0;
        }
    }
    assert_int_equal(calls, 0);
    assert_int_equal(frees, 0);
    assert_int_equal(bytes, 0);
}

static void tracked_functions_have_exact_bytes(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    zoe_test_capture *capture = RECORD(&output, "--allocs", "--track", "update_*,render,plugin_run",
                                       "--", "tracked_program");
    assert_int_equal(output.status, 3);
    expect_zone_allocations(capture, "update_physics", 600, 600000);
    expect_zone_allocations(capture, "render", 200, 4800);
    expect_zone_allocations(capture, "plugin_run", 0, 0);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void check_allocator_calls(zoe_test_output *output, zoe_test_capture *capture) {
    assert_int_equal(output->status, 4);
    assert_string_equal(output->out, "0 1\n");
    uint64_t allocation_count = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (record->type == ZOE_RECORD_ALLOCATE && record->fields[ZOE_MEMORY_BYTES] > 70000) {
            assert_int_equal(record->fields[ZOE_MEMORY_BYTES], 70001 + allocation_count++);
        }
    }
    assert_int_equal(allocation_count, 6);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_FREE), 7);
    zoe_test_output_free(output);
    zoe_test_free(capture);
}

static void each_allocator_function_is_recorded_once(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    check_allocator_calls(&output, RECORD(&output, "--allocs", "--", "allocating_program"));
}

static void a_preloaded_allocator_stays_in_use(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    const char *path = zoe_test_make_unique_path(".zoe");
    output = ZOE_TEST_RUN(("LD_PRELOAD=" TEST_LIB_DIR "/libown_malloc.so"), ZOE_TEST_TOOL, "record",
                          "-o", path, "--allocs", "--", "allocating_program");
    check_allocator_calls(&output, zoe_test_load(path));
}

static void library_constructors_are_recorded_except_the_profilers(void **state) {
    (void)state;
    skip_under_sanitizers();
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output output =
        ZOE_TEST_RUN(("LD_PRELOAD=" TEST_LIB_DIR "/libearly_library.so"), ZOE_TEST_TOOL, "record",
                     "-o", path, "--allocs", "--sample", "--", "allocating_program");
    zoe_test_capture *capture = zoe_test_load(path);
    uint64_t bytes = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        bool is_early = strcmp(record->zone, "constructors of libraries") == 0;
        bytes +=
            is_early && record->type == ZOE_RECORD_ALLOCATE ? record->fields[ZOE_MEMORY_BYTES] : 0;
    }
    assert_int_equal(bytes, 5011);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void a_program_with_its_own_malloc_runs_with_a_warning(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    zoe_test_capture *capture = RECORD(&output, "--allocs", "--sample", "--", "own_malloc_program");
    assert_int_equal(output.status, 4);
    assert_string_equal(output.out, "0 1\n");
    zoe_assert_contains(output.err, "own_malloc_program has a malloc of its own");
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ALLOCATE), 0);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void probes_preserve_the_output_of_a_script(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    zoe_test_free(RECORD(&output, "--allocs", "--sample", "--", "bash", "-c",
                         "for i in 1 2 3; do echo $(seq $i | wc -l); done | sort -r; exit 9"));
    assert_int_equal(output.status, 9);
    assert_string_equal(output.out, "3\n2\n1\n");
    assert_string_equal(output.err, "");
    zoe_test_output_free(&output);
}

static void use_pools(void *unused) {
    (void)unused;
    static char arena[64];
    ZOE_BEGIN("load");
    ZOE_ALLOCATED("meshes", arena, 48);
    ZOE_ALLOCATED("meshes", nullptr, 1000);
    zoe_pause();
    ZOE_ALLOCATED("meshes", arena + 48, 16);
    ZOE_FREED("meshes", arena);
    zoe_resume();
    ZOE_END();
    ZOE_FREED_ALL("meshes");
}

static void a_pause_drops_allocations_but_not_frees(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(use_pools, nullptr);
    expect_zone_allocations(capture, "load", 1, 48);
    uint64_t pool = zoe_test_get_record(capture, ZOE_RECORD_FREE_ALL, 0)->fields[ZOE_MEMORY_POOL];
    const zoe_dictionary *names = &capture->reader->streams.items[0].dictionary;
    assert_string_equal(zoe_dictionary_get(names, (uint32_t)pool, ZOE_DEFINITION_TEXT)->text,
                        "meshes");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tracked_functions_have_exact_bytes),
        cmocka_unit_test(each_allocator_function_is_recorded_once),
        cmocka_unit_test(a_preloaded_allocator_stays_in_use),
        cmocka_unit_test(library_constructors_are_recorded_except_the_profilers),
        cmocka_unit_test(a_program_with_its_own_malloc_runs_with_a_warning),
        cmocka_unit_test(probes_preserve_the_output_of_a_script),
        cmocka_unit_test(a_pause_drops_allocations_but_not_frees),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
