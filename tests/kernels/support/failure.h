#pragma once

#include <stdexcept>

namespace limbsmith {

// A broken contract, or a contract that cannot be checked.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace limbsmith
