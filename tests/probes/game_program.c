/* A game loop with known slow frames, or with known allocations. */
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zoe/memory.h>

#include "tests/probes/work.h"

static constexpr int FRAME_COUNT = 40;
static constexpr int COMPETING_THREAD_COUNT = 3;
static constexpr int PASSED_BLOCKS = 20000;

static atomic_bool is_contended;

DISTINCT static void find_paths(void) {
    spin_ms(150);
}

static void *spin_while_contended(void *unused) {
    while (is_contended) {
    }
    return unused;
}

static void run_with_cpu_contention(void) {
    cpu_set_t original_set, single_cpu_set;
    sched_getaffinity(0, sizeof original_set, &original_set);
    CPU_ZERO(&single_cpu_set);
    CPU_SET((size_t)sched_getcpu(), &single_cpu_set);
    sched_setaffinity(0, sizeof single_cpu_set, &single_cpu_set);
    is_contended = true;
    for (int i = 0; i < COMPETING_THREAD_COUNT; i++) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, spin_while_contended, nullptr) != 0 ||
            pthread_detach(thread) != 0) {
            abort();
        }
    }
    /* The thread stays runnable, and does no more work than in any other frame. */
    for (int64_t end_ns = zoe_now_ns() + 150000000; zoe_now_ns() < end_ns;) {
        sched_yield();
    }
    is_contended = false;
    sched_setaffinity(0, sizeof original_set, &original_set);
}

DISTINCT static void run_slow_frames(void) {
    setpriority(PRIO_PROCESS, 0, -10);
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        ZOE_BEGIN("update; then draw");
        spin_ms(3);
        ZOE_END();
        if (frame == 10) {
            find_paths();
        } else if (frame == 20) {
            nanosleep(&(struct timespec){0, 300000000}, nullptr);
        } else if (frame == 30) {
            run_with_cpu_contention();
        }
        ZOE_FRAME();
    }
}

static char memory[4096];
static atomic_int passed_count;

/* Each block is freed by the other thread, and all have one address. */
static void *pass_blocks(void *first) {
    for (int index = first == nullptr; index < PASSED_BLOCKS; index += 2) {
        for (int current; (current = passed_count) != index;) {
            syscall(SYS_futex, &passed_count, FUTEX_WAIT_PRIVATE, current, nullptr);
        }
        ZOE_FREED("messages", index ? memory + index % 3 + 1 : nullptr);
        ZOE_ALLOCATED("messages", memory + (index + 1) % 3 + 1, 100);
        passed_count++;
        syscall(SYS_futex, &passed_count, FUTEX_WAKE_PRIVATE, 1);
    }
    return nullptr;
}

static void run_allocating_frames(void) {
    ZOE_BEGIN("load");
    ZOE_ALLOCATED("meshes", memory, 1000);
    ZOE_ALLOCATED("meshes", memory + 1000, 2000);
    ZOE_END();
    ZOE_FRAME();
    for (int frame = 1; frame <= FRAME_COUNT; frame++) {
        ZOE_BEGIN("particles");
        for (int i = 0; i < (frame == 7 ? 50 : 10); i++) {
            ZOE_ALLOCATED("frame arena", memory + 16 * i, 16);
        }
        ZOE_NEXT("stream");
        ZOE_ALLOCATED("meshes", memory + 3000 + frame, 1);
        ZOE_FREED("meshes", frame == 20 ? memory + 1000 : nullptr);
        ZOE_END();
        ZOE_FREED_ALL("frame arena");
        ZOE_FRAME();
    }
    pthread_t other;
    if (pthread_create(&other, nullptr, pass_blocks, nullptr) != 0) {
        abort();
    }
    pass_blocks(memory);
    pthread_join(other, nullptr);
}

int main(int count, char **arguments) {
    (count == 2 && strcmp(arguments[1], "allocate") == 0 ? run_allocating_frames
                                                         : run_slow_frames)();
    return 0;
}
