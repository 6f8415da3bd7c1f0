// The guest's ROM, as data of the host program: enters long mode, enables AVX-512, and serves the
// messages of protocol.h. Any exception but a page fault ends Bochs.
#include "protocol.h"

#define ROM(label) (0xf0000 + label - bochs_firmware)
#define DISK 0x1f0

        .macro  put port, value
        mov     $\port, %dx
        mov     \value, %al
        out     %al, %dx
        .endm

        .section .rodata
        .globl  bochs_firmware
bochs_firmware:
        .code16
        lgdtl   %cs:segments_pointer - bochs_firmware
        mov     $0x11, %eax
        mov     %eax, %cr0
        ljmpl   $8, $ROM(protected_mode)

        .code32
protected_mode:
        mov     $16, %eax
        mov     %eax, %ds
        mov     %eax, %es
        mov     %eax, %ss
        xor     %eax, %eax
        mov     $TABLES, %edi
        mov     $(MESSAGE - TABLES) / 4, %ecx
        rep stosl
        movl    $TABLES + 0x1003, TABLES
        movl    $TABLES + 0x2003, TABLES + 0x1000
        movl    $0x000083, TABLES + 0x2000      // two pages of 2 MiB
        movl    $0x200083, TABLES + 0x2008
        mov     $TABLES, %eax
        mov     %eax, %cr3
        mov     $0x50620, %eax                  // OSXSAVE, FSGSBASE, OSXMMEXCPT, OSFXSR, PAE
        mov     %eax, %cr4
        mov     $0xc0000080, %ecx               // EFER
        mov     $0x100, %eax
        xor     %edx, %edx
        wrmsr
        mov     $0x80000033, %eax
        mov     %eax, %cr0
        ljmp    $24, $ROM(long_mode)

        .code64
long_mode:
        xor     %ecx, %ecx
        mov     $0xe7, %eax                     // XCR0: every register up to zmm31
        xsetbv
        mov     $32, %eax
        ltr     %ax
        movabs  $0x000f8e0100180000 + page_fault - bochs_firmware, %rax
        mov     %rax, INTERRUPTS + 14 * 16
        movq    $0, INTERRUPTS + 14 * 16 + 8
        lidt    interrupts_pointer(%rip)
        mov     $DONE, %al

answer: out     %al, $0xe9
        xchg    %bx, %bx                        // a breakpoint: sleeps until the host continues
        mov     $OWN_END, %esp
        cld
        xor     %ebx, %ebx
1:      mov     $0x20, %r8d                     // READ SECTORS
        call    seek
        mov     %rsi, %rdi
        addr32 rep insw                         // the one form that Bochs moves in bulk
        inc     %ebx
        cmp     MESSAGE + AT_SECTORS, %ebx
        jb      1b
        xor     %ebx, %ebx
        call    copy_regions

        mov     MESSAGE + AT_FUNCTION, %r11
        test    %r11, %r11
        jz      done
        mov     MESSAGE + AT_THREAD, %rax
        wrfsbase %rax
        mov     $MOST_ARGUMENTS, %ecx
1:      push    MESSAGE + AT_ARGUMENTS - 8(, %rcx, 8)
        loop    1b
        .irp    register, rdi, rsi, rdx, rcx, r8, r9
        pop     %\register
        .endr
        call    *%r11
        mov     %rax, MESSAGE + AT_RESULT
        mov     $1, %ebx
        call    copy_regions
        call    write_message
done:   mov     $DONE, %al
        jmp     answer

// The call is abandoned. The host lends the page, and asks again.
page_fault:
        mov     %cr2, %rax
        mov     %rax, MESSAGE + AT_RESULT
        movq    $1, MESSAGE + AT_SECTORS
        cld
        call    write_message
        mov     $FAULT, %al
        jmp     answer

write_message:
        xor     %ebx, %ebx
1:      mov     $0x30, %r8d                     // WRITE SECTORS
        call    seek
        addr32 rep outsw
        inc     %ebx
        cmp     MESSAGE + AT_SECTORS, %ebx
        jb      1b
        ret

// Gives the disk command r8b for sector ebx, and sets rsi, ecx and dx for the transfer.
seek:   put     DISK+2, $1
        put     DISK+3, %bl
        put     DISK+4, %bh
        put     DISK+5, $0
        put     DISK+6, $0xe0
        put     DISK+7, %r8b
1:      in      %dx, %al
        and     $0x88, %al                      // not busy, and ready for data
        cmp     $0x08, %al
        jne     1b
        imul    $512, %ebx, %esi
        add     $MESSAGE, %esi
        mov     $256, %ecx
        mov     $DISK, %dx
        ret

// Out of the message if ebx is 0, and otherwise into it.
copy_regions:
        mov     $MESSAGE + AT_REGIONS, %edx
1:      mov     (%rdx), %rdi
        test    %rdi, %rdi
        jz      3f
        mov     8(%rdx), %rcx
        lea     16(%rdx), %rsi
        lea     7(%rsi, %rcx), %rdx
        and     $-8, %rdx
        test    %ebx, %ebx
        jz      2f
        xchg    %rsi, %rdi
2:      rep movsb
        jmp     1b
3:      ret

segments:                                       // none, 32-bit code, data, 64-bit code, task
        .quad   0, 0x00cf9b000000ffff, 0x00cf93000000ffff, 0x00af9b000000ffff
        .quad   0x0000890f00000067 + (task - bochs_firmware) * 0x10000, 0
segments_pointer:
        .word   47
        .long   ROM(segments)
task:   .skip   36                              // gives a page fault a stack of its own
        .quad   OWN_END
interrupts_pointer:
        .word   15 * 16 - 1
        .quad   INTERRUPTS

        .org    bochs_firmware + FIRMWARE_SIZE - 16     // where the processor starts
        .code16
        ljmp    $0xf000, $0
        .org    bochs_firmware + FIRMWARE_SIZE

        .section .note.GNU-stack, "", @progbits
