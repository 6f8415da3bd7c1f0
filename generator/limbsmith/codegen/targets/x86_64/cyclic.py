"""Rings in SSE, AVX2 and AVX-512 registers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from hashlib import sha256

from ....ir.cyclic.circuit import Do
from ....ir.cyclic.datapath import Datapath
from ...allocation import allocate
from ...code import POOL, VECTOR, Address, Constant, Function, Instruction, Opcode, Operand, Value
from ...cyclic.unit import Half, Offer, RingUnit
from ...cyclic.words import word_offers
from .carryless import VM, V
from .opcodes import RM, R
from .registers import Encoding, VectorRegisters

_TIED = Operand(VECTOR, tied=0)
_XOR_THREE = Opcode(
    "vpternlogq {o0}, {i1}, {i2}, {i3}", (_TIED,), (V, V, VM, R), "vector", commutes=(0, 2)
)
_BROADCAST = Opcode("vpbroadcastw {o0}, {i0}", (V,), (RM,), "vector load")
_ODD_PARITY = 0x96
_OF_BITS = {Do.ADD: "pxor", Do.AND: "pand", Do.OR: "por"}
_OF_CELLS = {Do.ADD: "paddw", Do.SUBTRACT: "psubw", Do.TIMES: "pmullw"}
_UNPACKED = {16: "wd", 32: "dq", 64: "qdq"}

_opcode = cache(Opcode)


class VectorRing(RingUnit):
    @property
    def _encoding(self) -> Encoding:
        is_old = {"avx", "avx2"}.isdisjoint(self.compiler.backend.features)
        return "evex" if self.path.bits == 512 else "sse" if is_old else "vex"

    def place(self, code: list[Instruction]) -> Function:
        return allocate(code, self.selector, VectorRegisters(self.path.bits // 8, self._encoding))

    def _move(self, size: int) -> tuple[str, str]:
        """The mnemonic, and the width of its register."""
        name = "movq" if size == 8 else "movdqu" + "64" * (self._encoding == "evex")
        return "v" * (self._encoding != "sse") + name, ":x" * (size <= 16)

    @property
    def _piece(self) -> str:
        return "i32x4" if self._encoding == "evex" else "i128"

    def load(self, pieces: Sequence[Address]) -> Value:
        one, (first, *others) = self.selector.one, pieces
        # A leaf's rows are not aligned, so each reader should not load them again.
        if 8 * first.size == self.path.bits and not self.path.in_rows:
            return self.selector.new_value(VECTOR, first)
        move, width = self._move(first.size)
        value = one(_opcode(f"{move} {{o0{width}}}, {{i0}}", (V,), (RM,), "vector load"), first)
        syntax = f"vinsert{self._piece} {{o0}}, {{i0}}, {{i1}}, {{i2}}"
        for at, piece in enumerate(others, 1):
            value = one(_opcode(syntax, (V,), (V, RM, R), "vector"), value, piece, at)
        return value

    def broadcast(self, cell: Address) -> Value:
        return self.selector.one(_BROADCAST, cell)

    def store(self, pieces: Sequence[Address], value: Value) -> None:
        emit, (first, *others) = self.selector.emit, pieces
        move, width = self._move(first.size)
        emit(_opcode(f"{move} {{i0}}, {{i1{width}}}", (), (RM, V), "vector store"), first, value)
        syntax = f"vextract{self._piece} {{i0}}, {{i1}}, {{i2}}"
        for at, piece in enumerate(others, 1):
            emit(_opcode(syntax, (), (RM, V, R), "vector store"), piece, value, at)

    def constant(self, bits: int) -> Value:
        if not bits:
            clear = {"sse": "pxor", "vex": "vpxor {o0},", "evex": "vpxorq {o0},"}[self._encoding]
            return self.selector.one(_opcode(clear + " {o0}, {o0}", (V,), (), "move"))
        data = bits.to_bytes(self.path.bits // 8, "little")
        constant = Constant(f"{self.pool}{sha256(data).hexdigest()[:12]}", data)
        return self.selector.new_value(VECTOR, Address(None, POOL, 0, len(data), constant))

    def binary(self, do: Do, left: Value, right: Value) -> Value:
        if self.path.is_binary or do not in _OF_CELLS:
            name = _OF_BITS[do] + "q" * (self._encoding == "evex")
        else:
            name = _OF_CELLS[do]
        unit = "vector multiply" if do is Do.TIMES else "vector"
        return self._of_two(name, unit, left, right, commutes=do is not Do.SUBTRACT)

    def fused(self, outer: Do, inner: Do, left: Value, *right: Value) -> Value | None:
        if self._encoding == "evex" and self.path.is_binary and outer is inner is Do.ADD:
            return self.selector.one(_XOR_THREE, right[0], right[1], left, _ODD_PARITY)
        return None

    def shift(self, value: Value, bits: int, *, of_cells: bool) -> Value:
        name = ("psll" if bits > 0 else "psrl") + ("w" if of_cells else "q")
        if self._encoding == "sse":
            opcode = _opcode(name + " {o0}, {i1}", (_TIED,), (V, R), "shuffle")
        else:
            opcode = _opcode(f"v{name} {{o0}}, {{i0}}, {{i1}}", (V,), (V, R), "shuffle")
        return self.selector.one(opcode, value, abs(bits))

    def carryless(self, left: Value, right: Value, *halves: int) -> Value:
        return self._of_two("pclmulqdq", "carryless", left, right, halves[0] | halves[1] << 4)

    def pair(self, low: Half, high: Half) -> Value:
        if low[1] == high[1]:
            return self.interleave(low[0], high[0], 64, low[1])
        choice = sum((low[1] | high[1] << 1) << 2 * at for at in range(self.path.lanes))
        return self._of_two("shufpd", "shuffle", low[0], high[0], choice)

    def interleave(self, left: Value, right: Value, bits: int, half: int) -> Value:
        return self._of_two(f"punpck{'lh'[half]}{_UNPACKED[bits]}", "shuffle", left, right)

    def _of_two(self, name: str, unit: str, *inputs: Value | int, commutes: bool = False) -> Value:
        """SSE overwrites its first input, and reads no memory but the frame, which is aligned."""
        last, pair = ", {i2}" * (len(inputs) > 2), (0, 1) if commutes else None
        if self._encoding == "sse":
            is_aligned = not any(isinstance(x, Value) and x.home for x in inputs)
            syntax, output, second = f"{name} {{o0}}, {{i1}}{last}", _TIED, VM if is_aligned else V
        else:
            syntax, output, second = f"v{name} {{o0}}, {{i0}}, {{i1}}{last}", V, VM
        operands = (V, second, R)[: len(inputs)]
        return self.selector.one(_opcode(syntax, (output,), operands, unit, commutes=pair), *inputs)


# A leaf stays within the cache of decoded instructions.
OFFERS = (
    Offer("vpclmul512", Datapath(1, 512, 1700, 3, 2), VectorRing),
    Offer("vpclmul", Datapath(1, 256, 1700, 3, 2), VectorRing),
    Offer("pclmul_avx", Datapath(1, 128, 1700, 3, 2), VectorRing),
    Offer("pclmul", Datapath(1, 128, 1700, 3, 2), VectorRing),
    Offer("avx512", Datapath(16, 512, 2600, 3, 0.5), VectorRing, broadcasts=True),
    Offer("avx2", Datapath(16, 256, 2600, 3, 0.5), VectorRing, broadcasts=True),
    *word_offers("x64", 64, 110),
)
