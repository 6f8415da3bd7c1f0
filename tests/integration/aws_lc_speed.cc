// Prints AWS-LC's P-521 signatures and verifications a second. Its crate has no `bssl speed`.
#include <openssl/ec_key.h>
#include <openssl/ecdsa.h>
#include <openssl/nid.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

template <typename Operation>
void Report(const char* label, Operation operation) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::chrono::duration<double> elapsed{};
  int count = 0;
  for (; elapsed.count() < 0.25; elapsed = Clock::now() - start, ++count) {
    if (operation() != 1) std::abort();
  }
  std::printf("%s %f\n", label, count / elapsed.count());
}

}  // namespace

int main() {
  EC_KEY* key = EC_KEY_new_by_curve_name(NID_secp521r1);
  if (!key || !EC_KEY_generate_key(key)) return 1;
  const uint8_t digest[64] = {1};
  std::vector<uint8_t> signature(ECDSA_size(key));
  unsigned length = 0;
  Report("ECDSA signing",
         [&] { return ECDSA_sign(0, digest, sizeof digest, signature.data(), &length, key); });
  Report("ECDSA verifying",
         [&] { return ECDSA_verify(0, digest, sizeof digest, signature.data(), length, key); });
  EC_KEY_free(key);
}
