/* Drawing the overlay is one draw call, with no allocation, system call or other driver call. */
#include "tests/environment/cmocka.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "null_driver.h"
#include "synthetic_frames.h"
#include "tests/core/gpu/fake_clock.h"

#define DRAW_COUNT 300

static void draw_every_form(zoe_vk_overlay *overlay) {
    for (uint32_t draw = 0; draw < DRAW_COUNT; draw++) {
        zoe_overlay_settings settings = {.form = draw / 100};
        zoe_vk_overlay_draw(overlay, VK_NULL_HANDLE, 1280 + draw * 10, 720 + draw * 5, &settings);
        fake_clock_advance(16 * SYNTHETIC_MS);
    }
}

static void each_draw_is_one_draw_call(void **state) {
    (void)state;
    zoe_vk_overlay *overlay = null_driver_create_overlay();
    null_driver = (null_driver_state){0};
    draw_every_form(overlay);
    zoe_vk_overlay_draw(overlay, VK_NULL_HANDLE, 1280, 720,
                        &(zoe_overlay_settings){ZOE_OVERLAY_HIDDEN});
    assert_int_equal(null_driver.draw_count, DRAW_COUNT);
    assert_int_equal(null_driver.other_call_count, 0);
    zoe_vk_overlay_destroy(overlay);
}

static void a_failed_overlay_draws_nothing(void **state) {
    (void)state;
    null_driver = (null_driver_state){.is_out_of_memory = true};
    zoe_vk_overlay *overlay = null_driver_create_overlay();
    assert_null(overlay);
    assert_null(zoe_vk_overlay_create(&(zoe_vk_overlay_desc){.samples = VK_SAMPLE_COUNT_1_BIT}));
    draw_every_form(overlay);
    zoe_vk_overlay_destroy(overlay);
    assert_int_equal(null_driver.draw_count, 0);
    null_driver.is_out_of_memory = false;
}

static volatile sig_atomic_t system_call_count;
static bool is_filter_installed;

static void count_system_call(int number) {
    (void)number;
    system_call_count++;
}

/* A new thread has no heap of its own yet, so its first allocation makes a system call too. */
static void *draw_with_system_calls_trapped(void *overlay) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    is_filter_installed = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
    if (is_filter_installed) {
        draw_every_form(overlay);
        syscall(SYS_getpid); /* shows that the trap works */
        syscall(SYS_exit, 0);
    }
    return nullptr;
}

static void drawing_makes_no_allocation_or_system_call(void **state) {
    (void)state;
    const char *sanitizers = getenv("TEST_SANITIZE");
    if (sanitizers && *sanitizers) {
        skip(); /* they make system calls of their own */
    }
    zoe_vk_overlay *overlay = null_driver_create_overlay();
    signal(SIGSYS, count_system_call);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, draw_with_system_calls_trapped, overlay), 0);
    pthread_join(thread, nullptr);
    zoe_vk_overlay_destroy(overlay);
    if (!is_filter_installed) {
        skip();
    }
    assert_int_equal(system_call_count, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_draw_is_one_draw_call),
        cmocka_unit_test(a_failed_overlay_draws_nothing),
        cmocka_unit_test(drawing_makes_no_allocation_or_system_call),
    };
    return cmocka_run_group_tests(tests, set_up_synthetic_frames, tear_down_synthetic_frames);
}
