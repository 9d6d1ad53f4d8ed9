/* Synthetic captures of any size, and the viewer's metrics on them. */
#ifndef ZOE_BENCH_VIEWER_SHAPES_H
#define ZOE_BENCH_VIEWER_SHAPES_H

#include <stdint.h>

/* In each frame, each thread makes `calls` calls. A call is a chain of `depth` nested zones, with
 * three leaves in the innermost. One frame in a thousand has a spike. */
typedef struct shape {
    const char *name;
    uint64_t frames;
    int64_t frame_ns;
    uint32_t threads;
    uint64_t calls;
    uint32_t depth;
    uint32_t names;
    uint32_t spans; /* on the GPU, in each frame */
    bool texts;     /* on every leaf */
} shape;

/* Writes it, and takes it out of the system's cache. */
void write_shape(const shape *parameters, const char *path);

/* Each prints its rows. */
void measure_file(const char *name, const char *path);
void measure_live(void);

#endif
