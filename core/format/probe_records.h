/* The records of the probes, which own the types from 16 to 31. Tracked functions need none: they
 * are ordinary zones. */
#ifndef ZOE_CORE_FORMAT_PROBE_RECORDS_H
#define ZOE_CORE_FORMAT_PROBE_RECORDS_H

#include "core/format/records.h"

/* The key of a fact whose value is the patterns, once they have matched a function. */
#define ZOE_FACT_TRACKED "tracked functions"

/* ZOE_MEMORY_* fields, on the thread and in the zone that made the call. A block may be freed by
 * another thread, so match addresses in order of time, not of runs. A free has no size, and may
 * name a block from before the capture. A reallocation is a free and then an allocation. */
#define ZOE_RECORD_ALLOCATE ((zoe_record_type)16)
#define ZOE_RECORD_FREE ((zoe_record_type)17)
/* ZOE_MEMORY_POOL alone: every block of the pool was freed at once. */
#define ZOE_RECORD_FREE_ALL ((zoe_record_type)18)
/* ZOE_SAMPLE_* fields. It is an event of the sampler's thread, and may be later than the sample. */
#define ZOE_RECORD_SAMPLE ((zoe_record_type)19)
/* ZOE_THREAD_TIMES_* fields: a thread's cumulative totals at the record's time. Between two
 * records, the time in which the thread neither ran nor waited for a CPU is its blocked time. A
 * thread that marks main frames has a record just before each mark, unless its last is under 2 ms
 * old. In a program with frames, any other thread has one soon after a pass that consumed its
 * events. */
#define ZOE_RECORD_THREAD_TIMES ((zoe_record_type)20)

enum {
    ZOE_MEMORY_POOL, /* a TEXT definition; the C library's heap is "malloc" */
    ZOE_MEMORY_ADDRESS,
    ZOE_MEMORY_BYTES,
    ZOE_MEMORY_FIELDS
};

enum {
    ZOE_SAMPLE_THREAD, /* the system's id, as in zoe_run.os_thread */
    ZOE_SAMPLE_TIME_NS,
    ZOE_SAMPLE_CPU_NS,      /* the CPU time that the sample represents */
    ZOE_SAMPLE_STACK,       /* the STACK definition of the innermost function */
    ZOE_SAMPLE_THREAD_NAME, /* a TEXT definition: the system's name for the thread */
    ZOE_SAMPLE_FIELDS
};

enum {
    ZOE_THREAD_TIMES_THREAD, /* the system's id, as in zoe_run.os_thread */
    ZOE_THREAD_TIMES_RUNNING_NS,
    ZOE_THREAD_TIMES_PREEMPTED_NS, /* ready to run, but waiting for a CPU */
    ZOE_THREAD_TIMES_MAJOR_FAULTS,
    ZOE_THREAD_TIMES_FIELDS
};

#endif
