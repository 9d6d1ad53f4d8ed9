#include "tool/cli/input.h"

#include "core/os/log.h"

zoe_capture *zoe_input_open(const char *path) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!capture) {
        zoe_log("%s", error);
    }
    return capture;
}

void zoe_input_close(zoe_capture *capture, const char *path) {
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    if (zoe_capture_describe_integrity(capture, integrity, sizeof integrity)) {
        zoe_log("%s: %s; all intact data was used", path, integrity);
    }
    zoe_capture_close(capture);
}
