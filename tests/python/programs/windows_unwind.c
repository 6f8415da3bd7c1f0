/* Steps through each function that KERNELS lists. At every instruction, Windows' own unwinder must
 * recover the registers that the function was entered with. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <windows.h>

#define X(name) void name(void);
KERNELS
#undef X

enum { TRAP_FLAG = 0x100 };

static DWORD64 target, return_address;
static CONTEXT entry;
static int steps, faults;

static int unwinds(CONTEXT now) {
  while (now.Rsp <= entry.Rsp) {
    DWORD64 base, frame;
    void* data;
    PRUNTIME_FUNCTION function = RtlLookupFunctionEntry(now.Rip, &base, NULL);
    if (!function) return 0;
    RtlVirtualUnwind(UNW_FLAG_NHANDLER, base, now.Rip, function, &now, &data, &frame, NULL);
  }
  return now.Rip == return_address && now.Rsp == entry.Rsp + 8 && now.Rbx == entry.Rbx &&
         now.Rbp == entry.Rbp && now.Rsi == entry.Rsi && now.Rdi == entry.Rdi &&
         !memcmp(&now.R12, &entry.R12, 4 * sizeof now.R12) &&
         !memcmp(&now.Xmm6, &entry.Xmm6, 10 * sizeof now.Xmm6);
}

static LONG WINAPI on_step(EXCEPTION_POINTERS* pointers) {
  CONTEXT* now = pointers->ContextRecord;
  if (pointers->ExceptionRecord->ExceptionCode != EXCEPTION_SINGLE_STEP) ExitProcess(2);
  if (now->Rip == target) {
    entry = *now;
    return_address = *(DWORD64*)now->Rsp;
  }
  if (now->Rip == return_address) return EXCEPTION_CONTINUE_EXECUTION;
  if (return_address) steps++, faults += !unwinds(*now);
  now->EFlags |= TRAP_FLAG;
  return EXCEPTION_CONTINUE_EXECUTION;
}

static void check(void (*kernel)(void)) {
  static uint64_t words[1024];
  void* x = words;
  memset(words, 1, sizeof words);
  target = (DWORD64)kernel;
  return_address = 0;
  __asm__ volatile("pushfq; orq $0x100, (%%rsp); popfq" ::: "memory", "cc");
  ((void (*)(void*, ...))kernel)(x, x, x, x, x, x, x, x, x);
}

int main(void) {
  AddVectoredExceptionHandler(1, on_step);
#define X(name) check(name);
  KERNELS
  printf("%d steps, %d faults\n", steps, faults);
  return faults || !steps;
}
