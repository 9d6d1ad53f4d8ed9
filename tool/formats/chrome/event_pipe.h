/* Passes events from the parser's thread to a consumer thread, since each does about half of an
 * import's work. */
#ifndef ZOE_TOOL_FORMATS_CHROME_EVENT_PIPE_H
#define ZOE_TOOL_FORMATS_CHROME_EVENT_PIPE_H

#include <zoe/zoe.h>

#include "tool/formats/chrome/json_events.h"

/* The maximum size of one event's text: that of its arguments, and the total. */
#define ZOE_EVENT_ARGS_BYTES (2 * (size_t)ZOE_MAX_TEXT)
#define ZOE_EVENT_BYTES (ZOE_EVENT_ARGS_BYTES + 4 * (size_t)ZOE_MAX_TEXT)

/* An event in a batch. Each cache line written must be transferred from the consumer's core, so
 * only the present fields are written, and the common ones are adjacent. */
typedef struct zoe_packed_event {
    uint32_t present; /* a bit for each field */
    uint16_t arg_count;
    bool has_local_id;
    bool is_device;
    struct {
        uint32_t offset, size; /* in the batch's text */
    } fields[ZOE_EVENT_FIELDS];
} zoe_packed_event;

/* It always has capacity for one more event, with its arguments and text. */
typedef struct zoe_event_batch {
    size_t event_count;
    size_t arg_count;
    size_t text_size;
    bool is_last;
    zoe_packed_event events[4096];
    zoe_event_arg args[4096];
    uint8_t text[ZOE_EVENT_BYTES + (128 << 10)];
} zoe_event_batch;

typedef struct zoe_event_pipe zoe_event_pipe;

/* Calls `sink` on a new thread until zoe_event_pipe_finish. On failure, sets the last error and
 * returns nullptr. */
[[nodiscard]] zoe_event_pipe *zoe_event_pipe_start(const zoe_event_sink *sink);
/* The batch to write the next event into. */
zoe_event_batch *zoe_event_pipe_get_batch(zoe_event_pipe *event_pipe);
/* Publishes the event just written. False once the sink has rejected one. */
bool zoe_event_pipe_commit(zoe_event_pipe *event_pipe);
/* Waits for the sink to consume the remaining events, and frees `event_pipe`. */
void zoe_event_pipe_finish(zoe_event_pipe *event_pipe);

#endif
