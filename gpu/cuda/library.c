#include "gpu/cuda/library.h"

#include <stdio.h>

#include "core/base/array.h"
#include "core/os/error_state.h"
#include "core/os/library.h"
#include "core/os/process.h"

/* The API version of CUPTI 12.0 and 12.1, and the one that CUPTI 14.0 will have. */
static constexpr uint32_t MIN_CUPTI_VERSION = 18;
static constexpr uint32_t FIRST_UNSUPPORTED_CUPTI_VERSION = 140000;
static constexpr int CUDA_13_DRIVER_VERSION = 13000;
static constexpr size_t MAX_PATH_SIZE = 4096;

/* Specific to Linux: the file names and directories of NVIDIA's libraries. */
static const struct {
    const char *driver;
    const char *cupti[2]; /* of CUDA 13, then of CUDA 12 */
    const char *default_toolkit;
    const char *toolkit_subdirectories[3];
} system_paths = {
    .driver = "libcuda.so.1",
    .cupti = {"libcupti.so.13", "libcupti.so.12"},
    .default_toolkit = "/usr/local/cuda",
    .toolkit_subdirectories = {"lib64", "extras/CUPTI/lib64", "lib"},
};

zoe_cuda_library zoe_cupti;

static zoe_library *load_from_toolkit(const char *toolkit, const char *name) {
    zoe_library *library = nullptr;
    for (size_t i = 0; toolkit && !library && i < ZOE_COUNT_OF(system_paths.toolkit_subdirectories);
         i++) {
        char path[MAX_PATH_SIZE];
        snprintf(path, sizeof path, "%s/%s/%s", toolkit, system_paths.toolkit_subdirectories[i],
                 name);
        library = zoe_os_load_library(path);
    }
    return library;
}

/* An index of system_paths.cupti. CUPTI 13 does not start on a driver for CUDA 12. */
static size_t get_newest_cupti_index(void) {
    return zoe_cupti.driver_version < CUDA_13_DRIVER_VERSION;
}

/* A CUPTI that is already loaded comes first, since only that copy detects other subscribers. */
static zoe_library *find_cupti(void) {
    zoe_library *library = nullptr;
    for (size_t i = 0; !library && i < ZOE_COUNT_OF(system_paths.cupti); i++) {
        library = zoe_os_find_loaded_library(system_paths.cupti[i]);
    }
    for (size_t i = get_newest_cupti_index(); !library && i < ZOE_COUNT_OF(system_paths.cupti);
         i++) {
        const char *name = system_paths.cupti[i];
        library = zoe_os_load_library(name);
        library = library ? library : load_from_toolkit(zoe_os_get_variable("CUDA_HOME"), name);
        library = library ? library : load_from_toolkit(system_paths.default_toolkit, name);
    }
    return library;
}

static zoe_function_pointer find_function(zoe_library *library, const char *name,
                                          const char **missing_name) {
    zoe_function_pointer function = zoe_os_find_function(library, name);
    if (!function) {
        *missing_name = name;
    }
    return function;
}

#define LOAD_FUNCTION(name) \
    zoe_cupti.name = (typeof(zoe_cupti.name))find_function(library, #name, &missing_name);

bool zoe_cuda_load_libraries(const char *cupti_path, char *error, size_t error_size) {
    if (zoe_cupti.cupti_version) {
        return true;
    }
    ZOE_PRESERVE_LOADER_ERROR();
    /* The driver comes first, because some CUPTI calls crash without one. */
    zoe_library *library = zoe_os_load_library(system_paths.driver);
    if (!library) {
        snprintf(error, error_size, "there is no NVIDIA driver (%s)",
                 zoe_os_describe_library_error());
        return false;
    }
    const char *missing_name = nullptr;
    ZOE_CUDA_DRIVER_FUNCTIONS(LOAD_FUNCTION)
    if (missing_name || zoe_cupti.cuDriverGetVersion(&zoe_cupti.driver_version) != CUDA_SUCCESS) {
        snprintf(error, error_size, "there is no NVIDIA driver (%s is only a stub)",
                 system_paths.driver);
        return false;
    }

    library = cupti_path ? zoe_os_load_library(cupti_path) : find_cupti();
    if (!library) {
        snprintf(error, error_size, "%s; set ZOE_CUPTI to the path of %s",
                 cupti_path ? zoe_os_describe_library_error() : "CUPTI was not found",
                 system_paths.cupti[get_newest_cupti_index()]);
        return false;
    }
    ZOE_CUPTI_FUNCTIONS(LOAD_FUNCTION)
    if (missing_name) {
        snprintf(error, error_size, "the CUPTI library has no %s; check ZOE_CUPTI", missing_name);
        return false;
    }
    uint32_t version = 0;
    zoe_cupti.cuptiGetVersion(&version);
    if (version < MIN_CUPTI_VERSION || version >= FIRST_UNSUPPORTED_CUPTI_VERSION) {
        snprintf(error, error_size,
                 "CUPTI's API version is %u; set ZOE_CUPTI to that of CUDA 12 or 13", version);
        return false;
    }
    zoe_cupti.cupti_version = version;
    return true;
}
