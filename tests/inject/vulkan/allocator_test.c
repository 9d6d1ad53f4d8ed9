/* The layer in a program that gives the profiler its own allocator. */
#include <string.h>

#include "tests/support/support.h"

static void expanded_damage_regions_use_the_host_allocator(void **) {
    zoe_test_output output = ZOE_TEST_RUN(
        "VK_LAYER_PATH=" TEST_LIB_DIR "/layer_above:" TEST_LIB_DIR "/zoe/vulkan:" TEST_LIB_DIR
        "/layer_below",
        "VK_INSTANCE_LAYERS=VK_LAYER_ZOE_above:VK_LAYER_ZOE_profiler:VK_LAYER_ZOE_below",
        "LD_PRELOAD=" TEST_LIB_DIR "/libhost_allocator.so", "ZOE_OVERLAY=1",
        "vulkan_windows_program");
    assert_int_equal(output.status, 0);
    assert_non_null(strstr(output.out, "full\n"));
    zoe_test_output_free(&output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expanded_damage_regions_use_the_host_allocator),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
