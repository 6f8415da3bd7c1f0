#include "stepping.h"

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "support/field.h"

namespace limbsmith {
namespace {

const std::function<void(const Step&)>* current_observer;
struct sigaction earlier_action;

#ifdef __x86_64__

constexpr int kSignal = SIGTRAP;
constexpr greg_t kTrapFlag = 0x100;

using Entry = std::pair<uintptr_t, uintptr_t>;  // a callee, and its stack pointer
struct OpenCall {
  Entry entry;
  bool has_branched;
};

std::vector<OpenCall> open_calls;
std::set<Entry> straight;  // those that were seen to run to their end without a branch
const uint8_t* last_instruction;
uintptr_t true_return_address;

extern "C" void abi_return_trap();
asm(".pushsection .text\nabi_return_trap: int3\n.popsection");

bool IsBranch(const uint8_t* code) {
  return code[0] >> 4 == 7 || (code[0] == 0x0f && code[1] >> 4 == 8);
}

void Prepare(void (*)()) {
  open_calls.clear();
  straight.clear();
  last_instruction = nullptr;
}

void Finish() {}

// Whether the last instruction began a call that can only repeat one that was stepped through.
bool RepeatsCall(const Entry& now) {
  if (!last_instruction) return false;
  if (*last_instruction == 0xe8) {
    if (straight.count(now)) return true;
    open_calls.push_back({now, false});
  } else if (*last_instruction == 0xc3 && !open_calls.empty()) {
    if (!open_calls.back().has_branched) straight.insert(open_calls.back().entry);
    open_calls.pop_back();
  } else if (IsBranch(last_instruction)) {
    for (OpenCall& call : open_calls) call.has_branched = true;
  }
  return false;
}

void OnStep(int, siginfo_t*, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const auto trap = reinterpret_cast<uintptr_t>(abi_return_trap);
  const bool follows_gap = static_cast<uintptr_t>(registers[REG_RIP]) == trap + 1;
  if (follows_gap) registers[REG_RIP] = true_return_address;
  const uintptr_t pc = registers[REG_RIP], sp = registers[REG_RSP];
  registers[REG_EFL] &= ~kTrapFlag;
  if (pc == reinterpret_cast<uintptr_t>(abi_return_address)) return;
  if (!follows_gap && RepeatsCall({pc, sp})) {
    true_return_address = std::exchange(*reinterpret_cast<uintptr_t*>(sp), trap);
    return;
  }
  registers[REG_EFL] |= kTrapFlag;
  last_instruction = reinterpret_cast<const uint8_t*>(pc);
  (*current_observer)({pc, sp, 0, follows_gap});
}

#else

constexpr int kSignal = SIGILL;

#ifdef __aarch64__
constexpr uint32_t kUndefined = 0;
bool IsReturn(uint32_t code) { return code == 0xd65f03c0; }
bool IsCall(uint32_t code) { return code >> 26 == 0x25; }
ptrdiff_t CallDistance(uint32_t code) { return static_cast<int32_t>(code << 6) >> 6; }
bool AlwaysJumps(uint32_t code) { return code >> 26 == 0x05; }
std::optional<ptrdiff_t> JumpDistance(uint32_t code) {
  const uint32_t kind = code >> 25 & 0x3f;
  if (AlwaysJumps(code)) return CallDistance(code);
  if (code >> 24 == 0x54 || kind == 0x1a)
    return static_cast<int32_t>(code << 8) >> 13;                   // b.cc, cbz
  if (kind == 0x1b) return static_cast<int32_t>(code << 13) >> 18;  // tbz
  return std::nullopt;
}
Step StepOf(const mcontext_t& context) { return {context.pc, context.sp, context.regs[18]}; }
#else
constexpr uint32_t kUndefined = 0xe7f000f0;
bool IsReturn(uint32_t code) {  // bx lr, and the two encodings of a pop into pc
  return code == 0xe12fff1e || (code & 0xffff8000) == 0xe8bd8000 || code == 0xe49df004;
}
bool IsCall(uint32_t code) { return code >> 24 == 0xeb; }
ptrdiff_t CallDistance(uint32_t code) { return (static_cast<int32_t>(code << 8) >> 8) + 2; }
bool AlwaysJumps(uint32_t code) { return code >> 24 == 0xea; }
std::optional<ptrdiff_t> JumpDistance(uint32_t code) {
  if ((code >> 24 & 0xf) != 0xa || code >> 28 == 0xf) return std::nullopt;
  return CallDistance(code);
}
Step StepOf(const mcontext_t& context) { return {context.arm_pc, context.arm_sp, 0}; }
#endif

std::map<uint32_t*, uint32_t> displaced;
std::set<uint32_t*> seen;
uint32_t* successor;  // of the last instruction, unless that may have led to code that runs unseen

void Flush(uint32_t* first, uint32_t* end) {
  __builtin___clear_cache(reinterpret_cast<char*>(first), reinterpret_cast<char*>(end));
}

bool EndsRun(uint32_t* place) {
  const auto kept = displaced.find(place);
  const uint32_t code = kept == displaced.end() ? *place : kept->second;
  return IsReturn(code) || AlwaysJumps(code);
}

void Displace(uint32_t* first) {
  uint32_t* end = first;
  while (!EndsRun(end++)) continue;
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

void Prepare(void (*function)()) {
  seen.clear();
  Displace(successor = reinterpret_cast<uint32_t*>(function));
}

void Finish() {
  while (!displaced.empty()) Restore(displaced.begin()->first);
}

void OnStep(int, siginfo_t*, void* context) {
  Step step = StepOf(static_cast<ucontext_t*>(context)->uc_mcontext);
  auto* place = reinterpret_cast<uint32_t*>(step.pc);
  if (displaced.count(place) == 0) {  // the kernel's own instruction is the illegal one
    sigaction(kSignal, &earlier_action, nullptr);
    return;
  }
  const uint32_t code = Restore(place);
  seen.insert(place);
  step.follows_gap = place != successor;
  successor = IsReturn(code) ? nullptr : place + 1;
  if (IsCall(code)) Displace(successor = place + CallDistance(code));
  if (const auto distance = JumpDistance(code)) {
    successor = nullptr;
    if (*distance > 0 || seen.count(place + *distance) == 0) Displace(place + *distance);
  }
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
