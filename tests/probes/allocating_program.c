/* Calls each allocation function once, with sizes from 70,001 to 70,006. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    volatile size_t excessive_size = SIZE_MAX / 2;
    void *blocks[] = {malloc(70001), calloc(2, 35001), memalign(64, 70003), nullptr, nullptr};
    blocks[0] = realloc(blocks[0], 70004);
    int error = posix_memalign(&blocks[3], 64, 70005);
    blocks[4] = reallocarray(nullptr, 2, 35003);

    errno = 0;
    void *failed_block = malloc(excessive_size);
    void *small = malloc(100);
    void *grown = realloc(small, excessive_size);
    free(grown ? grown : small);
    printf("%d %d\n", error, !failed_block && errno == ENOMEM);
    free(failed_block);
    /* The last one is never freed. */
    for (size_t i = 0; i < 4; i++) {
        free(blocks[i]);
    }
    return 4; /* NOLINT(clang-analyzer-unix.Malloc) */
}
