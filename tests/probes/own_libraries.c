/* Functions with the names of those in the libraries that the probes use. */
#include <stdio.h>

/* clang-format off */
#define LIBRARY_FUNCTIONS(X) \
    X(ZSTD_compress2) X(ZSTD_createCCtx) X(ZSTD_trace_compress_begin) X(elf_begin) X(elf_getdata) \
    X(elf_nextscn) X(dwarf_getcfi_elf) X(zlibVersion) X(lzma_version_string) X(BZ2_bzlibVersion) \
    X(gamma) X(_Unwind_GetIP) X(__cxa_begin_catch)
/* clang-format on */

static int call_count;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#define DEFINE(name)         \
    int name(void);          \
    int name(void) {         \
        return ++call_count; \
    }
LIBRARY_FUNCTIONS(DEFINE)
/* NOLINTEND(bugprone-reserved-identifier) */

#define CALL(name) name();

void print_call_count(void);

/* Prints 13, unless another module has called one of these functions, or has interposed one. */
void print_call_count(void) {
    LIBRARY_FUNCTIONS(CALL)
    printf("%d calls\n", call_count);
}
