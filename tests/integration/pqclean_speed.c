// Usage: speed "key generation"|encapsulation|decapsulation
// Prints how many of that operation run in a second, in the scheme that PQCLEAN_NAMESPACE names.
#include <stdio.h>

#include "../../templates/tuning/timing.h"
#include "api.h"

#define JOINED(space, name) space##_##name
#define WITHIN(space, name) JOINED(space, name)
#define OWN(name) WITHIN(PQCLEAN_NAMESPACE, name)

enum { kCalls = 7 };

static uint8_t public_key[OWN(CRYPTO_PUBLICKEYBYTES)], secret_key[OWN(CRYPTO_SECRETKEYBYTES)];
static uint8_t ciphertext[OWN(CRYPTO_CIPHERTEXTBYTES)], secret[OWN(CRYPTO_BYTES)];

static int Run(char operation) {
  if (operation == 'k') return OWN(crypto_kem_keypair)(public_key, secret_key);
  if (operation == 'e') return OWN(crypto_kem_enc)(ciphertext, secret, public_key);
  return OWN(crypto_kem_dec)(secret, ciphertext, secret_key);
}

int main(int argc, char** argv) {
  if (argc != 2 || Run('k') || Run('e')) return 2;
  double times[kCalls];
  for (int i = 0; i < kCalls; ++i) {
    const uint64_t start = Nanoseconds();
    if (Run(argv[1][0])) return 1;
    times[i] = (double)(Nanoseconds() - start);
  }
  printf("%f\n", 1e9 / Quantile(times, kCalls, 0.5));
  return 0;
}
