#include "peer.h"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <string>

#include "library.h"

namespace limbsmith {
namespace {

using Handle = void*;
constexpr Handle kNone = nullptr;

template <class Result, class... Arguments>
auto Find(Handle library, const char* name) {
  Handle function = FindFunction(library, name);
  if (!function) throw std::runtime_error(std::string("the peer has no ") + name);
  return reinterpret_cast<Result (*)(Arguments...)>(function);
}

template <class Result = Handle, class... Arguments>
Result Call(Handle library, const char* name, Arguments... arguments) {
  return Find<Result, Arguments...>(library, name)(arguments...);
}

// AWS-LC's X25519 is s2n-bignum's.
Work PlainX25519(Handle library, bool fixed, const Bytes& scalar, const Bytes& point) {
  const auto out = std::make_shared<Bytes>(point.size());
  const auto base = Find<void, uint8_t*, const uint8_t*>(library, "X25519_public_from_private");
  const auto any = Find<int, uint8_t*, const uint8_t*, const uint8_t*>(library, "X25519");
  const auto run = [=] {
    fixed ? base(out->data(), scalar.data()) : void(any(out->data(), scalar.data(), point.data()));
  };
  return {run, out};
}

Work Montgomery(Handle library, int id, bool fixed, const Bytes& scalar, const Bytes& point) {
  const auto out = std::make_shared<Bytes>(point.size());
  const auto key = [=](const char* maker, const Bytes& bytes) {
    return Call(library, maker, id, kNone, bytes.data(), bytes.size());
  };
  Handle context =
      Call(library, "EVP_PKEY_CTX_new", key("EVP_PKEY_new_raw_private_key", scalar), kNone);
  Call<int>(library, "EVP_PKEY_derive_init", context);
  Call<int>(library, "EVP_PKEY_derive_set_peer", context,
            key("EVP_PKEY_new_raw_public_key", point));
  const auto derive = Find<int, Handle, uint8_t*, size_t*>(library, "EVP_PKEY_derive");
  const auto run = [=] {
    size_t size = out->size();
    if (!fixed) return void(derive(context, out->data(), &size));
    Handle pair = key("EVP_PKEY_new_raw_private_key", scalar);
    Call<int>(library, "EVP_PKEY_get_raw_public_key", pair, out->data(), &size);
    Call<void>(library, "EVP_PKEY_free", pair);
  };
  return {run, out};
}

Work Cubic(Handle library, int id, bool fixed, bool is_other_curve, const Bytes& scalar,
           Bytes point) {
  Handle group = Call(library, "EC_GROUP_new_by_curve_name", id);
  if (!group) return {};
  Handle context = Call(library, "BN_CTX_new");
  Handle k = Call(library, "BN_bin2bn", scalar.data(), scalar.size(), kNone);
  Handle from = Call(library, "EC_POINT_new", group), to = Call(library, "EC_POINT_new", group);
  const auto number = Find<Handle, const uint8_t*, size_t, Handle>(library, "BN_bin2bn");
  const auto decode =
      Find<int, Handle, Handle, const uint8_t*, size_t, Handle>(library, "EC_POINT_oct2point");
  const auto multiply =
      Find<int, Handle, Handle, Handle, Handle, Handle, Handle>(library, "EC_POINT_mul");
  const auto encode =
      Find<size_t, Handle, Handle, int, uint8_t*, size_t, Handle>(library, "EC_POINT_point2oct");
  constexpr int kUncompressed = 4;
  const auto out = std::make_shared<Bytes>(point.size());
  point.insert(point.begin(), kUncompressed);
  if (is_other_curve) {
    multiply(group, from, k, kNone, kNone, context);
    encode(group, from, kUncompressed, point.data(), point.size(), context);
  }
  // Only the first call is counted under QEMU, so it must not be the one that sets these up.
  Call<int>(library, "RAND_priv_bytes", out->data(), 1);
  decode(group, from, point.data(), point.size(), context);
  const auto run = [=, encoded = point]() mutable {
    number(scalar.data(), scalar.size(), k);
    if (!fixed) decode(group, from, point.data(), point.size(), context);
    multiply(group, to, fixed ? k : kNone, fixed ? kNone : from, fixed ? kNone : k, context);
    encode(group, to, kUncompressed, encoded.data(), encoded.size(), context);
    std::copy(encoded.begin() + 1, encoded.end(), out->begin());
  };
  return {run, out};
}

// It has no way to take the hash, so it also hashes one block.
Work Ed25519(Handle library, const signed_message& given) {
  const auto out = std::make_shared<Bytes>(1);
  const auto verify =
      Find<int, const uint8_t*, size_t, const uint8_t*, const uint8_t*>(library, "ED25519_verify");
  return {[=] { out->at(0) = verify(nullptr, 0, given.signature, given.key); }, out};
}

Work Ecdsa(Handle library, int id, const signed_message& given, size_t size) {
  const auto out = std::make_shared<Bytes>(1);
  Handle key = Call(library, "EC_KEY_new_by_curve_name", id), pair = Call(library, "ECDSA_SIG_new");
  Handle r = Call(library, "BN_bin2bn", given.signature, size, kNone);
  Call<int>(library, "ECDSA_SIG_set0", pair, r,
            Call(library, "BN_bin2bn", given.signature + size, size, kNone));
  Handle group = Call(library, "EC_KEY_get0_group", key),
         point = Call(library, "EC_POINT_new", group);
  const auto decode =
      Find<int, Handle, Handle, const uint8_t*, size_t, Handle>(library, "EC_POINT_oct2point");
  const auto set = Find<int, Handle, Handle>(library, "EC_KEY_set_public_key");
  const auto verify = Find<int, const uint8_t*, size_t, Handle, Handle>(library, "ECDSA_do_verify");
  const auto run = [=] {
    out->at(0) = decode(group, point, given.key, given.key_length, kNone) && set(key, point) &&
                 verify(given.hash, size, pair, key);
  };
  return {run, out};
}

}  // namespace

Work LibraryVerification(const curve_row& row, const signed_message& given, size_t size) {
  Handle library = OpenLibrary(row.library);
  if (!library) return {};
  if (row.peer_curve == std::string("ED25519")) return Ed25519(library, given);
  return Ecdsa(library, Call<int>(library, "OBJ_sn2nid", row.peer_curve), given, size);
}

Work LibraryWork(const curve_row& row, const Bytes& scalar, const Bytes& point) {
  Handle library = OpenLibrary(row.library);
  if (!library) return {};
  const std::string curve = row.peer_curve;
  const bool fixed = row.op == std::string("scalarmult_base");
  if (curve == "X25519" && FindFunction(library, "X25519_public_from_private"))
    return PlainX25519(library, fixed, scalar, point);
  const int id = Call<int>(library, "OBJ_sn2nid", row.peer_curve);
  return curve[0] == 'X' ? Montgomery(library, id, fixed, scalar, point)
                         : Cubic(library, id, fixed, row.is_other_curve, scalar, point);
}

}  // namespace limbsmith
