// Inputs that a contract accepts, weighted towards those that expose carry bugs.
#pragma once

#include "kernel.h"

namespace limbsmith {

// Seeded by name, so that a failure repeats. LIMBSMITH_SEED varies every sequence.
class Random {
 public:
  explicit Random(const std::string& name);
  size_t Below(size_t limit);
  Number Between(const Number& low, const Number& high);

 private:
  gmp_randclass state_;
};

class Sampler {
 public:
  Sampler(const Kernel& kernel, const Argument& argument, Random& random);

  // All-max and all-min limbs, their mixes, and values near 0, p, 2p and powers of two.
  const std::vector<Limbs>& edges() const { return edges_; }
  Limbs Uniform();
  // Any of: an edge, uniform limbs, or limbs that are each at an extreme.
  Limbs Any();
  // Limbs, often not the tightest, whose meaning is `element`.
  std::optional<Limbs> Represent(const Number& element);

 private:
  std::optional<Limbs> Encode(const Number& value, bool redundant);
  Limbs FitBelow(Limbs limbs) const;
  Limbs Extreme();
  void AddLimbEdges();
  void AddValueEdges();
  void AddEdge(const Limbs& limbs);

  std::shared_ptr<const Field> field_;
  Argument argument_;
  Number inverse_scale_;
  Random& random_;
  Limbs least_below_, most_below_;  // the range of the sum of the limbs under each index
  std::vector<Limbs> edges_;
};

}  // namespace limbsmith
