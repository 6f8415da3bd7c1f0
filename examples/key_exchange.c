// X25519 key agreement on the key files of the `openssl` command. See docs/curves.md.
//
//   key_exchange public PRIVATE.der > PUBLIC.der
//   key_exchange derive PRIVATE.der PEER.der > SECRET
#include <stdio.h>
#include <string.h>

#include "x25519.h"

// In DER, each key of RFC 8410 is a fixed prefix and then 32 bytes.
static const uint8_t kPrivate[] = {0x30, 0x2e, 2, 1, 0, 0x30, 5, 6, 3, 43, 101, 110, 4, 34, 4, 32};
static const uint8_t kPublic[] = {0x30, 0x2a, 0x30, 5, 6, 3, 43, 101, 110, 3, 33, 0};

static int read_key(uint8_t key[32], const char* path, const uint8_t* prefix, size_t length) {
  uint8_t bytes[64];
  FILE* file = fopen(path, "rb");
  const size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
  if (file) fclose(file);
  if (size != length + 32 || memcmp(bytes, prefix, length) != 0) {
    fprintf(stderr, "%s is not the right kind of X25519 key in DER\n", path);
    return -1;
  }
  memcpy(key, bytes + length, 32);
  return 0;
}

int main(int argc, char** argv) {
  uint8_t secret[32], peer[32], out[32];
  const int derives = argc == 4 && strcmp(argv[1], "derive") == 0;
  if (!derives && !(argc == 3 && strcmp(argv[1], "public") == 0)) {
    fprintf(stderr, "usage: key_exchange public PRIVATE | derive PRIVATE PEER\n");
    return 2;
  }
  if (read_key(secret, argv[2], kPrivate, sizeof kPrivate) != 0) return 1;
  if (derives && read_key(peer, argv[3], kPublic, sizeof kPublic) != 0) return 1;
  if ((derives ? x25519_scalarmult(out, secret, peer) : x25519_scalarmult_base(out, secret)) != 0) {
    fprintf(stderr, "the point has small order\n");
    return 1;
  }
  if (!derives) fwrite(kPublic, 1, sizeof kPublic, stdout);
  fwrite(out, 1, sizeof out, stdout);
  return fflush(stdout) != 0 || ferror(stdout);
}
