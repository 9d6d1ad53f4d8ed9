#include "gpu/vulkan/handle_table.h"

#include "core/base/allocator.h"

bool zoe_vk_handle_table_add(zoe_vk_handle_table *table, const void *handle, void *value) {
    zoe_mutex_lock(&table->write_lock);
    zoe_vk_handle_entry *entry = zoe_vk_handle_table_find_entry(table, nullptr);
    if (!entry) {
        entry = zoe_allocate_zeroed(1, sizeof *entry);
        if (entry) {
            entry->next = table->first;
            table->first = entry;
        }
    }
    if (entry) {
        entry->value = value;
        entry->key = *(void *const *)handle;
    }
    zoe_mutex_unlock(&table->write_lock);
    return entry;
}

void *zoe_vk_handle_table_remove(zoe_vk_handle_table *table, const void *handle) {
    if (!handle) {
        return nullptr;
    }
    zoe_mutex_lock(&table->write_lock);
    zoe_vk_handle_entry *entry = zoe_vk_handle_table_find_entry(table, *(void *const *)handle);
    void *value = nullptr;
    if (entry) {
        value = atomic_exchange(&entry->value, nullptr);
        entry->key = nullptr;
    }
    zoe_mutex_unlock(&table->write_lock);
    return value;
}
