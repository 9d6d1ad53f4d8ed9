/* Emits records and definitions, for the project's own libraries. Any thread may call these. They
 * preserve the last error. */
#ifndef ZOE_CLIENT_EMIT_H
#define ZOE_CLIENT_EMIT_H

#include <zoe/zoe.h>

#include "core/base/export.h"
#include "core/format/definitions.h"
#include "core/format/records.h"

typedef enum zoe_pause_policy : uint8_t {
    ZOE_SKIP_IF_PAUSED,
    ZOE_EMIT_IF_PAUSED, /* for the results of work that began before the pause */
} zoe_pause_policy;

/* Queues a record with the current time. Like any event it starts the profiler, and is ignored
 * after a stop. Returns whether it was queued. */
ZOE_INTERNAL_API bool zoe_emit(zoe_record_type type, const uint64_t *fields, size_t field_count,
                               zoe_slice text, zoe_pause_policy policy);
/* Queues a record in the block of `idle_thread`, which must record nothing meanwhile. It never
 * waits or allocates, so it is false if that block is full. */
struct zoe_thread;
ZOE_INTERNAL_API bool zoe_emit_for_thread(struct zoe_thread *idle_thread, zoe_record_type type,
                                          const uint64_t *fields, uint8_t field_count);
ZOE_INTERNAL_API void zoe_emit_diagnostic(zoe_diagnostic kind, uint32_t site, zoe_slice text);
static inline void zoe_report_invalid_handle(const char *text) {
    zoe_emit_diagnostic(ZOE_DIAGNOSTIC_INVALID_HANDLE, 0, zoe_slice_from_text(text, ZOE_STRLEN));
}

/* Whether the calling thread is one of the profiler's, or is writing an event. */
ZOE_INTERNAL_API bool zoe_is_inside_profiler(void);

/* Whether the program marks the main frames itself, so that presents mark none. */
bool zoe_are_frames_marked_by_program(void);
/* Ends frame `window_frame` of `window_set`, unless the program marks the main frames. With
 * `is_primary`, the live statistics follow that set from now on. */
void zoe_mark_present(zoe_frame_set window_set, uint64_t window_frame, bool is_primary);
/* The set whose frames the live statistics follow. */
zoe_frame_set zoe_get_primary_frame_set(void);

/* Registers `callback` to run in zoe_stop and at exit, before the last drain pass; or in a forked
 * child. A repeated registration has no effect. The limit is 16 of each kind. */
ZOE_INTERNAL_API void zoe_add_stop_callback(void (*callback)(void));
ZOE_INTERNAL_API void zoe_add_fork_callback(void (*callback)(void));

/* Call it in a fork handler if a profiler thread will start the child's stream. It creates the
 * queue now, since that thread must not open files in the host's descriptor table. */
ZOE_INTERNAL_API void zoe_prepare_child(void);

/* For calls that the kernel allows only in a process with one thread. If the host has just one, it
 * ends the stream and the profiler's threads, runs `call` until that returns true or 0.2 s have
 * passed, and starts a new stream. Callbacks given to zoe_add_restart_callback then run. */
ZOE_INTERNAL_API void zoe_run_single_threaded(bool (*call)(void *argument), void *argument);
/* For calls that change a user or group id. If the threads' capabilities differ, it restarts the
 * profiler in the same way, so that its threads inherit those of the calling thread. */
ZOE_INTERNAL_API void zoe_match_capabilities(void);
ZOE_INTERNAL_API void zoe_add_restart_callback(void (*callback)(void));

/* The id of a definition, which lasts as long as the process. Never 0: past the cap it is the
 * kind's "(too many names)". */
ZOE_INTERNAL_API uint32_t zoe_intern_definition(zoe_definition_kind kind, zoe_slice text,
                                                uint32_t first, uint32_t second, uint32_t third);
/* `length` may be ZOE_STRLEN. */
static inline uint32_t zoe_intern_text(const char *text, size_t length) {
    return zoe_intern_definition(ZOE_DEFINITION_TEXT, zoe_slice_from_text(text, length), 0, 0, 0);
}
/* nullptr unless `id` is a definition of that kind. */
ZOE_INTERNAL_API zoe_interner_entry *zoe_get_definition(uint32_t id, zoe_definition_kind kind);

#endif
