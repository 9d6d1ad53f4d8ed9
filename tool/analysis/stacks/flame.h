/* Samples merged into one tree, as a flame graph shows it: threads, then the innermost zone if
 * there was one, then functions from the outermost in. The rules at the top of
 * tool/analysis/scan/scope.h apply. */
#ifndef ZOE_TOOL_ANALYSIS_STACKS_FLAME_H
#define ZOE_TOOL_ANALYSIS_STACKS_FLAME_H

#include "tool/analysis/stacks/samples.h"

/* No node lies deeper than this. */
#define ZOE_FLAME_DEPTH (ZOE_MAX_STACK_DEPTH + 3)

typedef enum zoe_flame_kind {
    ZOE_FLAME_ROOT,
    ZOE_FLAME_PROCESS, /* only when several have samples */
    ZOE_FLAME_THREAD,  /* all those of one name */
    ZOE_FLAME_ZONE,
    ZOE_FLAME_FUNCTION,
} zoe_flame_kind;

typedef struct zoe_flame_node {
    zoe_flame_kind kind;
    uint32_t parent;
    uint32_t depth;
    const char *name;
    const char *module; /* these three are a function's or a zone's, and otherwise empty */
    const char *file;
    uint32_t line;
    uint32_t first_equivalent; /* the first node with the same kind, name, module and line */
    uint64_t count;            /* the samples, or calls, that make up `self_ns` */
    int64_t total_ns;
    int64_t self_ns;
} zoe_flame_node;

/* Node 0 is the root, and each node comes after its parent. */
typedef struct zoe_flame {
    ZOE_ARRAY(zoe_flame_node) nodes;
    uint64_t samples;
    ZOE_ARRAY(char *) owned_names; /* those that the capture does not hold */
} zoe_flame;

[[nodiscard]] bool zoe_analyze_flame(const zoe_scope *scope, zoe_flame *flame);
/* The call tree of CPU zones in the same form, with no samples. */
bool zoe_build_flame_from_zones(const zoe_scope *scope, zoe_flame *flame);
void zoe_flame_free(zoe_flame *flame);

#endif
