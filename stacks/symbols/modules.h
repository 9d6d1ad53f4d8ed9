/* The modules that are loaded in this process. One thread at a time may use a set. */
#ifndef ZOE_STACKS_SYMBOLS_MODULES_H
#define ZOE_STACKS_SYMBOLS_MODULES_H

#include "stacks/symbols/module.h"

typedef struct zoe_module_entry {
    zoe_module *module;
    bool is_loaded;
    bool is_new;
} zoe_module_entry;

/* A zeroed one is empty. */
typedef struct zoe_modules {
    ZOE_ARRAY(zoe_module_entry) entries;
    uint64_t generation; /* for zoe_os_list_modules */
} zoe_modules;

/* Adds newly loaded modules with `is_new` set, and clears `is_loaded` of unloaded ones. Returns
 * whether anything changed; if nothing did, it is cheap and allocates nothing. */
bool zoe_modules_update(zoe_modules *modules);
/* Closes and removes the unloaded modules. */
void zoe_modules_prune(zoe_modules *modules);
void zoe_modules_free(zoe_modules *modules);

/* nullptr if no loaded module has the address. */
zoe_module *zoe_modules_find(const zoe_modules *modules, uintptr_t address);

#endif
