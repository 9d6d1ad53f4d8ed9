/* The options with which report and diff select a part of a capture. */
#ifndef ZOE_TOOL_REPORT_SCOPE_OPTIONS_H
#define ZOE_TOOL_REPORT_SCOPE_OPTIONS_H

#include "tool/analysis/scan/scope.h"
#include "tool/cli/command.h"
#include "tool/cli/error.h"

extern const zoe_flag zoe_selection_flags[];
/* The subset that selects a time range. */
extern const zoe_flag zoe_range_flags[];

/* Opens a capture, for the caller to close, and applies those options to it. nullptr, with the
 * error printed, on failure. */
[[nodiscard]] zoe_capture *zoe_open_selection(const char *path, zoe_scope *scope);

static inline int zoe_fail_out_of_memory(void) {
    return ZOE_FAIL("out of memory; select a part of the capture with --frames or --process");
}

#endif
