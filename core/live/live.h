/* The in-process consumers of the stream: the statistics and the flight recorder of <zoe/stats.h>.
 * After zoe_live_create, only the drain thread may call these. */
#ifndef ZOE_LIVE_LIVE_H
#define ZOE_LIVE_LIVE_H

#include "core/server/chunk_history.h"

typedef struct zoe_live zoe_live;

/* nullptr when memory runs out. */
[[nodiscard]] zoe_live *zoe_live_create(zoe_chunk_history *history, const zoe_options *settings);
/* Processes a chunk that was just added to `history`. */
void zoe_live_add(zoe_live *live, const zoe_encoded_chunk *encoded);

/* Whether the next drain pass must produce a chunk, even an empty one. */
bool zoe_live_before_pass(zoe_live *live, int64_t now_ns);
void zoe_live_after_pass(zoe_live *live);
/* Whether the program reads its statistics, so that the drain should run more often. */
bool zoe_live_is_polled(void);

/* Waits for the files that are being saved. */
void zoe_live_flush(zoe_live *live);
/* The stream has ended: finishes the frames, saves what is pending, and frees it. */
void zoe_live_finish(zoe_live *live);

#endif
