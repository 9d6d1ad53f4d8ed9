/* Folded stacks: a line for each path, "thread;zone;outer;inner NANOSECONDS". */
#include <inttypes.h>

#include "core/os/log.h"
#include "tool/formats/common/format.h"
#include "tool/text/escape.h"

bool zoe_export_flame(const zoe_export *job, zoe_flame *flame) {
    *flame = (zoe_flame){0};
    zoe_scope scope;
    char error[ZOE_CAPTURE_ERROR_SIZE];
    if (!zoe_resolve_selection(job->capture, &(zoe_selection){0}, &scope, error)) {
        zoe_log("%s", error);
        return false;
    }
    if (!(zoe_count_sampled_streams(&scope) ? zoe_analyze_flame
                                            : zoe_build_flame_from_zones)(&scope, flame)) {
        zoe_log("out of memory for the stacks of %s; extract a range with 'zoe trim'", job->path);
        return false;
    }
    if (flame->nodes.count == 1) {
        zoe_log("%s has no samples or zones; record it with --sample", job->path);
    }
    return flame->nodes.count > 1;
}

/* The format has no escape for its separator. */
static void put_name(zoe_buffer *line, const char *name) {
    size_t start = line->count;
    zoe_put_printable(line, zoe_slice_from_text(*name ? name : "?", SIZE_MAX), SIZE_MAX);
    for (size_t i = start; i < line->count; i++) {
        line->items[i] = line->items[i] == ';' ? ':' : line->items[i];
    }
}

static void put_path(zoe_buffer *line, const zoe_flame *flame, uint32_t node) {
    uint32_t path[ZOE_FLAME_DEPTH];
    size_t depth = 0;
    for (; node; node = flame->nodes.items[node].parent) {
        path[depth++] = node;
    }
    while (depth-- > 0) {
        put_name(line, flame->nodes.items[path[depth]].name);
        zoe_put_bytes(line, zoe_slice_from_text(depth ? ";" : " ", 1));
    }
}

bool zoe_export_folded(const zoe_export *job) {
    zoe_flame flame;
    zoe_buffer line = {0};
    bool ok = zoe_export_flame(job, &flame);
    for (uint32_t i = 1; ok && i < flame.nodes.count; i++) {
        if (flame.nodes.items[i].self_ns > 0) {
            zoe_buffer_clear(&line);
            put_path(&line, &flame, i);
            if (line.failed) {
                zoe_log("out of memory while writing a stack; free some memory and try again");
                ok = false;
                break;
            }
            fwrite(line.items, 1, line.count, job->out);
            fprintf(job->out, "%" PRId64 "\n", flame.nodes.items[i].self_ns);
        }
    }
    zoe_array_free(&line);
    zoe_flame_free(&flame);
    return ok;
}
