#include <algorithm>

#include "checks.h"
#include "support/oracle.h"

namespace limbsmith {
namespace {

constexpr size_t kMostExhaustiveArguments = 6;  // 203 partitions

// Two results cannot share a buffer, except that cswap may swap an element with itself.
bool MayShare(const Argument& a, const Argument& b) {
  if (!a.is_pointer() || !b.is_pointer()) return false;
  if (a.is_written() && b.is_written()) return a.is_read() && b.is_read();
  if (a.is_read() && b.is_read()) return a.word == b.word && a.weights == b.weights;
  // A product that is not reduced must not overlap its operands.
  return a.type != Type::kElement || b.type != Type::kElement || a.words == b.words;
}

bool MayJoin(const Kernel& kernel, const Aliasing& earlier, size_t buffer) {
  if (buffer == earlier.size()) return true;
  if (earlier[buffer] != buffer) return false;  // a buffer is numbered by its first argument
  for (size_t i = 0; i < earlier.size(); ++i) {
    if (earlier[i] != buffer) continue;
    if (!MayShare(kernel.arguments[i], kernel.arguments[earlier.size()])) return false;
  }
  return true;
}

std::vector<Aliasing> AllAliasings(const Kernel& kernel) {
  std::vector<Aliasing> aliasings = {{}};
  for (size_t next = 0; next < kernel.arguments.size(); ++next) {
    std::vector<Aliasing> longer;
    for (const Aliasing& earlier : aliasings) {
      for (size_t buffer = 0; buffer <= next; ++buffer) {
        if (!MayJoin(kernel, earlier, buffer)) continue;
        longer.push_back(earlier);
        longer.back().push_back(buffer);
      }
    }
    aliasings = longer;
  }
  return aliasings;
}

std::vector<Aliasing> PairsAndRandomGroups(const Kernel& kernel, Random& random) {
  const size_t count = kernel.arguments.size();
  std::vector<Aliasing> aliasings;
  for (size_t second = 0; second < count; ++second) {
    for (size_t first = 0; first < second; ++first) {
      if (!MayShare(kernel.arguments[first], kernel.arguments[second])) continue;
      aliasings.push_back(SeparateBuffers(kernel));
      aliasings.back()[second] = first;
    }
  }
  for (size_t groups = 0; groups < 60; ++groups) {
    Aliasing aliasing;
    while (aliasing.size() < count) {
      const size_t buffer = random.Below(aliasing.size() + 1);
      if (MayJoin(kernel, aliasing, buffer)) aliasing.push_back(buffer);
    }
    aliasings.push_back(aliasing);
  }
  return aliasings;
}

// The bounds that every reader of `buffer` accepts, or nothing if none reads it.
std::optional<Argument> CommonBounds(const Kernel& kernel, const Aliasing& aliasing,
                                     size_t buffer) {
  std::optional<Argument> common;
  for (size_t i = 0; i < aliasing.size(); ++i) {
    const Argument& argument = kernel.arguments[i];
    if (aliasing[i] != buffer || !argument.is_read()) continue;
    if (!common) common = argument;
    for (size_t limb = 0; limb < argument.weights.size(); ++limb) {
      common->minimum[limb] = std::max(common->minimum[limb], argument.minimum[limb]);
      common->maximum[limb] = std::min(common->maximum[limb], argument.maximum[limb]);
    }
    if (argument.below && (!common->below || *argument.below < *common->below)) {
      common->below = argument.below;
    }
  }
  return common;
}

// Samplers are costly to make, and most buffers have the same bounds.
class SamplerCache {
 public:
  SamplerCache(const Kernel& kernel, Random& random) : kernel_(kernel), random_(random) {}

  Sampler& For(const Argument& bounds) {
    for (auto& [known, sampler] : samplers_) {
      if (known.type == bounds.type && known.weights == bounds.weights &&
          known.minimum == bounds.minimum && known.maximum == bounds.maximum &&
          known.below == bounds.below) {
        return sampler;
      }
    }
    return samplers_.emplace_back(bounds, Sampler(kernel_, bounds, random_)).second;
  }

 private:
  const Kernel& kernel_;
  Random& random_;
  std::vector<std::pair<Argument, Sampler>> samplers_;
};

}  // namespace

void CheckAliasing(const Kernel& kernel, size_t effort) {
  Random random(kernel.symbol);
  SamplerCache samplers(kernel, random);
  const size_t count = kernel.arguments.size();
  const std::vector<Aliasing> aliasings = count <= kMostExhaustiveArguments
                                              ? AllAliasings(kernel)
                                              : PairsAndRandomGroups(kernel, random);
  const size_t cases = std::max<size_t>(3, (IsSlow(kernel.op) ? 12 : 100) / aliasings.size());
  for (const Aliasing& aliasing : aliasings) {
    for (size_t round = 0; round * Thinning(kernel) < cases * effort; ++round) {
      Operands contents(count), operands;
      for (size_t buffer = 0; buffer < count; ++buffer) {
        const auto bounds = CommonBounds(kernel, aliasing, buffer);
        if (!bounds) continue;
        // Equal or zero inputs can hide a word that was overwritten before it was read.
        Sampler& sampler = samplers.For(*bounds);
        contents[buffer] = round % 3 == 2 ? sampler.Any() : sampler.Uniform();
      }
      for (size_t buffer : aliasing) operands.push_back(contents[buffer]);
      CheckedCall(kernel, operands, aliasing);
    }
  }
}

}  // namespace limbsmith
