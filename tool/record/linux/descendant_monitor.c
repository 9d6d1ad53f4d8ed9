#include "tool/record/linux/descendant_monitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/process.h"
#include "tool/record/linux/inspection.h"
#include "tool/record/progress.h"

/* Polls are frequent after an exec, so that a short run is seen too. */
static constexpr int64_t MIN_POLL_NS = 5 * ZOE_NS_PER_MS;
static constexpr int64_t MAX_POLL_NS = 100 * ZOE_NS_PER_MS;
/* Polling uses at most 1/N of a core. */
static constexpr int POLL_CPU_DIVISOR = 20;
/* How long a running process may appear unrecorded, as while it connects, before it is reported. */
static constexpr int64_t REPORT_DELAY_NS = 2 * ZOE_NS_PER_S;
static constexpr int MAX_LOG_MESSAGES = 8;
static constexpr int MAX_MISSING_STREAMS = 1000;

typedef struct zoe_descendant {
    pid_t pid;
    char name[16];
    uint64_t arguments_start; /* changes with each exec */
    zoe_inspection inspection;
    uint32_t open_connection_count;
    bool has_ended_stream;
    bool sent_unreachable;
    bool has_lost_stream;
    bool is_reported;
    int64_t suspect_since_ns; /* 0 unless it appears unrecorded */
} zoe_descendant;

typedef struct diagnosis {
    char cause[ZOE_METADATA_SIZE]; /* a predicate whose subject is the process */
    const char *advice;
    const char *variable; /* nullptr unless the cause is its removal */
} diagnosis;

void zoe_descendant_monitor_open(zoe_descendant_monitor *monitor, zoe_recorder *recorder) {
    *monitor = (zoe_descendant_monitor){.recorder = recorder, .last_exec_ns = zoe_os_get_time_ns()};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *name = address.sun_path + 1;
    snprintf(name, ZOE_UNREACHABLE_NAME_LENGTH + 1, "zoe-%016" PRIx64, zoe_os_generate_random_id());
    snprintf(monitor->secret, sizeof monitor->secret, "%016" PRIx64, zoe_os_generate_random_id());
    monitor->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (monitor->socket >= 0 &&
        setsockopt(monitor->socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(monitor->socket, (struct sockaddr *)&address,
             offsetof(struct sockaddr_un, sun_path) + 1 + ZOE_UNREACHABLE_NAME_LENGTH) == 0) {
        memcpy(name + ZOE_UNREACHABLE_NAME_LENGTH, monitor->secret, sizeof monitor->secret);
        setenv(ZOE_UNREACHABLE_VARIABLE, name, true);
    }
}

/* nullptr when memory runs out. */
static zoe_descendant *find_or_add_descendant(zoe_descendant_monitor *self, pid_t pid) {
    for (size_t i = 0; i < self->descendants.count; i++) {
        if (self->descendants.items[i].pid == pid) {
            return &self->descendants.items[i];
        }
    }
    zoe_descendant added = {.pid = pid, .inspection.user = geteuid()};
    return zoe_array_push(&self->descendants, added)
               ? &self->descendants.items[self->descendants.count - 1]
               : nullptr;
}

void zoe_descendant_monitor_add_connection(zoe_descendant_monitor *monitor, pid_t pid) {
    zoe_descendant *descendant = find_or_add_descendant(monitor, pid);
    if (descendant) {
        descendant->open_connection_count++;
    }
}

void zoe_descendant_monitor_remove_connection(zoe_descendant_monitor *monitor, pid_t pid,
                                              bool has_ended) {
    zoe_descendant *descendant = find_or_add_descendant(monitor, pid);
    if (descendant && descendant->open_connection_count) {
        descendant->open_connection_count--;
        descendant->has_ended_stream |= has_ended;
        if (!has_ended) {
            /* The inspection describes the program before the exec. */
            descendant->inspection = (zoe_inspection){.user = descendant->inspection.user};
        }
    }
}

/* ---- Reporting ---- */

static bool is_recorded(const zoe_descendant *descendant) {
    return (descendant->open_connection_count || descendant->has_ended_stream) &&
           !descendant->has_lost_stream;
}

static bool diagnose_descendant(const zoe_descendant *descendant, diagnosis *result) {
    const zoe_inspection *inspection = &descendant->inspection;
    /* Injection failure matters only for a program that sends events, and not for a launcher. */
    bool is_bypassed = inspection->injection_error && is_recorded(descendant) &&
                       zoe_is_injection_enabled(ZOE_INJECTION_PROBES);
    const char *variable = nullptr;
    for (zoe_injection i = 0; i < ZOE_INJECTION_COUNT; i++) {
        is_bypassed |= inspection->injections[i].is_bypassed;
        if (inspection->injections[i].is_bypassed && !variable) {
            variable = inspection->injections[i].removed_variable;
        }
    }
    result->variable = nullptr;
    bool is_unconnected =
        !is_recorded(descendant) && (inspection->has_profiler || descendant->sent_unreachable);
    if (inspection->user != geteuid() && !is_recorded(descendant) &&
        (is_unconnected || is_bypassed || inspection->is_opaque)) {
        snprintf(result->cause, sizeof result->cause, "runs as another user (uid %u)",
                 inspection->user);
        result->advice = "run zoe as that user";
    } else if (variable) {
        snprintf(result->cause, sizeof result->cause, "was started without zoe's value in %s",
                 variable);
        result->variable = variable;
        result->advice = "have its launch script keep that value, or add to it";
    } else if (is_unconnected) {
        snprintf(result->cause, sizeof result->cause, "could not connect to the recorder");
        result->advice =
            "give it " ZOE_RECORDER_VARIABLE " and access to the socket that this names";
    } else if (is_bypassed && inspection->injection_error) {
        snprintf(result->cause, sizeof result->cause, "%s",
                 zoe_describe_injection_error(inspection->injection_error));
        result->advice = zoe_get_injection_error_advice(inspection->injection_error);
    } else {
        return false;
    }
    return true;
}

static void report_if_missing(zoe_descendant_monitor *self, zoe_descendant *descendant) {
    diagnosis result;
    if (descendant->is_reported || !diagnose_descendant(descendant, &result)) {
        return;
    }
    descendant->is_reported = true;
    if (self->message_count++ < MAX_LOG_MESSAGES) {
        ZOE_LOG_ABOVE_PROGRESS("%s (pid %d) %s: it %s; %s", descendant->name, descendant->pid,
                               is_recorded(descendant) ? "is recorded without part of the injection"
                                                       : "is missing from the capture",
                               result.cause, result.advice);
    }
    if (!is_recorded(descendant) && self->missing_count++ < MAX_MISSING_STREAMS) {
        zoe_recording_add_missing(&self->recorder->recording, (uint32_t)descendant->pid,
                                  descendant->name, result.cause, self->recorder->start_ns);
    }
}

/* Overlays and launchers clear the variables for helper commands, such as glxinfo. Whether a short
 * run was the main program is known only at the end, so the first for each variable is deferred
 * until then. */
static void report_or_defer(zoe_descendant_monitor *self, zoe_descendant *descendant) {
    diagnosis result, earlier;
    if (descendant->is_reported || is_recorded(descendant) ||
        !diagnose_descendant(descendant, &result) || !result.variable) {
        report_if_missing(self, descendant);
        return;
    }
    for (size_t i = 0; i < self->short_runs.count; i++) {
        if (diagnose_descendant(&self->short_runs.items[i], &earlier) && earlier.variable &&
            strcmp(earlier.variable, result.variable) == 0) {
            return;
        }
    }
    (void)zoe_array_push(&self->short_runs, *descendant);
}

static void report_short_runs(zoe_descendant_monitor *self) {
    for (size_t i = 0; i < self->short_runs.count; i++) {
        zoe_descendant *descendant = &self->short_runs.items[i];
        diagnosis result;
        if (self->recorder->recording.streams == 0) {
            report_if_missing(self, descendant);
        } else if (diagnose_descendant(descendant, &result)) {
            ZOE_LOG_ABOVE_PROGRESS("%s (pid %d) %s, so that short run is not recorded",
                                   descendant->name, descendant->pid, result.cause);
        }
    }
}

/* ---- Polling ---- */

/* False when no message is pending. */
static bool receive_message(zoe_descendant_monitor *self) {
    zoe_unreachable_message message;
    struct ucred credentials;
    /* With space for the credentials alone, the kernel closes any descriptor that is sent along. */
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof credentials)];
    } control = {.bytes = {0}};
    struct iovec vector = {&message, sizeof message};
    struct msghdr header = {.msg_iov = &vector,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    ssize_t size = recvmsg(self->socket, &header, MSG_CMSG_CLOEXEC);
    if (size != sizeof message || control.header.cmsg_type != SCM_CREDENTIALS ||
        memcmp(message.secret, self->secret, sizeof message.secret) != 0) {
        return size >= 0;
    }
    memcpy(&credentials, control.bytes + CMSG_LEN(0), sizeof credentials);
    zoe_descendant *descendant = find_or_add_descendant(self, credentials.pid);
    if (descendant) {
        descendant->sent_unreachable = true;
        descendant->has_lost_stream |= message.has_lost_stream != 0;
        descendant->inspection.user = message.user;
        snprintf(descendant->name, sizeof descendant->name, "%.15s", message.program);
    }
    return true;
}

static void receive_messages(zoe_descendant_monitor *self) {
    for (int i = 0; i < MAX_MISSING_STREAMS && receive_message(self); i++) {
    }
}

static void update_inspection(zoe_descendant_monitor *self, zoe_descendant *descendant,
                              const zoe_tree_process *member, int64_t now_ns) {
    /* The address reads as 0 during an exec, and for a process that hides its memory. */
    if (member->stat.arguments_start != descendant->arguments_start || !*descendant->name) {
        descendant->arguments_start = member->stat.arguments_start;
        descendant->inspection = (zoe_inspection){.user = descendant->inspection.user};
        self->last_exec_ns = now_ns;
    }
    memcpy(descendant->name, member->stat.name, sizeof descendant->name);
    zoe_inspect_process(&descendant->inspection, member->pid, &member->stat);
    for (zoe_injection i = 0; i < ZOE_INJECTION_COUNT && !self->removed_variable; i++) {
        self->removed_variable = descendant->inspection.injections[i].removed_variable;
        memcpy(self->removed_from, descendant->name, sizeof self->removed_from);
    }
}

static void inspect_member(zoe_descendant_monitor *self, const zoe_tree_process *member,
                           int64_t now_ns) {
    zoe_descendant *descendant = find_or_add_descendant(self, member->pid);
    if (!descendant || member->stat.exiting || descendant->is_reported) {
        return;
    }
    if (!descendant->sent_unreachable) {
        update_inspection(self, descendant, member, now_ns);
    }
    diagnosis unused;
    if (!diagnose_descendant(descendant, &unused)) {
        descendant->suspect_since_ns = 0;
    } else if (!descendant->suspect_since_ns) {
        descendant->suspect_since_ns = now_ns;
    } else if (now_ns - descendant->suspect_since_ns >= REPORT_DELAY_NS) {
        report_if_missing(self, descendant);
    }
}

void zoe_descendant_monitor_poll(zoe_descendant_monitor *monitor) {
    zoe_recorder *recorder = monitor->recorder;
    int64_t now_ns = zoe_os_get_time_ns();
    if (now_ns < recorder->poll_due_ns) {
        return;
    }
    clock_t cpu_start = clock();
    zoe_process_tree_refresh(&recorder->tree);
    for (size_t i = 0; i < recorder->tree.members.count; i++) {
        inspect_member(monitor, &recorder->tree.members.items[i], now_ns);
    }
    receive_messages(monitor);
    for (size_t i = monitor->descendants.count; i-- > 0;) {
        zoe_descendant *descendant = &monitor->descendants.items[i];
        /* A sender may have started since the refresh. */
        if (!descendant->open_connection_count &&
            !(descendant->sent_unreachable && zoe_os_process_exists((uint32_t)descendant->pid)) &&
            !zoe_process_tree_find(&recorder->tree, descendant->pid)) {
            report_or_defer(monitor, descendant);
            zoe_array_remove(&monitor->descendants, i, 1);
        }
    }
    int64_t cost_ns = (clock() - cpu_start) * (ZOE_NS_PER_S / CLOCKS_PER_SEC);
    int64_t interval_ns = ZOE_MIN((now_ns - monitor->last_exec_ns) / 8, MAX_POLL_NS);
    recorder->poll_due_ns =
        now_ns + ZOE_MAX(ZOE_MAX(interval_ns, MIN_POLL_NS), cost_ns * POLL_CPU_DIVISOR);
}

void zoe_descendant_monitor_close(zoe_descendant_monitor *monitor) {
    receive_messages(monitor);
    for (size_t i = 0; i < monitor->descendants.count; i++) {
        report_or_defer(monitor, &monitor->descendants.items[i]);
    }
    report_short_runs(monitor);
    if (monitor->message_count > MAX_LOG_MESSAGES) {
        ZOE_LOG_ABOVE_PROGRESS("%zu more processes are missing, or lack part of the injection",
                               monitor->message_count - MAX_LOG_MESSAGES);
    }
    monitor->recorder->poll_due_ns = 0;
    zoe_array_free(&monitor->descendants);
    zoe_array_free(&monitor->short_runs);
    close(monitor->socket);
}
