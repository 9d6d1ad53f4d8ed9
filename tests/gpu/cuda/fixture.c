#include "tests/gpu/cuda/fixture.h"

#include <zoe/cuda.h>

void start_collector(void) {
    assert_int_equal(zoe_cuda_start(nullptr), ZOE_OK);
}

zoe_test_capture *record_with_settings(fake_cuda_settings settings, void (*body)(void *)) {
    settings.cupti_version = settings.cupti_version ? settings.cupti_version : 130001;
    fake_cuda = settings;
    zoe_test_capture *capture = zoe_test_record(body, nullptr);
    assert_true(capture->integrity.complete);
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_GPU_SUBMIT),
                     zoe_test_count_records(capture, ZOE_RECORD_GPU_DONE));
    return capture;
}
