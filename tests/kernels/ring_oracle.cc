#include "ring_oracle.h"

#include <gtest/gtest.h>

#include "support/failure.h"
#include "support/field.h"

namespace limbsmith {
namespace {

using Coefficients = std::vector<uint16_t>;

Coefficients Read(const ring_table& ring, const Element& bytes) {
  Coefficients x(ring.degree);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = ring.bits == 1 ? bytes[i / 8] >> i % 8 & 1 : bytes[2 * i] | bytes[2 * i + 1] << 8;
  return x;
}

Element Written(const ring_table& ring, const Coefficients& x, size_t size) {
  Element bytes(size);
  for (size_t i = 0; i < x.size(); ++i) {
    const unsigned value = x[i] & ((1u << ring.bits) - 1);
    if (ring.bits == 1) bytes[i / 8] |= value << i % 8;
    if (ring.bits > 1) bytes[2 * i] = value & 255, bytes[2 * i + 1] = value >> 8;
  }
  return bytes;
}

Coefficients Sum(Coefficients x, int sign, const Coefficients& y) {
  for (size_t i = 0; i < x.size(); ++i) x[i] += sign * y[i];
  return x;
}

// GMP multiplies the two as integers, with each coefficient in 64 bits, which no column overflows.
Coefficients Product(const ring_table& ring, const Coefficients& x, const Coefficients& y) {
  const auto spread = [](const Coefficients& narrow) {
    const std::vector<uint64_t> wide(narrow.begin(), narrow.end());
    Number number;
    mpz_import(number.get_mpz_t(), wide.size(), -1, sizeof wide[0], 0, 0, wide.data());
    return number;
  };
  const Number product = spread(x) * spread(y);
  std::vector<uint64_t> columns(2 * ring.degree);
  mpz_export(columns.data(), nullptr, -1, sizeof columns[0], 0, 0, product.get_mpz_t());
  Coefficients z(ring.degree);
  for (size_t i = 0; i < z.size(); ++i) z[i] = columns[i] + ring.wrap * columns[i + z.size()];
  return z;
}

}  // namespace

Element RingAnswer(const ring_table& ring, const std::string& op, char output,
                   const std::vector<Element>& inputs) {
  const auto in = [&](size_t at) { return Read(ring, inputs.at(at)); };
  const auto times = [&](size_t x, size_t y) { return Product(ring, in(x), in(y)); };
  const auto answer = [&] {
    if (op == "add" || op == "sub") return Sum(in(0), op == "add" ? 1 : -1, in(1));
    if (op == "mul" || op == "mul2") return times(0, output == 'r' ? 1 : 2);
    if (op == "sqr") return times(0, 0);
    if (op == "muladd") return Sum(times(0, 1), 1, times(2, 3));
    throw Failure("a ring has no " + op);
  };
  return Written(ring, answer(), inputs.at(0).size());
}

TEST(RingOracle, WrapsAroundWithTheRingsSign) {
  // (1 + 2x + 3x^2)(4 + 5x + 6x^2) = 4 + 13x + 28x^2 + 27x^3 + 18x^4
  const std::vector<Element> inputs = {{1, 0, 2, 0, 3, 0, 9, 9}, {4, 0, 5, 0, 6, 0, 9, 9}};
  ring_table ring = {"", "", "", 3, 1, 6, nullptr, 0};
  EXPECT_EQ(RingAnswer(ring, "mul", 'r', inputs), Element({31, 0, 31, 0, 28, 0, 0, 0}));
  ring.wrap = -1;
  EXPECT_EQ(RingAnswer(ring, "mul", 'r', inputs), Element({41, 0, 59, 0, 28, 0, 0, 0}));
}

TEST(RingOracle, PacksBitsLowestFirst) {
  // (1 + x^9)(x + x^2) = x + x^2 + 1 + x, modulo x^10 - 1
  const ring_table ring = {"", "", "", 10, 1, 1, nullptr, 0};
  EXPECT_EQ(RingAnswer(ring, "mul", 'r', {{0x01, 0xf2}, {0x06, 0}}), Element({0x05, 0}));
}

}  // namespace limbsmith
