// libsecp256k1's ECDH and key generation, with our arguments. The crate renames its symbols.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "secp256k1_ecdh.h"
#include "secp256k1_preallocated.h"

#define SECP(name) rustsecp256k1_v0_14_##name

static SECP(context) * context;

__attribute__((constructor)) static void create_context(void) {
  void* memory = malloc(SECP(context_preallocated_size)(SECP256K1_CONTEXT_NONE));
  context = SECP(context_preallocated_create)(memory, SECP256K1_CONTEXT_NONE);
}

// In place of ECDH's hash, which ours does not compute.
static int copy_point(unsigned char* out, const unsigned char* x, const unsigned char* y,
                      void* unused) {
  (void)unused;
  memcpy(out, x, 32);
  memcpy(out + 32, y, 32);
  return 1;
}

int secp_secp256k1_curve_scalarmult(uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  uint8_t encoded[65] = {SECP256K1_TAG_PUBKEY_UNCOMPRESSED};
  memcpy(encoded + 1, point, 64);
  SECP(pubkey) key;
  if (!SECP(ec_pubkey_parse)(context, &key, encoded, sizeof encoded)) return -1;
  return SECP(ecdh)(context, out, &key, scalar, copy_point, NULL) - 1;
}

int secp_secp256k1_curve_scalarmult_base(uint8_t* out, const uint8_t* scalar) {
  uint8_t encoded[65];
  size_t size = sizeof encoded;
  SECP(pubkey) key;
  if (!SECP(ec_pubkey_create)(context, &key, scalar)) return -1;
  SECP(ec_pubkey_serialize)(context, encoded, &size, &key, SECP256K1_EC_UNCOMPRESSED);
  memcpy(out, encoded + 1, 64);
  return 0;
}
