/* A program's own allocator, which never reuses memory and implements every function with memalign.
 */
#include <errno.h>
#include <malloc.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
static constexpr int ALIGNMENT = 64;

alignas(ALIGNMENT) static char heap[256 << 20];
static atomic_size_t used;

static void *allocate_block(size_t alignment, size_t bytes) {
    if (alignment > ALIGNMENT || bytes > sizeof heap / 8) {
        errno = ENOMEM;
        return nullptr;
    }
    size_t start = atomic_fetch_add(&used, (bytes / ALIGNMENT + 2) * ALIGNMENT);
    memcpy(heap + start, &bytes, sizeof bytes);
    return heap + start + ALIGNMENT;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

EXPORTED void *memalign(size_t alignment, size_t bytes) {
    return allocate_block(alignment, bytes);
}

EXPORTED void *malloc(size_t bytes) {
    return memalign(ALIGNMENT, bytes);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return malloc(count * size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t bytes) {
    *block = memalign(alignment, bytes);
    return *block ? 0 : ENOMEM;
}

EXPORTED void *realloc(void *old, size_t bytes) {
    void *block = malloc(bytes);
    if (old && block) {
        size_t old_bytes;
        memcpy(&old_bytes, (char *)old - ALIGNMENT, sizeof old_bytes);
        memcpy(block, old, old_bytes < bytes ? old_bytes : bytes);
        free(old);
    }
    return block;
}

/* A block from any other allocator shows that the two have been mixed. */
EXPORTED void free(void *block) {
    if (block && ((char *)block < heap || (char *)block >= heap + sizeof heap)) {
        abort();
    }
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* Its C++ operators for objects bypass malloc and free, and those for arrays call them. */
EXPORTED void *new_object(size_t bytes) __asm__("_Znwm");
EXPORTED void delete_object(void *block) __asm__("_ZdlPv");
EXPORTED void *new_array(size_t bytes) __asm__("_Znam");
EXPORTED void delete_array(void *block) __asm__("_ZdaPv");

void *new_object(size_t bytes) {
    return allocate_block(ALIGNMENT, bytes);
}

void delete_object(void *block) {
    (void)block;
}

void *new_array(size_t bytes) {
    return malloc(bytes);
}

void delete_array(void *block) {
    free(block);
}
