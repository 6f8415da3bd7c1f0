// abi_trampoline, as machine.h describes it. The function under test may leave any register wrong,
// so the trampoline finds its way back through `saved`: the Registers, then its own stack pointer.

    .local saved
    .comm saved, 16, 16

    .text
    .globl abi_trampoline, abi_return_address
    .hidden abi_return_address
    .type abi_trampoline, %function
    .p2align 4

#if defined(__x86_64__)

.macro each_general action
    .set at, 0
    .irp name, rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15
    .if at != 0 && at != 11
    \action \name
    .endif
    .set at, at + 1
    .endr
.endm
.macro load name
    mov 8 * at(%rax), %\name
.endm
.macro store name
    mov %\name, 8 * at(%r11)
.endm

abi_trampoline:
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    mov %rdi, saved(%rip)
    mov %rsp, saved + 8(%rip)
    mov %rdi, %rax
    mov %rsi, %r11
    shl $8, %rdx // the trap flag
    pushfq
    or (%rsp), %rdx
    mov 8 * 7(%rax), %rcx
    mov %rdx, -8(%rcx)
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movdqu 256 + 16 * \number(%rax), %xmm\number
    .endr
    each_general load
    lea -8(%rsp), %rsp
    popfq
    call *%r11
abi_return_address:
    mov saved(%rip), %r11
    mov %rax, (%r11)
    each_general store
    .irp number, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movdqu %xmm\number, 256 + 16 * \number(%r11)
    .endr
    mov saved + 8(%rip), %rsp
    pushfq
    popq 8 * 16(%r11)
    cld
    .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret

#elif defined(__aarch64__)

// Moves the registers that any convention here cares about, to or from a Registers.
.macro each_register move, base
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    \move x\number, [\base, #8 * \number]
    .endr
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    \move d\number, [\base, #256 + 16 * \number]
    .endr
.endm

abi_trampoline:
    sub sp, sp, #512
    each_register str, sp
    str x30, [sp, #8 * 30]
    adrp x16, saved
    add x16, x16, :lo12:saved
    mov x17, sp
    stp x0, x17, [x16]
    mov x16, x0
    mov x17, x1
    ldr x9, [x16, #8 * 31]
    mov sp, x9
    each_register ldr, x16
    blr x17
abi_return_address:
    adrp x16, saved
    add x16, x16, :lo12:saved
    ldp x16, x17, [x16]
    each_register str, x16
    mov x9, sp
    str x9, [x16, #8 * 31]
    mov sp, x17
    each_register ldr, sp
    ldr x30, [sp, #8 * 30]
    add sp, sp, #512
    ret

#else

    .syntax unified
    .arm
    .fpu vfp
abi_trampoline:
    push {r4-r12, lr}
    vpush {d8-d15}
    ldr r12, 2f
1:  add r12, pc, r12
    str r0, [r12]
    str sp, [r12, #4]
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    vldr d\number, [r0, #128 + 16 * \number]
    .endr
    mov r12, r1
    ldr sp, [r0, #4 * 13]
    ldm r0, {r0-r11}
    blx r12
abi_return_address:
    ldr r12, 4f
3:  add r12, pc, r12
    ldr lr, [r12]
    stm lr, {r0-r11}
    str sp, [lr, #4 * 13]
    .irp number, 8, 9, 10, 11, 12, 13, 14, 15
    vstr d\number, [lr, #128 + 16 * \number]
    .endr
    ldr sp, [r12, #4]
    vpop {d8-d15}
    pop {r4-r12, pc}
2:  .word saved - 1b - 8
4:  .word saved - 3b - 8

#endif

    .section .note.GNU-stack, "", %progbits
