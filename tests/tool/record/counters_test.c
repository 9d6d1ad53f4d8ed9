/* Process counters against known amounts, and sensors against a fake sysfs. */
#include <math.h>
#include <sched.h>
#include <string.h>

#include "tests/tool/record/job.h"
#include "tool/capture/counter_plots.h"
#include "tool/record/linux/sensors.h"

#define MIB (1024.0 * 1024)

typedef struct series {
    size_t count;
    double peak;
    double integral; /* over seconds */
    double seconds;
} series;

static series read_series(const char *path, const char *name) {
    zoe_test_capture *capture = zoe_test_load(path);
    series result = {0};
    double value = 0;
    int64_t time_ns = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        if (record->type == ZOE_RECORD_PLOT_DOUBLE && strcmp(record->name, name) == 0) {
            result.integral += value * (double)(record->time_ns - time_ns) / 1e9;
            result.seconds += result.count ? (double)(record->time_ns - time_ns) / 1e9 : 0;
            time_ns = record->time_ns;
            memcpy(&value, &record->fields[ZOE_PLOT_VALUE], sizeof value);
            assert_true(value >= 0);
            result.peak = fmax(result.peak, value);
            result.count++;
        }
    }
    zoe_test_free(capture);
    return result;
}

static void expect_between(double value, double minimum, double maximum) {
    if (!(value >= minimum && value <= maximum)) {
        fail_msg("%g is not between %g and %g", value, minimum, maximum);
    }
}

/* A child, a grandchild and an orphan use 0.9 s of CPU time in all, and each must count exactly
 * once. */
static void counts_the_cpu_time_of_a_process_tree(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, "--interval", "20ms", "--wait-all", TARGET_PROGRAM,
                  "fork=4", "fork=1", "spin=300", "spin=300", "reap", "reap", "fork=1", "spin=300");
    job_expect_status(&zoe, 0);
    expect_between(read_series(path, ZOE_COUNTER_CPU).integral, 0.87, is_sanitized() ? 1.15 : 1.0);
    expect_between(read_series(path, ZOE_COUNTER_THREADS).peak, 1, 8);
}

static void counts_an_uninstrumented_process_from_the_time_of_attaching(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job program =
        JOB("taskset", "-c", format_pid(sched_getcpu()), TARGET_PROGRAM, "spin=300", "print",
            "wait", "fork=4", "touch=96", "spin=300", "write=32", "wait", "reap", "print", "wait");
    job_read_line(&program);
    job zoe =
        JOB("zoe", "record", "-o", path, "--pid", format_pid(program.pid), "--interval", "0.02");
    WAIT_UNTIL(read_capture_totals(path).integrity.is_truncated);
    job_resume_step(&program);
    bool on_disk = strcmp(job_read_line(&program), "disk") == 0;
    WAIT_UNTIL(read_series(path, ZOE_COUNTER_MEMORY).peak >= 96 * MIB);
    job_resume_step(&program);
    job_read_line(&program);
    kill(zoe.pid, SIGINT);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);
    zoe_assert_contains(zoe.errors, "sent no events");
    assert_capture_complete(read_capture_totals(path).integrity);

    series cpu = read_series(path, ZOE_COUNTER_CPU);
    expect_between(cpu.integral, 0.28, 0.59);
    expect_between(read_series(path, ZOE_COUNTER_FILL).integral / cpu.integral, 99.9, 1000);
    /* The leak checker runs as one more process, which shares the pages. */
    expect_between(read_series(path, ZOE_COUNTER_MEMORY).peak / MIB, 96,
                   is_sanitized() ? 400 : 110);
    if (on_disk) {
        /* The file system and ThreadSanitizer each add some I/O. */
        expect_between(read_series(path, ZOE_COUNTER_WRITES).integral / MIB, 31.99, 36);
        expect_between(read_series(path, ZOE_COUNTER_READS).integral / MIB, 31.99, 36);
    }
}

static void the_profilers_threads_are_not_active_threads(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, "--interval", "50ms", TARGET_PROGRAM, "zones=1",
                  "spin=400");
    job_expect_status(&zoe, 0);
    series threads = read_series(path, ZOE_COUNTER_THREADS);
    /* A new thread briefly has its creator's name, and sanitizers add threads of their own. */
    expect_between(threads.integral / threads.seconds, 0.1, is_sanitized() ? 2.5 : 1.5);
}

static void a_program_that_exits_before_the_first_sample_has_one_thread(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, "--interval", "60", TARGET_PROGRAM, "spin=50");
    job_expect_status(&zoe, 0);
    expect_between(read_series(path, ZOE_COUNTER_THREADS).peak, 1, 1);
}

static void no_counters_flag_omits_the_counters(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, "--no-counters", TARGET_PROGRAM, "zones=1");
    job_expect_status(&zoe, 0);
    assert_int_equal(read_series(path, ZOE_COUNTER_CPU).count, 0);
}

static void write_sysfs_file(const char *path, const char *text) {
    job shell = JOB("sh", "-c", "mkdir -p sys/${0%/*} && echo $1 >sys/$0", path, text);
    job_expect_status(&shell, 0);
}

static double read_sensor(const zoe_sensors *sensors, const char *name) {
    double value = NAN;
    for (size_t i = 0; i < sensors->count; i++) {
        if (strcmp(sensors->items[i].name, name) == 0) {
            zoe_sensor_read(&sensors->items[i], &value);
        }
    }
    return value;
}

static void reads_clocks_and_temperatures(void **state) {
    (void)state;
    write_sysfs_file("devices/system/cpu/cpufreq/policy0/scaling_cur_freq", "800000");
    write_sysfs_file("devices/system/cpu/cpufreq/policy1/scaling_cur_freq", "4200000");
    write_sysfs_file("class/hwmon/hwmon0/name", "nvme");
    write_sysfs_file("class/hwmon/hwmon0/temp1_input", "99000");
    write_sysfs_file("class/hwmon/hwmon1/name", "coretemp");
    write_sysfs_file("class/hwmon/hwmon1/temp1_input", "55000");
    write_sysfs_file("class/hwmon/hwmon2/name", "coretemp");
    write_sysfs_file("class/hwmon/hwmon2/temp1_input", "61500");
    write_sysfs_file("class/drm/card0/gt_act_freq_mhz", "1100");
    write_sysfs_file("class/drm/card1/device/hwmon/hwmon3/freq1_input", "2500000000");
    write_sysfs_file("class/drm/card1/device/hwmon/hwmon3/temp1_input", "70000");
    zoe_sensors sensors = {0};
    zoe_sensors_find(&sensors, "sys");
    assert_int_equal(sensors.count, 5);
    expect_between(read_sensor(&sensors, "CPU clock"), 4199.9, 4200.1);
    expect_between(read_sensor(&sensors, "CPU temperature"), 61.49, 61.51);
    expect_between(read_sensor(&sensors, "GPU 0 clock"), 1100, 1100);
    expect_between(read_sensor(&sensors, "GPU 1 clock"), 2499.9, 2500.1);
    expect_between(read_sensor(&sensors, "GPU 1 temperature"), 69.99, 70.01);
    write_sysfs_file("class/drm/card1/device/power/runtime_status", "suspended");
    assert_true(isnan(read_sensor(&sensors, "GPU 1 clock")));
    zoe_sensors_free(&sensors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_the_cpu_time_of_a_process_tree),
        cmocka_unit_test(counts_an_uninstrumented_process_from_the_time_of_attaching),
        cmocka_unit_test(the_profilers_threads_are_not_active_threads),
        cmocka_unit_test(a_program_that_exits_before_the_first_sample_has_one_thread),
        cmocka_unit_test(no_counters_flag_omits_the_counters),
        cmocka_unit_test(reads_clocks_and_temperatures),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
