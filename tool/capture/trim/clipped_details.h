/* The detail records outside a range, of the zones that cross its boundary. One thread at a time
 * may use it. Zero-initialize it. `failed` is sticky. */
#ifndef ZOE_TOOL_CAPTURE_TRIM_CLIPPED_DETAILS_H
#define ZOE_TOOL_CAPTURE_TRIM_CLIPPED_DETAILS_H

#include "core/encoder/encoder.h"
#include "tool/capture/details.h"

typedef struct zoe_clipped_details {
    zoe_map zones; /* by zoe_make_zone_key: 1 + an index into `found` */
    ZOE_ARRAY(struct zoe_found_details) found;
    int64_t earliest_ns; /* of the zones' starts */
    int64_t boundary_ns;
    bool failed;
} zoe_clipped_details;

/* Finds the details in runs that end before `start_ns`, of the zones that are open after such
 * runs. */
void zoe_clipped_details_find_earlier(zoe_clipped_details *details, const zoe_capture *capture,
                                      uint32_t stream, int64_t start_ns);

/* The second finds the details in chunks that begin after `end_ns`, of the zones requested with the
 * first. */
void zoe_clipped_details_request(zoe_clipped_details *details, uint64_t key);
void zoe_clipped_details_find_later(zoe_clipped_details *details, const zoe_capture *capture,
                                    uint32_t stream, int64_t end_ns);

/* Whether any detail of the zone `key` was found. */
bool zoe_clipped_details_has_zone(const zoe_clipped_details *details, uint64_t key);
/* Writes them at `boundary_ns`. The zone `key` must be the innermost open one of
 * `encoder_thread`. */
void zoe_clipped_details_write(const zoe_clipped_details *details, uint64_t key,
                               zoe_encoder *encoder, zoe_encoder_thread *encoder_thread);
void zoe_clipped_details_free(zoe_clipped_details *details);

#endif
