// Usage: speed OPERATION
// Prints how many of one of AWS-LC's operations run in a second. Its crate has no `bssl speed`.
// An operation that names no curve is on P-521.
// A run lasts milliseconds, so that two builds can take turns under the same load.
#include <openssl/curve25519.h>
#include <openssl/ec_key.h>
#include <openssl/ecdh.h>
#include <openssl/ecdsa.h>
#include <openssl/hrss.h>
#include <openssl/nid.h>
#include <openssl/rand.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace {

using Operation = std::function<bool()>;  // says whether it succeeded

constexpr double kSeconds = 0.002;
constexpr size_t kFewestCalls = 5;

void Require(bool succeeded) {
  if (!succeeded) std::abort();
}

double MedianSeconds(const Operation& operation) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (double total = 0; total < kSeconds || times.size() < kFewestCalls; total += times.back()) {
    const Clock::time_point start = Clock::now();
    Require(operation());
    times.push_back(std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

std::shared_ptr<EC_KEY> NewKey(int curve) {
  const std::shared_ptr<EC_KEY> key(EC_KEY_new_by_curve_name(curve), EC_KEY_free);
  Require(key && EC_KEY_generate_key(key.get()));
  return key;
}

Operation Ecdh(int curve) {
  return [ours = NewKey(curve), theirs = NewKey(curve)] {
    uint8_t shared[66];
    const EC_POINT* const point = EC_KEY_get0_public_key(theirs.get());
    return ECDH_compute_key(shared, sizeof shared, point, ours.get(), nullptr) > 0;
  };
}

}  // namespace

int main(int argc, char** argv) {
  const std::shared_ptr<EC_KEY> ours = NewKey(NID_secp521r1);
  const uint8_t digest[64] = {1};
  std::vector<uint8_t> signature(ECDSA_size(ours.get()));
  unsigned length = 0;
  uint8_t shared[32], secret[32], received[32];
  const Operation sign = [&] {
    return ECDSA_sign(0, digest, sizeof digest, signature.data(), &length, ours.get());
  };
  Require(sign());
  X25519_keypair(received, secret);
  uint8_t seed[HRSS_GENERATE_KEY_BYTES], ciphertext[HRSS_CIPHERTEXT_BYTES];
  Require(RAND_bytes(seed, sizeof seed));
  HRSS_public_key hrss_public;
  HRSS_private_key hrss_secret;
  const Operation generate = [&] { return HRSS_generate_key(&hrss_public, &hrss_secret, seed); };
  const Operation encapsulate = [&] { return HRSS_encap(ciphertext, shared, &hrss_public, seed); };
  Require(generate() && encapsulate());

  const std::map<std::string, Operation> operations = {
      {"P-256 ECDH", Ecdh(NID_X9_62_prime256v1)},
      {"P-384 ECDH", Ecdh(NID_secp384r1)},
      {"ECDH", Ecdh(NID_secp521r1)},
      {"EC key generation", [&] { return EC_KEY_generate_key(ours.get()); }},
      {"ECDSA signing", sign},
      {"ECDSA verifying",
       [&] {
         return ECDSA_verify(0, digest, sizeof digest, signature.data(), length, ours.get());
       }},
      {"X25519", [&] { return X25519(shared, secret, received); }},
      {"X25519 key generation", [&] { return X25519_keypair(received, secret), true; }},
      {"HRSS key generation", generate},
      {"HRSS encapsulation", encapsulate},
      {"HRSS decapsulation",
       [&] { return HRSS_decap(shared, &hrss_secret, ciphertext, sizeof ciphertext); }},
  };
  const auto found = operations.find(argc == 2 ? argv[1] : "");
  if (found == operations.end()) return 2;
  MedianSeconds(found->second);  // warms the caches and the vector unit
  std::printf("%f\n", 1 / MedianSeconds(found->second));
}
