// Reference arithmetic that shares nothing with the generator.
#pragma once

#include <gmpxx.h>

#include <memory>
#include <optional>
#include <string>

#include "failure.h"

namespace limbsmith {

using Number = mpz_class;

std::string Hex(const Number& number);
size_t BitLength(const Number& number);

class Field {
 public:
  // `kind` is the manifest's. Throws Failure for a kind that has no reference.
  static std::shared_ptr<const Field> Make(const std::string& kind, const Number& modulus);
  virtual ~Field() = default;

  const Number& modulus() const { return modulus_; }
  // If not, a product is longer than its operands, and must not overlap them.
  virtual bool reduces() const { return true; }
  // 2^255 - 19, or x^233 + x^74 + 1.
  virtual std::string Title() const = 0;

  // sum += word * weight, without reduction.
  virtual void Accumulate(Number& sum, const Number& word, const Number& weight) const = 0;
  virtual Number Reduce(const Number& a) const = 0;
  // 1 + 1 + ... + 1, which in a binary field is only the parity.
  virtual Number FromInteger(const Number& n) const = 0;
  virtual Number Add(const Number& a, const Number& b) const = 0;
  virtual Number Subtract(const Number& a, const Number& b) const = 0;
  Number Multiply(const Number& a, const Number& b) const;
  // 0 for an element that has no inverse.
  virtual Number Invert(const Number& a) const = 0;
  virtual bool IsSquare(const Number& a) const = 0;
  // A root, where one is cheap to find. It only steers inputs; no result is compared with it.
  virtual std::optional<Number> FindRoot(const Number& a) const = 0;
  virtual Number Trace(const Number& a) const;
  virtual Number HalfTrace(const Number& a) const;

 protected:
  explicit Field(const Number& modulus) : modulus_(modulus) {}
  const Number modulus_;
};

}  // namespace limbsmith
