// Functions that each break one rule of the calling convention, and some that break none.

.macro function name
    .globl abi_\name
    .type abi_\name, %function
    .p2align 4
abi_\name:
    .cfi_startproc
.endm

.macro end
#ifdef __arm__
    bx lr
#else
    ret
#endif
    .cfi_endproc
.endm

// A function of at most three instructions.
.macro sample name, first, second, third
function \name
    \first
    \second
    \third
end
.endm

    .text

#if defined(__x86_64__)

function sound // returns its seventh argument
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset %rbx, 0
    mov 16(%rsp), %rbx
    mov %rbx, %rax
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_restore %rbx
end

.irp name, rbx, rbp, r12, r13, r14, r15, rsi, rdi
sample changes_\name, "inc %\name"
.endr
sample changes_vector, "movlhps %xmm15, %xmm15"
sample writes_callers_frame, "mov %rax, 64(%rsp)"
sample uses_red_zone, "mov %rdi, -8(%rsp)"
sample writes_far_below, "mov %rdi, -2048(%rsp)"
sample misaligns, "dec %rsp", "inc %rsp"
sample sets_direction, "std"
sample moves_sp, "pop %rax", "pop %rcx", "push %rax"
sample hides_a_save, "xchg %rbx, %rax", "xchg %rbx, %rax"
sample hides_a_frame, "pushq (%rsp)", "pop %rax"

#elif defined(__aarch64__)

function sound // returns its ninth argument, by way of a call
    stp x19, x30, [sp, #-16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x19, 0
    .cfi_rel_offset x30, 8
    ldr x19, [sp, #16]
    bl abi_nothing
    mov x0, x19
    ldp x19, x30, [sp], #16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x19
    .cfi_restore x30
end

sample nothing, "nop"
.irp name, x18, x19, x24, x28, x29
sample changes_\name, "add \name, \name, #1"
.endr
sample changes_vector, "fmov d15, x0"
sample writes_callers_frame, "str x0, [sp, #64]"
sample uses_red_zone, "str x0, [sp, #-8]"
sample writes_far_below, "sub x9, sp, #2048", "str x0, [x9]"
sample misaligns, "sub sp, sp, #8", "add sp, sp, #8"
sample moves_sp, "sub sp, sp, #16"
sample borrows_x18, "mvn x18, x18", "mvn x18, x18"
sample hides_a_save, "mvn x19, x19", "mvn x19, x19"
sample hides_a_vector_save, "fneg d8, d8", "fneg d8, d8"
sample hides_a_frame, "sub sp, sp, #16", "add sp, sp, #16"

#else

    .syntax unified
    .arm
    .fpu vfp
    .cfi_sections .debug_frame

function sound // returns its fifth argument, by way of a call
    push {r4, lr}
    ldr r4, [sp, #8]
    bl abi_nothing
    mov r0, r4
    pop {r4, lr}
end

sample nothing, "nop"
.irp name, r4, r7, r9, r11
sample changes_\name, "add \name, \name, #1"
.endr
sample changes_vector, "vmov d15, r0, r1"
sample writes_callers_frame, "str r0, [sp, #64]"
sample uses_red_zone, "str r0, [sp, #-4]"
sample writes_far_below, "str r0, [sp, #-2048]"
sample misaligns, "sub sp, sp, #2", "add sp, sp, #2"
sample moves_sp, "sub sp, sp, #8"

#endif

    .section .note.GNU-stack, "", %progbits
