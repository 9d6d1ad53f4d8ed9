/* zoe record --connect, on loopback: waiting, unreliable networks and invalid peers. */
#include <string.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "tests/tool/record/job.h"
#include "tool/record/attachment.h"

#define CONNECT(path, address) JOB("zoe", "record", "-o", path, "--connect", address)

static zoe_address resolve_address(const char *text) {
    zoe_address address;
    assert_null(zoe_os_resolve(text, &address));
    return address;
}

static zoe_handle open_listener(const char *text) {
    zoe_address address = resolve_address(text);
    zoe_handle listener = zoe_os_listen_tcp(&address);
    assert_true(zoe_is_valid_handle(listener));
    return listener;
}

static void wait_until_readable(zoe_handle handle) {
    zoe_poll_entry poll_entry = {.handle = handle};
    zoe_os_poll(&poll_entry, 1, 120 * ZOE_NS_PER_S);
    assert_true(poll_entry.readable);
}

static zoe_handle accept_connection(zoe_handle listener) {
    wait_until_readable(listener);
    return zoe_os_accept(listener);
}

/* Forwards one read of at most `limit` bytes, and returns its size. */
static size_t relay_bytes(zoe_handle from, zoe_handle to, size_t limit) {
    uint8_t bytes[4096];
    wait_until_readable(from);
    ptrdiff_t size = zoe_os_receive(from, bytes, ZOE_MIN(limit, sizeof bytes), nullptr);
    if (size > 0) {
        zoe_os_write(to, (zoe_slice){bytes, (size_t)size});
    }
    return size > 0 ? (size_t)size : 0;
}

/* Proxies one connection, and drops it after `limit` bytes. */
static void proxy_connection(zoe_handle listener, const char *program, size_t limit, int pause_ms) {
    zoe_address address = resolve_address(program);
    zoe_handle reader = accept_connection(listener);
    zoe_handle source = zoe_os_connect_tcp(&address, 60 * ZOE_NS_PER_S);
    assert_true(zoe_is_valid_handle(source));
    relay_bytes(reader, source, SIZE_MAX);
    for (size_t size; limit > 0 && (size = relay_bytes(source, reader, limit)); limit -= size) {
        job_sleep_ms(pause_ms);
    }
    zoe_os_close(source);
    zoe_os_close(reader);
}

static void waits_for_the_program(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe"), *address = reserve_address();
    job zoe = CONNECT(path, address);
    job_wait_for_stderr(&zoe, "waiting for");
    job program = JOB(format_variable("ZOE_LISTEN", address), TARGET_PROGRAM, "zones=3", "reader",
                      "zones=40");
    job_expect_status(&program, 0);
    job_expect_status(&zoe, 0);
    assert_capture_complete(read_capture_totals(path).integrity);
    assert_int_equal(read_capture_totals(path).zones, 43);
}

static void a_dropped_connection_is_resumed_without_loss(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    const char *address = reserve_address(), *proxy = reserve_address();
    job program = JOB(format_variable("ZOE_LISTEN", address), TARGET_PROGRAM, "zones=1", "print",
                      "loop=50", "reader");
    job_read_line(&program);
    zoe_handle listener = open_listener(proxy);
    job zoe = CONNECT(path, proxy);
    uint64_t seed = 5;
    for (int i = 0; i < 6; i++) {
        proxy_connection(listener, address, 1 + zoe_test_generate_random(&seed, 6000), 1);
    }
    /* The program must detect the last disconnect first, or its `reader` step would accept that
     * connection. */
    job_sleep_ms(500);
    job_resume_step(&program);
    long zones = job_read_number(&program);
    proxy_connection(listener, address, SIZE_MAX, 0);
    zoe_os_close(listener);
    job_expect_status(&program, 0);
    job_expect_status(&zoe, 0);
    assert_capture_complete(read_capture_totals(path).integrity);
    assert_int_equal(read_capture_totals(path).zones, zones + 1);
}

static void wait_for_streamed_mib(const char *address, size_t mib) {
    zoe_attachment attachment;
    zoe_attachment_open(&attachment, address, nullptr, ZOE_ROLE_VIEWER);
    zoe_chunk chunk;
    for (size_t received_bytes = 0; received_bytes < mib << 20;
         received_bytes += chunk.bytes.size) {
        assert_int_equal(zoe_attachment_read_next(&attachment, 120 * ZOE_NS_PER_S, &chunk),
                         ZOE_ATTACH_CHUNK);
    }
    zoe_attachment_close(&attachment);
}

static void expect_marked_gaps(const char *path, uint64_t zones) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    assert_non_null(capture);
    const zoe_capture_stream *stream = find_program_stream(capture);
    assert_true(stream->ended);
    uint64_t skipped = 0, gap_events = 0;
    for (size_t i = 0; i < stream->gaps.count; i++) {
        const zoe_gap *gap = &stream->gaps.items[i];
        assert_true(gap->from_ns <= gap->until_ns);
        skipped += gap->kind == ZOE_GAP_SKIPPED ? gap->events : 0;
        gap_events += gap->events;
    }
    assert_true(skipped > 0);
    assert_int_equal(stream->events + gap_events, stream->end.events);
    /* The profiler adds records of its own, so the zones give only a lower bound. */
    assert_true(stream->events + stream->lost_events >= 2 * zones);
    zoe_capture_close(capture);
}

/* The program finishes its zones while the proxy forwards nothing, which shows that it does not
 * block. */
static void a_slow_proxy_that_drops_connections_leaves_marked_gaps(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    const char *address = reserve_address(), *proxy = reserve_address();
    job program =
        JOB(format_variable("ZOE_LISTEN", address), "ZOE_HISTORY_MIB=1", TARGET_PROGRAM, "zones=1",
            "flush", "print", "reader", "loop=20000", "flush", "print", "reader");
    job_read_line(&program);
    zoe_handle listener = open_listener(proxy);
    job zoe = JOB("zoe", "record", "-o", path, "--connect", proxy, "--timeout", "2min");
    for (int i = 0; i < 3; i++) {
        proxy_connection(listener, address, 100000, 10);
    }
    /* After several times the history's size, the recorder's resume position has been evicted. */
    wait_for_streamed_mib(address, 3);
    job_resume_step(&program);
    uint64_t zones = (uint64_t)job_read_number(&program);
    job_read_line(&program);
    proxy_connection(listener, address, SIZE_MAX, 0);
    zoe_os_close(listener);
    job_expect_status(&program, 0);
    job_expect_status(&zoe, 0);
    zoe_assert_contains(zoe.errors, "events were lost");
    expect_marked_gaps(path, zones);
}

static void a_stalled_reader_does_not_block_the_program(void **state) {
    (void)state;
    if (is_sanitized()) {
        skip();
    }
    const char *path = zoe_test_make_unique_path(".zoe"), *address = reserve_address();
    job program = JOB(format_variable("ZOE_LISTEN", address), "ZOE_HISTORY_MIB=1", TARGET_PROGRAM,
                      "zones=1", "reader", "loop=100000", "flush", "print", "wait");
    job zoe = CONNECT(path, address);
    WAIT_UNTIL(read_capture_totals(path).zones > 0);
    kill(zoe.pid, SIGSTOP);
    /* A second reader receives far more than the socket buffers can hold. */
    wait_for_streamed_mib(address, 16);
    job_resume_step(&program);
    uint64_t zones = (uint64_t)job_read_number(&program);
    job_read_line(&program);
    assert_in_range(read_process_status(program.pid, "VmHWM:"), 0, 32 * 1024);
    kill(zoe.pid, SIGCONT);
    WAIT_UNTIL(read_capture_totals(path).events + read_capture_totals(path).integrity.lost_events >=
               2 * zones);
    job_expect_status(&program, 0);
    job_expect_status(&zoe, 0);
    expect_marked_gaps(path, zones);
}

static void a_wrong_token_is_rejected_and_the_output_file_is_unchanged(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe"), *address = reserve_address();
    zoe_test_write_file(path, "old", 3);
    job program =
        JOB(format_variable("ZOE_LISTEN", address), "ZOE_TOKEN=right", TARGET_PROGRAM, "reader");
    job zoe = JOB("zoe", "record", "-fo", path, "--connect", address, "--token", "wrong");
    job_expect_status(&zoe, 2);
    zoe_assert_contains(zoe.errors, "token is wrong");
    zoe_assert_contains(zoe.errors, "ZOE_TOKEN");
    char text[8];
    zoe_os_read_text(path, text, sizeof text);
    assert_string_equal(text, "old");
    zoe = JOB("ZOE_TOKEN=right", "zoe", "record", "-fo", path, "--connect", address);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);
    assert_capture_complete(read_capture_totals(path).integrity);
}

static void a_port_in_use_is_reported_and_recording_continues(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe"), *address = reserve_address();
    zoe_handle listener = open_listener(address);
    job zoe = JOB(format_variable("ZOE_LISTEN", address), "zoe", "record", "-o", path,
                  TARGET_PROGRAM, "zones=2");
    job_expect_status(&zoe, 0);
    zoe_os_close(listener);
    zoe_assert_contains(zoe.errors, "already in use");
    zoe_assert_contains(zoe.errors, "ZOE_LISTEN");
    assert_int_equal(read_capture_totals(path).zones, 2);
}

/* Simulates a program that sends `response` and then closes the connection. */
static job record_from_fake(const char *path, zoe_slice response, int status) {
    const char *address = reserve_address();
    zoe_handle listener = open_listener(address);
    job zoe = JOB("zoe", "record", "-o", path, "--connect", address, "--timeout", "1");
    zoe_handle reader = accept_connection(listener);
    relay_bytes(reader, ZOE_NO_HANDLE, SIZE_MAX);
    assert_true(zoe_os_write(reader, response));
    zoe_os_close(listener);
    zoe_os_close(reader);
    job_expect_status(&zoe, status);
    return zoe;
}

static void reports_a_peer_that_sends_nothing_or_uses_another_protocol(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe =
        record_from_fake(path, zoe_slice_from_text("HTTP/1.1 400 Bad Request\r\n", SIZE_MAX), 2);
    zoe_assert_contains(zoe.errors, "not a program that uses Zoetrope");
    zoe = record_from_fake(path, zoe_slice_from_text(nullptr, 0), 2);
    zoe_assert_contains(zoe.errors, "nothing was recorded");
    zoe_assert_contains(zoe.errors, "ZOE_LISTEN");
    assert_int_not_equal(access(path, F_OK), 0);
}

static void set_version(uint8_t header[ZOE_CHUNK_HEADER_SIZE], uint16_t version) {
    zoe_store_le(header + 4, version, 2);
    uint32_t check = 2166136261u;
    for (int i = 0; i < 28; i++) {
        check = (check ^ header[i]) * 16777619u;
    }
    zoe_store_le(header + 28, check, 4);
}

static void skips_unknown_chunks_and_reports_a_version_mismatch(void **state) {
    (void)state;
    zoe_codec codec = {0};
    zoe_buffer bytes = {0};
    zoe_process_write(&codec, &bytes, 7, &(zoe_process){.pid = 1, .program = "fake"});
    zoe_chunk_write_scratch(&codec, &bytes, (zoe_chunk_header){.type = 999, .stream = 7});
    size_t before_end = bytes.count;
    zoe_end_write(&codec, &bytes, 7, &(zoe_stream_end){0});
    const char *path = zoe_test_make_unique_path(".zoe");
    record_from_fake(path, zoe_buffer_to_slice(&bytes), 0);
    assert_capture_complete(read_capture_totals(path).integrity);

    path = zoe_test_make_unique_path(".zoe");
    job zoe = record_from_fake(path, (zoe_slice){bytes.items, before_end + 9}, 0);
    zoe_assert_contains(zoe.errors, "incomplete");
    assert_int_equal(read_capture_totals(path).streams, 1);
    assert_false(read_capture_totals(path).integrity.complete);

    set_version(bytes.items, 77);
    zoe = record_from_fake(zoe_test_make_unique_path(".zoe"), zoe_buffer_to_slice(&bytes), 2);
    zoe_assert_contains(zoe.errors, "version 77");
    zoe_assert_contains(zoe.errors, "version 1;");
    zoe_array_free(&bytes);
    zoe_codec_free(&codec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_for_the_program),
        cmocka_unit_test(a_dropped_connection_is_resumed_without_loss),
        cmocka_unit_test(a_slow_proxy_that_drops_connections_leaves_marked_gaps),
        cmocka_unit_test(a_stalled_reader_does_not_block_the_program),
        cmocka_unit_test(a_wrong_token_is_rejected_and_the_output_file_is_unchanged),
        cmocka_unit_test(a_port_in_use_is_reported_and_recording_continues),
        cmocka_unit_test(reports_a_peer_that_sends_nothing_or_uses_another_protocol),
        cmocka_unit_test(skips_unknown_chunks_and_reports_a_version_mismatch),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
