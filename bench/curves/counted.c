// One X25519, for scripts/curves_counted.py to trace. The argument is `libsodium`, `ours` or
// `none`.
#include <stdio.h>
#include <string.h>

#include "crypto_scalarmult/curve25519/ref10/x25519_ref10.c"
#include "x25519.h"

int main(int argc, char** argv) {
  static const uint8_t scalar[32] = {0x58, 0xa7, 0x13}, point[32] = {9};
  uint8_t out[32] = {0};
  if (argc != 2) return 2;
  x25519_scalarmult_backend();
  x25519_backend();
  if (strcmp(argv[1], "libsodium") == 0) crypto_scalarmult_curve25519_ref10(out, scalar, point);
  if (strcmp(argv[1], "ours") == 0) x25519_scalarmult(out, scalar, point);
  puts(x25519_scalarmult_backend());
  return fwrite(out, 1, sizeof out, stdout) != sizeof out;
}
