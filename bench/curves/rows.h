// What scripts/curve_rows.py tells the benchmark of each whole operation, ours or a peer's.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int variable_function(uint8_t* out, const uint8_t* scalar, const uint8_t* point);
typedef int fixed_function(uint8_t* out, const uint8_t* scalar);
typedef int verify_function(const uint8_t* signature, const uint8_t* hash, const uint8_t* key,
                            size_t key_length);

// The message is empty, or for ECDSA any with this hash. The signature is right.
struct signed_message {
  const uint8_t *signature, *hash, *key;
  size_t key_length;
};

struct curve_row {
  const char *curve, *op, *backend;
  const char* features;  // separated by spaces
  variable_function* variable;
  fixed_function* fixed;
  verify_function* verify;

  // Only ours have these.
  const uint8_t* base;
  const struct signed_message* signed_message;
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
