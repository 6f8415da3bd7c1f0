#pragma once

#include <algorithm>
#include <vector>

namespace limbsmith {

inline double Quantile(std::vector<double> samples, double fraction) {
  std::sort(samples.begin(), samples.end());
  return samples[static_cast<size_t>(fraction * (samples.size() - 1))];
}

// How far the upper quartile lies above the lower, as a fraction.
inline double Spread(const std::vector<double>& samples) {
  return Quantile(samples, 0.75) / Quantile(samples, 0.25) - 1;
}

}  // namespace limbsmith
