"""The experiments. Each returns its part of the JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import gcd, log, log2, sqrt
from random import Random
from statistics import fmean, linear_regression, median
from typing import Any

from ..common import HarnessError
from . import thesis
from .traced import Observed, Traced, chain_letters

Result = dict[str, Any]

# The thesis goes up to 18 bits. A single exponent is as hard as a pair of half its size.
_COUNTED_BITS = {"double": range(8, 19, 2), "single": range(16, 37, 4)}
_RECOVERED_BITS = {"double": range(6, 15, 2), "single": range(12, 29, 4)}
_GOLDEN_RATIO = (1 + sqrt(5)) / 2
_GOLDEN_MARGIN = 2  # steps, so that every exponent has at least as many as are assumed
LEAST_ORDER_BITS = 64


class Study:
    def __init__(self, code: Traced, samples: int, seed: int) -> None:
        self._code, self._samples, self._chance = code, samples, Random(seed)
        self._bits = code.order.bit_length()
        k = self._exponent()
        powers = (k, 1, k - 1, k - 2)
        traces = [code.run("exp_base", n % code.order).result for n in powers]
        self._traces = {"single": traces[0], "double": b"".join(traces)}

    def steps(self) -> Result:
        """Table 7.2, and whether Table 7.3's sequences are indeed never seen."""
        counts, seen, coprime = Counter[str](), set[str](), 0
        pairs = [(self._exponent(), self._exponent()) for _ in range(10 * self._samples)]
        for a, b in pairs:
            steps, letters = self._code.steps(a, b), self._euclid("double", [a, b]).letters
            expected = "".join(map(thesis.LETTERS.__getitem__, steps))
            is_coprime = _is_coprime_but_for_2_and_3(a, b)
            is_alike = chain_letters(letters)[0] == expected or not is_coprime
            if not (is_alike and letters.startswith(expected + "A")):
                raise HarnessError(f"the calls for {a} and {b} are not those of Table 7.1")
            counts.update(steps)
            seen.update(x for x in thesis.ALL_RULES + thesis.IMPOSSIBLE_PAIRS if x in steps)
            coprime += is_coprime
        ours = [round(counts[step] / counts.total(), 4) for step in thesis.LETTERS]
        return {
            "pairs": len(pairs),
            "probabilities": {"ours": ours, "thesis": thesis.STEP_PROBABILITIES},
            "impossible_sequences_seen": sorted(seen),
            "coprime_share": {"ours": coprime / len(pairs), "thesis": thesis.COPRIME_SHARE},
        }

    def calls(self) -> Result:
        """How many different lists of calls the exponents cause, and what they cost."""
        edges = [0, 1, 2, self._code.order - 1, self._code.order, (1 << self._bits) - 1]
        randoms = [self._exponent() for _ in range(self._samples)]
        exponents, trace = [*edges, *randoms], self._traces["single"]
        runs = {
            "exp": [self._code.run("exp", n, traces=trace) for n in exponents],
            "exp_base": [self._code.run("exp_base", n) for n in exponents],
            "exp_vartime": [self._euclid("single", [n]) for n in exponents],
        }
        priced = {
            "ladder": runs["exp_base"][len(edges) :],
            "single": runs["exp_vartime"][len(edges) :],
            "double": [self._euclid("double", [n, self._exponent()]) for n in randoms],
        }
        return {
            "exponents": len(exponents),
            "different_lists": {op: len({x.calls for x in each}) for op, each in runs.items()},
            "multiplications_per_bit": {
                name: {
                    "ours": round(fmean(map(_multiplications, each)) / self._bits, 2),
                    "thesis": thesis.MULTIPLICATIONS_PER_BIT[name],
                }
                for name, each in priced.items()
            },
        }

    def tries(self) -> Result:
        """The thesis's counts of the sequences that fit the calls, and then real recoveries."""
        result = {}
        for name, slope in thesis.SLOPES.items():
            kind, rules = name.split("_")[0], thesis.FOUR_RULES if "four" in name else None
            counts = {
                bits: [
                    thesis.count_sequences(
                        chain_letters(seen.letters)[0],
                        rules or thesis.ALL_RULES,
                        _golden_steps(kind, bits),
                    )
                    for _, seen in islice(self._victims(kind, bits), self._samples)
                ]
                for bits in _COUNTED_BITS[kind]
            }
            result[name] = _growth(counts, slope)
        for kind, sizes in _RECOVERED_BITS.items():
            counts = {bits: [*self._recoveries(kind, bits)] for bits in sizes}
            result[f"{kind}_recovered"] = _growth(counts, None)
        return result

    def _recoveries(self, kind: str, bits: int) -> Iterator[int]:
        for exponents, seen in islice(self._victims(kind, bits), -(-self._samples // 4)):
            found, tries = self._code.recover(seen, bits, _golden_steps(kind, bits))
            if found != exponents:
                raise HarnessError(f"recovered {found} in place of {exponents}")
            yield tries

    def _victims(self, kind: str, bits: int) -> Iterator[tuple[list[int], Observed]]:
        """Random exponents whose chain ends at 1, which is the case that the thesis counts."""
        while True:
            if kind == "single":
                exponents = [self._chance.randrange(1 << bits - 1, 1 << bits)]
            else:
                exponents = [self._chance.randrange(1, 1 << bits) for _ in range(2)]
            pair = self._code.split(*exponents) if kind == "single" else exponents
            if _is_coprime_but_for_2_and_3(*pair):
                yield exponents, self._euclid(kind, exponents)

    def _euclid(self, kind: str, exponents: Sequence[int]) -> Observed:
        op = "exp_vartime" if kind == "single" else "exp_double_vartime"
        return self._code.run(op, *exponents, traces=self._traces[kind])

    def _exponent(self) -> int:
        return self._chance.randrange(1, self._code.order)


def _is_coprime_but_for_2_and_3(a: int, b: int) -> bool:
    common = gcd(a, b)
    return pow(6, common.bit_length(), common) == 0


def _multiplications(seen: Observed) -> float:
    return sum(map(thesis.MULTIPLICATIONS.__getitem__, seen.letters))


def _golden_steps(kind: str, bits: int) -> int:
    """Proposition 2: a split exponent U starts with log(sqrt(U)) / log(phi) of step 0."""
    if kind == "double":
        return 0
    return int((bits - 1) * log(2) / 2 / log(_GOLDEN_RATIO)) - _GOLDEN_MARGIN


def _growth(counts: Mapping[int, Sequence[int]], claimed: float | None) -> Result:
    """The s for which the mean grows as U^s. A few long chains sway it, unlike the median."""
    means = {bits: fmean(each) for bits, each in counts.items()}

    def slope(values: Iterable[float]) -> float:
        return round(linear_regression([*counts], [*map(log2, values)]).slope, 3)

    return {
        "ours": slope(means.values()),
        "thesis": claimed,
        "ours_by_median": slope(map(median, counts.values())),
        "mean_by_bits": {bits: round(mean, 1) for bits, mean in means.items()},
    }
