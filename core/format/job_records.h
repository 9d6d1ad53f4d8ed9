/* The records of fibers, jobs, locks and thumbnails, which own the types from 32 to 47. */
#ifndef ZOE_CORE_FORMAT_JOB_RECORDS_H
#define ZOE_CORE_FORMAT_JOB_RECORDS_H

#include "core/format/records.h"

/* ZOE_FIBER_* fields: the thread runs this fiber from now on. A zone that is open across switches
 * is stored in slices: ordinary zones, each on the thread that ran it, which end just before this
 * record and begin just after it. So a zone's time is its running time. */
#define ZOE_RECORD_FIBER_SWITCH ((zoe_record_type)32)
/* ZOE_SLICE_* fields. Each slice has one such record, at its end and in the same run. A suspended
 * slice does not count as a call, and has only flags. The last slice has the call's earlier
 * times. */
#define ZOE_RECORD_SLICE ((zoe_record_type)33)

/* One field, the job's id, as in <zoe/jobs.h>. Ids are reused and shared, so match by time: a start
 * follows the latest queueing before it, and a wait was for the latest finish before it. */
#define ZOE_RECORD_JOB_QUEUED ((zoe_record_type)34)
#define ZOE_RECORD_JOB_STARTED ((zoe_record_type)35)
#define ZOE_RECORD_JOB_FINISHED ((zoe_record_type)36)
#define ZOE_RECORD_JOB_AWAITED ((zoe_record_type)37)

/* ZOE_LOCK_* fields. With ZOE_LOCK_WAITED, the record's zone is the wait, and ends with it. A
 * release has no flags. It ends its thread's latest hold of that mutex, or else another thread's,
 * and its timestamp may be slightly later than the next holder's acquisition. */
#define ZOE_RECORD_LOCK_ACQUIRED ((zoe_record_type)38)
#define ZOE_RECORD_LOCK_RELEASED ((zoe_record_type)39)

/* ZOE_THUMBNAIL_* fields, and a JPEG file as the text. It is written some time after its frame,
 * by another thread. */
#define ZOE_RECORD_THUMBNAIL ((zoe_record_type)40)

enum {
    ZOE_FIBER_ID,   /* a zoe_fiber, or 0 for none */
    ZOE_FIBER_NAME, /* a TEXT definition */
    ZOE_FIBER_FIELDS
};

enum {
    ZOE_SLICE_FLAGS,
    ZOE_SLICE_EARLIER_NS, /* the length of the call's earlier slices */
    ZOE_SLICE_WAITED_NS,  /* the time between its slices */
    ZOE_SLICE_FIELDS
};

enum {
    ZOE_SLICE_SUSPENDED = 1, /* another slice follows */
    ZOE_SLICE_RESUMED = 2,   /* another slice precedes it */
};

enum {
    ZOE_LOCK_SITE,
    ZOE_LOCK_MUTEX,
    ZOE_LOCK_FLAGS, /* as in <zoe/locks.h> */
    ZOE_LOCK_FIELDS
};

enum {
    ZOE_THUMBNAIL_FRAME, /* a main frame's number */
    ZOE_THUMBNAIL_WIDTH,
    ZOE_THUMBNAIL_HEIGHT,
    ZOE_THUMBNAIL_FIELDS
};

#endif
