/* Exact counts under load, with the smallest queue so that threads have to wait for it. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/core/client/helpers.h"

enum {
    BUSY_THREADS = 12,
    BUSY_ZONES = 60000,
    SHORT_THREADS = 10000,
    IDLE_THREADS = 2000,
    LONG_TEXTS = 60,
    CHILDREN = 8,
};

static void write_zones(size_t count) {
    for (size_t i = 0; i < count; i++) {
        ZOE_ZONE("work");
    }
}

static void write_continuously([[maybe_unused]] size_t thread_index) {
    ZOE_ZONE("thread");
    for (int batch = 0; batch < 100; batch++) {
        write_zones(BUSY_ZONES / 100);
        ZOE_PLOT("batch", batch);
    }
}

static void oversubscribe_cores([[maybe_unused]] void *unused) {
    run_threads(BUSY_THREADS, write_continuously);
}

static void oversubscribed_threads_lose_no_events([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(oversubscribe_cores, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "thread"), BUSY_THREADS);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_PLOT_INT), BUSY_THREADS * 100);
    size_t counts[BUSY_THREADS + 1] = {0};
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        counts[zone->thread] += !strcmp(zone->name, "work") && !strcmp(zone->parent, "thread");
    }
    for (size_t thread = 1; thread <= BUSY_THREADS; thread++) {
        assert_int_equal(counts[thread], BUSY_ZONES);
    }
    zoe_test_free(capture);
}

static void write_three_zones([[maybe_unused]] size_t thread_index) {
    write_zones(3);
}

static void start_short_threads([[maybe_unused]] void *unused) {
    for (int batch = 0; batch < SHORT_THREADS / 10; batch++) {
        run_threads(10, write_three_zones);
    }
}

static void short_lived_threads_lose_no_events([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(start_short_threads, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 3 * SHORT_THREADS);
    assert_non_null(zoe_capture_find_thread(capture->reader->streams.items, SHORT_THREADS));
    zoe_test_free(capture);
}

static pthread_barrier_t barrier;

static void run_idle_or_busy_thread(size_t thread_index) {
    ZOE_ZONE("thread");
    pthread_barrier_wait(&barrier);
    write_zones(thread_index == 0 ? 5 * BUSY_ZONES : 0);
    pthread_barrier_wait(&barrier);
}

static void start_idle_threads([[maybe_unused]] void *unused) {
    pthread_barrier_init(&barrier, nullptr, IDLE_THREADS + 1);
    run_threads(IDLE_THREADS + 1, run_idle_or_busy_thread);
}

static void idle_threads_do_not_exhaust_the_queue([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(start_idle_threads, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "thread"), IDLE_THREADS + 1);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 5 * BUSY_ZONES);
    zoe_test_free(capture);
}

static void write_long_texts(size_t thread_index) {
    uint64_t random = thread_index;
    char *text = malloc(ZOE_MAX_TEXT);
    for (int i = 0; i < LONG_TEXTS; i++) {
        size_t size = 1 + zoe_test_generate_random(&random, i % 2 ? ZOE_MAX_TEXT : 9000);
        ZOE_ZONE("work");
        zoe_zone_text(memset(text, 'a' + (int)(size % 26), size), size);
    }
    free(text);
}

static void start_text_writers([[maybe_unused]] void *unused) {
    run_threads(BUSY_THREADS, write_long_texts);
}

static void texts_that_span_blocks_are_intact([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(start_text_writers, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_ZONE_TEXT),
                     BUSY_THREADS * LONG_TEXTS);
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (record->type == ZOE_RECORD_ZONE_TEXT) {
            char letter[] = {(char)('a' + record->text_size % 26), 0};
            assert_int_equal(strspn(record->text, letter), record->text_size);
            assert_string_equal(record->zone, "work");
        }
    }
    zoe_test_free(capture);
}

/* ThreadSanitizer would confuse a new thread on an inherited stack with the parent's thread. */
static void avoid_inherited_stacks(void) {
    pthread_attr_t large_stack;
    pthread_attr_init(&large_stack);
    pthread_attr_setstacksize(&large_stack, 64 << 20);
    pthread_setattr_default_np(&large_stack);
    pthread_attr_destroy(&large_stack);
}

static atomic_int writers_done;

static void fork_or_write(size_t thread_index) {
    ZOE_ZONE("before the fork");
    write_zones(thread_index ? BUSY_ZONES : 0);
    writers_done += thread_index > 0;
    for (int i = 0; thread_index == 0 && i < CHILDREN; i++) {
        /* AddressSanitizer's allocator stays locked in the child if the drain was inside it. */
        if (zoe_test_has_sanitizer("address")) {
            while (writers_done < 2) {
                sleep_ms(1);
            }
            sleep_ms(20);
            zoe_flush();
            sleep_ms(1);
        }
        pid_t child = fork();
        if (child == 0) {
            avoid_inherited_stacks();
            ZOE_END();
            write_zones(100);
            zoe_stop();
            _exit(0);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

static void fork_while_threads_record(void) {
    setenv("ZOE_OUTPUT", "forked.zoe", true);
    run_threads(3, fork_or_write);
}

static void each_forked_child_writes_a_separate_capture([[maybe_unused]] void **state) {
    if (getenv("TEST_EMULATED")) {
        skip(); /* qemu aborts when the child of a process with threads starts one */
    }
    assert_string_equal(run_child(fork_while_threads_record), "");
    zoe_test_capture *parent = zoe_test_load("forked.zoe");
    expect_clean(parent);
    assert_int_equal(zoe_test_count_zones(parent, "work"), 2 * BUSY_ZONES);
    zoe_test_free(parent);
    char **paths;
    assert_int_equal(find_files("forked.*.zoe", &paths), CHILDREN);
    for (size_t i = 0; i < CHILDREN; i++) {
        zoe_test_capture *child = zoe_test_load(paths[i]);
        expect_clean(child);
        assert_int_equal(child->zones.count, 100);
        assert_int_equal(zoe_test_count_zones(child, "work"), 100);
        zoe_test_free(child);
    }
}

static atomic_int interruptions;

static void handle_signal([[maybe_unused]] int signal_number) {
    ZOE_ZONE("handler");
    interruptions++;
}

static void write_while_interrupted([[maybe_unused]] void *unused) {
    handle_signal(0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_signal}, nullptr);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, nullptr);
    write_zones((size_t)10 * BUSY_ZONES);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, nullptr);
    ZOE_PLOT("interruptions", interruptions);
}

static void signal_handler_events_are_recorded_or_counted_as_lost([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(write_while_interrupted, nullptr);
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 10 * BUSY_ZONES);
    assert_int_equal(
        2 * zoe_test_count_zones(capture, "handler") + capture->integrity.lost_events,
        2 * zoe_test_get_record(capture, ZOE_RECORD_PLOT_INT, 0)->fields[ZOE_PLOT_VALUE]);
    zoe_test_free(capture);
}

static atomic_bool is_finished;

static void restart_or_write(size_t thread_index) {
    for (int round = 0; thread_index == 0 && round < 20; round++) {
        assert_int_equal(zoe_start(&(zoe_options){.output = "restarts.zoe"}), ZOE_OK);
        zoe_pause();
        zoe_resume();
        sleep_ms(round % 3);
        zoe_stop();
    }
    for (is_finished |= thread_index == 0; !is_finished; sched_yield()) {
        ZOE_ZONE("outer");
        write_zones(20);
    }
}

static void restart_while_threads_record(void) {
    setenv("ZOE_MANUAL", "1", true);
    run_threads(3, restart_or_write);
}

static void restarts_with_busy_threads_write_valid_captures([[maybe_unused]] void **state) {
    run_child(restart_while_threads_record);
    char **paths;
    assert_int_equal(find_files("restarts*.zoe", &paths), 20);
    for (size_t i = 0; i < 20; i++) {
        zoe_test_capture *capture = zoe_test_load(paths[i]);
        expect_clean(capture);
        for (size_t z = 0; z < capture->zones.count; z++) {
            const zoe_test_zone *zone = &capture->zones.items[z];
            assert_true(strcmp(zone->name, "outer") != 0 || zone->depth == 0);
        }
        zoe_test_free(capture);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(oversubscribed_threads_lose_no_events),
        cmocka_unit_test(short_lived_threads_lose_no_events),
        cmocka_unit_test(idle_threads_do_not_exhaust_the_queue),
        cmocka_unit_test(texts_that_span_blocks_are_intact),
        cmocka_unit_test(each_forked_child_writes_a_separate_capture),
        cmocka_unit_test(signal_handler_events_are_recorded_or_counted_as_lost),
        cmocka_unit_test(restarts_with_busy_threads_write_valid_captures),
    };
    setenv("ZOE_QUEUE_MIB", "1", true);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
