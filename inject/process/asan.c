/* AddressSanitizer's shared runtime aborts a program in which any preload comes before it, unless
 * verify_asan_link_order is off. A launch script may assign ASAN_OPTIONS, and the program may
 * define __asan_default_options, so the option is prepended to that function's result. */
#include "inject/process/asan.h"
#include "probes/elf/module.h"

typedef const char *options_getter(void);

static options_getter *get_program_options;

static const char *get_options(void) {
    static const char prefix[] = ZOE_ASAN_OPTION ":";
    static char options[16384];
    size_t length = 0;
    for (; prefix[length]; length++) {
        options[length] = prefix[length];
    }
    const char *program_options = get_program_options();
    for (const char *next = program_options; next && *next; next++) {
        if (length + 1 == sizeof options) {
            return program_options;
        }
        options[length++] = *next;
    }
    return options;
}

/* The library is linked with -z initfirst, so this runs before the runtime reads its options. */
__attribute__((constructor)) static void disable_link_order_check(void) {
    static const char getter_name[] = "__asan_default_options";
    const struct link_map *first = zoe_elf_get_first_map();
    zoe_elf_module runtime, definer;
    if (!zoe_elf_find_first_definition(first, "__asan_init", STT_FUNC, &runtime)) {
        return;
    }
    uintptr_t getter = zoe_elf_find_first_definition(first, getter_name, STT_FUNC, &definer);
    /* A runtime that is part of the executable has no such check. */
    if (getter && runtime.map != first) {
        get_program_options = (options_getter *)getter; /* NOLINT(performance-no-int-to-ptr) */
        zoe_elf_bind_references(&runtime, getter_name, (uintptr_t)get_options);
    }
}
