// Ed25519, as in RFC 8032. See docs/points.md.
//
//   ed25519 sign PRIVATE.pem MESSAGE > SIGNATURE
//   ed25519 verify PUBLIC.pem MESSAGE SIGNATURE
#include "edwards25519.h"
// After the curve's own header.
#include "ed25519_verify.h"
#include "signing.h"

// SHA-512 of up to two strings of 32 bytes, and then of the message.
static void hash(uint8_t out[64], const uint8_t* first, const uint8_t* second, bytes message) {
  EVP_MD_CTX* state = EVP_MD_CTX_new();
  require(state && EVP_DigestInit(state, EVP_sha512()) && EVP_DigestUpdate(state, first, 32) &&
              EVP_DigestUpdate(state, second, second ? 32 : 0) &&
              EVP_DigestUpdate(state, message.data, message.size) && EVP_DigestFinal(state, out, 0),
          "SHA-512 failed");
  EVP_MD_CTX_free(state);
}

static void encode_multiple(uint8_t out[32], const edwards25519_scalar_elem* k) {
  uint8_t encoded[32];
  edwards25519_point multiple;
  edwards25519_scalar_to_bytes_be(encoded, k);
  edwards25519_point_mul_base(&multiple, encoded);
  edwards25519_point_encode(out, &multiple, 1);
  OPENSSL_cleanse(encoded, sizeof encoded);
  OPENSSL_cleanse(&multiple, sizeof multiple);
}

static void sign(const EVP_PKEY* key, bytes message) {
  struct {
    uint8_t seed[32], expanded[64], wide[64];
    edwards25519_scalar_elem a, r;
  } secrets;
  uint8_t public_key[32], signature[64], challenge[64];
  edwards25519_scalar_elem s;
  size_t length = sizeof secrets.seed;
  require(EVP_PKEY_is_a(key, "ED25519") && EVP_PKEY_get_raw_private_key(key, secrets.seed, &length),
          "the key is not for Ed25519");
  hash(secrets.expanded, secrets.seed, NULL, (bytes){NULL, 0});
  secrets.expanded[0] &= 0xf8;
  secrets.expanded[31] = (secrets.expanded[31] & 0x3f) | 0x40;
  edwards25519_scalar_from_bytes(&secrets.a, secrets.expanded);
  encode_multiple(public_key, &secrets.a);

  hash(secrets.wide, secrets.expanded + 32, NULL, message);
  edwards25519_scalar_from_wide_bytes(&secrets.r, secrets.wide);
  encode_multiple(signature, &secrets.r);
  hash(challenge, signature, public_key, message);
  edwards25519_scalar_from_wide_bytes(&s, challenge);
  edwards25519_scalar_mul(&s, &s, &secrets.a);
  edwards25519_scalar_add(&s, &s, &secrets.r);
  edwards25519_scalar_to_bytes(signature + 32, &s);
  OPENSSL_cleanse(&secrets, sizeof secrets);
  fwrite(signature, 1, sizeof signature, stdout);
}

static int verify(const EVP_PKEY* key, bytes message, bytes signature) {
  uint8_t public_key[32], challenge[64];
  size_t length = sizeof public_key;
  require(EVP_PKEY_is_a(key, "ED25519") && EVP_PKEY_get_raw_public_key(key, public_key, &length),
          "the key is not for Ed25519");
  if (signature.size != 64) return 0;
  hash(challenge, signature.data, public_key, message);
  return ed25519_verify(signature.data, challenge, public_key, length);
}
