"""Finds the sums that rows have in common, the commonest pair first (Paar 1997)."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from itertools import combinations
from math import gcd

Sum = tuple[tuple[int, int], ...]  # weights, each with the number of a variable


@lru_cache(maxsize=256)
def with_shared_sums(rows: tuple[Sum, ...], variables: int) -> tuple[list[Sum], list[Sum]]:
    """The sums that become further variables, and then the rows in terms of them all."""
    left, shared = [*map(_collected, rows)], list[Sum]()
    while len(left) > 1:
        pairs = Counter(
            _pair(row, *each) for row in left for each in combinations(sorted(row), 2)
        ).most_common(1)
        if not pairs or pairs[0][1] < 2:
            break
        (weight, first), (_, second) = pair = pairs[0][0]
        for row in left:
            if first in row and second in row and _pair(row, first, second) == pair:
                row[variables + len(shared)] = row.pop(first) // weight
                del row[second]
        shared.append(pair)
    return shared, [tuple((weight, at) for at, weight in row.items()) for row in left]


def _collected(row: Sum) -> dict[int, int]:
    """A variable may recur, as where a shift by a power of y lands on another block of a ring."""
    weights = Counter[int]()
    for weight, at in row:
        weights[at] += weight
    return {at: weight for at, weight in weights.items() if weight}


def _pair(row: dict[int, int], first: int, second: int) -> Sum:
    common = gcd(row[first], row[second]) * (1 if row[first] > 0 else -1)
    return (row[first] // common, first), (row[second] // common, second)
