/* A preload that starts the profiler with an allocator that aborts on a block from malloc. */
#include <stdlib.h>
#include <zoe/zoe.h>

typedef struct block_header {
    alignas(max_align_t) uint64_t tag;
} block_header;

static constexpr uint64_t TAG = 0x7a6f657a6f657a6f;

static block_header *get_header(void *block) {
    block_header *header = (block_header *)block - 1;
    if (header->tag != TAG) {
        abort();
    }
    return header;
}

static void *reallocate_block(void *block, size_t size, void *) {
    block_header *header = realloc(block ? get_header(block) : nullptr, sizeof *header + size);
    if (!header) {
        abort();
    }
    header->tag = TAG;
    return header + 1;
}

static void *allocate_block(size_t size, void *context) {
    return reallocate_block(nullptr, size, context);
}

static void deallocate_block(void *block, void *) {
    block_header *header = get_header(block);
    *(volatile uint64_t *)&header->tag = 0; /* malloc may reuse the address */
    free(header);
}

__attribute__((constructor)) static void start_profiler(void) {
    zoe_options options = {.allocator = {allocate_block, reallocate_block, deallocate_block}};
    if (zoe_start(&options) != ZOE_OK) {
        abort();
    }
}
