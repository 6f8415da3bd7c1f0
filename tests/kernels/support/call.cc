#include "call.h"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace limbsmith {
namespace {

template <size_t>
using Word = uintptr_t;

template <size_t... I>
int Repeat(kernel_function function, const uintptr_t* words, size_t times,
           std::index_sequence<I...>) {
  const auto typed = reinterpret_cast<int (*)(Word<I>...)>(function);
  // A private copy stays in registers across the calls.
  const uintptr_t copy[] = {words[I]...};
  int result = 0;
  for (; times > 0; --times) result = typed(copy[I]...);
  return result;
}

template <size_t Count>
int RepeatWith(kernel_function function, const uintptr_t* words, size_t times) {
  return Repeat(function, words, times, std::make_index_sequence<Count>());
}

template <size_t... I>
constexpr auto Callers(std::index_sequence<I...>) {
  return std::array{&RepeatWith<I + 1>...};
}

}  // namespace

int Call(kernel_function function, const CallArguments& arguments, size_t count, size_t times) {
  static constexpr auto kCallers = Callers(std::make_index_sequence<kMaxArguments>());
  return kCallers.at(count - 1)(function, arguments.data(), times);
}

Passing::Passing(const table_kernel& row) {
  std::istringstream text(row.parameters);
  for (Parameter next; text >> next.argument >> next.word;) {
    next.word_bytes = row.arguments[next.argument]->word / 8;
    parameters_.push_back(next);
  }
}

size_t Passing::Apply(CallArguments& arguments, size_t count) const {
  if (parameters_.empty()) return count;
  const CallArguments given = arguments;
  size_t next = 0;
  for (const auto& [argument, word, bytes] : parameters_) {
    // On 32-bit Arm, a 64-bit word takes an even slot and the one after it.
    const size_t slots = word >= 0 && bytes > sizeof(uintptr_t) ? 2 : 1;
    next += next % slots;
    arguments.at(next + slots - 1) = word < 0 ? given[argument] : 0;
    if (word >= 0) {
      std::memcpy(&arguments[next], reinterpret_cast<const char*>(given[argument]) + word * bytes,
                  bytes);
    }
    next += slots;
  }
  return next;
}

bool Passing::has_words_by_value() const {
  return std::any_of(parameters_.begin(), parameters_.end(), [](auto& x) { return x.word >= 0; });
}

}  // namespace limbsmith
