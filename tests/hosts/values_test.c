/* What the capture holds, and what the profiler's threads are like, when the host is unusual. */
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/core/client/helpers.h"
#include "tests/tool/record/job.h"

static const char *own_path;

static const char *find_warning(const zoe_test_capture *capture) {
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (record->type == ZOE_RECORD_MESSAGE && record->fields[0] == ZOE_LEVEL_WARNING) {
            return record->text;
        }
    }
    return "";
}

static zoe_test_capture *record_scenario(const char *name) {
    return zoe_test_record_program((const char *const[]){"instrumented_host", name, nullptr},
                                   nullptr);
}

static void a_raw_childs_events_are_counted_as_lost(void **state) {
    (void)state;
    if (zoe_test_has_sanitizer("")) {
        skip(); /* the leak check at the child's exit needs the parent's threads */
    }
    for (int i = 0; i < 2; i++) {
        zoe_test_capture *capture = record_scenario(i ? "_Fork" : "clone");
        assert_int_equal(capture->zones.count, 16);
        assert_int_equal(capture->integrity.lost_events, 2);
        assert_true(capture->integrity.complete);
        assert_string_equal(capture->zones.items[15].thread_name, "main");
        zoe_assert_contains(find_warning(capture), "_Fork or clone");
        zoe_test_free(capture);
    }
}

static void events_in_handlers_are_recorded_from_the_first(void **state) {
    (void)state;
    if (zoe_test_has_sanitizer("thread")) {
        skip(); /* its runtime calls handlers later, with no signal context on the stack */
    }
    for (int i = 0; i < 6; i++) {
        zoe_test_capture *capture =
            record_scenario(i % 2 ? "first_event_in_handler" : "only_events_in_handler");
        expect_clean(capture);
        assert_int_equal(zoe_test_count_zones(capture, "handler"), 20);
        assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0)->text_size, 2000);
        const zoe_test_zone *first = zoe_test_get_zone(capture, "handler", 0);
        assert_true(zoe_test_get_zone(capture, "handler", 19)->start_ns >
                    first->start_ns + 19 * 400000);
        zoe_test_free(capture);
    }
}

static void *mark_frame(void *unused) {
    ZOE_FRAME();
    return unused;
}

static void start_beside_blocked_signals(void *unused) {
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    mark_frame(unused);
    assert_true(zoe_is_running());
}

static void blocked_signals_are_not_taken_for_a_handler(void **state) {
    (void)state;
    zoe_test_free(zoe_test_record(start_beside_blocked_signals, nullptr));
}

static void ignore_signal(int number) {
    (void)number;
}

/* Its buffer covers the context of a handler that has returned, and leaves it intact. */
__attribute__((noinline)) static void mark_frame_below_buffer(void) {
    char buffer[32768];
    __asm__ volatile("" : : "r"(buffer) : "memory");
    mark_frame(nullptr);
    assert_true(zoe_is_running());
}

static void start_after_handler(void *unused) {
    (void)unused;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_NODEFER},
              nullptr);
    raise(SIGUSR1);
    mark_frame_below_buffer();
}

static void a_handler_that_has_returned_does_not_defer_the_drain(void **state) {
    (void)state;
    zoe_test_free(zoe_test_record(start_after_handler, nullptr));
}

static bool become_real_time(void) {
    return sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){10}) == 0;
}

static void *check_real_time(void *is_allowed) {
    *(bool *)is_allowed = become_real_time();
    return nullptr;
}

static void require_real_time(void) {
    bool is_allowed = false;
    pthread_t thread;
    pthread_create(&thread, nullptr, check_real_time, &is_allowed);
    pthread_join(thread, nullptr);
    if (!is_allowed) {
        skip();
    }
}

static void start_from_real_time_thread(void *unused) {
    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    int nice_value = getpriority(PRIO_PROCESS, 0);
    assert_true(sched_setaffinity(0, sizeof one, &one) == 0 && become_real_time());
    setpriority(PRIO_PROCESS, 0, nice_value + 3);
    mark_frame(unused);
    assert_int_equal(zoe_flush(), ZOE_OK);
    char **paths;
    size_t own_count = 0;
    for (size_t i = find_files("/proc/self/task/*/comm", &paths); i-- > 0;) {
        char *name = zoe_test_read_file(paths[i], nullptr);
        pid_t thread = (pid_t)strtol(paths[i] + strlen("/proc/self/task/"), nullptr, 10);
        if (strncmp(name, "zoe:", 4) == 0) {
            own_count++;
            sched_getaffinity(thread, sizeof one, &one);
            assert_true(CPU_COUNT(&one) >= CPU_COUNT(&all));
            assert_int_equal(sched_getscheduler(thread), SCHED_OTHER);
            assert_int_equal(getpriority(PRIO_PROCESS, (id_t)thread), nice_value);
        }
        free(name);
    }
    assert_int_equal(own_count, 2);
}

static void the_profilers_threads_inherit_no_scheduling(void **state) {
    (void)state;
    require_real_time();
    zoe_test_free(zoe_test_record(start_from_real_time_thread, nullptr));
}

static long count_voluntary_switches(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
}

#define AUDIO_ZONES 200000

/* The recorder stays stopped until this has printed its line. */
static int run_audio_thread(void) {
    zoe_start(&(zoe_options){.queue_mib = 1});
    ZOE_BEGIN("voice");
    ZOE_END();
    puts("started");
    getchar();
    /* These fill the socket, so that the drain waits for the recorder. */
    uint64_t seed = 1, noise[8000];
    for (int message = 0; message < 12; message++) {
        for (size_t i = 0; i < ZOE_COUNT_OF(noise); i++) {
            noise[i] = zoe_test_generate_random(&seed, UINT64_MAX);
        }
        zoe_message(ZOE_LEVEL_INFO, (const char *)noise, sizeof noise);
    }
    sleep_ms(200);
    become_real_time();
    long switch_count = count_voluntary_switches();
    for (int i = 1; i < AUDIO_ZONES; i++) {
        ZOE_ZONE("voice");
    }
    printf("%ld\n", count_voluntary_switches() - switch_count);
    getchar();
    return 0;
}

static void a_real_time_thread_never_waits(void **state) {
    (void)state;
    require_real_time();
    job recorder = JOB("zoe", "record", "-q", "-o", "audio.zoe", "--", own_path, "audio");
    job_read_line(&recorder);
    kill(recorder.pid, SIGSTOP);
    job_resume_step(&recorder);
    long switch_count = job_read_number(&recorder);
    kill(recorder.pid, SIGCONT);
    job_expect_status(&recorder, 0);
    /* A page fault may sleep too, as when a sanitizer's runtime maps memory. */
    assert_in_range(switch_count, 0, is_sanitized() ? 20 : 2);
    zoe_test_capture *capture = zoe_test_load("audio.zoe");
    assert_int_equal(zoe_test_count_zones(capture, "zoe: waiting for the queue"), 0);
    size_t recorded = zoe_test_count_zones(capture, "voice");
    assert_true(recorded >= 256 * ZOE_BLOCK_WORDS / 2 - 1000);
    assert_in_range(2 * recorded + capture->integrity.lost_events, 2 * AUDIO_ZONES - 1,
                    2 * AUDIO_ZONES);
    zoe_assert_contains(find_warning(capture), "real-time thread");
    zoe_test_free(capture);
}

#define STALLED_FRAMES 300

static void *record_short_thread(void *unused) {
    ZOE_ZONE("short thread");
    return unused;
}

static int run_stalled_game(bool crashes) {
    ZOE_FRAME();
    puts("started");
    getchar();
    uint64_t seed = 1;
    for (int frame = 1; frame < STALLED_FRAMES; frame++) {
        for (int i = 0; i < 400; i++) {
            ZOE_ZONE("work");
            ZOE_VALUE((int64_t)zoe_test_generate_random(&seed, INT64_MAX));
        }
        pthread_t thread;
        pthread_create(&thread, nullptr, record_short_thread, nullptr);
        pthread_join(thread, nullptr);
        ZOE_FRAME();
        /* The first of these to fill the socket returns once the recorder counts as stalled. */
        if (frame % 20 == 0) {
            zoe_flush();
        }
    }
    printf("%d\n", getpid());
    if (crashes) {
        raise(SIGKILL);
    }
    return 0;
}

static bool is_zombie(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    char *status = zoe_test_read_file(path, nullptr);
    bool has_ended = strstr(status, "zombie") && strstr(status, "Threads:\t1\n");
    free(status);
    return has_ended;
}

static void a_stalled_recorder_gets_all_that_fits_in_the_queue(void **state) {
    (void)state;
    for (int crashes = 0; crashes < 2; crashes++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        job recorder =
            JOB("zoe", "record", "-q", "-o", path, "--", own_path, crashes ? "crash" : "exit");
        job_read_line(&recorder);
        kill(recorder.pid, SIGSTOP);
        job_resume_step(&recorder);
        pid_t game = (pid_t)job_read_number(&recorder);
        WAIT_UNTIL(is_zombie(game));
        kill(recorder.pid, SIGCONT);
        job_expect_status(&recorder, crashes ? 128 + SIGKILL : 0);
        zoe_test_capture *capture = zoe_test_load(path);
        expect_clean(capture);
        assert_int_equal(zoe_test_count_frames(capture, nullptr), STALLED_FRAMES);
        assert_int_equal(zoe_test_count_zones(capture, "work"), 400 * (STALLED_FRAMES - 1));
        assert_int_equal(zoe_test_count_zones(capture, "short thread"), STALLED_FRAMES - 1);
        zoe_test_free(capture);
    }
}

static int run_restarted_game(void) {
    zoe_start(nullptr);
    zoe_stop();
    zoe_start(nullptr);
    ZOE_BEGIN("last zone");
    ZOE_END();
    return raise(SIGKILL);
}

static void a_crash_is_recovered_in_a_second_stream(void **state) {
    (void)state;
    job recorder = JOB("zoe", "record", "-q", "-o", "restart.zoe", "--", own_path, "restart");
    job_expect_status(&recorder, 128 + SIGKILL);
    zoe_test_capture *capture = zoe_test_load("restart.zoe");
    assert_int_equal(zoe_test_count_zones(capture, "last zone"), 1);
    zoe_test_free(capture);
}

static int change_directory(void) {
    if (chdir("elsewhere") != 0) {
        return 1;
    }
    ZOE_FRAME();
    for (int executes = 0; executes < 2; executes++) {
        if (fork() == 0) {
            if (executes) {
                execlp("instrumented_host", "instrumented_host", "pipe_end", nullptr);
            }
            ZOE_FRAME();
            exit(0);
        }
        wait(nullptr);
    }
    return 0;
}

static void a_relative_output_stays_where_the_program_started(void **state) {
    (void)state;
    assert_int_equal(mkdir("elsewhere", 0700), 0);
    zoe_test_output output = ZOE_TEST_RUN("ZOE_OUTPUT=relative.zoe", own_path, "chdir");
    assert_int_equal(output.status, 0);
    assert_int_equal(find_files("relative*.zoe", nullptr), 3);
    assert_int_equal(find_files("elsewhere/*", nullptr), 0);
    zoe_test_output_free(&output);
}

static pthread_barrier_t barrier;

static void *record_and_wait(void *name) {
    ZOE_ZONE_NAMED(name, ZOE_STRLEN);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    if (strcmp(name, "explicit") == 0) {
        ZOE_THREAD_NAME("explicit name");
    }
    return nullptr;
}

static void *record_and_sleep(void *name) {
    record_and_wait(name);
    pause();
    return nullptr;
}

static void rename_threads_late(void *unused) {
    (void)unused;
    static char *const names[] = {"ends", "explicit", "lives on"};
    pthread_t threads[3];
    pthread_barrier_init(&barrier, nullptr, 4);
    for (int i = 0; i < 3; i++) {
        pthread_create(&threads[i], nullptr, i < 2 ? record_and_wait : record_and_sleep, names[i]);
    }
    pthread_barrier_wait(&barrier);
    zoe_flush();
    for (int i = 0; i < 3; i++) {
        pthread_setname_np(threads[i], names[i]);
    }
    pthread_barrier_wait(&barrier);
    pthread_join(threads[0], nullptr);
    pthread_join(threads[1], nullptr);
}

static void a_name_that_is_set_after_the_first_event_counts(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(rename_threads_late, nullptr);
    assert_string_equal(zoe_test_get_zone(capture, "ends", 0)->thread_name, "ends");
    assert_string_equal(zoe_test_get_zone(capture, "explicit", 0)->thread_name, "explicit name");
    assert_string_equal(zoe_test_get_zone(capture, "lives on", 0)->thread_name, "lives on");
    zoe_test_free(capture);
}

static int jump_over_end(void) {
    static jmp_buf target;
    ZOE_BEGIN("frame");
    if (!setjmp(target)) {
        ZOE_BEGIN("script");
        longjmp(target, 1);
    }
    ZOE_END();
    return 0;
}

static int exit_inside_zone(void) {
    ZOE_ZONE("quit");
    exit(0);
}

static void an_end_that_longjmp_skips_is_reported(void **state) {
    (void)state;
    for (int jumps = 0; jumps < 2; jumps++) {
        zoe_test_capture *capture = zoe_test_record_program(
            (const char *const[]){own_path, jumps ? "longjmp" : "quit", nullptr}, nullptr);
        assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_NEVER_ENDED], jumps);
        zoe_test_free(capture);
    }
}

static void a_dead_programs_socket_is_removed(void **state) {
    (void)state;
    char pattern[256];
    snprintf(pattern, sizeof pattern, "%s/*", getenv("ZOE_SOCKET_DIR"));
    for (int i = 0; i < 3; i++) {
        zoe_test_output output = ZOE_TEST_RUN("instrumented_host", "SIGKILL");
        zoe_test_output_free(&output);
        assert_int_equal(find_files(pattern, nullptr), 1);
    }
}

static void a_program_without_stderr_gets_no_message_in_its_files(void **state) {
    (void)state;
    zoe_test_output output =
        ZOE_TEST_RUN("ZOE_CLOCK=sundial", "sh", "-c", "exec \"$0\" log 2>&-", own_path);
    assert_string_equal(output.out, "2 0\n");
    zoe_test_output_free(&output);
}

static int log_without_stderr(void) {
    FILE *save = fopen("save.dat", "w");
    ZOE_FRAME();
    printf("%d %ld\n", fileno(save), (long)lseek(fileno(save), 0, SEEK_END));
    return fclose(save);
}

static int run_as_host(const char *role) {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    return strcmp(role, "audio") == 0     ? run_audio_thread()
           : strcmp(role, "restart") == 0 ? run_restarted_game()
           : strcmp(role, "chdir") == 0   ? change_directory()
           : strcmp(role, "longjmp") == 0 ? jump_over_end()
           : strcmp(role, "quit") == 0    ? exit_inside_zone()
           : strcmp(role, "log") == 0     ? log_without_stderr()
                                          : run_stalled_game(strcmp(role, "crash") == 0);
}

int main(int count, char **arguments) {
    if (count > 1) {
        return run_as_host(arguments[1]);
    }
    own_path = arguments[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_raw_childs_events_are_counted_as_lost),
        cmocka_unit_test(events_in_handlers_are_recorded_from_the_first),
        cmocka_unit_test(blocked_signals_are_not_taken_for_a_handler),
        cmocka_unit_test(a_handler_that_has_returned_does_not_defer_the_drain),
        cmocka_unit_test(the_profilers_threads_inherit_no_scheduling),
        cmocka_unit_test(a_real_time_thread_never_waits),
        cmocka_unit_test(a_stalled_recorder_gets_all_that_fits_in_the_queue),
        cmocka_unit_test(a_crash_is_recovered_in_a_second_stream),
        cmocka_unit_test(a_relative_output_stays_where_the_program_started),
        cmocka_unit_test(a_name_that_is_set_after_the_first_event_counts),
        cmocka_unit_test(an_end_that_longjmp_skips_is_reported),
        cmocka_unit_test(a_dead_programs_socket_is_removed),
        cmocka_unit_test(a_program_without_stderr_gets_no_message_in_its_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
