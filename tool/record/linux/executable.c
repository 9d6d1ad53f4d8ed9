#include "tool/record/linux/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/assert.h"
#include "core/os/process.h"

static int open_program(const char *program) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
    if (strchr(program, '/')) {
        return open(program, flags);
    }
    for (const char *directory = zoe_os_get_variable("PATH"); directory && *directory;) {
        char path[PATH_MAX];
        int length = (int)strcspn(directory, ":");
        snprintf(path, sizeof path, "%.*s%s%s", length, directory, length ? "/" : "", program);
        if (access(path, X_OK) == 0) {
            return open(path, flags);
        }
        directory += length + (directory[length] == ':');
    }
    return -1;
}

static bool read_header(int descriptor, Elf64_Ehdr *header) {
    return pread(descriptor, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->e_ident, ELFMAG, SELFMAG) == 0;
}

static bool matches_this_machine(const Elf64_Ehdr *header) {
    Elf64_Ehdr own_header;
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    bool differs =
        read_header(descriptor, &own_header) && own_header.e_machine != header->e_machine;
    close(descriptor);
    return !differs && header->e_ident[EI_CLASS] == ELFCLASS64;
}

static bool has_soname(int descriptor, const Elf64_Phdr *dynamic) {
    Elf64_Dyn entry = {0};
    for (size_t offset = 0; offset < dynamic->p_filesz && entry.d_tag != DT_SONAME;
         offset += sizeof entry) {
        if (pread(descriptor, &entry, sizeof entry, (off_t)(dynamic->p_offset + offset)) <= 0) {
            return false;
        }
    }
    return entry.d_tag == DT_SONAME;
}

/* Whether the file has a PT_INTERP segment, or is itself a dynamic loader, which has a soname. */
static bool is_dynamic(int descriptor, const Elf64_Ehdr *header) {
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header->e_phoff + i * header->e_phentsize);
        if (pread(descriptor, &segment, sizeof segment, offset) == sizeof segment &&
            (segment.p_type == PT_INTERP ||
             (segment.p_type == PT_DYNAMIC && has_soname(descriptor, &segment)))) {
            return true;
        }
    }
    return false;
}

static zoe_injection_error inspect_executable(int descriptor) {
    Elf64_Ehdr header;
    struct stat status;
    if (descriptor < 0 || !read_header(descriptor, &header) || fstat(descriptor, &status) != 0) {
        return ZOE_INJECTION_ERROR_NONE;
    }
    if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
        ((status.st_mode & S_ISGID) && status.st_gid != getgid())) {
        return ZOE_INJECTION_ERROR_PRIVILEGED;
    }
    if (!matches_this_machine(&header)) {
        return ZOE_INJECTION_ERROR_ARCHITECTURE;
    }
    return is_dynamic(descriptor, &header) ? ZOE_INJECTION_ERROR_NONE : ZOE_INJECTION_ERROR_STATIC;
}

zoe_injection_error zoe_find_injection_error(const char *program) {
    int descriptor = open_program(program);
    zoe_injection_error injection_error = inspect_executable(descriptor);
    close(descriptor);
    return injection_error;
}

static const struct {
    const char *description, *advice;
} injection_error_texts[] = {
    [ZOE_INJECTION_ERROR_STATIC] = {"is statically linked", "link it dynamically, or with libzoe"},
    [ZOE_INJECTION_ERROR_PRIVILEGED] = {"runs with raised privileges",
                                        "use a copy that is not setuid or setgid"},
    [ZOE_INJECTION_ERROR_ARCHITECTURE] = {"is 32-bit or for another CPU",
                                          "use a 64-bit build for this one"},
};

const char *zoe_describe_injection_error(zoe_injection_error injection_error) {
    ZOE_ASSERT(injection_error != ZOE_INJECTION_ERROR_NONE);
    return injection_error_texts[injection_error].description;
}

const char *zoe_get_injection_error_advice(zoe_injection_error injection_error) {
    ZOE_ASSERT(injection_error != ZOE_INJECTION_ERROR_NONE);
    return injection_error_texts[injection_error].advice;
}
