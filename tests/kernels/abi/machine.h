// A call with every register under control, and what each calling convention says of it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace limbsmith {

// trampoline.S knows this layout. General registers go by their DWARF numbers.
struct Registers {
  uintptr_t general[32];
  uint64_t vectors[16][2];
};

struct Convention {
  std::vector<int> arguments;
  std::vector<int> kept;          // general registers
  std::vector<int> kept_vectors;  // their low `vector_words` words
  size_t vector_words;
  size_t home_bytes;       // the callee's own, between its return address and its arguments
  size_t stack_alignment;  // at every instruction
  int stack_pointer;
  int reserved;  // a register that may never change, or -1
};

const Convention& NativeConvention();
#ifdef __x86_64__
const Convention& Win64Convention();
#endif

std::string RegisterName(int number);

}  // namespace limbsmith

extern "C" {
// Calls the function with these registers, the stack pointer among them, and stores them back.
// On x86-64 `step` sets the trap flag, and the flags come back in general[16].
void abi_trampoline(limbsmith::Registers* registers, void (*function)(), uintptr_t step);
extern const char abi_return_address[];
}
