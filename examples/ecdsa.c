// ECDSA on P-256 with SHA-256, or with -DP384 on P-384 with SHA-384. See docs/points.md.
//
//   ecdsa sign PRIVATE.pem MESSAGE > SIGNATURE
//   ecdsa verify PUBLIC.pem MESSAGE SIGNATURE
#include <openssl/ec.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#ifdef P384
#include "secp384r1.h"
#define CURVE secp384r1
#define SIZE SECP384R1_SCALAR_BYTES
#define GROUP "secp384r1"
#define HASH SHA384
#else
#include "secp256r1.h"
#define CURVE secp256r1
#define SIZE SECP256R1_SCALAR_BYTES
#define GROUP "prime256v1"
#define HASH SHA256
#endif

#include "ecdsa_verify.h"
#include "signing.h"

static void require_group(const EVP_PKEY* key) {
  char name[32];
  require(EVP_PKEY_get_group_name(key, name, sizeof name, NULL) && strcmp(name, GROUP) == 0,
          "the key is not on " GROUP);
}

static void sign(const EVP_PKEY* key, bytes message) {
  // A double-length random number has no bias to speak of, once it is reduced.
  struct {
    uint8_t wide[2 * SIZE], encoded[SIZE];
    scalar d, k;
    point multiple;
  } secrets;
  uint8_t hash[SIZE], encoded[SIZE];
  scalar z, r, s;
  BIGNUM* d = NULL;
  require_group(key);
  require(EVP_PKEY_get_bn_param(key, "priv", &d) && BN_bn2binpad(d, secrets.encoded, SIZE) == SIZE,
          "the private key is too long");
  BN_clear_free(d);
  SCALAR(from_bytes_be)(&secrets.d, secrets.encoded);
  SCALAR(from_bytes_be)(&z, HASH(message.data, message.size, hash));
  do {
    require(RAND_priv_bytes(secrets.wide, sizeof secrets.wide) == 1, "there is no randomness");
    SCALAR(from_wide_bytes)(&secrets.k, secrets.wide);
    SCALAR(to_bytes_be)(secrets.encoded, &secrets.k);
    POINT(mul_base)(&secrets.multiple, secrets.encoded);
    x_of(&r, &secrets.multiple);
    SCALAR(inv)(&secrets.k, &secrets.k);
    SCALAR(mul)(&s, &r, &secrets.d);
    SCALAR(add)(&s, &s, &z);
    SCALAR(mul)(&s, &s, &secrets.k);
  } while (SCALAR(is_zero)(&r) || SCALAR(is_zero)(&s));
  OPENSSL_cleanse(&secrets, sizeof secrets);

  ECDSA_SIG* pair = ECDSA_SIG_new();
  SCALAR(to_bytes_be)(encoded, &r);
  BIGNUM* first = BN_bin2bn(encoded, SIZE, NULL);
  SCALAR(to_bytes_be)(encoded, &s);
  require(pair && ECDSA_SIG_set0(pair, first, BN_bin2bn(encoded, SIZE, NULL)), "out of memory");
  uint8_t der[2 * SIZE + 16], *end = der;
  fwrite(der, 1, (size_t)i2d_ECDSA_SIG(pair, &end), stdout);
  ECDSA_SIG_free(pair);
}

static int verify(const EVP_PKEY* key, bytes message, bytes signature) {
  uint8_t encoded[1 + 2 * SIZE], both[2 * SIZE], hash[SIZE], *again = NULL;
  size_t length;
  require_group(key);
  require(EVP_PKEY_get_octet_string_param(key, "pub", encoded, sizeof encoded, &length),
          "the public key is too long");
  const uint8_t* at = signature.data;
  ECDSA_SIG* pair = d2i_ECDSA_SIG(NULL, &at, (long)signature.size);
  // Only the one spelling in DER counts.
  const int is_read = pair && (size_t)i2d_ECDSA_SIG(pair, &again) == signature.size &&
                      memcmp(again, signature.data, signature.size) == 0 &&
                      BN_bn2binpad(ECDSA_SIG_get0_r(pair), both, SIZE) == SIZE &&
                      BN_bn2binpad(ECDSA_SIG_get0_s(pair), both + SIZE, SIZE) == SIZE;
  OPENSSL_free(again);
  ECDSA_SIG_free(pair);
  return is_read && ecdsa_verify(both, HASH(message.data, message.size, hash), encoded, length);
}
