/* Zoetrope: fibers and jobs.
 *
 *     zoe_job_queued(id);                 // where the job is added to the job queue
 *
 *     ZOE_BEGIN("skin meshes");           // on a worker
 *     zoe_job_started(id);
 *     skin_meshes();
 *     zoe_job_finished(id);               // before waiters are woken
 *     ZOE_END();
 *
 *     ZOE_BEGIN_WAIT("wait for skinning", ZOE_WAIT_WORK);
 *     wait_for(id);
 *     zoe_job_awaited(id);
 *     ZOE_END();
 *
 * The rules at the top of <zoe/zoe.h> apply. */
#ifndef ZOE_JOBS_H
#define ZOE_JOBS_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* ---- Jobs ----
 * `job` is any number that identifies the job from zoe_job_queued until the last wait for it
 * ends, such as its address. Jobs that are awaited together may share an id, such as the address
 * of their counter. Each call is associated with the innermost zone. */

ZOE_API void zoe_job_queued(uint64_t job) ZOE_IF_DISABLED();
ZOE_API void zoe_job_started(uint64_t job) ZOE_IF_DISABLED();
/* A job with an id of its own may call this a second time, with the id of its counter. */
ZOE_API void zoe_job_finished(uint64_t job) ZOE_IF_DISABLED();
/* The innermost zone has just waited for the job, or for the last of those that share the id. */
ZOE_API void zoe_job_awaited(uint64_t job) ZOE_IF_DISABLED();

/* ---- Fibers ----
 * A fiber is anything whose zones can be suspended and then resumed, on any thread: a coroutine
 * or a task too. Its zones appear on the threads that ran them, and their suspended time is
 * reported separately. Signal handlers must not call these functions. */

typedef uint32_t zoe_fiber;
/* The thread's own stack, or its scheduler. */
#define ZOE_NO_FIBER 0u

/* The maximum number of open zones on a fiber at a switch. Beyond it, none of them is recorded
 * after the switch, and a diagnostic is recorded. */
#define ZOE_MAX_FIBER_DEPTH 1024

/* Fibers may share a name. With a million alive, or no memory, it records a diagnostic and returns
 * ZOE_NO_FIBER. */
ZOE_API zoe_fiber zoe_fiber_create(const char *name, size_t length) ZOE_IF_DISABLED(0);
/* The fiber must be suspended, or running on the calling thread, which then leaves it. Its open
 * zones are reported in diagnostics. */
ZOE_API void zoe_fiber_destroy(zoe_fiber fiber) ZOE_IF_DISABLED();
/* Suspends the zones of the fiber that this thread was running, and resumes those of `fiber`.
 * Zones that the thread began outside any fiber stay open around them. Call it next to the context
 * switch, before another thread can resume the previous fiber. If `fiber` is destroyed, or running
 * on another thread, it records a diagnostic and uses ZOE_NO_FIBER. */
ZOE_API void zoe_fiber_switch(zoe_fiber fiber) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
