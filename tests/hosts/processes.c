#include <sched.h>
#include <spawn.h>
#include <sys/syscall.h>

#include "host.h"

static void fork_and_work(void) {
    do_work();
    pid_t child = fork();
    do_work();
    if (child == 0) {
        is_start_delayed = true;
        print_state();
        exit(3);
    }
    wait_for_child(child);
    TRY(waitpid(-1, nullptr, WNOHANG | __WALL));
}

/* The first child holds the pipe until it has finished. */
static void daemonize(void) {
    int ends[2];
    TRY(pipe(ends));
    do_work();
    pid_t child = fork();
    if (child == 0) {
        if (daemon(0, 0) == 0) {
            do_work();
        }
        exit(0);
    }
    close(ends[1]);
    wait_for_child(child);
    TRY(read(ends[0], &(char){0}, 1));
}

static void finish_raw_child(pid_t child) {
    if (child == 0) {
        ZOE_THREAD_NAME("raw child");
        ZOE_BEGIN_NAMED("in a raw child", ZOE_STRLEN);
        ZOE_END();
        zoe_flush();
        zoe_stop();
        exit(4);
    }
    do_work();
    wait_for_child(child);
}

static void fork_without_handlers(void) {
    do_work();
    finish_raw_child(_Fork());
}

static void clone_by_system_call(void) {
    do_work();
    finish_raw_child((pid_t)syscall(SYS_clone, SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

static void spawn_programs(void) {
    do_work();
    pid_t child = vfork(); /* NOLINT(*.vfork,bugprone-unsafe-functions) */
    if (child == 0) {
        execlp("true", "true", nullptr);
        _exit(1);
    }
    wait_for_child(child);
    posix_spawnp(&child, "env", nullptr, nullptr,
                 (char *[]){"env", "--list-signal-handling", "true", nullptr}, environ);
    wait_for_child(child);
    printf("system: %d\n", system("exit 5")); /* NOLINT(bugprone-command-processor) */
    do_work();
}

static void *replace_program(void *unused) {
    do_work();
    execlp("ls", "ls", "/proc/self/fd", nullptr);
    return unused;
}

static void exec_from_thread(void) {
    run_on_thread(replace_program, nullptr);
}

static void enter_namespaces(void) {
    do_work();
    TRY(unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID));
    do_work();
    pid_t child = fork();
    if (child == 0) {
        _exit(getpid() == 1);
    }
    wait_for_child(child);
    closefrom(3);
}

static void enter_namespace_in_child(void) {
    do_work();
    pid_t child = fork();
    if (child == 0) {
        TRY(unshare(CLONE_NEWUSER));
        _exit(0);
    }
    wait_for_child(child);
}

static void rejoin_mount_namespace(void) {
    do_work();
    TRY(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS));
    do_work();
    closefrom(3);
}

static void enter_namespace_after_stop(void) {
    do_work();
    zoe_stop();
    closefrom(3);
    /* The kernel removes a thread a little after it has been joined. */
    usleep(100000);
    TRY(unshare(CLONE_NEWUSER));
    closefrom(3);
}

static void exit_abruptly(void) {
    do_work();
    _exit(6);
}

static void kill_self(void) {
    do_work();
    raise(SIGKILL);
}

const scenario process_scenarios[] = {
    {"fork", fork_and_work, 3},
    {"daemon", daemonize, 2},
    {"_Fork", fork_without_handlers, 2},
    {"clone", clone_by_system_call, 2},
    {"spawn", spawn_programs, 2},
    {"exec_from_thread", exec_from_thread, 1},
    {"unshare", enter_namespaces, 2, PLAIN_ONLY},
    {"unshare_in_child", enter_namespace_in_child, 1},
    {"setns", rejoin_mount_namespace, 2, PLAIN_ONLY},
    {"unshare_after_stop", enter_namespace_after_stop, 1},
    {"_exit", exit_abruptly, 1},
    {"SIGKILL", kill_self, 1},
    {0},
};
