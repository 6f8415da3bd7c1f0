// Reads scalars and points, end to end. For each pair and each function of functions.inc, it
// writes the status as a byte, and then the multiple.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Defines kPointBytes, kScalarBytes and `multiply`, which calls one of kFunctions.
#include "functions.inc"

int main(void) {
  uint8_t scalar[kScalarBytes], point[kPointBytes], out[kPointBytes];
  while (fread(scalar, sizeof scalar, 1, stdin) == 1 && fread(point, sizeof point, 1, stdin) == 1) {
    for (int function = 0; function < kFunctions; function++) {
      memset(out, 0x5a, sizeof out);
      putchar(multiply(function, out, scalar, point));
      fwrite(out, sizeof out, 1, stdout);
    }
  }
  return 0;
}
