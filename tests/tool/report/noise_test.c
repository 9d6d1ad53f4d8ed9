/* Over 100 seeded noisy pairs of each kind, a 10% slowdown is found in 95, and equal runs pass
 * in 95. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tests/tool/report/game.h"
#include "tool/analysis/diff/compare.h"

constexpr int MIN_CORRECT = PAIR_COUNT * 95 / 100;
constexpr int FRAME_COUNT = 600;
/* Short frames make few chunks, and the method is scale-invariant. */
constexpr double TIME_SCALE = 0.15;

typedef struct noise_model {
    double jitter;      /* of each zone */
    double drift;       /* the standard deviation of a factor on the frame time */
    double correlation; /* that factor's lag-1 autocorrelation */
    double hitch_rate;
    double scene_amplitude; /* of a periodic load that is the same in every run */
} noise_model;

typedef struct simulated_run {
    zoe_capture *capture;
    zoe_scope scope;
} simulated_run;

static simulated_run simulate_run(const noise_model *noise, uint64_t seed, double cpu_factor,
                                  double gpu_factor) {
    game simulation = game_create(seed, noise->jitter);
    /* game_generate_noise has a variance of a third. */
    double deviation = noise->drift * sqrt(3);
    double drift = deviation * game_generate_noise(&simulation);
    while (simulation.frame < FRAME_COUNT) {
        drift = noise->correlation * drift + sqrt(1 - noise->correlation * noise->correlation) *
                                                 deviation * game_generate_noise(&simulation);
        double load = TIME_SCALE * (1 + drift) *
                      (1 + noise->scene_amplitude * sin((double)simulation.frame / 70));
        bool hitches = game_generate_noise(&simulation) > 1 - 2 * noise->hitch_rate;
        game_simulate_frame(
            &simulation,
            (workload){.collide_ms = 5 * load * cpu_factor,
                       .collisions = 1,
                       .pathfind_ms = 2 * load * cpu_factor,
                       .load_ms = hitches ? load * (30 + 15 * game_generate_noise(&simulation)) : 0,
                       .render_ms = 5 * load * cpu_factor,
                       .shadows_ms = 2 * load * gpu_factor,
                       .lighting_ms = 4 * load * gpu_factor});
    }
    char error[ZOE_CAPTURE_ERROR_SIZE];
    const char *path = zoe_script_finish(simulation.script);
    simulated_run result = {zoe_capture_open(path, ZOE_CAPTURE_STATIC, error)};
    assert_true(result.capture &&
                zoe_resolve_selection(result.capture, &(zoe_selection){0}, &result.scope, error));
    unlink(path);
    return result;
}

/* Closes `after`. */
static bool is_regression(const simulated_run *before, simulated_run after) {
    zoe_comparison comparison;
    assert_true(
        zoe_compare_runs(&before->scope, 1, &after.scope, 1, ZOE_DEFAULT_THRESHOLDS, &comparison));
    assert_null(comparison.rejection);
    bool regression = comparison.regression;
    zoe_comparison_free(&comparison);
    zoe_capture_close(after.capture);
    return regression;
}

static void check_detection_rates(noise_model noise) {
    int passed = 0, found_on_cpu = 0, found_on_gpu = 0;
    for (uint64_t pair = 0; pair < PAIR_COUNT; pair++) {
        simulated_run base = simulate_run(&noise, 4 * pair + 1, 1, 1);
        passed += !is_regression(&base, simulate_run(&noise, 4 * pair + 2, 1, 1));
        found_on_cpu += is_regression(&base, simulate_run(&noise, 4 * pair + 3, 1.1, 1));
        found_on_gpu += is_regression(&base, simulate_run(&noise, 4 * pair + 4, 1, 1.1));
        zoe_capture_close(base.capture);
    }
    print_message("equal runs passed: %d; slowdowns found: %d on the CPU, %d on the GPU\n", passed,
                  found_on_cpu, found_on_gpu);
    assert_in_range(passed, MIN_CORRECT, PAIR_COUNT);
    assert_in_range(found_on_cpu, MIN_CORRECT, PAIR_COUNT);
    assert_in_range(found_on_gpu, MIN_CORRECT, PAIR_COUNT);
}

static void detection_tolerates_independent_noise_and_varying_load([[maybe_unused]] void **state) {
    check_detection_rates((noise_model){.jitter = 0.3, .drift = 0.1, .scene_amplitude = 0.3});
}

static void detection_tolerates_autocorrelated_noise([[maybe_unused]] void **state) {
    check_detection_rates((noise_model){.jitter = 0.1, .drift = 0.06, .correlation = 0.9});
}

static void detection_tolerates_random_hitches([[maybe_unused]] void **state) {
    check_detection_rates(
        (noise_model){.jitter = 0.1, .drift = 0.04, .correlation = 0.8, .hitch_rate = 0.015});
}

static void detection_tolerates_combined_noise([[maybe_unused]] void **state) {
    check_detection_rates((noise_model){.jitter = 0.3,
                                        .drift = 0.07,
                                        .correlation = 0.9,
                                        .hitch_rate = 0.03,
                                        .scene_amplitude = 0.6});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(detection_tolerates_independent_noise_and_varying_load),
        cmocka_unit_test(detection_tolerates_autocorrelated_noise),
        cmocka_unit_test(detection_tolerates_random_hitches),
        cmocka_unit_test(detection_tolerates_combined_noise),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
