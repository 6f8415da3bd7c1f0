"""The contract of a host's whole operation, in words."""

from __future__ import annotations

from itertools import accumulate

from ..description.model import Description, HostFunction


def whole_terms(function: HostFunction, description: Description) -> list[str]:
    encoding, terms, curve = function.encoding, function.boundary, description.curve
    assert encoding
    if encoding.byte_order:
        facts = [f"Numbers are {encoding.byte_order}-endian bytes."]
    else:
        weights = ", ".join(f"2^{offset}" for offset in accumulate((0, *terms.limbs[:-1])))
        facts = [f"Limb weights: {weights}. Outputs are fully reduced."]
    facts += ["An element x is kept as x * R, in Montgomery's form."] * (terms.scale != 1)
    if not curve or not encoding.scalar_bits:
        return facts
    if curve.form == "montgomery":
        facts.append("As in RFC 7748, any u is accepted, and the scalar is clamped.")
        return facts + ["Returns -1 if the result is 0, else 0."] * encoding.has_status
    facts.append(f"Every scalar of {encoding.scalar_bits} bits gives the true multiple.")
    if function.op == "scalarmult":
        place = "in the base point's subgroup" if curve.cofactor > 1 else "on the curve"
        facts.append(f"The point must be {place}, which is not checked.")
    if encoding.is_jacobian:
        facts.append("(x, y, z) is the point (x / z^2, y / z^3), or infinity if z is 0.")
    if encoding.infinity:
        facts.append(f"Infinity is written {encoding.infinity}.")
    return facts + ["Returns -1 if the result is infinite, else 0."] * encoding.has_status
