// Prints a digest of NTRU-HRSS's public key, ciphertext and secrets for each of some fixed seeds.
#include <openssl/hrss.h>
#include <openssl/sha.h>

#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

int main() {
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    std::vector<uint8_t> seed(HRSS_GENERATE_KEY_BYTES + HRSS_ENCAP_BYTES);
    std::generate(seed.begin(), seed.end(), std::ref(random));
    HRSS_public_key public_key;
    HRSS_private_key secret_key;
    struct {
      uint8_t key[HRSS_PUBLIC_KEY_BYTES], ciphertext[HRSS_CIPHERTEXT_BYTES];
      uint8_t sent[HRSS_KEY_BYTES], received[HRSS_KEY_BYTES];
    } all;
    if (!HRSS_generate_key(&public_key, &secret_key, seed.data()) ||
        !HRSS_encap(all.ciphertext, all.sent, &public_key, &seed[HRSS_GENERATE_KEY_BYTES]) ||
        !HRSS_decap(all.received, &secret_key, all.ciphertext, sizeof all.ciphertext))
      return 1;
    HRSS_marshal_public_key(all.key, &public_key);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(all.key, sizeof all, digest);
    for (uint8_t byte : digest) std::printf("%02x", byte);
    std::puts("");
  }
}
