// An operation with its operands, ready to be repeated.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace limbsmith {

using Bytes = std::vector<uint8_t>;

struct Work {
  std::function<void()> run;  // empty if the peer, or its curve, is missing
  std::shared_ptr<Bytes> out;
};

}  // namespace limbsmith
