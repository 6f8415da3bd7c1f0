// libsodium's portable X25519 and edwards25519, with our arguments. Its X25519 is static.
#include "crypto_scalarmult/curve25519/ref10/x25519_ref10.c"
#include "words.h"

int sodium_x25519_scalarmult(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  return crypto_scalarmult_curve25519_ref10(out, scalar, point);
}

int sodium_x25519_scalarmult_base(uint8_t* out, const uint8_t* scalar) {
  return crypto_scalarmult_curve25519_ref10_base(out, scalar);
}

int sodium_edwards25519_scalarmult_base(uint8_t* out, const uint8_t* scalar) {
  uint8_t bytes[32];
  ge25519_p3 point;
  reverse(bytes, scalar, sizeof bytes);
  ge25519_scalarmult_base(&point, bytes);
  fe25519_invert(point.Z, point.Z);
  for (int at = 0; at < 2; at++) {
    fe25519_mul(point.T, at ? point.Y : point.X, point.Z);
    fe25519_tobytes(bytes, point.T);
    reverse(out + at * sizeof bytes, bytes, sizeof bytes);
  }
  return 0;
}
