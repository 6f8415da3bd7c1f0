#include "checks.h"

namespace limbsmith {

void CheckAgainstOpenSsl(const Kernel& kernel, OpenSslOp& theirs, size_t effort) {
  Random random(kernel.symbol + " against OpenSSL");
  std::vector<Sampler> samplers;
  for (const Argument& argument : kernel.arguments) samplers.emplace_back(kernel, argument, random);
  for (size_t round = 0; round < 8 * effort; ++round) {
    Operands operands;
    for (Sampler& sampler : samplers) {
      operands.push_back(round % 2 ? sampler.Any() : sampler.Uniform());
    }
    const std::vector<Number> inputs = InputMeanings(kernel, operands);
    if (kernel.op == "inv" && inputs[0] == 0) continue;  // which OpenSSL calls an error
    const Operands outputs = CheckedCall(kernel, operands, SeparateBuffers(kernel));
    const Number ours = kernel.Meaning(kernel.arguments[0], outputs[0]);
    theirs.SetInputs(inputs);
    theirs.Run(1, false);
    if (ours != theirs.Result()) {
      throw Failure(kernel.symbol + " gives " + Hex(ours) + " for " + Hex(inputs[0]) +
                    ", and OpenSSL " + Hex(theirs.Result()));
    }
  }
}

}  // namespace limbsmith
