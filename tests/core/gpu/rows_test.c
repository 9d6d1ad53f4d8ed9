/* Well-nested batches of spans, which enter the queue as rows. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zoe/gpu.h>
#include <zoe/stats.h>

#include "core/encoder/encoder.h"
#include "core/format/span_rows.h"
#include "fake_clock.h"
#include "tests/support/support.h"

#define MS INT64_C(1000000)
#define RANDOM_SPANS 1500
#define RECORD_ROWS 500
#define LARGE_BATCH_SPANS 200000

static zoe_gpu_track create_track(const char *name) {
    return zoe_gpu_track_create(&(zoe_gpu_track_desc){name, ZOE_STRLEN});
}

/* Generates random trees of spans, which cover about 15,000 ticks from `ticks` on. */
static void generate_span_trees(zoe_gpu_span *spans, uint64_t ticks, uint64_t *seed) {
    size_t open[RANDOM_SPANS];
    uint16_t depth = 0;
    for (size_t count = 0; count < RANDOM_SPANS || depth;
         ticks += zoe_test_generate_random(seed, 11)) {
        if (count == RANDOM_SPANS || depth == 40 || (depth && zoe_test_generate_random(seed, 2))) {
            spans[open[--depth]].end = ticks;
            continue;
        }
        char name = (char)('a' + zoe_test_generate_random(seed, 5));
        spans[count] = (zoe_gpu_span){ticks++, .site = zoe_site_named(0, &name, 1), .depth = depth};
        open[depth++] = count++;
    }
}

/* Writes a random batch twice. The second time one span has an empty text, which disables the fast
 * path. */
static void write_as_rows_and_records(double period_ns, uint64_t seed) {
    static zoe_gpu_span spans[RANDOM_SPANS];
    static zoe_gpu_submit submits[RANDOM_SPANS];
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    int64_t paired_ns = submit.time_ns + (int64_t)zoe_test_generate_random(&seed, 2000) - 1000;
    uint64_t origin = UINT64_C(1) << 34;
    generate_span_trees(spans, origin, &seed);
    for (size_t i = 0; i < RANDOM_SPANS; i++) {
        if (zoe_test_generate_random(&seed, 700) == 0) {
            fake_clock_advance(100);
            zoe_gpu_submit_begin(&submit);
        }
        submits[i] = submit;
        submits[i].time_ns += i ? (int64_t)zoe_test_generate_random(&seed, 500) : 0;
        spans[i].submit = &submits[i];
    }
    fake_clock_advance(10 * MS);
    int64_t completed_ns = zoe_now_ns();
    for (int uses_rows = 1; uses_rows >= 0; uses_rows--) {
        zoe_gpu_clock clock = zoe_gpu_clock_create(period_ns, 36);
        zoe_gpu_clock_pair(clock, origin, paired_ns, paired_ns + 50);
        spans[RANDOM_SPANS - 1].text = uses_rows ? nullptr : "";
        zoe_gpu_spans(create_track(uses_rows ? "rows" : "records"), clock, spans, RANDOM_SPANS,
                      completed_ns);
        zoe_gpu_clock_destroy(clock);
    }
}

static void assert_within(int64_t a, int64_t b, int64_t tolerance) {
    assert_in_range(llabs(a - b), 0, tolerance);
}

static const zoe_test_span *find_next_on_track(const zoe_test_span *span, const char *track) {
    while (strcmp(span->track, track) != 0) {
        span++;
    }
    return span;
}

static void rows_and_records_give_the_same_spans(void **) {
    fake_clock_start();
    for (uint64_t seed = 1; seed <= 20; seed++) {
        double period_ns = seed % 2 ? 1 : 52.0833;
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, write_as_rows_and_records(period_ns, seed));
        assert_int_equal(capture->spans.count, 2 * RANDOM_SPANS);
        /* The two round at different steps. */
        int64_t tolerance_ns = period_ns == 1 ? 0 : 1;
        const zoe_test_span *row = capture->spans.items, *record = row;
        for (size_t i = 0; i < RANDOM_SPANS; i++, row++, record++) {
            row = find_next_on_track(row, "rows");
            record = find_next_on_track(record, "records");
            assert_string_equal(row->name, record->name);
            assert_string_equal(row->parent, record->parent);
            assert_int_equal(row->depth, record->depth);
            assert_int_equal(row->flags, record->flags);
            assert_int_equal(row->frame, record->frame);
            assert_int_equal(row->submit_id, record->submit_id);
            assert_int_equal(row->submit_ns, record->submit_ns);
            assert_int_equal(row->submit_thread, record->submit_thread);
            assert_within(row->start_ns, record->start_ns, tolerance_ns);
            assert_within(row->end_ns, record->end_ns, tolerance_ns);
            assert_within(row->error_ns, record->error_ns, tolerance_ns);
            assert_within(row->children_ns, record->children_ns, 3 * tolerance_ns);
            assert_true(row->start_ns >= row->submit_ns);
        }
        zoe_test_free(capture);
    }
}

/* One batch that fills several chunks. Each span begins a nanosecond after the one before. */
static void write_large_batch(void) {
    static zoe_gpu_span spans[LARGE_BATCH_SPANS];
    zoe_gpu_submit submit;
    zoe_gpu_submit_begin(&submit);
    zoe_site site = zoe_site_named(0, "span", ZOE_STRLEN);
    for (uint64_t i = 0, ticks = (uint64_t)submit.time_ns; i < LARGE_BATCH_SPANS; i++, ticks++) {
        spans[i] = (zoe_gpu_span){ticks, ticks + 1, &submit, site};
    }
    usleep(1000);
    zoe_gpu_spans(create_track("queue"), ZOE_GPU_CPU_CLOCK, spans, LARGE_BATCH_SPANS, 0);
}

static void a_crash_loses_and_duplicates_no_span(void **) {
    static const char *const crash_delays_us[] = {"0", "1000", "2000", "4000", "8000"};
    for (size_t run = 0; run < ZOE_COUNT_OF(crash_delays_us); run++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        zoe_test_output output = ZOE_TEST_RUN("zoe", "record", "--no-inject", "-o", path,
                                              "gpu_rows_test", crash_delays_us[run]);
        assert_int_equal(output.status, 128 + SIGKILL);
        zoe_test_output_free(&output);
        zoe_test_capture *capture = zoe_test_load(path);
        assert_int_equal(capture->spans.count, LARGE_BATCH_SPANS);
        for (size_t i = 1; i < LARGE_BATCH_SPANS; i++) {
            assert_int_equal(capture->spans.items[i].start_ns, capture->spans.items[i - 1].end_ns);
        }
        zoe_test_free(capture);
    }
}

static void count_chunk_of_complete_records(void *chunks, const zoe_encoded_chunk *encoded) {
    assert_int_equal(encoded->directory->events % RECORD_ROWS, 0);
    ++*(int *)chunks;
}

/* A crash between two chunks is rare, but a recorder would then write a split record twice. */
static void no_chunk_ends_inside_a_record(void **) {
    static const zoe_span_row rows[RECORD_ROWS];
    int chunks = 0;
    zoe_encoder *encoder = zoe_encoder_create(1, 0, count_chunk_of_complete_records, &chunks);
    for (uint64_t ticks = 0; ticks < LARGE_BATCH_SPANS / RECORD_ROWS; ticks++) {
        zoe_encoder_add_spans(encoder, zoe_encoder_get_thread(encoder, 1), ticks,
                              (uint64_t[ZOE_SPAN_FIELDS]){0},
                              (zoe_slice){(const uint8_t *)rows, sizeof rows});
    }
    zoe_encoder_destroy(encoder);
    assert_int_equal(chunks, 3);
}

/* The drain may keep up with the producer, so this repeats until the queue has overflowed. */
static void spans_dropped_by_a_full_queue_are_counted(void **) {
    uint64_t lost_count = 0;
    for (int attempt = 0; attempt < 100 && !lost_count; attempt++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        assert_int_equal(zoe_start(&(zoe_options){.queue_mib = 1}), ZOE_OK);
        write_large_batch();
        assert_int_equal(zoe_save_history(path), ZOE_OK);
        zoe_stop();
        zoe_test_capture *capture = zoe_test_load(path);
        lost_count = capture->integrity.lost_events;
        assert_int_equal(capture->spans.count + lost_count, LARGE_BATCH_SPANS);
        zoe_test_free(capture);
    }
    assert_int_not_equal(lost_count, 0);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        write_large_batch();
        usleep((useconds_t)strtoul(argv[1], nullptr, 10));
        raise(SIGKILL);
    }
    setenv("ZOE_CLOCK", "os", 1); /* the last test stops that clock */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_loses_and_duplicates_no_span),
        cmocka_unit_test(no_chunk_ends_inside_a_record),
        cmocka_unit_test(spans_dropped_by_a_full_queue_are_counted),
        cmocka_unit_test(rows_and_records_give_the_same_spans),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
