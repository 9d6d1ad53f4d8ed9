#include "stacks/unwind/unwind.h"

#include <dwarf.h>
#include <stdlib.h>

#include "core/os/assert.h"
#include "stacks/elfutils/elfutils.h"

static constexpr int MAX_OPERANDS = 8;

typedef struct evaluator {
    const zoe_stack_memory *stack;
    const zoe_registers *registers;
    uintptr_t frame_address;
    uintptr_t operands[MAX_OPERANDS];
    size_t count;
    bool failed;
} evaluator;

/* An invalid frame pointer may point into AddressSanitizer's redzones. */
__attribute__((no_sanitize("address"))) static uintptr_t load_word(evaluator *state,
                                                                   uintptr_t address) {
    size_t offset = address - state->stack->start;
    size_t size = state->stack->size;
    uintptr_t value = 0;
    if (offset < size && size - offset >= sizeof value) {
        __builtin_memcpy(&value, state->stack->bytes + offset, sizeof value);
    } else {
        state->failed = true;
    }
    return value;
}

static uintptr_t read_register(evaluator *state, uint64_t number) {
    state->failed |= number >= ZOE_REGISTERS;
    return number < ZOE_REGISTERS ? state->registers->values[number] : 0;
}

static uintptr_t pop_operand(evaluator *state) {
    state->failed |= state->count == 0;
    return state->count ? state->operands[--state->count] : 0;
}

static uintptr_t apply_binary_operation(evaluator *state, uint8_t operation) {
    uintptr_t right = pop_operand(state);
    uintptr_t left = pop_operand(state);
    switch (operation) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_shl:
        return left << right % 64;
    case DW_OP_ge:
        return (intptr_t)left >= (intptr_t)right;
    default:
        state->failed = true;
        return 0;
    }
}

/* The operations that compilers and linkers use for realigned stacks, the PLT and signal frames. */
static uintptr_t apply_operation(evaluator *state, const Dwarf_Op *op) {
    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
        return (uintptr_t)(op->atom - DW_OP_lit0);
    }
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        return read_register(state, (uint64_t)(op->atom - DW_OP_breg0)) + op->number;
    }
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) {
        return op->number;
    }
    switch (op->atom) {
    case DW_OP_bregx:
        return read_register(state, op->number) + op->number2;
    case DW_OP_regx:
        return read_register(state, op->number);
    case DW_OP_call_frame_cfa:
        return state->frame_address;
    case DW_OP_plus_uconst:
        return pop_operand(state) + op->number;
    case DW_OP_deref:
        return load_word(state, pop_operand(state));
    case DW_OP_stack_value:
        return pop_operand(state);
    default:
        return apply_binary_operation(state, op->atom);
    }
}

static uintptr_t evaluate_expression(evaluator *state, const Dwarf_Op *ops, size_t count) {
    state->count = 0;
    for (size_t i = 0; i < count; i++) {
        uintptr_t value = apply_operation(state, &ops[i]);
        if (state->count == MAX_OPERANDS) {
            state->failed = true;
            break;
        }
        state->operands[state->count++] = value;
    }
    return pop_operand(state);
}

/* Sets `value` if the function saved the register. False if the rules call it undefined. */
static bool restore_register(evaluator *state, Dwarf_Frame *frame, int number, uintptr_t *value) {
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (zoe_elfutils.dwarf_frame_register(frame, number, storage, &ops, &count) != 0) {
        return false;
    }
    if (count) {
        uint8_t last = ops[count - 1].atom;
        uintptr_t result = evaluate_expression(state, ops, count);
        *value =
            last == DW_OP_stack_value || last == DW_OP_regx ? result : load_word(state, result);
    }
    return count || !ops;
}

static zoe_unwind_result step_by_rules(evaluator *state, Dwarf_Frame *frame,
                                       zoe_registers *caller) {
    bool is_signal = false;
    int return_register = zoe_elfutils.dwarf_frame_info(frame, nullptr, nullptr, &is_signal);
    Dwarf_Op *ops;
    size_t count;
    if (return_register < 0 || return_register >= ZOE_REGISTERS ||
        zoe_elfutils.dwarf_frame_cfa(frame, &ops, &count) != 0) {
        return ZOE_UNWIND_FAILED;
    }
    state->frame_address = evaluate_expression(state, ops, count);
    if (!restore_register(state, frame, return_register, &caller->values[return_register])) {
        return ZOE_UNWIND_OUTERMOST;
    }
    if (state->failed) {
        return ZOE_UNWIND_FAILED;
    }
    caller->pc = caller->values[return_register];
    for (int number = 0; number < ZOE_REGISTERS; number++) {
        if (is_signal || ZOE_PRESERVED_REGISTERS >> number & 1) {
            restore_register(state, frame, number, &caller->values[number]);
        }
    }
    caller->values[ZOE_STACK_POINTER] = state->frame_address;
    return is_signal ? ZOE_UNWIND_INTERRUPTED : ZOE_UNWIND_CALLER;
}

/* False unless the register is untouched, or saved at an offset from the frame's address. */
static bool add_saved_register(zoe_unwind_rules *rules, Dwarf_Frame *frame, int number) {
    Dwarf_Op storage[3];
    Dwarf_Op *ops;
    size_t count;
    if (zoe_elfutils.dwarf_frame_register(frame, number, storage, &ops, &count) != 0) {
        return false;
    }
    if (!count) {
        rules->is_outermost |= ops && number == rules->return_register;
        return true;
    }
    if (count > 2 || ops[0].atom != DW_OP_call_frame_cfa ||
        (count == 2 && ops[1].atom != DW_OP_plus_uconst) ||
        rules->saved_count == ZOE_MAX_SAVED_REGISTERS) {
        return false;
    }
    rules->saved_registers[rules->saved_count] = (uint8_t)number;
    rules->saved_offsets[rules->saved_count++] = count == 2 ? (int32_t)ops[1].number : 0;
    return true;
}

zoe_unwind_rules zoe_unwind_rules_from_frame(Dwarf_Frame *frame) {
    bool is_signal = false;
    int return_register =
        frame ? zoe_elfutils.dwarf_frame_info(frame, nullptr, nullptr, &is_signal) : -1;
    Dwarf_Op *ops;
    size_t count;
    if (return_register < 0 || return_register >= ZOE_REGISTERS || is_signal ||
        zoe_elfutils.dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 ||
        ops->atom != DW_OP_bregx || ops->number >= ZOE_REGISTERS) {
        return (zoe_unwind_rules){frame};
    }
    zoe_unwind_rules rules = {.is_offset_only = true,
                              .base_register = (uint8_t)ops->number,
                              .return_register = (uint8_t)return_register,
                              .base_offset = ops->number2};
    for (int number = 0; number < ZOE_REGISTERS; number++) {
        if ((number == return_register || ZOE_PRESERVED_REGISTERS >> number & 1) &&
            !add_saved_register(&rules, frame, number)) {
            return (zoe_unwind_rules){frame};
        }
    }
    free(frame);
    return rules;
}

static zoe_unwind_result step_by_offsets(evaluator *state, const zoe_unwind_rules *rules,
                                         zoe_registers *registers) {
    ZOE_ASSERT(rules->base_register < ZOE_REGISTERS && rules->return_register < ZOE_REGISTERS);
    uintptr_t frame_address = registers->values[rules->base_register] + rules->base_offset;
    bool is_lost = false;
    for (size_t i = 0; i < rules->saved_count; i++) {
        uint8_t number = rules->saved_registers[i];
        state->failed = false;
        registers->values[number] =
            load_word(state, frame_address + (uintptr_t)rules->saved_offsets[i]);
        is_lost |= state->failed && number == rules->return_register;
    }
    registers->pc = registers->values[rules->return_register];
    registers->values[ZOE_STACK_POINTER] = frame_address;
    return rules->is_outermost ? ZOE_UNWIND_OUTERMOST
           : is_lost           ? ZOE_UNWIND_FAILED
                               : ZOE_UNWIND_CALLER;
}

static zoe_unwind_result step_by_frame_pointer(evaluator *state, zoe_registers *caller) {
    uintptr_t frame_record = caller->values[ZOE_FRAME_POINTER];
    caller->values[ZOE_FRAME_POINTER] = load_word(state, frame_record);
    caller->pc = load_word(state, frame_record + sizeof frame_record);
    caller->values[ZOE_STACK_POINTER] = frame_record + 2 * sizeof frame_record;
    return state->failed ? ZOE_UNWIND_FAILED : ZOE_UNWIND_CALLER;
}

zoe_unwind_result zoe_unwind_step(const zoe_stack_memory *stack, const zoe_unwind_rules *rules,
                                  zoe_registers *registers) {
    uintptr_t callee_pc = registers->pc;
    uintptr_t callee_sp = registers->values[ZOE_STACK_POINTER];
    evaluator state = {stack};
    zoe_unwind_result step;
    if (rules->frame) {
        zoe_registers callee = *registers;
        state.registers = &callee;
        step = step_by_rules(&state, rules->frame, registers);
    } else {
        step = rules->is_offset_only ? step_by_offsets(&state, rules, registers)
                                     : step_by_frame_pointer(&state, registers);
    }
    if (step >= ZOE_UNWIND_OUTERMOST) {
        return step;
    }
    registers->pc &= ZOE_CODE_ADDRESS_MASK;
    uintptr_t caller_sp = registers->values[ZOE_STACK_POINTER];
    bool is_cycle = caller_sp < callee_sp || (caller_sp == callee_sp && registers->pc == callee_pc);
    return !registers->pc ? ZOE_UNWIND_OUTERMOST : is_cycle ? ZOE_UNWIND_FAILED : step;
}
