"""The benchmark's rows that verify a signature: the examples' own code, on each back end."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from limbsmith.description.curve import group_of
from limbsmith.description.request import make_request

from .catalogue import Field
from .common import Manifest

OP = "verify"
EXAMPLES = Path(__file__).parents[1] / "examples"
# The example for each curve, and the name that OpenSSL's API has for its keys.
SCHEMES = {
    "secp256r1": ("ecdsa", "prime256v1"),
    "secp384r1": ("ecdsa", "secp384r1"),
    "edwards25519": ("ed25519", "ED25519"),
}
_WITH_ANY_VECTORS = "bmi2", "adx"  # which all but the oldest cores with AVX2 have


class Signed(NamedTuple):
    """An empty message, or for ECDSA any with this hash."""

    signature: bytes
    hash: bytes
    key: bytes


def signed(name: str) -> Signed:
    description, chance = make_request(name).description, Random(1)
    curve = description.curve
    assert curve
    group, order, size = (
        group_of(curve, description.modulus),
        curve.order,
        description.bits + 7 >> 3,
    )
    secret, nonce = chance.randrange(order), chance.randrange(order)
    key, commitment = (group.multiple(k, curve.base) or (0, 0) for k in (secret, nonce))
    if SCHEMES[name][0] == "ecdsa":
        r, digest = commitment[0] % order, chance.randbytes(size)
        s = (int.from_bytes(digest, "big") + r * secret) * pow(nonce, -1, order) % order
        pairs = (b"".join(x.to_bytes(size, "big") for x in pair) for pair in ((r, s), key))
        return Signed(next(pairs), digest, b"\4" + next(pairs))
    first, public = ((y | x % 2 << 255).to_bytes(size, "little") for x, y in (commitment, key))
    digest = hashlib.sha512(first + public).digest()
    s = (nonce + int.from_bytes(digest, "little") * secret) % order
    return Signed(first + s.to_bytes(size, "little"), digest, public)


def functions(field: Field, among: Sequence[Manifest]) -> list[Manifest]:
    """One for each back end of the double-scalar product, among those that these have."""
    if field.name not in SCHEMES or field.folder.name != field.name:  # or it is a user's
        return []
    backends = {x["backend"] for x in among}
    return [
        x | {"op": OP, "symbol": f"{field.name}_{OP}_{x['backend']}", "features": _features(x)}
        for x in field.manifest["curve"]["points"]["functions"]
        if x["op"] == "point_mul2_vartime" and x["backend"] in backends
    ]


def _features(function: Manifest) -> list[str]:
    has_vectors = any(x.startswith("avx") for x in function["features"])
    return [*function["features"], *_WITH_ANY_VECTORS * has_vectors]


def adapter(field: Field, function: Manifest) -> str:
    """C in which the example calls the back ends that a CPU with just these features would get."""
    name, (scheme, _) = field.name, SCHEMES[field.name]
    parameters = "const uint8_t *signature, const uint8_t *hash, const uint8_t *key, size_t length"
    lines = [
        f"// For {field.manifest['checksum']}, so that it is compiled anew with its curve.",
        f'#include "{field.folder.resolve() / name}.h"',
        f"#define CURVE {name}",
        f"#define SIZE {name.upper()}_SCALAR_BYTES",
        *_direct_calls(field, function),
        f'#include "{EXAMPLES / scheme}_verify.h"',
        f"int {function['symbol']}({parameters})",
        f"{{ return {scheme}_verify(signature, hash, key, length); }}",
    ]
    return "\n".join([*lines, ""])


def _direct_calls(field: Field, function: Manifest) -> Iterator[str]:
    """A macro for each function of the API, which gives it the first back end that fits."""
    header, seen = (field.folder / f"{field.name}.h").read_text("utf-8"), set()
    listed = (
        field.manifest["curve"]["points"]["functions"] + field.manifest["scalar_field"]["kernels"]
    )
    features = {*function["features"]}
    for each in sorted(listed, key=lambda x: x["backend"] != function["backend"]):
        api = each["symbol"].removesuffix(f"_{each['backend']}")
        is_fit = each["target"] == function["target"] and features.issuperset(each["features"])
        if is_fit and api not in seen:
            seen.add(api)
            (declared,) = re.findall(rf"^\w+ {each['symbol']}\((.*?)\);", header, re.M)
            given = {f"x{at}": text for at, text in enumerate(declared.split(","))}
            passed = (f"(void *)({x})" if re.search(r"[*[]", y) else x for x, y in given.items())
            yield f"#define {api}({', '.join(given)}) {each['symbol']}({', '.join(passed)})"
