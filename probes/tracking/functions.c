#include "probes/tracking/functions.h"

#include "core/os/assert.h"
#include "core/os/memory.h"

static constexpr int INITIAL_CAPACITY = 1024;

zoe_function_table *_Atomic zoe_functions;

static void insert_function(zoe_function_table *table, uintptr_t address, uint32_t action) {
    zoe_function_slot *slot = zoe_function_probe(table, address);
    ZOE_ASSERT(address != 0);
    table->count += slot->address != address;
    atomic_store_explicit(&slot->address, address, memory_order_release);
    atomic_store_explicit(&slot->action, action, memory_order_release);
}

/* `old_table` is never freed, since a reader may be using it. All old tables together are smaller
 * than the new one. */
static zoe_function_table *grow_table(zoe_function_table *old_table) {
    size_t capacity = old_table ? 2 * (old_table->mask + 1) : INITIAL_CAPACITY;
    zoe_function_table *table = zoe_os_reserve(sizeof *table + capacity * sizeof *table->slots);
    if (table) {
        table->mask = capacity - 1;
        for (size_t i = 0; old_table && i <= old_table->mask; i++) {
            if (old_table->slots[i].address) {
                insert_function(table, old_table->slots[i].address, old_table->slots[i].action);
            }
        }
        zoe_functions = table;
    }
    return table;
}

bool zoe_functions_set(uintptr_t address, uint32_t action) {
    zoe_function_table *table = zoe_functions;
    if (!table || table->count > table->mask / 2) {
        table = grow_table(table);
    }
    if (table) {
        insert_function(table, address, action);
    }
    return table;
}

void zoe_functions_evict_range(uintptr_t start, uintptr_t end) {
    zoe_function_table *table = zoe_functions;
    for (size_t i = 0; table && i <= table->mask; i++) {
        if (table->slots[i].address >= start && table->slots[i].address < end) {
            table->slots[i].action = ZOE_FUNCTION_UNKNOWN;
        }
    }
}
