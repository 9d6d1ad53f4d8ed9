/* On seeded random captures, every metric of the report equals that of a naive implementation. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tests/tool/report/command_output.h"

constexpr int NAME_COUNT = 6;
constexpr int THREAD_COUNT = 3;
constexpr int MAX_DEPTH = 5;
constexpr double FRAME_ERROR = 0.001;
constexpr double ZONE_ERROR = 0.008;

/* The last two are waits, which have no children. */
static const char *const names[NAME_COUNT] = {"a", "b", "c", "d", "vsync", "fence"};
static const char *const track_names[] = {"queue", "main", "audio", "loader"};

/* A CPU zone, or on track 0 a GPU span. */
typedef struct model_call {
    int name;
    uint32_t track;
    int parent; /* or -1 */
    int64_t start_ns;
    int64_t end_ns;
    bool unfinished;
    uint64_t frame;
} model_call;

typedef ZOE_ARRAY(int64_t) value_list;

typedef struct capture_model {
    uint64_t seed;
    ZOE_ARRAY(model_call) calls;
    value_list marks;
    value_list plotted; /* one just before each mark */
    int64_t end_ns;
} capture_model;

/* A selected range. If `end_frame` is not 0, GPU spans are selected by their frame. */
typedef struct model_scope {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t first_frame;
    uint64_t end_frame;
    int64_t budget_ns;
} model_scope;

static int64_t generate_below(capture_model *self, int64_t limit) {
    return (int64_t)zoe_test_generate_random(&self->seed, (uint64_t)ZOE_MAX(limit, 1));
}

static void generate_children(capture_model *self, model_call outer, int parent, int depth) {
    int64_t now_ns = outer.start_ns;
    int64_t length_ns = outer.end_ns - outer.start_ns;
    for (int64_t count = depth ? generate_below(self, 4) : 40; depth < MAX_DEPTH && count--;) {
        model_call inner = outer;
        inner.name = (int)generate_below(self, outer.track ? NAME_COUNT : NAME_COUNT - 2);
        inner.parent = parent;
        inner.start_ns = now_ns + 1 + generate_below(self, length_ns / 50);
        inner.end_ns = inner.start_ns + 1 +
                       generate_below(self, length_ns >> (generate_below(self, 6) + !depth * 2));
        if (inner.end_ns >= outer.end_ns) {
            return;
        }
        assert_true(zoe_array_push(&self->calls, inner));
        if (inner.name < NAME_COUNT - 2) {
            generate_children(self, inner, (int)self->calls.count - 1, depth + 1);
        }
        now_ns = inner.end_ns;
    }
}

static int64_t get_frame_start_ns(const capture_model *self, size_t frame) {
    return frame ? self->marks.items[frame - 1] : 0;
}

static capture_model generate_model(uint64_t seed) {
    capture_model self = {.seed = seed};
    for (int64_t frames = 30 + generate_below(&self, 200); frames--;) {
        self.end_ns +=
            ZOE_MS(2) + generate_below(&self, generate_below(&self, 10) ? ZOE_MS(3) : ZOE_MS(40));
        assert_true(zoe_array_push(&self.marks, self.end_ns) &&
                    zoe_array_push(&self.plotted, generate_below(&self, 2000) - 1000));
    }
    self.end_ns += ZOE_MS(100);
    for (uint32_t thread = 1; thread <= THREAD_COUNT; thread++) {
        generate_children(&self, (model_call){.track = thread, .end_ns = self.end_ns - ZOE_MS(60)},
                          -1, 0);
    }
    model_call last = {0, THREAD_COUNT, -1, self.end_ns - ZOE_MS(50), self.end_ns, true};
    assert_true(zoe_array_push(&self.calls, last));
    for (size_t frame = 0; frame < self.marks.count; frame++) {
        for (int64_t count = generate_below(&self, 3); count--;) {
            model_call span = {(int)generate_below(&self, NAME_COUNT - 2), 0, -1, .frame = frame};
            span.start_ns =
                get_frame_start_ns(&self, frame) + 10 + generate_below(&self, ZOE_MS(5));
            span.end_ns = span.start_ns + 100 + generate_below(&self, ZOE_MS(4));
            assert_true(zoe_array_push(&self.calls, span));
            generate_children(&self, span, (int)self.calls.count - 1, MAX_DEPTH - 1);
        }
    }
    return self;
}

static int64_t get_clipped_ns(const model_call *call, const model_scope *scope) {
    return ZOE_MAX(ZOE_MIN(call->end_ns, scope->end_ns) - ZOE_MAX(call->start_ns, scope->start_ns),
                   0);
}

static bool is_counted(const model_call *call, const model_scope *scope) {
    if (!call->track && scope->end_frame) {
        return call->frame >= scope->first_frame && call->frame < scope->end_frame;
    }
    return !call->unfinished && call->end_ns > scope->start_ns && call->end_ns <= scope->end_ns;
}

static int64_t get_clipped_children_ns(const capture_model *self, size_t index,
                                       const model_scope *scope) {
    int64_t sum_ns = 0;
    for (size_t i = index + 1; i < self->calls.count && self->calls.items[i].parent >= 0; i++) {
        sum_ns += self->calls.items[i].parent == (int)index
                      ? get_clipped_ns(&self->calls.items[i], scope)
                      : 0;
    }
    return sum_ns;
}

static const model_scope full_scope = {-1, INT64_MAX};

static const char *write_capture(const capture_model *self) {
    zoe_script *script = zoe_script_create();
    for (uint32_t thread = 1; thread <= THREAD_COUNT; thread++) {
        zoe_script_set_thread_name(script, thread, track_names[thread]);
    }
    zoe_script_add_message(script, 1, 0, ZOE_LEVEL_INFO, "start");
    zoe_script_add_message(script, 1, self->end_ns, ZOE_LEVEL_INFO, "end");
    for (size_t i = 0; i < self->marks.count; i++) {
        zoe_script_add_plot(script, "level", "", self->marks.items[i] - 1,
                            (double)self->plotted.items[i]);
        zoe_script_add_frame_mark(script, 1, nullptr, self->marks.items[i]);
    }
    for (size_t i = 0; i < self->calls.count; i++) {
        const model_call *call = &self->calls.items[i];
        zoe_site_info site = {names[call->name], .line = (uint32_t)i % 3, .file = "x.c",
                              .wait = (uint32_t)ZOE_MAX(call->name - (NAME_COUNT - 3), 0)};
        if (call->track) {
            zoe_script_add_site_zone(script, call->track, site, call->start_ns,
                                     call->unfinished ? ZOE_STILL_OPEN : call->end_ns);
            continue;
        }
        zoe_script_add_span(
            script, &(zoe_test_span){.name = site.name,
                                     .parent = call->parent < 0
                                                   ? nullptr
                                                   : names[self->calls.items[call->parent].name],
                                     .track = track_names[0],
                                     .depth = call->parent >= 0,
                                     .start_ns = call->start_ns,
                                     .end_ns = call->end_ns,
                                     .children_ns = get_clipped_children_ns(self, i, &full_scope),
                                     .submit_ns = get_frame_start_ns(self, call->frame) + 5,
                                     .frame = call->frame});
    }
    return zoe_script_finish(script);
}

static void assert_near(int64_t actual, double expected, double error) {
    if (fabs((double)actual - expected) > expected * error + 1) {
        fail_msg("%" PRId64 " is not within %g of %f", actual, error, expected);
    }
}

static int64_t sum_values_from(const value_list *sorted, size_t first) {
    int64_t sum = 0;
    for (size_t i = first; i < sorted->count; i++) {
        sum += sorted->items[i];
    }
    return sum;
}

static size_t get_rank(size_t count, size_t per_mille) {
    return (count * per_mille + 999) / 1000;
}

/* Checks and frees a series of times. */
static void check_times(yajl_val actual, value_list *times, bool are_frame_times) {
    static const struct {
        const char *key;
        size_t per_mille;
    } ranks[] = {{"p50_ns", 500},
                 {"p90_ns", 900},
                 {"p99_ns", 990},
                 {"p95_ns", 950},
                 {"p999_ns", 999}},
      lows[] = {{"low_1_ns", 10}, {"low_01_ns", 1}};
    size_t count = times->count;
    zoe_array_sort(times, zoe_compare_int64);
    if (count) {
        assert_int_equal(get_int(actual, "min_ns"), times->items[0]);
        assert_int_equal(get_int(actual, "max_ns"), times->items[count - 1]);
        assert_int_equal(get_int(actual, "mean_ns"), sum_values_from(times, 0) / (int64_t)count);
    }
    for (size_t i = 0; count && i < (are_frame_times ? ZOE_COUNT_OF(ranks) : 3); i++) {
        assert_near(get_int(actual, ranks[i].key),
                    (double)times->items[get_rank(count, ranks[i].per_mille) - 1],
                    are_frame_times ? FRAME_ERROR : ZONE_ERROR);
    }
    for (size_t i = 0; count && are_frame_times && i < ZOE_COUNT_OF(lows); i++) {
        size_t slowest = get_rank(count, lows[i].per_mille);
        assert_near(get_int(actual, lows[i].key),
                    (double)sum_values_from(times, count - slowest) / (double)slowest, FRAME_ERROR);
    }
    zoe_array_free(times);
}

typedef struct call_sums {
    int64_t count, total_ns, self_ns;
} call_sums;

static bool is_recursive(const capture_model *self, const model_call *call) {
    for (int i = call->parent; i >= 0; i = self->calls.items[i].parent) {
        if (self->calls.items[i].name == call->name) {
            return true;
        }
    }
    return false;
}

static void add_call(call_sums *into, const capture_model *self, size_t index,
                     const model_scope *scope, bool flat) {
    const model_call *call = &self->calls.items[index];
    into->count += is_counted(call, scope);
    if (call->track || is_counted(call, scope)) {
        const model_scope *clip_scope = call->track ? scope : &full_scope;
        into->total_ns += flat && is_recursive(self, call) ? 0 : get_clipped_ns(call, clip_scope);
        into->self_ns +=
            get_clipped_ns(call, clip_scope) - get_clipped_children_ns(self, index, clip_scope);
    }
}

static void check_sums(yajl_val actual, call_sums expected) {
    assert_int_equal(actual ? get_int(actual, "count") : 0, expected.count);
    assert_int_equal(actual ? get_int(actual, "total_ns") : 0, expected.total_ns);
    assert_int_equal(actual ? get_int(actual, "self_ns") : 0, expected.self_ns);
}

static void check_zones(yajl_val report, const capture_model *self, const model_scope *scope) {
    for (int row = 0; row < 2 * NAME_COUNT; row++) {
        call_sums expected = {0};
        value_list times = {0};
        for (size_t i = 0; i < self->calls.count; i++) {
            const model_call *call = &self->calls.items[i];
            if (call->name == row / 2 && (call->track == 0) == row % 2) {
                add_call(&expected, self, i, scope, true);
                assert_true(!is_counted(call, scope) ||
                            zoe_array_push(&times, call->end_ns - call->start_ns));
            }
        }
        yajl_val actual =
            find_by_name(get_value(report, "zones"), names[row / 2], row % 2 ? "gpu" : "cpu");
        check_sums(actual, expected);
        check_times(actual, &times, false);
    }
}

static bool has_path(const capture_model *self, const model_call *call, const char *const *path,
                     int64_t depth) {
    return strcmp(names[call->name], path[depth]) == 0 && (call->parent < 0) == !depth &&
           (!depth || has_path(self, &self->calls.items[call->parent], path, depth - 1));
}

static void check_tree(yajl_val report, const capture_model *self, const model_scope *scope,
                       uint32_t track) {
    yajl_val group = find_by_name(get_value(report, "tree"), track_names[track], nullptr);
    const char *path[MAX_DEPTH];
    call_sums listed = {0};
    for (size_t n = 0; group && n < get_length(group, "nodes"); n++) {
        yajl_val node = get_value(group, "nodes")->u.array.values[n];
        int64_t depth = get_int(node, "depth");
        assert_in_range(depth, 0, MAX_DEPTH - 1);
        path[depth] = get_string(node, "name");
        call_sums expected = {0};
        for (size_t i = 0; i < self->calls.count; i++) {
            if (self->calls.items[i].track == track &&
                has_path(self, &self->calls.items[i], path, depth)) {
                add_call(&expected, self, i, scope, false);
            }
        }
        check_sums(node, expected);
        listed.count += expected.count;
        listed.total_ns += depth ? 0 : expected.total_ns;
    }
    call_sums all = {0};
    for (size_t i = 0; i < self->calls.count; i++) {
        if (self->calls.items[i].track == track) {
            add_call(&all, self, i, scope, false);
        }
    }
    assert_int_equal(listed.count, all.count);
    assert_int_equal(group ? get_int(group, "measured_ns") : 0, listed.total_ns);
}

enum {
    TIME,
    CPU,
    BUSY,
    EXTENT,
    DELAY,
    LATENCY,
    METRIC_COUNT
};

static void add_frame(const capture_model *self, size_t frame, value_list *metrics) {
    model_scope frame_scope = {get_frame_start_ns(self, frame), self->marks.items[frame]};
    int64_t time_ns = frame_scope.end_ns - frame_scope.start_ns;
    int64_t metrics_ns[METRIC_COUNT] = {time_ns, time_ns};
    value_list starts = {0};
    value_list ends = {0};
    for (size_t i = 0; i < self->calls.count; i++) {
        const model_call *call = &self->calls.items[i];
        metrics_ns[CPU] -= call->track == 1 && call->name >= NAME_COUNT - 2
                               ? get_clipped_ns(call, &frame_scope)
                               : 0;
        assert_true(
            call->track || call->frame != frame ||
            (zoe_array_push(&starts, call->start_ns) && zoe_array_push(&ends, call->end_ns)));
    }
    zoe_array_sort(&starts, zoe_compare_int64);
    zoe_array_sort(&ends, zoe_compare_int64);
    for (size_t i = 0; i < ZOE_MIN(starts.count, ends.count); i++) {
        metrics_ns[BUSY] += ends.items[i] - ZOE_MAX(starts.items[i], i ? ends.items[i - 1] : 0);
        metrics_ns[EXTENT] = ends.items[i] - starts.items[0];
        metrics_ns[DELAY] = starts.items[0] - (frame_scope.start_ns + 5);
        metrics_ns[LATENCY] = ends.items[i] - frame_scope.start_ns;
    }
    for (size_t i = 0; i < (starts.count ? METRIC_COUNT : BUSY); i++) {
        assert_true(zoe_array_push(&metrics[i], metrics_ns[i]));
    }
    zoe_array_free(&starts);
    zoe_array_free(&ends);
}

static void check_frames_and_plot(yajl_val report, const capture_model *self,
                                  const model_scope *scope) {
    static const char *const keys[METRIC_COUNT] = {"",           "cpu",         "gpu_busy",
                                                   "gpu_extent", "queue_delay", "latency"};
    yajl_val frames = get_value(report, "frames");
    value_list metrics[METRIC_COUNT] = {0};
    value_list plotted = {0};
    int64_t count = 0, over = 0, hitches = 0;
    for (size_t i = 0; i < self->marks.count; i++) {
        int64_t mark_ns = self->marks.items[i];
        if (mark_ns <= scope->start_ns || mark_ns > scope->end_ns) {
            continue;
        }
        count++;
        assert_true(zoe_array_push(&plotted, self->plotted.items[i]));
        if (i) {
            add_frame(self, i, metrics);
            over += mark_ns - get_frame_start_ns(self, i) > scope->budget_ns;
            hitches += mark_ns - get_frame_start_ns(self, i) > 2 * get_int(frames, "p50_ns");
        }
    }
    assert_int_equal(get_int(frames, "count"), count);
    assert_int_equal(get_int(frames, "over_budget"), over);
    assert_int_equal(get_int(frames, "hitches"), hitches);
    assert_int_equal(get_int(frames, "verdicts.cpu") + get_int(frames, "verdicts.gpu") +
                         get_int(frames, "verdicts.paced"),
                     metrics[TIME].count);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        assert_int_equal(get_int(get_value(frames, keys[i]), i ? "count" : "timed"),
                         metrics[i].count);
        check_times(get_value(frames, keys[i]), &metrics[i], true);
    }
    if (count) {
        assert_within(get_double(report, "plots.0.last"), (double)plotted.items[count - 1], 0);
        zoe_array_sort(&plotted, zoe_compare_int64);
        assert_within(get_double(report, "plots.0.min"), (double)plotted.items[0], 0);
        assert_within(get_double(report, "plots.0.max"), (double)plotted.items[count - 1], 0);
        assert_within(get_double(report, "plots.0.mean"),
                      (double)sum_values_from(&plotted, 0) / (double)count, 1e-3);
    }
    zoe_array_free(&plotted);
}

static void check_zone_budget(yajl_val report, const capture_model *self,
                              const model_scope *scope) {
    for (int gpu = 0; get_int(report, "frames.timed") && gpu < 2; gpu++) {
        int64_t over = 0, max_ns = 0;
        for (size_t frame = 1; frame < self->marks.count; frame++) {
            model_scope frame_scope = {get_frame_start_ns(self, frame), self->marks.items[frame],
                                       frame, frame + 1};
            int64_t time_ns = 0;
            for (size_t i = 0; frame_scope.end_ns > scope->start_ns &&
                               frame_scope.end_ns <= scope->end_ns && i < self->calls.count;
                 i++) {
                const model_call *call = &self->calls.items[i];
                if (!call->name && (call->track == 0) == gpu && is_counted(call, &frame_scope) &&
                    !is_recursive(self, call)) {
                    time_ns += call->end_ns - call->start_ns;
                }
            }
            over += time_ns > ZOE_MS(1);
            max_ns = ZOE_MAX(max_ns, time_ns);
        }
        yajl_val actual = find_by_name(get_value(report, "zone_budgets"), "a", gpu ? "gpu" : "cpu");
        assert_int_equal(actual ? get_int(actual, "over_budget") : 0, over);
        assert_int_equal(actual ? get_int(actual, "max_ns") : 0, max_ns);
    }
}

static void check_report(const capture_model *self, const char *path, model_scope scope,
                         const char *first, const char *second) {
    scope.budget_ns = ZOE_MS(4);
    yajl_val report = RUN_REPORT(path, "--budget=4", "--zone-budget=a=1", first, second);
    check_zones(report, self, &scope);
    for (uint32_t track = 0; track <= THREAD_COUNT; track++) {
        check_tree(report, self, &scope, track);
    }
    check_frames_and_plot(report, self, &scope);
    check_zone_budget(report, self, &scope);
}

static void every_metric_equals_the_reference_implementation([[maybe_unused]] void **state) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        capture_model self = generate_model(seed);
        const char *path = write_capture(&self);
        check_report(&self, path, full_scope, nullptr, nullptr);

        char first[64], second[64];
        model_scope times = {1 + generate_below(&self, self.end_ns / 3)};
        times.end_ns = times.start_ns + self.end_ns / 4 + generate_below(&self, self.end_ns / 3);
        snprintf(first, sizeof first, "--from=%" PRId64 "ns", times.start_ns);
        snprintf(second, sizeof second, "--to=%" PRId64 "ns", times.end_ns);
        check_report(&self, path, times, first, second);

        size_t from = 1 + (size_t)generate_below(&self, 10);
        size_t to = self.marks.count - 1 - (size_t)generate_below(&self, 10);
        snprintf(first, sizeof first, "--frames=%zu:%zu", from, to);
        check_report(&self, path,
                     (model_scope){get_frame_start_ns(&self, from),
                                   get_frame_start_ns(&self, to + 1), from, to + 1},
                     first, nullptr);

        zoe_array_free(&self.calls);
        zoe_array_free(&self.marks);
        zoe_array_free(&self.plotted);
        free_command_results(nullptr);
    }
}

/* Running sums for a capture that is too large for capture_model. */
typedef struct large_capture_model {
    capture_model generator;
    zoe_script *script;
    int64_t longest_leaf_ns;
    int open[NAME_COUNT];
    call_sums rows[NAME_COUNT];
    value_list times[NAME_COUNT];
} large_capture_model;

/* A chain of zones, with some leaves in the innermost. */
static void add_chain(large_capture_model *self, int depth, int leaves) {
    int name = (int)generate_below(&self->generator, NAME_COUNT);
    int64_t *now_ns = &self->generator.end_ns;
    int64_t start_ns = ++*now_ns;
    int64_t self_ns = 1 + generate_below(&self->generator, self->longest_leaf_ns);
    self->open[name]++;
    for (int i = 0; i < (depth > 1 ? 1 : depth * leaves); i++, self_ns++) {
        add_chain(self, depth - 1, leaves);
    }
    *now_ns += self_ns - (depth > 1 ? 1 : depth * leaves);
    zoe_script_add_zone(self->script, 1, names[name], start_ns, *now_ns);
    self->rows[name].count++;
    self->rows[name].self_ns += self_ns;
    self->rows[name].total_ns += --self->open[name] ? 0 : *now_ns - start_ns;
    assert_true(zoe_array_push(&self->times[name], *now_ns - start_ns));
}

static void check_large(int chains, int depth, int64_t longest_leaf_ns, bool is_tree_truncated) {
    large_capture_model self = {
        .generator.seed = 7, .script = zoe_script_create(), .longest_leaf_ns = longest_leaf_ns};
    while (chains--) {
        add_chain(&self, depth, 5);
    }
    yajl_val report = RUN_REPORT(zoe_script_finish(self.script), "--depth=1");
    assert_int_equal(get_bool(report, "tree_cut"), is_tree_truncated);
    for (int name = 0; name < NAME_COUNT; name++) {
        yajl_val actual = find_by_name(get_value(report, "zones"), names[name], "cpu");
        check_sums(actual, self.rows[name]);
        check_times(actual, &self.times[name], false);
    }
}

static void totals_are_exact_for_many_short_zones([[maybe_unused]] void **state) {
    check_large(40000, 1, 200, false);
    check_large(40000, 1, 700, false);
}

static void totals_are_exact_beyond_the_tree_depth_limit([[maybe_unused]] void **state) {
    check_large(30, 1000, 100, true);
}

static void totals_are_exact_beyond_the_tree_node_limit([[maybe_unused]] void **state) {
    check_large(12000, 14, 100, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(every_metric_equals_the_reference_implementation),
        COMMAND_TEST(totals_are_exact_for_many_short_zones),
        COMMAND_TEST(totals_are_exact_beyond_the_tree_depth_limit),
        COMMAND_TEST(totals_are_exact_beyond_the_tree_node_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
