// The same operations from C, from Rust and from Go, and those languages' usual P-384.
#include "calls/entrants.h"

#include <algorithm>
#include <regex>

#include "native/secp384r1.h"
#include "native/x25519.h"
#include "plain/plain_secp384r1.h"
#include "plain/plain_x25519.h"

#define CURVES(X) X(secp384r1) X(x25519) X(plain_secp384r1) X(plain_x25519)

extern "C" {
using Products = void(size_t calls);
using Multiples = void(size_t calls, uint8_t* out, const uint8_t* scalar, const uint8_t* point);
#define DECLARE(name)                          \
  Products rust_##name##_mul, go_##name##_mul; \
  Multiples rust_##name##_scalarmult, go_##name##_scalarmult;
CURVES(DECLARE)
Multiples rustcrypto_ecdh, go_standard_ecdh;
}

namespace limbsmith {
namespace {

using Bytes = std::vector<uint8_t>;
constexpr size_t kLongestPoint = 96, kCompared = 32;

struct Language {
  std::string name;
  Products* products;
  Multiples* multiples;
};

template <class Element, auto kMul>
void ProductsInC(size_t calls) {
  for (Element x = {}, y = {}; calls > 0; --calls) kMul(&x, &x, &y);
}

template <auto kScalarMult>
void MultiplesInC(size_t calls, uint8_t* out, const uint8_t* scalar, const uint8_t* point) {
  for (; calls > 0; --calls) kScalarMult(out, scalar, point);
}

void Add(std::vector<Entrant>& entrants, const std::string& curve,
         int (*of_base)(uint8_t*, const uint8_t*), const Language& c,
         const std::vector<Language>& others) {
  Bytes scalar(kLongestPoint, 0x5a), point(kLongestPoint);
  of_base(point.data(), scalar.data());
  const auto multiplying = [=](const std::string& team, Multiples* work) {
    const auto run = [=](size_t calls) {
      Bytes out(kLongestPoint);
      work(calls, out.data(), scalar.data(), point.data());
      return Bytes(out.begin(), out.begin() + kCompared);
    };
    return Runner{curve + "/scalarmult/" + team, team, run, [=] { return run(1); }};
  };
  for (const auto& [name, products, multiples] : others) {
    const Runner rival = {curve + "/mul/c", "c", c.products, nullptr};
    entrants.push_back({{curve + "/mul/" + name, name, products, nullptr}, {rival}, ""});
    entrants.push_back({multiplying(name, multiples), {multiplying("c", c.multiples)}, ""});
    if (curve != "secp384r1") continue;
    entrants.back().rivals.push_back(name == "go" ? multiplying("go-std", go_standard_ecdh)
                                                  : multiplying("rustcrypto", rustcrypto_ecdh));
  }
}

}  // namespace

const char kSubject[] = "Rust and Go";

std::vector<Entrant> Entrants(const std::string& filter) {
  std::vector<Entrant> every, chosen;
#define ADD(name)                                                                   \
  Add(every, #name, name##_scalarmult_base,                                         \
      {"c", ProductsInC<name##_elem, name##_mul>, MultiplesInC<name##_scalarmult>}, \
      {{"rust", rust_##name##_mul, rust_##name##_scalarmult},                       \
       {"go", go_##name##_mul, go_##name##_scalarmult}});
  CURVES(ADD)
  std::copy_if(every.begin(), every.end(), std::back_inserter(chosen), [&](const Entrant& each) {
    return std::regex_search(each.name, std::regex(filter));
  });
  return chosen;
}

}  // namespace limbsmith
