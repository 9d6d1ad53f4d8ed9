#include "tool/record/linux/launcher.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format/probe_records.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "tool/analysis/scan/processes.h"
#include "tool/record/linux/environment.h"
#include "tool/record/linux/executable.h"
#include "tool/record/linux/libraries.h"

#define VULKAN_LAYER "VK_LAYER_ZOE_profiler"
#define VULKAN_DIRECTORY "zoe/vulkan"
#define VULKAN_MANIFEST VULKAN_DIRECTORY "/" VULKAN_LAYER ".json"
#define OPENGL_LIBRARY "libzoe-inject-opengl.so"
#define CUDA_LIBRARY "libzoe-inject-cuda.so"
#define MALLOC_LIBRARY "libzoe-inject-malloc.so"
#define PROBES_LIBRARY "libzoe-probes.so"
#define PROCESS_LIBRARY "libzoe-inject-process.so"

enum {
    DEFAULT_SAMPLE_RATE = 1000,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
};

static struct {
    bool no_inject;
    bool overlay;
    bool draws;
    const char *frame_range;
    const char *track;
    bool track_arguments;
    bool allocs;
    bool sample;
    uint64_t sample_rate;
} options = {.sample_rate = DEFAULT_SAMPLE_RATE};

/* The APIs whose injection is not part of this build, each after a space. */
static char absent_apis[32];

const zoe_flag zoe_launcher_flags[] = {
    {"no-inject", 0, nullptr, "inject nothing for Vulkan, OpenGL and CUDA",
     .enabled = &options.no_inject},
    {"overlay", 0, nullptr, "draw frame times over the program", .enabled = &options.overlay},
    {"draws", 0, nullptr, "time each Vulkan draw call", .enabled = &options.draws},
    {"frame-range", 0, "NAME", "make this NVTX range the frame", .text = &options.frame_range},
    {"track", 0, "GLOBS",
     "time each call of these functions, as in 'update_*,render'; build the program with "
     "-finstrument-functions",
     .text = &options.track},
    {"track-arguments", 0, nullptr,
     "keep the argument types of C++ names, to distinguish overloads",
     .enabled = &options.track_arguments},
    {"allocs", 0, nullptr, "record malloc, free and related functions", .enabled = &options.allocs},
    {"sample", 0, nullptr, "sample call stacks", .enabled = &options.sample},
    {"sample-rate", 0, "HZ", "sample this often (1000)", .count = &options.sample_rate,
     .positive = true, .given = &options.sample},
    {0},
};

static bool needs_gpu_injection(void) {
    return options.overlay || options.draws || options.frame_range;
}

static bool needs_preload(void) {
    return options.track || options.allocs || options.sample;
}

bool zoe_launcher_has_flags(void) {
    return options.no_inject || options.track_arguments || needs_gpu_injection() || needs_preload();
}

static bool add_vulkan_layer(void) {
    char path[PATH_MAX];
    if (!zoe_find_listable_library(VULKAN_MANIFEST, ":", path)) {
        return false;
    }
    *strrchr(path, '/') = '\0';
    /* VK_LAYER_PATH hides the system's layers, and also makes the loader ignore the other. */
    zoe_add_to_variable(getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", path,
                        false);
    zoe_add_to_variable("VK_INSTANCE_LAYERS", VULKAN_LAYER, false);
    zoe_require_variable(ZOE_INJECTION_VULKAN, "VK_INSTANCE_LAYERS", VULKAN_LAYER);
    zoe_require_variable(ZOE_INJECTION_VULKAN, "VK_ADD_LAYER_PATH", VULKAN_DIRECTORY);
    return true;
}

static bool add_cuda_injection(void) {
    static const char *const variables[] = {"CUDA_INJECTION64_PATH", "NVTX_INJECTION64_PATH"};
    char path[PATH_MAX];
    if (!zoe_find_library(CUDA_LIBRARY, path)) {
        return false;
    }
    for (size_t i = 0; i < ZOE_COUNT_OF(variables); i++) {
        const char *existing_path = zoe_os_get_variable(variables[i]);
        if (existing_path && strcmp(existing_path, path) != 0) {
            zoe_log("%s already names %s, and it can name only one tool; unset it for zoe to "
                    "record those calls",
                    variables[i], existing_path);
        } else {
            setenv(variables[i], path, true);
            zoe_require_variable(ZOE_INJECTION_CUDA, variables[i], CUDA_LIBRARY);
        }
    }
    return true;
}

/* Returns `is_present`, and logs an error if it is false. */
static bool require_library(bool is_present, const char *option, const char *library) {
    if (!is_present) {
        zoe_log("%s needs %s, which is not among this zoe's libraries; build and install that too",
                option, library);
    }
    return is_present;
}

static void set_variable_if(bool condition, const char *variable, const char *value) {
    if (condition) {
        setenv(variable, value, true);
    }
}

static bool add_preload(zoe_injection injection, const char *library, bool prepend) {
    bool found = zoe_add_preload(library, prepend);
    if (found) {
        zoe_require_variable(injection, "LD_PRELOAD", library);
    }
    return found;
}

static bool inject_gpu_apis(void) {
    bool vulkan = add_vulkan_layer();
    /* First, so that another overlay's drawing is inside the hooks. */
    bool opengl = add_preload(ZOE_INJECTION_OPENGL, OPENGL_LIBRARY, true);
    bool cuda = add_cuda_injection();
    snprintf(absent_apis, sizeof absent_apis, "%s%s%s", vulkan ? "" : " Vulkan",
             opengl ? "" : " OpenGL", cuda ? "" : " CUDA");
    /* The user's own value may choose the overlay's form. */
    const char *form = zoe_os_get_variable("ZOE_OVERLAY");
    set_variable_if(options.overlay && (!form || strcmp(form, "0") == 0), "ZOE_OVERLAY", "1");
    set_variable_if(options.draws, "ZOE_DRAWS", "1");
    set_variable_if(options.frame_range, "ZOE_NVTX_FRAME", options.frame_range);
    return require_library(!options.overlay || vulkan || opengl, "--overlay", OPENGL_LIBRARY) &&
           require_library(!options.draws || vulkan, "--draws", VULKAN_MANIFEST) &&
           require_library(!options.frame_range || cuda, "--frame-range", CUDA_LIBRARY);
}

static bool inject_probes(void) {
    char rate[24], pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    snprintf(rate, sizeof rate, "%" PRIu64, options.sample_rate);
    set_variable_if(options.sample, "ZOE_SAMPLE", rate);
    set_variable_if(options.track, "ZOE_TRACK", options.track);
    /* Under `zoe record` no program has this pid, and zoe_launcher_check_capture reports for all of
     * them. */
    set_variable_if(options.track, "ZOE_TRACK_LAUNCHED_PID", pid);
    set_variable_if(options.track_arguments, "ZOE_TRACK_ARGUMENTS", "1");
    /* The OpenGL preload contains this library. */
    if (needs_preload() && !zoe_is_injection_enabled(ZOE_INJECTION_OPENGL)) {
        zoe_add_preload(PROCESS_LIBRARY, true);
    }
    /* The allocation hooks go first, so that they also record a preloaded allocator. */
    const zoe_injection probes = ZOE_INJECTION_PROBES;
    bool ok = require_library(!options.track || add_preload(probes, PROBES_LIBRARY, false),
                              "--track", PROBES_LIBRARY) &&
              require_library(!options.sample || add_preload(probes, PROBES_LIBRARY, false),
                              "--sample", PROBES_LIBRARY) &&
              require_library(!options.allocs || add_preload(probes, MALLOC_LIBRARY, true),
                              "--allocs", MALLOC_LIBRARY);
    if (options.sample) {
        zoe_require_variable(probes, "ZOE_SAMPLE", "");
    }
    if (options.track) {
        zoe_require_variable(probes, "ZOE_TRACK", "");
    }
    return ok;
}

bool zoe_launcher_prepare(void) {
    if (options.no_inject && needs_gpu_injection()) {
        zoe_log("--overlay, --draws and --frame-range work by injection; remove --no-inject");
        return false;
    }
    if (options.track_arguments && !options.track) {
        zoe_log("--track-arguments changes the names of tracked functions; add --track GLOBS");
        return false;
    }
    zoe_make_paths_absolute();
    return (options.no_inject || inject_gpu_apis()) && inject_probes();
}

void zoe_launcher_warn_if_not_injectable(const char *program) {
    zoe_injection_error injection_error = zoe_find_injection_error(program);
    if (injection_error && (needs_gpu_injection() || needs_preload())) {
        zoe_log("%s %s, so only the programs that it starts get the injection; unless it is a "
                "launcher, %s",
                program, zoe_describe_injection_error(injection_error),
                zoe_get_injection_error_advice(injection_error));
    }
}

int zoe_explain_launch_error(const char *program, int error) {
    const char *advice = error == EACCES ? "give a file that is executable" : "check the command";
    if (error == ENOENT && !strchr(program, '/')) {
        advice = "check the name, and put ./ before a program in this directory";
    }
    zoe_log("cannot run %s: %s; %s", program, strerror(error), advice);
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

int zoe_launcher_exec_command(char **command) {
    zoe_launcher_warn_if_not_injectable(command[0]);
    execvp(command[0], command);
    return zoe_explain_launch_error(command[0], errno);
}

static bool has_tracked_functions(const zoe_capture *capture) {
    bool found = false;
    for (size_t i = 0; i < capture->streams.count; i++) {
        zoe_facts metadata = {0};
        zoe_list_facts(&capture->streams.items[i], &metadata);
        for (size_t j = 0; j < metadata.count; j++) {
            found |= strcmp(metadata.items[j].key, ZOE_FACT_TRACKED) == 0;
        }
        zoe_array_free(&metadata);
    }
    return found;
}

void zoe_launcher_check_capture(const char *path) {
    struct stat file;
    if (!options.track || (stat(path, &file) == 0 && !S_ISREG(file.st_mode))) {
        return;
    }
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!capture || !has_tracked_functions(capture)) {
        zoe_log("--track '%s' timed no function; check the names, and that the program was "
                "compiled with -finstrument-functions",
                options.track);
    }
    zoe_capture_close(capture);
}

void zoe_explain_missing_events(const char *program) {
    zoe_injection_error injection_error = zoe_find_injection_error(program);
    if (injection_error) {
        zoe_log("%s sent no events, and nothing can be injected: it %s; %s", program,
                zoe_describe_injection_error(injection_error),
                zoe_get_injection_error_advice(injection_error));
    } else if (options.no_inject) {
        zoe_log("%s sent no events; link it with libzoe and add zones, check that ZOE_DISABLE and "
                "ZOE_MANUAL are not set, or remove --no-inject",
                program);
    } else {
        zoe_log("%s sent no events: no zone ran, and no Vulkan, OpenGL or CUDA work was seen; link "
                "it with libzoe and add zones (without ZOE_DISABLE), or try --sample",
                program);
        if (*absent_apis) {
            zoe_log("this zoe was built without injection for:%s", absent_apis);
        }
    }
}
