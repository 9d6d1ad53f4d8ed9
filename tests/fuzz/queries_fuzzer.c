/* Fuzzes the viewer's queries. Each fragment Q is a query, such as "tile&level=12&index=0". */
#include <inttypes.h>
#include <string.h>

#include "core/format/job_records.h"
#include "tests/fuzz/fuzz.h"
#include "tool/viewer/queries/queries.h"

static constexpr size_t MAX_LINK_QUERIES = 8;

static const char *const queries[] = {
    "capture",
    "tile&level=12&index=0",
    "tile&level=6&index=0&refine=1",
    "tile&level=51&index=0",
    "frames&track=f0.0&level=0&index=0",
    "slow&track=f0.0&after=0",
    "find&kind=cpu&name=update&from=0&direction=1",
    "find&kind=gpu&name=sky&from=4000000&direction=-1",
    "texts&track=t0.1&depth=1&start=0&end=900000",
    "messages&text=saved&from=0",
    "thumbnail&track=f0.0&frame=1",
    "links&track=t0.2&name=job&start=0&end=3000000&suspended=1",
    "links",
    "tile&level=20&index=0",
    "tile&level=16&index=0&refine=1",
    "samples&from=0&until=3000000",
    "summary&track=f0.0",
    "explanation&track=f0.0&frame=2",
    "selection&from=1000&until=3000000",
    "profile",
    "kind&kind=cpu&name=update",
};

void fuzz_make_seeds(void) {
    for (size_t i = 0; i < 4 * ZOE_COUNT_OF(queries); i++) {
        zoe_buffer seed = {0};
        fuzz_put_fragment(&seed, 'Q', zoe_slice_from_text(queries[i / 4], SIZE_MAX));
        fuzz_put_game(&seed, i, i % 4 > 0);
        fuzz_add_seed(&seed);
    }
}

static void execute_query(const zoe_view_model *model, zoe_query_executor *executor,
                          zoe_slice query) {
    static zoe_request request;
    char *text = strndup((const char *)query.data, query.size);
    char *remaining = text;
    zoe_request_init(&request, strsep(&remaining, "&"));
    for (char *value; (value = strsep(&remaining, "&"));) {
        const char *key = strsep(&value, "=");
        zoe_request_add(&request, key, value ? value : "");
    }
    zoe_buffer response = {0};
    zoe_execute_query(model, executor, &request, &response);
    assert_true(response.count >= 2 && response.items[0] == '{' &&
                response.items[response.count - 1] == '}');
    zoe_array_free(&response);
    free(text);
}

/* Random mutations would not match a zone's exact times, so these are read from the capture. */
static void query_links(const zoe_view_model *model, zoe_query_executor *executor) {
    const zoe_capture *capture = model->capture;
    zoe_chunk_iterator iterator = {capture, ZOE_ALL_STREAMS};
    zoe_chunk_loader loader = {0};
    size_t query_count = 0;
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        zoe_record_reader records;
        bool has_records =
            zoe_capture_load(capture, &entry, ZOE_LOAD_ZONES | ZOE_LOAD_RECORDS, &loader) &&
            zoe_events_read_records(&loader.events, &records);
        for (zoe_record record; has_records && query_count < MAX_LINK_QUERIES &&
                                zoe_record_read_next(&records, &record);) {
            if (record.type < ZOE_RECORD_SLICE || record.zone == ZOE_NO_ZONE) {
                continue;
            }
            const zoe_run *run = &loader.events.directory.runs.items[record.run];
            const zoe_zone *zone = &loader.events.zones.items[run->first_zone + record.zone];
            char query[256];
            snprintf(query, sizeof query,
                     "links&suspended=1&track=t%u.%u&start=%" PRId64 "&end=%" PRId64 "&name=%.64s",
                     entry.stream, run->thread, zone->start_ns - capture->start_ns,
                     ZOE_MAX(zone->end_ns, record.time_ns) - capture->start_ns,
                     zoe_get_definition_text(&capture->streams.items[entry.stream], zone->site,
                                             ZOE_DEFINITION_SITE));
            execute_query(model, executor, zoe_slice_from_text(query, SIZE_MAX));
            query_count++;
        }
    }
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoe_slice input = {data, size};
    zoe_view_model model = {fuzz_open_capture(input), .version = 1, .title = "fuzz.zoe"};
    zoe_query_executor executor = {model.capture};
    if (!model.capture) {
        return 0;
    }
    zoe_overview_init(&model.overview);
    zoe_overview_read_index(&model.overview, model.capture);
    zoe_overview_read_records(&model.overview, model.capture, INT64_MAX);
    char tag;
    for (zoe_slice fragment; fuzz_read_fragment(&input, &tag, &fragment) && tag == 'Q';) {
        execute_query(&model, &executor, fragment);
        if (fragment.size == strlen("links") &&
            memcmp(fragment.data, "links", fragment.size) == 0) {
            query_links(&model, &executor);
        }
    }
    zoe_query_executor_clear_cache(&executor);
    zoe_overview_free(&model.overview);
    zoe_capture_close(model.capture);
    return 0;
}
