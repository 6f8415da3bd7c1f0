#include "machine.h"

#include <numeric>

namespace limbsmith {
namespace {

std::vector<int> Range(int first, int last) {
  std::vector<int> numbers(last - first + 1);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

#if defined(__x86_64__)

const Convention& NativeConvention() {
  static const Convention system_v{{5, 4, 1, 2, 8, 9}, {3, 6, 12, 13, 14, 15}, {}, 0, 0, 8, 7, -1};
  return system_v;
}

const Convention& Win64Convention() {
  static const Convention win64{
      {2, 1, 8, 9}, {3, 4, 5, 6, 12, 13, 14, 15}, Range(6, 15), 2, 32, 8, 7, -1};
  return win64;
}

std::string RegisterName(int number) {
  static const char* const kNames[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"};
  return number < 8 ? kNames[number] : "r" + std::to_string(number);
}

#elif defined(__aarch64__)

// Apple, Android and Windows each reserve x18.
const Convention& NativeConvention() {
  static const Convention aapcs64{Range(0, 7), Range(19, 29), Range(8, 15), 1, 0, 16, 31, 18};
  return aapcs64;
}

std::string RegisterName(int number) { return number == 31 ? "sp" : "x" + std::to_string(number); }

#else

const Convention& NativeConvention() {
  static const Convention aapcs{Range(0, 3), Range(4, 11), Range(8, 15), 1, 0, 4, 13, -1};
  return aapcs;
}

std::string RegisterName(int number) { return number == 13 ? "sp" : "r" + std::to_string(number); }

#endif

}  // namespace limbsmith
