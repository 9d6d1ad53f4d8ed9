/* The private state of an open capture, shared by the files of this directory. */
#ifndef ZOE_CAPTURE_FILE_H
#define ZOE_CAPTURE_FILE_H

#include <stdckdint.h>

#include "core/base/map.h"
#include "core/file/indexer.h"
#include "core/os/handle.h"
#include "core/os/thread.h"
#include "tool/capture/capture.h"

#define ZOE_CACHED_LOADERS 3
#define ZOE_CACHED_SECTIONS 6
#define ZOE_CACHED_FRAME_GROUPS 4

/* The time that one stream's chunks cover in a page. */
typedef struct zoe_page_span {
    uint32_t stream;
    int64_t start_ns;
    int64_t end_ns;
} zoe_page_span;

typedef struct zoe_page_group {
    uint32_t stream;
    uint64_t offset;     /* in the FRAMES section */
    uint64_t new_number; /* lower numbers are in earlier pages, and `frames.count` excludes them */
    zoe_frame_group frames;
} zoe_page_group;

typedef struct zoe_page_threads {
    uint64_t stream_id;
    zoe_thread_table threads;
} zoe_page_threads;

/* The in-memory summary of an index page: enough to decide whether a query must read it. */
typedef struct zoe_index_page {
    uint64_t offset;
    uint32_t size;
    uint8_t *rebuilt; /* the page's bytes, if the file lacks them */
    ZOE_ARRAY(zoe_page_span) spans;
    ZOE_ARRAY(zoe_page_group) groups;
    ZOE_ARRAY(zoe_page_threads) open; /* cached by zoe_page_find_open_threads */
} zoe_index_page;

/* How much of a stream has been added. A growing file's last page is added repeatedly, and must be
 * counted once. */
typedef struct zoe_stream_progress {
    bool has_events;
    bool has_end;
    uint64_t next_sequence;
    uint64_t next_event;
    uint64_t next_gap;
} zoe_stream_progress;

/* A section of a page, decompressed. */
typedef struct zoe_cached_section {
    uint64_t key; /* 0 for none */
    zoe_buffer bytes;
} zoe_cached_section;

/* The base of a frame's delta encoding: the previous frame's number and end. */
typedef struct zoe_frame_base {
    uint64_t number;
    int64_t end_ns;
} zoe_frame_base;

typedef struct zoe_cached_frames {
    const zoe_page_group *group; /* nullptr for none */
    zoe_buffer bytes;
    ZOE_ARRAY(struct zoe_frame_block) blocks;
} zoe_cached_frames;

typedef struct zoe_capture_file {
    zoe_handle handle;
    zoe_capture_mode mode;
    const char *exceeded_limit; /* or nullptr; it also sets `out_of_memory` */
    size_t thread_count;
    size_t name_bytes;
    size_t indexed_name_bytes; /* `name_bytes` at the last zoe_names_update */
    zoe_map name_by_hash;
    ZOE_ARRAY(zoe_index_page) pages;
    ZOE_ARRAY(zoe_stream_progress) progress;
    zoe_map stream_by_id; /* 1 + its index */
    zoe_codec codec;

    uint64_t position; /* `pages` describes the file up to this offset */
    bool closed;       /* the final index page ends at `position` */
    bool out_of_memory;
    /* Pages past `stored_pages` were rebuilt, and a page from the file may still replace them. */
    size_t stored_pages;
    uint64_t stored_position;
    bool last_page_is_open; /* `indexer` is still adding to it */
    zoe_indexer *indexer;   /* nullptr until a page must be rebuilt */

    zoe_mutex open_lock; /* guards each page's `open`, and `cached_open_zones` */
    size_t cached_open_zones;

    zoe_mutex cache_lock; /* guards the next three members */
    zoe_cached_section sections[ZOE_CACHED_SECTIONS];
    size_t oldest_section;
    zoe_chunk_loader loaders[ZOE_CACHED_LOADERS]; /* the most recent last */

    zoe_mutex frames_lock; /* guards the next two members; locked before `cache_lock` */
    zoe_cached_frames frames[ZOE_CACHED_FRAME_GROUPS];
    size_t oldest_frames;

    zoe_mutex damage_lock;
    zoe_map damage_by_offset;
    uint64_t damaged_bytes;
    uint64_t damaged_events;
} zoe_capture_file;

/* For counts and sizes from the file: a sum that wrapped around could hide lost events. */
static inline uint64_t zoe_add_saturating_u64(uint64_t left, uint64_t right) {
    uint64_t sum;
    return ckd_add(&sum, left, right) ? UINT64_MAX : sum;
}

/* capture.c. Replaces `out` with `size` bytes from `offset`, or as many as can be read. */
void zoe_file_read(const zoe_capture_file *file, uint64_t offset, size_t size, zoe_buffer *out);
/* Each `offset` is counted once. Any thread may call it. */
void zoe_file_count_damage(zoe_capture_file *file, uint64_t offset, uint64_t size, uint64_t events);

/* pages.c. Validates every section, and fills `link`. False if the page is damaged. */
bool zoe_page_check(zoe_codec *codec, const zoe_chunk *chunk, zoe_page_link *link);
/* Appends a checked page. `offset` is 0 for one that is not in the file. */
void zoe_page_add(zoe_capture *capture, const zoe_chunk *chunk, uint64_t offset);
void zoe_page_remove_last(zoe_capture *capture);

/* page_cache.c. Any thread may call the first three. */
/* Replaces `codec->scratch` with one section of a page. `bytes` is working memory. */
bool zoe_page_read(zoe_capture_file *file, size_t page, unsigned section, zoe_codec *codec,
                   zoe_buffer *bytes);
/* An indexer in its state after the first `page_count` pages; nullptr if allocation fails. */
[[nodiscard]] zoe_indexer *zoe_page_resume_indexer(zoe_capture_file *file, size_t page_count);
/* Adds to `threads` those of `stream_id` that have open zones after `page`. False if allocation
 * fails. */
bool zoe_page_find_open_threads(zoe_capture_file *file, size_t page, uint64_t stream_id,
                                zoe_thread_table *threads);
/* Frees the cached data of a page that is being removed. */
void zoe_page_evict(zoe_capture_file *file, zoe_index_page *page);

/* frame_seek.c. Any thread may call the first two. */
bool zoe_frame_iterator_needs_group(const zoe_frame_iterator *iterator,
                                    const zoe_frame_group *frames);
/* Replaces `codec->scratch` with the part of `group` that holds all frames in the range of
 * `iterator`. False if the page is damaged or allocation fails. */
bool zoe_page_seek_frames(const zoe_frame_iterator *iterator, size_t page,
                          const zoe_page_group *group, zoe_codec *codec, zoe_buffer *bytes,
                          zoe_frame_base *base);
void zoe_evict_cached_frames(zoe_capture_file *file);

/* names.c. Assigns indices to new site names. */
void zoe_names_update(zoe_capture *capture);

/* chain.c. Adds the file's index pages, and rebuilds the missing ones. */
void zoe_chain_open(zoe_capture *capture);
/* Continues from `position` to the end of the file. */
void zoe_chain_extend(zoe_capture *capture);

#endif
