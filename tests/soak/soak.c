/* soak MINUTES: a long run in which readers come, stall and die.
 *
 * The game writes its own file, which must hold exactly what it emitted. Every other capture must
 * hold or count each event of that stream, and neither the game nor its recorder may grow. */
#include <glob.h>
#include <inttypes.h>
#include <libgen.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/directory.h"
#include "core/os/file.h"
#include "tests/tool/record/job.h"
#include "tool/analysis/scan/annotations.h"
#include "tool/analysis/zones/profile.h"

#define READERS 6
#define TOLERANCE_KIB 2048
#define RECENT_ROUNDS 6
/* Longer than the game waits for a recorder. */
#define STALL_MS 4000

typedef enum reader_behavior {
    LEAVES,
    STALLS,
    DIES,
    STALLS_AND_DIES,
    FATES
} reader_behavior;

typedef struct footprint {
    uint64_t memory_kib;
    uint64_t descriptors;
} footprint;

typedef struct usage_history {
    const char *name;
    pid_t pid;
    footprint bound;
    uint64_t recent_kib[RECENT_ROUNDS];
} usage_history;

static double minutes = 30;
static uint64_t seed = 9;
static const char *address;
static pid_t game;
static job recorder;
static uint64_t lost_by_readers;

/* The profiler's threads have a descriptor table of their own. */
static footprint read_footprint(pid_t pid) {
    footprint found = {read_process_status(pid, "RssAnon:") +
                       read_process_status(pid, "RssShmem:")};
    char pattern[48];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/comm", pid);
    glob_t threads = {0};
    glob(pattern, 0, nullptr, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char name[32], path[64];
        zoe_os_read_text(threads.gl_pathv[i], name, sizeof name);
        if (i == 0 || strcmp(name, "zoe:drain\n") == 0) {
            snprintf(path, sizeof path, "%s/fd", dirname(threads.gl_pathv[i]));
            zoe_ids descriptors = zoe_os_list_ids(path);
            found.descriptors += descriptors.count;
            zoe_array_free(&descriptors);
        }
    }
    globfree(&threads);
    return found;
}

static void list_descriptors(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    zoe_test_output listing = ZOE_TEST_RUN("ls", "-l", path);
    printf("\n%s", listing.out);
    zoe_test_output_free(&listing);
}

/* Either process opens a file of /proc now and then, so this takes the least of a few looks. On a
 * busy machine such a read can be slow, but unlike a leak it ends. */
static footprint read_idle_footprint(pid_t pid, uint64_t expected_descriptors) {
    footprint minimum = read_footprint(pid);
    for (int attempt = 0; attempt < (minimum.descriptors > expected_descriptors ? 200 : 10);
         attempt++) {
        if (attempt == 10) {
            list_descriptors(pid);
        }
        job_sleep_ms(30);
        minimum.descriptors = ZOE_MIN(minimum.descriptors, read_footprint(pid).descriptors);
    }
    return minimum;
}

static zoe_capture *open_capture(const char *path) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!capture) {
        fail_msg("%s", error);
    }
    return capture;
}

/* Returns the events of the stream up to the capture's end, each of which it holds or counts. */
static uint64_t expect_accounted(const char *path, uint64_t *lost) {
    zoe_capture *capture = open_capture(path);
    const zoe_capture_stream *stream = find_program_stream(capture);
    uint64_t events = stream->events;
    for (size_t i = 0; i < stream->gaps.count; i++) {
        events += stream->gaps.items[i].events;
    }
    assert_true(stream->ended);
    assert_int_equal(events, stream->end.events);
    *lost += stream->lost_events;
    zoe_capture_close(capture);
    return events;
}

static void run_round(bool stalls_recorder) {
    job readers[READERS];
    reader_behavior fates[READERS];
    char paths[READERS][16];
    for (size_t i = 0; i < READERS; i++) {
        snprintf(paths[i], sizeof paths[i], "reader%zu.zoe", i);
        unlink(paths[i]);
        fates[i] = (reader_behavior)zoe_test_generate_random(&seed, FATES);
        readers[i] = i % 2 ? JOB("zoe", "record", "-o", paths[i], "--connect", address)
                           : JOB("zoe", "record", "-o", paths[i], "--pid", format_pid(game));
        WAIT_UNTIL(read_capture_totals(paths[i]).events > 0);
        if (fates[i] == STALLS || fates[i] == STALLS_AND_DIES) {
            kill(readers[i].pid, SIGSTOP);
        }
    }
    if (stalls_recorder) {
        kill(recorder.pid, SIGSTOP);
    }
    job_resume_step(&recorder);
    job_sleep_ms(STALL_MS);
    kill(recorder.pid, SIGCONT);
    for (size_t i = 0; i < READERS; i++) {
        kill(readers[i].pid, fates[i] >= DIES ? SIGKILL : SIGCONT);
    }
    job_sleep_ms(1000);
    for (size_t i = 0; i < READERS; i++) {
        kill(readers[i].pid, SIGINT);
        job_expect_status(&readers[i], fates[i] >= DIES ? 128 + SIGKILL : 0);
        if (fates[i] >= DIES) {
            zoe_capture_close(open_capture(paths[i]));
        } else {
            expect_accounted(paths[i], &lost_by_readers);
        }
    }
}

/* The first quarter of the run sets the bounds for the rest. The heap swells after a burst and
 * shrinks again, so it is the least of the recent rounds that counts. */
static void expect_no_growth(usage_history *process, unsigned round, bool is_early) {
    footprint now =
        read_idle_footprint(process->pid, is_early ? UINT64_MAX : process->bound.descriptors);
    footprint *bound = &process->bound;
    printf("  %s %" PRIu64 " KiB, %" PRIu64 " descriptors", process->name, now.memory_kib,
           now.descriptors);
    process->recent_kib[round % RECENT_ROUNDS] = now.memory_kib;
    for (size_t i = 0; i < RECENT_ROUNDS; i++) {
        now.memory_kib = ZOE_MIN(now.memory_kib, process->recent_kib[i]);
    }
    if (is_early) {
        bound->memory_kib = ZOE_MAX(bound->memory_kib, now.memory_kib + TOLERANCE_KIB);
        bound->descriptors = ZOE_MAX(bound->descriptors, now.descriptors);
    }
    assert_in_range(now.memory_kib, 0, bound->memory_kib);
    assert_in_range(now.descriptors, 0, bound->descriptors);
}

static void expect_emitted(const char *path, uint64_t zones, uint64_t messages) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = open_capture(path);
    zoe_scope scope;
    zoe_profile profile;
    zoe_annotations annotations;
    assert_true(zoe_resolve_selection(capture, &(zoe_selection){.name = "work *"}, &scope, error));
    assert_true(zoe_analyze_zones(&scope, ZOE_PROFILE_NO_HISTOGRAMS, &profile));
    assert_true(zoe_analyze_annotations(&scope, &annotations));
    assert_capture_complete(zoe_capture_get_integrity(capture));
    uint64_t recorded = 0;
    for (size_t i = 0; i < profile.rows.count; i++) {
        recorded += profile.rows.items[i].totals.count;
    }
    assert_int_equal(recorded, zones);
    assert_int_equal(annotations.message_counts[1], messages);
    assert_int_equal(annotations.diagnostics.count, 0);
    zoe_annotations_free(&annotations);
    zoe_profile_free(&profile);
    zoe_capture_close(capture);
}

static void memory_stays_bounded_and_no_event_is_lost(void **state) {
    (void)state;
    address = reserve_address();
    recorder =
        JOB(format_variable("ZOE_LISTEN", address), "ZOE_HISTORY_MIB=1", "ZOE_QUEUE_MIB=2", "zoe",
            "record", "-o", "recorder.zoe", "--", "env", "ZOE_OUTPUT=own.zoe", "soak_game");
    game = (pid_t)job_read_number(&recorder);
    usage_history watches[] = {{"game", game}, {"recorder", recorder.pid}};
    int64_t start_ns = zoe_os_get_time_ns();
    double passed = 0;
    for (unsigned round = 0; passed < minutes; round++) {
        bool is_early = round < 2 * RECENT_ROUNDS || passed < minutes / 4;
        run_round(round % 3 == 1);
        passed = (double)(zoe_os_get_time_ns() - start_ns) / 60e9;
        printf("%5.1f min", passed);
        expect_no_growth(&watches[0], round, is_early);
        expect_no_growth(&watches[1], round, is_early);
        printf("\n");
        fflush(stdout);
    }
    close(recorder.input);
    recorder.input = -1;
    uint64_t zones = (uint64_t)job_read_number(&recorder),
             messages = (uint64_t)job_read_number(&recorder);
    assert_int_equal(job_wait(&recorder), 0);
    expect_emitted("own.zoe", zones, messages);
    uint64_t lost = 0, events = expect_accounted("own.zoe", &lost);
    assert_int_equal(expect_accounted("recorder.zoe", &lost), events);
    printf("%" PRIu64 " zones in %" PRIu64 " events; the recorder lost and counted %" PRIu64
           ", and the readers %" PRIu64 "\n",
           zones, events, lost, lost_by_readers);
}

int main(int count, char **arguments) {
    minutes = count > 1 ? strtod(arguments[1], nullptr) : minutes;
    if (!(minutes > 0)) {
        fprintf(stderr, "Give the length of the soak in minutes, such as 30.\n");
        return 2;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(memory_stays_bounded_and_no_event_is_lost)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
