#include "probes/sampling/stacks.h"

#include <stdio.h>

#include "core/client/emit.h"
#include "core/os/demangle.h"
#include "probes/sampling/sampler.h"
#include "stacks/elfutils/elfutils.h"
#include "stacks/unwind/unwind.h"

static constexpr int BUCKET_BYTES = 2048;
static constexpr int MAX_LOCATIONS = 65536;
/* Stacks share the definition table with the program's names, so they may use only a third of it.
 */
static constexpr uint32_t MAX_NODES = ZOE_MAX_DEFINITIONS / 3;

/* An address range within one bucket that has the same function and the same unwind rules. */
typedef struct zoe_code_location {
    uintptr_t start, end;
    struct zoe_code_location *next;
    zoe_unwind_rules rules;
    const char *module;
    uint32_t function;
} code_location;

static void clear_locations(zoe_stacks *stacks) {
    for (size_t i = 0; i < stacks->locations.capacity; i++) {
        for (code_location *location = zoe_map_value_to_pointer(stacks->locations.slots[i].value),
                           *next;
             location; location = next) {
            next = location->next;
            free(location->rules.frame);
            free(location);
        }
    }
    stacks->location_count = 0;
    zoe_map_free(&stacks->locations);
    zoe_map_free(&stacks->functions);
}

void zoe_stacks_update(zoe_stacks *stacks) {
    if (zoe_modules_update(&stacks->modules) || stacks->location_count > MAX_LOCATIONS) {
        clear_locations(stacks);
        zoe_modules_prune(&stacks->modules);
    }
}

void zoe_stacks_release(zoe_stacks *stacks) {
    clear_locations(stacks);
    zoe_modules_free(&stacks->modules);
}

static uint32_t define_function(const char *name, const char *file, uint32_t line) {
    uint32_t text = file ? zoe_intern_definition(ZOE_DEFINITION_TEXT,
                                                 zoe_slice_from_text(file, ZOE_STRLEN), 0, 0, 0)
                         : 0;
    return zoe_intern_definition(ZOE_DEFINITION_LOCATION, zoe_slice_from_text(name, ZOE_STRLEN),
                                 text, line, 0);
}

static uint32_t intern_function(zoe_stacks *stacks, zoe_module *module, const zoe_symbol *symbol) {
    if (!symbol) {
        char name[256];
        snprintf(name, sizeof name, "[%s]", module ? module->info.name : "unknown");
        return define_function(name, nullptr, 0);
    }
    uint32_t function = (uint32_t)zoe_map_get(&stacks->functions, symbol->start);
    if (!function) {
        char *name = zoe_os_demangle(symbol->name, false);
        uint32_t line;
        const char *file = zoe_module_find_line(module, symbol->start, &line);
        function = define_function(name ? name : symbol->name, file, line);
        free(name);
        zoe_map_put(&stacks->functions, symbol->start, function);
    }
    return function;
}

static code_location *find_location(const zoe_stacks *stacks, uintptr_t address) {
    code_location *location = zoe_map_get_pointer(&stacks->locations, address / BUCKET_BYTES);
    while (location && (address < location->start || address >= location->end)) {
        location = location->next;
    }
    return location;
}

static void narrow_range(code_location *location, uintptr_t start, uintptr_t end) {
    location->start = ZOE_MAX(location->start, start);
    location->end = ZOE_MIN(location->end, end);
}

/* After an epilogue, libdw reports too early a start, so the preceding rows are skipped by their
 * end addresses. */
static void narrow_to_row(code_location *location, zoe_module *module, Dwarf_Frame *frame) {
    Dwarf_Addr start, end;
    zoe_elfutils.dwarf_frame_info(frame, &start, &end, nullptr);
    narrow_range(location, module->info.bias + start, module->info.bias + end);
    for (Dwarf_Frame *first; (first = zoe_module_find_frame(module, location->start));) {
        zoe_elfutils.dwarf_frame_info(first, nullptr, &end, nullptr);
        free(first);
        if (module->info.bias + end >= location->end ||
            module->info.bias + end <= location->start) {
            return;
        }
        location->start = module->info.bias + end;
    }
}

/* nullptr when memory runs out. */
static code_location *create_location(zoe_stacks *stacks, uintptr_t address) {
    uintptr_t bucket = address / BUCKET_BYTES;
    code_location *next = zoe_map_get_pointer(&stacks->locations, bucket);
    code_location *location = malloc(sizeof *location);
    if (!location || !zoe_map_put_pointer(&stacks->locations, bucket, location)) {
        free(location);
        return nullptr;
    }
    stacks->location_count++;
    zoe_module *module = zoe_modules_find(&stacks->modules, address);
    const zoe_symbol *symbol = module ? zoe_module_find_symbol(module, address) : nullptr;
    Dwarf_Frame *frame = module ? zoe_module_find_frame(module, address) : nullptr;
    *location = (code_location){bucket * BUCKET_BYTES, (bucket + 1) * BUCKET_BYTES, next,
                                .module = module ? module->info.name : "",
                                .function = intern_function(stacks, module, symbol)};
    if (symbol) {
        narrow_range(location, symbol->start, symbol->start + symbol->size);
    }
    if (frame) {
        narrow_to_row(location, module, frame);
    } else if (module && !symbol) {
        narrow_range(location, address, address + 1);
    }
    location->rules = zoe_unwind_rules_from_frame(frame);
    return location;
}

static uint64_t make_node_key(uint32_t caller, const code_location *callee) {
    return (uint64_t)caller << 32 | callee->function;
}

static uint32_t define_node(zoe_stacks *stacks, uint32_t caller, const code_location *callee) {
    uint32_t node =
        zoe_intern_definition(ZOE_DEFINITION_STACK, zoe_slice_from_text(callee->module, ZOE_STRLEN),
                              caller, callee->function, 0);
    zoe_map_put(&stacks->nodes, make_node_key(caller, callee), node);
    if (stacks->nodes.count == MAX_NODES) {
        zoe_sampler_warn("the stack table is full, so new stacks lack their innermost functions");
    }
    return node;
}

/* Walks `stacks->path` from the outermost call inwards, until MAX_NODES is reached. */
static uint32_t resolve_path(zoe_stacks *stacks, uint32_t node, size_t depth, bool may_define) {
    while (depth > 0) {
        const code_location *callee = stacks->path[--depth];
        uint32_t inner = (uint32_t)zoe_map_get(&stacks->nodes, make_node_key(node, callee));
        if (!inner && node && stacks->nodes.count >= MAX_NODES) {
            break;
        }
        if (!inner && !may_define) {
            return 0;
        }
        node = inner ? inner : define_node(stacks, node, callee);
    }
    return node;
}

static uint32_t resolve_stack(zoe_stacks *stacks, const zoe_snapshot *snapshot, bool may_define) {
    size_t depth = 0;
    zoe_registers registers = snapshot->registers;
    zoe_unwind_result step = ZOE_UNWIND_INTERRUPTED;
    while (step < ZOE_UNWIND_OUTERMOST && depth < ZOE_MAX_SAMPLED_CALLS) {
        /* A return address may be the first byte after the calling function. */
        uintptr_t address = registers.pc - (step == ZOE_UNWIND_CALLER);
        const code_location *location = find_location(stacks, address);
        if (!may_define && (!location || location->rules.frame)) {
            return 0;
        }
        if (!location && !(location = create_location(stacks, address))) {
            break;
        }
        stacks->path[depth++] = location;
        step = zoe_unwind_step(&snapshot->stack, &location->rules, &registers);
    }
    if (step == ZOE_UNWIND_OUTERMOST) {
        return resolve_path(stacks, 0, depth, may_define);
    }
    if (!stacks->truncated && may_define) {
        code_location root = {.module = "", .function = define_function("[truncated]", nullptr, 0)};
        stacks->truncated = define_node(stacks, 0, &root);
    }
    return stacks->truncated ? resolve_path(stacks, stacks->truncated, depth, may_define) : 0;
}

uint32_t zoe_stacks_define(zoe_stacks *stacks, const zoe_snapshot *snapshot) {
    return resolve_stack(stacks, snapshot, true);
}

uint32_t zoe_stacks_find(zoe_stacks *stacks, const zoe_snapshot *snapshot) {
    return resolve_stack(stacks, snapshot, false);
}
