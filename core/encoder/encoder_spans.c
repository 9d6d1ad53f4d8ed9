/* Expands rows of GPU spans into GPU_SPAN records. */
#include "core/encoder/encoder_state.h"
#include "core/format/span_rows.h"

void zoe_encoder_add_spans(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                           const uint64_t shared_fields[ZOE_SPAN_FIELDS], zoe_slice rows) {
    size_t count = rows.size / sizeof(zoe_span_row);
    if (!count) {
        return;
    }
    /* Crash recovery resumes at the start of a queue record, so one chunk must hold all of its
     * rows. */
    zoe_encoder_reserve_events(encoder, count);
    if (!zoe_encoder_advance(encoder, (zoe_encoder_thread_state *)thread, ticks)) {
        zoe_encoder_add_lost_events(encoder, count - 1);
        return;
    }
    uint64_t fields[ZOE_SPAN_FIELDS];
    memcpy(fields, shared_fields, sizeof fields);
    for (size_t i = 0; i < count; i++) {
        zoe_span_row row;
        memcpy(&row, rows.data + i * sizeof row, sizeof row);
        fields[ZOE_SPAN_SITE] = row.site;
        fields[ZOE_SPAN_START_NS] = shared_fields[ZOE_SPAN_START_NS] + row.start_ns;
        fields[ZOE_SPAN_DURATION_NS] = row.duration_ns;
        fields[ZOE_SPAN_CHILDREN_NS] = row.children_ns;
        fields[ZOE_SPAN_DEPTH] = row.depth;
        fields[ZOE_SPAN_PARENT_SITE] = row.parent_site;
        fields[ZOE_SPAN_SUBMIT_NS] = shared_fields[ZOE_SPAN_SUBMIT_NS] + row.submit_ns;
        zoe_encoder_put_record(encoder, ZOE_RECORD_GPU_SPAN, fields, ZOE_SPAN_FIELDS,
                               (zoe_slice){0});
    }
}
