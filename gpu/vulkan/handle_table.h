/* Finds the state of an instance or a device from any of its dispatchable handles, with no lock.
 * The key is the handle's first word, in which the loader keeps its dispatch table. */
#ifndef ZOE_GPU_VULKAN_HANDLE_TABLE_H
#define ZOE_GPU_VULKAN_HANDLE_TABLE_H

#include "core/os/thread.h"

#include <stddef.h>

/* Entries are reused but never freed, so a reader needs no lock. */
typedef struct zoe_vk_handle_entry {
    _Atomic(void *) key;
    _Atomic(void *) value;
    struct zoe_vk_handle_entry *next;
} zoe_vk_handle_entry;

typedef struct zoe_vk_handle_table {
    _Atomic(zoe_vk_handle_entry *) first;
    zoe_mutex write_lock;
} zoe_vk_handle_table;

static inline zoe_vk_handle_entry *zoe_vk_handle_table_find_entry(zoe_vk_handle_table *table,
                                                                  const void *key) {
    zoe_vk_handle_entry *entry = atomic_load_explicit(&table->first, memory_order_acquire);
    while (entry && atomic_load_explicit(&entry->key, memory_order_acquire) != key) {
        entry = entry->next;
    }
    return entry;
}

/* NULL for a handle that is NULL or not listed. */
static inline void *zoe_vk_handle_table_get(zoe_vk_handle_table *table, const void *handle) {
    zoe_vk_handle_entry *entry =
        handle ? zoe_vk_handle_table_find_entry(table, *(void *const *)handle) : nullptr;
    return entry ? atomic_load_explicit(&entry->value, memory_order_relaxed) : nullptr;
}

/* The handle must not be listed. False when memory runs out. */
[[nodiscard]] bool zoe_vk_handle_table_add(zoe_vk_handle_table *table, const void *handle,
                                           void *value);
/* Removes the handle, and returns its value or NULL. */
void *zoe_vk_handle_table_remove(zoe_vk_handle_table *table, const void *handle);

#endif
