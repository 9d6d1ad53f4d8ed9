/* The sampler's thread writes a sample later than the zones around it. So samples are collected in
 * batches, and each batch is matched with the zones and frames of its time range. */
#include "tool/analysis/stacks/samples.h"

#include <stdio.h>

#include "core/base/map.h"
#include "core/format/probe_records.h"
#include "tool/analysis/scan/scan.h"
#include "tool/analysis/scan/time_order.h"

constexpr int BATCH_SAMPLES = 65536;

/* The samples of one thread in a batch. Those before `next` have their zone. */
typedef struct thread_samples {
    ZOE_ARRAY(zoe_sample) samples; /* by time */
    zoe_sample *next;
    zoe_sample *end;
    uint32_t open_site;
} thread_samples;

typedef struct sample_reader {
    const zoe_scope *scope;
    uint32_t stream;
    zoe_sample_visitor *visit;
    void *context;
    zoe_map names; /* the system's id of a thread to the program's name for it */
    zoe_chunk_loader records;
    zoe_chunk_loader zones;
    ZOE_ARRAY(zoe_sample) batch; /* as they were written */
    zoe_frame_iterator frames;
    zoe_frame frame; /* the first that has not ended yet */
    ZOE_ARRAY(thread_samples) threads;
    zoe_map thread_index; /* the system's id to an index + 1 */
} sample_reader;

/* Sets the frame of the next sample by time, and appends the sample to its thread. */
static bool assign_sample_to_thread(void *context, const void *item) {
    sample_reader *reader = context;
    zoe_sample sample = *(const zoe_sample *)item;
    while (reader->frame.end_ns < sample.time_ns) {
        if (!zoe_frame_iterator_next(&reader->frames, &reader->frame)) {
            reader->frame.start_ns = reader->frame.end_ns = INT64_MAX;
        }
    }
    sample.frame = sample.time_ns >= reader->frame.start_ns ? reader->frame.number : ZOE_NO_FRAME;
    uint64_t found = zoe_map_get(&reader->thread_index, sample.os_thread);
    if (!found && zoe_array_push(&reader->threads, (thread_samples){0}) &&
        zoe_map_put(&reader->thread_index, sample.os_thread, reader->threads.count)) {
        found = reader->threads.count;
    }
    return found && zoe_array_push(&reader->threads.items[found - 1].samples, sample);
}

static bool assign_batch(sample_reader *reader, int64_t start_ns, int64_t end_ns) {
    const zoe_scope *scope = reader->scope;
    uint32_t main_set = zoe_scope_get_stream(scope, reader->stream)->main_set;
    reader->frames = (zoe_frame_iterator){scope->capture, reader->stream,
                                          reader->stream == scope->stream ? scope->set : main_set,
                                          .start_ns = start_ns, .end_ns = end_ns};
    reader->frame.end_ns = -1;
    bool ok = zoe_visit_by_time(reader->batch.items, reader->batch.count, sizeof(zoe_sample),
                                assign_sample_to_thread, reader);
    zoe_frame_iterator_free(&reader->frames);
    for (size_t i = 0; ok && i < reader->threads.count; i++) {
        thread_samples *thread = &reader->threads.items[i];
        thread->next = thread->samples.items;
        thread->end = thread->next + thread->samples.count;
    }
    return ok;
}

static thread_samples *find_thread_samples(const sample_reader *reader, const zoe_run *run) {
    uint64_t found = run->thread ? zoe_map_get(&reader->thread_index, run->os_thread) : 0;
    return found ? &reader->threads.items[found - 1] : nullptr;
}

static uint32_t get_site_after_run(const zoe_directory *directory, const zoe_run *run) {
    return run->after_count && !(run->flags & ZOE_RUN_THREAD_ENDED)
               ? directory->open.items[run->after_first + run->after_count - 1].site
               : 0;
}

static void assign_open_zone(thread_samples *thread, int64_t before_ns) {
    for (; thread->next != thread->end && thread->next->time_ns < before_ns; thread->next++) {
        thread->next->site = thread->open_site;
    }
}

/* Zones come in the order of their begins, so an inner one overwrites those around it. */
static void assign_run_zones(const thread_samples *thread, const zoe_events *events,
                             const zoe_run *run) {
    zoe_sample *first = thread->next;
    for (uint32_t i = 0; i < run->before_count + run->begun; i++) {
        const zoe_zone *zone = &events->zones.items[run->first_zone + i];
        int64_t end_ns = zone->end_ns == ZOE_STILL_OPEN ? run->end_ns : zone->end_ns;
        while (first != thread->end && first->time_ns < zone->start_ns) {
            first++;
        }
        for (zoe_sample *sample = first; sample != thread->end && sample->time_ns < end_ns;
             sample++) {
            sample->site = zone->site;
        }
    }
}

static void assign_chunk_zones(sample_reader *reader, const zoe_chunk_entry *entry) {
    const zoe_events *events = &reader->zones.events;
    if (!zoe_capture_load(reader->scope->capture, entry, ZOE_LOAD_ZONES, &reader->zones)) {
        return;
    }
    for (size_t i = 0; i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        thread_samples *thread = find_thread_samples(reader, run);
        if (thread) {
            assign_open_zone(thread, run->start_ns);
            assign_run_zones(thread, events, run);
            while (thread->next != thread->end && thread->next->time_ns < run->end_ns) {
                thread->next++;
            }
            thread->open_site = get_site_after_run(&events->directory, run);
        }
    }
}

static bool find_zones(sample_reader *reader, int64_t start_ns, int64_t end_ns) {
    const zoe_capture *capture = reader->scope->capture;
    zoe_directory open = {0};
    bool ok = zoe_capture_find_open_zones(capture, reader->stream, start_ns, &open);
    for (size_t i = 0; ok && i < open.runs.count; i++) {
        thread_samples *thread = find_thread_samples(reader, &open.runs.items[i]);
        if (thread) {
            thread->open_site = get_site_after_run(&open, &open.runs.items[i]);
        }
    }
    zoe_directory_free(&open);

    zoe_chunk_iterator iterator = {capture, reader->stream, start_ns, end_ns};
    for (zoe_chunk_entry entry; ok && zoe_chunk_iterator_next(&iterator, &entry);) {
        if (entry.start_ns <= end_ns && entry.end_ns >= start_ns) {
            assign_chunk_zones(reader, &entry);
        }
    }
    zoe_chunk_iterator_free(&iterator);
    for (size_t i = 0; ok && i < reader->threads.count; i++) {
        assign_open_zone(&reader->threads.items[i], INT64_MAX);
    }
    return ok;
}

static bool finish_batch(sample_reader *reader) {
    if (!reader->batch.count) {
        return true;
    }
    int64_t start_ns = INT64_MAX;
    int64_t end_ns = 0;
    for (size_t i = 0; i < reader->batch.count; i++) {
        start_ns = ZOE_MIN(start_ns, reader->batch.items[i].time_ns);
        end_ns = ZOE_MAX(end_ns, reader->batch.items[i].time_ns);
    }
    bool ok = assign_batch(reader, start_ns, end_ns) && find_zones(reader, start_ns, end_ns) &&
              zoe_scan_report_progress(reader->scope, end_ns);
    const char *pattern = reader->scope->name;
    const zoe_capture_stream *stream = zoe_scope_get_stream(reader->scope, reader->stream);
    for (size_t i = 0; i < reader->threads.count; i++) {
        thread_samples *thread = &reader->threads.items[i];
        for (const zoe_sample *sample = thread->samples.items; ok && sample != thread->end;
             sample++) {
            ok = (pattern &&
                  !zoe_matches_pattern(pattern, zoe_get_definition_text(stream, sample->site,
                                                                        ZOE_DEFINITION_SITE))) ||
                 reader->visit(reader->context, sample);
        }
        zoe_array_free(&thread->samples);
    }
    zoe_map_clear(&reader->thread_index);
    reader->threads.count = 0;
    reader->batch.count = 0;
    return ok;
}

static bool is_in_scope(const zoe_scope *scope, const zoe_sample *sample) {
    if (!zoe_scope_has_time(scope, sample->time_ns)) {
        return false;
    }
    if (zoe_matches_pattern(scope->thread, sample->thread_name)) {
        return true;
    }
    char id[16];
    snprintf(id, sizeof id, "%u", sample->os_thread);
    return zoe_matches_pattern(scope->thread, id);
}

/* Sets `*is_past` if every sample of the chunk was taken after the scope. */
static bool collect_samples(sample_reader *reader, const zoe_chunk_entry *entry, bool *is_past) {
    const zoe_scope *scope = reader->scope;
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, reader->stream);
    zoe_record_reader records;
    if (!zoe_capture_load(scope->capture, entry, ZOE_LOAD_RECORDS, &reader->records) ||
        !zoe_events_read_records(&reader->records.events, &records)) {
        return true;
    }
    *is_past = true;
    for (zoe_record record;
         zoe_record_read_next_of_types(&records, ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE), &record);) {
        zoe_sample sample = {.stream = reader->stream,
                             .os_thread = (uint32_t)record.fields[ZOE_SAMPLE_THREAD],
                             .time_ns = zoe_get_field_ns(&record, ZOE_SAMPLE_TIME_NS),
                             .cpu_ns = zoe_get_field_ns(&record, ZOE_SAMPLE_CPU_NS),
                             .stack = zoe_get_field_id(&record, ZOE_SAMPLE_STACK),
                             .frame = ZOE_NO_FRAME};
        uint64_t name = zoe_map_get(&reader->names, sample.os_thread);
        sample.thread_name = zoe_get_definition_text(
            stream, name ? name : record.fields[ZOE_SAMPLE_THREAD_NAME], ZOE_DEFINITION_TEXT);
        *is_past &= sample.time_ns > scope->end_ns;
        if (is_in_scope(scope, &sample) && !zoe_array_push(&reader->batch, sample)) {
            return false;
        }
    }
    return reader->batch.count < BATCH_SAMPLES || finish_batch(reader);
}

static bool scan_stream(sample_reader *reader) {
    const zoe_scope *scope = reader->scope;
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, reader->stream);
    bool ok = true;
    zoe_map_clear(&reader->names);
    for (size_t i = 0; ok && i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        ok = !thread->name || zoe_map_put(&reader->names, thread->os_thread, thread->name);
    }
    /* The iteration continues past the scope, because samples are written with a delay. */
    zoe_chunk_iterator iterator = {scope->capture, reader->stream, ZOE_MAX(scope->start_ns, 0)};
    bool is_past = false;
    for (zoe_chunk_entry entry; ok && !is_past && zoe_chunk_iterator_next(&iterator, &entry);) {
        if (entry.record_types & ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE)) {
            ok = collect_samples(reader, &entry, &is_past);
        }
    }
    zoe_chunk_iterator_free(&iterator);
    return ok && finish_batch(reader);
}

static bool has_samples(const zoe_scope *scope, uint32_t stream) {
    return zoe_scope_get_stream(scope, stream)->record_types & ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE) &&
           zoe_scope_has_stream(scope, stream);
}

size_t zoe_count_sampled_streams(const zoe_scope *scope) {
    size_t count = 0;
    for (uint32_t i = 0; i < scope->capture->streams.count; i++) {
        count += has_samples(scope, i);
    }
    return count;
}

bool zoe_scan_samples(const zoe_scope *scope, zoe_sample_visitor *visit, void *context) {
    sample_reader reader = {.scope = scope, .visit = visit, .context = context};
    bool ok = true;
    for (; ok && reader.stream < scope->capture->streams.count; reader.stream++) {
        if (has_samples(scope, reader.stream)) {
            ok = scan_stream(&reader);
        }
    }
    zoe_map_free(&reader.names);
    zoe_chunk_loader_free(&reader.records);
    zoe_chunk_loader_free(&reader.zones);
    zoe_array_free(&reader.batch);
    zoe_array_free(&reader.threads);
    zoe_map_free(&reader.thread_index);
    return ok;
}

size_t zoe_list_stack_functions(const zoe_capture_stream *stream, uint32_t stack,
                                zoe_stack_function functions[ZOE_MAX_STACK_DEPTH]) {
    size_t depth = 0;
    while (depth < ZOE_MAX_STACK_DEPTH) {
        const zoe_definition *node =
            zoe_dictionary_get(&stream->dictionary, stack, ZOE_DEFINITION_STACK);
        if (!node->numbers[0]) {
            break;
        }
        const zoe_definition *location =
            zoe_dictionary_get(&stream->dictionary, node->numbers[2], ZOE_DEFINITION_LOCATION);
        functions[depth++] = (zoe_stack_function){
            location->text, node->text,
            zoe_get_definition_text(stream, location->numbers[1], ZOE_DEFINITION_TEXT),
            location->numbers[2], node->numbers[2]};
        stack = node->numbers[1];
    }
    return depth;
}
