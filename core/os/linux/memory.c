#include "core/os/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/linux/common.h"
#include "core/os/sanitizers.h"

/* Without these, one process could shrink the memory and crash the other with SIGBUS. */
#define SIZE_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

#define PRIVATE_MEMORY (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
constexpr size_t MIN_PAGE_SIZE = 4096u;

/* process_vm_readv copies each segment completely or not at all, so none crosses a page boundary.
 */
size_t zoe_os_copy_memory_safely(void *destination, const void *source, size_t size) {
    struct iovec segments[ZOE_MAX_SAFE_COPY / MIN_PAGE_SIZE + 1];
    size_t count = 0;
    for (size_t offset = 0; offset < size; offset += segments[count++].iov_len) {
        char *address = (char *)source + offset;
        segments[count] = (struct iovec){
            address, ZOE_MIN(MIN_PAGE_SIZE - (uintptr_t)address % MIN_PAGE_SIZE, size - offset)};
    }
    long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid),
                          &(struct iovec){destination, size}, 1L, segments, count, 0L);
    return copied > 0 ? (size_t)copied : 0;
}

/* After mlockall(MCL_FUTURE) a mapping counts against RLIMIT_MEMLOCK, even an inaccessible one. A
 * page that is unlocked and then grown does not. */
static void *map_memory(size_t size, int protection, int flags, int descriptor) {
    void *memory = mmap(nullptr, size, protection, flags, descriptor, 0);
    if (memory == MAP_FAILED && errno == EAGAIN) {
        void *page = mmap(nullptr, 1, protection, flags, descriptor, 0);
        if (page != MAP_FAILED && syscall(SYS_munlock, page, 1) == 0) {
            memory = mremap(page, 1, size, MREMAP_MAYMOVE);
        }
        if (page != MAP_FAILED && memory == MAP_FAILED) {
            munmap(page, 1);
        }
    }
    if (memory == MAP_FAILED) {
        return nullptr;
    }
    /* With huge pages, touching one byte would cost 2 MiB. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    zoe_sanitizer_ignore_races(memory, size);
    return memory;
}

void *zoe_os_reserve(size_t size) {
    return map_memory(size, PROT_READ | PROT_WRITE, PRIVATE_MEMORY, -1);
}

void *zoe_os_reserve_addresses(size_t size) {
    return map_memory(size, PROT_NONE, PRIVATE_MEMORY, -1);
}

bool zoe_os_commit(void *start, size_t old_size, size_t new_size) {
    size_t page_size = (size_t)getpagesize();
    size_t page_offset = (uintptr_t)start & (page_size - 1);
    size_t first_byte = old_size ? (page_offset + old_size + page_size - 1) & -page_size : 0;
    size_t end_byte = (page_offset + new_size + page_size - 1) & -page_size;
    return end_byte <= first_byte || mprotect((char *)start - page_offset + first_byte,
                                              end_byte - first_byte, PROT_READ | PROT_WRITE) == 0;
}

void *zoe_os_reserve_wiped_on_fork(size_t size) {
    void *memory = zoe_os_reserve(size);
    if (memory) {
        madvise(memory, size, MADV_WIPEONFORK);
    }
    return memory;
}

bool zoe_os_replace_mapping(void *memory, size_t size) {
    return memory &&
           mmap(memory, size, PROT_READ | PROT_WRITE, PRIVATE_MEMORY | MAP_FIXED, -1, 0) == memory;
}

void zoe_os_release(void *memory, size_t size) {
    if (memory) {
        munmap(memory, size);
    }
}

void *zoe_os_allocate(size_t size) {
    return malloc(size);
}

void zoe_os_deallocate(void *block) {
    free(block);
}

zoe_handle zoe_os_create_shared(size_t size) {
    /* RLIMIT_FSIZE applies to a memfd too, and exceeding it raises SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        errno = EFBIG;
        return ZOE_NO_HANDLE;
    }
    int descriptor =
        zoe_linux_move_descriptor_high(memfd_create("zoe", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (descriptor >= 0 && (ftruncate(descriptor, (off_t)size) != 0 ||
                            fcntl(descriptor, F_ADD_SEALS, SIZE_SEALS) != 0)) {
        return zoe_linux_close_with_error(descriptor, errno);
    }
    return zoe_linux_wrap_descriptor(descriptor);
}

void *zoe_os_map_shared(zoe_handle handle, size_t *size) {
    int descriptor = zoe_linux_get_descriptor(handle);
    struct stat status;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || (seals & SIZE_SEALS) != SIZE_SEALS || fstat(descriptor, &status) != 0) {
        return nullptr;
    }
    *size = (size_t)status.st_size;
    return map_memory(*size, PROT_NONE, MAP_SHARED, descriptor);
}
