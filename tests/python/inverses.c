// Inverts each element on standard input, in place, with one back end's functions.
#include <stdio.h>

#include "toy.h"

int main(void) {
  uint8_t value[TOY_BYTES];
  toy_elem element;
  void* limbs = &element;
  while (fread(value, sizeof value, 1, stdin) == 1) {
    FROM_BYTES(limbs, value);
    INV(limbs, limbs);
    TO_BYTES(value, limbs);
    fwrite(value, sizeof value, 1, stdout);
  }
  return 0;
}
