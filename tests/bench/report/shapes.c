#include "tests/bench/report/shapes.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "core/os/linux/descriptor.h"
#include "tests/bench/support/bench.h"
#include "tool/capture/stream_builder.h"

#define PASS_INTERVAL_NS 50000000
#define MANY_NAMES 100000
#define GAME_SITES 3000
#define MIN_FRAMES 7 /* with fewer, zoe diff rejects the capture */
#define THREADS 8
#define STACKS 2000

typedef struct generator {
    zoe_stream_builder *builder;
    zoe_encoder *encoder;
    zoe_encoder_thread *encoder_thread;
    uint32_t *sites;
    uint32_t stacks[STACKS];
    uint32_t track;
    uint32_t plot;
    uint32_t pool;
    uint64_t random;
    uint64_t now_ns;
    uint64_t frame;
    uint64_t zones;
} generator;

static uint64_t get_random_below(generator *self, uint64_t limit) {
    self->random = self->random * 6364136223846793005u + 1442695040888963407u;
    return (self->random >> 33) % limit;
}

static void add_zone_event(generator *self, uint32_t tag) {
    self->now_ns += 20 + get_random_below(self, 100);
    zoe_encoder_add_zone_event(self->encoder, self->encoder_thread, self->now_ns, tag);
}

static void begin_zone(generator *self, uint64_t name) {
    add_zone_event(self, self->sites[name] << 1);
    self->zones++;
}

static void end_zone(generator *self) {
    add_zone_event(self, 1);
}

static void add_leaves(generator *self, uint64_t count, uint64_t names) {
    while (count--) {
        begin_zone(self, get_random_below(self, names));
        end_zone(self);
    }
}

static void add_record(generator *self, uint32_t type, const uint64_t *fields, size_t count,
                       const char *text) {
    zoe_encoder_add_record(self->encoder, self->encoder_thread, self->now_ns, type, fields, count,
                           zoe_slice_from_text(text, SIZE_MAX));
}

static void mark_frame(generator *self) {
    add_record(self, ZOE_RECORD_FRAME_MARK, (uint64_t[]){0, self->frame++}, 2, "");
}

static void generate_recursion(generator *self) {
    for (uint64_t depth = 0; depth < BENCH_ZONES_PER_FRAME; depth++) {
        begin_zone(self, depth % 3);
    }
    for (uint64_t depth = 0; depth < BENCH_ZONES_PER_FRAME; depth++) {
        end_zone(self);
    }
    mark_frame(self);
}

static void generate_many_names(generator *self) {
    add_leaves(self, BENCH_ZONES_PER_FRAME, MANY_NAMES);
    mark_frame(self);
}

static void generate_many_paths(generator *self) {
    for (int i = 0; i < BENCH_ZONES_PER_FRAME / 10; i++) {
        begin_zone(self, get_random_below(self, 20));
        begin_zone(self, 20 + get_random_below(self, 20));
        add_leaves(self, 8, 50);
        end_zone(self);
        end_zone(self);
    }
    mark_frame(self);
}

/* Systems that call the same functions in each frame, some of them in loops. */
static void generate_game(generator *self) {
    for (uint64_t system = 0; system < GAME_SITES; system += 20) {
        begin_zone(self, system);
        for (uint64_t site = system + 1; site < system + 20; site++) {
            for (uint64_t calls = site % 7 ? 1 : 1 + get_random_below(self, 20); calls--;) {
                begin_zone(self, site);
                self->now_ns += (1000 + get_random_below(self, 1000)) * (1 + site % 5);
                end_zone(self);
            }
        }
        end_zone(self);
    }
    mark_frame(self);
}

static void generate_texts(generator *self) {
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        begin_zone(self, 0);
        add_record(self, ZOE_RECORD_ZONE_TEXT, nullptr, 0, &"textures/terrain/rock.ktx"[i % 8]);
        end_zone(self);
    }
    add_record(self, ZOE_RECORD_MESSAGE, nullptr, 0, "streamed");
    mark_frame(self);
}

static void generate_threads(generator *self) {
    for (uint32_t thread = 64; thread; thread--) {
        self->encoder_thread = zoe_encoder_get_thread(self->encoder, thread);
        add_leaves(self, 1000, 4);
    }
    mark_frame(self);
}

static void generate_tiny_frames(generator *self) {
    add_leaves(self, 1, 4);
    mark_frame(self);
}

/* At full scale, the eighth frame lasts an hour. */
static void generate_one_long_frame(generator *self) {
    add_leaves(self, 250, 4);
    self->now_ns += PASS_INTERVAL_NS;
    if (self->frame < MIN_FRAMES) {
        mark_frame(self);
    }
}

static void generate_hitches(generator *self) {
    add_leaves(self, get_random_below(self, 10) ? 1000 : 5000, 4);
    mark_frame(self);
}

static void generate_gpu_spans(generator *self) {
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t fields[ZOE_SPAN_FIELDS] = {
            [ZOE_SPAN_TRACK] = self->track,
            [ZOE_SPAN_SITE] = self->sites[i % 50],
            [ZOE_SPAN_START_NS] = self->now_ns,
            [ZOE_SPAN_DURATION_NS] = 500 + get_random_below(self, 500),
            [ZOE_SPAN_FRAME] = self->frame,
            [ZOE_SPAN_SUBMIT_NS] = self->now_ns};
        self->now_ns += 1000;
        self->zones++;
        add_record(self, ZOE_RECORD_GPU_SPAN, fields, ZOE_SPAN_FIELDS, "");
    }
    mark_frame(self);
}

/* Each thread's part of a frame covers the same time, as when they run side by side. */
static void run_on_every_thread(generator *self, void (*item)(generator *self, uint64_t index)) {
    uint64_t start_ns = self->now_ns;
    uint64_t end_ns = start_ns;
    for (uint32_t thread = THREADS; thread; thread--) {
        self->encoder_thread = zoe_encoder_get_thread(self->encoder, thread);
        self->now_ns = start_ns;
        for (uint64_t i = 0; i < 1000; i++) {
            item(self, UINT64_C(1000) * thread + i);
        }
        end_ns = ZOE_MAX(end_ns, self->now_ns);
    }
    /* A queue of the default size holds no more than this puts in a drain pass. */
    self->now_ns = ZOE_MAX(end_ns, start_ns + PASS_INTERVAL_NS / 16);
    mark_frame(self);
}

static void add_locked_zone(generator *self, uint64_t index) {
    uint64_t mutex = get_random_below(self, 1000);
    const uint64_t fields[ZOE_LOCK_FIELDS] = {self->sites[4 + mutex % 46], 64 * mutex + 64};
    begin_zone(self, index % 4);
    add_record(self, ZOE_RECORD_LOCK_ACQUIRED, fields, ZOE_LOCK_FIELDS, "");
    self->now_ns += 50;
    add_record(self, ZOE_RECORD_LOCK_RELEASED, fields, ZOE_LOCK_FIELDS, "");
    end_zone(self);
}

static void generate_locks(generator *self) {
    run_on_every_thread(self, add_locked_zone);
}

static void add_allocating_zone(generator *self, uint64_t index) {
    const uint64_t fields[ZOE_MEMORY_FIELDS] = {self->pool, 256 * index, 16 + index % 200};
    begin_zone(self, index % 4);
    add_record(self, ZOE_RECORD_FREE, fields, ZOE_MEMORY_BYTES, "");
    add_record(self, ZOE_RECORD_ALLOCATE, fields, ZOE_MEMORY_FIELDS, "");
    end_zone(self);
}

static void generate_allocations(generator *self) {
    run_on_every_thread(self, add_allocating_zone);
}

/* A job that is queued, and runs in two slices. */
static void add_job_on_fiber(generator *self, uint64_t index) {
    add_record(self, ZOE_RECORD_JOB_QUEUED, &index, 1, "");
    begin_zone(self, index % 4);
    add_record(self, ZOE_RECORD_JOB_STARTED, &index, 1, "");
    add_record(self, ZOE_RECORD_SLICE, (uint64_t[]){ZOE_SLICE_SUSPENDED}, 1, "");
    end_zone(self);
    add_record(self, ZOE_RECORD_FIBER_SWITCH, (uint64_t[]){1 + index % 128}, 1, "");
    begin_zone(self, index % 4);
    add_record(self, ZOE_RECORD_JOB_FINISHED, &index, 1, "");
    add_record(self, ZOE_RECORD_SLICE, (uint64_t[]){ZOE_SLICE_RESUMED, 70, 70}, ZOE_SLICE_FIELDS,
               "");
    end_zone(self);
}

static void generate_fibers(generator *self) {
    run_on_every_thread(self, add_job_on_fiber);
}

static void generate_samples(generator *self) {
    self->encoder_thread->os_thread = 1;
    for (int i = 0; i < 1000; i++) {
        begin_zone(self, get_random_below(self, 4));
        const uint64_t fields[] = {1, self->now_ns + 1, 100,
                                   self->stacks[get_random_below(self, STACKS)]};
        end_zone(self);
        add_record(self, ZOE_RECORD_SAMPLE, fields, ZOE_COUNT_OF(fields), "");
    }
    mark_frame(self);
}

static void generate_plots(generator *self) {
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        add_leaves(self, 1, 4);
        add_record(self, ZOE_RECORD_PLOT_INT, (uint64_t[]){self->plot, get_random_below(self, 100)},
                   2, "");
    }
    mark_frame(self);
}

static void generate_messages(generator *self) {
    for (int i = 0; i < BENCH_ZONES_PER_FRAME; i++) {
        add_leaves(self, 1, 4);
        add_record(self, ZOE_RECORD_MESSAGE, nullptr, 0,
                   &"loaded textures/terrain/rock.ktx"[i % 8]);
    }
    mark_frame(self);
}

static const struct {
    const char *name;
    void (*step)(generator *self);
    uint64_t zones;
    uint32_t names;
} shapes[] = {
    {"recursion 10,000 deep", generate_recursion, 20000000, 3},
    {"100,000 names", generate_many_names, 20000000, MANY_NAMES},
    {"20,000 paths at random", generate_many_paths, 20000000, 50},
    {"text on every zone", generate_texts, 10000000, 1},
    {"64 threads", generate_threads, 20000000, 4},
    {"a million frames of one zone", generate_tiny_frames, 1000000, 4},
    {"one frame of an hour", generate_one_long_frame, 18000000, 4},
    {"a hitch in every ten frames", generate_hitches, 20000000, 4},
    {"GPU spans alone", generate_gpu_spans, 3000000, 50},
    {"a lock in every zone", generate_locks, 3000000, 50},
    {"an allocation in every zone", generate_allocations, 3000000, 4},
    {"jobs on fibers", generate_fibers, 3000000, 4},
    {"a sample in every zone", generate_samples, 3000000, 4},
    {"a plotted value after every zone", generate_plots, 5000000, 4},
    {"a message after every zone", generate_messages, 5000000, 4},
    {"3,000 sites, with zones of microseconds", generate_game, 20000000, GAME_SITES},
};

const char *get_shape_name(size_t shape) {
    return shape < ZOE_COUNT_OF(shapes) ? shapes[shape].name : nullptr;
}

static uint32_t define_name(generator *self, zoe_definition_kind kind, const char *stem,
                            uint32_t number) {
    char name[32];
    snprintf(name, sizeof name, "%s %u", stem, number);
    return zoe_stream_builder_define(self->builder, kind, zoe_slice_from_text(name, SIZE_MAX), 0, 0,
                                     0);
}

static void define_names(generator *self, uint32_t sites) {
    self->track = define_name(self, ZOE_DEFINITION_TRACK, "queue", 1);
    self->plot = define_name(self, ZOE_DEFINITION_PLOT, "plot", 1);
    self->pool = define_name(self, ZOE_DEFINITION_TEXT, "pool", 1);
    for (uint32_t i = 0; i < sites; i++) {
        self->sites[i] = define_name(self, ZOE_DEFINITION_SITE, "update entity", i);
    }
    for (uint32_t i = 0; i < STACKS; i++) {
        self->stacks[i] = zoe_stream_builder_define(
            self->builder, ZOE_DEFINITION_STACK, zoe_slice_from_text("game", SIZE_MAX),
            i ? self->stacks[i * 2 / 3] : 0,
            define_name(self, ZOE_DEFINITION_LOCATION, "function", i), 0);
    }
}

uint64_t write_shape(size_t shape, const char *path) {
    static uint32_t sites[MANY_NAMES];
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    zoe_writer *writer = file < 0 ? nullptr : zoe_writer_create(zoe_linux_wrap_descriptor(file));
    generator self = {.builder =
                          writer ? zoe_stream_builder_create(writer, 1, &(zoe_process){.pid = 1})
                                 : nullptr,
                      .sites = sites};
    if (!self.builder) {
        bench_fail("cannot create %s", path);
    }
    self.encoder = zoe_stream_builder_get_encoder(self.builder);
    define_names(&self, shapes[shape].names);
    self.encoder_thread = zoe_encoder_get_thread(self.encoder, 1);
    for (uint64_t last_pass_ns = 0, zones = bench_scale_count(shapes[shape].zones);
         self.zones < zones || self.frame < MIN_FRAMES;) {
        shapes[shape].step(&self);
        if (self.now_ns - last_pass_ns >= PASS_INTERVAL_NS) {
            last_pass_ns = self.now_ns;
            zoe_encoder_end_pass(self.encoder, (int64_t)last_pass_ns);
        }
    }
    mark_frame(&self);
    zoe_encoder_end_pass(self.encoder, (int64_t)self.now_ns);
    if (!zoe_stream_builder_finish(self.builder, &(zoe_stream_end){0}) ||
        !zoe_writer_finish(writer)) {
        bench_fail("cannot write %s", path);
    }
    close(file);
    return self.zones;
}
