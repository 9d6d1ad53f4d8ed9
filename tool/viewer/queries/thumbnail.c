/* The "thumbnail" query: the thumbnail of a frame, or of the latest earlier frame that has one. */
#include "core/format/job_records.h"
#include "core/os/base64.h"
#include "core/os/clock.h"
#include "tool/viewer/queries/record_iterator.h"
#include "tool/viewer/queries/view_model.h"

/* A thumbnail is recorded some time after its frame, and a program may skip frames. */
static constexpr int64_t SEARCH_MARGIN_NS = 2 * ZOE_NS_PER_S;

bool zoe_query_thumbnail(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    zoe_track track;
    zoe_frame frame;
    if (!zoe_request_get_frame(request, model->capture, &track, &frame)) {
        return false;
    }
    zoe_record_iterator iterator = {{model->capture, track.stream,
                                     ZOE_MAX(0, frame.start_ns - SEARCH_MARGIN_NS),
                                     frame.end_ns + SEARCH_MARGIN_NS},
                                    ZOE_RECORD_BIT(ZOE_RECORD_THUMBNAIL)};
    zoe_buffer image = {0};
    uint64_t thumbnail_frame = 0;
    zoe_record record;
    while (!(image.count && thumbnail_frame == frame.number) &&
           zoe_record_iterator_next(&iterator, &record)) {
        uint64_t number = record.fields[ZOE_THUMBNAIL_FRAME];
        if (record.text.size > 0 && number >= thumbnail_frame && number <= frame.number) {
            thumbnail_frame = number;
            image.count = 0;
            zoe_put_base64(&image, record.text);
        }
    }
    zoe_record_iterator_free(&iterator);
    if (image.count > 0) {
        zoe_json_write_uint(json, "frame", thumbnail_frame);
        zoe_json_write_text(json, "jpeg", zoe_buffer_to_slice(&image));
    }
    bool failed = image.failed;
    zoe_array_free(&image);
    return !failed;
}
