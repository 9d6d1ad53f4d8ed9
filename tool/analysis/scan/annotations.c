#include "tool/analysis/scan/annotations.h"

#include <math.h>
#include <string.h>

#include "core/base/map.h"
#include "core/os/text.h"
#include "tool/analysis/scan/scan.h"
#include "tool/capture/counter_plots.h"

typedef struct annotation_collector {
    const zoe_scope *scope;
    zoe_annotations *result;
    zoe_map slot_by_plot;                                          /* by stream and id */
    ZOE_ARRAY(zoe_message_row) retained_messages[ZOE_LEVEL_COUNT]; /* ring buffers */
} annotation_collector;

/* The slot of a plot that the scope excludes. */
constexpr uint64_t EXCLUDED_SLOT = UINT64_MAX;

/* Replaces `*copy`, which may be nullptr. */
static bool copy_text(char **copy, zoe_slice text) {
    char *buffer = realloc(*copy, text.size + 1);
    if (buffer) {
        memcpy(buffer, text.size ? text.data : (const uint8_t *)"", text.size);
        buffer[text.size] = '\0';
        *copy = buffer;
    }
    return buffer;
}

static uint64_t add_plot(annotation_collector *self, uint32_t stream, uint32_t id) {
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(self->scope, stream);
    const zoe_definition *plot =
        zoe_dictionary_get(&capture_stream->dictionary, id, ZOE_DEFINITION_PLOT);
    zoe_plot_row row = {
        .name = plot->text,
        .unit = zoe_get_definition_text(capture_stream, plot->numbers[1], ZOE_DEFINITION_TEXT),
        .stream = stream,
        .integers = true};
    for (size_t i = 0; i < ZOE_PLOT_POINTS; i++) {
        row.points[i] = NAN;
    }
    uint64_t slot = EXCLUDED_SLOT;
    if (zoe_matches_pattern(self->scope->name, row.name)) {
        slot = zoe_array_push(&self->result->plots, row) ? self->result->plots.count : 0;
    }
    return slot && zoe_map_put(&self->slot_by_plot, zoe_pack_u32_pair(stream, id), slot) ? slot : 0;
}

static bool is_less(zoe_plot_value a, zoe_plot_value b) {
    return a.real < b.real || (a.real == b.real && a.integer < b.integer);
}

static bool add_value(annotation_collector *self, uint32_t stream, const zoe_record *record) {
    zoe_plot_value value = {0};
    if (record->type == ZOE_RECORD_PLOT_INT) {
        value.integer = (int64_t)record->fields[ZOE_PLOT_VALUE];
        value.real = (double)value.integer;
    } else {
        memcpy(&value.real, &record->fields[ZOE_PLOT_VALUE], sizeof value.real);
    }
    uint32_t id = zoe_get_field_id(record, ZOE_PLOT_ID);
    uint64_t slot = zoe_map_get(&self->slot_by_plot, zoe_pack_u32_pair(stream, id));
    slot = slot ? slot : add_plot(self, stream, id);
    if (!slot || slot == EXCLUDED_SLOT) {
        return slot;
    }
    zoe_plot_row *row = &self->result->plots.items[slot - 1];
    row->integers &= record->type == ZOE_RECORD_PLOT_INT;
    if (!isfinite(value.real)) {
        row->first_not_finite_ns = row->not_finite++
                                       ? ZOE_MIN(row->first_not_finite_ns, record->time_ns)
                                       : record->time_ns;
        return true;
    }
    row->min = !row->count || is_less(value, row->min) ? value : row->min;
    row->max = !row->count || is_less(row->max, value) ? value : row->max;
    if (record->time_ns >= row->last_ns) {
        row->last = value;
        row->last_ns = record->time_ns;
    }
    row->count++;
    row->mean += value.real / (double)row->count - row->mean / (double)row->count;
    int64_t start_ns = zoe_scope_get_covered_start_ns(self->scope);
    double position = (double)(record->time_ns - start_ns) * ZOE_PLOT_POINTS /
                      (double)(zoe_scope_get_covered_end_ns(self->scope) - start_ns + 1);
    double *point = &row->points[(size_t)fmax(0, fmin(position, ZOE_PLOT_POINTS - 1))];
    *point = fmax(*point, value.real);
    return true;
}

static bool add_message(annotation_collector *self, const zoe_record_context *source,
                        const zoe_record *record) {
    uint32_t level = (uint32_t)ZOE_MIN(record->fields[0], ZOE_LEVEL_COUNT - 1);
    zoe_slice text = zoe_truncate_utf8(record->text, ZOE_RETAINED_MESSAGE_BYTES);
    size_t slot = self->result->message_counts[level]++ % ZOE_RETAINED_MESSAGES;
    if (slot == self->retained_messages[level].count &&
        !zoe_array_resize(&self->retained_messages[level], slot + 1)) {
        return false;
    }
    zoe_message_row *row = &self->retained_messages[level].items[slot];
    *row = (zoe_message_row){record->time_ns, source->stream,      source->run->thread,
                             level,           (uint32_t)text.size, row->text};
    return copy_text(&row->text, text);
}

static bool is_same_diagnostic(const zoe_diagnostic_row *a, const zoe_diagnostic_row *b,
                               zoe_slice text) {
    return a->kind == b->kind && a->site.line == b->site.line &&
           strcmp(a->site.name, b->site.name) == 0 && strcmp(a->site.file, b->site.file) == 0 &&
           (!text.size ? !*a->text
                       : strncmp(a->text, (const char *)text.data, text.size) == 0 &&
                             strlen(a->text) <= text.size);
}

static bool count_diagnostic(zoe_annotations *result, const zoe_diagnostic_row *row,
                             zoe_slice text) {
    for (size_t i = 0; i < result->diagnostics.count; i++) {
        zoe_diagnostic_row *existing = &result->diagnostics.items[i];
        if (is_same_diagnostic(existing, row, text)) {
            existing->count += row->count;
            existing->first_ns = ZOE_MIN(existing->first_ns, row->first_ns);
            return true;
        }
    }
    return false;
}

static bool add_diagnostic(annotation_collector *self, uint32_t stream, const zoe_record *record) {
    zoe_annotations *result = self->result;
    uint64_t kind = record->fields[ZOE_DIAGNOSTIC_KIND];
    zoe_slice text = zoe_truncate_utf8(record->text, ZOE_RETAINED_MESSAGE_BYTES);
    zoe_diagnostic_row row = {
        .kind = kind <= UINT8_MAX ? (uint32_t)kind : 0,
        .site =
            zoe_scope_get_site(self->scope, stream, zoe_get_field_id(record, ZOE_DIAGNOSTIC_SITE)),
        .count = ZOE_MAX(record->fields[ZOE_DIAGNOSTIC_COUNT], 1),
        .first_ns = record->time_ns};
    if (count_diagnostic(result, &row, text)) {
        return true;
    }
    if (result->diagnostics.count >= ZOE_RETAINED_DIAGNOSTICS) {
        row.site = zoe_scope_get_site(self->scope, stream, 0);
        text = (zoe_slice){0};
        if (count_diagnostic(result, &row, text)) {
            return true;
        }
    }
    if (!copy_text(&row.text, text) || !zoe_array_push(&result->diagnostics, row)) {
        free(row.text);
        return false;
    }
    return true;
}

static bool visit_record(void *context, const zoe_record_context *source,
                         const zoe_record *record) {
    annotation_collector *self = context;
    if (!zoe_scope_has_time(self->scope, record->time_ns)) {
        return true;
    }
    if (record->type == ZOE_RECORD_PLOT_INT || record->type == ZOE_RECORD_PLOT_DOUBLE) {
        return add_value(self, source->stream, record);
    }
    if (!zoe_scope_has_thread(self->scope, source->stream, source->run->thread)) {
        return true;
    }
    return record->type == ZOE_RECORD_MESSAGE ? add_message(self, source, record)
                                              : add_diagnostic(self, source->stream, record);
}

static int compare_plots(const void *left, const void *right) {
    const zoe_plot_row *a = left;
    const zoe_plot_row *b = right;
    return a->stream != b->stream ? ZOE_COMPARE(a->stream, b->stream)
                                  : zoe_os_compare_naturally(a->name, b->name);
}

static int compare_messages(const void *a, const void *b) {
    return ZOE_COMPARE(((const zoe_message_row *)a)->time_ns,
                       ((const zoe_message_row *)b)->time_ns);
}

static int compare_diagnostics(const void *left, const void *right) {
    const zoe_diagnostic_row *a = left;
    const zoe_diagnostic_row *b = right;
    return a->count != b->count ? ZOE_COMPARE(b->count, a->count)
                                : ZOE_COMPARE(a->first_ns, b->first_ns);
}

bool zoe_analyze_annotations(const zoe_scope *scope, zoe_annotations *annotations) {
    *annotations = (zoe_annotations){0};
    annotation_collector self = {.scope = scope, .result = annotations};
    zoe_record_scan scan = {
        .types = ZOE_RECORD_BIT(ZOE_RECORD_PLOT_INT) | ZOE_RECORD_BIT(ZOE_RECORD_PLOT_DOUBLE) |
                 ZOE_RECORD_BIT(ZOE_RECORD_MESSAGE) | ZOE_RECORD_BIT(ZOE_RECORD_DIAGNOSTIC),
        .visit = visit_record,
        .context = &self};
    bool ok = zoe_scan_records(scope, &scan);
    for (size_t level = 0; level < ZOE_LEVEL_COUNT; level++) {
        for (size_t i = 0; i < self.retained_messages[level].count; i++) {
            zoe_message_row row = self.retained_messages[level].items[i];
            if (!row.text || !zoe_array_push(&annotations->messages, row)) {
                free(row.text);
                ok = false;
            }
        }
        zoe_array_free(&self.retained_messages[level]);
    }
    zoe_map_free(&self.slot_by_plot);
    zoe_array_sort(&annotations->plots, compare_plots);
    zoe_array_sort(&annotations->messages, compare_messages);
    zoe_array_sort(&annotations->diagnostics, compare_diagnostics);
    return ok;
}

double zoe_compute_fill_factor(const zoe_scope *scope, const zoe_annotations *annotations) {
    for (size_t i = 0; i < annotations->plots.count; i++) {
        const zoe_plot_row *plot = &annotations->plots.items[i];
        if (zoe_stream_is_counters(zoe_scope_get_stream(scope, plot->stream)) &&
            strcmp(plot->name, ZOE_COUNTER_FILL) == 0) {
            return plot->mean / 100;
        }
    }
    return NAN;
}

void zoe_annotations_free(zoe_annotations *annotations) {
    for (size_t i = 0; i < annotations->messages.count; i++) {
        free(annotations->messages.items[i].text);
    }
    for (size_t i = 0; i < annotations->diagnostics.count; i++) {
        free(annotations->diagnostics.items[i].text);
    }
    zoe_array_free(&annotations->plots);
    zoe_array_free(&annotations->messages);
    zoe_array_free(&annotations->diagnostics);
}

void zoe_retain_severest_messages(zoe_annotations *annotations, size_t limit) {
    size_t quota[ZOE_LEVEL_COUNT] = {0};
    for (size_t i = 0; i < annotations->messages.count; i++) {
        quota[annotations->messages.items[i].level]++;
    }
    for (size_t level = ZOE_LEVEL_COUNT; level--;) {
        quota[level] = ZOE_MIN(quota[level], limit);
        limit -= quota[level];
    }
    size_t retained_count = 0;
    for (size_t i = 0; i < annotations->messages.count; i++) {
        zoe_message_row row = annotations->messages.items[i];
        if (quota[row.level]) {
            quota[row.level]--;
            annotations->messages.items[retained_count++] = row;
        } else {
            free(row.text);
        }
    }
    annotations->messages.count = retained_count;
}

const char *zoe_get_level_name(uint32_t level) {
    static const char *const names[ZOE_LEVEL_COUNT] = {"debug", "info", "warning", "error"};
    return names[ZOE_MIN(level, ZOE_LEVEL_COUNT - 1)];
}

static const struct {
    const char *name;
    const char *description;
} diagnostic_kinds[] = {
    {"unknown", "a diagnostic kind unknown to this version"},
    [ZOE_DIAGNOSTIC_EXTRA_END] = {"extra_end", "an end with no begin"},
    [ZOE_DIAGNOSTIC_NEVER_ENDED] = {"never_ended", "a begin with no end"},
    [ZOE_DIAGNOSTIC_TOO_DEEP] = {"too_deep", "zones nested too deeply, as when an end is missing"},
    [ZOE_DIAGNOSTIC_TOO_MANY_NAMES] = {"too_many_names", "too many different names"},
    [ZOE_DIAGNOSTIC_TEXT_TRUNCATED] = {"text_cut", "a text that was truncated to the length limit"},
    [ZOE_DIAGNOSTIC_INVALID_HANDLE] = {"bad_handle", "an invalid handle"},
    [ZOE_DIAGNOSTIC_GPU_USAGE] = {"gpu_usage", "invalid use of the GPU collector"},
    [ZOE_DIAGNOSTIC_THUMBNAIL_DROPPED] = {"thumbnail_dropped", "a dropped thumbnail"},
};

static uint32_t get_diagnostic_index(uint32_t kind) {
    return kind < ZOE_COUNT_OF(diagnostic_kinds) ? kind : 0;
}

const char *zoe_get_diagnostic_name(uint32_t kind) {
    return diagnostic_kinds[get_diagnostic_index(kind)].name;
}

const char *zoe_get_diagnostic_description(uint32_t kind) {
    return diagnostic_kinds[get_diagnostic_index(kind)].description;
}
