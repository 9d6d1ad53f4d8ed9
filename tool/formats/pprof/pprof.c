/* Writes a flame graph as a gzipped pprof profile. Concatenated protobuf messages merge, so each
 * text, function and sample is written as a separate Profile message. */
#include <string.h>
#include <zlib.h>

#include "core/base/map.h"
#include "core/os/file_access.h"
#include "core/os/log.h"
#include "core/os/terminal.h"
#include "pprof.pb-c.h"
#include "tool/formats/common/format.h"
#include "tool/text/escape.h"

#define PROFILE(...) \
    (&(Pprof__Profile){PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), __VA_ARGS__})

typedef struct profile_writer {
    ProtobufCBuffer sink; /* first, so that append_bytes can cast it to the writer */
    gzFile file;
    const zoe_flame *flame;
    zoe_map texts;    /* by address; the index + 1 */
    zoe_map mappings; /* those that are written, by id */
    zoe_buffer valid_utf8;
    bool failed;
} profile_writer;

static void append_bytes(ProtobufCBuffer *sink, size_t size, const uint8_t *bytes) {
    gzfwrite(bytes, 1, size, ((profile_writer *)sink)->file);
}

static void put_message(profile_writer *writer, const Pprof__Profile *part) {
    pprof__profile__pack_to_buffer(part, &writer->sink);
}

/* The first text must be the empty one. */
static int64_t put_text(profile_writer *writer, const char *text) {
    uint64_t key = *text ? (uintptr_t)text : 0;
    uint64_t number = zoe_map_get(&writer->texts, key);
    if (!number) {
        zoe_buffer_clear(&writer->valid_utf8);
        zoe_put_valid_utf8(&writer->valid_utf8, zoe_slice_from_text(text, SIZE_MAX));
        ProtobufCBinaryData bytes = {writer->valid_utf8.count, writer->valid_utf8.items};
        put_message(writer, PROFILE(.n_texts = 1, .texts = &bytes));
        number = writer->texts.count + 1;
        writer->failed |= writer->valid_utf8.failed || !zoe_map_put(&writer->texts, key, number);
    }
    return (int64_t)number - 1;
}

static void put_measure(profile_writer *writer, const char *name, const char *unit) {
    Pprof__Measure measure = PPROF__MEASURE__INIT;
    measure.name_text = put_text(writer, name);
    measure.unit_text = put_text(writer, unit);
    put_message(writer, PROFILE(.n_measures = 1, .measures = &(Pprof__Measure *){&measure}));
}

static uint64_t put_mapping(profile_writer *writer, const char *module) {
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.file_text = put_text(writer, module);
    mapping.id = (uint64_t)mapping.file_text + 1;
    mapping.has_functions = true;
    if (!zoe_map_get(&writer->mappings, mapping.id)) {
        writer->failed |= !zoe_map_put(&writer->mappings, mapping.id, 1);
        put_message(writer, PROFILE(.n_mappings = 1, .mappings = &(Pprof__Mapping *){&mapping}));
    }
    return mapping.id;
}

/* A function and its one location have the id of the first node with that function. */
static void put_function(profile_writer *writer, uint32_t id) {
    const zoe_flame_node *node = &writer->flame->nodes.items[id];
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = id;
    function.name_text = put_text(writer, node->name);
    function.file_text = put_text(writer, node->file);
    function.first_line = node->line;
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = id;
    line.number = node->line;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping = put_mapping(writer, node->module);
    location.n_lines = 1;
    location.lines = (Pprof__Line *[]){&line};
    put_message(writer, PROFILE(.n_functions = 1, .functions = &(Pprof__Function *){&function},
                                .n_locations = 1, .locations = &(Pprof__Location *){&location}));
}

/* If there are samples, a zone is a label, so that it does not split a function's callers. */
static bool is_in_stack(const zoe_flame *flame, const zoe_flame_node *node) {
    return node->kind == (flame->samples ? ZOE_FLAME_FUNCTION : ZOE_FLAME_ZONE);
}

static void put_sample(profile_writer *writer, const zoe_flame_node *innermost) {
    static const char *const keys[] = {
        [ZOE_FLAME_PROCESS] = "process", [ZOE_FLAME_THREAD] = "thread", [ZOE_FLAME_ZONE] = "zone"};
    const zoe_flame_node *nodes = writer->flame->nodes.items;
    uint64_t locations[ZOE_MAX_STACK_DEPTH];
    Pprof__Label labels[ZOE_COUNT_OF(keys)], *label_list[ZOE_COUNT_OF(keys)];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    for (const zoe_flame_node *node = innermost; node != nodes; node = &nodes[node->parent]) {
        if (is_in_stack(writer->flame, node)) {
            locations[sample.n_locations++] = node->first_equivalent;
        } else {
            Pprof__Label *label = &labels[sample.n_labels];
            pprof__label__init(label);
            label->key_text = put_text(writer, keys[node->kind]);
            label->value_text = put_text(writer, node->name);
            label_list[sample.n_labels++] = label;
        }
    }
    int64_t values[] = {(int64_t)innermost->count, innermost->self_ns};
    sample.locations = locations;
    sample.labels = label_list;
    sample.values = values;
    sample.n_values = ZOE_COUNT_OF(values);
    put_message(writer, PROFILE(.n_samples = 1, .samples = &(Pprof__Sample *){&sample}));
}

static void put_flame(profile_writer *writer, const zoe_capture *capture) {
    const zoe_flame *flame = writer->flame;
    put_text(writer, "");
    put_measure(writer, flame->samples ? "samples" : "calls", "count");
    put_measure(writer, flame->samples ? "cpu" : "time", "nanoseconds");
    put_message(writer, PROFILE(.duration_ns = capture->end_ns - capture->start_ns));
    /* Readers assume that the first mapping is the program's. */
    put_mapping(writer, capture->streams.items[capture->main_stream].process.program);
    for (uint32_t i = 1; i < flame->nodes.count && !writer->failed; i++) {
        const zoe_flame_node *node = &flame->nodes.items[i];
        if (is_in_stack(flame, node) && node->first_equivalent == i) {
            put_function(writer, i);
        }
        if (node->count || node->self_ns) {
            put_sample(writer, node);
        }
    }
}

bool zoe_export_pprof(const zoe_export *job) {
    if (zoe_os_is_terminal(job->out)) {
        zoe_log("pprof is a binary format, and the output is a terminal; specify a file with -o");
        return false;
    }
    zoe_flame flame;
    bool ok = zoe_export_flame(job, &flame);
    if (ok) {
        zoe_handle handle = zoe_os_duplicate_handle(zoe_os_get_stream_handle(job->out));
        profile_writer writer = {
            {append_bytes}, gzdopen(zoe_os_export_handle(handle), "wb"), &flame};
        if (writer.file) {
            put_flame(&writer, job->capture);
        } else {
            zoe_os_close(handle);
        }
        ok = gzclose(writer.file) == Z_OK && !writer.failed;
        if (!ok) {
            zoe_log("cannot write the profile: %s", zoe_os_describe_last_error());
        }
        zoe_map_free(&writer.texts);
        zoe_map_free(&writer.mappings);
        zoe_array_free(&writer.valid_utf8);
    }
    zoe_flame_free(&flame);
    return ok;
}
