#include "tool/viewer/server/viewer.h"

#include <string.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/thread.h"
#include "tool/viewer/queries/queries.h"

static constexpr int64_t RECORD_READ_STEP_NS = 4 * ZOE_NS_PER_MS;
static constexpr int64_t LONG_POLL_TIMEOUT_NS = ZOE_NS_PER_S;

bool zoe_viewer_init(zoe_viewer *viewer, const zoe_view_model *settings) {
    *viewer = (zoe_viewer){.model = *settings, .uploaded_baseline = ZOE_NO_HANDLE};
    viewer->input =
        (zoe_query_input){.growing = settings->is_live, .budget_ns = settings->budget_ns};
    zoe_overview_init(&viewer->model.overview);
    viewer->lock = zoe_rwlock_create();
    return viewer->lock && (viewer->workers[0] = zoe_worker_start()) &&
           (viewer->workers[1] = zoe_worker_start());
}

void zoe_viewer_free(zoe_viewer *viewer) {
    zoe_worker_stop(viewer->workers[0]);
    zoe_worker_stop(viewer->workers[1]);
    zoe_overview_free(&viewer->model.overview);
    zoe_capture_close(viewer->model.capture);
    zoe_os_close(viewer->uploaded_baseline);
    zoe_rwlock_destroy(viewer->lock);
}

/* Increments the version, releases the exclusive lock and wakes the long polls. */
static void publish_and_unlock(zoe_viewer *viewer) {
    viewer->input.size = viewer->model.capture->file_size;
    atomic_store(&viewer->version, (uint32_t)++viewer->model.version);
    zoe_rwlock_unlock_exclusive(viewer->lock);
    zoe_os_wake_all(&viewer->version);
}

bool zoe_viewer_open(zoe_viewer *viewer, const char *path, char error[ZOE_CAPTURE_ERROR_SIZE]) {
    zoe_view_model *model = &viewer->model;
    zoe_capture *capture =
        zoe_capture_open(path, model->is_live ? ZOE_CAPTURE_GROWING : ZOE_CAPTURE_STATIC, error);
    if (!capture) {
        return false;
    }
    zoe_rwlock_lock_exclusive(viewer->lock);
    zoe_overview_free(&model->overview);
    zoe_capture_close(model->capture);
    model->capture = capture;
    zoe_overview_init(&model->overview);
    zoe_overview_read_index(&model->overview, capture);
    zoe_overview_read_records(&model->overview, capture,
                              zoe_os_get_time_ns() + 20 * RECORD_READ_STEP_NS);
    snprintf(viewer->input.path, sizeof viewer->input.path, "%s", path);
    viewer->input.generation++;
    publish_and_unlock(viewer);
    return true;
}

bool zoe_viewer_update(zoe_viewer *viewer) {
    zoe_view_model *model = &viewer->model;
    if (!model->is_live && model->overview.has_all_records) {
        return false;
    }
    zoe_rwlock_lock_exclusive(viewer->lock);
    bool grew = model->is_live && zoe_capture_refresh(model->capture);
    if (grew) {
        zoe_overview_read_index(&model->overview, model->capture);
    }
    bool had_all_records = model->overview.has_all_records;
    zoe_overview_read_records(&model->overview, model->capture,
                              zoe_os_get_time_ns() + RECORD_READ_STEP_NS);
    /* Each version makes the page reload its tiles, so records are published only once all are
     * read. */
    if (grew || had_all_records != model->overview.has_all_records) {
        publish_and_unlock(viewer);
    } else {
        zoe_rwlock_unlock_exclusive(viewer->lock);
    }
    return !model->overview.has_all_records;
}

void zoe_viewer_set_status(zoe_viewer *viewer, const zoe_live_status *status) {
    const zoe_live_status *previous = &viewer->model.live;
    if (previous->connected != status->connected ||
        previous->dropped_oldest != status->dropped_oldest || previous->stream != status->stream ||
        strcmp(previous->target, status->target) != 0 ||
        strcmp(previous->error, status->error) != 0) {
        zoe_rwlock_lock_exclusive(viewer->lock);
        viewer->model.live = *status;
        publish_and_unlock(viewer);
    }
}

bool zoe_viewer_set_baseline(zoe_viewer *viewer, const char *path, const char *name,
                             zoe_handle handle, char error[ZOE_CAPTURE_ERROR_SIZE]) {
    zoe_capture *baseline = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!baseline) {
        zoe_os_close(handle);
        return false;
    }
    zoe_capture_close(baseline);
    zoe_rwlock_lock_exclusive(viewer->lock);
    zoe_os_close(viewer->uploaded_baseline);
    viewer->uploaded_baseline = handle;
    snprintf(viewer->input.baseline, sizeof viewer->input.baseline, "%s", path);
    snprintf(viewer->model.baseline, sizeof viewer->model.baseline, "%s", name);
    viewer->model.baseline_count++;
    viewer->input.generation++;
    publish_and_unlock(viewer);
    return true;
}

void zoe_viewer_execute_query(zoe_viewer *viewer, zoe_request *request, zoe_buffer *out) {
    int64_t known_version = zoe_request_get_number(request, "unless", 0, UINT32_MAX, -1);
    if (known_version >= 0) {
        zoe_os_wait(&viewer->version, (uint32_t)known_version, LONG_POLL_TIMEOUT_NS);
    }
    const zoe_query *query = zoe_find_query(request);
    zoe_rwlock_lock_shared(viewer->lock);
    if (request->error[0] || query->from_view_model) {
        zoe_execute_query(&viewer->model, nullptr, request, out);
        zoe_rwlock_unlock_shared(viewer->lock);
        return;
    }
    zoe_query_input input = viewer->input;
    zoe_rwlock_unlock_shared(viewer->lock);
    zoe_worker_request(viewer->workers[query->scans_capture], &input, request, out);
}
