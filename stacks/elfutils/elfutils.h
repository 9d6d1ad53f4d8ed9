/* The functions of libdw and libelf, as a table, so that they can be loaded at run time. */
#ifndef ZOE_STACKS_ELFUTILS_ELFUTILS_H
#define ZOE_STACKS_ELFUTILS_ELFUTILS_H

#include <elfutils/libdwelf.h>
#include <gelf.h>

/* None may use <ctype.h>: the namespace's C library sets that up only for the loading thread. */
/* clang-format off */
#define ZOE_ELFUTILS_FUNCTIONS(X) \
    X(dwarf_addrdie) X(dwarf_begin_elf) X(dwarf_cfi_addrframe) X(dwarf_cfi_end) X(dwarf_end) \
    X(dwarf_frame_cfa) X(dwarf_frame_info) X(dwarf_frame_register) X(dwarf_get_units) \
    X(dwarf_getcfi_elf) X(dwarf_getsrc_die) X(dwarf_haspc) X(dwarf_lineno) X(dwarf_linesrc) \
    X(dwelf_elf_gnu_build_id) X(elf_begin) X(elf_cntl) X(elf_end) X(elf_getdata) X(elf_memory) \
    X(elf_nextscn) X(elf_strptr) X(elf_version) X(gelf_getshdr) X(gelf_getsym)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define ZOE_ELFUTILS_MEMBER(name) typeof(name) *name;
#define ZOE_ELFUTILS_INITIALIZER(name) name,

typedef struct zoe_elfutils_functions {
    ZOE_ELFUTILS_FUNCTIONS(ZOE_ELFUTILS_MEMBER)
} zoe_elfutils_functions;

/* They allocate with the program's malloc. In a shared build the table is zero until its user fills
 * it. */
extern __attribute__((visibility("hidden"))) zoe_elfutils_functions zoe_elfutils;

#endif
