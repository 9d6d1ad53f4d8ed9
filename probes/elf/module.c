#include "probes/elf/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/array.h"

static void *to_pointer(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): ELF has integer addresses */
}

/* ---- Modules ---- */

const struct link_map *zoe_elf_find_map(uintptr_t address) {
    struct dl_find_object object;
    return _dl_find_object(to_pointer(address), &object) == 0 ? object.dlfo_link_map : nullptr;
}

const struct link_map *zoe_elf_get_first_map(void) {
    const struct link_map *map = zoe_elf_find_map((uintptr_t)to_pointer);
    while (map && map->l_prev) {
        map = map->l_prev;
    }
    return map;
}

/* The loader adds the load address to the entries of a dynamic section only if that is writable. */
static void *get_table(const struct link_map *map, const Elf64_Dyn *entry) {
    uintptr_t address = entry->d_un.d_ptr;
    return to_pointer(address < map->l_addr ? address + map->l_addr : address);
}

bool zoe_elf_open_module(const struct link_map *map, zoe_elf_module *module) {
    /* _dl_find_object knows a module from the end of its relocation on. */
    if (!map || zoe_elf_find_map((uintptr_t)map->l_ld) != map) {
        return false;
    }
    *module = (zoe_elf_module){.map = map};
    size_t relative_count = 0;
    for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        switch (entry->d_tag) {
        case DT_SYMTAB:
            module->symbols = get_table(map, entry);
            break;
        case DT_STRTAB:
            module->strings = get_table(map, entry);
            break;
        case DT_GNU_HASH:
            module->gnu_hash = get_table(map, entry);
            break;
        case DT_HASH:
            module->sysv_hash = get_table(map, entry);
            break;
        case DT_RELA:
        case DT_JMPREL:
            module->relocations[entry->d_tag == DT_JMPREL].entries = get_table(map, entry);
            break;
        case DT_RELASZ:
        case DT_PLTRELSZ:
            module->relocations[entry->d_tag == DT_PLTRELSZ].count =
                entry->d_un.d_val / sizeof(Elf64_Rela);
            break;
        case DT_RELACOUNT:
            relative_count = entry->d_un.d_val;
            break;
        default:
            break;
        }
    }
    /* Relative relocations come first, and name no symbol. */
    if (relative_count && relative_count <= module->relocations[0].count) {
        module->relocations[0].entries += relative_count;
        module->relocations[0].count -= relative_count;
    }
    return true;
}

/* ---- Symbols ---- */

static uint32_t get_gnu_chain_start(const uint32_t *table, const char *name) {
    uint32_t hash = 5381;
    for (; *name; name++) {
        hash = hash * 33 + (unsigned char)*name;
    }
    const uint32_t *buckets = table + 4 + 2 * (size_t)table[2];
    return table[0] ? buckets[hash % table[0]] : STN_UNDEF;
}

static uint32_t get_sysv_chain_start(const uint32_t *table, const char *name) {
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (unsigned char)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return table[0] ? table[2 + hash % table[0]] : STN_UNDEF;
}

/* The symbol after `index` in the hash chain of `name`. STN_UNDEF is the start and the end. */
static uint32_t get_next_in_chain(const zoe_elf_module *module, const char *name, uint32_t index) {
    const uint32_t *table = module->gnu_hash;
    if (table && index != STN_UNDEF) {
        const uint32_t *hashes = table + 4 + 2 * (size_t)table[2] + table[0];
        return hashes[index - table[1]] & 1 ? STN_UNDEF : index + 1;
    }
    if (table) {
        return get_gnu_chain_start(table, name);
    }
    table = module->sysv_hash;
    if (table && index != STN_UNDEF) {
        return table[2 + table[0] + index];
    }
    return table ? get_sysv_chain_start(table, name) : STN_UNDEF;
}

/* A name has one definition for each of its versions. */
static uint32_t find_next_definition(const zoe_elf_module *module, const char *name, int type,
                                     uint32_t index) {
    while ((index = get_next_in_chain(module, name, index)) != STN_UNDEF) {
        const Elf64_Sym *symbol = &module->symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == type &&
            zoe_elf_are_names_equal(module->strings + symbol->st_name, name)) {
            break;
        }
    }
    return index;
}

const Elf64_Sym *zoe_elf_find_symbol(const zoe_elf_module *module, const char *name, int type) {
    uint32_t index = find_next_definition(module, name, type, STN_UNDEF);
    return index == STN_UNDEF ? nullptr : &module->symbols[index];
}

uintptr_t zoe_elf_find_address(const zoe_elf_module *module, const char *name, int type) {
    const Elf64_Sym *symbol = zoe_elf_find_symbol(module, name, type);
    return symbol ? module->map->l_addr + symbol->st_value : 0;
}

uintptr_t zoe_elf_find_first_definition(const struct link_map *start, const char *name, int type,
                                        zoe_elf_module *module) {
    uintptr_t address = 0;
    for (const struct link_map *map = start; map && !address; map = map->l_next) {
        address = zoe_elf_open_module(map, module) ? zoe_elf_find_address(module, name, type) : 0;
    }
    return address;
}

/* ---- Patching ---- */

/* The PROT_ flags other than PROT_WRITE of the segment that contains `address`, or PROT_NONE. */
static int get_protection(const struct link_map *map, uintptr_t address) {
    const Elf64_Phdr *segments = to_pointer(getauxval(AT_PHDR));
    size_t segment_count = getauxval(AT_PHNUM);
    if (map->l_prev) {
        struct dl_find_object object;
        const Elf64_Ehdr *header =
            _dl_find_object(map->l_ld, &object) == 0 ? object.dlfo_map_start : nullptr;
        if (!header || header->e_ident[EI_MAG0] != ELFMAG0 || header->e_ident[EI_MAG1] != ELFMAG1) {
            return PROT_NONE;
        }
        segments = to_pointer((uintptr_t)header + header->e_phoff);
        segment_count = header->e_phnum;
    }
    for (size_t i = 0; i < segment_count; i++) {
        const Elf64_Phdr *segment = &segments[i];
        if (segment->p_type == PT_LOAD &&
            address - map->l_addr - segment->p_vaddr < segment->p_memsz) {
            return PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0);
        }
    }
    return PROT_NONE;
}

/* RELRO and the program's own mprotect calls both override the segment's flags, so a futex call
 * tests the page: it ORs the word with 0 atomically, wakes no waiter, and fails if it cannot write.
 */
static bool is_writable(uintptr_t address) {
    uint32_t unused = 0;
    return syscall(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, address,
                   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static bool write_word(const struct link_map *map, uintptr_t address, uintptr_t value) {
    int saved_errno = errno;
    uintptr_t page_size = getauxval(AT_PAGESZ);
    uintptr_t page = address & ~(page_size - 1);
    bool writable = is_writable(address);
    int protection = writable ? PROT_NONE : get_protection(map, address);
    if (protection != PROT_NONE) {
        writable = syscall(SYS_mprotect, page, page_size, protection | PROT_WRITE) == 0;
    }
    if (writable) {
        __atomic_store_n((uintptr_t *)to_pointer(address), value, __ATOMIC_RELEASE);
    }
    if (writable && protection != PROT_NONE) {
        syscall(SYS_mprotect, page, page_size, protection);
    }
    errno = saved_errno;
    return writable;
}

bool zoe_elf_redirect_definition(const zoe_elf_module *module, const zoe_elf_redirect *redirect) {
    uintptr_t base = module->map->l_addr;
    bool ok = true;
    uint32_t index = STN_UNDEF;
    while ((index = find_next_definition(module, redirect->name, STT_FUNC, index)) != STN_UNDEF) {
        Elf64_Addr *value = &module->symbols[index].st_value;
        if (base + *value == redirect->original) {
            ok &= write_word(module->map, (uintptr_t)value, redirect->replacement - base);
        }
    }
    return ok;
}

typedef struct reference {
    const char *name;
    uintptr_t slot_address;
} reference;

static bool stores_address(const Elf64_Rela *relocation) {
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
#if defined(__x86_64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#elif defined(__aarch64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#else
#error "The relocation types of this processor are missing."
#endif
}

/* `cursor` starts at 0. False after the module's last reference. */
static bool read_reference(const zoe_elf_module *module, size_t *cursor, reference *result) {
    size_t data_count = module->relocations[0].count;
    while (*cursor < data_count + module->relocations[1].count) {
        size_t index = (*cursor)++;
        const Elf64_Rela *relocation = index < data_count
                                           ? &module->relocations[0].entries[index]
                                           : &module->relocations[1].entries[index - data_count];
        if (stores_address(relocation) && relocation->r_offset % sizeof(uintptr_t) == 0) {
            const Elf64_Sym *symbol = &module->symbols[ELF64_R_SYM(relocation->r_info)];
            result->name = module->strings + symbol->st_name;
            result->slot_address = module->map->l_addr + relocation->r_offset;
            return true;
        }
    }
    return false;
}

bool zoe_elf_redirect_references(const zoe_elf_redirect *redirects, size_t count) {
    uintptr_t lowest = UINTPTR_MAX, highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = ZOE_MIN(lowest, redirects[i].original);
        highest = ZOE_MAX(highest, redirects[i].original);
    }
    bool ok = true;
    for (const struct link_map *map = zoe_elf_get_first_map(); map && count; map = map->l_next) {
        zoe_elf_module module;
        if (!zoe_elf_open_module(map, &module)) {
            continue;
        }
        reference found;
        for (size_t cursor = 0; read_reference(&module, &cursor, &found);) {
            uintptr_t target = *(volatile uintptr_t *)to_pointer(found.slot_address);
            /* Functions can share an address, so the name must match too. */
            for (size_t i = 0; target >= lowest && target <= highest && i < count; i++) {
                if (target == redirects[i].original &&
                    zoe_elf_are_names_equal(found.name, redirects[i].name)) {
                    ok &= write_word(map, found.slot_address, redirects[i].replacement);
                }
            }
        }
    }
    return ok;
}

bool zoe_elf_bind_references(const zoe_elf_module *module, const char *name, uintptr_t address) {
    bool ok = true;
    reference found;
    for (size_t cursor = 0; read_reference(module, &cursor, &found);) {
        if (zoe_elf_are_names_equal(found.name, name)) {
            ok &= write_word(module->map, found.slot_address, address);
        }
    }
    return ok;
}
