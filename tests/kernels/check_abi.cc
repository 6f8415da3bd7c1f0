#include "abi/watched_call.h"
#include "checks.h"
#include "support/emulation.h"

namespace limbsmith {
namespace {

constexpr size_t kCalls = 8;

}  // namespace

void CheckAbi(const Kernel& kernel, const Convention& convention) {
  Random random(kernel.symbol + " abi");
  std::vector<Sampler> samplers;
  for (const Argument& argument : kernel.arguments) samplers.emplace_back(kernel, argument, random);
  for (size_t call = 0; call < kCalls; ++call) {
    Operands operands;
    for (Sampler& sampler : samplers) operands.push_back(sampler.Uniform());
    CheckedCall(kernel, operands, SeparateBuffers(kernel),
                [&](kernel_function function, const CallArguments& arguments, size_t count) {
                  const bool step = call == 0 && !IsEmulating();
                  return WatchedCall(convention, function, arguments, count, step);
                });
  }
}

}  // namespace limbsmith
