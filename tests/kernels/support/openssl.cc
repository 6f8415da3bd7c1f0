#include "openssl.h"

#ifdef LIMBSMITH_OPENSSL
#include <openssl/bn.h>
#endif

namespace limbsmith {

#if defined(LIMBSMITH_OPENSSL) && !defined(OPENSSL_NO_EC2M)

namespace {

using Big = std::unique_ptr<BIGNUM, decltype(&BN_free)>;

Big ToBig(const Number& number) {
  BIGNUM* big = nullptr;
  BN_hex2bn(&big, number.get_str(16).c_str());
  return {big, BN_free};
}

enum class Op { kMul, kSqr, kInv, kSqrt };

class BinaryOp : public OpenSslOp {
 public:
  BinaryOp(const Number& modulus, Op op) : op_(op), modulus_(ToBig(modulus)) {
    for (size_t bit = BitLength(modulus); bit-- > 0;) {
      if (mpz_tstbit(modulus.get_mpz_t(), bit)) exponents_.push_back(static_cast<int>(bit));
    }
    exponents_.push_back(-1);
  }

  void SetInputs(const std::vector<Number>& inputs) override {
    a_ = ToBig(inputs.front());
    b_ = ToBig(inputs.back());
  }

  void Run(size_t calls, bool chained) override {
    BIGNUM* r = chained ? a_.get() : r_.get();
    for (; calls > 0; --calls) {
      if (!Call(r, a_.get())) throw Failure("OpenSSL refused its input");
    }
  }

  Number Result() const override {
    char* digits = BN_bn2hex(r_.get());
    const Number result(digits, 16);
    OPENSSL_free(digits);
    return result;
  }

 private:
  int Call(BIGNUM* r, const BIGNUM* a) {
    const int* f = exponents_.data();
    if (op_ == Op::kMul) return BN_GF2m_mod_mul_arr(r, a, b_.get(), f, context_.get());
    if (op_ == Op::kSqr) return BN_GF2m_mod_sqr_arr(r, a, f, context_.get());
    if (op_ == Op::kSqrt) return BN_GF2m_mod_sqrt_arr(r, a, f, context_.get());
    return BN_GF2m_mod_inv(r, a, modulus_.get(), context_.get());
  }

  const Op op_;
  const Big modulus_;
  std::vector<int> exponents_;
  Big r_ = ToBig(0), a_ = ToBig(0), b_ = ToBig(0);
  const std::unique_ptr<BN_CTX, decltype(&BN_CTX_free)> context_{BN_CTX_new(), BN_CTX_free};
};

// BN_GF2m_mod_inv takes only the trinomials and pentanomials of OpenSSL's curves' sizes.
bool Inverts(const Number& modulus) {
  return mpz_popcount(modulus.get_mpz_t()) <= 5 && BitLength(modulus) <= 661;
}

}  // namespace

std::unique_ptr<OpenSslOp> OpenSslOp::Make(const std::string& kind, const Number& modulus,
                                           const std::string& op) {
  if (kind != "binary" || modulus == 0) return nullptr;
  if (op == "mul") return std::make_unique<BinaryOp>(modulus, Op::kMul);
  if (op == "sqr") return std::make_unique<BinaryOp>(modulus, Op::kSqr);
  if (op == "sqrt") return std::make_unique<BinaryOp>(modulus, Op::kSqrt);
  if (op == "inv" && Inverts(modulus)) return std::make_unique<BinaryOp>(modulus, Op::kInv);
  return nullptr;
}

#else

std::unique_ptr<OpenSslOp> OpenSslOp::Make(const std::string&, const Number&, const std::string&) {
  return nullptr;
}

#endif

}  // namespace limbsmith
