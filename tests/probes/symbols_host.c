/* Prints which symbols it can see, and then calls the functions of own_libraries.c. With an
 * argument it loads them from that plugin, and without one it is linked to them. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "tests/probes/work.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((weak, visibility("default"))) void __cxa_begin_catch(void);

static void *return_argument(void *argument) {
    return argument;
}

DISTINCT static void update_world(void) {
    spin_ms(100);
}

int main(int argc, char **argv) {
    static const char *const names[] = {
        "ZSTD_compress2", "elf_begin", "dwarf_begin",   "inflate",          "lzma_code",
        "BZ2_bzRead",     "cos",       "_Unwind_GetIP", "__cxa_begin_catch"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        printf("%d", dlsym(RTLD_DEFAULT, names[i]) != nullptr);
    }
    printf(" weak %d\n", __cxa_begin_catch != nullptr);
    void *plugin = dlopen(argc > 1 ? argv[1] : nullptr, RTLD_NOW);
    void (*print_call_count)(void);
    *(void **)&print_call_count = dlsym(plugin, "print_call_count");

    dlopen("/missing/plugin.so", RTLD_NOW);
    pthread_t thread;
    pthread_create(&thread, nullptr, return_argument, nullptr);
    pthread_join(thread, nullptr);
    update_world();
    puts(dlerror() ? "dlerror is pending" : "dlerror was cleared");
    print_call_count();
    return 0;
}
