/* Registers, under the numbers that DWARF gives them. */
#ifndef ZOE_STACKS_UNWIND_MACHINE_H
#define ZOE_STACKS_UNWIND_MACHINE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__)

#define ZOE_REGISTERS 17
#define ZOE_FRAME_POINTER 6
#define ZOE_STACK_POINTER 7
/* rbx, rbp and r12 to r15 */
#define ZOE_PRESERVED_REGISTERS 0xf048u
/* The bytes below the stack pointer that a function may use. */
#define ZOE_RED_ZONE 128
#define ZOE_CODE_ADDRESS_MASK UINTPTR_MAX

#elif defined(__aarch64__)

#define ZOE_REGISTERS 32
#define ZOE_FRAME_POINTER 29
#define ZOE_STACK_POINTER 31
/* x19 to x30 */
#define ZOE_PRESERVED_REGISTERS 0x7ff80000u
#define ZOE_RED_ZONE 0
/* Pointer authentication signs return addresses in the bits above. */
#define ZOE_CODE_ADDRESS_MASK (((uintptr_t)1 << 48) - 1)

#else
#error "Sampling needs x86-64 or AArch64; configure with -DZOE_PROBES=OFF"
#endif

typedef struct zoe_registers {
    uintptr_t pc;
    uintptr_t values[ZOE_REGISTERS];
} zoe_registers;

/* The bytes of a thread's stack, from the address `start` upwards. */
typedef struct zoe_stack_memory {
    uintptr_t start;
    size_t size;
    const uint8_t *bytes; /* the stack itself, or a copy */
} zoe_stack_memory;

#endif
