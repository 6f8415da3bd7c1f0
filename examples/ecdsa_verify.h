// ECDSA's verification, on a curve whose field and order are equally long. Include its header
// first, and define CURVE as its name and SIZE as those bytes.
#pragma once

#define JOINED(left, right) left##_##right
#define ON(curve, name) JOINED(curve, name)
#define POINT(name) ON(CURVE, point_##name)
#define SCALAR(name) ON(CURVE, scalar_##name)

typedef ON(CURVE, point) point;
typedef SCALAR(elem) scalar;

// Sets x to the point's x modulo the order. Returns 0 if the point is infinite.
static int x_of(scalar* x, const point* p) {
  uint8_t encoded[1 + SIZE];
  const size_t length = POINT(encode)(encoded, p, 1);
  SCALAR(from_bytes_be)(x, encoded + 1);
  return length == sizeof encoded;
}

// Returns 1 if the signature, which is r and then s, is right. The key is encoded as in SEC 1.
static int ecdsa_verify(const uint8_t signature[2 * SIZE], const uint8_t hash[SIZE],
                        const uint8_t* key, size_t key_length) {
  point p;
  scalar r, s, t;
  uint8_t u[SIZE], v[SIZE];
  if (POINT(decode)(&p, key, key_length) != 0) return 0;
  if (SCALAR(from_bytes_be)(&r, signature) != 0 || SCALAR(is_zero)(&r)) return 0;
  if (SCALAR(from_bytes_be)(&s, signature + SIZE) != 0 || SCALAR(is_zero)(&s)) return 0;
  SCALAR(inv)(&s, &s);
  SCALAR(from_bytes_be)(&t, hash);
  SCALAR(mul)(&t, &t, &s);
  SCALAR(to_bytes_be)(u, &t);
  SCALAR(mul)(&t, &r, &s);
  SCALAR(to_bytes_be)(v, &t);
  POINT(mul2_vartime)(&p, u, v, &p);
  return x_of(&t, &p) && SCALAR(equal)(&t, &r);
}
