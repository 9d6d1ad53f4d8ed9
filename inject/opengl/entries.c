#include "inject/opengl/entries.h"

#include <stdatomic.h>

#include "core/os/log.h"
#include "probes/elf/module.h"

const zoe_hook *zoe_hook_find(const char *name) {
    bool has_prefix = name && (name[0] == 'X' || (name[0] == 'g' && name[1] == 'l') ||
                               (name[0] == 'e' && name[1] == 'g'));
    for (size_t i = 0; has_prefix && i < ZOE_HOOK_COUNT; i++) {
        if (zoe_elf_are_names_equal(zoe_hooks[i].name, name)) {
            return &zoe_hooks[i];
        }
    }
    return nullptr;
}

bool zoe_hook_is_entry(const zoe_hook *hook, zoe_gl_function function) {
    for (size_t i = 0; i < ZOE_HOOK_ENTRY_COUNT; i++) {
        if (function == hook->get_entry(i)) {
            return true;
        }
    }
    return false;
}

static const void *get_module_id(zoe_gl_function function) {
    const struct link_map *map = zoe_elf_find_map((uintptr_t)function);
    return map ? map->l_ld : nullptr;
}

zoe_gl_function zoe_hook_wrap(const zoe_hook *hook, zoe_gl_function real) {
    if (!hook || !real || zoe_hook_is_entry(hook, real)) {
        return real;
    }
    for (size_t i = 0; i < ZOE_HOOK_ENTRY_COUNT; i++) {
        if (hook->bindings[i].real == real) {
            return hook->get_entry(i);
        }
    }
    for (size_t i = 0; i < ZOE_HOOK_ENTRY_COUNT; i++) {
        zoe_gl_function bound = nullptr;
        if (atomic_compare_exchange_strong(&hook->bindings[i].real, &bound, real) ||
            bound == real) {
            hook->bindings[i].module_id = get_module_id(real);
            return hook->get_entry(i);
        }
    }
    static atomic_flag was_reported = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&was_reported)) {
        zoe_log("%s has more than %d implementations in this process; calls of the others are not "
                "recorded",
                hook->name, ZOE_HOOK_ENTRY_COUNT);
    }
    return real;
}

void zoe_hooks_unbind_unloaded(void) {
    for (size_t i = 0; i < ZOE_HOOK_COUNT; i++) {
        for (size_t j = 0; j < ZOE_HOOK_ENTRY_COUNT; j++) {
            zoe_hook_binding *binding = &zoe_hooks[i].bindings[j];
            if (binding->module_id && binding->module_id != get_module_id(binding->real)) {
                binding->module_id = nullptr;
                binding->real = (zoe_gl_function)0;
            }
        }
    }
}
