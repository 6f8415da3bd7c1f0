// s2n-bignum's X25519 and edwards25519, with our arguments. It is compiled for each VARIANT(name).
#include "words.h"

void VARIANT(curve25519_x25519_byte)(uint8_t* out, const uint8_t* scalar, const uint8_t* point);
void VARIANT(curve25519_x25519base_byte)(uint8_t* out, const uint8_t* scalar);
void VARIANT(edwards25519_scalarmulbase)(uint64_t* out, const uint64_t* scalar);

int VARIANT(s2n_x25519_scalarmult)(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  VARIANT(curve25519_x25519_byte)(out, scalar, point);
  return 0;
}

int VARIANT(s2n_x25519_scalarmult_base)(uint8_t* out, const uint8_t* scalar) {
  VARIANT(curve25519_x25519base_byte)(out, scalar);
  return 0;
}

int VARIANT(s2n_edwards25519_scalarmult_base)(uint8_t* out, const uint8_t* scalar) {
  uint64_t k[4], point[8];
  reverse(k, scalar, 32);
  VARIANT(edwards25519_scalarmulbase)(point, k);
  reverse(out, point, 32);
  reverse(out + 32, point + 4, 32);
  return 0;
}
