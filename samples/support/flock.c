#include "flock.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include <zoe/zoe.h>

#include "options.h"

constexpr float STEP_SECONDS = 1.0f / 60;
constexpr float CRUISING_SPEED = 0.24f;
constexpr float SIGHT_SQUARED = 0.006f;

static struct {
    flock_bird birds[2][FLOCK_BIRDS]; /* a step reads one and writes the other */
    uint64_t step;
    bool stopping;
    pthread_t workers[FLOCK_WORKERS];
    int indices[FLOCK_WORKERS];
    pthread_barrier_t start_barrier;
    pthread_barrier_t end_barrier;
} flock;

static float generate_signed_random(uint32_t *seed) {
    *seed = *seed * 1664525u + 1013904223u;
    return (float)(*seed >> 8) / (1 << 23) - 1;
}

/* A bird keeps its distance, matches its neighbours, and drifts towards a wandering goal. */
static flock_bird steer_bird(const flock_bird *birds, flock_bird bird, float seconds) {
    float acceleration_x = 0.3f * (0.1f + 0.4f * sinf(0.31f * seconds) - bird.x);
    float acceleration_y = 0.5f * (0.38f + 0.25f * sinf(0.53f * seconds) - bird.y);
    for (const flock_bird *other = birds; other < birds + FLOCK_BIRDS; other++) {
        float dx = bird.x - other->x;
        float dy = bird.y - other->y;
        float distance_squared = dx * dx + dy * dy;
        if (distance_squared < SIGHT_SQUARED) {
            float crowding = 0.0004f / (distance_squared + 0.00005f);
            acceleration_x += crowding * dx + 0.03f * (other->velocity_x - bird.velocity_x);
            acceleration_y += crowding * dy + 0.03f * (other->velocity_y - bird.velocity_y);
        }
    }
    bird.velocity_x += acceleration_x * STEP_SECONDS;
    bird.velocity_y += acceleration_y * STEP_SECONDS;
    float speed_factor =
        0.95f + 0.05f * CRUISING_SPEED / (hypotf(bird.velocity_x, bird.velocity_y) + 0.001f);
    bird.velocity_x *= speed_factor;
    bird.velocity_y *= speed_factor;
    bird.x += bird.velocity_x * STEP_SECONDS;
    bird.y += bird.velocity_y * STEP_SECONDS;
    return bird;
}

static void *run_worker(void *index_pointer) {
    int index = *(int *)index_pointer;
    char name[32];
    snprintf(name, sizeof name, "worker %d", index + 1);
    ZOE_THREAD_NAME(name);
    for (;;) {
        pthread_barrier_wait(&flock.start_barrier);
        if (flock.stopping) {
            return nullptr;
        }
        ZOE_BEGIN("steer birds");
        const flock_bird *current_birds = flock.birds[flock.step % 2];
        flock_bird *next_birds = flock.birds[(flock.step + 1) % 2];
        for (int i = index; i < FLOCK_BIRDS; i += FLOCK_WORKERS) {
            next_birds[i] =
                steer_bird(current_birds, current_birds[i], (float)flock.step * STEP_SECONDS);
        }
        ZOE_END();
        pthread_barrier_wait(&flock.end_barrier);
    }
}

/* The deliberate hitch: a real game would stream this in the background. */
static void load_terrain(uint32_t tile) {
    ZOE_ZONE("load terrain");
    ZOE_TEXT("tile %u", tile);
    float peak = 0;
    float height = 0;
    uint32_t seed = tile;
    for (int i = 0; i < 12 * 1000 * 1000; i++) {
        height = 0.999f * height + generate_signed_random(&seed);
        peak = fmaxf(peak, height);
    }
    ZOE_MESSAGE("loaded tile %u, whose peak is %.0f m high", tile, (double)peak);
}

void flock_start(void) {
    uint32_t seed = 1;
    for (flock_bird *bird = flock.birds[0]; bird < flock.birds[0] + FLOCK_BIRDS; bird++) {
        bird->x = 0.7f * generate_signed_random(&seed);
        bird->y = 0.4f + 0.25f * generate_signed_random(&seed);
        bird->velocity_x = 0.2f * generate_signed_random(&seed);
        bird->velocity_y = 0.1f * generate_signed_random(&seed);
    }
    pthread_barrier_init(&flock.start_barrier, nullptr, FLOCK_WORKERS + 1);
    pthread_barrier_init(&flock.end_barrier, nullptr, FLOCK_WORKERS + 1);
    for (int i = 0; i < FLOCK_WORKERS; i++) {
        flock.indices[i] = i;
        if (pthread_create(&flock.workers[i], nullptr, run_worker, &flock.indices[i]) != 0) {
            sample_fail("Cannot start a worker thread.");
        }
    }
}

const flock_bird *flock_step(void) {
    ZOE_BEGIN_WAIT("wait for workers", ZOE_WAIT_WORK);
    pthread_barrier_wait(&flock.start_barrier);
    pthread_barrier_wait(&flock.end_barrier);
    ZOE_END();
    flock.step++;
    if (flock.step % FLOCK_HITCH_PERIOD == FLOCK_HITCH_PERIOD / 2) {
        load_terrain((uint32_t)(flock.step / FLOCK_HITCH_PERIOD));
    }

    const flock_bird *birds = flock.birds[flock.step % 2];
    int visible_count = 0;
    for (int i = 0; i < FLOCK_BIRDS; i++) {
        visible_count += fabsf(birds[i].x) < 1 && fabsf(birds[i].y) < 1;
    }
    ZOE_PLOT("birds in view", visible_count);
    return birds;
}

void flock_stop(void) {
    flock.stopping = true;
    pthread_barrier_wait(&flock.start_barrier);
    for (int i = 0; i < FLOCK_WORKERS; i++) {
        pthread_join(flock.workers[i], nullptr);
    }
}
