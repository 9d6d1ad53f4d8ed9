#include "core/file/threads.h"

#include <string.h>

#include "core/format/definitions.h"
#include "core/frames/table.h"
#include "core/os/assert.h"

enum {
    THREAD_HAS_ENDED = 1,
    THREAD_HAS_ZONES = 2
};

static size_t find_insertion_index(const zoe_thread_table *table, uint32_t thread) {
    size_t index = 0;
    ZOE_BISECT(index, table->count, table->items[index].thread < thread);
    return index;
}

const zoe_capture_thread *zoe_threads_find(const zoe_thread_table *table, uint32_t thread) {
    size_t index = find_insertion_index(table, thread);
    bool found = index < table->count && table->items[index].thread == thread;
    return found ? &table->items[index] : nullptr;
}

static bool update_thread(zoe_thread_table *table, const zoe_capture_thread *update) {
    size_t index = find_insertion_index(table, update->thread);
    if (index == table->count || table->items[index].thread != update->thread) {
        if (!zoe_array_reserve(table, table->count + 1)) {
            return false;
        }
        memmove(table->items + index + 1, table->items + index,
                (table->count++ - index) * sizeof *table->items);
        table->items[index] =
            (zoe_capture_thread){.thread = update->thread, .start_ns = update->start_ns};
    }
    zoe_capture_thread *thread = &table->items[index];
    thread->os_thread = update->os_thread;
    thread->name = update->name ? update->name : thread->name;
    thread->ended = update->ended;
    thread->has_zones |= update->has_zones;
    thread->start_ns = ZOE_MIN(thread->start_ns, update->start_ns);
    thread->end_ns = ZOE_MAX(thread->end_ns, update->end_ns);
    if (!zoe_array_resize(&thread->open, update->open.count)) {
        return false;
    }
    for (size_t i = 0; i < update->open.count; i++) {
        thread->open.items[i] = update->open.items[i];
    }
    return true;
}

bool zoe_threads_add_runs(zoe_thread_table *table, const zoe_directory *directory) {
    bool ok = true;
    for (size_t i = 0; i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        zoe_capture_thread update = {
            .thread = run->thread,
            .os_thread = run->os_thread,
            .name = run->name,
            .ended = run->flags & ZOE_RUN_THREAD_ENDED,
            .has_zones = run->zone_events > 0 || run->after_count > 0,
            .start_ns = run->start_ns,
            .end_ns = run->end_ns,
            .open.items = run->after_count ? directory->open.items + run->after_first : nullptr,
            .open.count = run->after_count,
        };
        ok &= update_thread(table, &update);
    }
    return ok;
}

bool zoe_threads_merge(zoe_thread_table *table, const zoe_thread_table *update) {
    bool ok = true;
    for (size_t i = 0; i < update->count; i++) {
        ok &= update_thread(table, &update->items[i]);
    }
    return ok;
}

void zoe_threads_retain_open(zoe_thread_table *table) {
    size_t retained_count = 0;
    for (size_t i = 0; i < table->count; i++) {
        if (table->items[i].open.count > 0 && !table->items[i].ended) {
            table->items[retained_count++] = table->items[i];
        } else {
            zoe_array_free(&table->items[i].open);
        }
    }
    table->count = retained_count;
}

void zoe_threads_free(zoe_thread_table *table) {
    for (size_t i = 0; i < table->count; i++) {
        zoe_array_free(&table->items[i].open);
    }
    zoe_array_free(table);
}

void zoe_threads_write(const zoe_thread_table *table, zoe_buffer *out) {
    zoe_put_varint(out, table->count);
    int64_t time_ns = 0;
    for (size_t i = 0; i < table->count; i++) {
        const zoe_capture_thread *thread = &table->items[i];
        zoe_put_varint(out, thread->thread);
        zoe_put_varint(out, thread->os_thread);
        zoe_put_varint(out, thread->name);
        zoe_put_varint(out, (thread->ended ? THREAD_HAS_ENDED : 0u) |
                                (thread->has_zones ? THREAD_HAS_ZONES : 0u));
        zoe_put_time_delta(out, &time_ns, thread->start_ns);
        zoe_put_time_delta(out, &time_ns, thread->end_ns);
        zoe_put_varint(out, thread->open.count);
        for (size_t depth = 0; depth < thread->open.count; depth++) {
            const zoe_open_zone *zone = &thread->open.items[depth];
            zoe_put_varint(out, zone->site);
            zoe_put_time_delta(out, &time_ns, zone->start_ns);
            zoe_put_varint(out, (uint64_t)zone->children_ns);
        }
    }
}

static void read_thread(zoe_capture_thread *thread, zoe_cursor *cursor, int64_t *time_ns) {
    thread->thread = zoe_get_u32(cursor);
    thread->os_thread = zoe_get_u32(cursor);
    thread->name = zoe_get_u32(cursor);
    uint64_t flags = zoe_get_varint(cursor);
    thread->ended = flags & THREAD_HAS_ENDED;
    thread->has_zones = flags & THREAD_HAS_ZONES;
    thread->start_ns = zoe_get_time_delta(cursor, time_ns);
    thread->end_ns = zoe_get_time_delta(cursor, time_ns);
    for (uint64_t remaining = zoe_get_bounded(cursor, ZOE_MAX_DEPTH); remaining && !cursor->failed;
         remaining--) {
        zoe_open_zone zone = {.site = zoe_get_definition_id(cursor)};
        zone.start_ns = zoe_get_time_delta(cursor, time_ns);
        zone.children_ns = zoe_get_time(cursor);
        cursor->failed |= zone.start_ns > thread->end_ns || !zoe_array_push(&thread->open, zone);
    }
    cursor->failed |= thread->end_ns < thread->start_ns;
}

void zoe_threads_read(zoe_thread_table *table, zoe_cursor *cursor) {
    ZOE_ASSERT(table->count == 0);
    int64_t time_ns = 0;
    for (uint64_t remaining = zoe_get_varint(cursor); remaining && !cursor->failed; remaining--) {
        if (!zoe_array_push(table, (zoe_capture_thread){0})) {
            cursor->failed = true;
            return;
        }
        zoe_capture_thread *thread = &table->items[table->count - 1];
        read_thread(thread, cursor, &time_ns);
        cursor->failed |= table->count > 1 && thread[-1].thread >= thread->thread;
    }
}
