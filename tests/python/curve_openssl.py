"""OpenSSL's answers, in the encodings of the C API."""

import ctypes
import ctypes.util
from functools import cache

from toolchain import missing

NAMES = {
    "secp521r1": "secp521r1",
    "secp384r1": "secp384r1",
    "secp256r1": "prime256v1",
    "secp256k1_curve": "secp256k1",
    "b233": "sect233r1",
    "b409": "sect409r1",
    "x25519": "X25519",
    "x448": "X448",
}
_UNCOMPRESSED = 4


@cache
def _library():
    if not (path := ctypes.util.find_library("crypto")):
        missing("OpenSSL")
    return ctypes.CDLL(path)


def _call(name, *arguments, result=ctypes.c_int):
    function = getattr(_library(), name)
    function.restype = result
    return function(*(ctypes.c_size_t(x) if isinstance(x, int) else x for x in arguments))


def _new(name, *arguments):
    return ctypes.c_void_p(_call(name, *arguments, result=ctypes.c_void_p))


def ed25519_public_key(seed):
    number = _call("OBJ_sn2nid", b"ED25519")
    key = _new("EVP_PKEY_new_raw_private_key", number, None, seed, len(seed))
    out, size = ctypes.create_string_buffer(32), ctypes.c_size_t(32)
    assert _call("EVP_PKEY_get_raw_public_key", key, out, ctypes.byref(size)) == 1
    return out.raw


def scalarmult(name, scalar, point):
    """The status and the bytes."""
    number, failure = _call("OBJ_sn2nid", NAMES[name].encode()), (-1, bytes(len(point)))
    out = ctypes.create_string_buffer(len(point) + 1)
    if name.startswith("x"):
        key = _new("EVP_PKEY_new_raw_private_key", number, None, scalar, len(scalar))
        peer = _new("EVP_PKEY_new_raw_public_key", number, None, point, len(point))
        context, size = _new("EVP_PKEY_CTX_new", key, None), ctypes.c_size_t(len(point))
        assert _call("EVP_PKEY_derive_init", context) == 1
        assert _call("EVP_PKEY_derive_set_peer", context, peer) == 1
        derived = _call("EVP_PKEY_derive", context, out, ctypes.byref(size)) == 1
        return (0, out.raw[:-1]) if derived else failure
    group = _new("EC_GROUP_new_by_curve_name", number)
    if not group:
        missing(f"an OpenSSL with {NAMES[name]}")
    source, product = _new("EC_POINT_new", group), _new("EC_POINT_new", group)
    encoded = bytes([_UNCOMPRESSED]) + point
    if _call("EC_POINT_oct2point", group, source, encoded, len(encoded), None) != 1:
        return failure
    count = _new("BN_bin2bn", scalar, len(scalar), None)
    assert _call("EC_POINT_mul", group, product, None, source, count, None) == 1
    size = _call("EC_POINT_point2oct", group, product, _UNCOMPRESSED, out, len(out), None)
    return (0, out.raw[1:]) if size == len(out) else failure
