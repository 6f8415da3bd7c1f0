// The functions of towers and of their peers, as scripts/towers.py lists them.
#pragma once

#include <stddef.h>

struct tower_function {
  const char* name;     // TOWER/OP/BACKEND
  const char* team;     // of a peer, or else empty
  const char* work;     // the same for all that compute the same
  const char* contest;  // the same for the rules of one level's op on one back end, or else empty
  const char* features;
  // The bytes of a coefficient and of the result, if its layout is the peer's. Otherwise 0.
  size_t coefficient_bytes, result_bytes;
  void (*function)(void);
};

#ifdef __cplusplus
extern "C" {
#endif
extern const struct tower_function tower_functions[];
extern const size_t tower_function_count;
#ifdef __cplusplus
}
#endif
