#include "tool/analysis/stacks/functions.h"

#include <string.h>

#include "core/statistics/histogram.h"
#include "tool/analysis/scan/keyed_array.h"

static void add_node(zoe_sampled_functions *functions, zoe_function_row *row,
                     const zoe_flame_node *nodes, const zoe_flame_node *node) {
    const zoe_flame_node *ancestor = &nodes[node->parent];
    const char *caller = ancestor->kind == ZOE_FLAME_FUNCTION ? ancestor->name : "";
    bool is_recursive = false;
    for (; ancestor->kind == ZOE_FLAME_FUNCTION; ancestor = &nodes[ancestor->parent]) {
        is_recursive |= ancestor->first_equivalent == node->first_equivalent;
    }
    row->self_ns = zoe_add_saturating(row->self_ns, node->self_ns);
    row->total_ns = zoe_add_saturating(row->total_ns, is_recursive ? 0 : node->total_ns);
    if (node->self_ns > row->max_self_ns) {
        row->max_self_ns = node->self_ns;
        row->caller = caller;
        row->zone = ancestor->kind == ZOE_FLAME_ZONE ? ancestor->name : "";
    }
    if (ancestor->kind != ZOE_FLAME_ZONE) {
        functions->outside_zones_ns =
            zoe_add_saturating(functions->outside_zones_ns, node->self_ns);
    }
}

static int compare_rows(const void *left, const void *right) {
    const zoe_function_row *a = left;
    const zoe_function_row *b = right;
    return a->self_ns != b->self_ns     ? ZOE_COMPARE(b->self_ns, a->self_ns)
           : a->total_ns != b->total_ns ? ZOE_COMPARE(b->total_ns, a->total_ns)
                                        : strcmp(a->name, b->name);
}

bool zoe_analyze_functions(const zoe_scope *scope, zoe_sampled_functions *functions) {
    *functions = (zoe_sampled_functions){0};
    zoe_flame flame;
    zoe_map rows = {0}; /* a function's first node to its row + 1 */
    bool ok = zoe_analyze_flame(scope, &flame);
    for (uint32_t i = 1; ok && i < flame.nodes.count; i++) {
        const zoe_flame_node *node = &flame.nodes.items[i];
        if (node->kind != ZOE_FLAME_FUNCTION) {
            continue;
        }
        zoe_function_row *row =
            zoe_array_find_or_add(&functions->rows, &rows, node->first_equivalent,
                                  (zoe_function_row){node->name, node->module, node->file,
                                                     node->line, .caller = "", .zone = ""});
        ok = row != nullptr;
        if (ok) {
            add_node(functions, row, flame.nodes.items, node);
        }
    }
    if (ok) {
        functions->samples = flame.samples;
        functions->cpu_ns = flame.nodes.items[0].total_ns;
        zoe_array_sort(&functions->rows, compare_rows);
    }
    zoe_map_free(&rows);
    zoe_flame_free(&flame);
    return ok;
}

void zoe_sampled_functions_free(zoe_sampled_functions *functions) {
    zoe_array_free(&functions->rows);
}
