/* Extracts a range of a capture, reading only that part of the file. Any thread may call it. */
#ifndef ZOE_TOOL_CAPTURE_TRIM_TRIM_H
#define ZOE_TOOL_CAPTURE_TRIM_TRIM_H

#include "core/file/writer.h"
#include "tool/capture/capture.h"

/* An inclusive range on the capture's clock. */
typedef struct zoe_trim_range {
    int64_t start_ns;
    int64_t end_ns;
    /* The range consists of complete main frames of `stream`, and includes only their GPU spans. */
    bool by_frames;
    uint32_t stream;
} zoe_trim_range;

/* Writes the range's streams to `writer`. Zones are clipped to the range, GPU spans are not, and
 * frames retain their numbers. On failure, sets the last error and returns false. */
[[nodiscard]] bool zoe_trim_capture(const zoe_capture *capture, const zoe_trim_range *range,
                                    zoe_writer *writer);

#endif
