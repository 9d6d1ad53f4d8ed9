#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "host.h"

static void *work_while_cancelled(void *has_finished) {
    pthread_cancel(pthread_self());
    do_work();
    zoe_flush();
    zoe_pause();
    zoe_resume();
    zoe_wait_for_reader(1);
    zoe_stop();
    *(bool *)has_finished = true;
    pthread_testcancel();
    *(bool *)has_finished = false;
    return nullptr;
}

static void cancel_thread(void) {
    bool has_finished = false;
    run_on_thread(work_while_cancelled, &has_finished);
    printf("cancelled at its own cancellation point: %d\n", has_finished);
    closefrom(3);
}

static void *work_after_main(void *unused) {
    usleep(20000);
    do_work();
    /* Only the exit handlers flush this. */
    fputs("the last thread has ended", fdopen(dup(STDOUT_FILENO), "w"));
    return unused;
}

static void leave_main_thread(void) {
    do_work();
    pthread_create(&(pthread_t){0}, nullptr, work_after_main, nullptr);
    pthread_exit(nullptr);
}

static void leave_main_thread_with_lower_limit(void) {
    do_work();
    TRY(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}));
    leave_main_thread();
}

static void spin_briefly(void) {
    for (volatile long i = 0; i < 40000000; i++) {
    }
}

/* Its stack is too small for the registers that a signal pushes. */
static void *run_coroutine(void *unused) {
    size_t page_size = (size_t)getpagesize();
    char *memory = mmap(nullptr, 2 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + page_size, page_size, PROT_READ | PROT_WRITE);
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + page_size, .ss_size = 1024};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, spin_briefly, 0);
    swapcontext(&caller, &coroutine);
    return unused;
}

static void run_coroutines(void) {
    do_work();
    run_coroutine(nullptr);
    run_on_thread(run_coroutine, nullptr);
}

static void *run_work(void *unused) {
    do_work();
    return unused;
}

static void start_on_small_stack(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 2 * (size_t)PTHREAD_STACK_MIN);
    pthread_t thread;
    TRY(-pthread_create(&thread, &attributes, run_work, nullptr));
    pthread_join(thread, nullptr);
}

static void *spin_forever(void *unused) {
    for (;;) {
        ZOE_ZONE("background");
        usleep(100);
    }
    return unused;
}

static void exit_beside_threads(void) {
    for (int i = 0; i < 4; i++) {
        pthread_create(&(pthread_t){0}, nullptr, spin_forever, nullptr);
    }
    do_work();
}

const scenario thread_scenarios[] = {
    {"pthread_cancel", cancel_thread, 1},
    {"pthread_exit", leave_main_thread, 2},
    {"pthread_exit_with_lower_limit", leave_main_thread_with_lower_limit, 3},
    {"coroutines", run_coroutines, 1},
    {"small_stack", start_on_small_stack, 1},
    {"exit_beside_threads", exit_beside_threads, 1},
    {0},
};
