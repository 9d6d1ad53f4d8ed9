/* A plugin for deep_host that is compiled with -finstrument-functions. */
#include <setjmp.h>

#include "tests/probes/work.h"

void release_block(void *block);
const char *find_allocator(void);

static jmp_buf target;

DISTINCT static void update_jumping(void) {
    longjmp(target, 1);
}

DISTINCT static void update_next(void) {
}

DISTINCT static void update_all(void) {
    if (!setjmp(target)) {
        update_jumping();
    }
    update_next();
}

void release_block(void *block) {
    (void)block;
}

const char *find_allocator(void) {
    update_all();
    return "heap";
}
