#include "tests/tool/report/game.h"

#include <zoe/zoe.h>

workload get_default_workload(void) {
    return (workload){.collide_ms = 1,
                      .collisions = 4,
                      .pathfind_ms = 5,
                      .render_ms = 5,
                      .shadows_ms = 2,
                      .lighting_ms = 4};
}

game game_create(uint64_t seed, double jitter) {
    game self = {.script = zoe_script_create(), .seed = seed, .jitter = jitter};
    zoe_script_set_thread_name(self.script, MAIN_THREAD, "main");
    zoe_script_set_thread_name(self.script, JOB_THREAD, "worker 1");
    return self;
}

double game_generate_noise(game *self) {
    return (double)zoe_test_generate_random(&self->seed, 2000001) / 1e6 - 1;
}

static int64_t apply_jitter(game *self, double milliseconds) {
    return ZOE_MS(milliseconds * (1 + self->jitter * game_generate_noise(self)));
}

static void run_zone(game *self, zoe_site_info site, int64_t end_ns) {
    end_ns = ZOE_MAX(end_ns, self->now_ns + 1000);
    zoe_script_add_site_zone(self->script, MAIN_THREAD, site, self->now_ns, end_ns);
    self->now_ns = end_ns;
}

static void simulate_update(game *self, const workload *work) {
    int64_t start_ns = self->now_ns;
    int64_t job_end_ns = start_ns + apply_jitter(self, work->pathfind_ms);
    zoe_script_add_zone(self->script, JOB_THREAD, "pathfind", start_ns + 1, job_end_ns);
    self->now_ns += 2000;
    for (int i = 0; i < work->collisions; i++) {
        run_zone(self, (zoe_site_info){"collide", "step", "src/physics.c", COLLIDE_LINE},
                 self->now_ns + apply_jitter(self, work->collide_ms));
    }
    zoe_script_add_zone(self->script, MAIN_THREAD, "physics", start_ns + 1000, self->now_ns);
    if (work->load_ms > 0) {
        run_zone(self, (zoe_site_info){"load"}, self->now_ns + apply_jitter(self, work->load_ms));
    }
    run_zone(self, (zoe_site_info){"wait for jobs", .wait = ZOE_WAIT_WORK}, job_end_ns);
    zoe_script_add_zone(self->script, MAIN_THREAD, "update", start_ns, self->now_ns);
}

static void submit_gpu_work(game *self, const workload *work) {
    int64_t start_ns = ZOE_MAX(self->now_ns, self->gpu_free_ns);
    int64_t middle_ns = start_ns + apply_jitter(self, work->shadows_ms);
    int64_t end_ns = middle_ns + apply_jitter(self, work->lighting_ms);
    zoe_test_span span = {.name = "scene",
                          .track = "graphics",
                          .api = "Vulkan",
                          .device = "a GPU",
                          .start_ns = start_ns,
                          .end_ns = end_ns,
                          .children_ns = end_ns - start_ns,
                          .submit_ns = self->now_ns,
                          .error_ns = 1500,
                          .frame = self->frame};
    zoe_script_add_span(self->script, &span);
    span.parent = "scene";
    span.depth = 1;
    span.children_ns = 0;
    span.name = "shadows";
    span.end_ns = middle_ns;
    zoe_script_add_span(self->script, &span);
    span.name = "lighting";
    span.start_ns = middle_ns;
    span.end_ns = end_ns;
    zoe_script_add_span(self->script, &span);
    self->gpu_free_ns = end_ns;
}

void game_simulate_frame(game *self, workload work) {
    simulate_update(self, &work);
    self->now_ns += apply_jitter(self, work.unmeasured_ms);
    run_zone(self, (zoe_site_info){"render"}, self->now_ns + apply_jitter(self, work.render_ms));
    int64_t previous_ns = self->gpu_free_ns;
    submit_gpu_work(self, &work);
    run_zone(self, (zoe_site_info){"fence", .wait = ZOE_WAIT_GPU}, previous_ns);
    if (self->refresh_ms > 0) {
        int64_t period_ns = ZOE_MS(self->refresh_ms);
        run_zone(self, (zoe_site_info){"present", .wait = ZOE_WAIT_PACING},
                 (self->now_ns / period_ns + 1) * period_ns);
    }
    for (; self->has_audio && self->audio_ns < self->now_ns; self->audio_ns += ZOE_MS(1)) {
        zoe_script_add_zone(self->script, AUDIO_THREAD, "decode", self->audio_ns,
                            self->audio_ns + ZOE_MS(0.99));
    }
    zoe_script_add_frame_mark(self->script, MAIN_THREAD, nullptr, self->now_ns);
    self->frame++;
}

const char *game_write_with_slow_frame(game self, workload slow) {
    while (self.frame < 60) {
        game_simulate_frame(&self, self.frame == SLOW_FRAME ? slow : get_default_workload());
    }
    return zoe_script_finish(self.script);
}
