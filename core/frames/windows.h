/* The frames of a process with several windows. Every present is a main mark, so a pending main
 * frame is the interval between two presents of any window, and GPU spans carry its number. A
 * window's frame is the union of the intervals between two of its own presents. */
#ifndef ZOE_CORE_FRAMES_WINDOWS_H
#define ZOE_CORE_FRAMES_WINDOWS_H

#include "core/frames/aggregator_state.h"

/* Adds the final `interval` to the open frame of every window. Intervals must be added in order of
 * number; `follows_gap` means that some before this one are missing. */
void zoe_windows_add_interval(zoe_frame_aggregator *aggregator, const zoe_pending_frame *interval,
                              bool follows_gap);
/* Replaces `interval`, which was added last, with the window's frame that ends with it. Returns
 * that window's pacing history, valid until the next interval is added, or nullptr if it has
 * none. */
zoe_pacing_history *zoe_windows_end_frame(zoe_frame_aggregator *aggregator,
                                          zoe_pending_frame *interval);
void zoe_windows_free(zoe_frame_aggregator *aggregator);

#endif
