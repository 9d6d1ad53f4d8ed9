#include "tool/report/report.h"

#include "core/os/thread.h"

/* With more names, analyzing spikes and the profile concurrently could exceed the memory bound. */
constexpr int MAX_NAMES_FOR_PARALLEL_SPIKES = 20000;

/* The analyses that read a capture sequentially, run on a background thread. */
typedef struct background_job {
    zoe_report *report;
    bool has_frames;
    bool ok;
} background_job;

static bool analyze_frames(zoe_report *report) {
    return zoe_analyze_frames(&report->scope, report->options.frame_budget_ns, &report->frames) &&
           zoe_analyze_spikes(&report->scope, &report->frames, &report->spikes);
}

static void run_background_job(void *context) {
    background_job *job = context;
    zoe_report *report = job->report;
    job->ok = zoe_analyze_annotations(&report->scope, &report->annotations) &&
              zoe_analyze_allocations(&report->scope, &report->allocations) &&
              zoe_analyze_contention(&report->scope, &report->contention) &&
              zoe_analyze_functions(&report->scope, &report->functions) &&
              (!job->has_frames || analyze_frames(report));
}

bool zoe_report_analyze(zoe_report *report) {
    const zoe_report_options *options = &report->options;
    background_job background = {report, report->scope.capture->names.count <=
                                             MAX_NAMES_FOR_PARALLEL_SPIKES};
    zoe_os_thread *thread = zoe_os_thread_start("analysis", run_background_job, &background);
    bool ok = (background.has_frames || analyze_frames(report)) &&
              zoe_analyze_zones(&report->scope, ZOE_PROFILE_FULL, &report->profile);
    if (thread) {
        zoe_os_thread_join(thread);
    } else {
        run_background_job(&background);
    }
    if (!ok || !background.ok) {
        return false;
    }
    if (options->sorted) {
        zoe_profile_sort_rows(&report->profile, options->order);
    }
    return !options->sorted || zoe_profile_sort_tree(&report->profile, options->order);
}

bool zoe_report_add_budget(zoe_report *report, const char *name, int64_t limit_ns, bool *found) {
    *found = false;
    for (uint32_t kind = ZOE_KIND_CPU; kind <= ZOE_KIND_GPU; kind++) {
        if (zoe_profile_find(&report->profile, name, kind)) {
            *found = true;
            if (!zoe_array_push(&report->budgets, (zoe_zone_budget){name, kind, limit_ns})) {
                return false;
            }
        }
    }
    return true;
}

void zoe_report_free(zoe_report *report) {
    zoe_spikes_free(&report->spikes);
    zoe_profile_free(&report->profile);
    zoe_annotations_free(&report->annotations);
    zoe_allocations_free(&report->allocations);
    zoe_contention_free(&report->contention);
    zoe_sampled_functions_free(&report->functions);
    zoe_array_free(&report->budgets);
}

bool zoe_report_exceeds_allowance(const zoe_report *report, uint64_t over, uint64_t checked) {
    return over && (double)over / (double)checked > report->options.allowed_share;
}

bool zoe_report_exceeds_budget(const zoe_report *report) {
    bool is_exceeded = zoe_report_exceeds_allowance(
        report, report->frames.over_budget, report->frames.metrics[ZOE_FRAME_METRIC_TIME].count);
    for (size_t i = 0; i < report->budgets.count; i++) {
        const zoe_zone_budget *budget = &report->budgets.items[i];
        is_exceeded |= zoe_report_exceeds_allowance(report, budget->over, budget->checked);
    }
    return is_exceeded;
}
