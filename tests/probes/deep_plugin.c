/* A plugin for RTLD_DEEPBIND. The sizes are 90,001 to 90,003. */
#include <dlfcn.h>
#include <stdlib.h>

void release_block(void *block);
const char *find_allocator(void);

__attribute__((constructor)) static void allocate_at_load(void) {
    free(malloc(90001));
}

void release_block(void *block) {
    free(block);
}

/* Returns the path of the module that holds a block of this plugin, or "heap". */
const char *find_allocator(void) {
    void *block = realloc(calloc(1, 90002), 90003);
    Dl_info owner;
    const char *path = dladdr(block, &owner) ? owner.dli_fname : "heap";
    free(block);
    return path;
}
