/* Runs one program on single elements, on arrays and on a group, and compares the three. */
#include <stdio.h>
#include <string.h>

#include "f.h"

enum { kCount = 8 };

int host_has(const char* feature);
int host_has(const char* feature) { return strcmp(feature, "flagm") && strcmp(feature, "zen5"); }

/* x and y are pointers to the form under test, and F names a function on that form. */
#define PROGRAM(F, x, y)          \
  for (int i = 0; i < 20; i++) {  \
    F(mul, x, x, y);              \
    F(sub, y, y, x);              \
    F(sqr_n, x, x, i % 3);        \
    F(g, y, x, y);                \
    F(mul_small, x, x, ~0u - i);  \
    F(cswap, x, y, i & 1);        \
    F(muladd, x, x, y, y, y);     \
    if (i % 7 == 3) F(inv, y, y); \
  }
#define SINGLE(op, ...) f_##op(__VA_ARGS__)
#define ARRAY(op, ...) f_##op##_batch(__VA_ARGS__, kCount)
#define GROUP(op, ...) f_##op##_x8(__VA_ARGS__)

int main(void) {
  uint8_t inputs[2][kCount][F_BYTES], results[4][kCount][F_BYTES];
  int zero[3][kCount], reduced[kCount];
  uint32_t state = 1;
  for (size_t at = 0; at < sizeof inputs; at++) {
    state = state * 1664525 + 1013904223;
    ((uint8_t*)inputs)[at] = (uint8_t)(state >> 24);
  }
  memset(inputs[0][2], 0, F_BYTES);
  memset(inputs[1][5], 0xff, F_BYTES);

  f_elem x[kCount], y[kCount];
  for (int k = 0; k < kCount; k++) {
    (void)f_from_bytes(x, inputs[0][k]);
    (void)f_from_bytes(y, inputs[1][k]);
    zero[0][k] = f_is_zero(x);
    PROGRAM(SINGLE, x, y)
    f_to_bytes(results[0][k], x);
  }

  f_x8 u, v;
  f_from_bytes_batch(reduced, x, (const uint8_t*)inputs[0], kCount);
  f_from_bytes_batch(reduced, y, (const uint8_t*)inputs[1], kCount);
  f_to_x8(&u, x);
  f_from_bytes_x8(reduced, &v, (const uint8_t*)inputs[1]);
  f_is_zero_batch(zero[1], x, kCount);
  f_is_zero_x8(zero[2], &u);
  PROGRAM(ARRAY, x, y)
  f_mul_batch(NULL, NULL, NULL, 0);
  f_to_bytes_batch((uint8_t*)results[1], x, kCount);
  PROGRAM(GROUP, &u, &v)
  f_to_bytes_x8((uint8_t*)results[2], &u);
  f_from_x8(y, &u);
  f_to_bytes_batch((uint8_t*)results[3], y, kCount);

  int agree = zero[0][2] == 1 && reduced[5] == -1;
  for (int i = 1; i < 4; i++) agree &= memcmp(results[0], results[i], sizeof results[0]) == 0;
  for (int i = 1; i < 3; i++) agree &= memcmp(zero[0], zero[i], sizeof zero[0]) == 0;
  printf("%s %s\n", f_x8_backend(), agree ? "agree" : "differ");
  return 0;
}
