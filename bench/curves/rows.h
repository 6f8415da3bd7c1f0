// What scripts/curves.py tells the benchmark of each scalar multiplication that it built.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct curve_row {
  const char *curve, *op, *backend;
  const char* features;  // separated by spaces
  int (*variable)(uint8_t* out, const uint8_t* scalar, const uint8_t* point);
  int (*fixed)(uint8_t* out, const uint8_t* scalar);
  const uint8_t* base;
  size_t scalar_bytes, point_bytes;
  // A library with OpenSSL's API, its label, and its name for the curve to compare with.
  const char *library, *peer, *peer_curve;
  int is_same_curve;
  int rival;  // another row to compare with, or -1
};

extern const struct curve_row curve_rows[];
extern const size_t curve_row_count;
