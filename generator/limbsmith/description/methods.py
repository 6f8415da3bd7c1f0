"""The methods that are code and not data: their names, and how many children each takes."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    children: tuple[int, ...]
    summary: str
    numbered: bool = False  # the name is followed by a positive number, as in `peel3`


METHODS = {
    "schoolbook": Method((0,), "Every limb by every limb."),
    "granger_scott": Method((0,), "n(n+1)/2 products of differences (Granger and Scott 2015)."),
    "clmul": Method((0,), "Schoolbook over a carry-less multiply, for binary fields."),
    "comb": Method((0,), "Lopez and Dahab's comb, for binary fields. Not constant time."),
    "comb_masked": Method((0,), "The comb with masks in place of its table, for binary fields."),
    "tmvp2_wrap": Method((0, 1, 3), "Top-level two-way Toeplitz product for a wrap factor of 2."),
    "tmvp10": Method((0, 1), "Ten limbs as two triangles of 5x5 blocks (Taskin 2019, 3.2)."),
    "split": Method((0, 1), "Splits the operands that would overflow a word."),
    "peel": Method(
        (1,), "Does a border of N limbs by schoolbook, and the rest by its child.", True
    ),
}


def find_method(name: str) -> Method | None:
    stem = re.sub(r"[1-9][0-9]{0,2}$", "", name)
    if stem != name and stem in METHODS and METHODS[stem].numbered:
        return METHODS[stem]
    return METHODS[name] if name in METHODS and not METHODS[name].numbered else None
