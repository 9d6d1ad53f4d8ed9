/* The call tree, with a heading for each group of threads and each GPU queue. */
#include <string.h>

#include "tool/report/sections.h"

constexpr size_t DEFAULT_GROUPS = 6;
constexpr size_t DEFAULT_FIRST_GROUP_ROWS = 16;
constexpr size_t DEFAULT_ROWS = 8;
/* Deeper zones are indented no further, and show their depth instead. */
constexpr int MAX_INDENT_DEPTH = 12;

typedef struct tree_printer {
    const zoe_report *report;
    const zoe_tree_node *nodes;
    zoe_printer *printer;
    bool *is_visible; /* by node */
    bool has_allocations;
    size_t omitted_count;
} tree_printer;

static uint64_t get_weight(const tree_printer *self, uint32_t node) {
    const zoe_report_options *options = &self->report->options;
    const zoe_totals *totals = &self->nodes[node].totals;
    return options->sorted && options->order == ZOE_BY_BYTES ? totals->allocated_bytes
                                                             : (uint64_t)totals->total_ns;
}

typedef struct weighted_node {
    uint64_t weight;
    uint32_t id;
} weighted_node;

static int compare_weights(const void *left, const void *right) {
    const weighted_node *a = left;
    const weighted_node *b = right;
    int order = ZOE_COMPARE(b->weight, a->weight);
    return order ? order : ZOE_COMPARE(a->id, b->id);
}

static uint32_t get_next_within_depth(const tree_printer *self, uint32_t node) {
    return zoe_tree_get_next(&self->report->profile, node,
                             self->nodes[node].depth != self->report->options.depth);
}

/* Marks the heaviest nodes of a tree, and the paths to them. */
static void select_nodes(tree_printer *self, uint32_t root, size_t default_limit) {
    ZOE_ARRAY(weighted_node) candidates = {0};
    for (uint32_t id = self->nodes[root].first_child; id; id = get_next_within_depth(self, id)) {
        self->printer->failed |=
            !zoe_array_push(&candidates, (weighted_node){get_weight(self, id), id});
    }
    zoe_array_sort(&candidates, compare_weights);
    size_t limit = zoe_get_row_limit(self->report, candidates.count, default_limit);
    size_t marked_count = 0;
    for (size_t i = 0; i < candidates.count && marked_count < limit; i++) {
        for (uint32_t id = candidates.items[i].id; id != root && !self->is_visible[id];
             id = self->nodes[id].parent) {
            self->is_visible[id] = true;
            marked_count++;
        }
    }
    self->omitted_count += candidates.count - marked_count;
    zoe_array_free(&candidates);
}

static void add_allocations(const tree_printer *self, zoe_table *table, const zoe_totals *totals,
                            const zoe_totals *root) {
    if (self->has_allocations) {
        double bytes = (double)totals->allocated_bytes;
        zoe_table_add_bytes(table, bytes);
        zoe_table_add_ratio(table, bytes, (double)root->allocated_bytes);
        zoe_table_add_text(
            table, totals->count ? zoe_format_bytes(bytes / (double)totals->count).text : "");
    }
}

static void add_node(const tree_printer *self, zoe_table *table, const zoe_track_group *group,
                     const zoe_tree_node *node) {
    const zoe_totals *totals = &node->totals;
    const zoe_totals *root = &self->nodes[group->node].totals;
    uint64_t frames = self->report->frames.count;
    bool deep = node->depth > MAX_INDENT_DEPTH;
    zoe_table_add_cell(table, zoe_get_kind_style(group->kind), "%*s%s%s%s%s",
                       2 * (ZOE_MIN(node->depth, MAX_INDENT_DEPTH) - 1), "",
                       deep ? zoe_format_count(node->depth).text : "", deep ? ": " : "", node->name,
                       totals->open ? " (unfinished)" : "");
    zoe_table_add_count(table, totals->count);
    zoe_table_add_time(table, (double)totals->total_ns);
    zoe_table_add_ratio(table, (double)totals->total_ns, (double)root->total_ns);
    /* A thread may run slices of a fiber's calls, and finish none. */
    uint64_t calls = totals->count + totals->open;
    zoe_table_add_text(
        table, calls ? zoe_format_duration((double)totals->total_ns / (double)calls).text : "");
    zoe_table_add_time(table, (double)totals->self_ns);
    zoe_table_add_text(
        table, frames ? zoe_format_duration((double)totals->total_ns / (double)frames).text : "");
    add_allocations(self, table, totals, root);
    zoe_table_end_row(table);
}

static void add_heading(const tree_printer *self, zoe_table *table, const zoe_track_group *group) {
    const zoe_scope *scope = &self->report->scope;
    const zoe_process *process = &zoe_scope_get_stream(scope, group->stream)->process;
    double measured_ns = (double)self->nodes[group->node].totals.total_ns;
    const char *name = *group->name && strcmp(group->name, "*") != 0 ? group->name
                       : group->kind == ZOE_KIND_GPU                 ? "queue"
                                                                     : "unnamed";
    char threads[64] = "";
    char owner[ZOE_METADATA_SIZE + 32] = "";
    if (group->threads > 1) {
        snprintf(threads, sizeof threads, " (%s threads)", zoe_format_count(group->threads).text);
    }
    if (group->stream != scope->stream) {
        snprintf(owner, sizeof owner, " in %s (pid %u)", process->program, process->pid);
    }
    zoe_table_add_title(table, "%s%s%s%s: %s measured, %s of %s",
                        group->kind == ZOE_KIND_GPU ? "GPU " : "", name, threads, owner,
                        zoe_format_duration(measured_ns).text,
                        zoe_format_ratio(measured_ns, (double)group->wall_ns).text,
                        zoe_format_duration((double)group->wall_ns).text);
}

/* The minimum weight of a printed group. The thread that marks frames is always printed. */
static uint64_t get_min_group_weight(tree_printer *self) {
    const zoe_profile *profile = &self->report->profile;
    ZOE_ARRAY(weighted_node) roots = {0};
    for (size_t i = 0; i < profile->groups.count; i++) {
        uint32_t root = profile->groups.items[i].node;
        self->printer->failed |=
            self->nodes[root].first_child &&
            !zoe_array_push(&roots, (weighted_node){get_weight(self, root), root});
    }
    uint64_t min_weight = 0;
    size_t limit = zoe_get_row_limit(self->report, roots.count, DEFAULT_GROUPS);
    if (limit < roots.count) {
        zoe_array_sort(&roots, compare_weights);
        min_weight = roots.items[limit].weight + 1;
    }
    zoe_array_free(&roots);
    return min_weight;
}

void zoe_print_tree(const zoe_report *report, zoe_printer *printer) {
    static const zoe_column columns[] = {{"", true},
                                         {"calls", false, 1},
                                         {"time"},
                                         {"share"},
                                         {"mean", false, 2},
                                         {"self", false, 5},
                                         {"per frame", false, 4},
                                         {"allocated", false, 3},
                                         {"share", false, 6},
                                         {"mean", false, 7}};
    const zoe_profile *profile = &report->profile;
    tree_printer self = {report, profile->nodes.items, printer,
                         calloc(profile->nodes.count, sizeof(bool))};
    if (!self.is_visible) {
        printer->failed = true;
        return;
    }
    for (size_t i = 0; i < profile->rows.count; i++) {
        self.has_allocations |= profile->rows.items[i].totals.allocations != 0;
    }
    zoe_table table = {columns, ZOE_COUNT_OF(columns), 2 * ZOE_SECTION_INDENT};
    uint64_t min_weight = get_min_group_weight(&self);
    for (size_t i = 0; i < profile->groups.count; i++) {
        const zoe_track_group *group = &profile->groups.items[i];
        uint32_t first = self.nodes[group->node].first_child;
        if (!first || (i && get_weight(&self, group->node) < min_weight)) {
            for (uint32_t id = first; id; id = get_next_within_depth(&self, id)) {
                self.omitted_count++;
            }
            continue;
        }
        select_nodes(&self, group->node,
                     table.cells.count ? DEFAULT_ROWS : DEFAULT_FIRST_GROUP_ROWS);
        add_heading(&self, &table, group);
        for (uint32_t id = first; id; id = zoe_tree_get_next(profile, id, self.is_visible[id])) {
            if (self.is_visible[id]) {
                add_node(&self, &table, group, &self.nodes[id]);
            }
        }
    }
    if (table.cells.count) {
        zoe_printer_write_heading(printer, "Call tree");
        if (profile->is_tree_truncated) {
            zoe_printer_printf(printer, ZOE_STYLE_FAINT,
                               "  truncated to %d levels and about %s rows", ZOE_TREE_DEPTH,
                               zoe_format_count(ZOE_TREE_NODES).text);
        }
        zoe_printer_end_line(printer);
    }
    zoe_table_print(&table, printer);
    zoe_print_omitted_count(printer, self.omitted_count, "row");
    free(self.is_visible);
}
