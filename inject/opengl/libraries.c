#include "inject/opengl/libraries.h"

#include "core/base/array.h"
#include "core/base/map.h"
#include "core/os/log.h"
#include "inject/opengl/entries.h"
#include "probes/elf/module.h"

/* An API is recognized by its functions, since drivers and bundled libraries have arbitrary file
 * names. A library that defines only some of a row's functions is not hooked. */
static const char *const required_functions[][3] = {
    {"glGetString", "glGetError", "glViewport"},
    {"glXChooseVisual", "glXMakeCurrent", "glXSwapBuffers"},
    {"eglGetProcAddress", "eglMakeCurrent", "eglSwapBuffers"},
    {"XOpenDisplay", "XCloseDisplay", "XSync"},
};

static struct {
    uint64_t module_list_hash;
    /* One symbol of each hooked library. A library that is reloaded at the same address leaves the
     * hash as it was, but has its original symbols again. */
    struct {
        const Elf64_Sym *symbol;
        Elf64_Addr value;
    } hooked[64];
    size_t hooked_count;
} last_scan;

static bool implements_api(const zoe_elf_module *module) {
    for (size_t i = 0; i < ZOE_COUNT_OF(required_functions); i++) {
        size_t count = 0;
        while (count < ZOE_COUNT_OF(required_functions[i]) &&
               zoe_elf_find_symbol(module, required_functions[i][count], STT_FUNC)) {
            count++;
        }
        if (count == ZOE_COUNT_OF(required_functions[i])) {
            return true;
        }
    }
    return false;
}

static bool is_window_system_function(const char *name) {
    return name[0] == 'e' || (name[0] == 'g' && name[2] == 'X');
}

/* NOLINTBEGIN(performance-no-int-to-ptr): symbols have integer addresses */
static void hook_module(const zoe_elf_module *module, bool only_window_system) {
    static zoe_elf_redirect redirects[ZOE_HOOK_COUNT];
    size_t count = 0;
    const Elf64_Sym *hooked_symbol = nullptr;
    bool ok = true;
    for (const zoe_hook *hook = zoe_hooks; hook < zoe_hooks + ZOE_HOOK_COUNT; hook++) {
        const Elf64_Sym *symbol = zoe_elf_find_symbol(module, hook->name, STT_FUNC);
        if (!symbol || (only_window_system && !is_window_system_function(hook->name))) {
            continue;
        }
        uintptr_t original = module->map->l_addr + symbol->st_value;
        uintptr_t entry = (uintptr_t)zoe_hook_wrap(hook, (zoe_gl_function)original);
        if (entry != original) {
            redirects[count] = (zoe_elf_redirect){hook->name, original, entry};
            ok &= zoe_elf_redirect_definition(module, &redirects[count++]);
        }
        hooked_symbol = symbol;
    }
    ok &= zoe_elf_redirect_references(redirects, count);
    if (hooked_symbol && last_scan.hooked_count < ZOE_COUNT_OF(last_scan.hooked)) {
        last_scan.hooked[last_scan.hooked_count].symbol = hooked_symbol;
        last_scan.hooked[last_scan.hooked_count++].value = hooked_symbol->st_value;
    }
    static bool was_reported;
    if (!ok && !was_reported) {
        was_reported = true;
        zoe_log("OpenGL calls into %s are not recorded: this process may not make its symbol table "
                "writable (mprotect)",
                module->map->l_name);
    }
}
/* NOLINTEND(performance-no-int-to-ptr) */

static uint64_t hash_module_list(const struct link_map *first) {
    uint64_t hash = 0;
    for (const struct link_map *map = first; map; map = map->l_next) {
        hash = zoe_hash_u64(hash + (uintptr_t)map->l_ld) + map->l_addr;
    }
    return hash;
}

static bool is_last_scan_valid(uint64_t module_list_hash) {
    bool is_valid = module_list_hash == last_scan.module_list_hash;
    for (size_t i = 0; is_valid && i < last_scan.hooked_count; i++) {
        is_valid = last_scan.hooked[i].symbol->st_value == last_scan.hooked[i].value;
    }
    return is_valid;
}

void zoe_gl_hook_libraries(void) {
    const struct link_map *first = zoe_elf_get_first_map();
    uint64_t module_list_hash = hash_module_list(first);
    if (!first || is_last_scan_valid(module_list_hash)) {
        return;
    }
    if (last_scan.hooked_count) {
        zoe_hooks_unbind_unloaded();
    }
    last_scan.module_list_hash = module_list_hash;
    last_scan.hooked_count = 0;
    for (const struct link_map *map = first->l_next; map; map = map->l_next) {
        zoe_elf_module module;
        if (!zoe_elf_open_module(map, &module)) {
            last_scan.module_list_hash = 0;
        } else if (implements_api(&module)) {
            hook_module(&module, false);
        }
    }
}

static bool is_separator(char character) {
    return character == ':' || character == ' ' || character == '\0';
}

/* It compares file names, since the loader expands tokens in the directory, or searches for it. */
static bool is_file_listed(const char *list, const char *path) {
    const char *file_name = path;
    for (; *path; path++) {
        file_name = *path == '/' ? path + 1 : file_name;
    }
    for (const char *start = list; *start; start++) {
        if (start != list && start[-1] != '/' && !is_separator(start[-1])) {
            continue;
        }
        size_t length = 0;
        while (file_name[length] && file_name[length] == start[length]) {
            length++;
        }
        if (!file_name[length] && is_separator(start[length])) {
            return true;
        }
    }
    return false;
}

void zoe_gl_hook_later_preloads(const char *preload_list) {
    const struct link_map *own_map = zoe_elf_find_map((uintptr_t)&last_scan);
    for (const struct link_map *map = own_map ? own_map->l_next : nullptr; map; map = map->l_next) {
        zoe_elf_module module;
        if (is_file_listed(preload_list, map->l_name) && zoe_elf_open_module(map, &module)) {
            hook_module(&module, true);
        }
    }
}
