/* Simulates a crash during a delivery, in an interval too short to hit with a real signal. */
#include "core/drain/queue_reader.h"
#include "core/drain/recovery.h"
#include "core/os/file.h"
#include "tests/support/support.h"

enum {
    LOST_EVENT_COUNT = 7
};

typedef struct recovery_fixture {
    zoe_recovery *recovery;
    bool chunk_arrives;
    zoe_stream_end end;
} recovery_fixture;

static void track_chunk(void *context, const zoe_encoded_chunk *encoded) {
    const recovery_fixture *fixture = context;
    if (fixture->chunk_arrives) {
        zoe_recovery_track_chunk(fixture->recovery, &encoded->chunk);
    }
}

static void discard_chunk([[maybe_unused]] void *context, [[maybe_unused]] const zoe_chunk *chunk) {
}

static bool simulate_crash(void *context) {
    recovery_fixture *fixture = context;
    fixture->end = zoe_recovery_finish(fixture->recovery, discard_chunk, nullptr);
    return true;
}

static bool complete_delivery([[maybe_unused]] void *context) {
    return true;
}

/* Runs `pass_count` passes that each lose LOST_EVENT_COUNT events, and returns the recovered END.
 * With simulate_crash as `deliver`, the crash is in the first delivery, and otherwise after the
 * last. */
static zoe_stream_end recover_stream(bool (*deliver)(void *context), bool chunk_arrives,
                                     int pass_count) {
    zoe_queue queue;
    zoe_queue_reader queue_reader;
    zoe_handle handle = zoe_queue_create(&queue, 1, false);
    zoe_clock_pair start = zoe_read_clock_pair(false);
    recovery_fixture fixture = {
        zoe_recovery_create(handle, 1, &(zoe_process){.start_ns = start.ns}), chunk_arrives};
    assert_non_null(fixture.recovery);
    assert_true(zoe_queue_reader_init(&queue_reader, &queue, true));
    zoe_queue_reader_start(&queue_reader, 1, start,
                           (zoe_chunk_consumer){track_chunk, deliver, nullptr, &fixture});
    for (int i = 0; i < pass_count; i++) {
        queue.header->lost += LOST_EVENT_COUNT;
        zoe_queue_reader_run_pass(&queue_reader, true);
    }
    if (deliver != simulate_crash) {
        simulate_crash(&fixture);
    }
    zoe_recovery_destroy(fixture.recovery);
    zoe_queue_reader_free(&queue_reader);
    zoe_queue_unmap(&queue);
    zoe_os_close(handle);
    return fixture.end;
}

static void losses_count_once_whether_or_not_their_chunk_arrived([[maybe_unused]] void **state) {
    for (int arrives = 0; arrives < 2; arrives++) {
        zoe_stream_end end = recover_stream(simulate_crash, arrives, 1);
        assert_int_equal(end.chunks, 1 + arrives);
        assert_int_equal(end.events, LOST_EVENT_COUNT);
    }
}

static void events_of_chunks_that_never_arrived_are_counted([[maybe_unused]] void **state) {
    for (int pass_count = 1; pass_count <= 3; pass_count++) {
        zoe_stream_end end = recover_stream(complete_delivery, false, pass_count);
        assert_int_equal(end.chunks, pass_count + 1);
        assert_int_equal(end.events, pass_count * LOST_EVENT_COUNT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losses_count_once_whether_or_not_their_chunk_arrived),
        cmocka_unit_test(events_of_chunks_that_never_arrived_are_counted),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
