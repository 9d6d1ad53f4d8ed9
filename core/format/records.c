/* The RECORDS section of an EVENTS chunk. */
#include <string.h>

#include "core/format/events.h"

static constexpr unsigned HAS_TEXT = ZOE_RECORD_TYPES;

void zoe_record_delta_state_reset(zoe_record_delta_state *delta_state) {
    delta_state->time_ns = 0;
    delta_state->zone = 0;
    delta_state->known_types = 0;
}

static inline uint64_t *get_previous_fields(zoe_record_delta_state *delta_state, uint32_t type) {
    if (!(delta_state->known_types & ZOE_RECORD_BIT(type))) {
        delta_state->known_types |= ZOE_RECORD_BIT(type);
        memset(delta_state->fields[type], 0, sizeof delta_state->fields[type]);
        delta_state->field_counts[type] = 0;
    }
    return delta_state->fields[type];
}

void zoe_record_write(zoe_record_delta_state *delta_state, zoe_buffer *out,
                      const zoe_record *record, size_t field_count) {
    uint8_t *position = zoe_buffer_reserve(out, (4 + ZOE_RECORD_FIELDS) * ZOE_MAX_VARINT);
    if (!position) {
        return;
    }
    uint64_t zone = (uint32_t)(record->zone + 1);
    *position++ = (uint8_t)(record->type | (record->text.size ? HAS_TEXT : 0));
    position = zoe_store_varint(position, zoe_zigzag_encode(zone - delta_state->zone));
    position = zoe_store_varint(
        position, zoe_zigzag_encode((uint64_t)(record->time_ns - delta_state->time_ns)));
    delta_state->zone = zone;
    delta_state->time_ns = record->time_ns;

    uint64_t *previous = get_previous_fields(delta_state, record->type);
    uint64_t changes[ZOE_RECORD_FIELDS];
    size_t change_count = 0;
    uint64_t mask = 0;
    size_t compared = ZOE_MAX(field_count, delta_state->field_counts[record->type]);
    delta_state->field_counts[record->type] = (uint8_t)field_count;
    for (size_t i = 0; i < compared; i++) {
        uint64_t field = i < field_count ? record->fields[i] : 0;
        if (field != previous[i]) {
            mask |= UINT64_C(1) << i;
            changes[change_count++] = zoe_zigzag_encode(field - previous[i]);
            previous[i] = field;
        }
    }
    position = zoe_store_varint(position, mask);
    for (size_t i = 0; i < change_count; i++) {
        position = zoe_store_varint(position, changes[i]);
    }
    out->count = (size_t)(position - out->items);
    if (record->text.size) {
        zoe_put_text(out, record->text);
    }
}

bool zoe_events_read_records(zoe_events *events, zoe_record_reader *reader) {
    bool loaded = zoe_events_load(events, ZOE_SECTION_RECORDS);
    reader->cursor = zoe_cursor_from_slice(events->sections[ZOE_SECTION_RECORDS]);
    reader->cursor.failed = !loaded;
    reader->directory = &events->directory;
    reader->next_run = reader->remaining = 0;
    reader->types = 0;
    zoe_record_delta_state_reset(&reader->delta_state);
    return loaded;
}

/* Returns false after the last record of the last run. */
static bool advance_to_next_run(zoe_record_reader *reader) {
    const zoe_directory *directory = reader->directory;
    while (!reader->remaining && reader->next_run < directory->runs.count) {
        reader->remaining = directory->runs.items[reader->next_run++].record_count;
    }
    return reader->remaining;
}

static inline void skip_record(zoe_cursor *cursor, uint64_t mask, bool has_text) {
    for (; mask; mask &= mask - 1) {
        zoe_get_varint(cursor);
    }
    uint64_t size = has_text ? zoe_get_varint(cursor) : 0;
    cursor->failed |= size > zoe_cursor_get_remaining(cursor);
    cursor->position += cursor->failed ? 0 : size;
}

bool zoe_record_read_next_of_types(zoe_record_reader *reader, uint64_t types, zoe_record *record) {
    zoe_record_delta_state *delta_state = &reader->delta_state;
    /* Local copies stay in registers. */
    zoe_cursor cursor = reader->cursor;
    uint64_t zone = delta_state->zone, time_ns = (uint64_t)delta_state->time_ns, head, mask;
    for (;;) {
        if (ZOE_UNLIKELY(cursor.failed) ||
            (ZOE_UNLIKELY(!reader->remaining) && !advance_to_next_run(reader))) {
            reader->cursor = cursor;
            return false;
        }
        reader->remaining--;
        head = zoe_get_bounded(&cursor, 2 * ZOE_RECORD_TYPES - 1);
        zone += (uint64_t)zoe_get_signed(&cursor);
        time_ns += (uint64_t)zoe_get_signed(&cursor);
        mask = zoe_get_bounded(&cursor, (1u << ZOE_RECORD_FIELDS) - 1);
        reader->types |= ZOE_RECORD_BIT(head % ZOE_RECORD_TYPES);
        if (types & ZOE_RECORD_BIT(head % ZOE_RECORD_TYPES)) {
            break;
        }
        skip_record(&cursor, mask, head & HAS_TEXT);
    }
    uint64_t *fields = get_previous_fields(delta_state, head % ZOE_RECORD_TYPES);
    for (; mask; mask &= mask - 1) {
        fields[__builtin_ctzll(mask)] += (uint64_t)zoe_get_signed(&cursor);
    }
    const zoe_run *run = &reader->directory->runs.items[reader->next_run - 1];
    cursor.failed |= zone > run->before_count + run->begun || time_ns < (uint64_t)run->start_ns ||
                     time_ns > (uint64_t)run->end_ns;
    delta_state->zone = zone;
    delta_state->time_ns = (int64_t)time_ns;
    reader->cursor = cursor;
    *record =
        (zoe_record){head % ZOE_RECORD_TYPES,
                     reader->next_run - 1,
                     (uint32_t)zone - 1,
                     (int64_t)time_ns,
                     fields,
                     head & HAS_TEXT ? zoe_get_text(&reader->cursor) : zoe_slice_from_text("", 0)};
    return !reader->cursor.failed;
}
