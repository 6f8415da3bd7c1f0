// Encodes and decodes at the very end of a page, so that a byte too many ends the program.
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "toy.h"

static int failures;

static void expect(int condition, const char* what, size_t length) {
  if (!condition) failures += printf("%s, at the length %zu\n", what, length);
}

int main(void) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  uint8_t* end = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (end == MAP_FAILED || mprotect(end += page, page, PROT_NONE) != 0) return 1;
  toy_point base, neutral, found;
  toy_point_base(&base);
  toy_point_neutral(&neutral);
  for (int compressed = -1; compressed <= 0; compressed++) {
    const size_t size = compressed ? TOY_COMPRESSED_BYTES : TOY_ENCODED_BYTES;
    uint8_t encoded[TOY_ENCODED_BYTES + 2] = {0};
    expect(toy_point_encode(end - size, &base, compressed) == size, "encode's result", size);
    memcpy(encoded, end - size, size);
    for (size_t length = 0; length <= sizeof encoded; length++) {
      const uint8_t* given = memcpy(end - length, encoded, length);
      const int status = length == size ? 0 : -1;
      const toy_point* wanted = status ? &neutral : &base;
      expect(toy_point_decode(&found, given, length) == status, "decode's result", length);
      expect(toy_point_equal(&found, wanted), "decode's point", length);
      expect(toy_point_decode_any(&found, given, length) == status, "decode_any's result", length);
      expect(toy_point_equal(&found, wanted), "decode_any's point", length);
    }
    // Its low bits alone would be a right length.
    const size_t huge = (SIZE_MAX & ~(size_t)UINT32_MAX) | size;
    expect(huge == size || toy_point_decode(&found, encoded, huge) == -1, "decode's result", huge);
  }
  expect(toy_point_decode(&found, NULL, 0) == -1, "decode's result", 0);
  if (!failures) fputs("passed", stdout);
  return 0;
}
