#include "stepping.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <map>
#include <utility>

#include "support/field.h"

namespace limbsmith {
namespace {

const std::function<void(const Step&)>* current_observer;
struct sigaction earlier_action;

#ifdef __x86_64__

constexpr int kSignal = SIGTRAP;
constexpr greg_t kTrapFlag = 0x100;

void Prepare(void (*)()) {}
void Finish() {}

void OnStep(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP];
  if (pc == reinterpret_cast<uintptr_t>(abi_return_address)) {
    registers[REG_EFL] &= ~kTrapFlag;
  } else {
    (*current_observer)({pc, sp, 0});
  }
}

#else

constexpr int kSignal = SIGILL;

#ifdef __aarch64__
constexpr uint32_t kUndefined = 0;
bool IsReturn(uint32_t code) { return code == 0xd65f03c0; }
bool IsCall(uint32_t code) { return code >> 26 == 0x25; }
ptrdiff_t CallDistance(uint32_t code) { return static_cast<int32_t>(code << 6) >> 6; }
Step StepOf(const mcontext_t& context) { return {context.pc, context.sp, context.regs[18]}; }
#else
constexpr uint32_t kUndefined = 0xe7f000f0;
bool IsReturn(uint32_t code) {  // bx lr, and the two encodings of a pop into pc
  return code == 0xe12fff1e || (code & 0xffff8000) == 0xe8bd8000 || code == 0xe49df004;
}
bool IsCall(uint32_t code) { return code >> 24 == 0xeb; }
ptrdiff_t CallDistance(uint32_t code) { return (static_cast<int32_t>(code << 8) >> 8) + 2; }
Step StepOf(const mcontext_t& context) { return {context.arm_pc, context.arm_sp, 0}; }
#endif

std::map<uint32_t*, uint32_t> displaced;

void Flush(uint32_t* first, uint32_t* end) {
  __builtin___clear_cache(reinterpret_cast<char*>(first), reinterpret_cast<char*>(end));
}

void Displace(uint32_t* first) {
  uint32_t* end = first;
  while (!IsReturn(*end++)) continue;
  const uintptr_t start = reinterpret_cast<uintptr_t>(first) & -sysconf(_SC_PAGESIZE);
  if (mprotect(reinterpret_cast<void*>(start), reinterpret_cast<uintptr_t>(end) - start,
               PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    throw Failure("this system does not let the ABI check step through code");
  }
  for (uint32_t* place = first; place != end; ++place) {
    displaced.emplace(place, std::exchange(*place, kUndefined));
  }
  Flush(first, end);
}

uint32_t Restore(uint32_t* place) {
  *place = displaced.extract(place).mapped();
  Flush(place, place + 1);
  return *place;
}

void Prepare(void (*function)()) { Displace(reinterpret_cast<uint32_t*>(function)); }

void Finish() {
  while (!displaced.empty()) Restore(displaced.begin()->first);
}

void OnStep(int, siginfo_t*, void* context) {
  const Step step = StepOf(static_cast<ucontext_t*>(context)->uc_mcontext);
  auto* place = reinterpret_cast<uint32_t*>(step.pc);
  if (displaced.count(place) == 0) {  // the kernel's own instruction is the illegal one
    sigaction(kSignal, &earlier_action, nullptr);
    return;
  }
  const uint32_t code = Restore(place);
  if (IsCall(code)) Displace(place + CallDistance(code));
  (*current_observer)(step);
}

#endif

}  // namespace

void CallStepping(Registers& registers, void (*function)(),
                  const std::function<void(const Step&)>& observer) {
  static std::vector<char> handler_stack(1 << 18);
  const stack_t stack = {handler_stack.data(), 0, handler_stack.size()};
  sigaltstack(&stack, nullptr);
  Prepare(function);
  struct sigaction action = {};
  action.sa_sigaction = OnStep;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  current_observer = &observer;
  sigaction(kSignal, &action, &earlier_action);
  abi_trampoline(&registers, function, 1);
  sigaction(kSignal, &earlier_action, nullptr);
  Finish();
}

}  // namespace limbsmith
