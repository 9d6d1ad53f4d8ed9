/* The stack pointer that a longjmp will restore. The C library mangles it with a per-process key,
 * which a setjmp with a known stack pointer reveals. */
#ifndef ZOE_TRACKING_JUMPS_H
#define ZOE_TRACKING_JUMPS_H

#include <setjmp.h>
#include <stdint.h>

#if defined(__x86_64__)
#define ZOE_READ_STACK_POINTER "mov %%rsp, %0"
static inline uintptr_t zoe_get_mangled_stack_pointer(const struct __jmp_buf_tag *target) {
    uintptr_t word = (uintptr_t)target->__jmpbuf[6];
    return word >> 17 | word << 47;
}
#else
#define ZOE_READ_STACK_POINTER "mov %0, sp"
static inline uintptr_t zoe_get_mangled_stack_pointer(const struct __jmp_buf_tag *target) {
    return target->__jmpbuf[13];
}
#endif

__attribute__((noinline)) static uintptr_t zoe_get_jump_stack_pointer(const jmp_buf target) {
    jmp_buf reference;
    uintptr_t stack_pointer;
    _setjmp(reference);
    __asm__ volatile(ZOE_READ_STACK_POINTER : "=r"(stack_pointer));
    return zoe_get_mangled_stack_pointer(target) ^ zoe_get_mangled_stack_pointer(reference) ^
           stack_pointer;
}

#endif
