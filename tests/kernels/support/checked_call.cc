#include "checked_call.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <numeric>

#include "call.h"
#include "emulation.h"
#include "oracle.h"

namespace limbsmith {
namespace {

constexpr size_t kMargin = 96;  // bytes watched on each side of a buffer

size_t PageSize() {
  static const size_t size = std::max<size_t>(sysconf(_SC_PAGESIZE), 8192);  // holds any product
  return size;
}

// A page with an inaccessible one on each side.
unsigned char* GuardedPage(size_t index) {
  static unsigned char* const base = [] {
    void* mapping = mmap(nullptr, (2 * kMaxArguments + 1) * PageSize(), PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw Failure("cannot map the guarded buffers");
    auto* pages = static_cast<unsigned char*>(mapping);
    for (size_t i = 0; i < kMaxArguments; ++i) {
      mprotect(pages + (2 * i + 1) * PageSize(), PageSize(), PROT_READ | PROT_WRITE);
    }
    return pages;
  }();
  return base + (2 * index + 1) * PageSize();
}

struct Buffer {
  std::string name;
  size_t size = 0, written = 0, alignment = 1;
  unsigned char *data = nullptr, *watched = nullptr;
  std::vector<unsigned char> before;

  // Against the upper guard, against the lower one, or between them at the least alignment.
  void Place(unsigned char* page, size_t turn) {
    if (size + 4 * kMargin > PageSize()) throw Failure(name + " is too large for these checks");
    const size_t offsets[] = {(PageSize() - size) / alignment * alignment, 0, 128 + alignment};
    const size_t offset = offsets[turn % 3];
    const size_t first = offset - std::min(offset, kMargin);
    data = page + offset;
    watched = page + first;
    before.resize(std::min(PageSize(), offset + size + kMargin) - first);
    for (size_t i = 0; i < before.size(); ++i) watched[i] = 0x80 | (turn * 29 + i * 7);
  }

  void Remember() { std::memcpy(before.data(), watched, before.size()); }

  void CheckUntouched() const {
    for (size_t i = 0; i < before.size(); ++i) {
      if (watched[i] == before[i]) continue;
      const ptrdiff_t offset = watched + i - data;
      const bool inside = offset >= 0 && static_cast<size_t>(offset) < size;
      if (inside && static_cast<size_t>(offset) < written) continue;
      throw Failure((inside ? "changed its input " : "wrote outside ") + name + " at byte " +
                    std::to_string(offset));
    }
  }
};

std::vector<Buffer> PlaceBuffers(const Kernel& kernel, const Aliasing& aliasing) {
  static size_t turn = 0;
  std::vector<Buffer> buffers(kernel.arguments.size());
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    if (!argument.is_pointer()) continue;
    Buffer& buffer = buffers.at(aliasing[i]);
    buffer.name = argument.name;
    buffer.size = std::max(buffer.size, argument.bytes());
    buffer.alignment = std::max(buffer.alignment, argument.alignment);
    if (argument.is_written()) buffer.written = std::max(buffer.written, argument.bytes());
  }
  ++turn;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].size > 0) buffers[i].Place(GuardedPage(i), turn + i);
  }
  return buffers;
}

// The 64-bit ABIs leave the upper half of a uint32's register undefined.
uintptr_t WithDirtyUpperHalf(const Number& value) {
  return static_cast<uintptr_t>(0xdeadbeef00000000ull | value.get_ui());
}

void CheckResults(const Kernel& kernel, const Expected& expected, const Operands& results,
                  int returned) {
  if (kernel.returns_int != expected.returned.has_value()) {
    throw Failure("the manifest is wrong about whether " + kernel.op + " returns an int");
  }
  if (expected.returned && returned != *expected.returned) {
    throw Failure("returned " + std::to_string(returned) + " instead of " +
                  std::to_string(*expected.returned));
  }
  size_t output = 0;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    if (!argument.is_written()) continue;
    if (const auto violation = argument.Violation(*kernel.field, results[i])) {
      throw Failure("output " + *violation);
    }
    if (expected.outputs.empty()) continue;
    Number actual = kernel.Meaning(argument, results[i]);
    if (expected.up_to_squaring) actual = kernel.field->Multiply(actual, actual);
    const Number& wanted = expected.outputs.at(output++);
    if (actual != wanted) {
      throw Failure("wrong value: " + argument.name + (expected.up_to_squaring ? "^2" : "") +
                    " is " + Hex(actual) + " instead of " + Hex(wanted));
    }
  }
  if (output != expected.outputs.size()) throw Failure("the manifest lists too few outputs");
}

// The lanes beside the one under test hold the operands of earlier calls, so all differ. Each
// call tests the next lane.
std::pair<std::vector<Operands>, size_t> FillLanes(const Kernel& kernel, const Operands& operands,
                                                   const Aliasing& aliasing) {
  if (kernel.lanes == 1) return {{operands}, 0};
  static std::map<std::string, std::pair<std::vector<Operands>, size_t>> earlier;
  auto& [remembered, turn] = earlier[kernel.symbol];
  remembered.resize(kernel.lanes, operands);
  turn = (turn + 1) % kernel.lanes;
  remembered[turn] = operands;
  std::vector<Operands> lanes = remembered;
  for (Operands& lane : lanes) {
    std::map<size_t, Limbs> buffers;
    for (size_t i = 0; i < lane.size(); ++i) {
      if (!kernel.arguments[i].is_read()) continue;
      lane[i] = kernel.arguments[i].is_pointer()
                    ? buffers.emplace(aliasing[i], lane[i]).first->second
                    : operands[i];
    }
  }
  return {lanes, turn};
}

Operands Run(const Kernel& kernel, const Operands& operands, const Aliasing& aliasing,
             const Caller& caller) {
  const size_t count = kernel.arguments.size();
  if (count > kMaxArguments) throw Failure("too many arguments for these checks");
  const auto [lanes, tested] = FillLanes(kernel, operands, aliasing);
  std::vector<Buffer> buffers = PlaceBuffers(kernel, aliasing);
  CallArguments words{};
  for (size_t i = 0; i < count; ++i) {
    const Argument& argument = kernel.arguments[i];
    unsigned char* data = buffers[aliasing[i]].data;
    if (argument.is_read()) {
      const auto violation = argument.Violation(*kernel.field, operands[i]);
      if (violation) throw Failure("does not accept its input: " + *violation);
      for (size_t lane = 0; argument.is_pointer() && lane < lanes.size(); ++lane) {
        argument.Store(lanes[lane][i], data, lane);
      }
    }
    words[i] = argument.is_pointer() ? reinterpret_cast<uintptr_t>(data)
                                     : WithDirtyUpperHalf(operands[i][0]);
  }
  std::list<SharedMemory> shared;
  for (Buffer& buffer : buffers) {
    if (buffer.size == 0) continue;
    buffer.Remember();
    shared.emplace_back(buffer.watched, buffer.before.size());
  }
  const size_t passed = kernel.passing.Apply(words, count);
  const int returned = (caller ? caller : CallOrEmulate)(kernel.function, words, passed);
  for (const Buffer& buffer : buffers) buffer.CheckUntouched();
  std::vector<Operands> results(lanes.size(), Operands(count));
  for (size_t lane = 0; lane < lanes.size(); ++lane) {
    for (size_t i = 0; i < count; ++i) {
      const Argument& argument = kernel.arguments[i];
      if (argument.is_written()) results[lane][i] = argument.Load(buffers[aliasing[i]].data, lane);
    }
    const Expected expected = Evaluate(kernel, InputMeanings(kernel, lanes[lane]));
    CheckResults(kernel, expected, results[lane], returned);
  }
  return results[tested];
}

std::string DescribeCall(const Kernel& kernel, const Operands& operands, const Aliasing& aliasing) {
  std::string text;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    const size_t first =
        std::find(aliasing.begin(), aliasing.end(), aliasing[i]) - aliasing.begin();
    if (first != i) text += "\n  " + argument.name + " aliases " + kernel.arguments[first].name;
    if (!argument.is_read()) continue;
    text += "\n  " + argument.name + " =";
    for (const Number& limb : operands[i]) text += " " + Hex(limb);
  }
  return text;
}

}  // namespace

Aliasing SeparateBuffers(const Kernel& kernel) {
  Aliasing aliasing(kernel.arguments.size());
  std::iota(aliasing.begin(), aliasing.end(), 0);
  return aliasing;
}

std::vector<Number> InputMeanings(const Kernel& kernel, const Operands& operands) {
  std::vector<Number> meanings;
  for (size_t i = 0; i < kernel.arguments.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    if (argument.is_read()) meanings.push_back(kernel.Meaning(argument, operands[i]));
  }
  return meanings;
}

Operands CheckedCall(const Kernel& kernel, const Operands& operands, const Aliasing& aliasing,
                     const Caller& caller) {
  try {
    return Run(kernel, operands, aliasing, caller);
  } catch (const Failure& failure) {
    throw Failure(kernel.symbol + ": " + failure.what() + DescribeCall(kernel, operands, aliasing));
  }
}

}  // namespace limbsmith
