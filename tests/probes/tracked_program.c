/* A program that does not link the profiler, with known numbers of calls and bytes. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

#include "tests/probes/work.h"

static jmp_buf jump_target;

DISTINCT static void update_physics(void) {
    free(malloc(1000));
}

DISTINCT static void allocate_scratch(void) {
    free(calloc(3, 8));
}

DISTINCT static void render(void) {
    allocate_scratch();
    allocate_scratch();
}

DISTINCT static void update_tree(int depth) { /* NOLINT(misc-no-recursion) */
    if (depth > 1) {
        update_tree(depth - 1);
    }
}

DISTINCT static void update_script(void) {
    longjmp(jump_target, 1);
}

DISTINCT static void update_guarded(void) {
    if (!setjmp(jump_target)) {
        update_script();
    }
    update_tree(1);
}

static void *run_worker(void *unused) {
    for (int i = 0; i < 500; i++) {
        update_physics();
    }
    return unused;
}

/* The names that a C++ compiler gives to Scene::draw(int) and Scene::draw(float, char const*). */
DISTINCT static void draw_one(void) __asm__("_ZN5Scene4drawEi");
DISTINCT static void draw_other(void) __asm__("_ZN5Scene4drawEfPKc");

static void draw_one(void) {
}

static void draw_other(void) {
}

int main(void) {
    pthread_t worker;
    if (pthread_create(&worker, nullptr, run_worker, nullptr) != 0) {
        return 1;
    }
    for (int i = 0; i < 100; i++) {
        update_physics();
        render();
    }
    pthread_join(worker, nullptr);
    update_tree(50);
    update_guarded();
    draw_one();
    draw_other();
    draw_other();
    plugin_run(3, 0);
    run_plugin(TEST_LIB_DIR "/libprobed_first.so", 5, 0);
    run_plugin(TEST_LIB_DIR "/libprobed_second.so", 7, 0);
    puts("done");
    return 3;
}
