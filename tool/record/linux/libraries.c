#include "tool/record/linux/libraries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/format/interner.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/socket.h"
#include "tool/record/linux/environment.h"

#define PLATFORM_LINK "%.*s/zoe/preload-%s-%s"

bool zoe_find_library(const char *name, char path[PATH_MAX]) {
    static const char *const directories[] = {ZOE_LIBRARIES_FROM_BIN, "../lib"};
    char binary_directory[PATH_MAX], candidate[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", binary_directory)) {
        return false;
    }
    *strrchr(binary_directory, '/') = '\0';
    for (size_t i = 0; i < ZOE_COUNT_OF(directories); i++) {
        snprintf(candidate, sizeof candidate, "%s/%s", binary_directory, directories[i]);
        if (realpath(candidate, path)) {
            size_t length = strlen(path);
            snprintf(path + length, PATH_MAX - length, "/%s", name);
            if (access(path, R_OK) == 0) {
                return true;
            }
        }
    }
    return false;
}

/* In LD_PRELOAD, a $ starts a token. */
#define PRELOAD_SEPARATORS " :$"

/* The link is named by a hash of `directory` and is never removed, since no zoe process outlives
 * `zoe run`. */
static bool link_directory(const char *directory, char link[PATH_MAX]) {
    char parent[ZOE_SOCKET_PATH_SIZE], target[PATH_MAX];
    const char *selected = zoe_os_get_variable("ZOE_SOCKET_DIR");
    bool is_usable = selected && selected[0] == '/' && !strpbrk(selected, PRELOAD_SEPARATORS);
    if (!(is_usable && zoe_os_get_socket_directory(selected, parent)) &&
        !zoe_os_get_socket_directory(nullptr, parent)) {
        return false;
    }
    uint64_t hash = zoe_hash_text(0, zoe_slice_from_text(directory, SIZE_MAX));
    snprintf(link, PATH_MAX, "%s/.lib-%016" PRIx64, parent, hash);
    return (symlink(directory, link) == 0 || errno == EEXIST) && realpath(link, target) &&
           strcmp(target, directory) == 0;
}

bool zoe_find_listable_library(const char *name, const char *separators, char path[PATH_MAX]) {
    if (!zoe_find_library(name, path)) {
        return false;
    }
    if (!strpbrk(path, separators)) {
        return true;
    }
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%.*s", (int)(strlen(path) - strlen(name) - 1), path);
    if (!link_directory(directory, path)) {
        zoe_log(
            "cannot inject %s: the path %s has a space, a colon or a $, and no link to it can be "
            "made: %s; set ZOE_SOCKET_DIR to a directory that only you can open",
            name, directory, strerror(errno));
        return false;
    }
    size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "/%s", name);
    return true;
}

bool zoe_add_preload(const char *name, bool prepend) {
    char path[PATH_MAX], link[2 * PATH_MAX];
    if (!zoe_find_listable_library(name, PRELOAD_SEPARATORS, path)) {
        return false;
    }
    if (zoe_variable_has_item("LD_PRELOAD", path)) {
        return true;
    }
    /* Each process's loader expands ${PLATFORM}, so that a 32-bit one loads a stub instead. */
    int directory_length = (int)(strrchr(path, '/') - path);
    const char *platform = (const char *)getauxval(AT_PLATFORM); /* NOLINT(*-no-int-to-ptr) */
    snprintf(link, sizeof link, PLATFORM_LINK, directory_length, path, platform ? platform : "?",
             name);
    bool has_links = access(link, R_OK) == 0;
    snprintf(link, sizeof link, PLATFORM_LINK, directory_length, path, "${PLATFORM}", name);
    zoe_add_to_variable("LD_PRELOAD", has_links ? link : path, prepend);
    return true;
}
