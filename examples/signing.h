// What the two programs that sign have in common: their arguments, and their files.
#pragma once

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  uint8_t* data;
  size_t size;
} bytes;

static void require(int condition, const char* cause) {
  if (condition) return;
  fprintf(stderr, "%s\n", cause);
  exit(2);
}

static bytes read_file(const char* path) {
  FILE* file = fopen(path, "rb");
  require(file && fseek(file, 0, SEEK_END) == 0 && ftell(file) >= 0, "a file cannot be read");
  bytes whole = {NULL, (size_t)ftell(file)};
  rewind(file);
  whole.data = malloc(whole.size + 1);
  require(whole.data && fread(whole.data, 1, whole.size, file) == whole.size, "a read failed");
  fclose(file);
  return whole;
}

// Each program has these two. The first writes to standard output, and the second gives 1 or 0.
static void sign(const EVP_PKEY* key, bytes message);
static int verify(const EVP_PKEY* key, bytes message, bytes signature);

int main(int argc, char** argv) {
  const int signs = argc == 4 && strcmp(argv[1], "sign") == 0;
  require(signs || (argc == 5 && strcmp(argv[1], "verify") == 0),
          "arguments: sign PRIVATE.pem MESSAGE, or verify PUBLIC.pem MESSAGE SIGNATURE");
  FILE* file = fopen(argv[2], "r");
  EVP_PKEY* key = !file ? NULL : (signs ? PEM_read_PrivateKey : PEM_read_PUBKEY)(file, 0, 0, 0);
  require(key != NULL, "the key cannot be read");
  if (signs) {
    sign(key, read_file(argv[3]));
    return fflush(stdout) != 0 || ferror(stdout) ? 2 : 0;
  }
  const int is_right = verify(key, read_file(argv[3]), read_file(argv[4]));
  puts(is_right ? "right" : "wrong");
  return !is_right;
}
