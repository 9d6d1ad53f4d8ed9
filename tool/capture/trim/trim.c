/* Replays the range's events through an encoder, with their times clamped to it. */
#include "tool/capture/trim/trim.h"

#include <stdckdint.h>
#include <string.h>
#include <zoe/zoe.h>

#include "core/base/map.h"
#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "core/frames/aggregator.h"
#include "core/os/assert.h"
#include "tool/capture/copy.h"
#include "tool/capture/frame_sets.h"
#include "tool/capture/trim/clipped_details.h"

static constexpr uint64_t GPU_RECORDS =
    ZOE_RECORD_BIT(ZOE_RECORD_GPU_SUBMIT) | ZOE_RECORD_BIT(ZOE_RECORD_GPU_DONE) |
    ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN) | ZOE_RECORD_BIT(ZOE_RECORD_GPU_LOSS);
/* These are written some time after what they describe. */
static constexpr uint64_t DELAYED_RECORDS =
    GPU_RECORDS | ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE) | ZOE_RECORD_BIT(ZOE_RECORD_THUMBNAIL);

typedef struct clipped_zone {
    int64_t start_ns; /* in the source */
    uint32_t site;
    uint32_t depth; /* in the source */
} clipped_zone;

typedef struct trimmed_thread {
    zoe_encoder_thread *encoder_thread;
    uint32_t number;
    bool has_begun; /* `open` describes the output, and no longer the time before the range */
    ZOE_ARRAY(clipped_zone) open;
} trimmed_thread;

typedef struct trimmer {
    const zoe_capture *capture;
    uint32_t stream;
    int64_t start_ns;
    int64_t end_ns;
    bool by_frames;
    uint64_t first_frame; /* the main frames that end in the range */
    uint64_t end_frame;
    zoe_encoder *encoder;
    zoe_map threads;
    ZOE_ARRAY(const zoe_zone *) stack; /* of the run being replayed */
    ZOE_ARRAY(uint64_t) words;         /* its zone events, not yet encoded */
    ZOE_ARRAY(int64_t) times;
    zoe_clipped_details earlier_details, later_details;
    zoe_record_reader records;
    zoe_record record;
    bool has_record;
    bool is_last_run; /* of its thread */
    bool has_begun;   /* every thread's first zones have been written */
    size_t next_gap;
    bool failed;
} trimmer;

static uint64_t clamp_time(const trimmer *trim, int64_t time_ns) {
    return (uint64_t)ZOE_MIN(ZOE_MAX(time_ns, trim->start_ns), trim->end_ns);
}

static bool is_in_range(const trimmer *trim, int64_t time_ns) {
    return time_ns >= trim->start_ns && time_ns <= trim->end_ns;
}

/* Returns nullptr if allocation fails. */
static trimmed_thread *get_or_create_thread(trimmer *trim, const zoe_run *run) {
    trimmed_thread *thread = zoe_map_get_pointer(&trim->threads, run->thread);
    if (!thread) {
        thread = calloc(1, sizeof *thread);
        if (!thread ||
            !(thread->encoder_thread = zoe_encoder_get_thread(trim->encoder, run->thread)) ||
            !zoe_map_put_pointer(&trim->threads, run->thread, thread)) {
            free(thread);
            trim->failed = true;
            return nullptr;
        }
    }
    const zoe_capture_thread *source =
        zoe_capture_find_thread(&trim->capture->streams.items[trim->stream], run->thread);
    thread->number = run->thread;
    thread->encoder_thread->os_thread = run->os_thread;
    thread->encoder_thread->name = source ? source->name : run->name;
    return thread;
}

static uint64_t make_open_zone_key(const trimmer *trim, const trimmed_thread *thread,
                                   size_t index) {
    const clipped_zone *zone = &thread->open.items[index];
    return zoe_make_zone_key(trim->stream, thread->number, zone->depth, zone->start_ns);
}

static void free_thread(trimmed_thread *thread) {
    if (thread) {
        zoe_array_free(&thread->open);
        free(thread);
    }
}

/* ---- Records ---- */

static bool has_frame(const trimmer *trim, uint64_t number) {
    return number >= trim->first_frame && number < trim->end_frame;
}

static bool is_span_retained(const trimmer *trim, const uint64_t *fields) {
    bool matched = !(fields[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED);
    if (matched && (trim->by_frames || has_frame(trim, fields[ZOE_SPAN_FRAME]))) {
        return has_frame(trim, fields[ZOE_SPAN_FRAME]);
    }
    int64_t end_ns;
    return fields[ZOE_SPAN_START_NS] < (uint64_t)trim->end_ns &&
           (ckd_add(&end_ns, fields[ZOE_SPAN_START_NS], fields[ZOE_SPAN_DURATION_NS]) ||
            end_ns > trim->start_ns);
}

static bool is_record_retained(const trimmer *trim, const zoe_record *record) {
    const uint64_t *fields = record->fields;
    switch (record->type) {
    case ZOE_RECORD_GPU_SPAN:
        return is_span_retained(trim, fields);
    case ZOE_RECORD_GPU_SUBMIT:
    case ZOE_RECORD_GPU_DONE:
        return has_frame(trim, fields[ZOE_SUBMIT_FRAME]);
    case ZOE_RECORD_GPU_LOSS:
        return fields[ZOE_GPU_LOSS_FRAME] && trim->end_frame
                   ? has_frame(trim, fields[ZOE_GPU_LOSS_FRAME] - 1)
                   : is_in_range(trim, record->time_ns);
    case ZOE_RECORD_THUMBNAIL:
        return has_frame(trim, fields[ZOE_THUMBNAIL_FRAME]);
    case ZOE_RECORD_DIAGNOSTIC:
        /* The encoder reports these again as the thread ends. */
        return is_in_range(trim, record->time_ns) &&
               !(trim->is_last_run && fields[ZOE_DIAGNOSTIC_KIND] == ZOE_DIAGNOSTIC_NEVER_ENDED);
    case ZOE_RECORD_SAMPLE:
        return is_in_range(trim, (int64_t)fields[ZOE_SAMPLE_TIME_NS]);
    default:
        return !(ZOE_DETAIL_RECORDS & ZOE_RECORD_BIT(record->type)) &&
               is_in_range(trim, record->time_ns);
    }
}

/* A mark becomes an end and a begin, so that each boundary of the range can retain one of them. */
static void write_frame_mark(trimmer *trim, zoe_encoder_thread *encoder_thread,
                             const zoe_record *record) {
    uint64_t fields[ZOE_MARK_FIELDS];
    memcpy(fields, record->fields, sizeof fields);
    uint64_t ticks = (uint64_t)record->time_ns;
    if (record->type != ZOE_RECORD_FRAME_BEGIN && record->time_ns > trim->start_ns) {
        zoe_encoder_add_record(trim->encoder, encoder_thread, ticks, ZOE_RECORD_FRAME_END, fields,
                               ZOE_MARK_FIELDS, record->text);
    }
    fields[ZOE_MARK_NUMBER] += record->type == ZOE_RECORD_FRAME_MARK;
    if (record->type != ZOE_RECORD_FRAME_END) {
        zoe_encoder_add_record(trim->encoder, encoder_thread, ticks, ZOE_RECORD_FRAME_BEGIN, fields,
                               ZOE_MARK_FIELDS, record->text);
    }
}

static void write_record(trimmer *trim, zoe_encoder_thread *encoder_thread,
                         const zoe_record *record) {
    if (record->type >= ZOE_RECORD_FRAME_MARK && record->type <= ZOE_RECORD_FRAME_END) {
        write_frame_mark(trim, encoder_thread, record);
    } else {
        zoe_encoder_add_record(trim->encoder, encoder_thread, clamp_time(trim, record->time_ns),
                               record->type, record->fields, ZOE_RECORD_FIELDS, record->text);
    }
}

/* ---- Zones ---- */

/* replay_run has reserved capacity for the whole run. */
static void add_event(trimmer *trim, int64_t time_ns, uint32_t tag) {
    uint64_t ticks = clamp_time(trim, time_ns);
    size_t last = trim->words.count - 1;
    if (tag != ZOE_TAG_END && trim->words.count > 0 && trim->times.items[last] == (int64_t)ticks &&
        (trim->words.items[last] & ZOE_TAG_MASK) == ZOE_TAG_END) {
        trim->words.items[last] |= tag; /* as ZOE_NEXT does */
        return;
    }
    ZOE_ASSERT(trim->words.count < trim->words.capacity);
    trim->times.items[trim->words.count] = (int64_t)ticks;
    trim->words.items[trim->words.count++] = ticks << ZOE_TAG_BITS | tag;
}

static void encode_events(trimmer *trim, zoe_encoder_thread *encoder_thread) {
    const uint64_t *words = trim->words.items;
    const int64_t *times = trim->times.items;
    for (size_t index = 0; index < trim->words.count;) {
        /* Words hold only the low bits of a time, so a range of hours is encoded event by event. */
        size_t remaining = trim->words.count - index;
        bool fits_in_words = times[trim->words.count - 1] - times[index] < INT64_C(1) << 40;
        zoe_encoder_add_zone_event(trim->encoder, encoder_thread, (uint64_t)times[index],
                                   (uint32_t)(words[index] & ZOE_TAG_MASK));
        index += 1 + zoe_encoder_add_queue_words(trim->encoder, encoder_thread, words + index + 1,
                                                 fits_in_words ? remaining - 1 : 0,
                                                 (uint64_t)trim->end_ns);
    }
    trim->words.count = 0;
}

static bool has_overlap(const trimmer *trim, const zoe_zone *zone) {
    bool has_length = zone->end_ns != zone->start_ns;
    return zone->start_ns + has_length <= trim->end_ns &&
           (zone->end_ns == ZOE_STILL_OPEN || zone->end_ns - has_length >= trim->start_ns);
}

/* Writes the records before a zone event at `time_ns`; of those at exactly that time, only the
 * innermost zone's. */
static void write_records_before(trimmer *trim, trimmed_thread *thread, uint32_t run,
                                 int64_t time_ns, const zoe_zone *zones) {
    const zoe_zone *top = trim->stack.count ? trim->stack.items[trim->stack.count - 1] : nullptr;
    uint32_t zone = top ? (uint32_t)(top - zones) : ZOE_NO_ZONE;
    for (; trim->has_record && trim->record.run == run &&
           (trim->record.time_ns < time_ns ||
            (trim->record.time_ns == time_ns && trim->record.zone == zone));
         trim->has_record = zoe_record_read_next(&trim->records, &trim->record)) {
        if (ZOE_DETAIL_RECORDS & ZOE_RECORD_BIT(trim->record.type)
                ? top && trim->record.zone == zone && thread->open.count == trim->stack.count
                : is_record_retained(trim, &trim->record)) {
            encode_events(trim, thread->encoder_thread);
            write_record(trim, thread->encoder_thread, &trim->record);
        }
    }
}

static void end_zones(trimmer *trim, trimmed_thread *thread, uint32_t run, const zoe_zone *zones,
                      size_t depth) {
    while (trim->stack.count > depth) {
        const zoe_zone *zone = trim->stack.items[trim->stack.count - 1];
        if (zone->end_ns == ZOE_STILL_OPEN) {
            return;
        }
        if (trim->has_record && trim->record.time_ns <= zone->end_ns) {
            write_records_before(trim, thread, run, zone->end_ns, zones);
        }
        if (thread->open.count == trim->stack.count--) {
            thread->open.count--;
            add_event(trim, zone->end_ns, ZOE_TAG_END);
        }
    }
}

/* Zones that the source dropped, as in a gap, have no end here either. */
static void drop_stale_zones(trimmer *trim, trimmed_thread *thread, const zoe_zone *before,
                             size_t count) {
    size_t retained_count = 0;
    while (retained_count < ZOE_MIN(count, thread->open.count) &&
           before[retained_count].site == thread->open.items[retained_count].site &&
           before[retained_count].start_ns == thread->open.items[retained_count].start_ns) {
        retained_count++;
    }
    if (retained_count < thread->open.count) {
        zoe_encoder_add_unrecorded_zones(trim->encoder, thread->encoder_thread,
                                         (uint32_t)(thread->open.count - retained_count), 0, false);
        thread->open.count = retained_count;
    }
}

/* The fast path: most zones are inside the range, with no child and no record. Adds such siblings
 * in [`zone`, `last`), and returns their count. */
static size_t add_leaf_zones(trimmer *trim, uint32_t run, const zoe_zone *zone,
                             const zoe_zone *last) {
    bool has_record = trim->has_record && trim->record.run == run;
    int64_t limit_ns = has_record ? ZOE_MIN(trim->record.time_ns, trim->end_ns) : trim->end_ns;
    uint64_t *words = trim->words.items;
    int64_t *times = trim->times.items;
    size_t count = trim->words.count;
    bool follows_end = count > 0 && (words[count - 1] & ZOE_TAG_MASK) == ZOE_TAG_END;
    int64_t end_ns = follows_end ? times[count - 1] : -1;
    const zoe_zone *first = zone;
    for (; zone < last && zone->depth == first->depth && zone[1].depth <= zone->depth &&
           zone->site && zone->end_ns < limit_ns;
         zone++) {
        if (zone->start_ns == end_ns) {
            words[count - 1] |= zone->site << 1;
        } else {
            times[count] = zone->start_ns;
            words[count++] = (uint64_t)zone->start_ns << ZOE_TAG_BITS | zone->site << 1;
        }
        times[count] = end_ns = zone->end_ns;
        words[count++] = (uint64_t)end_ns << ZOE_TAG_BITS | ZOE_TAG_END;
    }
    trim->words.count = count;
    return (size_t)(zone - first);
}

/* Writes those of the thread's innermost open zone. */
static void write_earlier_details(trimmer *trim, trimmed_thread *thread) {
    uint64_t key = make_open_zone_key(trim, thread, thread->open.count - 1);
    if (zoe_clipped_details_has_zone(&trim->earlier_details, key)) {
        encode_events(trim, thread->encoder_thread);
        zoe_clipped_details_write(&trim->earlier_details, key, trim->encoder,
                                  thread->encoder_thread);
    }
}

static void replay_run(trimmer *trim, const zoe_run *run, uint32_t index, const zoe_zone *zones) {
    size_t count = (size_t)run->before_count + run->begun;
    trimmed_thread *thread = get_or_create_thread(trim, run);
    size_t depth = ZOE_MIN(count, ZOE_MAX_DEPTH) + 1;
    if (!thread || !zoe_array_reserve(&trim->words, 2 * count + 1) ||
        !zoe_array_reserve(&trim->times, 2 * count + 1) ||
        !zoe_array_reserve(&trim->stack, depth) || !zoe_array_reserve(&thread->open, depth)) {
        trim->failed = true;
        return;
    }
    thread->open.count = thread->has_begun ? thread->open.count : 0;
    thread->has_begun = true;
    drop_stale_zones(trim, thread, zones, run->before_count);
    trim->stack.count = 0;
    for (size_t i = 0; i < count; i++) {
        const zoe_zone *zone = &zones[i];
        end_zones(trim, thread, index, zones, zone->depth);
        if (i >= run->before_count && trim->has_record && trim->record.time_ns <= zone->start_ns) {
            write_records_before(trim, thread, index, zone->start_ns, zones);
        }
        bool may_use_fast_path = i >= run->before_count && zone->start_ns > trim->start_ns &&
                                 thread->open.count == trim->stack.count;
        size_t leaf_count =
            may_use_fast_path ? add_leaf_zones(trim, index, zone, &zones[count - 1]) : 0;
        if (leaf_count > 0) {
            i += leaf_count - 1;
            continue;
        }
        if (thread->open.count == trim->stack.count && zone->site && has_overlap(trim, zone)) {
            thread->open.items[thread->open.count++] =
                (clipped_zone){zone->start_ns, zone->site, zone->depth};
            add_event(trim, zone->start_ns, zone->site << 1);
            if (i < run->before_count) {
                write_earlier_details(trim, thread);
            }
        }
        trim->stack.items[trim->stack.count++] = zone;
    }
    end_zones(trim, thread, index, zones, 0);
    write_records_before(trim, thread, index, INT64_MAX, zones);
    encode_events(trim, thread->encoder_thread);
}

/* ---- Chunks and streams ---- */

/* Stores the zones that a thread has open before the range. */
static void track_open_zones(trimmer *trim, const zoe_directory *directory, const zoe_run *run) {
    trimmed_thread *thread = get_or_create_thread(trim, run);
    if (!thread || thread->has_begun) {
        return;
    }
    thread->open.count = 0;
    for (uint32_t i = 0; !(run->flags & ZOE_RUN_THREAD_ENDED) && i < run->after_count; i++) {
        const zoe_open_zone *zone = &directory->open.items[run->after_first + i];
        trim->failed |= zone->site && !zoe_array_push(&thread->open, (clipped_zone){zone->start_ns,
                                                                                    zone->site, i});
    }
}

static trimmed_thread *get_thread_in_slot(const trimmer *trim, size_t slot) {
    return zoe_map_value_to_pointer(trim->threads.slots[slot].value);
}

/* A thread that stays inside a zone across the range's start has no run that begins that zone. */
static void begin_idle_threads(trimmer *trim) {
    for (size_t i = 0; !trim->has_begun && i < trim->threads.capacity; i++) {
        trimmed_thread *thread = get_thread_in_slot(trim, i);
        for (size_t k = 0; thread && !thread->has_begun && k < thread->open.count; k++) {
            zoe_encoder_add_zone_event(trim->encoder, thread->encoder_thread,
                                       (uint64_t)trim->start_ns, thread->open.items[k].site << 1);
            zoe_clipped_details_write(&trim->earlier_details, make_open_zone_key(trim, thread, k),
                                      trim->encoder, thread->encoder_thread);
        }
        if (thread) {
            thread->has_begun |= thread->open.count > 0;
        }
    }
    trim->has_begun = true;
}

static void end_open_zones(trimmer *trim) {
    for (size_t i = 0; i < trim->threads.capacity; i++) {
        trimmed_thread *thread = get_thread_in_slot(trim, i);
        for (size_t k = 0; thread && k < thread->open.count; k++) {
            zoe_clipped_details_request(&trim->later_details, make_open_zone_key(trim, thread, k));
        }
    }
    zoe_clipped_details_find_later(&trim->later_details, trim->capture, trim->stream, trim->end_ns);
    for (size_t i = 0; i < trim->threads.capacity; i++) {
        trimmed_thread *thread = get_thread_in_slot(trim, i);
        for (size_t k = thread ? thread->open.count : 0; k-- > 0;) {
            zoe_clipped_details_write(&trim->later_details, make_open_zone_key(trim, thread, k),
                                      trim->encoder, thread->encoder_thread);
            zoe_encoder_add_zone_event(trim->encoder, thread->encoder_thread,
                                       (uint64_t)trim->end_ns, ZOE_TAG_END);
        }
    }
}

static void end_thread(trimmer *trim, const zoe_run *run) {
    trimmed_thread *thread = zoe_map_get_pointer(&trim->threads, run->thread);
    if (thread && thread->has_begun) {
        zoe_encoder_end_thread(trim->encoder, thread->encoder_thread);
        zoe_map_remove(&trim->threads, run->thread);
        free_thread(thread);
    }
}

/* Writes the retained records of a run outside the range. */
static void replay_records(trimmer *trim, const zoe_run *run, uint32_t index) {
    for (; trim->has_record && trim->record.run == index;
         trim->has_record = zoe_record_read_next(&trim->records, &trim->record)) {
        trimmed_thread *thread =
            is_record_retained(trim, &trim->record) ? get_or_create_thread(trim, run) : nullptr;
        if (thread) {
            write_record(trim, thread->encoder_thread, &trim->record);
        }
    }
}

static void replay_chunk(trimmer *trim, zoe_events *events, bool in_range) {
    const zoe_directory *directory = &events->directory;
    zoe_events_read_records(events, &trim->records);
    trim->has_record = zoe_record_read_next(&trim->records, &trim->record);
    for (uint32_t i = 0; i < directory->runs.count && !trim->failed; i++) {
        const zoe_run *run = &directory->runs.items[i];
        trim->is_last_run = run->flags & ZOE_RUN_THREAD_ENDED && run->end_ns <= trim->end_ns;
        if (in_range && run->end_ns < trim->start_ns) {
            track_open_zones(trim, directory, run);
        } else if (in_range) {
            replay_run(trim, run, i, events->zones.items + run->first_zone);
        }
        replay_records(trim, run, i);
        if (in_range && trim->is_last_run) {
            end_thread(trim, run);
        }
    }
    zoe_encoder_add_lost_events(trim->encoder, in_range ? directory->lost : 0);
    if (in_range && directory->ends_pass) {
        begin_idle_threads(trim);
        if (directory->end_ns < trim->end_ns) {
            zoe_encoder_end_pass(trim->encoder, (int64_t)clamp_time(trim, directory->end_ns));
        }
    }
}

/* Reproduces a gap in the output, so that no frame is timed across it. */
static void write_gap(trimmer *trim, int64_t start_ns, int64_t end_ns, uint64_t events) {
    begin_idle_threads(trim);
    zoe_encoder_end_pass(trim->encoder, (int64_t)clamp_time(trim, start_ns));
    zoe_encoder_add_gap(trim->encoder, (int64_t)clamp_time(trim, end_ns), events);
}

static void write_gaps_before(trimmer *trim, uint64_t sequence) {
    const zoe_capture_stream *stream = &trim->capture->streams.items[trim->stream];
    for (; trim->next_gap < stream->gaps.count; trim->next_gap++) {
        const zoe_gap *gap = &stream->gaps.items[trim->next_gap];
        if (gap->sequence > sequence) {
            break;
        }
        if (gap->kind == ZOE_GAP_SKIPPED && gap->until_ns >= trim->start_ns &&
            gap->from_ns <= trim->end_ns) {
            write_gap(trim, gap->from_ns, gap->until_ns, gap->events);
        }
    }
}

static void replay_chunks(trimmer *trim) {
    zoe_chunk_iterator iterator = {trim->capture, trim->stream, trim->start_ns,
                                   trim->end_ns + 2 * ZOE_FRAME_TIMEOUT_NS};
    zoe_chunk_loader loader = {0};
    for (zoe_chunk_entry entry; !trim->failed && zoe_chunk_iterator_next(&iterator, &entry);) {
        bool in_range = entry.end_ns >= trim->start_ns && entry.start_ns <= trim->end_ns;
        write_gaps_before(trim, entry.sequence);
        if (!in_range && !(entry.record_types & DELAYED_RECORDS)) {
            continue;
        }
        if (zoe_capture_load(trim->capture, &entry,
                             ZOE_LOAD_RECORDS | (in_range ? ZOE_LOAD_ZONES : 0), &loader)) {
            replay_chunk(trim, &loader.events, in_range);
        } else if (in_range) {
            write_gap(trim, entry.start_ns, entry.end_ns, entry.events);
        }
    }
    write_gaps_before(trim, UINT64_MAX);
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
}

static void find_open_zones(trimmer *trim) {
    zoe_directory open = {0};
    trim->failed |=
        !zoe_capture_find_open_zones(trim->capture, trim->stream, trim->start_ns, &open);
    for (size_t i = 0; i < open.runs.count; i++) {
        track_open_zones(trim, &open, &open.runs.items[i]);
    }
    zoe_directory_free(&open);
}

static void add_frame_if_in_range(trimmer *trim, uint64_t number, int64_t end_ns) {
    if (end_ns > trim->start_ns && end_ns <= trim->end_ns) {
        trim->first_frame = trim->end_frame ? ZOE_MIN(trim->first_frame, number) : number;
        trim->end_frame = ZOE_MAX(trim->end_frame, number + 1);
    }
}

/* With several windows, only the marks have the frame numbers that GPU records carry. */
static void find_presents(trimmer *trim) {
    const uint64_t types =
        ZOE_RECORD_BIT(ZOE_RECORD_FRAME_MARK) | ZOE_RECORD_BIT(ZOE_RECORD_FRAME_END);
    zoe_chunk_iterator iterator = {trim->capture, trim->stream, trim->start_ns, trim->end_ns};
    zoe_chunk_loader loader = {0};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        zoe_record_reader reader;
        if (!(entry.record_types & types) ||
            !zoe_capture_load(trim->capture, &entry, ZOE_LOAD_RECORDS, &loader) ||
            !zoe_events_read_records(&loader.events, &reader)) {
            continue;
        }
        for (zoe_record record; zoe_record_read_next_of_types(&reader, types, &record);) {
            if (record.fields[ZOE_MARK_SET] == ZOE_MAIN_FRAMES) {
                add_frame_if_in_range(trim, record.fields[ZOE_MARK_NUMBER], record.time_ns);
            }
        }
    }
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
}

static void find_frames(trimmer *trim) {
    const zoe_capture_stream *stream = &trim->capture->streams.items[trim->stream];
    for (size_t i = 0; i < stream->sets.count; i++) {
        if (zoe_is_window_set(stream, stream->sets.items[i].set)) {
            find_presents(trim);
            return;
        }
    }
    zoe_frame_iterator iterator = {trim->capture, trim->stream, .start_ns = trim->start_ns,
                                   .end_ns = trim->end_ns};
    for (zoe_frame frame; zoe_frame_iterator_next(&iterator, &frame);) {
        add_frame_if_in_range(trim, frame.number, frame.end_ns);
    }
    zoe_frame_iterator_free(&iterator);
}

static bool trim_stream(trimmer *trim, zoe_writer *writer) {
    const zoe_capture_stream *stream = &trim->capture->streams.items[trim->stream];
    zoe_stream_builder *builder = zoe_stream_builder_create_like(writer, stream, trim->start_ns);
    if (!builder) {
        return false;
    }
    trim->encoder = zoe_stream_builder_get_encoder(builder);
    find_frames(trim);
    find_open_zones(trim);
    zoe_clipped_details_find_earlier(&trim->earlier_details, trim->capture, trim->stream,
                                     trim->start_ns);
    replay_chunks(trim);
    begin_idle_threads(trim);
    /* Unfinished zones stay unfinished if the range reaches the end of the stream. */
    bool source_continues = trim->end_ns < stream->end_ns;
    if (source_continues) {
        end_open_zones(trim);
    }
    zoe_encoder_end_pass(trim->encoder, trim->end_ns);
    for (size_t i = 0; i < trim->threads.capacity; i++) {
        free_thread(get_thread_in_slot(trim, i));
    }
    trim->failed |= trim->earlier_details.failed || trim->later_details.failed;
    zoe_clipped_details_free(&trim->earlier_details);
    zoe_clipped_details_free(&trim->later_details);
    zoe_map_free(&trim->threads);
    zoe_array_free(&trim->stack);
    zoe_array_free(&trim->words);
    zoe_array_free(&trim->times);
    zoe_stream_end end =
        source_continues ? (zoe_stream_end){.reason = ZOE_END_DETACHED} : stream->end;
    bool written =
        zoe_stream_builder_finish(builder, source_continues || stream->ended ? &end : nullptr);
    if (written && trim->failed) {
        zoe_os_set_last_error(ZOE_OS_ERROR_NO_MEMORY);
    }
    return written && !trim->failed;
}

bool zoe_trim_capture(const zoe_capture *capture, const zoe_trim_range *range, zoe_writer *writer) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        trimmer trim = {.capture = capture,
                        .stream = i,
                        .start_ns = ZOE_MAX(range->start_ns, stream->start_ns),
                        .end_ns = ZOE_MIN(range->end_ns, stream->end_ns),
                        .by_frames = range->by_frames && range->stream == i};
        if (zoe_stream_is_missing(stream)) {
            trim.end_ns = trim.start_ns; /* it is missing from every range */
        }
        ok = trim.start_ns > trim.end_ns || trim_stream(&trim, writer);
    }
    return ok;
}
