/* Merges the records of several threads by time. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_TIME_ORDER_H
#define ZOE_TOOL_ANALYSIS_SCAN_TIME_ORDER_H

#include <stddef.h>

typedef bool zoe_item_visitor(void *context, const void *item);

/* Visits `items`, which each begin with an int64_t time, in stable ascending order. It is a k-way
 * merge, so it is fast for the few sorted runs of a drain pass. False if `visit` returns false or
 * memory runs out. */
bool zoe_visit_by_time(const void *items, size_t count, size_t item_size, zoe_item_visitor *visit,
                       void *context);

#endif
