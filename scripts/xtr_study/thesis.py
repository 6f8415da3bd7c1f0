"""The figures and tables of chapter 7, and its way of counting an attacker's tries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

# Table 7.1: each step's calls, where A adds, D doubles and T triples.
LETTERS = dict(zip("01234567", ("A", "ADD", "ADD", "DD", "A", "DD", "ADD", "ADD"), strict=True))
# Lemma 4: their costs in multiplications of GF(p).
MULTIPLICATIONS = {"A": 3.0, "D": 2.0, "T": 4.5}

STEP_PROBABILITIES = (0.361, 0.129, 0.132, 0.042, 0.251, 0.0, 0.043, 0.042)  # Table 7.2
COPRIME_SHARE = 0.912  # 7.2.4
MULTIPLICATIONS_PER_BIT = {"ladder": 7.0, "single": 5.2, "double": 6.0}  # 3.2
SLOPES = {"double_four_rules": 1.418, "double_all_rules": 1.25, "single_all_rules": 0.625}

# The steps that may follow each, which are the entries of the matrix (7.4) that are not 0.
_FOLLOWERS = ("01234", "012", "012", "67", "01234", "012", "012", "67")
FOUR_RULES = ("103", "203", "503", "603")
ALL_RULES = (  # Table 7.3
    *("0444", "100", "101", "102", "103", "1041", "201", "202", "203", "2002", "2004", "2041"),
    *("4444", "500", "501", "502", "503", "5041", "601", "602", "603", "6002", "6004", "6041"),
    *("3600", "3760", "7600", "7760"),
)
IMPOSSIBLE_PAIRS = tuple(
    f"{first}{second}"
    for first in range(8)
    for second in LETTERS
    if second not in _FOLLOWERS[first]
)


def count_sequences(letters: str, rules: tuple[str, ...], golden: int = 0) -> int:
    """How many sequences of steps leave these letters, after so many that are known to be 0."""
    ways = [Counter[str]() for _ in range(len(letters) + 1)]  # at each letter, by the last steps
    ways[golden]["0" * min(golden, 3)] = 1
    for at, histories in enumerate(ways):
        for history, count in histories.items():
            for own, following in _moves(history, rules):
                if letters.startswith(own, at):
                    ways[at + len(own)][following] += count
    return ways[-1].total()


@cache
def _moves(history: str, rules: tuple[str, ...]) -> Sequence[tuple[str, str]]:
    return [
        (own, (history + step)[-3:])
        for step, own in LETTERS.items()
        if not (history + step).endswith(IMPOSSIBLE_PAIRS + rules)
    ]
