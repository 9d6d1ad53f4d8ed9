#include "tool/report/scope_options.h"

#include "tool/cli/input.h"

static zoe_selection selection;
static zoe_range frames = ZOE_FULL_RANGE;

const zoe_flag zoe_range_flags[] = {
    {"frames", 0, "A:B", "only these frames, both ends included", .range = &frames},
    {"from", 0, "SECONDS", "only what comes after this time", .duration = &selection.from_ns},
    {"to", 0, "SECONDS", "only what comes before this time", .duration = &selection.until_ns,
     .positive = true},
    {"warmup", 0, "FRAMES", "leave out this many frames at the start",
     .count = &selection.skip_frames},
    {"region", 0, "ZONE", "only from this zone's first begin to its last end",
     .text = &selection.region},
    {"set", 0, "NAME", "take the frames of this set [main]", .text = &selection.set},
    {0},
};

const zoe_flag zoe_selection_flags[] = {
    {.include = zoe_range_flags},
    {"process", 0, "GLOB", "only processes with this name or id", .text = &selection.process},
    {"thread", 0, "GLOB", "only threads and GPU queues with this name or id",
     .text = &selection.thread},
    {"name", 0, "GLOB", "only zones and plots with this name", .text = &selection.name},
    {0},
};

zoe_capture *zoe_open_selection(const char *path, zoe_scope *scope) {
    zoe_capture *capture = zoe_input_open(path);
    if (!capture) {
        return nullptr;
    }
    selection.first_frame = frames.first;
    selection.end_frame = frames.last + 1;
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (!zoe_resolve_selection(capture, &selection, scope, error)) {
        zoe_log("%s: %s", path, error);
        zoe_capture_close(capture);
        return nullptr;
    }
    return capture;
}
