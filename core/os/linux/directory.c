#include "core/os/directory.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void zoe_os_absolute_path(const char *path, char *absolute, size_t size) {
    size_t length = path[0] != '/' && getcwd(absolute, size) ? strlen(absolute) : 0;
    snprintf(absolute + length, size - length, "%s%s", length ? "/" : "", path);
}

bool zoe_os_create_directories(const char *path) {
    char prefix[PATH_MAX];
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        snprintf(prefix, sizeof prefix, "%.*s", (int)(slash - path), path);
        mkdir(prefix, 0777);
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

uint64_t zoe_os_get_file_size(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}

void zoe_os_list_directory(const char *path, void (*visit)(void *context, const char *name),
                           void *context) {
    DIR *entries = opendir(path);
    if (!entries) {
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        if (entry->d_name[0] != '.') {
            visit(context, entry->d_name);
        }
    }
    closedir(entries);
}

typedef struct id_list {
    zoe_ids ids;
    bool failed;
} id_list;

static void add_id(void *context, const char *name) {
    id_list *list = context;
    uint32_t id = (uint32_t)strtoul(name, nullptr, 10);
    list->failed |= id && !zoe_array_push(&list->ids, id);
}

zoe_ids zoe_os_list_ids(const char *path) {
    id_list list = {0};
    zoe_os_list_directory(path, add_id, &list);
    if (list.failed) {
        zoe_array_free(&list.ids);
    }
    return list.ids;
}
