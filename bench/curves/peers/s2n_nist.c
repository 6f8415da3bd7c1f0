// The routines of s2n-bignum with which AWS-LC multiplies any point on NIST's curves, with our
// arguments. Unlike AWS-LC, this checks no point. It is compiled for each VARIANT(name).
#include "words.h"

enum { kMostWords = 9 };

typedef void Unary(uint64_t* r, const uint64_t* a);
typedef void Binary(uint64_t* r, const uint64_t* a, const uint64_t* b);

struct curve {
  size_t bytes;
  Binary *scalarmul, *mul;
  Unary *invert, *to_form, *from_form;
};

static inline int multiply(struct curve curve, uint8_t* out, const uint8_t* scalar,
                           const uint8_t* point) {
  const size_t size = curve.bytes, words = (size + 7) / 8;
  uint64_t k[kMostWords] = {0}, p[3 * kMostWords] = {0}, r[3 * kMostWords], factor[kMostWords];
  reverse(k, scalar, size);
  reverse(p, point, size);
  reverse(p + words, point + size, size);
  p[2 * words] = 1;
  for (size_t at = 0; curve.to_form && at < 3 * words; at += words) curve.to_form(p + at, p + at);
  curve.scalarmul(r, k, p);

  uint64_t* const inverse = p;
  curve.invert(inverse, r + 2 * words);
  curve.mul(factor, inverse, inverse);
  for (size_t at = 0; at < 2; at++) {
    uint64_t* const coordinate = r + at * words;
    if (at > 0) curve.mul(factor, factor, inverse);
    curve.mul(coordinate, coordinate, factor);
    if (curve.from_form) curve.from_form(coordinate, coordinate);
    reverse(out + at * size, coordinate, size);
  }
  return 0;
}

Binary VARIANT(p256_montjscalarmul), VARIANT(bignum_montmul_p256);
Unary bignum_montinv_p256, VARIANT(bignum_tomont_p256), VARIANT(bignum_deamont_p256);

int VARIANT(s2n_secp256r1_scalarmult)(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  const struct curve curve = {32,
                              VARIANT(p256_montjscalarmul),
                              VARIANT(bignum_montmul_p256),
                              bignum_montinv_p256,
                              VARIANT(bignum_tomont_p256),
                              VARIANT(bignum_deamont_p256)};
  return multiply(curve, out, scalar, point);
}

Binary VARIANT(p384_montjscalarmul), VARIANT(bignum_montmul_p384);
Unary bignum_montinv_p384, VARIANT(bignum_tomont_p384), VARIANT(bignum_deamont_p384);

int VARIANT(s2n_secp384r1_scalarmult)(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  const struct curve curve = {48,
                              VARIANT(p384_montjscalarmul),
                              VARIANT(bignum_montmul_p384),
                              bignum_montinv_p384,
                              VARIANT(bignum_tomont_p384),
                              VARIANT(bignum_deamont_p384)};
  return multiply(curve, out, scalar, point);
}

Binary VARIANT(p521_jscalarmul), VARIANT(bignum_mul_p521);
Unary bignum_inv_p521;

int VARIANT(s2n_secp521r1_scalarmult)(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  const struct curve curve = {
      66, VARIANT(p521_jscalarmul), VARIANT(bignum_mul_p521), bignum_inv_p521, NULL, NULL};
  return multiply(curve, out, scalar, point);
}
