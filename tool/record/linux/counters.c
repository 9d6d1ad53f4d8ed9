#include "tool/record/linux/counters.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "tool/capture/counter_plots.h"
#include "tool/capture/stream_builder.h"
#include "tool/record/linux/sensors.h"

static constexpr int64_t CHUNK_INTERVAL_NS = 500 * ZOE_NS_PER_MS;
static constexpr int64_t SENSOR_INTERVAL_NS = 250 * ZOE_NS_PER_MS;
/* Scanning thousands of threads is slow, so it may use only 1/N of a core. */
static constexpr int THREAD_SCAN_CPU_DIVISOR = 100;

struct zoe_counters {
    zoe_process_tree *tree;
    zoe_recording *recording;
    zoe_process process;
    double cores;
    zoe_sensors sensors;
    zoe_stream_builder *builder;

    int64_t sampled_ns;
    uint64_t used[ZOE_RESOURCE_COUNT]; /* totals at `sampled_ns` */
    double rates[ZOE_RESOURCE_COUNT];  /* per second, in the interval before `sampled_ns` */
    uint64_t active_threads;
    int64_t flushed_ns;
    int64_t sensors_due_ns;
    int64_t threads_due_ns;
};

/* Limits `cores` to the lowest CPU quota of the cgroup of `pid` and its ancestors. */
static double limit_to_cpu_quota(pid_t pid, double cores) {
    char path[PATH_MAX + 32], groups[PATH_MAX], quota[64];
    zoe_proc_read_text(pid, "cgroup", groups, sizeof groups);
    char *group = strstr(groups, "0::/");
    if (!group) {
        return cores;
    }
    group += strlen("0::");
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/cpu.max", group);
        zoe_os_read_text(path, quota, sizeof quota);
        double allowed = strtod(quota, nullptr), period = (double)zoe_proc_parse_field(quota, " ");
        if (allowed > 0 && period > 0) {
            cores = ZOE_MIN(cores, allowed / period);
        }
    }
    return cores;
}

/* A game that pins its main thread still has the cores of its other threads. */
static void find_available_cores(zoe_counters *self) {
    cpu_set_t combined_set, thread_set;
    CPU_ZERO(&combined_set);
    for (size_t i = 0; i < self->tree->members.count; i++) {
        zoe_ids threads = zoe_proc_list_threads(self->tree->members.items[i].pid);
        for (size_t j = 0; j < threads.count; j++) {
            if (sched_getaffinity((pid_t)threads.items[j], sizeof thread_set, &thread_set) == 0) {
                CPU_OR(&combined_set, &combined_set, &thread_set);
            }
        }
        zoe_array_free(&threads);
    }
    if (CPU_COUNT(&combined_set) > 0) {
        self->process.cores = (uint32_t)CPU_COUNT(&combined_set);
        self->cores = limit_to_cpu_quota(self->tree->members.items[0].pid, self->process.cores);
    }
}

zoe_counters *zoe_counters_create(zoe_process_tree *tree, zoe_recording *recording, pid_t root,
                                  const char *program, int64_t start_ns) {
    zoe_counters *self = malloc(sizeof *self);
    if (!self) {
        return nullptr;
    }
    zoe_tree_process *member = zoe_process_tree_find(tree, root);
    *self = (zoe_counters){
        .tree = tree,
        .recording = recording,
        .process = {.pid = (uint32_t)root,
                    .parent_pid = member ? (uint32_t)member->stat.parent : zoe_os_get_process_id(),
                    .cores = zoe_os_get_core_count(),
                    .start_ns = start_ns,
                    .start_unix_ns = zoe_os_get_unix_time_ns() - (zoe_os_get_time_ns() - start_ns),
                    .clock = ZOE_COUNTERS_CLOCK},
        .cores = zoe_os_get_core_count(),
        .sampled_ns = start_ns,
        .flushed_ns = start_ns,
    };
    snprintf(self->process.program, ZOE_METADATA_SIZE, "%s", program);
    zoe_os_get_property(ZOE_OS_HOST, self->process.host, ZOE_METADATA_SIZE);
    zoe_os_get_property(ZOE_OS_SYSTEM, self->process.system, ZOE_METADATA_SIZE);
    zoe_os_get_property(ZOE_OS_CPU, self->process.cpu, ZOE_METADATA_SIZE);
    zoe_sensors_find(&self->sensors, "/sys");
    zoe_process_tree_refresh(tree);
    find_available_cores(self);
    zoe_process_tree_count_active_threads(tree);
    return self;
}

static void add_plot_value(zoe_counters *self, const char *name, const char *unit, double value) {
    zoe_stream_builder *builder = self->builder;
    uint32_t unit_id = zoe_stream_builder_define(builder, ZOE_DEFINITION_TEXT,
                                                 zoe_slice_from_text(unit, SIZE_MAX), 0, 0, 0);
    uint64_t fields[ZOE_PLOT_FIELDS] = {zoe_stream_builder_define(
        builder, ZOE_DEFINITION_PLOT, zoe_slice_from_text(name, SIZE_MAX), unit_id, 0, 0)};
    memcpy(&fields[ZOE_PLOT_VALUE], &value, sizeof value);
    zoe_encoder *encoder = zoe_stream_builder_get_encoder(builder);
    zoe_encoder_thread *thread_state = zoe_encoder_get_thread(encoder, 0);
    if (thread_state) {
        zoe_encoder_add_record(encoder, thread_state, (uint64_t)self->sampled_ns,
                               ZOE_RECORD_PLOT_DOUBLE, fields, ZOE_PLOT_FIELDS,
                               zoe_slice_from_text(nullptr, 0));
    }
}

static void plot_rates(zoe_counters *self) {
    double cores_used = self->rates[ZOE_CPU_NS] / ZOE_NS_PER_S;
    add_plot_value(self, ZOE_COUNTER_CPU, "cores", cores_used);
    add_plot_value(self, ZOE_COUNTER_FILL, "%", 100 * cores_used / self->cores);
    add_plot_value(self, ZOE_COUNTER_THREADS, "", (double)self->active_threads);
    add_plot_value(self, ZOE_COUNTER_READS, "bytes/s", self->rates[ZOE_BYTES_READ]);
    add_plot_value(self, ZOE_COUNTER_WRITES, "bytes/s", self->rates[ZOE_BYTES_WRITTEN]);
}

static void plot_gauges(zoe_counters *self) {
    if (self->tree->live_count > 0) {
        add_plot_value(self, ZOE_COUNTER_MEMORY, "bytes",
                       (double)zoe_process_tree_get_resident_bytes(self->tree));
    }
    if (self->sampled_ns < self->sensors_due_ns) {
        return;
    }
    self->sensors_due_ns = self->sampled_ns + SENSOR_INTERVAL_NS;
    for (size_t i = 0; i < self->sensors.count; i++) {
        const zoe_sensor *sensor = &self->sensors.items[i];
        double value;
        if (zoe_sensor_read(sensor, &value)) {
            add_plot_value(self, sensor->name, sensor->unit, value);
        }
    }
}

static void scan_threads(zoe_counters *self, int64_t now_ns) {
    if (now_ns >= self->threads_due_ns && self->tree->live_count > 0) {
        clock_t cpu_start = clock();
        self->active_threads = zoe_process_tree_count_active_threads(self->tree);
        find_available_cores(self);
        int64_t cost_ns = (clock() - cpu_start) * (ZOE_NS_PER_S / CLOCKS_PER_SEC);
        self->threads_due_ns = now_ns + cost_ns * THREAD_SCAN_CPU_DIVISOR;
    } else if (self->tree->live_count == 0 && self->rates[ZOE_CPU_NS] > 0) {
        /* All threads have exited, but at least one ran in this interval. */
        self->active_threads = ZOE_MAX(self->active_threads, 1);
    }
}

static bool begin_stream(zoe_counters *self) {
    zoe_writer *writer = zoe_recording_get_writer(self->recording);
    if (writer && !self->builder) {
        self->builder =
            zoe_stream_builder_create(writer, zoe_os_generate_random_id(), &self->process);
        if (!self->builder) {
            zoe_recording_fail(self->recording, zoe_os_get_last_error());
        }
    }
    return writer && self->builder;
}

void zoe_counters_sample(zoe_counters *counters) {
    zoe_process_tree_refresh(counters->tree);
    int64_t now_ns = ZOE_MAX(zoe_os_get_time_ns(), counters->sampled_ns + 1);
    double seconds = (double)(now_ns - counters->sampled_ns) / ZOE_NS_PER_S;
    for (size_t i = 0; i < ZOE_RESOURCE_COUNT; i++) {
        counters->rates[i] = (double)(counters->tree->used[i] - counters->used[i]) / seconds;
        counters->used[i] = counters->tree->used[i];
    }
    scan_threads(counters, now_ns);
    if (!begin_stream(counters)) {
        return;
    }
    plot_rates(counters);
    if (counters->sampled_ns - counters->flushed_ns >= CHUNK_INTERVAL_NS) {
        counters->flushed_ns = counters->sampled_ns;
        zoe_encoder_end_pass(zoe_stream_builder_get_encoder(counters->builder),
                             counters->flushed_ns);
        if (!zoe_writer_is_ok(counters->recording->writer)) {
            zoe_recording_fail(counters->recording, zoe_os_get_last_error());
        }
    }
    counters->sampled_ns = now_ns;
    plot_gauges(counters);
}

void zoe_counters_finish(zoe_counters *counters, const zoe_stream_end *end) {
    zoe_counters_sample(counters);
    if (counters->builder) {
        /* Repeats the rates, to mark the end of the last interval. */
        plot_rates(counters);
        zoe_encoder_end_pass(zoe_stream_builder_get_encoder(counters->builder),
                             counters->sampled_ns);
        if (!zoe_stream_builder_finish(counters->builder, end)) {
            zoe_recording_fail(counters->recording, zoe_os_get_last_error());
        }
    }
    zoe_sensors_free(&counters->sensors);
    free(counters);
}
