/* Starting and stopping the CUDA collector, and the thread that reads its records. */
#include <zoe/cuda.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/os/clock.h"
#include "core/os/error_state.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/thread.h"
#include "gpu/cuda/activity.h"
#include "gpu/cuda/calls.h"
#include "gpu/cuda/launches.h"
#include "gpu/cuda/nvtx.h"
#include "gpu/cuda/records.h"

static constexpr int64_t COLLECT_INTERVAL_NS = 20 * ZOE_NS_PER_MS;
static constexpr uint32_t DEFAULT_BUFFER_KIB = 32768;
static constexpr size_t ERROR_SIZE = 512;

static struct {
    zoe_mutex control_lock; /* serializes start and stop; acquired before `read_lock` */
    zoe_mutex read_lock;
    _Atomic bool is_starting;
    bool has_exit_handler; /* and a fork handler */
    bool is_running;       /* changes under both locks */
    _Atomic uint32_t is_stopping;
    zoe_os_thread *thread;
    zoe_cuda_records records;
} collector;

/* CUPTI keeps its own clock, usually the wall clock. Its timestamp callback would avoid the
 * conversion, but several releases then leave some records on the wrong clock. */
static void calibrate_clock(void) {
    uint64_t ticks = 0;
    int64_t before_ns = zoe_now_ns();
    if (zoe_cupti.cuptiGetTimestamp(&ticks) == CUPTI_SUCCESS) {
        zoe_gpu_clock_pair(collector.records.clock, ticks, before_ns, zoe_now_ns());
    }
}

static uint64_t read_completed_buffers(bool is_forced) {
    uint64_t oldest_outstanding;
    zoe_cuda_buffer *buffer = zoe_cuda_buffers_pop_completed(&oldest_outstanding);
    if (zoe_gpu_clock_due(collector.records.clock)) {
        calibrate_clock();
    }
    while (buffer) {
        zoe_cuda_buffer *next = buffer->next;
        zoe_cuda_records_read(&collector.records, buffer, is_forced);
        zoe_cuda_buffer_free(buffer);
        buffer = next;
    }
    return oldest_outstanding;
}

static void collect_records(bool is_final) {
    zoe_mutex_lock(&collector.read_lock);
    if (collector.is_running) {
        zoe_cuda_launches_mark_returned();
        zoe_cupti.cuptiActivityFlushAll(0);
        uint64_t oldest_outstanding = read_completed_buffers(false);
        if (is_final) {
            uint64_t next_serial = zoe_cuda_buffers_get_next_serial();
            if (zoe_cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) ==
                CUPTI_SUCCESS) {
                zoe_cuda_buffers_disown_outstanding(next_serial);
            }
            oldest_outstanding = read_completed_buffers(true);
        }
        if (!collector.is_stopping) {
            zoe_cuda_activity_enforce_cap();
        }
        size_t dropped_count = 0;
        zoe_cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped_count);
        zoe_cuda_launches_finalize(oldest_outstanding, dropped_count, is_final);
    }
    zoe_mutex_unlock(&collector.read_lock);
}

void zoe_cuda_collect(void) {
    collect_records(false);
}

static void run_collector_thread(void *) {
    for (;;) {
        zoe_os_wait(&collector.is_stopping, 0, COLLECT_INTERVAL_NS);
        if (collector.is_stopping || zoe_os_have_host_threads_exited()) {
            return;
        }
        collect_records(false);
    }
}

static void flush_before_stop(void *) {
    collect_records(true);
}

static void set_running(bool is_running) {
    zoe_mutex_lock(&collector.read_lock);
    collector.is_running = is_running;
    zoe_mutex_unlock(&collector.read_lock);
}

/* Rolls back a complete or partial start, after the subscription. It does not call cuptiFinalize,
 * which is safe only while the GPU is idle, since the collector never waits for the GPU. */
static void shut_down_collector(bool is_exiting) {
    zoe_cuda_calls_finish(is_exiting ? 0 : ZOE_NS_PER_S);
    collector.is_stopping = 1;
    if (collector.thread) {
        zoe_os_wake_all(&collector.is_stopping);
        (zoe_os_have_host_threads_exited() ? zoe_os_thread_detach
                                           : zoe_os_thread_join)(collector.thread);
        collector.thread = nullptr;
    }
    /* At exit the driver may be partly destroyed, so CUPTI is only flushed. */
    if (!is_exiting) {
        zoe_mutex_lock(&collector.read_lock);
        zoe_cuda_activity_disable();
        zoe_mutex_unlock(&collector.read_lock);
    }
    collect_records(true);
    set_running(false);
    zoe_gpu_flush_remove(flush_before_stop, nullptr);
    if (!is_exiting) {
        zoe_cuda_calls_unsubscribe();
    }
    zoe_cuda_buffers_set_limit(0, nullptr);
    zoe_cuda_launches_close();
    zoe_gpu_clock_destroy(collector.records.clock);
    zoe_cuda_records_free(&collector.records);
}

static void stop_collector(bool is_exiting) {
    zoe_mutex_lock(&collector.control_lock);
    if (collector.is_running) {
        shut_down_collector(is_exiting);
    }
    zoe_mutex_unlock(&collector.control_lock);
}

void zoe_cuda_stop(void) {
    stop_collector(false);
}

static void stop_at_exit(void) {
    stop_collector(true);
}

static void reset_in_child(void) {
    collector.control_lock = collector.read_lock = (zoe_mutex){0};
    collector.is_starting = collector.is_running = false;
    collector.thread = nullptr;
    zoe_cuda_calls_reset_after_fork();
    zoe_cuda_buffers_reset_after_fork();
    zoe_cuda_launches_reset_after_fork();
}

static zoe_status describe_cupti_error(CUptiResult result, char error[ERROR_SIZE]) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        snprintf(error, ERROR_SIZE,
                 "another tool is using CUPTI, which allows only one. Run without Nsight, "
                 "cuda-gdb or a framework's own profiler");
        return ZOE_ERROR_STATE;
    }
    snprintf(
        error, ERROR_SIZE,
        "CUPTI (API version %u) returned error %d. It needs an NVIDIA GPU, and a driver at least "
        "as new as itself; this driver is for CUDA %d.%d. Set ZOE_CUPTI to the path of another "
        "CUPTI",
        zoe_cupti.cupti_version, (int)result, zoe_cupti.driver_version / 1000,
        zoe_cupti.driver_version % 1000 / 10);
    return ZOE_ERROR_UNSUPPORTED;
}

static zoe_status start_collector(const zoe_cuda_options *options, char error[ERROR_SIZE]) {
    if (!zoe_cuda_load_libraries(options->cupti, error, ERROR_SIZE)) {
        return ZOE_ERROR_UNSUPPORTED;
    }
    CUptiResult result = zoe_cuda_calls_subscribe();
    if (result != CUPTI_SUCCESS) {
        return describe_cupti_error(result, error);
    }
    if (!collector.has_exit_handler) {
        /* Registered after CUPTI was loaded, so it runs before CUPTI's destructors. */
        collector.has_exit_handler = atexit(stop_at_exit) == 0;
        zoe_os_add_fork_handlers(nullptr, nullptr, reset_in_child);
    }
    collector.records = (zoe_cuda_records){.clock = zoe_gpu_clock_create(1.0, 64)};
    calibrate_clock();
    collector.is_stopping = 0;
    size_t buffer_count = ZOE_MAX((size_t)options->buffer_kib * 1024 / ZOE_CUDA_BUFFER_BYTES, 2);
    zoe_cuda_buffers_set_limit(buffer_count, &collector.is_stopping);
    size_t max_records = buffer_count * ZOE_CUDA_BUFFER_BYTES / sizeof(CUpti_ActivityMemset4);
    bool is_ready =
        zoe_cuda_launches_open(max_records) && zoe_gpu_flush_add(flush_before_stop, nullptr);

    result = zoe_cupti.cuptiActivityRegisterCallbacks(zoe_cuda_on_buffer_requested,
                                                      zoe_cuda_on_buffer_completed);
    result = result == CUPTI_SUCCESS ? zoe_cuda_activity_enable() : result;
    result = result == CUPTI_SUCCESS ? zoe_cuda_calls_enable_callbacks() : result;
    if (result != CUPTI_SUCCESS) {
        shut_down_collector(false);
        return describe_cupti_error(result, error);
    }
    set_running(true);
    collector.thread =
        is_ready ? zoe_os_thread_start("cuda", run_collector_thread, nullptr) : nullptr;
    if (!collector.thread) {
        shut_down_collector(false);
        snprintf(error, ERROR_SIZE, "allocating memory or starting the collector's thread failed");
        return ZOE_ERROR_SYSTEM;
    }
    return ZOE_OK;
}

static zoe_status resolve_options(zoe_cuda_options *options, char error[ERROR_SIZE]) {
    if (!options->cupti) {
        options->cupti = zoe_os_get_variable("ZOE_CUPTI");
    }
    const char *no_nvtx = zoe_os_get_variable("ZOE_NO_NVTX");
    options->no_nvtx |= no_nvtx && strcmp(no_nvtx, "0") != 0;

    const char *size_text = zoe_os_get_variable("ZOE_CUDA_BUFFER_KIB");
    if (!options->buffer_kib && size_text) {
        char *end;
        unsigned long long kib = strtoull(size_text, &end, 10);
        if (*end || kib > UINT32_MAX) {
            snprintf(error, ERROR_SIZE,
                     "ZOE_CUDA_BUFFER_KIB is \"%s\", not an integer from 0 to 4294967295",
                     size_text);
            return ZOE_ERROR_ARGUMENT;
        }
        options->buffer_kib = (uint32_t)kib;
    }
    options->buffer_kib = options->buffer_kib ? options->buffer_kib : DEFAULT_BUFFER_KIB;
    return ZOE_OK;
}

zoe_status zoe_cuda_start(const zoe_cuda_options *user_options) {
    /* Subscribing may initialize the driver, which reenters this function through the injected
     * library. */
    if (atomic_exchange(&collector.is_starting, true)) {
        return ZOE_OK;
    }
    ZOE_PRESERVE_LAST_ERROR();
    zoe_cuda_options options = user_options ? *user_options : (zoe_cuda_options){0};
    char error[ERROR_SIZE];
    zoe_status status = resolve_options(&options, error);
    if (!options.no_nvtx) {
        zoe_nvtx_enable_injection(options.frame_range);
    }
    zoe_mutex_lock(&collector.control_lock);
    if (status == ZOE_OK && !collector.is_running) {
        status = start_collector(&options, error);
    }
    zoe_mutex_unlock(&collector.control_lock);
    collector.is_starting = false;

    if (status != ZOE_OK) {
        zoe_log("CUDA work is not recorded: %s", error);
        zoe_messagef(ZOE_LEVEL_WARNING, "CUDA work is not recorded: %s", error);
    }
    return status;
}
