#include "core/os/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/cancellation.h"

/* /proc/self/exe is unavailable once the main thread has exited. */
#define EXECUTABLE_PATH "/proc/thread-self/exe"

typedef struct module_iteration {
    uint64_t generation;
    bool has_changed;
    zoe_module_visitor *visit;
    void *context;
} module_iteration;

static void read_build_id(zoe_module_info *module, const ElfW(Phdr) * segment) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader's address */
    const uint8_t *notes = (const uint8_t *)(module->bias + segment->p_vaddr);
    size_t alignment_mask = segment->p_align == 8 ? 7 : 3;
    for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + offset);
        size_t id_offset =
            (offset + sizeof *note + note->n_namesz + alignment_mask) & ~alignment_mask;
        offset = (id_offset + note->n_descsz + alignment_mask) & ~alignment_mask;
        if (offset <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            module->build_id_size = ZOE_MIN(note->n_descsz, ZOE_MAX_BUILD_ID);
            memcpy(module->build_id, notes + id_offset, module->build_id_size);
        }
    }
}

static zoe_module_info describe_module(const struct dl_phdr_info *info) {
    const char *path = info->dlpi_name, *slash = strrchr(path, '/');
    zoe_module_info module = {.start = UINTPTR_MAX,
                              .bias = info->dlpi_addr,
                              .path = *path ? path : EXECUTABLE_PATH,
                              .name = slash   ? slash + 1
                                      : *path ? path
                                              : program_invocation_short_name,
                              .is_executable = !*path};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            module.start = ZOE_MIN(module.start, module.bias + segment->p_vaddr);
            module.end = ZOE_MAX(module.end, module.bias + segment->p_vaddr + segment->p_memsz);
        } else if (segment->p_type == PT_NOTE) {
            read_build_id(&module, segment);
        }
    }
    if (module.start == getauxval(AT_SYSINFO_EHDR)) {
        /* The vDSO has no file, and its section headers come last. */
        const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)module.start; /* NOLINT(*-no-int-to-ptr) */
        /* NOLINTNEXTLINE(clang-analyzer-core.FixedAddressDereference): `start` was set above. */
        module.memory_image_size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    }
    return module;
}

static int visit_module(struct dl_phdr_info *info, size_t, void *context) {
    module_iteration *scan = context;
    uint64_t generation = info->dlpi_adds + info->dlpi_subs;
    if (!scan->has_changed && generation == scan->generation) {
        return 1;
    }
    scan->has_changed = true;
    scan->generation = generation;
    zoe_module_info module = describe_module(info);
    scan->visit(scan->context, &module);
    return 0;
}

bool zoe_os_list_modules(uint64_t *generation, zoe_module_visitor *visit, void *context) {
    module_iteration scan = {*generation, .visit = visit, .context = context};
    dl_iterate_phdr(visit_module, &scan);
    *generation = scan.generation;
    return scan.has_changed;
}

void *zoe_os_parse_module_file(const char *path, void *(*parse)(int descriptor)) {
    ZOE_DISABLE_CANCELLATION();
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return nullptr;
    }
    void *result = parse(descriptor);
    close(descriptor);
    return result;
}
