#include "watched_call.h"

#include <unwind.h>

#include <algorithm>
#include <cstring>

#include "stepping.h"
#include "support/emulation.h"
#include "support/field.h"

namespace limbsmith {
namespace {

constexpr size_t kStackWords = (1 << 18) / sizeof(uintptr_t);
constexpr size_t kCallerWords = 128;  // the arguments, then words that must stay as they are
constexpr size_t kRedZoneWords = 256 / sizeof(uintptr_t);
constexpr auto kPoison = static_cast<uintptr_t>(0xa5a5a5a5a5a5a5a5);

bool IsPoison(const uintptr_t* first, const uintptr_t* end) {
  return std::all_of(first, end, [](uintptr_t word) { return word == kPoison; });
}

uintptr_t* AsWords(uintptr_t address) { return reinterpret_cast<uintptr_t*>(address); }

class Watch {
 public:
  Watch(const Convention& convention, const CallArguments& arguments, size_t count)
      : convention_(convention) {
    alignas(64) static uintptr_t stack[kStackWords];
    static size_t turn = 0;
    std::fill(std::begin(stack), std::end(stack), kPoison);
    bottom_ = stack;
    top_ = std::end(stack);
    // Every alignment that the convention allows takes its turn.
    uintptr_t* place = top_ - kCallerWords - 2 * (++turn % 4);
    for (size_t i = 0; i < 32; ++i) before_.general[i] = kPoison ^ (i + 1) * 0x01010101;
    for (size_t i = 0; i < 32; ++i) before_.vectors[i / 2][i % 2] = (i + 1) * 0x9e3779b97f4a7c15;
    before_.general[convention.stack_pointer] = last_sp_ = reinterpret_cast<uintptr_t>(place);
    place += convention.home_bytes / sizeof(uintptr_t);
    for (size_t i = 0; i < count; ++i) {
      const bool in_register = i < convention.arguments.size();
      (in_register ? before_.general[convention.arguments[i]] : *place++) = arguments[i];
    }
    callers_own_ = place;
  }

  int Call(kernel_function function, bool step) {
    Registers after = before_;
    if (step) {
      CallStepping(after, function, [&](const Step& now) {
        if (!fault_.empty()) return;
        fault_ = FaultAt(now);
        const intptr_t offset = now.pc - reinterpret_cast<uintptr_t>(function);
        if (!fault_.empty()) fault_ += ", at byte " + std::to_string(offset);
      });
    } else {
      uintptr_t* const frame = AsWords(last_sp_);
      const SharedMemory registers(&after, sizeof after),
          stack(frame, (top_ - frame) * sizeof *frame);
      CallOrEmulate(reinterpret_cast<kernel_function>(abi_trampoline),
                    {reinterpret_cast<uintptr_t>(&after), reinterpret_cast<uintptr_t>(function), 0},
                    3);
    }
    CheckReturn(after);
    if (step && fault_.empty() && !IsPoison(bottom_, AsWords(last_sp_))) fault_ = kBelow;
    if (!fault_.empty()) throw Failure(fault_);
    return static_cast<int>(after.general[0]);
  }

 private:
  static constexpr char kBelow[] = "wrote below the stack pointer";

  void CheckReturn(const Registers& after) const {
    std::vector<int> kept = convention_.kept;
    kept.push_back(convention_.stack_pointer);
    if (convention_.reserved >= 0) kept.push_back(convention_.reserved);
    for (const int number : kept) {
      if (after.general[number] != before_.general[number]) {
        throw Failure("did not keep " + RegisterName(number));
      }
    }
    for (const int number : convention_.kept_vectors) {
      const size_t bytes = 8 * convention_.vector_words;
      if (std::memcmp(after.vectors[number], before_.vectors[number], bytes) != 0) {
        throw Failure("did not keep vector register " + std::to_string(number));
      }
    }
    if (!IsPoison(callers_own_, top_)) throw Failure("wrote into its caller's frame");
#ifdef __x86_64__
    if (after.general[16] & 0x400) throw Failure("left the direction flag set");
#endif
  }

  std::string FaultAt(const Step& now) {
    if (now.sp % convention_.stack_alignment != 0) return "misaligned the stack pointer";
    if (convention_.reserved >= 0 && now.x18 != before_.general[convention_.reserved]) {
      return "borrowed x18";
    }
    // The later passes of a loop leave their frames behind, no deeper than the first went.
    lowest_sp_ = std::min(lowest_sp_, now.sp);
    if (now.follows_gap) std::fill(AsWords(lowest_sp_), AsWords(now.sp), kPoison);
    uintptr_t* const floor = AsWords(std::min(now.sp, last_sp_));
    if (!IsPoison(floor - kRedZoneWords, floor)) return kBelow;
    // A signal may overwrite whatever has just been given up.
    std::fill(floor, AsWords(now.sp), kPoison);
    last_sp_ = now.sp;
    return UnwindFault();
  }

#ifdef __arm__
  std::string UnwindFault() const { return ""; }
#else
  std::string UnwindFault() {
    unwound_ = "the unwinder does not reach the caller";
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* self) {
          if (_Unwind_GetIP(frame) != reinterpret_cast<uintptr_t>(abi_return_address)) {
            return _URC_NO_REASON;
          }
          Watch& watch = *static_cast<Watch*>(self);
          watch.unwound_ = watch.CallerFault(frame);
          return _URC_END_OF_STACK;
        },
        this);
    return unwound_;
  }

  // Win64 kernels are checked as ELF, whose unwind data covers what System V keeps.
  std::string CallerFault(_Unwind_Context* frame) const {
    const std::string wrong = "the unwinder gets the wrong ";
    const int sp = convention_.stack_pointer;
    if (_Unwind_GetCFA(frame) != before_.general[sp]) return wrong + RegisterName(sp);
    for (const int number : NativeConvention().kept) {
      if (_Unwind_GetGR(frame, number) != before_.general[number]) {
        return wrong + RegisterName(number);
      }
    }
    for (const int number : NativeConvention().kept_vectors) {
      if (_Unwind_GetGR(frame, 64 + number) != before_.vectors[number][0]) {
        return wrong + "vector register " + std::to_string(number);
      }
    }
    return "";
  }

  std::string unwound_;
#endif

  const Convention& convention_;
  Registers before_;
  uintptr_t *bottom_, *callers_own_, *top_;
  uintptr_t last_sp_, lowest_sp_ = UINTPTR_MAX;
  std::string fault_;
};

}  // namespace

int WatchedCall(const Convention& convention, kernel_function function,
                const CallArguments& arguments, size_t count, bool step) {
  return Watch(convention, arguments, count).Call(function, step);
}

}  // namespace limbsmith
