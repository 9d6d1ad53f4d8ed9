/* Builds index pages from a file's chunks. The writer runs it incrementally, and the reader runs it
 * over any file range that lacks its page. One thread at a time may use an indexer. */
#ifndef ZOE_CORE_FILE_INDEXER_H
#define ZOE_CORE_FILE_INDEXER_H

#include "core/file/index.h"

typedef struct zoe_indexer zoe_indexer;

/* Returns nullptr when memory runs out. */
[[nodiscard]] zoe_indexer *zoe_indexer_create(void);
void zoe_indexer_destroy(zoe_indexer *indexer);

/* Loads a page's STATE section into a new indexer. Returns false if `state` is damaged. */
bool zoe_indexer_resume(zoe_indexer *indexer, zoe_slice state);
/* Loads the page's WINDOWS section. Call it after zoe_indexer_resume. */
bool zoe_indexer_resume_windows(zoe_indexer *indexer, zoe_slice windows);
/* Returns the threads of `stream` that had open zones when the page began or have had a run since,
 * or nullptr for an unknown stream. */
const zoe_thread_table *zoe_indexer_get_threads(const zoe_indexer *indexer, uint64_t stream);

/* Whether `chunk` is an EVENTS chunk with a sequence number below its stream's next one. */
bool zoe_indexer_is_duplicate(const zoe_indexer *indexer, const zoe_chunk *chunk);
/* Indexes `chunk`, whose file offset is `offset`. Duplicates and unknown types are ignored. Returns
 * false, and omits the chunk, if it is damaged. */
bool zoe_indexer_add(zoe_indexer *indexer, const zoe_chunk *chunk, uint64_t offset);
/* Call it after the last chunk. It finalizes every frame that has ended. */
void zoe_indexer_finish(zoe_indexer *indexer);

bool zoe_indexer_is_page_full(const zoe_indexer *indexer);
/* Appends the current page to `out` as an INDEX chunk. On failure, returns false and leaves `out`
 * unchanged. */
bool zoe_indexer_write_page(zoe_indexer *indexer, zoe_page_link link, zoe_buffer *out);
void zoe_indexer_begin_next_page(zoe_indexer *indexer);

#endif
