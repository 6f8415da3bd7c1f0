// libsodium's functions are static, in headers that are fetched at benchmark time. Each is
// flattened into its one caller here, so it pays for no extra call.
#include <stddef.h>
#include <stdint.h>

#define CONFIGURED 1
#if UINTPTR_MAX > UINT32_MAX
#define HAVE_TI_MODE 1
#endif
#include "ed25519_ref10.h"

__attribute__((flatten)) void sodium_fe25519_mul(fe25519 h, const fe25519 f, const fe25519 g) {
  fe25519_mul(h, f, g);
}

__attribute__((flatten)) void sodium_fe25519_sq(fe25519 h, const fe25519 f) { fe25519_sq(h, f); }
