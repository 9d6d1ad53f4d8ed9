/* Makes each allocation, file call, socket call and thread creation of a run fail in turn: once,
 * and then from that call on. The host must exit with 0, and every missing zone must be counted or
 * reported. The argument is the destination of the events: "file", "recorder" or "reader". */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "tests/faults/host.h"
#include "tests/tool/record/job.h"
#include "tool/cli/error.h"

#define CAPTURE "fault.zoe"

static constexpr size_t THREAD_COUNT = 2;
static constexpr size_t ZONE_COUNT = THREAD_COUNT * HOST_FRAMES * HOST_ZONES;

typedef struct fault_kind {
    const char *name;
    long min_call_count;
    int errors[2]; /* the errno values that its failures can cause */
} fault_kind;

typedef enum capture_state {
    CAPTURE_MISSING,
    CAPTURE_INCOMPLETE,
    CAPTURE_LOSSY, /* complete, and every missing zone is counted as lost */
    CAPTURE_LOSSLESS,
    CAPTURE_MISCOUNTED,
} capture_state;

static const char *const state_names[] = {"missing", "incomplete", "lossy", "lossless",
                                          "miscounted"};

typedef struct run_result {
    zoe_test_output host; /* with the destination "recorder", that of `zoe record` */
    job reader;
    int reader_status;
    capture_state capture;
} run_result;

static const char *destination;

static bool is_destination(const char *name) {
    return strcmp(destination, name) == 0;
}

static capture_state classify_capture(void) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *opened = zoe_capture_open(CAPTURE, ZOE_CAPTURE_STATIC, error);
    if (!opened) {
        return CAPTURE_MISSING;
    }
    zoe_capture_close(opened);
    zoe_test_capture *capture = zoe_test_load(CAPTURE);
    zoe_capture_integrity integrity = capture->integrity;
    size_t zone_count = zoe_test_count_zones(capture, "work"), gap_count = 0;
    for (size_t i = 0; i < capture->reader->streams.count; i++) {
        gap_count += capture->reader->streams.items[i].gaps.count;
    }
    zoe_test_free(capture);
    assert_in_range(zone_count, 0, ZONE_COUNT);
    assert_int_equal(integrity.damaged_chunks, 0);
    if (!integrity.complete) {
        return CAPTURE_INCOMPLETE;
    }
    if (integrity.lost_events == 0) {
        return zone_count == ZONE_COUNT ? CAPTURE_LOSSLESS : CAPTURE_MISCOUNTED;
    }
    /* A missing zone is two lost events, or one if it crosses either boundary of a gap. */
    size_t max_crossing_count = 2 * THREAD_COUNT * gap_count;
    return integrity.lost_events + max_crossing_count >= 2 * (ZONE_COUNT - zone_count)
               ? CAPTURE_LOSSY
               : CAPTURE_MISCOUNTED;
}

static run_result run_host(const char *kind, long first_call, long last_call) {
    char first[24], last[24];
    snprintf(first, sizeof first, "%ld", first_call);
    snprintf(last, sizeof last, "%ld", last_call);
    const char *mode = last_call > first_call && first_call % 4 == 0 ? "flood" : "default";
    unlink(CAPTURE);
    unlink("history.zoe");
    run_result result = {0};
    if (is_destination("file")) {
        result.host = ZOE_TEST_RUN("ZOE_QUEUE_MIB=1", format_variable("ZOE_OUTPUT", CAPTURE),
                                   "faults_host", kind, first, last, mode);
    } else if (is_destination("recorder")) {
        result.host =
            ZOE_TEST_RUN("ZOE_QUEUE_MIB=1", "zoe", "record", "-q", "--no-inject", "--no-counters",
                         "-o", CAPTURE, "faults_host", kind, first, last, mode);
    } else {
        static const char *address;
        address = address ? address : reserve_address();
        result.reader =
            JOB("zoe", "record", "-q", "-o", CAPTURE, "--connect", address, "--timeout", "0.3");
        result.host = ZOE_TEST_RUN(format_variable("ZOE_LISTEN", address), "faults_host", kind,
                                   first, last, "reader");
        result.reader_status = job_finish(&result.reader);
    }
    result.capture = classify_capture();
    return result;
}

/* Whether `log` contains `prefix`, followed by the description of one of the errors of `kind`. */
static bool has_error_message(const char *log, const char *prefix, const fault_kind *kind) {
    for (size_t i = 0; i < ZOE_COUNT_OF(kind->errors); i++) {
        char message[256];
        snprintf(message, sizeof message, "%s%s", prefix, strerror(kind->errors[i]));
        if (strstr(log, message)) {
            return true;
        }
    }
    return false;
}

/* Whether the exit status and the messages are those that the capture's state calls for. */
static bool is_reported_correctly(const run_result *result, const fault_kind *kind) {
    bool is_missing = result->capture == CAPTURE_MISSING;
    const char *log = is_destination("reader") ? result->reader.errors : result->host.err;
    if (result->host.status != 0 ||
        result->reader_status != (is_missing && is_destination("reader") ? ZOE_EXIT_ERROR : 0)) {
        return false;
    }
    switch (result->capture) {
    case CAPTURE_MISSING:
        return is_destination("reader")
                   ? strstr(log, "zoe: nothing was recorded from 127.0.0.1:") ||
                         (strcmp(kind->name, "memory") == 0 &&
                          strstr(log, "rejected the connection: the program is out of memory"))
               : is_destination("recorder")
                   ? strstr(log, "zoe: faults_host sent no events") != nullptr
                   : has_error_message(log, "zoe: cannot start: ", kind) ||
                         has_error_message(log, CAPTURE ": ", kind);
    case CAPTURE_INCOMPLETE:
        return is_destination("reader")     ? strstr(log, "so the capture is incomplete") != nullptr
               : is_destination("recorder") ? strstr(log, "the rest of its run is missing") ||
                                                  strstr(log, "is missing from the capture")
                                            : has_error_message(log, CAPTURE ": ", kind);
    case CAPTURE_LOSSY:
        return strcmp(kind->name, "memory") == 0;
    case CAPTURE_LOSSLESS:
        return !is_destination("reader") || !*log;
    default:
        return false;
    }
}

/* Returns false if the host makes fewer than `first_call` calls, so that none fails. */
static bool check_failing_calls(const fault_kind *kind, long first_call, long last_call) {
    run_result result = run_host(kind->name, first_call, last_call);
    bool was_injected = strcmp(result.host.out, "none\n") != 0;
    /* Even without a fault, a TCP reader can time out before a slow host starts to listen. */
    bool must_be_lossless = !was_injected && !is_destination("reader");
    if (!*result.host.out || !is_reported_correctly(&result, kind) ||
        (must_be_lossless && (result.capture != CAPTURE_LOSSLESS || *result.host.err))) {
        fail_msg("%s calls %ld to %ld failed: the capture is %s, the host's status is %d and the "
                 "reader's is %d\n%s%s%s",
                 kind->name, first_call, last_call, state_names[result.capture], result.host.status,
                 result.reader_status, result.host.out, result.host.err, result.reader.errors);
    }
    zoe_test_output_free(&result.host);
    return was_injected;
}

static void fail_each_call(fault_kind kind) {
    /* A sanitized program is slow to start. */
    long step = is_sanitized() && kind.min_call_count > 10 ? 5 : 1, call = 1;
    for (; check_failing_calls(&kind, call, call); call += step) {
        check_failing_calls(&kind, call, LONG_MAX);
    }
    assert_true(call > kind.min_call_count);
}

static void failed_allocations_are_handled([[maybe_unused]] void **state) {
    /* pthread_create returns EAGAIN when its allocation fails. */
    fail_each_call((fault_kind){"memory", 50, {ENOMEM, EAGAIN}});
}

static void failed_file_calls_are_handled([[maybe_unused]] void **state) {
    fail_each_call((fault_kind){"file", 5, {ENOSPC, EMFILE}});
}

static void failed_socket_calls_are_handled([[maybe_unused]] void **state) {
    fail_each_call((fault_kind){"socket", 2, {ENOBUFS, ENOBUFS}});
}

static void failed_thread_creations_are_handled([[maybe_unused]] void **state) {
    fail_each_call((fault_kind){"thread", 1, {EAGAIN, EAGAIN}});
}

int main(int count, char **arguments) {
    destination = count > 1 ? arguments[1] : "file";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failed_allocations_are_handled),
        cmocka_unit_test(failed_file_calls_are_handled),
        cmocka_unit_test(failed_socket_calls_are_handled),
        cmocka_unit_test(failed_thread_creations_are_handled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
