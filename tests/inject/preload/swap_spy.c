/* A preload that replaces dlsym, as overlays do. It adds a byte to the file "swaps" at each swap.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#if defined(__x86_64__)
#define FIRST_GLIBC "GLIBC_2.2.5"
#else
#define FIRST_GLIBC "GLIBC_2.17"
#endif

static void (*real_swap)(void *display, void *drawable);

static void count_swap(void *display, void *drawable) {
    FILE *log = fopen("swaps", "a");
    if (log) {
        fputc('.', log);
        fclose(log);
    }
    real_swap(display, drawable);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
void *dlsym(void *library, const char *name) {
    void *(*real)(void *, const char *);
    *(void **)&real = dlvsym(RTLD_NEXT, "dlsym", FIRST_GLIBC);
    void *found = real(library, name);
    if (found && strcmp(name, "glXSwapBuffers") == 0) {
        *(void **)&real_swap = found;
        memcpy(&found, &(void (*)(void *, void *)){count_swap}, sizeof found);
    }
    return found;
}
