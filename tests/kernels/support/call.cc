#include "call.h"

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

}  // namespace limbsmith
