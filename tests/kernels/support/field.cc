#include "field.h"

namespace limbsmith {
namespace {

// The integers modulo an odd number, by GMP.
class PrimeField : public Field {
 public:
  explicit PrimeField(const Number& modulus) : Field(modulus) {}

  std::string Title() const override {
    const size_t bits = BitLength(modulus_);
    const Number gap = (Number(1) << bits) - modulus_;
    if (BitLength(gap) > 64) return Hex(modulus_);
    return "2^" + std::to_string(bits) + " - " + gap.get_str();
  }

  void Accumulate(Number& sum, const Number& word, const Number& weight) const override {
    mpz_addmul(sum.get_mpz_t(), word.get_mpz_t(), weight.get_mpz_t());
  }

  Number Reduce(const Number& a) const override {
    Number r;
    mpz_mod(r.get_mpz_t(), a.get_mpz_t(), modulus_.get_mpz_t());
    return r;
  }

  Number FromInteger(const Number& n) const override { return Reduce(n); }
  Number Add(const Number& a, const Number& b) const override { return Reduce(a + b); }
  Number Subtract(const Number& a, const Number& b) const override { return Reduce(a - b); }

  Number Invert(const Number& a) const override {
    Number r;
    return mpz_invert(r.get_mpz_t(), a.get_mpz_t(), modulus_.get_mpz_t()) ? r : Number(0);
  }

  bool IsSquare(const Number& a) const override {
    return mpz_jacobi(a.get_mpz_t(), modulus_.get_mpz_t()) >= 0;
  }

  // The closed forms for p = 3 mod 4 and p = 5 mod 8.
  std::optional<Number> FindRoot(const Number& a) const override {
    if (!IsSquare(a)) return std::nullopt;
    Number root = Power(a, modulus_ % 4 == 3 ? Number((modulus_ + 1) / 4) : (modulus_ + 3) / 8);
    if (Multiply(root, root) != a) root = Multiply(root, Power(2, (modulus_ - 1) / 4));
    if (Multiply(root, root) != a) return std::nullopt;
    return root;
  }

 private:
  Number Power(const Number& a, const Number& exponent) const {
    Number r;
    mpz_powm(r.get_mpz_t(), a.get_mpz_t(), exponent.get_mpz_t(), modulus_.get_mpz_t());
    return r;
  }
};

// GF(2)[x] modulo a polynomial, one bit at a time. GMP only stores, shifts and XORs the bits.
class BinaryField : public Field {
 public:
  explicit BinaryField(const Number& modulus) : Field(modulus), degree_(BitLength(modulus) - 1) {}

  std::string Title() const override {
    if (mpz_popcount(modulus_.get_mpz_t()) > 7) return "GF(2)[x] / " + Hex(modulus_);
    std::string title;
    for (size_t bit = degree_; bit > 0; --bit) {
      if (!mpz_tstbit(modulus_.get_mpz_t(), bit)) continue;
      title += bit == 1 ? "x + " : "x^" + std::to_string(bit) + " + ";
    }
    return title + "1";
  }

  void Accumulate(Number& sum, const Number& word, const Number& weight) const override {
    Number shifted;
    for (size_t bit = 0, bits = BitLength(weight); bit < bits; ++bit) {
      if (!mpz_tstbit(weight.get_mpz_t(), bit)) continue;
      shifted = word << bit;
      sum ^= shifted;
    }
  }

  Number Reduce(const Number& a) const override {
    Number r = a, shifted;
    while (BitLength(r) > degree_) {
      shifted = modulus_ << (BitLength(r) - 1 - degree_);
      r ^= shifted;
    }
    return r;
  }

  Number FromInteger(const Number& n) const override { return n & 1; }
  Number Add(const Number& a, const Number& b) const override { return Reduce(a ^ b); }
  Number Subtract(const Number& a, const Number& b) const override { return Add(a, b); }

  // Euclid's algorithm, keeping u = a * g and v = a * h.
  Number Invert(const Number& a) const override {
    Number u = Reduce(a), v = modulus_, g = 1, h = 0;
    while (u > 1) {
      if (BitLength(u) < BitLength(v)) {
        u.swap(v);
        g.swap(h);
      }
      const size_t shift = BitLength(u) - BitLength(v);
      u ^= v << shift;
      g ^= h << shift;
    }
    return u == 1 ? Reduce(g) : Number(0);
  }

  bool IsSquare(const Number&) const override { return true; }
  std::optional<Number> FindRoot(const Number&) const override { return std::nullopt; }
  Number Trace(const Number& a) const override { return SumOfConjugates(a, 1); }

  Number HalfTrace(const Number& a) const override {
    if (degree_ % 2 == 0) throw Failure("a field of even degree has no half-trace");
    return SumOfConjugates(a, 2);
  }

 private:
  // The sum of a^(2^i) over the multiples i of `stride` below the degree.
  Number SumOfConjugates(Number a, size_t stride) const {
    Number sum = 0;
    for (size_t i = 0; i < degree_; ++i, a = Multiply(a, a)) {
      if (i % stride == 0) sum ^= a;
    }
    return sum;
  }

  const size_t degree_;
};

// Products that are not reduced. The table's modulus is only a bound on the operands.
template <class Reduced>
class Unreduced : public Reduced {
 public:
  Unreduced(const Number& bound, const char* what) : Reduced(bound), what_(what) {}

  std::string Title() const override {
    return std::to_string(BitLength(this->modulus_) - 1) + "-bit " + what_;
  }

  bool reduces() const override { return false; }
  Number Reduce(const Number& a) const override { return a; }
  Number Invert(const Number& a) const override { return a == 1 ? 1 : 0; }
  std::optional<Number> FindRoot(const Number&) const override { return std::nullopt; }

 private:
  const char* const what_;
};

}  // namespace

std::string Hex(const Number& number) {
  return (number < 0 ? "-0x" : "0x") + Number(abs(number)).get_str(16);
}

size_t BitLength(const Number& number) {
  return number == 0 ? 0 : mpz_sizeinbase(number.get_mpz_t(), 2);
}

std::shared_ptr<const Field> Field::Make(const std::string& kind, const Number& modulus) {
  if (kind == "prime") return std::make_shared<PrimeField>(modulus);
  if (kind == "binary") return std::make_shared<BinaryField>(modulus);
  if (kind == "integer") return std::make_shared<Unreduced<PrimeField>>(modulus, "integers");
  if (kind == "carryless") return std::make_shared<Unreduced<BinaryField>>(modulus, "polynomials");
  throw Failure("no oracle for fields of kind " + kind);
}

Number Field::Multiply(const Number& a, const Number& b) const {
  Number product = 0;
  Accumulate(product, a, b);
  return Reduce(product);
}

Number Field::Trace(const Number&) const { throw Failure("no oracle for trace in this field"); }

Number Field::HalfTrace(const Number&) const {
  throw Failure("no oracle for half_trace in this field");
}

}  // namespace limbsmith
