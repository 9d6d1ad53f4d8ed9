/* The encoding of a builder's events in the sorter, grouped by stream. An entry starts with its
 * thread, kind and known depth. A zone continues with its site, 1 + its duration (or 0) and its
 * attributes; a record with its type, field count, fields and text. */
#ifndef ZOE_TOOL_CAPTURE_BUILDER_ENTRY_H
#define ZOE_TOOL_CAPTURE_BUILDER_ENTRY_H

enum {
    ZOE_BUILDER_ZONE,
    ZOE_BUILDER_RECORD,
    ZOE_BUILDER_PENDING_RECORD, /* type, field; emitted at the thread's next zone */
    ZOE_BUILDER_PASS_END        /* followed by a gap's event count and duration, or zeros */
};

/* A pseudo record type, whose field counts lost events. */
#define ZOE_BUILDER_LOSS 0

#endif
