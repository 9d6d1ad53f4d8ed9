/* Reads and patches the dynamic symbols and relocations of the loaded ELF modules.
 *
 * The caller holds the dynamic loader's lock, or the process has one thread. These functions
 * preserve errno and dlerror, are not cancellation points, and call nothing that a sanitizer
 * intercepts, so they can run before its runtime is initialized. */
#ifndef ZOE_PROBES_ELF_MODULE_H
#define ZOE_PROBES_ELF_MODULE_H

#include <link.h>
#include <stddef.h>
#include <stdint.h>

/* Defines the exported indirect function `symbol`, so that dlsym(RTLD_DEFAULT, "symbol") calls
 * `callback` with the loader's lock held. Unlike dl_iterate_phdr's lock, that one waits for a
 * dlopen to finish, and is reset in a forked child. */
#define ZOE_ELF_DEFINE_LOCKED_CALLBACK(symbol, callback)                \
    __attribute__((used)) static void (*resolve_##symbol(void))(void) { \
        callback();                                                     \
        return callback;                                                \
    }                                                                   \
    __attribute__((visibility("default"), ifunc("resolve_" #symbol))) void symbol(void)

/* Valid until the module is unloaded. */
typedef struct zoe_elf_module {
    const struct link_map *map;
    Elf64_Sym *symbols;
    const char *strings;
    const uint32_t *gnu_hash;
    const uint32_t *sysv_hash;
    struct {
        const Elf64_Rela *entries;
        size_t count;
    } relocations[2]; /* for data, and for the PLT */
} zoe_elf_module;

/* The executable's entry, from which `l_next` leads to all modules in load order. */
const struct link_map *zoe_elf_get_first_map(void);
/* The entry of the module that contains `address`, or nullptr. It needs no lock. */
const struct link_map *zoe_elf_find_map(uintptr_t address);
/* False if `map` is nullptr, or its module is not relocated yet. */
bool zoe_elf_open_module(const struct link_map *map, zoe_elf_module *module);

/* The module's definition of `name` whose STT_ type is `type`, or nullptr. */
const Elf64_Sym *zoe_elf_find_symbol(const zoe_elf_module *module, const char *name, int type);
/* The address of that definition, or 0. */
uintptr_t zoe_elf_find_address(const zoe_elf_module *module, const char *name, int type);
/* The same for the first module from `start` on that has one, which is written to `module`. */
uintptr_t zoe_elf_find_first_definition(const struct link_map *start, const char *name, int type,
                                        zoe_elf_module *module);

typedef struct zoe_elf_redirect {
    const char *name;
    uintptr_t original;
    uintptr_t replacement;
} zoe_elf_redirect;

/* The functions below return false if the system does not let a page be made writable. */

/* Each later lookup that resolves to the module's function gives the replacement: dlsym, lazy
 * binding and the relocation of new modules, in any scope. No other lookup changes. */
bool zoe_elf_redirect_definition(const zoe_elf_module *module, const zoe_elf_redirect *redirect);
/* Rebinds the references of all modules that are already bound to the originals. */
bool zoe_elf_redirect_references(const zoe_elf_redirect *redirects, size_t count);
/* Binds one module's references to `name`, whatever they resolve to. */
bool zoe_elf_bind_references(const zoe_elf_module *module, const char *name, uintptr_t address);

/* strcmp, which sanitizers intercept, as a test for equality. */
static inline bool zoe_elf_are_names_equal(const char *left, const char *right) {
    for (; *left && *left == *right; left++) {
        right++;
    }
    return *left == *right;
}

#endif
