// Usage: speed pairing|verification
// Prints how many of that operation run in a second. A verification includes hashing the message.
#include <stdio.h>

#include "../../templates/tuning/timing.h"
#include "blst.h"

enum { kCalls = 31 };

static const byte kMessage[] = "a message", kDomain[] = "a domain";
static blst_p1_affine public_key;
static blst_p2_affine signature;

static void Sign(void) {
  const byte seed[32] = {1};
  blst_scalar secret;
  blst_p1 key;
  blst_p2 point;
  blst_keygen(&secret, seed, sizeof seed, NULL, 0);
  blst_sk_to_pk_in_g1(&key, &secret);
  blst_p1_to_affine(&public_key, &key);
  blst_hash_to_g2(&point, kMessage, sizeof kMessage, kDomain, sizeof kDomain, NULL, 0);
  blst_sign_pk_in_g1(&point, &point, &secret);
  blst_p2_to_affine(&signature, &point);
}

static int Succeeds(char operation) {
  if (operation == 'v') {
    return blst_core_verify_pk_in_g1(&public_key, &signature, 1, kMessage, sizeof kMessage, kDomain,
                                     sizeof kDomain, NULL, 0) == BLST_SUCCESS;
  }
  blst_fp12 value;
  blst_miller_loop(&value, &signature, &public_key);
  blst_final_exp(&value, &value);
  return !blst_fp12_is_one(&value);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Sign();
  double times[kCalls];
  for (int i = 0; i < kCalls; ++i) {
    const uint64_t start = Nanoseconds();
    if (!Succeeds(argv[1][0])) return 1;
    times[i] = (double)(Nanoseconds() - start);
  }
  printf("%f\n", 1e9 / Quantile(times, kCalls, 0.5));
  return 0;
}
