// Big-endian bytes to and from little-endian words, on a little-endian machine.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline void reverse(void* out, const void* in, size_t size) {
  uint8_t* to = out;
  const uint8_t* from = in;
  for (uint64_t word; size >= sizeof word; to += sizeof word) {
    memcpy(&word, from + (size -= sizeof word), sizeof word);
    word = __builtin_bswap64(word);
    memcpy(to, &word, sizeof word);
  }
  while (size > 0) *to++ = from[--size];
}
