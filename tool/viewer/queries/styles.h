/* The text, colour and fiber slice that records attach to zones. Threads may read concurrently
 * while none adds. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_STYLES_H
#define ZOE_TOOL_VIEWER_QUERIES_STYLES_H

#include "tool/capture/details.h"

#define ZOE_MAX_STYLES 65536

typedef struct zoe_zone_style {
    uint32_t text; /* its first text or value, for zoe_get_label; or 0 */
    uint32_t color;
    int64_t text_ns; /* the timestamps of `text` and `color`, or -1 */
    int64_t color_ns;
    uint32_t slice_flags; /* these three are as in a ZOE_RECORD_SLICE */
    int64_t earlier_ns;
    int64_t waited_ns;
} zoe_zone_style;

/* A zeroed one is empty. Failure is sticky. */
typedef struct zoe_styles {
    ZOE_ARRAY(zoe_zone_style) entries;
    zoe_map numbers_by_key; /* by zoe_make_zone_key: 1 + an index into `entries` */
    zoe_buffer texts;
    bool failed;
} zoe_styles;

/* `record` has one of the types in ZOE_DETAIL_RECORDS. Records may be added in any order, and
 * repeatedly. */
void zoe_styles_add(zoe_styles *styles, uint64_t key, const zoe_record *record);
/* Merges the text and colour that `source` has for `key`. */
void zoe_styles_copy(zoe_styles *styles, uint64_t key, const zoe_styles *source);
/* Returns nullptr if the zone has no style. */
const zoe_zone_style *zoe_styles_find(const zoe_styles *styles, uint64_t key);
void zoe_styles_free(zoe_styles *styles);

#endif
