/* Encodes a builder's sorted events as streams. The encoder needs each thread's events contiguous,
 * so they are queued by thread for the duration of a pass. */
#include <string.h>
#include <zoe/zoe.h>

#include "core/os/clock.h"
#include "core/os/process.h"
#include "tool/capture/builder_entry.h"
#include "tool/capture/capture_builder.h"

static constexpr int64_t PASS_DURATION_NS = 50 * ZOE_NS_PER_MS;
static constexpr size_t MAX_PASS_EVENTS = ZOE_CHUNK_EVENTS_LIMIT / 2;
static constexpr uint32_t FIRST_OVERFLOW_THREAD = 1000000000u;
static constexpr size_t MAX_PASS_BYTES = 1 << 20;

typedef struct open_zone {
    int64_t start_ns;
    int64_t end_ns;
} open_zone;

typedef struct queued_event {
    int64_t time_ns;
    uint32_t tag;           /* the encoder's zone tag, or 0 for a record */
    uint32_t record_offset; /* in `stream_writer.records` */
} queued_event;

typedef struct pending_record {
    uint32_t type;
    uint64_t field;
} pending_record;

/* A thread, or an overflow thread for zones that do not nest in it. */
typedef struct thread_track {
    uint32_t thread;
    uint32_t next_overflow; /* the index of this thread's next track, or 0 */
    ZOE_ARRAY(open_zone) stack;
    ZOE_ARRAY(queued_event) queue;
    ZOE_ARRAY(pending_record) pending_records;
} thread_track;

typedef struct stream_writer {
    zoe_capture_builder *builder;
    const zoe_builder_stream *stream;
    zoe_encoder *encoder;
    int64_t shift_ns;
    ZOE_ARRAY(thread_track) tracks;
    ZOE_ARRAY(uint32_t) active_tracks; /* those with open zones or queued events */
    zoe_buffer records;
    size_t queued_count;
    int64_t pass_start_ns;
    int64_t latest_ns;
    bool failed;
} stream_writer;

static void enqueue_event(stream_writer *out, thread_track *track, queued_event event) {
    if (track->queue.count == 0 && track->stack.count == 0) {
        out->failed |= !zoe_array_push(&out->active_tracks, (uint32_t)(track - out->tracks.items));
    }
    out->failed |= !zoe_array_push(&track->queue, event);
    out->queued_count++;
}

/* Ends the zones with end_ns <= `time_ns`. The outermost `retained_depth` stay open if they end
 * exactly at `time_ns`. */
static void end_zones(stream_writer *out, thread_track *track, int64_t time_ns,
                      size_t retained_depth) {
    for (; track->stack.count > 0; track->stack.count--) {
        int64_t end_ns = track->stack.items[track->stack.count - 1].end_ns;
        if (end_ns > time_ns || (end_ns == time_ns && track->stack.count <= retained_depth)) {
            break;
        }
        enqueue_event(out, track, (queued_event){end_ns, ZOE_TAG_END});
    }
}

static void encode_record(stream_writer *out, zoe_encoder_thread *encoder_thread, uint64_t ticks,
                          uint32_t offset) {
    zoe_cursor cursor = zoe_cursor_from_slice(
        (zoe_slice){out->records.items + offset, out->records.count - offset});
    uint32_t type = zoe_get_u32(&cursor);
    uint64_t fields[ZOE_RECORD_FIELDS] = {0};
    size_t count = zoe_get_bounded(&cursor, ZOE_RECORD_FIELDS);
    for (size_t i = 0; i < count; i++) {
        fields[i] = zoe_get_varint(&cursor);
        fields[i] += zoe_record_field_is_time(type, i) ? (uint64_t)out->shift_ns : 0;
    }
    if (type == ZOE_BUILDER_LOSS) {
        zoe_encoder_add_lost_events(out->encoder, fields[0]);
    } else {
        zoe_encoder_add_record(out->encoder, encoder_thread, ticks, type, fields, count,
                               zoe_get_text(&cursor));
    }
}

/* Encodes the first event, then as many more as the fast path accepts. Returns the count of
 * those. */
static size_t encode_zones(stream_writer *out, zoe_encoder_thread *encoder_thread,
                           const queued_event *events, size_t count) {
    uint64_t words[64], ticks = (uint64_t)(events->time_ns + out->shift_ns);
    zoe_encoder_add_zone_event(out->encoder, encoder_thread, ticks, events->tag);
    size_t word_count = 0;
    for (; word_count + 1 < count && word_count < ZOE_COUNT_OF(words); word_count++) {
        queued_event next = events[word_count + 1];
        uint64_t delta_ns = (uint64_t)next.time_ns - (uint64_t)events->time_ns;
        if (!next.tag || delta_ns > ZOE_NS_PER_S) {
            break;
        }
        words[word_count] = (ticks + delta_ns) << ZOE_TAG_BITS | next.tag;
    }
    return zoe_encoder_add_queue_words(out->encoder, encoder_thread, words, word_count,
                                       ticks + 2 * ZOE_NS_PER_S);
}

static void encode_track(stream_writer *out, uint32_t track_index) {
    thread_track *track = &out->tracks.items[track_index];
    const zoe_builder_thread *thread = &out->stream->threads.items[track->thread];
    zoe_encoder_thread *encoder_thread = zoe_encoder_get_thread(
        out->encoder,
        track_index == track->thread ? thread->number : FIRST_OVERFLOW_THREAD + track_index);
    out->failed |= !encoder_thread || out->records.failed;
    for (size_t i = 0; !out->failed && i < track->queue.count; i++) {
        encoder_thread->os_thread = thread->os_thread;
        encoder_thread->name = thread->name;
        queued_event event = track->queue.items[i];
        uint64_t ticks = (uint64_t)(event.time_ns + out->shift_ns);
        if (event.tag) {
            i += encode_zones(out, encoder_thread, &track->queue.items[i], track->queue.count - i);
        } else {
            encode_record(out, encoder_thread, ticks, event.record_offset);
        }
    }
    zoe_array_free(&track->queue);
}

static void end_pass(stream_writer *out, int64_t end_ns, bool ends_coincident_zones) {
    size_t active_count = 0;
    for (size_t i = 0; i < out->active_tracks.count; i++) {
        uint32_t track_index = out->active_tracks.items[i];
        end_zones(out, &out->tracks.items[track_index], end_ns,
                  ends_coincident_zones ? 0 : SIZE_MAX);
        encode_track(out, track_index);
        if (out->tracks.items[track_index].stack.count > 0) {
            out->active_tracks.items[active_count++] = track_index;
        }
    }
    zoe_encoder_end_pass(out->encoder, end_ns + out->shift_ns);
    out->active_tracks.count = active_count;
    out->queued_count = out->records.count = 0;
    out->pass_start_ns = end_ns;
}

static void queue_record(stream_writer *out, thread_track *track, int64_t time_ns, uint32_t type,
                         uint64_t field, zoe_slice text) {
    enqueue_event(out, track, (queued_event){time_ns, 0, (uint32_t)out->records.count});
    zoe_put_varints(&out->records, (uint64_t[]){type, 1, field}, 3);
    zoe_put_text(&out->records, text);
}

/* The thread's track whose innermost zone encloses `zone` most closely, or else an empty one.
 * Returns nullptr if no track can be added. */
static thread_track *select_track(stream_writer *out, uint32_t thread, const open_zone *zone,
                                  size_t depth) {
    thread_track *best = nullptr;
    int64_t best_start_ns = INT64_MIN;
    uint32_t last = thread;
    size_t track_count = 0;
    for (uint32_t next = thread; track_count == 0 || next;
         next = out->tracks.items[next].next_overflow, track_count++) {
        thread_track *track = &out->tracks.items[last = next];
        end_zones(out, track, zone->start_ns, zone->end_ns == zone->start_ns ? depth : 0);
        open_zone top = track->stack.count ? track->stack.items[track->stack.count - 1]
                                           : (open_zone){INT64_MIN, ZOE_BUILDER_NO_END};
        if (top.end_ns >= zone->end_ns && (!best || top.start_ns > best_start_ns)) {
            best = track;
            best_start_ns = top.start_ns;
        }
    }
    if (!best && track_count < ZOE_BUILDER_MAX_OVERFLOW_THREADS &&
        zoe_array_push(&out->tracks, (thread_track){.thread = thread})) {
        out->tracks.items[last].next_overflow = (uint32_t)out->tracks.count - 1;
        best = &out->tracks.items[out->tracks.count - 1];
    } else if (!best) {
        out->builder->has_too_many_overlaps = track_count == ZOE_BUILDER_MAX_OVERFLOW_THREADS;
        return nullptr;
    }
    out->builder->overlaps += best != &out->tracks.items[thread];
    return best;
}

static void process_zone(stream_writer *out, uint32_t thread, int64_t start_ns, size_t depth,
                         zoe_cursor *cursor) {
    uint32_t site = zoe_get_u32(cursor);
    int64_t length = (int64_t)zoe_get_varint(cursor);
    open_zone zone = {start_ns, length ? start_ns + length - 1 : ZOE_BUILDER_NO_END};
    zoe_zone_attributes attributes = zoe_cursor_get_remaining(cursor)
                                         ? zoe_zone_attributes_read(cursor)
                                         : (zoe_zone_attributes){0};
    zoe_slice no_text = zoe_slice_from_text(nullptr, 0);
    thread_track *track = select_track(out, thread, &zone, depth);
    if (!track || track->stack.count == ZOE_MAX_DEPTH) {
        out->builder->exceeds_max_depth = track != nullptr;
        out->failed = true;
        return;
    }
    queued_event *last = track->queue.count ? &track->queue.items[track->queue.count - 1] : nullptr;
    if (out->builder->merges_adjacent_zones && track->queue.count && last->tag == ZOE_TAG_END &&
        last->time_ns == zone.start_ns) {
        last->tag |= site << 1;
    } else {
        enqueue_event(out, track, (queued_event){zone.start_ns, site << 1});
    }
    out->failed |= !site || !zoe_array_push(&track->stack, zone);
    if (attributes.text.size > 0) {
        queue_record(out, track, zone.start_ns, ZOE_RECORD_ZONE_TEXT, 0, attributes.text);
    }
    if (attributes.has_value) {
        queue_record(out, track, zone.start_ns, ZOE_RECORD_ZONE_VALUE, (uint64_t)attributes.value,
                     no_text);
    }
    if (attributes.color) {
        queue_record(out, track, zone.start_ns, ZOE_RECORD_ZONE_COLOR, attributes.color, no_text);
    }
    thread_track *primary_track = &out->tracks.items[thread];
    for (size_t i = 0; i < primary_track->pending_records.count; i++) {
        queue_record(out, track, zone.start_ns, primary_track->pending_records.items[i].type,
                     primary_track->pending_records.items[i].field, no_text);
    }
    primary_track->pending_records.count = 0;
}

static void process_pass_end(stream_writer *out, int64_t time_ns, zoe_cursor cursor) {
    uint64_t events = zoe_get_varint(&cursor);
    end_pass(out, time_ns, true);
    if (events > 0) {
        zoe_encoder_add_gap(out->encoder, time_ns + zoe_get_signed(&cursor) + out->shift_ns,
                            events);
    }
}

/* Events with equal times stay in one pass, unless they reach four times its limits. */
static bool is_pass_over(const stream_writer *out, int64_t time_ns) {
    size_t limit_factor = time_ns == out->latest_ns ? 4 : 1;
    return out->queued_count >= limit_factor * MAX_PASS_EVENTS ||
           out->records.count >= limit_factor * MAX_PASS_BYTES ||
           (limit_factor == 1 && time_ns - out->pass_start_ns >= PASS_DURATION_NS &&
            out->queued_count >= out->builder->min_events_per_pass);
}

static void process_entry(stream_writer *out, zoe_sort_key key, zoe_slice bytes) {
    if (is_pass_over(out, key.time_ns)) {
        end_pass(out, key.time_ns, false);
    }
    out->latest_ns = key.time_ns;
    zoe_cursor cursor = zoe_cursor_from_slice(bytes);
    uint32_t thread = zoe_get_u32(&cursor);
    if (thread >= out->tracks.count) {
        out->failed = true;
        return;
    }
    uint64_t kind = zoe_get_varint(&cursor);
    size_t depth = zoe_get_varint(&cursor);
    if (kind == ZOE_BUILDER_ZONE) {
        process_zone(out, thread, key.time_ns, depth, &cursor);
        return;
    }
    if (kind == ZOE_BUILDER_PASS_END) {
        process_pass_end(out, key.time_ns, cursor);
        return;
    }
    thread_track *track = &out->tracks.items[thread];
    if (kind == ZOE_BUILDER_PENDING_RECORD) {
        uint32_t type = zoe_get_u32(&cursor);
        pending_record pending = {type, zoe_get_varint(&cursor)};
        out->failed |= !zoe_array_push(&track->pending_records, pending);
        return;
    }
    end_zones(out, track, key.time_ns, depth);
    enqueue_event(out, track, (queued_event){key.time_ns, 0, (uint32_t)out->records.count});
    zoe_put_bytes(&out->records, (zoe_slice){cursor.position, zoe_cursor_get_remaining(&cursor)});
}

static zoe_stream_builder *begin_stream(zoe_builder_stream *stream, zoe_writer *writer,
                                        int64_t shift_ns) {
    stream->process.start_ns = stream->start_ns + shift_ns;
    zoe_stream_builder *stream_builder =
        zoe_stream_builder_create(writer, zoe_os_generate_random_id(), &stream->process);
    const zoe_interner_entry *entry;
    for (uint32_t id = 1; stream_builder && (entry = zoe_interner_get(&stream->definitions, id));
         id++) {
        zoe_interner_key key = {.text = zoe_slice_from_text(entry->text, entry->length)};
        memcpy(key.numbers, entry->numbers, sizeof key.numbers);
        zoe_stream_builder_copy_definition(stream_builder, id, &key);
    }
    if (stream_builder && stream->earlier_events > 0) {
        zoe_encoder_add_gap(zoe_stream_builder_get_encoder(stream_builder), 0,
                            stream->earlier_events);
    }
    return stream_builder;
}

static bool end_stream(stream_writer *out, zoe_stream_builder *stream_builder) {
    if (!out->failed) {
        end_pass(out, out->stream->end_ns, true);
    }
    for (size_t i = 0; i < out->tracks.count; i++) {
        zoe_array_free(&out->tracks.items[i].stack);
        zoe_array_free(&out->tracks.items[i].queue);
        zoe_array_free(&out->tracks.items[i].pending_records);
    }
    zoe_array_free(&out->tracks);
    zoe_array_free(&out->active_tracks);
    zoe_array_free(&out->records);
    bool written = zoe_stream_builder_finish(stream_builder,
                                             out->stream->unfinished ? nullptr : &out->stream->end);
    if (written && out->failed) {
        zoe_os_set_last_error(ZOE_OS_ERROR_NO_MEMORY);
    }
    return written && !out->failed;
}

bool zoe_builder_write(zoe_capture_builder *builder, zoe_writer *writer, int64_t shift_ns) {
    zoe_sort_key key;
    zoe_slice entry_bytes;
    bool has_entry = zoe_sorter_read_next(&builder->events, &key, &entry_bytes);
    for (size_t i = 0; i < builder->streams.count && !builder->error && !builder->events.error;
         i++) {
        zoe_builder_stream *stream = builder->streams.items[i];
        if (stream->start_ns > stream->end_ns) {
            continue;
        }
        zoe_stream_builder *stream_builder = begin_stream(stream, writer, shift_ns);
        if (!stream_builder) {
            return false;
        }
        stream_writer out = {builder, stream, zoe_stream_builder_get_encoder(stream_builder),
                             shift_ns, .pass_start_ns = stream->start_ns};
        for (uint32_t thread = 0; thread < stream->threads.count; thread++) {
            out.failed |= !zoe_array_push(&out.tracks, (thread_track){.thread = thread});
        }
        for (; has_entry && key.group == i && !out.failed;
             has_entry = zoe_sorter_read_next(&builder->events, &key, &entry_bytes)) {
            process_entry(&out, key, entry_bytes);
        }
        if (!end_stream(&out, stream_builder)) {
            return false;
        }
    }
    zoe_os_error error = builder->error ? builder->error : builder->events.error;
    zoe_os_set_last_error(error);
    return !error;
}
