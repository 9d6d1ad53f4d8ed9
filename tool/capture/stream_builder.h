/* Builds one stream of a capture from ordered events, in bounded memory. One thread at a time may
 * use it. Errors are sticky, and zoe_stream_builder_finish reports them. */
#ifndef ZOE_TOOL_CAPTURE_STREAM_BUILDER_H
#define ZOE_TOOL_CAPTURE_STREAM_BUILDER_H

#include "core/encoder/encoder.h"
#include "core/file/writer.h"
#include "core/format/control.h"
#include "core/format/definitions.h"
#include "core/os/error.h"

typedef struct zoe_stream_builder zoe_stream_builder;

/* Writes the stream's PROCESS to `writer`, which stays the caller's. On failure, sets the last
 * error and returns nullptr. */
[[nodiscard]] zoe_stream_builder *zoe_stream_builder_create(zoe_writer *writer, uint64_t stream,
                                                            const zoe_process *process);

/* The encoder's ticks are nanoseconds. Call zoe_encoder_end_pass after about every 50 ms of
 * events. */
zoe_encoder *zoe_stream_builder_get_encoder(zoe_stream_builder *builder);

/* The id of a new or existing definition; a, b and c are the numbers that its kind lists. Once the
 * table is full, a new site is one named "(too many names)", and any other kind is 0. */
uint32_t zoe_stream_builder_define(zoe_stream_builder *builder, zoe_definition_kind kind,
                                   zoe_slice text, uint32_t a, uint32_t b, uint32_t c);

/* The same for a `table` that belongs to no builder. */
uint32_t zoe_insert_definition(zoe_interner *table, const zoe_interner_key *key);

/* These copy a definition with its original `id`. Call them in order of id, before defining
 * anything else. A missing or duplicate definition gets a placeholder, so that later ids are
 * preserved. */
void zoe_insert_definition_with_id(zoe_interner *table, uint32_t id, const zoe_interner_key *key);
void zoe_stream_builder_copy_definition(zoe_stream_builder *builder, uint32_t id,
                                        const zoe_interner_key *key);

/* Adds a gap from the end of the last pass to `end_ns`, as if chunks were missing. */
void zoe_encoder_add_gap(zoe_encoder *encoder, int64_t end_ns, uint64_t events);

/* Closes the stream at the end of the last pass, with the reason and code of `end`, or with no END
 * chunk if `end` is nullptr. Frees `builder`. After any error, sets the last error and returns
 * false. */
bool zoe_stream_builder_finish(zoe_stream_builder *builder, const zoe_stream_end *end);

#endif
