"""Any permutation of the eight lanes of 512-bit registers."""

from __future__ import annotations

from collections.abc import Sequence

from ....ir.vectors import VectorUnit
from ...code import VECTOR, Opcode, Operand, Value
from ...selector import Selector
from .avx import VM, AvxSelector, Pick, V
from .opcodes import R

LANES = 8
_TIED = Operand(VECTOR, tied=0)

_PERMUTE = Opcode("vpermq {o0}, {i0}, {i1}", (V,), (V, VM), "cross shuffle")
_PERMUTE_TWO = Opcode("vpermi2q {o0}, {i1}, {i2}", (_TIED,), (V, V, VM), "cross shuffle")
_PERMUTE_PAIRS = Opcode("vshufi64x2 {o0}, {i0}, {i1}, {i2}", (V,), (V, VM, R), "cross shuffle")
_BLEND = Opcode("vpternlogq {o0}, {i1}, {i2}, {i3}", (_TIED,), (V, V, VM, R), "vector")
_THIRD_WHERE_FIRST = 0xAC

Lanes = tuple[Pick, ...]  # where each of the eight comes from. None takes anything.


def _sources(lanes: Lanes) -> list[Value]:
    return [*dict.fromkeys(lane[0] for lane in lanes if lane)]


def _only(lanes: Lanes, sources: Sequence[Value]) -> Lanes:
    return tuple(x if x and x[0] in sources else None for x in lanes)


def _stays(lanes: Lanes) -> bool:
    return all(x is None or x[1] == at for at, x in enumerate(lanes))


class PermutingSelector(AvxSelector):
    def __init__(self, scalar: Selector, unit: VectorUnit, pool: str) -> None:
        super().__init__(scalar, unit, pool)
        self._origins: dict[Value, Lanes] = {}  # of each permutation
        self._permuted: dict[Lanes, Value] = {}
        self._orders: dict[tuple[int, ...], Value] = {}

    def permute(self, picks: Sequence[Pick], wide: bool) -> Value:
        return self._moved(tuple(picks))

    def _moved(self, lanes: Lanes) -> Value:
        """One instruction can take from two registers, so it goes back to theirs if it can."""
        for source in _sources(lanes):
            if origins := self._origins.get(source):
                earlier = tuple(origins[x[1]] if x and x[0] is source else x for x in lanes)
                lanes = earlier if len(_sources(earlier)) <= 2 else lanes
        if lanes not in self._permuted:
            value = self._permuted[lanes] = self._emitted(lanes)
            if value not in _sources(lanes):
                self._origins[value] = lanes
        return self._permuted[lanes]

    def _emitted(self, lanes: Lanes) -> Value:
        first, *others = sources = _sources(lanes)
        if others[1:]:
            # Blends have more ports than shuffles, so pairs are shuffled apart and then blended.
            sources.sort(key=lambda source: _stays(_only(lanes, [source])))
            lanes = self._merged(lanes, sources[:2])
            return self._emitted(self._merged(lanes, sources[2:]) if sources[3:] else lanes)
        second = sources[-1]
        if _stays(lanes):
            if not others:
                return first
            mask = self._order([-(x is not None and x[0] is second) for x in lanes])
            return self.one(_BLEND, mask, first, second, _THIRD_WHERE_FIRST)
        if (unpacked := self._unpacked(lanes)) is not None:
            return unpacked
        pairs = [x and (x[0], x[1] // 2) for x in lanes[::2]]
        if lanes == tuple(x and (x[0], 2 * x[1] + row) for x in pairs for row in (0, 1)):
            halves = [_sources(part) or [first] for part in (lanes[:4], lanes[4:])]
            if not (halves[0][1:] or halves[1][1:]):
                control = sum(x[1] << 2 * at for at, x in enumerate(pairs) if x)
                return self.one(_PERMUTE_PAIRS, halves[0][0], halves[1][0], control)
        order = self._order([x[1] + LANES * (x[0] is not first) if x else 0 for x in lanes])
        return (
            self.one(_PERMUTE_TWO, order, *sources) if others else self.one(_PERMUTE, order, first)
        )

    def _merged(self, lanes: Lanes, sources: Sequence[Value]) -> Lanes:
        """With one new source in the place of these."""
        merged = self._emitted(taken := _only(lanes, sources))
        return tuple((merged, at) if taken[at] else x for at, x in enumerate(lanes))

    def _order(self, words: Sequence[int]) -> Value:
        key = tuple(word % (1 << 64) for word in words)
        if key not in self._orders:
            self._orders[key] = self._pooled(key)
        return self._orders[key]
