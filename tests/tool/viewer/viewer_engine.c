/* A small engine with jobs, fibers, a lock, a pool and thumbnails. In SLOW_FRAME the main thread
 * waits for a lock that the worker holds. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>
#include <zoe/jobs.h>
#include <zoe/locks.h>
#include <zoe/memory.h>
#include <zoe/thumbnails.h>

#define FRAME_COUNT 40
#define SLOW_FRAME 30
#define FIBER_COUNT 50 /* in each frame */
#define JOB_ID 7
#define THUMBNAIL_SIZE 64

static sem_t job_queued, lock_held, job_finished;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static zoe_lock lock;
static zoe_fiber fibers[FIBER_COUNT];

static double get_thread_cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

__attribute__((noinline)) static void crunch_numbers(double milliseconds) {
    for (double end = get_thread_cpu_ms() + milliseconds; get_thread_cpu_ms() < end;) {
        for (volatile int i = 0; i < 10000; i++) {
        }
    }
}

static void save_game(void) {
    ZOE_ZONE("save game");
    pthread_mutex_lock(&mutex);
    zoe_lock_acquired(lock, 1, 0);
    sem_post(&lock_held);
    crunch_numbers(150);
    zoe_lock_released(lock, 1);
    pthread_mutex_unlock(&mutex);
}

static void *run_worker(void *unused) {
    ZOE_THREAD_NAME("worker");
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        sem_wait(&job_queued);
        for (int i = 0; i < FIBER_COUNT; i++) {
            zoe_fiber_switch(fibers[i]);
            crunch_numbers(i == 0 ? 0.5 : 0);
            ZOE_END();
            zoe_fiber_destroy(fibers[i]);
        }
        if (frame == SLOW_FRAME) {
            save_game();
        }
        ZOE_ZONE("skin meshes");
        zoe_job_started(JOB_ID);
        crunch_numbers(2);
        zoe_job_finished(JOB_ID);
        sem_post(&job_finished);
    }
    return unused;
}

static void start_fibers(void) {
    for (int i = 0; i < FIBER_COUNT; i++) {
        fibers[i] = zoe_fiber_create("scripts", ZOE_STRLEN);
        zoe_fiber_switch(fibers[i]);
        if (i == 0) {
            ZOE_BEGIN("plan route");
            crunch_numbers(1);
        } else {
            ZOE_BEGIN("idle script");
        }
    }
    zoe_fiber_switch(ZOE_NO_FIBER);
}

static void wait_for_lock(void) {
    sem_wait(&lock_held);
    zoe_lock_waiting(lock);
    pthread_mutex_lock(&mutex);
    zoe_lock_acquired(lock, 1, ZOE_LOCK_WAITED);
    zoe_lock_released(lock, 1);
    pthread_mutex_unlock(&mutex);
}

/* The slow frame's thumbnail is white, and the others are black. */
static void record_thumbnail(int frame) {
    static unsigned char pixels[THUMBNAIL_SIZE * THUMBNAIL_SIZE * 4];
    memset(pixels, frame == SLOW_FRAME ? 255 : 0, sizeof pixels);
    if (frame % 10 == 0) {
        zoe_thumbnail(&(zoe_thumbnail_desc){pixels, THUMBNAIL_SIZE, THUMBNAIL_SIZE});
    }
}

int main(void) {
    pthread_t worker;
    zoe_pool pool = zoe_pool_create("arena", ZOE_STRLEN);
    lock = zoe_lock_create("world", ZOE_STRLEN);
    ZOE_THREAD_NAME("main");
    if (sem_init(&job_queued, 0, 0) || sem_init(&lock_held, 0, 0) ||
        sem_init(&job_finished, 0, 0) || pthread_create(&worker, nullptr, run_worker, nullptr)) {
        return 1;
    }
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        start_fibers();
        ZOE_BEGIN("dispatch");
        zoe_allocated(pool, &pool, 1024);
        zoe_freed(pool, &pool);
        zoe_job_queued(JOB_ID);
        crunch_numbers(0.5);
        ZOE_END();
        sem_post(&job_queued);
        if (frame == SLOW_FRAME) {
            wait_for_lock();
        }
        ZOE_BEGIN_WAIT("wait for skinning", ZOE_WAIT_WORK);
        sem_wait(&job_finished);
        zoe_job_awaited(JOB_ID);
        ZOE_END();
        record_thumbnail(frame);
        ZOE_FRAME();
    }
    return pthread_join(worker, nullptr);
}
