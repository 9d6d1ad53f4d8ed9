/* Reads the context that a signal handler receives. These are async-signal-safe. */
#ifndef ZOE_PROBES_SAMPLING_SIGNAL_CONTEXT_H
#define ZOE_PROBES_SAMPLING_SIGNAL_CONTEXT_H

#include <ucontext.h>

#include "stacks/unwind/machine.h"

#if defined(__x86_64__)

static inline void zoe_registers_read(zoe_registers *registers, const ucontext_t *context) {
    static const uint8_t order[ZOE_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < ZOE_REGISTERS; i++) {
        registers->values[i] = (uintptr_t)context->uc_mcontext.gregs[order[i]];
    }
    registers->pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The syscall instruction leaves its return address in rcx. A restarted one is two bytes back. */
static inline bool zoe_is_leaving_system_call(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RCX] -
               (uintptr_t)context->uc_mcontext.gregs[REG_RIP] <=
           2;
}

#else

static inline void zoe_registers_read(zoe_registers *registers, const ucontext_t *context) {
    for (int i = 0; i < ZOE_STACK_POINTER; i++) {
        registers->values[i] = context->uc_mcontext.regs[i];
    }
    registers->values[ZOE_STACK_POINTER] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
}

/* The instruction before is "svc 0". Only on the same page is it sure to be mapped. */
static inline bool zoe_is_leaving_system_call(const ucontext_t *context) {
    uintptr_t pc = context->uc_mcontext.pc;
    return pc % 4096 && *(const uint32_t *)(pc - 4) == 0xd4000001u;
}

#endif
#endif
