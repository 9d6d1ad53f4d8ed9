/* viewer_scenario NAME FILE writes a synthetic capture with deterministic times. */
#include <stdio.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tests/support/script.h"

#define FRAME_COUNT 300
#define SPIKE_FRAME 200
#define SCRIPT_NAME "</script><script>window.injected=1</script><img src=x onerror=alert(1)>"

enum {
    MAIN_THREAD = 1,
    LOADER_THREAD,
    FIRST_WORKER,
    WORKER_COUNT = 3
};

typedef struct game_state {
    zoe_script *script;
    uint64_t random;
    double physics_ms;
    uint64_t frame;
    int64_t now_ns;
} game_state;

static int64_t get_jittered_ns(game_state *self, double milliseconds) {
    return ZOE_MS(milliseconds *
                  (0.96 + (double)zoe_test_generate_random(&self->random, 80) / 1000));
}

static void add_zone(game_state *self, const char *name, int64_t start_ns, zoe_wait wait) {
    zoe_site_info site = {name, .file = "src/game.c", .line = 42, .wait = wait};
    zoe_script_add_site_zone(self->script, MAIN_THREAD, site, start_ns, self->now_ns);
}

static void add_leaf_zone(game_state *self, const char *name, int64_t length_ns) {
    self->now_ns += length_ns;
    add_zone(self, name, self->now_ns - length_ns, ZOE_WAIT_NONE);
}

static void add_simulation(game_state *self) {
    int64_t start_ns = self->now_ns;
    self->now_ns += ZOE_MS(0.1);
    for (uint32_t worker = 0; worker < WORKER_COUNT; worker++) {
        int64_t job_ns = self->now_ns + get_jittered_ns(self, 0.2 * worker);
        zoe_script_add_zone(self->script, FIRST_WORKER + worker, "animate", job_ns,
                            job_ns + get_jittered_ns(self, 2));
    }
    add_leaf_zone(self, "physics", get_jittered_ns(self, self->physics_ms));
    for (int i = 0; i < 40; i++) {
        add_leaf_zone(self, "think", get_jittered_ns(self, 0.02));
    }
    if (self->frame == SPIKE_FRAME) {
        zoe_script_add_message(self->script, MAIN_THREAD, self->now_ns, ZOE_LEVEL_WARNING,
                               "cache miss: forest");
        zoe_script_add_record(self->script, MAIN_THREAD, self->now_ns + 1, ZOE_RECORD_ZONE_TEXT,
                              nullptr, 0, "forest.pak");
        add_leaf_zone(self, "load_chunk", ZOE_MS(40));
    }
    self->now_ns += ZOE_MS(0.1);
    add_zone(self, "simulate", start_ns, ZOE_WAIT_NONE);
}

static void add_span(game_state *self, const char *track, const char *name, int64_t start_ns,
                     int64_t end_ns) {
    zoe_script_add_span(
        self->script,
        &(zoe_test_span){name, .track = track, .api = "Vulkan", .device = "Test GPU",
                         .start_ns = start_ns, .end_ns = end_ns, .frame = self->frame,
                         .submit_ns = ZOE_MIN(self->now_ns, start_ns), .error_ns = 2000,
                         .flags = self->frame == 100 ? ZOE_SPAN_REANCHORED : 0});
}

/* The frame's GPU work continues into the next frame. */
static void add_rendering(game_state *self) {
    int64_t start_ns = self->now_ns;
    add_leaf_zone(self, "cull", get_jittered_ns(self, 1));
    add_leaf_zone(self, "record", get_jittered_ns(self, 2));
    int64_t shadows_ns = self->now_ns + ZOE_MS(0.5);
    int64_t scene_ns = shadows_ns + get_jittered_ns(self, 2);
    add_span(self, "graphics", "shadows", shadows_ns, scene_ns);
    add_span(self, "graphics", "scene", scene_ns, scene_ns + get_jittered_ns(self, 4));
    add_leaf_zone(self, "submit", get_jittered_ns(self, 0.2));
    self->now_ns += ZOE_MS(0.05);
    add_zone(self, "render", start_ns, ZOE_WAIT_NONE);
}

static void add_game_frames(zoe_script *script, double physics_ms) {
    game_state self = {script, 1, physics_ms};
    zoe_script_set_thread_name(script, MAIN_THREAD, "main");
    zoe_script_set_thread_name(script, LOADER_THREAD, "loader");
    for (uint32_t i = 0; i < WORKER_COUNT; i++) {
        char name[16];
        snprintf(name, sizeof name, "worker %u", i);
        zoe_script_set_thread_name(script, FIRST_WORKER + i, name);
    }
    add_span(&self, "compute", "first", 0, ZOE_MS(5));
    add_span(&self, "compute", "second", ZOE_MS(3), ZOE_MS(8));
    for (; self.frame < FRAME_COUNT; self.frame++) {
        add_leaf_zone(&self, self.frame == 50 ? SCRIPT_NAME : "input", get_jittered_ns(&self, 0.5));
        add_simulation(&self);
        add_rendering(&self);
        self.now_ns += get_jittered_ns(&self, 1);
        add_zone(&self, "present", self.now_ns - ZOE_MS(0.9), ZOE_WAIT_PACING);
        zoe_script_add_plot(script, "entities", nullptr, self.now_ns,
                            (double)(1000 + self.frame % 90));
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, self.now_ns);
    }
    zoe_script_add_message(script, LOADER_THREAD, ZOE_MS(20), ZOE_LEVEL_INFO, "level loaded");
    zoe_script_add_message(script, LOADER_THREAD, ZOE_MS(500), ZOE_LEVEL_ERROR, SCRIPT_NAME);
}

static void write_game(zoe_script *script) {
    add_game_frames(script, 3);
}

static void write_slower(zoe_script *script) {
    add_game_frames(script, 5);
}

static void write_incomplete(zoe_script *script) {
    add_game_frames(script, 3);
    zoe_script_add_lost_events(script, ZOE_MS(1000), 1234);
    zoe_script_add_zone(script, LOADER_THREAD, "stream", ZOE_MS(2500), ZOE_STILL_OPEN);
    zoe_script_set_end(script, nullptr);
}

/* Half a million zones. Frame 60 is the longest. */
static void write_dense(zoe_script *script) {
    game_state self = {script, 1};
    for (; self.frame < 100; self.frame++) {
        for (int i = 0; i < (self.frame == 60 ? 12000 : 5000); i++) {
            add_leaf_zone(&self, "particle", get_jittered_ns(&self, 0.002));
        }
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, self.now_ns);
    }
}

/* More names than one response lists. The first has the least time. */
static void write_many_names(zoe_script *script) {
    game_state self = {script};
    for (int i = 0; i < 6000; i++) {
        char name[16];
        snprintf(name, sizeof name, "asset %04d", i);
        add_leaf_zone(&self, name, 1000 + i);
    }
}

/* Three zones of a second, which get a text and a colour at their start, middle and end. */
static void write_long_zones(zoe_script *script) {
    static const char *const texts[] = {"begin", "middle", "end"};
    for (uint32_t i = 0; i < ZOE_COUNT_OF(texts); i++) {
        int64_t time_ns = ZOE_MS(1 + 499 * i) + 1;
        zoe_script_add_zone(script, i + 1, "load", ZOE_MS(1), ZOE_MS(1000));
        zoe_script_add_record(script, i + 1, time_ns, ZOE_RECORD_ZONE_TEXT, nullptr, 0, texts[i]);
        zoe_script_add_record(script, i + 1, time_ns, ZOE_RECORD_ZONE_COLOR, &(uint64_t){i + 1}, 1,
                              nullptr);
    }
    zoe_script_add_record(script, MAIN_THREAD, ZOE_MS(800), ZOE_RECORD_ZONE_VALUE, &(uint64_t){42},
                          1, nullptr);
    for (int i = 1; i < 99; i++) {
        zoe_script_add_zone(script, MAIN_THREAD, "read", ZOE_MS(10 * i + 2), ZOE_MS(10 * i + 8));
        zoe_script_add_record(script, MAIN_THREAD, ZOE_MS(10 * i + 3), ZOE_RECORD_ZONE_TEXT,
                              nullptr, 0, "block");
    }
}

static void write_empty(zoe_script *script) {
    zoe_script_set_end(script, &(zoe_stream_end){.time_ns = ZOE_MS(1)});
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*write)(zoe_script *script);
    } scenarios[] = {
        {"game", write_game},       {"slower", write_slower},    {"incomplete", write_incomplete},
        {"dense", write_dense},     {"names", write_many_names}, {"empty", write_empty},
        {"long", write_long_zones},
    };
    for (size_t i = 0; argc == 3 && i < ZOE_COUNT_OF(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            zoe_script *script = zoe_script_create();
            scenarios[i].write(script);
            size_t size;
            char *bytes = zoe_test_read_file(zoe_script_finish(script), &size);
            zoe_test_write_file(argv[2], bytes, size);
            free(bytes);
            return 0;
        }
    }
    return 2;
}
