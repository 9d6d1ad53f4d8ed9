#include "tool/viewer/queries/queries.h"

#include <string.h>

static const zoe_query queries[] = {
    {"capture", zoe_query_capture},
    {"tile", zoe_query_tile},
    {"frames", zoe_query_frames},
    {"slow", zoe_query_slow},
    {"find", zoe_query_find},
    {"texts", zoe_query_texts},
    {"messages", zoe_query_messages},
    {"thumbnail", zoe_query_thumbnail},
    {"links", nullptr, zoe_query_links},
    {"samples", nullptr, zoe_query_samples},
    {"summary", nullptr, zoe_query_summary},
    {"explanation", nullptr, zoe_query_explanation},
    {"selection", nullptr, zoe_query_selection},
    {"profile", nullptr, zoe_query_profile, true},
    {"kind", nullptr, zoe_query_kind, true},
    {"comparison", nullptr, zoe_query_comparison, true},
};

const zoe_query *zoe_find_query(zoe_request *request) {
    for (size_t i = 0; i < ZOE_COUNT_OF(queries); i++) {
        if (strcmp(queries[i].name, request->name) == 0) {
            return &queries[i];
        }
    }
    zoe_request_fail(request, "There is no such query.");
    return nullptr;
}

void zoe_write_error_response(const char *message, zoe_buffer *out) {
    zoe_json json;
    zoe_buffer_clear(out);
    zoe_json_init_buffer(&json, out, 0);
    zoe_json_begin_object(&json, nullptr);
    zoe_json_write_string(&json, "error", message);
    zoe_json_end_object(&json);
    zoe_json_finish(&json);
}

bool zoe_execute_query(const zoe_view_model *model, zoe_query_executor *executor,
                       zoe_request *request, zoe_buffer *out) {
    const zoe_query *query = zoe_find_query(request);
    if (query && !request->error[0]) {
        zoe_json json;
        zoe_buffer_clear(out);
        zoe_json_init_buffer(&json, out, 0);
        zoe_json_begin_object(&json, nullptr);
        bool succeeded = query->from_view_model ? query->from_view_model(model, request, &json)
                                                : query->from_executor(executor, request, &json);
        zoe_json_end_object(&json);
        /* A cancelled analysis also fails here, but its response is discarded. */
        if (!zoe_json_finish(&json) || !succeeded) {
            zoe_request_fail(request, ZOE_OUT_OF_MEMORY_MESSAGE);
        }
    }
    if (request->error[0]) {
        zoe_write_error_response(request->error, out);
    }
    return !request->error[0];
}
