/* An array whose items are found by key, through a map from each key to the item's index + 1. */
#ifndef ZOE_TOOL_ANALYSIS_SCAN_KEYED_ARRAY_H
#define ZOE_TOOL_ANALYSIS_SCAN_KEYED_ARRAY_H

#include "core/base/array.h"
#include "core/base/map.h"

/* Points to the item for `key` until `array` next grows. If there is none, it appends the last
 * argument as that item. nullptr when memory runs out. It evaluates the others more than once. */
#define zoe_array_find_or_add(array, map, key, ...)                                        \
    (zoe_map_get(map, key) ||                                                              \
             (zoe_array_push(array, __VA_ARGS__) && zoe_map_put(map, key, (array)->count)) \
         ? &(array)->items[zoe_map_get(map, key) - 1]                                      \
         : nullptr)

#endif
