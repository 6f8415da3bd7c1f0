#include "baselines.h"

#include <alloca.h>

#include <cstring>

#include "limit.h"
#include "support/openssl.h"
#include "support/sampler.h"

namespace limbsmith {
namespace {

constexpr size_t kCacheLine = 64;

Loop OpenSsl(const Contender& contender, const Kernel& kernel, Mode mode) {
  const std::shared_ptr<OpenSslOp> op =
      OpenSslOp::Make(contender.table->kind, kernel.field->modulus(), kernel.op);
  if (!op) return nullptr;
  Random random(kernel.op);
  const Number top = (Number(1) << (BitLength(kernel.field->modulus()) - 1)) - 1;
  op->SetInputs({random.Between(2, top), random.Between(2, top)});
  return [op, mode](size_t calls) { op->Run(calls, mode == Mode::kLatency); };
}

using Binary = void (*)(void*, const void*, const void*);

Binary Sibling(const Contender& contender, const char* op) {
  for (size_t i = 0; i < contender.table->kernel_count; ++i) {
    const table_kernel& row = contender.table->kernels[i];
    if (std::strcmp(row.op, op) == 0 && std::strcmp(row.backend, contender.row->backend) == 0) {
      return reinterpret_cast<Binary>(row.function);
    }
  }
  return nullptr;
}

// The results feed the same inputs as they do in the fused kernel's workload.
Loop Apart(const Contender& contender, const Kernel& kernel, Mode mode) {
  const Binary mul = Sibling(contender, "mul"), add = Sibling(contender, "add");
  const bool sums = kernel.op == "muladd";
  if (!mul || !(sums ? add != nullptr : kernel.op == "mul2")) return nullptr;
  const Argument& element = kernel.arguments.back();
  const size_t size = (element.bytes() + kCacheLine - 1) / kCacheLine * kCacheLine;
  std::vector<unsigned char> memory(7 * size);
  Random random(kernel.symbol);
  for (size_t at = 0; at < memory.size(); at += size) {
    element.Store(Sampler(kernel, element, random).Uniform(), &memory[at], 0);
  }
  return [=](size_t calls) {
    const uintptr_t space = reinterpret_cast<uintptr_t>(alloca(memory.size() + kCacheLine));
    auto* a = reinterpret_cast<unsigned char*>((space + kCacheLine - 1) / kCacheLine * kCacheLine);
    std::memcpy(a, memory.data(), memory.size());
    unsigned char *b = a + size, *c = b + size, *d = c + size, *t = d + size, *u = t + size;
    const bool chained = mode == Mode::kLatency;
    unsigned char* r = chained ? a : u + size;
    const Binary multiply = mul, sum = add;
    if (sums) {
      for (; calls > 0; --calls) multiply(u, c, d), multiply(t, a, b), sum(r, t, u);
    } else {
      for (; calls > 0; --calls) {
        multiply(u, a, c), multiply(r, a, b);
        if (chained) std::swap(u, b);
      }
    }
  };
}

}  // namespace

std::map<std::string, Loop> Baselines(const Contender& contender, Mode mode) {
  if (contender.table->is_peer) return {};
  const Kernel kernel = ParseKernel(*contender.table, *contender.row);
  std::map<std::string, Loop> teams;
  if (Loop loop = OpenSsl(contender, kernel, mode)) teams["openssl"] = loop;
  if (Loop loop = Apart(contender, kernel, mode)) teams[kApart] = loop;
  const table_kernel& row = *contender.row;
  if (Loop loop = Limit(row.multiplier, row.multiplies, row.lanes)) teams[kLimit] = loop;
  return teams;
}

}  // namespace limbsmith
