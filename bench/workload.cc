#include "workload.h"

#include <alloca.h>

#include <cstring>

#include "support/call.h"
#include "support/sampler.h"

namespace limbsmith {
namespace {

constexpr size_t kCacheLine = 64;
constexpr unsigned kSquarings = 10;  // the count that sqr_n is timed with

bool Has(const table_kernel& row, const char* role) {
  for (auto argument = row.arguments; *argument; ++argument) {
    const bool is_element = std::strcmp((*argument)->type, "element") == 0;
    if (is_element && std::strcmp((*argument)->role, role) == 0) return true;
  }
  return false;
}

bool IsElement(const Argument& argument, Role role) {
  return argument.type == Type::kElement && argument.role == role;
}

}  // namespace

bool Supports(const table_kernel& row, Mode mode) {
  // The timed loop passes the same words each time, so no call can wait for the last.
  if (Passing(row).has_words_by_value()) return mode == Mode::kThroughput;
  if (Has(row, "inout")) return mode == Mode::kLatency;
  if (mode == Mode::kThroughput) return true;
  if (!Has(row, "out") || !Has(row, "in")) return false;
  // A product that is not reduced is too long to be an operand.
  const table_argument &first = *row.arguments[0], &second = *row.arguments[1];
  return std::strcmp(first.type, second.type) != 0 || first.words == second.words;
}

Workload::Workload(const Contender& contender, Mode mode)
    : function_(contender.row->function), passing_(*contender.row) {
  const Kernel kernel = ParseKernel(*contender.table, *contender.row);
  Random random(kernel.symbol);
  size_t unfed = 0;  // the first output that no input reads yet; outputs come first
  for (const Argument& argument : kernel.arguments) {
    if (!argument.is_pointer()) {
      const Number value = kernel.op == "sqr_n" ? Number(kSquarings) : argument.maximum[0];
      slots_.push_back({false, value.get_ui()});
      continue;
    }
    if (mode == Mode::kLatency && IsElement(argument, Role::kIn) &&
        IsElement(kernel.arguments[unfed], Role::kOut)) {
      slots_.push_back(slots_[unfed++]);
    } else {
      slots_.push_back({true, memory_.size()});
      memory_.resize(memory_.size() +
                     (argument.bytes() + kCacheLine - 1) / kCacheLine * kCacheLine);
    }
    Sampler sampler(kernel, argument, random);
    for (size_t lane = 0; lane < argument.lanes; ++lane) {
      argument.Store(sampler.Uniform(), &memory_[slots_.back().value], lane);
    }
  }
}

void Workload::Run(size_t calls) const {
  // Just above the kernel's frame, the operands cannot collide with its spills modulo 4096, which
  // would stall loads for one contender and not for another.
  const uintptr_t space = reinterpret_cast<uintptr_t>(alloca(memory_.size() + kCacheLine));
  const uintptr_t base = (space + kCacheLine - 1) / kCacheLine * kCacheLine;
  std::memcpy(reinterpret_cast<void*>(base), memory_.data(), memory_.size());
  CallArguments arguments;
  for (size_t i = 0; i < slots_.size(); ++i) {
    arguments.at(i) = slots_[i].value + (slots_[i].is_pointer ? base : 0);
  }
  const size_t count = passing_.Apply(arguments, slots_.size());
  Call(function_, arguments, count, calls);
}

}  // namespace limbsmith
