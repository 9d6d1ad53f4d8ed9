#include "tool/record/linux/inspection.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A new thread sets its name only after it starts, so the scan is repeated. */
static constexpr int THREAD_SCAN_COUNT = 3;

/* Substrings of library paths. Many programs link an API that they never call, so a driver must be
 * loaded too. */
static const struct {
    const char *own_library;
    const char *loaders[4];
    const char *drivers[5];
} apis[ZOE_INJECTION_COUNT] = {
    [ZOE_INJECTION_OPENGL] = {"/libzoe-inject-opengl.so",
                              {"/libGLdispatch.so", "/libGL.so", "/libEGL.so"},
                              {"/libGLX_", "/libEGL_", "_dri.so", "/libgallium"}},
    [ZOE_INJECTION_VULKAN] = {"/libzoe-inject-vulkan.so",
                              {"/libvulkan.so"},
                              {"/libvulkan_", "/libGLX_nvidia", "amdvlk", "/libvk_swiftshader"}},
    [ZOE_INJECTION_CUDA] = {"/libzoe-inject-cuda.so", {"/libcuda.so"}, {"/libcuda.so"}},
};

/* Appends a NUL. False if the file cannot be opened. */
static bool read_process_file(pid_t pid, const char *name, zoe_buffer *contents) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t block[16384];
    for (ssize_t size; descriptor >= 0 && (size = read(descriptor, block, sizeof block)) > 0;) {
        zoe_put_bytes(contents, (zoe_slice){block, (size_t)size});
    }
    close(descriptor);
    zoe_put_bytes(contents, (zoe_slice){(const uint8_t *)"", 1});
    return descriptor >= 0 && !contents->failed;
}

static bool contains_any(const char *text, const char *const *parts) {
    while (*parts && !strstr(text, *parts)) {
        parts++;
    }
    return *parts != nullptr;
}

static void inspect_memory_map(zoe_inspection *self, const char *map, zoe_slice environment) {
    /* A program that sets its title overwrites what /proc shows of its environment. */
    bool has_preload = strstr(map, apis[ZOE_INJECTION_OPENGL].own_library) ||
                       strstr(map, "/libzoe-inject-process.so");
    bool is_overwritten =
        has_preload && !memmem(environment.data, environment.size, "libzoe-", strlen("libzoe-"));
    for (zoe_injection i = 0; i < ZOE_INJECTION_COUNT; i++) {
        const char *variable = is_overwritten ? nullptr : zoe_find_removed_variable(i, environment);
        self->injections[i].removed_variable = variable;
        if (i == ZOE_INJECTION_PROBES) {
            self->injections[i].is_bypassed = variable && !self->injection_error;
        } else if (!zoe_is_injection_enabled(i) || strstr(map, apis[i].own_library)) {
            self->injections[i].is_bypassed = false;
        } else if ((variable || self->injection_error || self->user != geteuid()) &&
                   contains_any(map, apis[i].loaders) && contains_any(map, apis[i].drivers)) {
            self->injections[i].is_bypassed = true;
        }
    }
}

static bool has_removed_variable(zoe_slice environment) {
    bool found = false;
    for (zoe_injection i = 0; i < ZOE_INJECTION_COUNT; i++) {
        found |= zoe_find_removed_variable(i, environment) != nullptr;
    }
    return found;
}

static bool is_same_image(pid_t pid, const zoe_proc_stat *stat) {
    zoe_proc_stat current;
    return zoe_proc_read_stat(pid, &current) && !current.exiting &&
           current.arguments_start == stat->arguments_start &&
           strcmp(current.name, stat->name) == 0;
}

/* False if the process's environment is not readable. */
static bool inspect_libraries(zoe_inspection *self, pid_t pid, const zoe_proc_stat *stat) {
    char executable[32];
    snprintf(executable, sizeof executable, "/proc/%d/exe", pid);
    self->injection_error = zoe_find_injection_error(executable);
    zoe_buffer environment = {0}, map = {0};
    bool is_readable = read_process_file(pid, "environ", &environment);
    /* Reading /proc/PID/maps blocks the process's mmap calls, so it is skipped where possible.
     * During an exec or an exit both files are truncated. */
    if (is_readable && stat->arguments_start &&
        (self->injection_error || self->user != geteuid() ||
         has_removed_variable(zoe_buffer_to_slice(&environment))) &&
        read_process_file(pid, "maps", &map) && is_same_image(pid, stat)) {
        inspect_memory_map(self, (const char *)map.items, zoe_buffer_to_slice(&environment));
    }
    zoe_array_free(&environment);
    zoe_array_free(&map);
    return is_readable;
}

/* A forked child has a sampler thread before it has a stream, and most exec or exit before then. */
static bool has_drain_thread(pid_t pid) {
    zoe_ids threads = zoe_proc_list_threads(pid);
    bool found = false;
    for (size_t i = 0; !found && i < threads.count; i++) {
        pid_t thread = (pid_t)threads.items[i];
        found = thread != pid && zoe_proc_has_thread_prefix(pid, thread, "zoe:drain");
    }
    zoe_array_free(&threads);
    return found;
}

static bool is_any_injection_enabled(void) {
    bool enabled = false;
    for (zoe_injection i = 0; i < ZOE_INJECTION_COUNT; i++) {
        enabled |= zoe_is_injection_enabled(i);
    }
    return enabled;
}

void zoe_inspect_process(zoe_inspection *inspection, pid_t pid, const zoe_proc_stat *stat) {
    char status[8192];
    zoe_proc_read_text(pid, "status", status, sizeof status);
    const char *users = strstr(status, "\nUid:\t");
    uint64_t library_kib = zoe_proc_parse_field(status, "\nVmLib:");
    if (!users || !library_kib) {
        return;
    }
    inspection->user = (uid_t)zoe_proc_parse_field(users + strlen("\nUid:\t"), "\t");
    bool has_new_threads = stat->thread_count != inspection->thread_count;
    if (is_any_injection_enabled() && (library_kib != inspection->library_kib || has_new_threads) &&
        !inspect_libraries(inspection, pid, stat)) {
        /* The profiler has a thread of its own, and so has each GPU driver. */
        inspection->is_opaque |= inspection->user != geteuid() && stat->thread_count > 1;
    }
    inspection->library_kib = library_kib;
    inspection->thread_count = stat->thread_count;
    if (has_new_threads && stat->thread_count > 1) {
        inspection->thread_scans_left = THREAD_SCAN_COUNT;
    }
    if (inspection->thread_scans_left && !inspection->has_profiler) {
        inspection->thread_scans_left--;
        inspection->has_profiler = has_drain_thread(pid);
    }
}
