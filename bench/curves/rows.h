// What scripts/curve_rows.py tells the benchmark of each scalar multiplication, ours or a peer's.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct curve_row {
  const char *curve, *op, *backend;
  const char* features;  // separated by spaces
  int (*variable)(uint8_t* out, const uint8_t* scalar, const uint8_t* point);
  int (*fixed)(uint8_t* out, const uint8_t* scalar);

  // Only ours have these.
  const uint8_t* base;
  size_t scalar_bytes, point_bytes;
  int is_scalar;
  const char* multiplies;            // each kind that a call executes, and how often
  const struct curve_row* unshared;  // the same without shared products

  // Only peers have these. One with neither a function nor a library is missing.
  const char* peer;
  const char *library, *peer_curve;  // with OpenSSL's API, and its name for the curve
  int is_other_curve;
};

extern const struct curve_row curve_rows[];
extern const size_t curve_row_count;
