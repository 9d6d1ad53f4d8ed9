/* Records: every event that is not the begin or end of a CPU zone. A record is a type, a time, up
 * to 16 numbers and a text, so a new kind of event needs no new codec, and old readers skip it.
 * Fields that a writer omits read as 0. A reader must validate their range. */
#ifndef ZOE_CORE_FORMAT_RECORDS_H
#define ZOE_CORE_FORMAT_RECORDS_H

#include "core/base/bytes.h"

#define ZOE_RECORD_FIELDS 16
#define ZOE_RECORD_TYPES 64
#define ZOE_RECORD_BIT(type) (UINT64_C(1) << (type))
#define ZOE_NO_ZONE UINT32_MAX

typedef enum zoe_record_type : uint32_t {
    ZOE_RECORD_ZONE_TEXT = 1, /* text */
    ZOE_RECORD_ZONE_VALUE,    /* one signed field */
    ZOE_RECORD_ZONE_COLOR,    /* one field */
    ZOE_RECORD_MESSAGE,       /* text; one field, a zoe_level */
    ZOE_RECORD_PLOT_INT,      /* ZOE_PLOT_* fields; the value is signed */
    ZOE_RECORD_PLOT_DOUBLE,   /* ZOE_PLOT_* fields; the value is the bits of a double */
    ZOE_RECORD_FRAME_MARK,    /* ZOE_MARK_* fields; ends that frame and begins the next */
    ZOE_RECORD_FRAME_BEGIN,   /* ZOE_MARK_* fields */
    ZOE_RECORD_FRAME_END,     /* ZOE_MARK_* fields */
    ZOE_RECORD_DIAGNOSTIC,    /* ZOE_DIAGNOSTIC_* fields; the text may explain */
    ZOE_RECORD_GPU_SUBMIT,    /* ZOE_SUBMIT_* fields; the frame now awaits a GPU_DONE */
    ZOE_RECORD_GPU_DONE,      /* ZOE_SUBMIT_* fields; every span of that submit has been written */
    ZOE_RECORD_GPU_SPAN,      /* ZOE_SPAN_* fields; the text may give details */
    ZOE_RECORD_GPU_FRAME, /* one field: 1 + the main frame this thread now submits; 0 for none */
    ZOE_RECORD_GPU_LOSS,  /* ZOE_GPU_LOSS_* fields */
} zoe_record_type;

/* These records are attributes of their zone, so they may have an earlier event's timestamp. */
static inline bool zoe_is_zone_detail(uint32_t type) {
    return type >= ZOE_RECORD_ZONE_TEXT && type <= ZOE_RECORD_ZONE_COLOR;
}

enum {
    ZOE_PLOT_ID,
    ZOE_PLOT_VALUE,
    ZOE_PLOT_FIELDS
};

enum {
    ZOE_MARK_SET,    /* a FRAME_SET, or 0 for the main frames */
    ZOE_MARK_NUMBER, /* counts from 0 in each set */
    /* The thread's running totals of time spent in waiting zones. The encoder fills them in. */
    ZOE_MARK_PACING_NS,
    ZOE_MARK_GPU_WAIT_NS,
    /* Only for a main mark that is a present: the frame that it ends belongs to this FRAME_SET, and
     * has the mark's number less the offset. Both are 0 while only one window has presented. */
    ZOE_MARK_WINDOW_SET,
    ZOE_MARK_WINDOW_OFFSET,
    ZOE_MARK_FIELDS
};

typedef enum zoe_diagnostic : uint32_t {
    ZOE_DIAGNOSTIC_EXTRA_END = 1, /* the site is the zone that ended before it */
    ZOE_DIAGNOSTIC_NEVER_ENDED,   /* the site, or a zone inside it, lacks its end */
    ZOE_DIAGNOSTIC_TOO_DEEP,      /* the outermost zones were dropped; the site is the innermost */
    ZOE_DIAGNOSTIC_TOO_MANY_NAMES,
    ZOE_DIAGNOSTIC_TEXT_TRUNCATED,
    ZOE_DIAGNOSTIC_INVALID_HANDLE,
    ZOE_DIAGNOSTIC_GPU_USAGE, /* the text describes the invalid use */
    ZOE_DIAGNOSTIC_THUMBNAIL_DROPPED,
} zoe_diagnostic;

enum {
    ZOE_DIAGNOSTIC_KIND,
    ZOE_DIAGNOSTIC_SITE,
    ZOE_DIAGNOSTIC_COUNT,
    ZOE_DIAGNOSTIC_FIELDS
};

enum {
    ZOE_SUBMIT_ID, /* unique in the stream */
    ZOE_SUBMIT_FRAME,
    ZOE_SUBMIT_FIELDS
};

enum {
    ZOE_SPAN_TRACK,
    ZOE_SPAN_SITE,
    ZOE_SPAN_START_NS,
    ZOE_SPAN_DURATION_NS,
    ZOE_SPAN_CHILDREN_NS, /* the part that nested spans cover */
    ZOE_SPAN_DEPTH,
    ZOE_SPAN_PARENT_SITE, /* 0 at depth 0 */
    ZOE_SPAN_FRAME,
    ZOE_SPAN_SUBMIT_ID,
    ZOE_SPAN_SUBMIT_NS,
    ZOE_SPAN_SUBMIT_THREAD, /* the system's id, as in zoe_run.os_thread */
    ZOE_SPAN_ERROR_NS,      /* the error bound of the start time */
    ZOE_SPAN_FLAGS,
    ZOE_SPAN_BYTES, /* moved by a copy or a fill */
    ZOE_SPAN_FIELDS
};

enum {
    ZOE_SPAN_REANCHORED = 1, /* it fell outside its submit and completion, and was moved inside */
    ZOE_SPAN_DISJOINT = 2,   /* the driver reported a discontinuity in its clock */
    ZOE_SPAN_UNMATCHED = 4,  /* its submit was not seen, so it belongs to no frame */
};

typedef enum zoe_gpu_loss : uint32_t {
    ZOE_GPU_LOSS_DROPPED = 1, /* no query or buffer was free */
    ZOE_GPU_LOSS_INVALID,     /* the driver gave impossible times */
    ZOE_GPU_LOSS_UNFINISHED,  /* the device was destroyed or the program exited first */
} zoe_gpu_loss;

enum {
    ZOE_GPU_LOSS_KIND,
    ZOE_GPU_LOSS_COUNT, /* spans */
    ZOE_GPU_LOSS_TRACK,
    ZOE_GPU_LOSS_FRAME, /* 1 + the frame of the lost spans, or 0 if it is unknown */
    ZOE_GPU_LOSS_FIELDS
};

typedef struct zoe_record {
    uint32_t type;
    uint32_t run;  /* as read: an index into the directory's runs */
    uint32_t zone; /* as read: the innermost open one among that run's zones, or ZOE_NO_ZONE */
    int64_t time_ns;
    const uint64_t *fields; /* as read: all ZOE_RECORD_FIELDS, valid until the next read */
    zoe_slice text;
} zoe_record;

#endif
