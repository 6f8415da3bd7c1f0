/* Calls `kernel` in the Win64 convention, on a stack that grows as Windows' does: only by a touch
 * of the page just below it. Any other touch ends the program with status 3. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, STACK = 64 * PAGE };

__attribute__((ms_abi)) void kernel(void);

static char* committed;

static void grow(int number, siginfo_t* information, void* context) {
  (void)number, (void)context;
  committed -= PAGE;
  if ((uintptr_t)information->si_addr / PAGE != (uintptr_t)committed / PAGE) _exit(3);
  mprotect(committed, PAGE, PROT_READ | PROT_WRITE);
}

static void call(void) { kernel(); }

int main(void) {
  static char handler_stack[1 << 16];
  static ucontext_t caller, callee;
  const stack_t stack = {.ss_sp = handler_stack, .ss_size = sizeof handler_stack};
  const struct sigaction action = {.sa_sigaction = grow, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaltstack(&stack, 0);
  sigaction(SIGSEGV, &action, 0);
  getcontext(&callee);
  callee.uc_stack.ss_sp = mmap(0, STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  callee.uc_stack.ss_size = STACK;
  callee.uc_link = &caller;
  committed = (char*)callee.uc_stack.ss_sp + STACK;
  makecontext(&callee, call, 0);
  return swapcontext(&caller, &callee);
}
