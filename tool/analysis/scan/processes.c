#include "tool/analysis/scan/processes.h"

#include "tool/analysis/scan/keyed_array.h"

bool zoe_scope_lists_process(const zoe_scope *scope, uint32_t stream) {
    return stream == scope->stream ||
           (zoe_scope_has_stream(scope, stream) &&
            !zoe_stream_is_counters(zoe_scope_get_stream(scope, stream)));
}

size_t zoe_count_threads(const zoe_capture_stream *stream) {
    size_t count = 0;
    for (size_t i = 0; i < stream->threads.count; i++) {
        uint32_t thread = stream->threads.items[i].thread;
        count += thread && !zoe_matches_pattern("zoe:*", zoe_get_thread_name(stream, thread));
    }
    return count;
}

const char *zoe_get_end_reason_name(const zoe_capture_stream *stream) {
    static const char *const names[] = {"stopped", "detached", "exited", "killed", "vanished"};
    if (zoe_stream_is_missing(stream)) {
        return "missing";
    }
    return stream->ended ? names[ZOE_MIN(stream->end.reason, ZOE_END_VANISHED)] : "cut";
}

bool zoe_list_facts(const zoe_capture_stream *stream, zoe_facts *facts) {
    *facts = (zoe_facts){0};
    zoe_map slot_by_key = {0};
    bool ok = true;
    for (uint32_t id = 1; ok && id < stream->dictionary.entries.count; id++) {
        const zoe_definition *fact =
            zoe_dictionary_get(&stream->dictionary, id, ZOE_DEFINITION_FACT);
        uint32_t key = fact->numbers[1];
        if (key) {
            zoe_fact_row *row = zoe_array_find_or_add(
                facts, &slot_by_key, key,
                (zoe_fact_row){zoe_get_definition_text(stream, key, ZOE_DEFINITION_TEXT)});
            ok = row != nullptr;
            if (ok) {
                row->value = fact->text;
            }
        }
    }
    zoe_map_free(&slot_by_key);
    return ok;
}
