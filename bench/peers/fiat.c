// fiat-crypto's functions are static, in headers that are fetched at benchmark time. Each has one
// caller here, so it is compiled into that caller and pays for no extra call.
#include <stdint.h>

#define OPENSSL_UNUSED __attribute__((unused))

#if UINTPTR_MAX > UINT32_MAX
#include "curve25519_64.h"
#include "p521_64.h"
typedef uint64_t limb;
#else
#include "curve25519_32.h"
#include "p521_32.h"
typedef uint32_t limb;
#endif

void fiat_mul_p521(limb* r, const limb* a, const limb* b) { fiat_secp521r1_carry_mul(r, a, b); }
void fiat_sqr_p521(limb* r, const limb* a) { fiat_secp521r1_carry_square(r, a); }
void fiat_mul_p25519(limb* r, const limb* a, const limb* b) { fiat_25519_carry_mul(r, a, b); }
void fiat_sqr_p25519(limb* r, const limb* a) { fiat_25519_carry_square(r, a); }
