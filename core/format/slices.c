#include "core/format/slices.h"

bool zoe_events_read_slices(zoe_events *events, uint64_t record_types, zoe_zone_slices *slices) {
    slices->count = 0;
    if (!(record_types >> ZOE_RECORD_SLICE & 1)) {
        return true;
    }
    if (!zoe_array_resize(slices, events->zones.count)) {
        return false;
    }
    zoe_record_reader reader;
    zoe_record record;
    for (zoe_events_read_records(events, &reader);
         zoe_record_read_next_of_types(&reader, ZOE_RECORD_BIT(ZOE_RECORD_SLICE), &record);) {
        size_t index = (size_t)events->directory.runs.items[record.run].first_zone + record.zone;
        if (record.zone != ZOE_NO_ZONE && index < slices->count) {
            slices->items[index] = zoe_zone_slice_from_record(&record);
        }
    }
    return true;
}
