// Prints two public keys and each side's shared secret, for a Montgomery curve called `found`.
#include <stdio.h>

#include "found.h"

static void show(const uint8_t* bytes) {
  for (int i = 0; i < FOUND_POINT_BYTES; i++) printf("%02x", bytes[i]);
  printf("\n");
}

int main(void) {
  uint8_t secret[2][FOUND_SCALAR_BYTES], public_key[2][FOUND_POINT_BYTES];
  for (int side = 0; side < 2; side++) {
    if (fread(secret[side], FOUND_SCALAR_BYTES, 1, stdin) != 1) return 2;
    if (found_scalarmult_base(public_key[side], secret[side]) != 0) return 1;
    show(public_key[side]);
  }
  for (int side = 0; side < 2; side++) {
    uint8_t shared[FOUND_POINT_BYTES];
    if (found_scalarmult(shared, secret[side], public_key[1 - side]) != 0) return 1;
    show(shared);
  }
  return 0;
}
