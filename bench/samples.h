// The tuner's method of timing, for C++.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "../templates/tuning/timing.h"

namespace limbsmith {

constexpr int kPairs = 201;

using Samples = std::vector<double>;
using Timer = std::function<double()>;

inline double PairRatio(int pair, const Timer& ours, const Timer& theirs) {
  const auto time_of = [](const void* timer) { return (*static_cast<const Timer*>(timer))(); };
  return ::PairRatio(pair, time_of, &ours, &theirs);
}

inline double Undisturbed(Samples cycles) { return ::Undisturbed(cycles.data(), cycles.size()); }

struct Pair {
  double ours, theirs;
};

// A busy sibling thread slows the two sides unequally, so only the quickest pairs count: those
// within 5% of the quickest twentieth. They are judged by their product, which favours neither
// side.
inline Samples UndisturbedRatios(const std::vector<Pair>& pairs) {
  Samples products, ratios;
  for (const Pair& pair : pairs) products.push_back(pair.ours * pair.theirs);
  const double quick = Quantile(products.data(), products.size(), 0.05);
  for (const Pair& pair : pairs) {
    if (pair.ours * pair.theirs <= std::max(quick, 1.05 * quick))
      ratios.push_back(pair.theirs / pair.ours);
  }
  return ratios;
}

inline double Median(Samples samples) { return Quantile(samples.data(), samples.size(), 0.5); }

// How far the upper quartile lies above the lower, as a fraction.
inline double Spread(Samples samples) {
  const double upper = Quantile(samples.data(), samples.size(), 0.75);
  return upper / Quantile(samples.data(), samples.size(), 0.25) - 1;
}

}  // namespace limbsmith
