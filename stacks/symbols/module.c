#include "stacks/symbols/module.h"

#include <stdio.h>
#include <string.h>

#include "stacks/elfutils/elfutils.h"

/* ELF_C_FDREAD makes libelf stop using the descriptor. */
static void *map_elf(int descriptor) {
    Elf *file = zoe_elfutils.elf_begin(descriptor, ELF_C_READ_MMAP, nullptr);
    if (file) {
        zoe_elfutils.elf_cntl(file, ELF_C_FDREAD);
    }
    return file;
}

static bool matches_loaded_build_id(const zoe_module *module) {
    const void *id = nullptr;
    ptrdiff_t size = zoe_elfutils.dwelf_elf_gnu_build_id(module->file, &id);
    return !module->info.build_id_size ||
           (size >= (ptrdiff_t)module->info.build_id_size &&
            memcmp(id, module->info.build_id, module->info.build_id_size) == 0);
}

void zoe_module_open(zoe_module *module) {
    zoe_elfutils.elf_version(EV_CURRENT);
    char *image = (char *)module->info.start; /* NOLINT(*-no-int-to-ptr): the loader's address */
    size_t image_size = module->info.memory_image_size;
    module->file = image_size ? zoe_elfutils.elf_memory(image, image_size)
                              : zoe_os_parse_module_file(module->info.path, map_elf);
    if (module->file && !matches_loaded_build_id(module)) {
        zoe_elfutils.elf_end(module->file);
        module->file = nullptr;
    }
}

void zoe_module_close(zoe_module *module) {
    zoe_array_free(&module->symbols);
    zoe_elfutils.dwarf_cfi_end(module->frames);
    zoe_elfutils.dwarf_end(module->lines);
    zoe_elfutils.elf_end(module->debug_file);
    zoe_elfutils.elf_end(module->file);
}

typedef struct symbol_table {
    Elf *file;
    Elf_Data *data;
    size_t string_section; /* the index of the section with the names */
    int count;
} symbol_table;

static symbol_table find_table(Elf *file, uint32_t type) {
    for (Elf_Scn *section = nullptr; file && (section = zoe_elfutils.elf_nextscn(file, section));) {
        GElf_Shdr header;
        if (zoe_elfutils.gelf_getshdr(section, &header) && header.sh_type == type &&
            header.sh_entsize) {
            return (symbol_table){file, zoe_elfutils.elf_getdata(section, nullptr), header.sh_link,
                                  (int)(header.sh_size / header.sh_entsize)};
        }
    }
    return (symbol_table){0};
}

static const char *read_symbol(const symbol_table *table, int index, GElf_Sym *symbol) {
    return zoe_elfutils.gelf_getsym(table->data, index, symbol)
               ? zoe_elfutils.elf_strptr(table->file, table->string_section, symbol->st_name)
               : nullptr;
}

bool zoe_module_is_instrumented(zoe_module *module) {
    symbol_table table = find_table(module->file, SHT_DYNSYM);
    for (int i = 0; i < table.count; i++) {
        GElf_Sym symbol;
        const char *name = read_symbol(&table, i, &symbol);
        /* An executable defines the hook when it links the probes statically. */
        if (name && strcmp(name, "__cyg_profile_func_enter") == 0) {
            return symbol.st_shndx == SHN_UNDEF || module->info.is_executable;
        }
    }
    return false;
}

/* Distributions install stripped symbols under the module's build id. */
static Elf *map_debug_file(const zoe_module *module) {
    char path[64 + 2 * ZOE_MAX_BUILD_ID] = "/usr/lib/debug/.build-id/";
    size_t length = strlen(path);
    for (size_t i = 0; i < module->info.build_id_size; i++) {
        length += (size_t)snprintf(path + length, sizeof path - length, i ? "%02x" : "%02x/",
                                   module->info.build_id[i]);
    }
    snprintf(path + length, sizeof path - length, ".debug");
    return module->info.build_id_size ? zoe_os_parse_module_file(path, map_elf) : nullptr;
}

/* Among aliases, the name with the fewest leading underscores comes first: "malloc", not
 * "__libc_malloc". */
static int compare_symbols(const void *left, const void *right) {
    const zoe_symbol *a = left;
    const zoe_symbol *b = right;
    if (a->start != b->start) {
        return ZOE_COMPARE(a->start, b->start);
    }
    size_t a_prefix = strspn(a->name, "_"), b_prefix = strspn(b->name, "_");
    return a_prefix != b_prefix ? ZOE_COMPARE(a_prefix, b_prefix) : strcmp(b->name, a->name);
}

void zoe_module_read_symbols(zoe_module *module) {
    if (module->has_symbols) {
        return;
    }
    module->has_symbols = true;
    symbol_table table = find_table(module->file, SHT_SYMTAB);
    if (!table.count) {
        module->debug_file = map_debug_file(module);
        table = find_table(module->debug_file, SHT_SYMTAB);
    }
    if (!table.count) {
        table = find_table(module->file, SHT_DYNSYM);
    }
    for (int i = 0; i < table.count; i++) {
        GElf_Sym symbol;
        const char *name = read_symbol(&table, i, &symbol);
        /* An undefined one has a value when a fixed-address executable takes its address. */
        if (name && *name && symbol.st_value && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            !zoe_array_push(&module->symbols, (zoe_symbol){module->info.bias + symbol.st_value,
                                                           symbol.st_size, name})) {
            break;
        }
    }
    zoe_array_sort(&module->symbols, compare_symbols);
}

const zoe_symbol *zoe_module_find_symbol(zoe_module *module, uintptr_t address) {
    zoe_module_read_symbols(module);
    const zoe_symbol *symbols = module->symbols.items;
    size_t upper_bound = 0;
    ZOE_BISECT(upper_bound, module->symbols.count, symbols[upper_bound].start <= address);
    while (upper_bound > 1 && symbols[upper_bound - 2].start == symbols[upper_bound - 1].start) {
        upper_bound--;
    }
    const zoe_symbol *symbol = upper_bound ? &symbols[upper_bound - 1] : nullptr;
    return symbol && address - symbol->start < symbol->size ? symbol : nullptr;
}

/* Clang emits no .debug_aranges, so the units are searched, after trying the last match. */
static bool find_unit(zoe_module *module, Dwarf_Addr address) {
    Dwarf_Die unit = module->unit;
    bool found = (unit.addr && zoe_elfutils.dwarf_haspc(&unit, address) > 0) ||
                 zoe_elfutils.dwarf_addrdie(module->lines, address, &unit);
    Dwarf_CU *next = nullptr;
    while (!found && zoe_elfutils.dwarf_get_units(module->lines, next, &next, nullptr, nullptr,
                                                  &unit, nullptr) == 0) {
        found = zoe_elfutils.dwarf_haspc(&unit, address) > 0;
    }
    if (found) {
        module->unit = unit;
    }
    return found;
}

const char *zoe_module_find_line(zoe_module *module, uintptr_t address, uint32_t *line) {
    if (!module->has_lines && module->file) {
        module->lines = zoe_elfutils.dwarf_begin_elf(module->file, DWARF_C_READ, nullptr);
    }
    module->has_lines = true;
    *line = 0;
    if (!module->lines || !find_unit(module, address - module->info.bias)) {
        return nullptr;
    }
    Dwarf_Line *found = zoe_elfutils.dwarf_getsrc_die(&module->unit, address - module->info.bias);
    int number = 0;
    if (!found || zoe_elfutils.dwarf_lineno(found, &number) != 0) {
        return nullptr;
    }
    *line = (uint32_t)number;
    return zoe_elfutils.dwarf_linesrc(found, nullptr, nullptr);
}

Dwarf_Frame *zoe_module_find_frame(zoe_module *module, uintptr_t address) {
    if (!module->has_frames && module->file) {
        module->frames = zoe_elfutils.dwarf_getcfi_elf(module->file);
    }
    module->has_frames = true;
    Dwarf_Frame *frame = nullptr;
    bool found = module->frames && zoe_elfutils.dwarf_cfi_addrframe(
                                       module->frames, address - module->info.bias, &frame) == 0;
    return found ? frame : nullptr;
}
