// The campaigns that a kernel must survive. Each throws Failure at the first broken promise.
// `effort` multiplies the number of random cases.
#pragma once

#include "abi/machine.h"
#include "machine.h"
#include "support/checked_call.h"
#include "support/emulation.h"
#include "support/openssl.h"
#include "support/oracle.h"
#include "support/ring_table.h"
#include "support/sampler.h"

namespace limbsmith {

// Under Bochs or QEMU a call costs tens of times as much, so fewer are made.
inline bool RunsEmulated() {
  static const bool whole_program = IsEmulated();
  return whole_program || IsEmulating();
}

inline size_t Affordable(size_t cases) { return RunsEmulated() ? cases / 4 : cases; }

// By how much a slow op's cases are thinned out: its time grows with the cube of the field's size.
inline size_t Thinning(const Kernel& kernel) {
  const size_t size = BitLength(kernel.field->modulus()) / 512;
  return IsSlow(kernel.op) && size > 1 ? size * size * size : 1;
}

// Edge inputs in every pair, random and extreme inputs, and inputs aimed at edge results.
void CheckValues(const Kernel& kernel, size_t effort);

// Every way for the pointers to coincide; for more than six, every pair and random groups.
void CheckAliasing(const Kernel& kernel, size_t effort);

// Random and extreme inputs, against a second oracle.
void CheckAgainstOpenSsl(const Kernel& kernel, OpenSslOp& theirs, size_t effort);

// Right results through a trampoline that watches the calling convention at every instruction.
void CheckAbi(const Kernel& kernel, const Convention& convention);

// One back end's kernels in a long random program, each fed what the others produced.
void CheckChain(const std::vector<Kernel>& kernels, size_t effort);

// By the stated bounds alone, every element that one kernel may produce is accepted by all.
void CheckBoundsCompose(const std::vector<Kernel>& kernels);

// One function of a cyclic ring: extreme and random elements, apart and in place.
void CheckRing(const ring_table& ring, const ring_function& row, size_t effort);

}  // namespace limbsmith
