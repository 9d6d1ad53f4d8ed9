#include "core/live/async_writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/base/allocator.h"
#include "core/client/client.h"
#include "core/os/directory.h"
#include "core/os/file.h"
#include "core/os/log.h"

#define DEFAULT_DIRECTORY "zoe-spikes"
constexpr int MAX_PENDING_JOBS = 4;

void zoe_async_writer_init(zoe_async_writer *writer, const zoe_process *process,
                           const zoe_options *settings) {
    /* The program may change its working directory later. */
    zoe_os_absolute_path(settings->spike_dir ? settings->spike_dir : DEFAULT_DIRECTORY,
                         writer->directory, sizeof writer->directory);
    const char *name = process->program;
    for (size_t i = 0; name[i] && i + 1 < sizeof writer->program; i++) {
        writer->program[i] = (char)(isalnum((unsigned char)name[i]) ? name[i] : '_');
    }
    writer->pid = process->pid;
    writer->output.progress = &zoe_global_client.queue.header->progress;
    writer->limit = (uint64_t)settings->spike_mib << 20;
}

static void free_job(zoe_save_job *job) {
    zoe_deallocate(job->path);
    zoe_array_free(&job->chunks);
}

static void delete_spike(zoe_async_writer *writer, size_t index) {
    zoe_os_remove(writer->spikes.items[index].path);
    zoe_deallocate(writer->spikes.items[index].path);
    zoe_array_remove(&writer->spikes, index, 1);
}

/* Deletes this run's spike files, lowest `cost_ns` first, until `size` more bytes fit in `limit`.
 * Returns false and deletes nothing if that would delete a file of at least `cost_ns`. */
static bool evict_spikes(zoe_async_writer *writer, uint64_t size, int64_t cost_ns) {
    uint64_t used_bytes = size, retained_bytes = size;
    for (size_t i = 0; i < writer->spikes.count; i++) {
        used_bytes += writer->spikes.items[i].size;
        retained_bytes +=
            writer->spikes.items[i].cost_ns >= cost_ns ? writer->spikes.items[i].size : 0;
    }
    while (retained_bytes <= writer->limit && used_bytes > writer->limit) {
        size_t cheapest_index = 0;
        for (size_t i = 1; i < writer->spikes.count; i++) {
            bool is_cheaper =
                writer->spikes.items[i].cost_ns < writer->spikes.items[cheapest_index].cost_ns;
            cheapest_index = is_cheaper ? i : cheapest_index;
        }
        used_bytes -= writer->spikes.items[cheapest_index].size;
        delete_spike(writer, cheapest_index);
    }
    return retained_bytes <= writer->limit;
}

static bool write_file(zoe_async_writer *writer, const char *path, zoe_if_exists if_exists) {
    return zoe_capture_output_create(&writer->output, path, if_exists) &&
           zoe_capture_output_write(&writer->output,
                                    zoe_buffer_to_slice(&writer->current.chunks)) &&
           zoe_capture_output_finish(&writer->output);
}

static bool write_in_directory(zoe_async_writer *writer) {
    static const char *const reason_names[] = {
        [ZOE_SAVE_REQUESTED] = "history", [ZOE_SAVE_SPIKE] = "spike", [ZOE_SAVE_HANG] = "hang"};
    char path[ZOE_PATH_SIZE + 128];
    snprintf(path, sizeof path, "%s/%s-%u-%s-%" PRIu64 ".zoe", writer->directory, writer->program,
             writer->pid, reason_names[writer->current.reason], writer->current.frame);
    /* If this fails, creating the file fails too, and logs the error. */
    zoe_os_create_directories(writer->directory);
    return write_file(writer, path, ZOE_IF_EXISTS_RENAME_QUIETLY);
}

/* The file that `current` supersedes: the hang or the early save of the same frame. */
static zoe_saved_file *find_superseded_file(const zoe_async_writer *writer) {
    for (size_t i = 0; i < writer->spikes.count; i++) {
        if (writer->spikes.items[i].frame == writer->current.frame) {
            return &writer->spikes.items[i];
        }
    }
    return nullptr;
}

static bool has_capacity(const zoe_async_writer *writer, uint64_t size) {
    for (size_t i = 0; i < writer->spikes.count; i++) {
        size += writer->spikes.items[i].size;
    }
    return size <= writer->limit;
}

/* Adds the file that was just written to `spikes`, replacing the one that it supersedes. */
static void register_file(zoe_async_writer *writer, bool is_complete, int64_t logged_cost_ns) {
    const zoe_save_job *job = &writer->current;
    zoe_saved_file *superseded = find_superseded_file(writer);
    const char *path = writer->output.path;
    if (superseded && !is_complete) {
        zoe_os_remove(path);
        return;
    }
    bool reuses_name =
        superseded && superseded->reason == job->reason && rename(path, superseded->path) == 0;
    path = reuses_name ? superseded->path : path;
    /* The file is larger than `chunks` by its index. */
    zoe_saved_file file = {reuses_name ? superseded->path : zoe_duplicate_string(path),
                           zoe_os_get_file_size(path), job->frame, is_complete ? job->cost_ns : 0,
                           job->reason};
    if (reuses_name) {
        zoe_array_remove(&writer->spikes, (size_t)(superseded - writer->spikes.items), 1);
    } else if (superseded) {
        delete_spike(writer, (size_t)(superseded - writer->spikes.items));
    }
    if (!file.path || !file.size || !evict_spikes(writer, file.size, file.cost_ns) ||
        !zoe_array_push(&writer->spikes, file)) {
        zoe_os_remove(path);
        zoe_deallocate(file.path);
    } else if (file.cost_ns > logged_cost_ns) {
        zoe_log("%s %.1f ms; saved %s",
                job->reason == ZOE_SAVE_HANG ? "a frame is still open after" : "a frame took",
                (double)job->cost_ns / 1e6, file.path);
    }
}

static void save_spike(zoe_async_writer *writer) {
    const zoe_save_job *job = &writer->current;
    if (job->chunks.count > writer->limit && !writer->has_logged_error) {
        zoe_log("cannot save the spike at frame %" PRIu64
                ": its %zu bytes exceed the limit of %" PRIu64 " MiB; raise ZOE_SPIKE_MIB",
                job->frame, job->chunks.count, writer->limit >> 20);
        writer->has_logged_error = true;
    }
    zoe_saved_file *superseded = find_superseded_file(writer);
    int64_t logged_cost_ns =
        superseded && superseded->reason == job->reason ? superseded->cost_ns : 0;
    if (superseded && job->chunks.count <= writer->limit &&
        !has_capacity(writer, job->chunks.count)) {
        delete_spike(writer, (size_t)(superseded - writer->spikes.items));
    }
    if (!evict_spikes(writer, job->chunks.count, job->cost_ns)) {
        return;
    }
    writer->output.is_quiet = writer->has_logged_error;
    bool is_complete = write_in_directory(writer);
    writer->has_logged_error |= !is_complete;
    if (writer->output.was_created) {
        register_file(writer, is_complete, logged_cost_ns);
    }
}

static void run_current_job(void *context) {
    zoe_async_writer *writer = context;
    zoe_thread_set_mode(ZOE_THREAD_MUTED);
    zoe_os_register_profiler_thread();
    writer->output.is_quiet = false;
    if (writer->current.reason != ZOE_SAVE_REQUESTED) {
        save_spike(writer);
    } else if (writer->current.path) {
        write_file(writer, writer->current.path, ZOE_IF_EXISTS_FAIL);
    } else if (write_in_directory(writer)) {
        zoe_log("saved %s", writer->output.path);
    }
    free_job(&writer->current);
    atomic_store(&writer->is_done, true);
}

void zoe_async_writer_add(zoe_async_writer *writer, zoe_save_job job) {
    if (job.chunks.failed || !zoe_array_push(&writer->pending, job)) {
        zoe_log("cannot save a capture: %s; lower ZOE_HISTORY_MIB",
                zoe_os_describe_error(ZOE_OS_ERROR_NO_MEMORY));
        free_job(&job);
    }
    /* Drops the job with the lowest `cost_ns`, so that a slow disk cannot make memory grow. */
    if (writer->pending.count > MAX_PENDING_JOBS) {
        size_t cheapest_index = 0;
        for (size_t i = 1; i < writer->pending.count; i++) {
            bool is_cheaper =
                writer->pending.items[i].cost_ns <= writer->pending.items[cheapest_index].cost_ns;
            cheapest_index = is_cheaper ? i : cheapest_index;
        }
        zoe_log("dropped the capture of frame %" PRIu64
                ": %d captures are already waiting for the disk; save to a faster disk or raise "
                "the spike threshold",
                writer->pending.items[cheapest_index].frame, MAX_PENDING_JOBS);
        free_job(&writer->pending.items[cheapest_index]);
        zoe_array_remove(&writer->pending, cheapest_index, 1);
    }
}

void zoe_async_writer_poll(zoe_async_writer *writer, bool wait_for_all) {
    for (;;) {
        if (writer->thread && (wait_for_all || atomic_load(&writer->is_done))) {
            zoe_os_thread_join(writer->thread);
            writer->thread = nullptr;
        }
        if (writer->thread || !writer->pending.count) {
            return;
        }
        writer->current = writer->pending.items[0];
        zoe_array_remove(&writer->pending, 0, 1);
        atomic_store(&writer->is_done, false);
        writer->thread =
            wait_for_all ? nullptr : zoe_os_thread_start("writer", run_current_job, writer);
        if (!writer->thread) {
            run_current_job(writer);
        }
    }
}

void zoe_async_writer_free(zoe_async_writer *writer) {
    zoe_async_writer_poll(writer, true);
    for (size_t i = 0; i < writer->spikes.count; i++) {
        zoe_deallocate(writer->spikes.items[i].path);
    }
    zoe_array_free(&writer->spikes);
    zoe_array_free(&writer->pending);
}
