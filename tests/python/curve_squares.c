// Writes a byte for each element on standard input: 1 if it is a square, else 0.
#include <stdio.h>

#include "toy.h"

int main(void) {
  uint8_t value[TOY_BYTES];
  while (fread(value, sizeof value, 1, stdin) == 1) putchar(IS_SQUARE(value));
  return 0;
}
