#include "core/live/flight_requests.h"

#include <string.h>

#include "core/base/allocator.h"
#include "core/client/client.h"
#include "core/os/clock.h"
#include "core/os/thread.h"

constexpr int MAX_RULES = 256;
constexpr int MAX_SAVE_REQUESTS = 4;

typedef struct spike_rule {
    int64_t start_ns;
    double milliseconds;
    double times_median;
    bool is_disarmed;
} spike_rule;

static zoe_mutex mutex;
static spike_rule rules[MAX_RULES]; /* ring buffer, indexed by `change_count` */
static size_t change_count;
static bool is_set_by_program;
static _Atomic bool had_threshold;
static char *save_paths[MAX_SAVE_REQUESTS];
static size_t save_count;

static void reset_after_fork(void) {
    mutex = (zoe_mutex){0};
    save_count = 0;
}

static spike_rule lock_and_get_rule(void) {
    zoe_add_fork_callback(reset_after_fork);
    zoe_mutex_lock(&mutex);
    return rules[change_count % MAX_RULES];
}

static void set_rule_and_unlock(spike_rule rule) {
    const spike_rule *latest = &rules[change_count % MAX_RULES];
    if (rule.milliseconds != latest->milliseconds || rule.times_median != latest->times_median ||
        rule.is_disarmed != latest->is_disarmed) {
        rule.start_ns = zoe_os_get_time_ns();
        rules[++change_count % MAX_RULES] = rule;
    }
    if (rule.milliseconds > 0 || rule.times_median > 0) {
        atomic_store(&had_threshold, true);
    }
    zoe_mutex_unlock(&mutex);
}

void zoe_spike_threshold(double milliseconds, double times_median) {
    spike_rule rule = lock_and_get_rule();
    rule.milliseconds = milliseconds > 0 ? milliseconds : 0;
    rule.times_median = times_median > 0 ? times_median : 0;
    is_set_by_program = true;
    set_rule_and_unlock(rule);
}

void zoe_spike_arm(bool armed) {
    spike_rule rule = lock_and_get_rule();
    rule.is_disarmed = !armed;
    set_rule_and_unlock(rule);
}

void zoe_flight_requests_init(const zoe_options *settings) {
    spike_rule rule = lock_and_get_rule();
    if (!is_set_by_program) {
        rule.milliseconds = settings->spike_ms;
        rule.times_median = settings->spike_ratio;
    }
    set_rule_and_unlock(rule);
}

bool zoe_flight_requests_have_threshold(void) {
    return atomic_load(&had_threshold);
}

static int64_t get_threshold_ns(const spike_rule *rule, int64_t median_ns) {
    double threshold_ns = ZOE_MAX(rule->milliseconds * 1e6, rule->times_median * (double)median_ns);
    bool applies = !rule->is_disarmed && threshold_ns > 0 &&
                   threshold_ns < (double)ZOE_MAX_TIME_NS && (median_ns || rule->times_median == 0);
    return applies ? (int64_t)threshold_ns : ZOE_NO_THRESHOLD;
}

int64_t zoe_flight_requests_get_threshold_ns(int64_t start_ns, int64_t end_ns, int64_t median_ns) {
    int64_t threshold_ns = 0;
    bool reached_start = false;
    zoe_mutex_lock(&mutex);
    for (size_t age = 0; age <= change_count && age < MAX_RULES && !reached_start; age++) {
        const spike_rule *rule = &rules[(change_count - age) % MAX_RULES];
        if (rule->start_ns <= end_ns) {
            threshold_ns = ZOE_MAX(threshold_ns, get_threshold_ns(rule, median_ns));
        }
        reached_start = rule->start_ns <= start_ns;
    }
    zoe_mutex_unlock(&mutex);
    return threshold_ns ? threshold_ns : ZOE_NO_THRESHOLD;
}

zoe_status zoe_save_history(const char *path) {
    if (!zoe_is_running()) {
        return ZOE_ERROR_STATE;
    }
    char *copy = path && *path ? zoe_duplicate_string(path) : nullptr;
    if (path && *path && !copy) {
        return ZOE_ERROR_SYSTEM;
    }
    zoe_mutex_lock(&mutex);
    bool has_capacity = save_count < MAX_SAVE_REQUESTS;
    if (has_capacity) {
        save_paths[save_count++] = copy;
    }
    zoe_mutex_unlock(&mutex);
    if (!has_capacity) {
        zoe_deallocate(copy);
        return ZOE_ERROR_STATE;
    }
    zoe_wake_drain();
    return ZOE_OK;
}

bool zoe_flight_requests_pop_save(char **path) {
    zoe_mutex_lock(&mutex);
    bool has_request = save_count;
    if (has_request) {
        *path = save_paths[0];
        memmove(save_paths, save_paths + 1, --save_count * sizeof *save_paths);
    }
    zoe_mutex_unlock(&mutex);
    return has_request;
}
