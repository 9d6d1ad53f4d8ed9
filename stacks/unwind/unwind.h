/* Unwinds one frame. It reads no stack memory other than `stack`. */
#ifndef ZOE_STACKS_UNWIND_UNWIND_H
#define ZOE_STACKS_UNWIND_UNWIND_H

#include <elfutils/libdw.h>

#include "stacks/unwind/machine.h"

#define ZOE_MAX_SAVED_REGISTERS 12

typedef enum zoe_unwind_result {
    ZOE_UNWIND_CALLER,      /* the registers are the caller's, and `pc` follows its call */
    ZOE_UNWIND_INTERRUPTED, /* they are those of code that a signal stopped at `pc` */
    ZOE_UNWIND_OUTERMOST,
    ZOE_UNWIND_FAILED,
} zoe_unwind_result;

/* The unwind rules at one address. Usually the canonical frame address is a register plus an
 * offset, and registers are saved at offsets from it. Such rules are stored as numbers. */
typedef struct zoe_unwind_rules {
    Dwarf_Frame *frame; /* any other rules; its owner frees it */
    bool is_offset_only;
    bool is_outermost;
    uint8_t base_register;
    uint8_t return_register;
    uint8_t saved_count;
    uint8_t saved_registers[ZOE_MAX_SAVED_REGISTERS];
    int32_t saved_offsets[ZOE_MAX_SAVED_REGISTERS];
    uintptr_t base_offset;
} zoe_unwind_rules;

/* Takes ownership of `frame`. If that is null, as for generated code, the rules follow the frame
 * pointer. */
[[nodiscard]] zoe_unwind_rules zoe_unwind_rules_from_frame(Dwarf_Frame *frame);
/* `rules` are those at `registers->pc`. Unless they have a `frame`, it allocates nothing. */
zoe_unwind_result zoe_unwind_step(const zoe_stack_memory *stack, const zoe_unwind_rules *rules,
                                  zoe_registers *registers);

#endif
