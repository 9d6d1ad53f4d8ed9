#include "tool/analysis/frames/explain.h"

#include <math.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tool/analysis/frames/frame_breakdown.h"
#include "tool/analysis/scan/scan.h"

/* A cause accounts for at least this fraction of a frame's excess time. */
constexpr double MIN_CAUSE_FRACTION = 0.05;
constexpr int FRAMES_IN_FLIGHT = 4;
constexpr int MAX_CALLERS = 8;

typedef struct explain_state {
    const zoe_scope *scope;
    const zoe_baseline *baseline;
    const zoe_frame *frame;
    zoe_frame_breakdown breakdown;
    double excess_ns;
    bool waited_for_work; /* in ZOE_WAIT_WORK zones */
    bool blocked;         /* according to the scheduler's statistics */
} explain_state;

typedef struct cause_candidate {
    const zoe_frame_component *component;
    zoe_frame_component baseline;
    double score;
} cause_candidate;

/* With frames in flight, a heavy GPU frame stalls the CPU one or two frames later. */
static zoe_frame find_gpu_frame(const zoe_scope *scope, const zoe_baseline *baseline,
                                const zoe_frame *frame) {
    int64_t late_ns = ZOE_MAX(zoe_frame_get_time_ns(frame) - baseline->time_ns, 0);
    zoe_frame selected = *frame;
    zoe_frame_iterator iterator = {.capture = scope->capture,
                                   .stream = scope->stream,
                                   .set = frame->set,
                                   .first_number =
                                       frame->number - ZOE_MIN(frame->number, FRAMES_IN_FLIGHT),
                                   .end_number = frame->number};
    int64_t max_busy_ns = frame->gpu_busy_ns;
    zoe_frame earlier;
    while (zoe_scope_set_has_gpu(scope, frame->set) && frame->number && baseline->has_gpu &&
           zoe_frame_iterator_next(&iterator, &earlier)) {
        int64_t overlap_ns = ZOE_MIN(earlier.gpu_end_ns, frame->end_ns) -
                             ZOE_MAX(earlier.gpu_start_ns, frame->start_ns);
        if (ZOE_MIN(overlap_ns, earlier.gpu_busy_ns) > max_busy_ns &&
            earlier.gpu_busy_ns - baseline->gpu_busy_ns > late_ns / 3) {
            max_busy_ns = ZOE_MIN(overlap_ns, earlier.gpu_busy_ns);
            selected = earlier;
        }
    }
    zoe_frame_iterator_free(&iterator);
    return selected;
}

static zoe_run_state classify_excess_state(zoe_thread_time time, zoe_thread_time baseline,
                                           double excess_ns) {
    int64_t running_ns = time.running_ns - baseline.running_ns;
    int64_t preempted_ns = time.preempted_ns - baseline.preempted_ns;
    int64_t blocked_ns = time.blocked_ns - baseline.blocked_ns;
    /* If the thread's time covers under half of `excess_ns`, the excess is on the GPU. */
    if (!time.known || !baseline.known ||
        (double)(running_ns + preempted_ns + blocked_ns) < excess_ns / 2) {
        return ZOE_STATE_UNKNOWN;
    }
    /* On a busy machine, more work brings more preemption with it, and the work is the cause. */
    bool worked_more = (double)running_ns >= excess_ns / 8 && running_ns >= baseline.running_ns / 2;
    if (running_ns >= blocked_ns && (running_ns >= preempted_ns || worked_more)) {
        return ZOE_STATE_RUNNING;
    }
    return preempted_ns >= blocked_ns ? ZOE_STATE_PREEMPTED : ZOE_STATE_BLOCKED;
}

static zoe_growth classify_growth(const zoe_frame_component *component,
                                  const zoe_frame_component *baseline) {
    if (!baseline->time_ns && !baseline->calls) {
        return ZOE_GROWTH_NEW;
    }
    if (component->calls <= baseline->calls || !baseline->calls || !baseline->time_ns) {
        return ZOE_GROWTH_SLOWER_CALLS;
    }
    /* Time is calls times mean, so their logarithms share the growth between them. */
    double call_count_fraction = log((double)component->calls / (double)baseline->calls) /
                                 log((double)component->time_ns / (double)baseline->time_ns);
    return call_count_fraction > 0.7   ? ZOE_GROWTH_MORE_CALLS
           : call_count_fraction < 0.3 ? ZOE_GROWTH_SLOWER_CALLS
                                       : ZOE_GROWTH_BOTH;
}

static const zoe_zone_row *get_row(const explain_state *self,
                                   const zoe_frame_component *component) {
    return &self->breakdown.profile.rows.items[component->origin];
}

static const zoe_track_group *get_group(const explain_state *self,
                                        const zoe_frame_component *component) {
    const zoe_profile *profile = &self->breakdown.profile;
    uint32_t node = get_row(self, component)->node;
    return node ? &profile->groups.items[profile->nodes.items[node].group] : nullptr;
}

static bool is_on_marking_thread(const explain_state *self, const zoe_frame_component *component) {
    const zoe_track_group *group = get_group(self, component);
    return !group || group->marks_frames;
}

static uint32_t get_wait_kind(const explain_state *self, const zoe_frame_component *component) {
    return zoe_row_get_site(self->scope->capture, get_row(self, component)).wait;
}

static bool have_work_waits_grown(const explain_state *self) {
    double growth_ns = 0;
    for (size_t i = 0; i < self->breakdown.components.count; i++) {
        const zoe_frame_component *component = &self->breakdown.components.items[i];
        if (component->kind == ZOE_CAUSE_CPU && get_wait_kind(self, component) == ZOE_WAIT_WORK &&
            is_on_marking_thread(self, component)) {
            growth_ns += (double)(component->time_ns -
                                  zoe_baseline_find_component(self->baseline, component).time_ns);
        }
    }
    return growth_ns >= self->excess_ns / 2;
}

/* An always-busy thread accumulates more time in a longer frame without causing it. */
static double score_other_thread(const explain_state *self, const cause_candidate *zone,
                                 double growth_ns) {
    double frame_ratio =
        (double)zoe_frame_get_time_ns(self->frame) / (double)ZOE_MAX(self->baseline->time_ns, 1);
    double residual_ns =
        (double)zone->component->time_ns - (double)zone->baseline.time_ns * frame_ratio;
    residual_ns = fmax(0, fmin(residual_ns, growth_ns));
    bool awaited = self->waited_for_work ||
                   (self->blocked &&
                    classify_growth(zone->component, &zone->baseline) != ZOE_GROWTH_MORE_CALLS);
    return awaited ? (growth_ns + residual_ns) / 2 : 0.15 * growth_ns + 0.7 * residual_ns;
}

static double get_wait_weight(const explain_state *self, uint32_t wait) {
    /* Work that just misses a refresh makes the wait for the next one grow far more. */
    bool missed_refresh = ZOE_MAX(zoe_frame_get_cpu_ns(self->frame), self->frame->gpu_busy_ns) >
                          self->baseline->time_ns;
    return wait == ZOE_WAIT_PACING && missed_refresh ? 0.01 : 0.2;
}

/* The growth, weighted by the likelihood that it is a cause rather than a consequence. */
static double score_candidate(const explain_state *self, const cause_candidate *candidate) {
    const zoe_frame_component *component = candidate->component;
    double growth_ns = (double)(component->time_ns - candidate->baseline.time_ns);
    if (growth_ns <=
        fmax(2 * (double)candidate->baseline.noise_ns, MIN_CAUSE_FRACTION * self->excess_ns)) {
        return 0;
    }
    double capped_ns = fmin(growth_ns, self->excess_ns);
    double cpu_growth_ns = (double)(zoe_frame_get_cpu_ns(self->frame) - self->baseline->cpu_ns);
    switch (component->kind) {
    case ZOE_CAUSE_GPU:
        return self->blocked || cpu_growth_ns < self->excess_ns / 2 ? growth_ns : capped_ns / 2;
    case ZOE_CAUSE_FUNCTION:
        return 0.6 * growth_ns;
    case ZOE_CAUSE_NO_ZONE:
        return 0.4 * growth_ns;
    default:
        break;
    }
    uint32_t wait = get_wait_kind(self, component);
    if (!is_on_marking_thread(self, component)) {
        return wait ? 0 : score_other_thread(self, candidate, capped_ns);
    }
    /* A zone in which the thread was blocked is a wait, even if its site is not marked as one. */
    return growth_ns * (wait ? get_wait_weight(self, wait) : self->blocked ? 0.45 : 1);
}

static size_t rank_candidates(const explain_state *self,
                              cause_candidate ranked[ZOE_MAX_CAUSES + 1]) {
    size_t count = 0;
    for (size_t i = 0; i < self->breakdown.components.count; i++) {
        const zoe_frame_component *component = &self->breakdown.components.items[i];
        cause_candidate candidate = {component,
                                     zoe_baseline_find_component(self->baseline, component)};
        candidate.score = score_candidate(self, &candidate);
        if (candidate.score > 0) {
            size_t index = count;
            for (; index && ranked[index - 1].score < candidate.score; index--) {
                ranked[index] = ranked[index - 1];
            }
            ranked[index] = candidate;
            count = ZOE_MIN(count + 1, ZOE_MAX_CAUSES);
        }
    }
    return count;
}

static bool describe_zone(const explain_state *self, const zoe_frame_component *component,
                          zoe_cause *cause) {
    const zoe_tree_node *nodes = self->breakdown.profile.nodes.items;
    const zoe_zone_row *row = get_row(self, component);
    cause->site = zoe_row_get_site(self->scope->capture, row);
    size_t depth = row->node ? nodes[row->node].depth - 1u : 0;
    if (!zoe_array_resize(&cause->path, depth)) {
        return false;
    }
    for (uint32_t node = nodes[row->node].parent; depth; node = nodes[node].parent) {
        cause->path.items[--depth] = nodes[node].name;
    }
    return true;
}

static bool describe_function(const zoe_capture_stream *stream, uint32_t stack, zoe_cause *cause) {
    const zoe_dictionary *dictionary = &stream->dictionary;
    const zoe_definition *call = zoe_dictionary_get(dictionary, stack, ZOE_DEFINITION_STACK);
    const zoe_definition *function =
        zoe_dictionary_get(dictionary, call->numbers[2], ZOE_DEFINITION_LOCATION);
    cause->site.name = cause->site.function = function->text;
    cause->site.file = zoe_get_definition_text(stream, function->numbers[1], ZOE_DEFINITION_TEXT);
    cause->site.line = function->numbers[2];
    const char *callers[MAX_CALLERS];
    size_t count = 0;
    while (call->numbers[1] && count < MAX_CALLERS) {
        call = zoe_dictionary_get(dictionary, call->numbers[1], ZOE_DEFINITION_STACK);
        callers[count++] =
            zoe_get_definition_text(stream, call->numbers[2], ZOE_DEFINITION_LOCATION);
    }
    bool ok = true;
    while (ok && count) {
        count--;
        ok = zoe_array_push(&cause->path, callers[count]);
    }
    return ok;
}

/* For a thread group, reports the thread that ran the zone's longest call. */
static bool describe_thread(const explain_state *self, const zoe_frame_component *component,
                            zoe_cause *cause) {
    const zoe_zone_instance *longest = &get_row(self, component)->worst;
    if (component->kind != ZOE_CAUSE_CPU || is_on_marking_thread(self, component) ||
        longest->stream != self->scope->stream || longest->track == self->frame->thread) {
        return true;
    }
    /* The growth is either shared by the threads, or all in that call. */
    int64_t per_thread_ns =
        (cause->time_ns - cause->baseline_ns) / ZOE_MAX(get_group(self, component)->threads, 1);
    int64_t longest_call_ns = (int64_t)get_row(self, component)->times.max -
                              cause->baseline_ns / (int64_t)ZOE_MAX(cause->baseline_calls, 1);
    int64_t growth_ns =
        ZOE_MIN(ZOE_MAX(per_thread_ns, longest_call_ns), cause->time_ns - cause->baseline_ns);
    return zoe_find_thread_interval(self->scope, longest->track, growth_ns, &cause->thread);
}

static bool describe_cause(const explain_state *self, const cause_candidate *candidate,
                           zoe_cause *cause) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(self->scope, self->scope->stream);
    const zoe_frame_component *component = candidate->component;
    bool is_zone = component->kind == ZOE_CAUSE_CPU || component->kind == ZOE_CAUSE_GPU;
    const zoe_track_group *group = is_zone ? get_group(self, component) : nullptr;
    *cause = (zoe_cause){
        .kind = component->kind,
        .growth = classify_growth(component, &candidate->baseline),
        .site = {"", "", ""},
        .track = strdup(group ? group->name : zoe_get_thread_name(stream, self->frame->thread)),
        .time_ns = component->time_ns,
        .baseline_ns = candidate->baseline.time_ns,
        .calls = component->calls,
        .baseline_calls = candidate->baseline.calls};
    if (component->kind == ZOE_CAUSE_FUNCTION) {
        return cause->track && describe_function(stream, component->origin, cause);
    }
    return cause->track && (!is_zone || (describe_zone(self, component, cause) &&
                                         describe_thread(self, component, cause)));
}

static bool collect_messages(const zoe_scope *scope, zoe_explanation *explanation) {
    zoe_annotations annotations;
    bool ok = zoe_analyze_annotations(scope, &annotations);
    zoe_retain_severest_messages(&annotations, ZOE_FRAME_MESSAGES);
    for (size_t i = 0; ok && i < annotations.messages.count; i++) {
        ok = zoe_array_push(&explanation->messages, annotations.messages.items[i]);
        annotations.messages.items[i].text = ok ? nullptr : annotations.messages.items[i].text;
    }
    for (size_t level = 0; level < ZOE_LEVEL_COUNT; level++) {
        explanation->message_count += annotations.message_counts[level];
    }
    zoe_annotations_free(&annotations);
    return ok;
}

bool zoe_explain_frame(const zoe_scope *scope, const zoe_baseline *baseline, const zoe_frame *frame,
                       zoe_explanation *explanation) {
    zoe_scope frame_scope = zoe_scope_from_frame(scope, frame);
    zoe_frame gpu_frame = find_gpu_frame(scope, baseline, frame);
    if (gpu_frame.number != frame->number) {
        zoe_scope_set_gpu_frame(&frame_scope, &gpu_frame);
    }
    explain_state self = {.scope = &frame_scope, .baseline = baseline, .frame = frame};
    /* The lower bound prevents insignificant causes in a frame that is near the baseline. */
    self.excess_ns = fmax((double)(zoe_frame_get_cost_ns(frame) - baseline->time_ns),
                          (double)baseline->time_ns / 5);
    bool ok = zoe_compute_frame_breakdown(&frame_scope, frame, &self.breakdown);
    *explanation =
        (zoe_explanation){.frame = *frame,
                          .baseline_ns = baseline->time_ns,
                          .gpu_frame = gpu_frame.number,
                          .thread_time = self.breakdown.thread_time,
                          .state = classify_excess_state(self.breakdown.thread_time,
                                                         baseline->thread_time, self.excess_ns)};
    self.blocked = explanation->state == ZOE_STATE_BLOCKED;
    self.waited_for_work = have_work_waits_grown(&self);
    cause_candidate ranked[ZOE_MAX_CAUSES + 1];
    size_t count = rank_candidates(&self, ranked);
    for (size_t i = 0; ok && i < count; i++) {
        ok = describe_cause(&self, &ranked[i], &explanation->causes[explanation->cause_count++]);
    }
    zoe_frame_breakdown_free(&self.breakdown);
    return ok && collect_messages(&frame_scope, explanation) &&
           zoe_trace_wait_chain(&frame_scope, frame, (int64_t)(self.excess_ns / 4),
                                &explanation->waits);
}

void zoe_explanation_free(zoe_explanation *explanation) {
    for (size_t i = 0; i < explanation->cause_count; i++) {
        free(explanation->causes[i].track);
        zoe_array_free(&explanation->causes[i].path);
    }
    for (size_t i = 0; i < explanation->messages.count; i++) {
        free(explanation->messages.items[i].text);
    }
    zoe_array_free(&explanation->messages);
    explanation->cause_count = 0;
}

const char *zoe_get_cause_kind_name(uint32_t kind) {
    static const char *const names[ZOE_CAUSE_KINDS] = {"cpu", "gpu", "function", "no_zone"};
    return names[kind];
}

const char *zoe_get_growth_name(uint32_t growth) {
    static const char *const names[] = {"slower_calls", "more_calls", "both", "new"};
    return names[growth];
}

const char *zoe_get_run_state_name(uint32_t state) {
    static const char *const names[] = {"unknown", "running", "preempted", "blocked"};
    return names[state];
}
