"""A search's JSON as text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from .problem import Facts

_TOEPLITZ_COLUMNS = {
    "modulus": "prime",
    "limbs": "limbs",
    "limb_bits": "bits",
    "wrap_factor": "wrap",
    "decomposition": "decomposition",
    "multiplications": "M",
    "headroom": "headroom",
    "cost": "cost",
    "schoolbook_cost": "schoolbook",
}
_FORM_COLUMNS = {"cost": "cost", "multiplications": "M", "reduction": "reduction", "t": "t"}
_REJECTIONS = {
    "sieved": "sieved out",
    "aborted": "aborted early",
    "counted": "counted in vain",
    "unsuited": "unsuited to the layout",
}


def primes_text(data: Facts) -> str:
    results, lines = data["results"], []
    if results:
        columns = _FORM_COLUMNS if "t" in results[0] else _TOEPLITZ_COLUMNS
        rows = [["-" if x[key] is None else str(x[key]) for key in columns] for x in results]
        lines += [*_table([[*columns.values()], *rows]), ""]
        lines.append(f"Costs are modelled cycles of `mul` on {data['backend']}.")
    lines.append(_summary(data, "prime"))
    if results and "file" not in results[0]:
        lines.append("Add --out DIR to write their descriptions.")
    return "\n".join([*lines, *_written(results)])


def curves_text(data: Facts) -> str:
    lines = [line for curve in data["results"] for line in (*_curve(curve, data), "")]
    return "\n".join([*lines, _summary(data, "curve"), *_written(data["results"])])


def _curve(curve: Facts, data: Facts) -> Iterator[str]:
    unfactored = f"not factored in {data['factor_seconds']:g} s"
    yield f"{curve['name']}: y^2 = x^3 + {curve['a']} x^2 + x modulo {data['modulus']}"
    rows = [["base point", f"x = {int(curve['base'][0], 0)}"]]
    for side, group in (("", curve), ("twist ", curve["twist"])):
        order, least = int(group["order"], 0), int(group["embedding_degree_at_least"], 0)
        degree = f"at least {_size(least)}; order - 1 was {unfactored}"
        if group["embedding_degree"]:
            share = (order - 1) // least
            degree = _size(least) + f", which is (order - 1) / {share}" * (share < least)
        rows += [
            [f"{side}order", group["order"]],
            [f"{side}cofactor", str(group["cofactor"])],
            [f"{side}rho", f"2^{group['rho']:.2f}"],
            [f"{side}embedding degree", degree],
        ]
    discriminant = curve["cm_discriminant"]
    rows.append(["CM discriminant", _size(int(discriminant, 0)) if discriminant else unfactored])
    rows += [["warning", warning] for warning in curve["warnings"]]
    yield from (f"  {line}" for line in _table(rows))


def _size(number: int) -> str:
    if abs(number) < 1 << 40:
        return str(number)
    return f"{'-' * (number < 0)}2^{math.floor(10 * math.log2(abs(number))) / 10}"


def _summary(data: Facts, noun: str) -> str:
    found, shown = data["found"], len(data["results"])
    reasons = [f"{count} {_REJECTIONS.get(x, x)}" for x, count in data["rejected"].items()]
    text = f"Found {found} {noun}{'s' * (found != 1)} among {data['examined']} candidates"
    text += f" ({', '.join(reasons)})." if reasons else "."
    return f"{text} The best {shown} are shown." if shown < found else text


def _written(results: Sequence[Facts]) -> list[str]:
    return [f"Wrote {each['file']}" for each in results if "file" in each]


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(x.ljust(width) for x, width in zip(row, widths, strict=True)).rstrip()
