/* Prints the index of each mutant that agrees with the original on a million random inputs.
 * mutants.inc defines ORIGINAL, MUTANTS, and LIMITS, the largest value of each input limb. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "mutants.inc"

typedef void (*Product)(uint64_t*, const uint64_t*, const uint64_t*);

static const uint64_t limits[] = {LIMITS};
enum { kLimbs = sizeof limits / sizeof *limits };

/* SplitMix64 */
static uint64_t next(uint64_t* state) {
  uint64_t x = *state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

static int agrees(Product mutant) {
  uint64_t state = 0, inputs[2][kLimbs], right[kLimbs], result[kLimbs];
  for (int trial = 0; trial < 1000000; ++trial) {
    for (int i = 0; i < 2 * kLimbs; ++i) {
      uint64_t word = next(&state), limit = limits[i % kLimbs];
      inputs[i / kLimbs][i % kLimbs] = limit == UINT64_MAX ? word : word % (limit + 1);
    }
    ORIGINAL(right, inputs[0], inputs[1]);
    mutant(result, inputs[0], inputs[1]);
    if (memcmp(right, result, sizeof right) != 0) return 0;
  }
  return 1;
}

int main(void) {
  static const Product mutants[] = {MUTANTS};
  for (unsigned i = 0; i < sizeof mutants / sizeof *mutants; ++i) {
    if (agrees(mutants[i])) printf("%u\n", i);
  }
  return 0;
}
