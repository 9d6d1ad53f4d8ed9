#include "stacks/symbols/modules.h"

#include <string.h>

typedef struct module_scan {
    zoe_modules *modules;
    bool has_started;
} module_scan;

static void add_module(zoe_modules *modules, const zoe_module_info *info) {
    size_t path_size = strlen(info->path) + 1, name_size = strlen(info->name) + 1;
    zoe_module *module = malloc(sizeof *module + path_size + name_size);
    if (!module || !zoe_array_push(&modules->entries, (zoe_module_entry){module, true, true})) {
        free(module);
        return;
    }
    *module = (zoe_module){.info = *info};
    char *strings = (char *)(module + 1);
    module->info.path = memcpy(strings, info->path, path_size);
    module->info.name = memcpy(strings + path_size, info->name, name_size);
}

static void visit_module(void *context, const zoe_module_info *info) {
    module_scan *scan = context;
    zoe_modules *modules = scan->modules;
    for (size_t i = 0; !scan->has_started && i < modules->entries.count; i++) {
        modules->entries.items[i].is_loaded = modules->entries.items[i].is_new = false;
    }
    scan->has_started = true;
    for (size_t i = 0; i < modules->entries.count; i++) {
        const zoe_module_info *known = &modules->entries.items[i].module->info;
        if (known->start == info->start && known->end == info->end &&
            strcmp(known->path, info->path) == 0 &&
            memcmp(known->build_id, info->build_id, sizeof info->build_id) == 0) {
            modules->entries.items[i].is_loaded = true;
            return;
        }
    }
    add_module(modules, info);
}

bool zoe_modules_update(zoe_modules *modules) {
    bool has_changed =
        zoe_os_list_modules(&modules->generation, visit_module, &(module_scan){modules});
    for (size_t i = 0; has_changed && i < modules->entries.count; i++) {
        if (modules->entries.items[i].is_new) {
            zoe_module_open(modules->entries.items[i].module);
        }
    }
    return has_changed;
}

void zoe_modules_prune(zoe_modules *modules) {
    for (size_t i = modules->entries.count; i-- > 0;) {
        zoe_module_entry entry = modules->entries.items[i];
        if (!entry.is_loaded) {
            zoe_module_close(entry.module);
            free(entry.module);
            zoe_array_remove(&modules->entries, i, 1);
        }
    }
}

void zoe_modules_free(zoe_modules *modules) {
    for (size_t i = 0; i < modules->entries.count; i++) {
        modules->entries.items[i].is_loaded = false;
    }
    zoe_modules_prune(modules);
    zoe_array_free(&modules->entries);
    modules->generation = 0;
}

zoe_module *zoe_modules_find(const zoe_modules *modules, uintptr_t address) {
    for (size_t i = 0; i < modules->entries.count; i++) {
        const zoe_module_entry *entry = &modules->entries.items[i];
        if (entry->is_loaded && address >= entry->module->info.start &&
            address < entry->module->info.end) {
            return entry->module;
        }
    }
    return nullptr;
}
