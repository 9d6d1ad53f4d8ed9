/* Synthetic captures with exact times. Add events in any order; they are sorted when the
 * file is written. For huge captures, use tool/capture/stream_builder.h. Any failure fails the
 * test.
 *
 * Times are nanoseconds from 0, which is the start of the capture. Threads count from 1, and are
 * their own system ids. The zones of one thread must nest. */
#ifndef ZOE_TESTS_SUPPORT_SCRIPT_H
#define ZOE_TESTS_SUPPORT_SCRIPT_H

#include "tests/support/support.h"

#define ZOE_MS(milliseconds) ((int64_t)((double)(milliseconds) * 1e6 + 0.5))

typedef struct zoe_script zoe_script;

zoe_script *zoe_script_create(void);
/* Later events go to a new stream. Without this call there is one, of program "test". */
void zoe_script_begin_process(zoe_script *script, const zoe_process *process);
/* Sets the current stream's END chunk; nullptr omits it. The default reason is ZOE_END_STOPPED. */
void zoe_script_set_end(zoe_script *script, const zoe_stream_end *end);
/* Writes a new temporary file, frees the script, and returns the path. */
const char *zoe_script_finish(zoe_script *script);

void zoe_script_set_thread_name(zoe_script *script, uint32_t thread, const char *name);
/* `end_ns` may be ZOE_STILL_OPEN. Of two zones with equal times, the first added is the parent. */
void zoe_script_add_zone(zoe_script *script, uint32_t thread, const char *name, int64_t start_ns,
                         int64_t end_ns);
/* Like zoe_script_add_zone, with a source location, a colour or a zoe_wait. Null strings are
 * empty. */
void zoe_script_add_site_zone(zoe_script *script, uint32_t thread, zoe_site_info site,
                              int64_t start_ns, int64_t end_ns);
/* Ends the next frame of a set (NULL for the main one), so add a set's marks in order. */
void zoe_script_add_frame_mark(zoe_script *script, uint32_t thread, const char *set,
                               int64_t time_ns);
/* Adds a GPU span, recorded at its end, and a separate submit on `submit_thread` (0 means 1). Null
 * strings are empty; `stream`, `track_id` and `submit_id` are ignored. */
void zoe_script_add_span(zoe_script *script, const zoe_test_span *span);
void zoe_script_add_plot(zoe_script *script, const char *name, const char *unit, int64_t time_ns,
                         double value);
void zoe_script_add_message(zoe_script *script, uint32_t thread, int64_t time_ns, uint32_t level,
                            const char *text);
/* Events that the program could not record. */
void zoe_script_add_lost_events(zoe_script *script, int64_t time_ns, uint64_t events);

/* Add any definition or record. `text` may be nullptr. */
uint32_t zoe_script_define(zoe_script *script, zoe_definition_kind kind, const char *text,
                           uint32_t a, uint32_t b, uint32_t c);
void zoe_script_add_record(zoe_script *script, uint32_t thread, int64_t time_ns, uint32_t type,
                           const uint64_t *fields, size_t field_count, const char *text);

#endif
