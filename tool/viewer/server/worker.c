#include "tool/viewer/server/worker.h"

#include <string.h>

#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/desktop.h"
#include "core/os/thread.h"
#include "tool/viewer/queries/queries.h"

static constexpr size_t MAX_JOBS = 12;
static constexpr int64_t RESPONSE_TIMEOUT_NS = 40 * ZOE_NS_PER_MS;
static constexpr int64_t POLL_EXPIRY_NS = 600 * ZOE_NS_PER_MS;
/* A growing capture is analysed again only after this multiple of the last analysis's duration,
 * which leaves CPU time to the profiled program. */
static constexpr int COOLDOWN_FACTOR = 8;

typedef struct job {
    zoe_request request;
    bool is_pending;
    int64_t last_request_ns;
    zoe_buffer response;       /* empty until the job has run */
    uint64_t generation, size; /* of the input that `response` was computed from */
    int64_t cooldown_end_ns;
} job;

struct zoe_worker {
    zoe_os_thread *thread;
    zoe_mutex mutex;
    _Atomic uint32_t change_count; /* the worker and the requesters wait on it */
    /* Guarded by `mutex`: */
    bool stopping;
    zoe_query_input input;
    job jobs[MAX_JOBS];
    job *running;
    bool cancelled;
    double progress;
    /* Used only by the worker's thread: */
    zoe_query_input opened_input;
    zoe_capture *capture;
    zoe_query_executor executor;
};

static void notify_change(zoe_worker *worker) {
    atomic_fetch_add(&worker->change_count, 1);
    zoe_os_wake_all(&worker->change_count);
}

/* The mutex is held before and after. */
static void wait_for_change(zoe_worker *worker, int64_t timeout_ns) {
    uint32_t observed_count = atomic_load(&worker->change_count);
    zoe_mutex_unlock(&worker->mutex);
    zoe_os_wait(&worker->change_count, observed_count, timeout_ns);
    zoe_mutex_lock(&worker->mutex);
}

/* The pending job that was requested most recently, other than the running one. */
static job *find_next_job(zoe_worker *worker) {
    job *next = nullptr;
    int64_t now_ns = zoe_os_get_time_ns();
    for (job *entry = worker->jobs; entry != worker->jobs + MAX_JOBS; entry++) {
        if (entry != worker->running && entry->is_pending &&
            now_ns - entry->last_request_ns < POLL_EXPIRY_NS &&
            (!next || entry->last_request_ns > next->last_request_ns)) {
            next = entry;
        }
    }
    return next;
}

static bool is_comparison(const job *entry) {
    return strcmp(entry->request.name, "comparison") == 0;
}

static bool report_progress(void *context, double progress) {
    zoe_worker *worker = context;
    zoe_mutex_lock(&worker->mutex);
    const job *running = worker->running;
    const job *next = find_next_job(worker);
    /* These queries share the cached full profile, so the next job can use the running job's
     * result. */
    bool shares_profile = next && zoe_find_query(&worker->running->request)->scans_capture &&
                          !is_comparison(next) && !is_comparison(running);
    worker->progress = progress;
    worker->cancelled |= worker->stopping ||
                         worker->input.generation != worker->opened_input.generation ||
                         (next && !shares_profile &&
                          zoe_os_get_time_ns() - running->last_request_ns > POLL_EXPIRY_NS);
    bool should_continue = !worker->cancelled;
    zoe_mutex_unlock(&worker->mutex);
    return should_continue;
}

static void close_capture(zoe_worker *worker) {
    zoe_query_executor_clear_cache(&worker->executor);
    zoe_capture_close(worker->capture);
    worker->capture = nullptr;
}

static void execute_request(zoe_worker *worker, zoe_request *request, zoe_buffer *out) {
    const zoe_query_input *input = &worker->opened_input;
    if (!worker->capture) {
        zoe_capture_mode mode = input->growing ? ZOE_CAPTURE_GROWING : ZOE_CAPTURE_STATIC;
        char error[ZOE_CAPTURE_ERROR_SIZE];
        worker->capture = zoe_capture_open(input->path, mode, error);
        worker->executor = (zoe_query_executor){
            worker->capture, input->budget_ns, input->baseline, {report_progress, worker}};
        if (!worker->capture) {
            zoe_request_fail(request, error);
        }
    } else if (input->growing) {
        zoe_capture_refresh(worker->capture);
    }
    zoe_execute_query(nullptr, &worker->executor, request, out);
}

/* The mutex is held before and after. */
static void run_job(zoe_worker *worker, job *entry) {
    ZOE_ASSERT(!worker->running && entry->is_pending);
    bool replaced = worker->opened_input.generation != worker->input.generation;
    zoe_request request = entry->request;
    zoe_buffer result = {0};
    worker->opened_input = worker->input;
    worker->running = entry;
    worker->cancelled = false;
    worker->progress = 0;
    zoe_mutex_unlock(&worker->mutex);

    int64_t start_ns = zoe_os_get_time_ns();
    if (replaced) {
        close_capture(worker);
    }
    execute_request(worker, &request, &result);
    int64_t end_ns = zoe_os_get_time_ns();

    zoe_mutex_lock(&worker->mutex);
    if (worker->cancelled) {
        zoe_array_free(&result);
    } else {
        zoe_array_free(&entry->response);
        entry->response = result;
        entry->generation = worker->opened_input.generation;
        entry->size = worker->opened_input.size;
        entry->cooldown_end_ns = end_ns + (end_ns - start_ns) * COOLDOWN_FACTOR;
    }
    entry->is_pending = false;
    worker->running = nullptr;
    notify_change(worker);
}

static void run_worker(void *argument) {
    zoe_worker *worker = argument;
    zoe_os_set_batch_scheduling();
    zoe_mutex_lock(&worker->mutex);
    while (!worker->stopping) {
        job *next = find_next_job(worker);
        if (next) {
            run_job(worker, next);
        } else {
            wait_for_change(worker, 60 * ZOE_NS_PER_S);
        }
    }
    zoe_mutex_unlock(&worker->mutex);
    close_capture(worker);
}

zoe_worker *zoe_worker_start(void) {
    zoe_worker *worker = calloc(1, sizeof *worker);
    if (worker && !(worker->thread = zoe_os_thread_start("analysis", run_worker, worker))) {
        free(worker);
        return nullptr;
    }
    return worker;
}

void zoe_worker_stop(zoe_worker *worker) {
    if (!worker) {
        return;
    }
    zoe_mutex_lock(&worker->mutex);
    worker->stopping = true;
    notify_change(worker);
    zoe_mutex_unlock(&worker->mutex);
    zoe_os_thread_join(worker->thread);
    for (size_t i = 0; i < MAX_JOBS; i++) {
        zoe_array_free(&worker->jobs[i].response);
    }
    free(worker);
}

/* Finds the job for `request`, or replaces the least recently requested job. */
static job *find_job(zoe_worker *worker, const zoe_request *request) {
    job *oldest = nullptr;
    for (job *entry = worker->jobs; entry != worker->jobs + MAX_JOBS; entry++) {
        if (zoe_requests_are_equal(&entry->request, request)) {
            return entry;
        }
        if (entry != worker->running &&
            (!oldest || entry->last_request_ns < oldest->last_request_ns)) {
            oldest = entry;
        }
    }
    zoe_array_free(&oldest->response);
    *oldest = (job){*request};
    return oldest;
}

static bool has_response(const job *entry, const zoe_query_input *input) {
    return entry->response.count > 0 && entry->generation >= input->generation;
}

void zoe_worker_request(zoe_worker *worker, const zoe_query_input *input,
                        const zoe_request *request, zoe_buffer *out) {
    int64_t now_ns = zoe_os_get_time_ns();
    int64_t deadline_ns = now_ns + RESPONSE_TIMEOUT_NS;
    zoe_mutex_lock(&worker->mutex);
    if (input->generation >= worker->input.generation) {
        worker->input = *input;
    }
    job *entry = find_job(worker, request);
    entry->last_request_ns = now_ns;
    if (!has_response(entry, input) ||
        (entry->size < input->size && now_ns >= entry->cooldown_end_ns)) {
        entry->is_pending = true;
        notify_change(worker);
    }
    for (; entry->is_pending && now_ns < deadline_ns; now_ns = zoe_os_get_time_ns()) {
        wait_for_change(worker, deadline_ns - now_ns);
        entry = find_job(worker, request);
    }
    zoe_buffer_clear(out);
    if (has_response(entry, input)) {
        zoe_put_bytes(out, zoe_slice_from_text(entry->size < input->size ? "{\"stale\":true," : "{",
                                               SIZE_MAX));
        zoe_put_bytes(out, (zoe_slice){entry->response.items + 1, entry->response.count - 1});
    } else {
        char text[40];
        snprintf(text, sizeof text, "{\"pending\":%de-3}", (int)(worker->progress * 1000));
        zoe_put_bytes(out, zoe_slice_from_text(text, SIZE_MAX));
    }
    zoe_mutex_unlock(&worker->mutex);
}
