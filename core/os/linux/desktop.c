#include "core/os/desktop.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/process.h"

struct zoe_rwlock {
    pthread_rwlock_t native;
};

static atomic_bool stop_requested;

uint32_t zoe_os_open_browser(const char *url) {
    if (!zoe_os_get_variable("DISPLAY") && !zoe_os_get_variable("WAYLAND_DISPLAY")) {
        return 0;
    }
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++) {
        posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
    }
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t child;
    int error = posix_spawnp(&child, "xdg-open", &actions, &attributes,
                             (char *[]){"xdg-open", (char *)url, nullptr}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error ? 0 : (uint32_t)child;
}

bool zoe_os_try_reap_child(uint32_t process_id) {
    return waitpid((pid_t)process_id, nullptr, WNOHANG) != 0;
}

static void handle_stop_signal(int) {
    stop_requested = true;
}

void zoe_os_catch_stop_requests(void) {
    struct sigaction action = {.sa_handler = handle_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
}

bool zoe_os_is_stop_requested(void) {
    return stop_requested;
}

void zoe_os_set_batch_scheduling(void) {
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

bool zoe_os_generate_secure_bytes(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

zoe_address zoe_os_make_loopback_address(uint16_t port) {
    struct sockaddr_in native = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    zoe_address address = {.size = sizeof native, .loopback = true};
    memcpy(address.storage, &native, sizeof native);
    return address;
}

const char *zoe_os_get_base_name(const char *path) {
    return basename(path);
}

zoe_rwlock *zoe_rwlock_create(void) {
    zoe_rwlock *lock = malloc(sizeof *lock);
    if (lock) {
        pthread_rwlockattr_t attributes;
        pthread_rwlockattr_init(&attributes);
        pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
        pthread_rwlock_init(&lock->native, &attributes);
        pthread_rwlockattr_destroy(&attributes);
    }
    return lock;
}

void zoe_rwlock_destroy(zoe_rwlock *lock) {
    if (lock) {
        pthread_rwlock_destroy(&lock->native);
        free(lock);
    }
}

void zoe_rwlock_lock_shared(zoe_rwlock *lock) {
    pthread_rwlock_rdlock(&lock->native);
}

void zoe_rwlock_unlock_shared(zoe_rwlock *lock) {
    pthread_rwlock_unlock(&lock->native);
}

void zoe_rwlock_lock_exclusive(zoe_rwlock *lock) {
    pthread_rwlock_wrlock(&lock->native);
}

void zoe_rwlock_unlock_exclusive(zoe_rwlock *lock) {
    pthread_rwlock_unlock(&lock->native);
}
