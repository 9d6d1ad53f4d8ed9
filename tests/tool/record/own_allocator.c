/* Replaces malloc, with blocks that the C library's free would crash on. */
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64
};

static alignas(ALIGNMENT) char pool[256 << 20];
static atomic_size_t used;

#pragma GCC visibility push(default)

void *malloc(size_t size) {
    size_t reserved_size = (size / ALIGNMENT + 2) * ALIGNMENT;
    size_t offset = atomic_fetch_add(&used, reserved_size);
    if (size > sizeof pool || offset + reserved_size > sizeof pool) {
        return nullptr;
    }
    memcpy(pool + offset, &size, sizeof size);
    return pool + offset + ALIGNMENT;
}

void *calloc(size_t nmemb, size_t size) {
    return size && nmemb > SIZE_MAX / size ? nullptr : malloc(nmemb * size + 1);
}

void *realloc(void *ptr, size_t size) {
    void *moved = malloc(size);
    if (ptr && moved) {
        size_t old_size;
        memcpy(&old_size, (char *)ptr - ALIGNMENT, sizeof old_size);
        memcpy(moved, ptr, old_size < size ? old_size : size);
    }
    return moved;
}

void free(void *ptr) {
    (void)ptr;
}

#pragma GCC visibility pop
