/* The samples' game: a flock of birds, steered by worker threads. */
#ifndef SAMPLE_FLOCK_H
#define SAMPLE_FLOCK_H

#include <stdint.h>

#define FLOCK_BIRDS 768
#define FLOCK_WORKERS 3
#define FLOCK_HITCH_PERIOD 150

/* Positions run from -1 to 1 across the screen, with y up. Velocities are per second. */
typedef struct flock_bird {
    float x, y;
    float velocity_x, velocity_y;
} flock_bird;

void flock_start(void);
/* Advances a sixtieth of a second. Returns FLOCK_BIRDS birds, valid until the next step. One step
 * in FLOCK_HITCH_PERIOD also loads terrain, which causes a hitch. */
const flock_bird *flock_step(void);
void flock_stop(void);

#endif
