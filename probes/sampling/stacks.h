/* Turns snapshots into STACK definitions, so that a capture has names and needs no binary. */
#ifndef ZOE_SAMPLING_STACKS_H
#define ZOE_SAMPLING_STACKS_H

#include "core/base/map.h"
#include "probes/sampling/snapshots.h"
#include "stacks/symbols/modules.h"

#define ZOE_MAX_SAMPLED_CALLS 256

/* A zeroed one is ready. One thread at a time may use it. */
typedef struct zoe_stacks {
    zoe_modules modules;
    zoe_map locations; /* a linked list for each bucket of addresses */
    size_t location_count;
    zoe_map functions;  /* a function's address to its LOCATION */
    zoe_map nodes;      /* a caller's STACK and a LOCATION to a STACK; never freed */
    uint32_t truncated; /* the STACK at the root of those whose outer calls are unknown */
    const struct zoe_code_location
        *path[ZOE_MAX_SAMPLED_CALLS]; /* kept off a signal handler's stack */
} zoe_stacks;

/* Updates the modules after libraries were loaded or unloaded. */
void zoe_stacks_update(zoe_stacks *stacks);
uint32_t zoe_stacks_define(zoe_stacks *stacks, const zoe_snapshot *snapshot);
/* The same for a signal handler: 0 unless every frame is cached. */
uint32_t zoe_stacks_find(zoe_stacks *stacks, const zoe_snapshot *snapshot);
/* Frees the modules and the cached locations. */
void zoe_stacks_release(zoe_stacks *stacks);

#endif
