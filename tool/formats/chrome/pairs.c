/* Matches begins with ends, which may be unordered and unbalanced. A named end closes the innermost
 * zone of that name, and an unnamed end the innermost zone. An async operation has its own row
 * while it is active, with the same rules. */

#include "tool/formats/chrome/trace.h"

/* How many levels an end searches for its begin. It bounds the cost of many unmatched ends. */
static constexpr size_t MAX_SEARCH_DEPTH = 256;

typedef struct boundary {
    int64_t time_ns;
    uint64_t name; /* its key, or 0 if it has none */
    uint32_t site;
    uint32_t order; /* among the begins at `time_ns` */
    size_t depth;
    zoe_buffer args; /* alternating keys and values */
} boundary;

typedef struct matcher {
    zoe_trace *trace;
    const zoe_trace_thread *thread;
    ZOE_ARRAY(boundary) stack;
    int64_t begin_ns; /* of the latest begin */
    uint32_t next_order;
    int64_t unmatched_end_ns; /* of the latest end that had no begin */
    uint64_t unmatched_end_name;
} matcher;

typedef struct matcher_set {
    zoe_trace *trace;
    ZOE_ARRAY(matcher) by_thread;
    zoe_map row_by_operation; /* to a zoe_trace_thread */
} matcher_set;

void zoe_trace_defer_boundary(zoe_trace *trace, const zoe_trace_thread *thread,
                              const zoe_event *event, uint32_t site, uint64_t operation,
                              int64_t time_ns) {
    uint64_t name = event->name.size ? zoe_make_text_key(event->name) : 0;
    zoe_put_bytes(&trace->entry, (zoe_slice){(const uint8_t *)&name, sizeof name});
    zoe_put_varints(&trace->entry, (uint64_t[]){thread->index, site, operation}, 3);
    for (size_t i = 0; i < event->arg_count; i++) {
        zoe_put_text(&trace->entry, event->args[i].key);
        zoe_put_text(&trace->entry, event->args[i].value);
    }
    zoe_trace_defer_entry(trace, &trace->pairs, (zoe_sort_key){time_ns});
}

static bool read_next_arg(zoe_cursor *args, zoe_event_arg *arg) {
    if (zoe_cursor_get_remaining(args) == 0 || args->failed) {
        return false;
    }
    arg->key = zoe_get_text(args);
    arg->value = zoe_get_text(args);
    return true;
}

static bool has_key(zoe_slice args, zoe_slice key) {
    zoe_cursor cursor = zoe_cursor_from_slice(args);
    for (zoe_event_arg arg; read_next_arg(&cursor, &arg);) {
        if (arg.key.size == key.size && memcmp(arg.key.data, key.data, key.size) == 0) {
            return true;
        }
    }
    return false;
}

/* An argument of the end overrides the begin's with the same key. */
static zoe_slice merge_args(zoe_buffer *text, zoe_slice begin_args, zoe_slice end_args) {
    text->count = 0;
    zoe_event_arg arg;
    for (zoe_cursor args = zoe_cursor_from_slice(begin_args); read_next_arg(&args, &arg);) {
        if (!has_key(end_args, arg.key)) {
            zoe_trace_put_arg(text, arg);
        }
    }
    for (zoe_cursor args = zoe_cursor_from_slice(end_args); read_next_arg(&args, &arg);) {
        zoe_trace_put_arg(text, arg);
    }
    return zoe_buffer_to_slice(text);
}

static void close_zone(matcher *match, size_t depth, int64_t end_ns, zoe_slice args) {
    boundary *begin = &match->stack.items[depth];
    zoe_zone_attributes attributes = {
        .text = merge_args(&match->trace->text, zoe_buffer_to_slice(&begin->args), args),
        .order = begin->order,
        .has_position = !match->thread->has_complete_events,
        .depth = (uint32_t)begin->depth};
    zoe_trace_add_zone(match->trace, match->thread, begin->site, begin->time_ns, end_ns,
                       &attributes);
    zoe_import_check_memory(match->trace->import, !begin->args.failed);
    zoe_array_free(&begin->args);
    zoe_array_remove(&match->stack, depth, 1);
}

static void process_begin(matcher *match, boundary begin, zoe_slice args) {
    zoe_import *import = match->trace->import;
    if (match->stack.count == ZOE_MAX_DEPTH) {
        zoe_import_reject_depth(import);
        return;
    }
    begin.order = begin.time_ns == match->begin_ns ? match->next_order : 0;
    begin.depth = match->stack.count;
    match->begin_ns = begin.time_ns;
    match->next_order = begin.order + 1;
    if (!zoe_import_check_memory(import, zoe_array_push(&match->stack, begin))) {
        return;
    }
    if (args.size > 0) {
        zoe_put_bytes(&match->stack.items[begin.depth].args, args);
    }
    /* Sorting by time alone can put the end of a zero-length zone before its begin. */
    if (begin.name && begin.name == match->unmatched_end_name &&
        begin.time_ns == match->unmatched_end_ns) {
        close_zone(match, begin.depth, begin.time_ns, zoe_slice_from_text(nullptr, 0));
        match->unmatched_end_name = 0;
        import->skipped[ZOE_SKIP_UNMATCHED_END]--;
    }
}

static void process_end(matcher *match, boundary end, zoe_slice args) {
    size_t min_depth = match->stack.count - ZOE_MIN(match->stack.count, MAX_SEARCH_DEPTH);
    for (size_t depth = match->stack.count; depth-- > min_depth;) {
        if (end.name == 0 || match->stack.items[depth].name == end.name) {
            close_zone(match, depth, end.time_ns, args);
            return;
        }
    }
    match->unmatched_end_ns = end.time_ns;
    match->unmatched_end_name = end.name;
    match->trace->import->skipped[ZOE_SKIP_UNMATCHED_END]++;
}

/* The result is valid until the next call; nullptr if allocation fails. */
static matcher *get_or_add_matcher(matcher_set *matchers, const zoe_trace_thread *thread) {
    while (matchers->by_thread.count <= thread->index) {
        matcher added = {matchers->trace,
                         matchers->trace->threads.items[matchers->by_thread.count]};
        if (!zoe_array_push(&matchers->by_thread, added)) {
            zoe_import_check(matchers->trace->import, ZOE_OS_ERROR_NO_MEMORY);
            return nullptr;
        }
    }
    return &matchers->by_thread.items[thread->index];
}

/* The row of `operation`; a begin allocates one if needed. Returns nullptr if there is none. */
static zoe_trace_thread *acquire_async_row(matcher_set *matchers, zoe_trace_process *process,
                                           uint64_t operation, bool is_begin) {
    zoe_trace *trace = matchers->trace;
    zoe_trace_thread *row = zoe_map_get_pointer(&matchers->row_by_operation, operation);
    if (row) {
        return row;
    }
    if (is_begin && process->free_async_rows.count > 0) {
        row =
            trace->threads.items[process->free_async_rows.items[--process->free_async_rows.count]];
    } else if (is_begin && process->async_row_count < ZOE_IMPORT_MAX_OPERATIONS) {
        row = zoe_trace_add_async_row(trace, process);
    } else {
        trace->import->skipped[is_begin ? ZOE_SKIP_ASYNC : ZOE_SKIP_UNMATCHED_END]++;
    }
    if (row && !zoe_map_put_pointer(&matchers->row_by_operation, operation, row)) {
        zoe_import_check(trace->import, ZOE_OS_ERROR_NO_MEMORY);
    }
    return row;
}

static void release_async_row(matcher_set *matchers, const zoe_trace_thread *row,
                              uint64_t operation) {
    zoe_map_remove(&matchers->row_by_operation, operation);
    zoe_import_check_memory(matchers->trace->import,
                            zoe_array_push(&row->process->free_async_rows, row->index));
}

/* An operation with a global id may continue in another process. */
static uint32_t copy_site(uint32_t site, const zoe_trace_process *source,
                          zoe_trace_process *target) {
    const zoe_interner_entry *name =
        source == target ? nullptr : zoe_interner_get(&source->stream->definitions, site);
    return name ? zoe_builder_define(target->stream, ZOE_DEFINITION_SITE,
                                     zoe_slice_from_text(name->text, name->length), 0, 0, 0)
                : site;
}

static void process_boundary(matcher_set *matchers, int64_t time_ns, zoe_slice bytes) {
    zoe_cursor record = zoe_cursor_from_slice(bytes);
    boundary current = {time_ns};
    memcpy(&current.name, record.position, sizeof current.name);
    record.position += sizeof current.name;
    const zoe_trace_thread *source_thread = matchers->trace->threads.items[zoe_get_varint(&record)];
    current.site = zoe_get_u32(&record);
    uint64_t operation = zoe_get_varint(&record);
    zoe_slice args = {record.position, zoe_cursor_get_remaining(&record)};
    const zoe_trace_thread *thread =
        operation ? acquire_async_row(matchers, source_thread->process, operation, current.site)
                  : source_thread;
    matcher *match = thread ? get_or_add_matcher(matchers, thread) : nullptr;
    if (!match) {
        return;
    }
    if (current.site) {
        current.site = copy_site(current.site, source_thread->process, thread->process);
        process_begin(match, current, args);
    } else {
        process_end(match, current, args);
    }
    if (operation && match->stack.count == 0) {
        release_async_row(matchers, thread, operation);
    }
}

void zoe_trace_match_pairs(zoe_trace *trace) {
    matcher_set matchers = {trace};
    zoe_sort_key key;
    for (zoe_slice bytes;
         !trace->import->error[0] && zoe_sorter_read_next(&trace->pairs, &key, &bytes);) {
        process_boundary(&matchers, key.time_ns, bytes);
    }
    for (size_t i = 0; i < matchers.by_thread.count; i++) {
        matcher *match = &matchers.by_thread.items[i];
        while (match->stack.count > 0) {
            close_zone(match, match->stack.count - 1, ZOE_BUILDER_NO_END,
                       zoe_slice_from_text(nullptr, 0));
        }
        zoe_array_free(&match->stack);
    }
    zoe_array_free(&matchers.by_thread);
    zoe_map_free(&matchers.row_by_operation);
    zoe_import_check(trace->import, trace->pairs.error);
    zoe_sorter_free(&trace->pairs);
}
