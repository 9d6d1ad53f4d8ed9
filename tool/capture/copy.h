/* Copies one capture's content into another. Any thread may call these. */
#ifndef ZOE_CAPTURE_COPY_H
#define ZOE_CAPTURE_COPY_H

#include "tool/capture/capture.h"
#include "tool/capture/stream_builder.h"

/* A builder of a stream with this one's id, process and definitions, which begins at `start_ns`.
 * On failure, sets the last error and returns nullptr. */
[[nodiscard]] zoe_stream_builder *zoe_stream_builder_create_like(zoe_writer *writer,
                                                                 const zoe_capture_stream *stream,
                                                                 int64_t start_ns);

/* Copies the intact chunks; damaged ones become gaps. On failure, sets the last error and returns
 * false. */
[[nodiscard]] bool zoe_capture_copy(const zoe_capture *capture, zoe_writer *writer);

#endif
