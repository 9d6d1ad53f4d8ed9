/* Tracked functions. This file is compiled with -finstrument-functions too. */
#include "tests/probes/launch.h"

#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <zoe/jobs.h>
#include <zoe/probes.h>

#include "tests/probes/work.h"

static void every_call_is_counted(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture =
        RECORD(&output, "--track", "update_*, render,Scene::draw", "--", "tracked_program");
    assert_int_equal(output.status, 3);
    assert_string_equal(output.out, "done\n");
    assert_string_equal(output.err, "");
    static const struct {
        const char *name;
        size_t calls;
    } expected[] = {{"update_physics", 600}, {"render", 100},      {"allocate_scratch", 0},
                    {"update_tree", 51},     {"update_script", 1}, {"update_guarded", 1},
                    {"Scene::draw", 3},      {"update_linked", 3}, {"update_first", 5},
                    {"update_second", 7},    {nullptr, 771}};
    for (size_t i = 0; i < ZOE_COUNT_OF(expected); i++) {
        assert_int_equal(zoe_test_count_zones(capture, expected[i].name), expected[i].calls);
    }
    assert_int_equal(capture->diagnostics[0], 0);
    /* The call after the longjmp is not nested in the unwound call. */
    assert_string_equal(zoe_test_get_zone(capture, "update_tree", 50)->parent, "update_guarded");
    assert_int_equal(zoe_test_get_zone(capture, "update_tree", 49)->depth, 49);
    assert_int_equal(zoe_test_get_zone(capture, "Scene::draw", 0)->depth, 0);
    zoe_assert_contains(zoe_test_get_zone(capture, "render", 0)->site.file, "tracked_program.c");
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void argument_types_distinguish_overloads(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture =
        RECORD(&output, "--track", "Scene::*", "--track-arguments", "--", "tracked_program");
    assert_int_equal(zoe_test_count_zones(capture, "Scene::draw(int)"), 1);
    assert_int_equal(zoe_test_count_zones(capture, "Scene::draw(float, char const*)"), 2);
    zoe_test_output_free(&output);
    zoe_test_free(capture);

    capture = RECORD(&output, "--track", "Scene::draw(float, char const*),render",
                     "--track-arguments", "--", "tracked_program");
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 102);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void a_pattern_may_omit_the_scope(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_capture *capture = RECORD(&output, "--track", "dra?", "--", "tracked_program");
    assert_int_equal(zoe_test_count_zones(capture, "Scene::draw"), 3);
    zoe_test_output_free(&output);
    zoe_test_free(capture);

    capture = RECORD(&output, "--track", "::draw,::render", "--", "tracked_program");
    assert_int_equal(zoe_test_count_zones(capture, "Scene::draw"), 0);
    assert_int_equal(zoe_test_count_zones(capture, "render"), 100);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void an_unmatched_pattern_is_reported(void **state) {
    (void)state;
    zoe_test_output output;
    zoe_test_free(
        RECORD(&output, "--track", "render,rendre,update_second", "--", "tracked_program"));
    zoe_assert_contains(output.err, "no function of tracked_program matches \"rendre\"");
    assert_null(strstr(output.err, "update_second"));
    zoe_test_output_free(&output);
}

static void an_uninstrumented_program_is_reported(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output = ZOE_TEST_RUN(ZOE_TEST_TOOL, "run", "--no-inject", "--track", "render",
                                          "--", "allocating_program");
    assert_int_equal(output.status, 4);
    zoe_assert_contains(output.err, "not compiled with -finstrument-functions");
    zoe_test_output_free(&output);

    zoe_test_free(RECORD(&output, "--track", "render", "--", "bash", "-c", "uname; uname"));
    zoe_assert_contains(output.err, "--track 'render' timed no function");
    zoe_test_output_free(&output);
}

static void children_of_a_script_inherit_the_patterns_without_warnings(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_output output;
    zoe_test_capture *capture = RECORD(&output, "--track", "render", "--", "bash", "-c",
                                       "uname >/dev/null; tracked_program; exit 5");
    assert_int_equal(output.status, 5);
    assert_string_equal(output.err, "");
    assert_int_equal(zoe_test_count_zones(capture, "render"), 100);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

DISTINCT static void inner_step(void) {
}

DISTINCT static void outer_step(const char *patterns) {
    inner_step();
    assert_int_equal(zoe_track(patterns, 0), ZOE_OK);
    inner_step();
}

static void change_patterns(void *unused) {
    (void)unused;
    outer_step("inner_step,outer_step");
    outer_step(nullptr);
    inner_step();
}

static void tracking_starts_and_stops_inside_a_call(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(change_patterns, nullptr);
    assert_int_equal(zoe_test_count_zones(capture, "outer_step"), 1);
    assert_int_equal(zoe_test_count_zones(capture, "inner_step"), 2);
    assert_string_equal(zoe_test_get_zone(capture, "inner_step", 1)->parent, "outer_step");
    assert_int_equal(capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

static void fork_while_tracking(void *unused) {
    (void)unused;
    assert_int_equal(zoe_track("inner_step", 0), ZOE_OK);
    inner_step();
    pid_t child = fork();
    inner_step();
    if (child == 0) {
        _exit(7);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 7);
}

static void a_forked_child_does_not_write_to_its_parents_capture(void **state) {
    (void)state;
    zoe_test_capture *capture = zoe_test_record(fork_while_tracking, nullptr);
    assert_int_equal(zoe_test_count_zones(capture, "inner_step"), 2);
    zoe_test_free(capture);
}

static ucontext_t scheduler, contexts[2];

DISTINCT static void yield_to_scheduler(ucontext_t *context) {
    zoe_fiber_switch(ZOE_NO_FIBER);
    swapcontext(context, &scheduler);
}

DISTINCT static void first_task(void) {
    yield_to_scheduler(&contexts[0]);
}

DISTINCT static void second_task(void) {
    yield_to_scheduler(&contexts[1]);
    inner_step();
}

/* The task that began first also returns first. */
static void run_fibers(void *unused) {
    (void)unused;
    static char stacks[2][1 << 18];
    static zoe_fiber fibers[2];
    assert_int_equal(zoe_track("*_task,inner_step", 0), ZOE_OK);
    for (volatile int step = 0; step < 4; step++) {
        int i = step % 2;
        if (step < 2) {
            fibers[i] = zoe_fiber_create("task", ZOE_STRLEN);
            getcontext(&contexts[i]);
            contexts[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = sizeof stacks[i]};
            contexts[i].uc_link = &scheduler;
            makecontext(&contexts[i], i ? second_task : first_task, 0);
        }
        zoe_fiber_switch(fibers[i]);
        swapcontext(&scheduler, &contexts[i]);
        zoe_fiber_switch(ZOE_NO_FIBER);
    }
    zoe_fiber_destroy(fibers[0]);
    zoe_fiber_destroy(fibers[1]);
}

static void calls_on_fibers_return_in_any_order(void **state) {
    (void)state;
    skip_under_sanitizers();
    zoe_test_capture *capture = zoe_test_record(run_fibers, nullptr);
    assert_int_equal(capture->diagnostics[0], 0);
    assert_string_equal(zoe_test_get_zone(capture, "inner_step", 0)->parent, "second_task");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_call_is_counted),
        cmocka_unit_test(argument_types_distinguish_overloads),
        cmocka_unit_test(a_pattern_may_omit_the_scope),
        cmocka_unit_test(an_unmatched_pattern_is_reported),
        cmocka_unit_test(an_uninstrumented_program_is_reported),
        cmocka_unit_test(children_of_a_script_inherit_the_patterns_without_warnings),
        cmocka_unit_test(tracking_starts_and_stops_inside_a_call),
        cmocka_unit_test(a_forked_child_does_not_write_to_its_parents_capture),
        cmocka_unit_test(calls_on_fibers_return_in_any_order),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
