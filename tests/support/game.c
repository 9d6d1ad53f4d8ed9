#include "tests/support/game.h"

#include <string.h>
#include <zoe/zoe.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "core/os/file.h"
#include "tool/capture/stream_builder.h"

static constexpr int64_t FRAME_NS = 1000000;

enum {
    MAIN = 1,
    WORKER,
    SLEEPER,
    COLLECTOR
};

typedef struct game_simulator {
    zoe_game game;
    zoe_stream_builder *builder;
    zoe_encoder *encoder;
    zoe_encoder_thread *thread;
    int64_t now_ns;
} game_simulator;

static uint64_t generate_random(game_simulator *simulator, uint64_t limit) {
    return zoe_test_generate_random(&simulator->game.seed, limit);
}

static uint32_t add_definition(game_simulator *simulator, zoe_definition_kind kind,
                               const char *text, uint32_t a, uint32_t c) {
    return zoe_stream_builder_define(simulator->builder, kind, zoe_slice_from_text(text, SIZE_MAX),
                                     a, 0, c);
}

static uint32_t define_site(game_simulator *simulator, const char *name, uint32_t wait) {
    uint32_t file = add_definition(simulator, ZOE_DEFINITION_TEXT, "game.c", 0, 0);
    uint32_t location =
        zoe_stream_builder_define(simulator->builder, ZOE_DEFINITION_LOCATION,
                                  zoe_slice_from_text("play", SIZE_MAX), file, 7, 0);
    return add_definition(simulator, ZOE_DEFINITION_SITE, name, location, wait);
}

static void select_thread(game_simulator *simulator, uint32_t thread, int64_t time_ns) {
    static const char *const names[] = {"", "main", "worker", "sleeper", "collector"};
    simulator->thread = zoe_encoder_get_thread(simulator->encoder, thread);
    simulator->thread->os_thread = 100 + thread;
    simulator->thread->name = add_definition(simulator, ZOE_DEFINITION_TEXT, names[thread], 0, 0);
    simulator->now_ns = time_ns;
}

static uint64_t advance_clock(game_simulator *simulator) {
    simulator->now_ns +=
        (int64_t)(simulator->game.coarse_clock ? generate_random(simulator, 2) * 1000
                                               : 1 + generate_random(simulator, 2000));
    return (uint64_t)simulator->now_ns;
}

static void begin_zone(game_simulator *simulator, const char *name, uint32_t wait) {
    uint32_t id = define_site(simulator, name, wait);
    zoe_encoder_add_zone_event(simulator->encoder, simulator->thread, advance_clock(simulator),
                               id << 1);
}

static void end_zone(game_simulator *simulator) {
    zoe_encoder_add_zone_event(simulator->encoder, simulator->thread, advance_clock(simulator),
                               ZOE_TAG_END);
}

#define ADD_RECORD(simulator, type, text, ...)                                            \
    zoe_encoder_add_record((simulator)->encoder, (simulator)->thread,                     \
                           (uint64_t)(simulator)->now_ns, type,                           \
                           (uint64_t[ZOE_RECORD_FIELDS]){__VA_ARGS__}, ZOE_RECORD_FIELDS, \
                           zoe_slice_from_text(text, SIZE_MAX))

static void simulate_zone(game_simulator *simulator, unsigned depth) {
    static const char *const names[] = {"update", "physics", "say \"hi\"\n", "=cull", "\xc3\xa9"};
    begin_zone(simulator, names[generate_random(simulator, ZOE_COUNT_OF(names))], ZOE_WAIT_NONE);
    if (generate_random(simulator, 4) == 0) {
        ADD_RECORD(simulator, ZOE_RECORD_ZONE_TEXT, "level 3", 0);
        ADD_RECORD(simulator, ZOE_RECORD_ZONE_VALUE, nullptr, generate_random(simulator, 100) - 50);
        ADD_RECORD(simulator, ZOE_RECORD_ZONE_COLOR, nullptr, 0xff8000);
    }
    for (uint64_t remaining = depth < 3 ? generate_random(simulator, 3) : 0; remaining > 0;
         remaining--) {
        simulate_zone(simulator, depth + 1);
    }
    if (generate_random(simulator, 4) == 0) {
        uint32_t pool = add_definition(simulator, ZOE_DEFINITION_TEXT, "arena", 0, 0);
        ADD_RECORD(simulator, ZOE_RECORD_ALLOCATE, nullptr, pool,
                   ~generate_random(simulator, 1 << 30), 1 + generate_random(simulator, 999));
    }
    end_zone(simulator);
}

static void simulate_main_thread(game_simulator *simulator, uint64_t frame, int64_t start_ns) {
    select_thread(simulator, MAIN, start_ns);
    if (frame == 0) {
        begin_zone(simulator, "run", ZOE_WAIT_NONE);
    }
    simulate_zone(simulator, 0);
    ADD_RECORD(simulator, ZOE_RECORD_PLOT_INT, nullptr,
               add_definition(simulator, ZOE_DEFINITION_PLOT, "birds", 0, 0), frame - 3);
    ADD_RECORD(simulator, ZOE_RECORD_MESSAGE, "saved \x1b[0m", frame % 4);
    simulator->now_ns = start_ns + FRAME_NS / 2;
    ADD_RECORD(simulator, ZOE_RECORD_GPU_SUBMIT, nullptr, frame + 1, frame);
    if (frame % 2) {
        ADD_RECORD(simulator, ZOE_RECORD_FRAME_MARK, nullptr,
                   add_definition(simulator, ZOE_DEFINITION_FRAME_SET, "tick", 0, 0), frame / 2);
    }
    begin_zone(simulator, "render", ZOE_WAIT_NONE);
    uint32_t wait = frame % 3 ? define_site(simulator, "present", ZOE_WAIT_PACING)
                              : define_site(simulator, "fence", ZOE_WAIT_GPU);
    zoe_encoder_add_zone_event(simulator->encoder, simulator->thread, advance_clock(simulator),
                               wait << 1 | ZOE_TAG_END);
    simulator->now_ns += (int64_t)generate_random(simulator, 400) * 1000;
    end_zone(simulator);
    simulator->now_ns = start_ns + FRAME_NS;
    ADD_RECORD(simulator, ZOE_RECORD_FRAME_MARK, nullptr, 0, frame);
}

/* Writes the GPU spans, thumbnail and sample of `frame`, which arrive two frames late. */
static void simulate_collector(game_simulator *simulator, uint64_t frame, int64_t now_ns) {
    uint64_t submit_ns = (uint64_t)(ZOE_GAME_START_NS + (int64_t)frame * FRAME_NS + FRAME_NS / 2);
    uint64_t start_ns = submit_ns + generate_random(simulator, 100000);
    uint64_t length_ns = 1000 + generate_random(simulator, 1200000);
    uint32_t api = add_definition(simulator, ZOE_DEFINITION_TEXT, "Vulkan", 0, 0);
    uint32_t track = add_definition(simulator, ZOE_DEFINITION_TRACK, "graphics", api, 0);
    uint32_t scene = define_site(simulator, "scene", ZOE_WAIT_NONE);
    uint32_t sky = define_site(simulator, "sky", ZOE_WAIT_NONE);
    select_thread(simulator, COLLECTOR, now_ns);
    ADD_RECORD(simulator, ZOE_RECORD_GPU_SPAN, nullptr, track, scene, start_ns, length_ns, 500, 0,
               0, frame, frame + 1, submit_ns, 100 + MAIN, 40);
    ADD_RECORD(simulator, ZOE_RECORD_GPU_SPAN, "blue", track, sky, start_ns + 100, 500, 0, 1, scene,
               frame, frame + 1, submit_ns, 100 + MAIN, 40);
    ADD_RECORD(simulator, ZOE_RECORD_GPU_DONE, nullptr, frame + 1, frame);
    ADD_RECORD(simulator, ZOE_RECORD_THUMBNAIL, "\xff\xd8\xff\xe0 picture", frame, 4, 3);
    uint32_t stack = add_definition(simulator, ZOE_DEFINITION_STACK, "game", 0, 0);
    ADD_RECORD(simulator, ZOE_RECORD_SAMPLE, nullptr, 100 + MAIN, submit_ns, 1000, stack);
}

static void simulate_frame(game_simulator *simulator, uint64_t frame) {
    int64_t start_ns = ZOE_GAME_START_NS + (int64_t)frame * FRAME_NS;
    simulate_main_thread(simulator, frame, start_ns);
    select_thread(simulator, WORKER, start_ns + (int64_t)generate_random(simulator, 800) * 1000);
    if (frame % 3 == 0) {
        begin_zone(simulator, "job", ZOE_WAIT_NONE);
    }
    simulate_zone(simulator, 1);
    if (frame % 3 == 2 || frame + 1 == simulator->game.frames) {
        advance_clock(simulator);
        ADD_RECORD(simulator, ZOE_RECORD_SLICE, nullptr, ZOE_SLICE_SUSPENDED);
        zoe_encoder_add_zone_event(simulator->encoder, simulator->thread,
                                   (uint64_t)simulator->now_ns, ZOE_TAG_END);
    }
    if (frame == 0) {
        select_thread(simulator, SLEEPER, start_ns);
        begin_zone(simulator, "sleep", ZOE_WAIT_WORK);
    }
    if (frame >= 2) {
        simulate_collector(simulator, frame - 2, start_ns + FRAME_NS / 2);
    }
    zoe_encoder_add_lost_events(simulator->encoder, simulator->game.crashes && frame == 1 ? 17 : 0);
    zoe_encoder_end_pass(simulator->encoder, start_ns + FRAME_NS);
}

static void simulate_exit(game_simulator *simulator) {
    int64_t now_ns = ZOE_GAME_START_NS + simulator->game.frames * FRAME_NS + FRAME_NS;
    for (uint32_t frame = simulator->game.frames - 2; frame < simulator->game.frames; frame++) {
        simulate_collector(simulator, frame, now_ns);
    }
    for (uint32_t thread = MAIN; !simulator->game.crashes && thread <= SLEEPER; thread += 2) {
        select_thread(simulator, thread, now_ns);
        end_zone(simulator);
    }
    zoe_encoder_end_pass(simulator->encoder, now_ns + FRAME_NS);
    assert_true(zoe_stream_builder_finish(
        simulator->builder, simulator->game.crashes ? nullptr : &(zoe_stream_end){0}));
}

static game_simulator begin_process(zoe_game game, zoe_writer *writer, uint32_t pid,
                                    const char *program) {
    zoe_process process = {.pid = pid,
                           .cores = 4,
                           .start_ns = ZOE_GAME_START_NS,
                           .start_unix_ns = ZOE_GAME_START_UNIX_NS,
                           .host = "bench",
                           .clock = "tsc"};
    memcpy(process.program, program, strlen(program));
    zoe_stream_builder *builder = zoe_stream_builder_create(writer, pid, &process);
    assert_non_null(builder);
    return (game_simulator){game, builder, zoe_stream_builder_get_encoder(builder)};
}

const char *zoe_game_write(zoe_game game) {
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_handle handle = zoe_os_create_capture(path, false);
    zoe_writer *writer = zoe_writer_create(handle);
    assert_non_null(writer);
    assert_true(game.frames >= 2);
    game_simulator simulator = begin_process(game, writer, 40, "game");
    game_simulator helper = begin_process(game, writer, 41, "helper");
    for (uint32_t frame = 0; frame < game.frames; frame++) {
        simulate_frame(&simulator, frame);
        if (frame % 4 == 0) {
            select_thread(&helper, MAIN, ZOE_GAME_START_NS + frame * FRAME_NS);
            simulate_zone(&helper, 2);
            zoe_encoder_end_pass(helper.encoder, ZOE_GAME_START_NS + (frame + 1) * FRAME_NS);
        }
    }
    simulate_exit(&simulator);
    assert_true(zoe_stream_builder_finish(helper.builder, &(zoe_stream_end){0}));
    assert_true(zoe_writer_finish(writer));
    zoe_os_close(handle);
    return path;
}
