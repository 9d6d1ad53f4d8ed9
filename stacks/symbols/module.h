/* One loaded executable or library, with its symbols and debug information. Addresses are those of
 * this process. One thread at a time may use a module. */
#ifndef ZOE_STACKS_SYMBOLS_MODULE_H
#define ZOE_STACKS_SYMBOLS_MODULE_H

#include <elfutils/libdw.h>

#include "core/base/array.h"
#include "core/base/bytes.h"
#include "core/os/modules.h"

typedef struct zoe_symbol {
    uintptr_t start;
    size_t size;
    const char *name; /* mangled; valid until the module is closed */
} zoe_symbol;

typedef struct zoe_module {
    zoe_module_info info;
    Elf *file; /* nullptr if it was deleted or replaced */

    /* The rest is read when it is first needed. */
    bool has_symbols, has_frames, has_lines;
    Elf *debug_file;
    ZOE_ARRAY(zoe_symbol) symbols; /* by address */
    Dwarf_CFI *frames;
    Dwarf *lines;
    Dwarf_Die unit; /* of the latest line */
} zoe_module;

/* Maps the file, so that it stays readable if a rebuild replaces it. No descriptor is kept. */
void zoe_module_open(zoe_module *module);
void zoe_module_close(zoe_module *module);

/* Whether its code was compiled with -finstrument-functions. */
bool zoe_module_is_instrumented(zoe_module *module);
/* Fills `symbols`, with static functions too unless the file is stripped. */
void zoe_module_read_symbols(zoe_module *module);
/* nullptr if no known function contains `address`. */
const zoe_symbol *zoe_module_find_symbol(zoe_module *module, uintptr_t address);
/* The source file, or nullptr without debug information. It is valid until `module` is closed. */
const char *zoe_module_find_line(zoe_module *module, uintptr_t address, uint32_t *line);
/* The call frame information at `address`, or nullptr. The caller frees it before `module` is
 * closed. */
[[nodiscard]] Dwarf_Frame *zoe_module_find_frame(zoe_module *module, uintptr_t address);

#endif
