/* Which part of a capture to analyse.
 *
 * These rules apply to all of tool/analysis. It prints nothing. Any number of analyses may run on
 * one capture at once, though none during a refresh. Results borrow strings from the capture, so
 * free them before it closes. An analysis is false when it was cancelled or memory ran out, and
 * its result must be freed even then. Times are nanoseconds on the capture's clock. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_SCOPE_H
#define ZOE_TOOL_ANALYSIS_SCAN_SCOPE_H

#include "tool/capture/frame_sets.h"

/* The user's selection. Zero selects everything, and the members narrow each other. A pattern is an
 * exact name or a shell glob. The strings must outlast the scope. */
typedef struct zoe_selection {
    const char *process; /* a program's name or process id; a pattern */
    const char *set;     /* the frame set to analyze instead of the main one */
    uint64_t first_frame;
    uint64_t end_frame;   /* one past the last */
    uint64_t skip_frames; /* excludes this many frames at the start */
    int64_t from_ns;      /* since the start of the capture */
    int64_t until_ns;
    const char *region; /* a zone's name: from its first begin to its last end */
    const char *thread; /* a pattern for a thread's name or system id, or a GPU queue's name */
    const char *name;   /* a pattern for zones and plots */
} zoe_selection;

/* Called periodically on the thread that began the analysis, with the completed `fraction` of the
 * current pass over the file, from 0 to 1. Returning false cancels. */
typedef struct zoe_progress {
    bool (*report)(void *context, double fraction);
    void *context;
} zoe_progress;

/* A selection resolved against one capture. It owns no memory, and may be copied. */
typedef struct zoe_scope {
    const zoe_capture *capture;
    zoe_progress progress; /* the caller may set it */

    uint32_t stream;     /* the stream whose frames are analyzed */
    const char *process; /* whose events count; nullptr for all */
    const char *thread;
    const char *name;

    /* The scope covers the times in (`start_ns`, `end_ns`]. Zones and frames count by their ends.
     */
    int64_t start_ns; /* -1 for no limit */
    int64_t end_ns;

    uint32_t set;
    uint32_t frame_thread; /* that marks the frames, or 0 */

    /* If `gpu_end_frame` is not 0, the GPU spans of `stream` count by the frame that submitted
     * them, and ran within these times. */
    uint64_t gpu_first_frame;
    uint64_t gpu_end_frame;
    int64_t gpu_start_ns;
    int64_t gpu_end_ns;
    /* For the frames of one of several windows: the times of those frames, instead of numbers. */
    bool gpu_by_submit_time;
    int64_t submit_start_ns;
    int64_t submit_end_ns;
} zoe_scope;

/* If nothing matches, returns false with a message in `error` that lists the valid values. */
bool zoe_resolve_selection(const zoe_capture *capture, const zoe_selection *selection,
                           zoe_scope *scope, char error[ZOE_CAPTURE_ERROR_SIZE]);

/* The same scope over other times. */
zoe_scope zoe_scope_from_times(const zoe_scope *scope, int64_t start_ns, int64_t end_ns);
/* Narrows `scope` to `frame`; zoe_scope_add_frame then extends it by each following frame. */
zoe_scope zoe_scope_from_frame(const zoe_scope *scope, const zoe_frame *frame);
void zoe_scope_add_frame(zoe_scope *scope, const zoe_frame *frame);
/* Whether GPU spans belong to the frames of this set. */
bool zoe_scope_set_has_gpu(const zoe_scope *scope, uint32_t set);
/* Selects the GPU spans of `frame` instead of the scope's own. */
void zoe_scope_set_gpu_frame(zoe_scope *scope, const zoe_frame *frame);

/* The part of the scope that the capture covers. */
int64_t zoe_scope_get_covered_start_ns(const zoe_scope *scope);
int64_t zoe_scope_get_covered_end_ns(const zoe_scope *scope);

static inline bool zoe_scope_has_time(const zoe_scope *scope, int64_t time_ns) {
    return time_ns > scope->start_ns && time_ns <= scope->end_ns;
}

static inline const zoe_capture_stream *zoe_scope_get_stream(const zoe_scope *scope,
                                                             uint32_t stream) {
    return &scope->capture->streams.items[stream];
}

static inline zoe_site_info zoe_scope_get_site(const zoe_scope *scope, uint32_t stream,
                                               uint32_t site) {
    return zoe_dictionary_get_site(&zoe_scope_get_stream(scope, stream)->dictionary, site);
}

bool zoe_scope_has_stream(const zoe_scope *scope, uint32_t stream);
bool zoe_scope_has_thread(const zoe_scope *scope, uint32_t stream, uint32_t thread);
bool zoe_scope_has_queue(const zoe_scope *scope, uint32_t stream, uint32_t track);

/* Free the iterator with zoe_frame_iterator_free. */
zoe_frame_iterator zoe_scope_iterate_frames(const zoe_scope *scope);
bool zoe_scope_next_frame(const zoe_scope *scope, zoe_frame_iterator *iterator, zoe_frame *frame);
bool zoe_scope_next_timed_frame(const zoe_scope *scope, zoe_frame_iterator *iterator,
                                zoe_frame *frame);

/* A nullptr pattern matches everything. */
bool zoe_matches_pattern(const char *pattern, const char *text);

const char *zoe_get_definition_text(const zoe_capture_stream *stream, uint64_t id,
                                    zoe_definition_kind kind);
/* "" if it has none. */
const char *zoe_get_thread_name(const zoe_capture_stream *stream, uint32_t thread);

#endif
