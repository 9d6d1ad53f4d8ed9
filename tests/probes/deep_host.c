/* deep_host PLUGIN [share] loads it with RTLD_DEEPBIND, and prints where each of the two gets its
 * memory. With `share`, the plugin frees a block of the host. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_DEEPBIND);
    if (!plugin) {
        return 1;
    }
    const char *(*find_allocator)(void);
    void (*release_block)(void *block);
    *(void **)&find_allocator = dlsym(plugin, "find_allocator");
    *(void **)&release_block = dlsym(plugin, "release_block");
    void *block = malloc(90004);
    Dl_info owner;
    printf("%s %s\n", basename(dladdr(block, &owner) ? owner.dli_fname : "heap"),
           basename(find_allocator()));
    (argc > 2 ? release_block : free)(block);
    return 0;
}
