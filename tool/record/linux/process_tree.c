#include "tool/record/linux/process_tree.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/file.h"

static constexpr int RUSAGE_BLOCK_BYTES = 512;

zoe_tree_process *zoe_process_tree_find(const zoe_process_tree *tree, pid_t pid) {
    for (size_t i = 0; i < tree->members.count; i++) {
        if (tree->members.items[i].pid == pid) {
            return &tree->members.items[i];
        }
    }
    return nullptr;
}

/* Only new processes are examined, since an unrelated process never becomes a descendant. */
static void find_members(zoe_process_tree *tree) {
    ZOE_ARRAY(zoe_tree_process) candidates = {0};
    zoe_map unrelated_pids = {0};
    zoe_ids processes = zoe_os_list_ids("/proc");
    for (size_t i = 0; i < processes.count; i++) {
        zoe_tree_process found = {.pid = (pid_t)processes.items[i]};
        if (zoe_map_get(&tree->unrelated_pids, (uint64_t)found.pid)) {
            zoe_map_put(&unrelated_pids, (uint64_t)found.pid, true);
        } else if (!zoe_process_tree_find(tree, found.pid) && found.pid != getpid() &&
                   zoe_proc_read_stat(found.pid, &found.stat) &&
                   !zoe_array_push(&candidates, found)) {
            break;
        }
    }
    zoe_array_free(&processes);
    /* Pids wrap around, so a child can be listed before its parent. */
    for (size_t previous_count = SIZE_MAX; previous_count != tree->members.count;) {
        previous_count = tree->members.count;
        for (size_t i = 0; i < candidates.count; i++) {
            zoe_tree_process *found = &candidates.items[i];
            pid_t parent = found->stat.parent;
            bool is_descendant =
                parent && (parent == tree->parent_pid || zoe_process_tree_find(tree, parent));
            if (found->pid && is_descendant && zoe_array_push(&tree->members, *found)) {
                found->pid = 0;
            }
        }
    }
    for (size_t i = 0; i < candidates.count; i++) {
        zoe_map_put(&unrelated_pids, (uint64_t)candidates.items[i].pid, true);
    }
    zoe_array_free(&candidates);
    zoe_map_free(&tree->unrelated_pids);
    tree->unrelated_pids = unrelated_pids;
}

static void measure_usage(zoe_tree_process *member) {
    zoe_proc_stat stat;
    member->has_exited = member->reaped || !zoe_proc_read_stat(member->pid, &stat) ||
                         stat.start_time != member->stat.start_time;
    if (member->has_exited) {
        return;
    }
    member->stat = stat;
    clockid_t clock;
    struct timespec cpu;
    if (clock_getcpuclockid(member->pid, &clock) == 0 && clock_gettime(clock, &cpu) == 0) {
        member->used[ZOE_CPU_NS] =
            (uint64_t)(cpu.tv_sec * ZOE_NS_PER_S + cpu.tv_nsec) + stat.reaped_cpu_ns;
    }
    char text[512];
    zoe_proc_read_text(member->pid, "io", text, sizeof text);
    member->used[ZOE_BYTES_READ] = zoe_proc_parse_field(text, "\nread_bytes:");
    member->used[ZOE_BYTES_WRITTEN] = zoe_proc_parse_field(text, "\nwrite_bytes:");
}

/* Reaping a child adds its usage to its parent's, where it must not be counted a second time. */
static void accumulate_usage(zoe_process_tree *tree, zoe_tree_process *member) {
    bool transfers_to_parent = member->has_exited && !member->reaped;
    zoe_tree_process *parent =
        transfers_to_parent ? zoe_process_tree_find(tree, member->stat.parent) : nullptr;
    for (size_t i = 0; i < ZOE_RESOURCE_COUNT; i++) {
        if (member->used[i] > member->accounted[i]) {
            tree->used[i] += member->used[i] - member->accounted[i];
            member->accounted[i] = member->used[i];
        }
        if (parent && !parent->stat.ignores_children) {
            parent->accounted[i] += member->accounted[i];
        }
    }
}

void zoe_process_tree_refresh(zoe_process_tree *tree) {
    find_members(tree);
    /* Parents are measured first, so that a child which is reaped meanwhile is not in both. */
    for (size_t i = 0; i < tree->members.count; i++) {
        measure_usage(&tree->members.items[i]);
    }
    tree->live_count = 0;
    for (size_t i = tree->members.count; i-- > 0;) {
        zoe_tree_process *member = &tree->members.items[i];
        accumulate_usage(tree, member);
        tree->live_count += !member->has_exited && !member->stat.dead;
        zoe_array_remove(&tree->members, i, member->has_exited);
    }
}

void zoe_process_tree_open(zoe_process_tree *tree, pid_t root) {
    *tree = (zoe_process_tree){0};
    zoe_tree_process member = {.pid = root};
    if (zoe_proc_read_stat(root, &member.stat) && zoe_array_push(&tree->members, member)) {
        zoe_process_tree_refresh(tree);
        memset(tree->used, 0, sizeof tree->used);
    }
}

void zoe_process_tree_open_for_children(zoe_process_tree *tree) {
    *tree = (zoe_process_tree){0};
    find_members(tree);
    tree->parent_pid = getpid();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void zoe_process_tree_exclude(zoe_process_tree *tree, pid_t pid) {
    zoe_map_put(&tree->unrelated_pids, (uint64_t)pid, true);
}

void zoe_process_tree_close(zoe_process_tree *tree) {
    zoe_array_free(&tree->members);
    zoe_map_free(&tree->unrelated_pids);
    zoe_map_free(&tree->thread_times);
}

static uint64_t convert_to_ns(struct timeval time) {
    return (uint64_t)(time.tv_sec * ZOE_NS_PER_S + time.tv_usec * 1000);
}

void zoe_process_tree_set_reaped(zoe_process_tree *tree, pid_t pid, const struct rusage *usage) {
    if (!zoe_process_tree_find(tree, pid) && !zoe_map_get(&tree->unrelated_pids, (uint64_t)pid) &&
        !zoe_array_push(&tree->members, (zoe_tree_process){.pid = pid})) {
        return;
    }
    zoe_tree_process *member = zoe_process_tree_find(tree, pid);
    if (member) {
        member->reaped = true;
        member->used[ZOE_CPU_NS] = convert_to_ns(usage->ru_utime) + convert_to_ns(usage->ru_stime);
        member->used[ZOE_BYTES_READ] = (uint64_t)usage->ru_inblock * RUSAGE_BLOCK_BYTES;
        member->used[ZOE_BYTES_WRITTEN] = (uint64_t)usage->ru_oublock * RUSAGE_BLOCK_BYTES;
    }
}

uint64_t zoe_process_tree_get_resident_bytes(const zoe_process_tree *tree) {
    uint64_t pages = 0;
    for (size_t i = 0; i < tree->members.count; i++) {
        char text[128];
        zoe_proc_read_text(tree->members.items[i].pid, "statm", text, sizeof text);
        pages += zoe_proc_parse_field(text, " ");
    }
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

uint64_t zoe_process_tree_count_active_threads(zoe_process_tree *tree) {
    zoe_map times = {0};
    uint64_t active = 0;
    for (size_t i = 0; i < tree->members.count; i++) {
        char path[64], text[32];
        pid_t pid = tree->members.items[i].pid;
        zoe_ids threads = zoe_proc_list_threads(pid);
        for (size_t j = 0; j < threads.count; j++) {
            pid_t thread = (pid_t)threads.items[j];
            snprintf(path, sizeof path, "/proc/%d/task/%d/schedstat", pid, thread);
            zoe_os_read_text(path, text, sizeof text);
            uint64_t cpu_ns = strtoull(text, nullptr, 10);
            if (cpu_ns > 0) {
                active += cpu_ns != zoe_map_get(&tree->thread_times, (uint64_t)thread) &&
                          !zoe_proc_has_thread_prefix(pid, thread, "zoe:");
                zoe_map_put(&times, (uint64_t)thread, cpu_ns);
            }
        }
        zoe_array_free(&threads);
    }
    zoe_map_free(&tree->thread_times);
    tree->thread_times = times;
    return active;
}
