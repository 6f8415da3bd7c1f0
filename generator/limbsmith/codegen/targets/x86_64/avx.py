"""Chooses AVX2 and AVX-512 instructions for the operations on lanes.

Every value fills its register. A wide pair is repeated in each 128-bit half, and a narrow pair in
each 64 bits, so that no operand has to cross between halves. Any other narrow lane is the low half
of 64 bits, whose high half may hold anything.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, reduce
from hashlib import sha256

from ....ir.vectors import VectorUnit
from ...code import POOL, VECTOR, Address, Constant, Opcode, Operand, Value
from ...lanes import CLEARING_SHIFT, Form, LaneSelector
from ...selector import Selector
from .opcodes import RM, R

V = Operand(VECTOR)
VM = Operand(VECTOR, memory=True)
_TIED = Operand(VECTOR, tied=0)
_QUAD = Form(4, True)
_ONES = (1 << 64) - 1

Pick = tuple[Value, int] | None

_FROM_WORD = Opcode("vmovq {o0:x}, {i0}", (V,), (R,), "transfer")
_BROADCAST = Opcode("vpbroadcastq {o0}, {i0:x}", (V,), (V,), "cross shuffle")
_BROADCAST_WORD = Opcode("vpbroadcastq {o0}, {i0}", (V,), (R,), "transfer")
_FROM_BYTES = Opcode("vpmovzxbq {o0}, {i0:x}", (V,), (V,), "cross shuffle")
_FROM_SIGNED_BYTES = Opcode("vpmovsxbq {o0}, {i0:x}", (V,), (V,), "cross shuffle")
_FROM_DWORDS = Opcode("vpmovzxdq {o0}, {i0:x}", (V,), (V,), "cross shuffle")
_LOAD_NARROW_PAIR = Opcode("vpbroadcastq {o0}, {i0}", (V,), (RM,), "vector load")
_STORE_NARROW_PAIR = Opcode("vmovq {i0}, {i1:x}", (), (RM, V), "vector store")
_FUSED = {
    high: Opcode(
        f"vpmadd52{'h' if high else 'l'}uq {{o0}}, {{i1}}, {{i2}}",
        (_TIED,),
        (V, V, VM),
        "fused multiply",
        commutes=(1, 2),
    )
    for high in (False, True)
}
_CHOOSE = Opcode("vpternlogq {o0}, {i1}, {i2}, {i3}", (_TIED,), (V, V, VM, R), "vector")
_SECOND_WHERE_THIRD = 0xD8


@cache
def _row(mnemonic: str, unit: str, *inputs: Operand, commutes: bool = False) -> Opcode:
    operands = ", ".join(f"{{i{at}}}" for at in range(len(inputs)))
    pair = (0, 1) if commutes else None
    return Opcode(f"{mnemonic} {{o0}}, {operands}", (V,), inputs, unit, commutes=pair)


@cache
def _literal(syntax: str, unit: str, outputs: tuple[Operand, ...], *inputs: Operand) -> Opcode:
    return Opcode(syntax, outputs, inputs, unit)


def _is_packed(form: Form) -> bool:
    return form == Form(2, False)


def _byte_order(mask: int, bits: Sequence[int]) -> list[int] | None:
    """For one shuffle in place of a mask and a left shift, if both are of whole bytes."""
    kept, skipped = mask.bit_length(), bits[0]
    if not mask or mask & mask + 1 or kept % 8 or skipped % 8 or len({*bits}) > 1:
        return None
    cleared = [0x80] * 8
    lanes = ([*cleared[: skipped // 8], *range(x, x + kept // 8), *cleared][:8] for x in (0, 8))
    return [int.from_bytes(bytes(lane), "little") for lane in lanes]


class AvxSelector(LaneSelector):
    def __init__(self, scalar: Selector, unit: VectorUnit, pool: str) -> None:
        super().__init__(scalar, unit, pool)
        self._evex = unit.splits_products
        # Where some values came from. A reader may then do both steps in fewer instructions.
        self._halves: dict[Value, tuple[Value, int]] = {}
        self._addresses: dict[Value, Address] = {}
        self._wide: dict[Value, Value] = {}
        self._unmasked: dict[Value, tuple[Value, int]] = {}
        self._masks: dict[Value, Value] = {}

    def stride(self, form: Form) -> int:
        return 32 if _is_packed(form) else 64

    def build_constant(self, values: tuple[int, ...], form: Form) -> Value:
        if _is_packed(form):
            return self.constant([values[0] | values[1] << 32], _QUAD)
        words = (values * 4)[:4]
        if values != words or not form.wide:
            return self.constant(words, _QUAD)
        if not any(words):
            clear = f"{self._logic('xor')} {{o0:x}}, {{o0:x}}, {{o0:x}}"
            return self.one(_literal(clear, "move", (V,)))
        if self.pool:
            return self._pooled(words)
        if len(set(words)) == 1:
            return self._everywhere(self.scalar.value(words[0]))
        if set(words) == {0, _ONES}:
            packed = self.scalar.value(int.from_bytes(bytes(x & 255 for x in words), "little"))
            return self.one(_FROM_SIGNED_BYTES, self.one(_FROM_WORD, packed))
        if max(words) < 256:
            packed = self.scalar.value(int.from_bytes(bytes(words), "little"))
            return self.one(_FROM_BYTES, self.one(_FROM_WORD, packed))
        if words[:2] == words[2:] and max(words) < 1 << 32:
            return self.one(_FROM_DWORDS, self.constant(words[:2], Form(2, False)))
        return self.gather([(self.constant([word], _QUAD), 0) for word in words], 2, _QUAD)

    def load(self, address: Address, form: Form) -> Value:
        if self.unit.batch:
            return self.scalar.new_value(VECTOR, address)
        if not form.wide:
            pair = self.one(_LOAD_NARROW_PAIR, address)
            self._addresses[pair] = address
            return pair
        mnemonic = "vbroadcasti32x4" if self._evex else "vbroadcasti128"
        return self.one(_row(mnemonic, "vector load", RM), address)

    def store(self, address: Address, value: Value, form: Form) -> None:
        syntax = f"vmovdqu{'64' * self._evex} {{i0}}, {{i1{'' if self.unit.batch else ':x'}}}"
        opcode = _literal(syntax, "vector store", (), RM, V) if form.wide else _STORE_NARROW_PAIR
        self.scalar.emit(opcode, address, value)

    def store_all(self, stores: Sequence[tuple[Address, Value]], form: Form) -> None:
        """Two neighbouring pairs are narrowed, masked and stored together."""
        waiting = list(stores)
        while waiting:
            (address, value), *waiting = waiting
            following = address._replace(offset=address.offset + address.size)
            if (
                waiting
                and waiting[0][0] == following
                and {value, waiting[0][1]} <= self._wide.keys()
            ):
                both = self._narrowed_together(self._wide[value], self._wide[waiting.pop(0)[1]])
                self.store(address._replace(size=16), both, Form(2, True))
            else:
                self.store(address, value, form)

    def broadcast(self, word: Value, lanes: int) -> Value:
        return self.narrowed(self._everywhere(word), lanes)

    def narrowed(self, value: Value, lanes: int) -> Value:
        if lanes != 2:
            return value
        pair = self._dwords(value, (0, 2, 0, 2))
        self._wide[pair] = value
        return pair

    def widened(self, value: Value, lanes: int) -> Value:
        if lanes == 2:
            return self._binary("vpunpckldq", value, self.constant([0], _QUAD), "shuffle")
        return self.mask(value, [(1 << 32) - 1], _QUAD)

    def gather(self, picks: Sequence[Pick], source_lanes: int, form: Form) -> Value:
        """Each source gives its lanes with zeros in the others, and those are merged."""
        parts = []
        for source in dict.fromkeys(pick[0] for pick in picks if pick):
            lanes = [pick[1] if pick and pick[0] is source else None for pick in picks]
            if form.wide:
                parts.append(self._wide_lanes(source, (lanes * 2)[:4], source_lanes))
            else:
                parts.append(self._narrow_lanes(source, lanes, form))
        return reduce(lambda x, y: self._bitwise("or", x, y), parts)

    def permute(self, picks: Sequence[Pick], wide: bool) -> Value:
        if (total := self._unpacked(picks) or self._of_halves(picks)) is not None:
            return total
        for source in dict.fromkeys(pick[0] for pick in picks if pick):
            lanes = [pick[1] if pick and pick[0] is source else None for pick in picks]
            moved, taken = self._shuffled(source, lanes), [lane is not None for lane in lanes]
            if total is None:
                total = moved
            elif self._evex:
                mask = self.constant([_ONES * x for x in taken], _QUAD)
                total = self.one(_CHOOSE, total, moved, mask, _SECOND_WHERE_THIRD)
            else:
                control = sum(3 * x << 2 * at for at, x in enumerate(taken))
                total = self.one(_row("vpblendd", "vector", V, VM, R), total, moved, control)
        assert total is not None
        return total

    def gather_raised(
        self, pair: Value, lanes: Sequence[int], bits: Sequence[int], form: Form
    ) -> Value | None:
        if _is_packed(form):
            return None
        counts = [32 * lane - count for lane, count in zip(lanes, bits, strict=True)]
        return self.shift_right(self._afresh(pair), counts, _QUAD)

    def add(self, left: Value, right: Value, form: Form) -> Value:
        (x, first), (y, second) = (self._halves.get(side, (side, None)) for side in (left, right))
        if x is y and {first, second} == {0, 2}:
            mnemonic = "vshufi64x2" if self._evex else "vperm2i128"
            left, right = x, self.one(_row(mnemonic, "cross shuffle", V, V, R), x, x, 1)
        return self._binary("vpadd" + "dq"[form.wide], left, right, commutes=True)

    def subtract(self, left: Value, right: Value, form: Form) -> Value:
        return self._binary("vpsub" + "dq"[form.wide], left, right)

    def shift_left(self, value: Value, bits: Sequence[int], form: Form) -> Value:
        if set(bits) == {1}:
            return self.add(value, value, form)
        whole, mask = self._unmasked.get(value, (value, 0))
        if self.pool and form.wide and (order := _byte_order(mask, bits)):
            return self._binary("vpshufb", whole, self.constant(order, Form(2, True)), "shuffle")
        return self._shift("vpsll", value, bits, form)

    def shift_right(self, value: Value, bits: Sequence[int], form: Form) -> Value:
        return self._shift("vpsrl", value, bits, form)

    def mask(self, value: Value, masks: Sequence[int], form: Form) -> Value:
        result = self._bitwise("and", value, self.constant(masks, form))
        if len(set(masks)) == 1:
            self._unmasked[result] = value, masks[0]
        return result

    def select(self, flag: Value, if_zero: Value, otherwise: Value, form: Form) -> Value:
        if flag not in self._masks:
            zero = self.constant([0], _QUAD)
            negated = self.subtract(zero, self.widened(flag, form.lanes), _QUAD)
            self._masks[flag] = self.subtract(zero, self.shift_right(negated, [63], _QUAD), _QUAD)
        difference = self._bitwise("xor", if_zero, otherwise)
        return self._bitwise("xor", if_zero, self._bitwise("and", difference, self._masks[flag]))

    def multiply_narrow(self, left: Value, right: Value, lanes: int) -> Value:
        mnemonic = "vpmulld" if lanes == 2 else "vpmuludq"
        return self._binary(mnemonic, left, right, "vector multiply", commutes=True)

    def multiply(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, signed: bool, sign: int
    ) -> Value:
        if lanes == 2:
            left, right = (self._dwords(side, (0, 0, 1, 1)) for side in (left, right))
        mnemonic = "vpmuldq" if signed else "vpmuludq"
        left, right = map(self._operand, (left, right)) if not signed else (left, right)
        product = self._binary(mnemonic, left, right, "vector multiply", commutes=True)
        if total is None:
            return product
        return (self.add if sign > 0 else self.subtract)(total, product, _QUAD)

    def multiply_half(
        self, total: Value | None, left: Value, right: Value, lanes: int, *, high: bool
    ) -> Value:
        total = total or self.build_constant((0,) * 4, _QUAD)
        return self.one(_FUSED[high], total, self._operand(left), self._operand(right))

    def _pooled(self, words: Sequence[int]) -> Value:
        """The words repeat until they fill a register."""
        size = 8 * self.unit.lanes
        data = (b"".join(x.to_bytes(8, "little") for x in words) * self.unit.lanes)[:size]
        constant = Constant(self.pool + sha256(data).hexdigest()[:12], data)
        return self.scalar.new_value(VECTOR, Address(None, POOL, 0, size, constant))

    def _operand(self, value: Value) -> Value:
        """The multiplier ignores the bits that it has no room for, so they need no mask."""
        whole, mask = self._unmasked.get(value, (value, 0))
        return whole if mask == (1 << self.unit.multiplier) - 1 else value

    def _everywhere(self, word: Value) -> Value:
        if self._evex:
            return self.one(_BROADCAST_WORD, word)
        return self.one(_BROADCAST, self.one(_FROM_WORD, word))

    def _afresh(self, pair: Value) -> Value:
        """Loading an input again is cheaper than keeping it."""
        address = self._addresses.get(pair)
        return self.one(_LOAD_NARROW_PAIR, address) if address else pair

    def _narrowed_together(self, first: Value, second: Value) -> Value:
        (x, mask), (y, other) = (self._unmasked.get(side, (side, 0)) for side in (first, second))
        shuffle = _row("vshufps", "shuffle", V, VM, R)
        if not mask or mask != other or mask >> 32:
            return self.one(shuffle, first, second, 0x88)
        return self.mask(self.one(shuffle, x, y, 0x88), [mask, mask], Form(2, False))

    def _narrow_lanes(self, pair: Value, lanes: Sequence[int | None], form: Form) -> Value:
        pair = self._afresh(pair)
        if not _is_packed(form):
            counts = [CLEARING_SHIFT if lane is None else 32 * lane for lane in lanes]
            return self.shift_right(pair, counts, _QUAD) if any(counts) else pair
        moved = self._dwords(pair, [lane or 0 for lane in lanes] * 2)
        return self._only(moved, lanes, form)

    def _unpacked(self, picks: Sequence[Pick]) -> Value | None:
        """If they are the even lanes of two registers in turn, or the odd ones."""
        first, second = picks[:2]
        if not (first and second and first[0] is not second[0] and first[1] < 2):
            return None
        if [*picks] != [
            (x[0], at) for at in range(first[1], len(picks), 2) for x in picks[:2] if x
        ]:
            return None
        return self._binary(f"vpunpck{'lh'[first[1]]}qdq", first[0], second[0], "shuffle")

    def _of_halves(self, picks: Sequence[Pick]) -> Value | None:
        """If they are a half of one register and a half of another, and no blend would do."""
        low, _, high, _ = picks
        if not (low and high and low[0] is not high[0] and (low[1], high[1]) != (0, 2)):
            return None
        if [*picks] != [(x, at // 2 * 2 + row) for x, at in (low, high) for row in (0, 1)]:
            return None
        mnemonic, second = (
            ("vshufi64x2", high[1]) if self._evex else ("vperm2i128", 32 + 8 * high[1])
        )
        opcode = _row(mnemonic, "cross shuffle", V, VM, R)
        return self.one(opcode, low[0], high[0], low[1] // 2 + second)

    def _shuffled(self, source: Value, lanes: Sequence[int | None]) -> Value:
        """The cheapest shuffle that agrees with the lanes that are not None."""

        def agrees(*places: int) -> bool:
            return all(lane in (None, place) for lane, place in zip(lanes, places, strict=True))

        if agrees(0, 1, 2, 3):
            return source
        for x, y in ((0, 0), (1, 0), (1, 1)):
            if agrees(x, y, 2 + x, 2 + y):
                return self._dwords(source, (2 * x, 2 * x + 1, 2 * y, 2 * y + 1))
        for x, y in ((0, 0), (1, 0), (1, 1)):
            if agrees(2 * x, 2 * x + 1, 2 * y, 2 * y + 1) and not self._evex:
                halves = _row("vperm2i128", "cross shuffle", V, V, R)
                return self.one(halves, source, source, x | y << 4)
        places = [at if lane is None else lane for at, lane in enumerate(lanes)]
        return self._wide_lanes(source, places, len(lanes))

    def _wide_lanes(self, source: Value, lanes: Sequence[int | None], source_lanes: int) -> Value:
        places = [at if lane is None else lane for at, lane in enumerate(lanes)]
        if source_lanes == 4 and any(place // 2 != at // 2 for at, place in enumerate(places)):
            control = sum(place << 2 * at for at, place in enumerate(places))
            moved = self.one(_row("vpermq", "cross shuffle", VM, R), source, control)
            if lanes in ([0, 1, 0, 1], [2, 3, 2, 3]):
                self._halves[moved] = source, places[0]
            return self._only(moved, lanes, _QUAD)
        within = [None if lane is None else lane % 2 for lane in lanes]
        if within in ([None, 0] * 2, [1, None] * 2):
            mnemonic = "vpslldq" if within[0] is None else "vpsrldq"
            return self.one(_row(mnemonic, "shuffle", V, R), source, 8)
        control = sum(place % 2 << at for at, place in enumerate(places))
        if control != 0b1010:
            source = self.one(_row("vshufpd", "shuffle", V, V, R), source, source, control)
        return self._only(source, lanes, _QUAD)

    def _only(self, value: Value, lanes: Sequence[int | None], form: Form) -> Value:
        masks = [0 if lane is None else _ONES for lane in lanes]
        if all(masks):
            return value
        if form.wide:  # this constant needs no gather of its own
            return self.shift_left(value, [0 if x else CLEARING_SHIFT for x in masks], form)
        return self.mask(value, masks, form)

    def _dwords(self, value: Value, order: Sequence[int]) -> Value:
        control = sum(source << 2 * at for at, source in enumerate(order))
        return self.one(_row("vpshufd", "shuffle", VM, R), value, control)

    def _shift(self, stem: str, value: Value, bits: Sequence[int], form: Form) -> Value:
        size = "dq"[form.wide]
        if len(set(bits)) == 1:
            return self.one(_row(stem + size, "shuffle", V, R), value, bits[0])
        return self._binary(f"{stem}v{size}", value, self.constant(bits, form), "shuffle")

    def _logic(self, operation: str) -> str:
        return "vp" + operation + "q" * self._evex

    def _bitwise(self, operation: str, left: Value, right: Value) -> Value:
        return self._binary(self._logic(operation), left, right, commutes=True)

    def _binary(
        self, mnemonic: str, left: Value, right: Value, unit: str = "vector", commutes: bool = False
    ) -> Value:
        return self.one(_row(mnemonic, unit, V, VM, commutes=commutes), left, right)
