// Ed25519's verification, by the equation without the cofactor. Include edwards25519.h first.
#pragma once

#include <string.h>

// Returns 1 if the signature is right. `hash` is SHA-512 of its first half, the key and the
// message.
static int ed25519_verify(const uint8_t signature[64], const uint8_t hash[64], const uint8_t* key,
                          size_t key_length) {
  edwards25519_point p;
  edwards25519_scalar_elem t;
  uint8_t u[32], v[32], encoded[32];
  if (edwards25519_point_decode_any(&p, key, key_length) != 0) return 0;
  if (edwards25519_scalar_from_bytes(&t, signature + 32) != 0) return 0;
  edwards25519_scalar_to_bytes_be(u, &t);
  edwards25519_scalar_from_wide_bytes(&t, hash);
  edwards25519_scalar_to_bytes_be(v, &t);
  edwards25519_point_neg(&p, &p);
  edwards25519_point_mul2_vartime(&p, u, v, &p);
  edwards25519_point_encode(encoded, &p, 1);
  return memcmp(encoded, signature, sizeof encoded) == 0;
}
