"""The instructions of procedures on x86-64."""

from __future__ import annotations

from functools import cache

from ....ir.contract import Contract
from ....ir.procedures.statements import Lanes
from ....ir.procedures.values import Relation
from ...backend import Backend, Kernel
from ...code import GENERAL, VECTOR, Function, Memory, Opcode, Operand, Placed, Value, Verbatim
from ...procedures.control import Control, Vectors
from ...selector import Selector, Word
from ..listing import aligned
from . import opcodes as op
from .frame import WIN64_DISPLACEMENT, Frame
from .printing import print_function
from .registers import X86Registers
from .selection import X86Selector

_COMPARE = Opcode("cmp {i0}, {i1}", (), (op.R, op.R), writes=op.FLAGS)
_SHIFT_BY = Opcode(
    "shr {o0}, {i1:b}", (op.TIED,), (op.R, Operand(registers=("rcx",))), "shift", writes=op.FLAGS
)
_JUMPS: dict[Relation | None, str] = {"==": "je", "!=": "jne", "<": "jb", ">=": "jae", None: "jmp"}
_THIRD_WHERE_SECOND = 0xB8
_WIDTHS = {16: "x", 32: "y", 64: "z"}


@cache
def _opcode(syntax: str) -> Opcode:
    return Opcode(syntax, (), (), "vector")


def _line(mnemonic: str, target: str, *sources: str | Memory | int) -> Placed:
    fields = ("{o0}", *(f"{{i{at}}}" for at in range(len(sources))))
    return Placed(_opcode(f"{mnemonic} {', '.join(fields)}"), (target,), sources)


class _Sse(Vectors):
    sizes: tuple[int, ...] = (16,)
    holdable = tuple(range(4, 16))
    prefix = ""

    def name(self, number: int, size: int) -> str:
        return f"{_WIDTHS[size]}mm{number}"

    def bank(self, size: int) -> str:
        return VECTOR

    def load(self, target: str, source: Memory) -> Placed:
        return _line(self._move(source), target, source)

    def store(self, target: Memory, source: str) -> Placed:
        return Placed(_opcode(self._move(target) + " {i0}, {i1}"), (), (target, source))

    def _move(self, memory: Memory) -> str:
        return self.prefix + "movdqu" + "64" * (memory.size == 64)

    def _from_word(self, number: int, source: str) -> Placed:
        return _line(self.prefix + "movq", f"xmm{number}", source)

    def broadcast(self, number: int, source: str) -> list[Placed]:
        return [self._from_word(number, source), _line("pshufd", f"xmm{number}", f"xmm{number}", 0)]

    def spread(self, number: int, bit: int) -> list[Placed]:
        copy = _line("movdqa", "xmm0", f"xmm{number}")
        return [copy, _line("pslld", "xmm0", 31 - bit), _line("psrad", "xmm0", 31)]

    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        copy = [_line("movdqa", target, left)] * (target != left)
        return [*copy, _line("p" + operation, target, right)]


class _Avx2(_Sse):
    sizes: tuple[int, ...] = 32, 16
    halves_swapped = 0x0302010007060504
    reads_memory = True
    prefix = "v"

    def broadcast(self, number: int, source: str) -> list[Placed]:
        spread = _line("vpbroadcastd", f"ymm{number}", f"xmm{number}")
        return [self._from_word(number, source), spread]

    def spread(self, number: int, bit: int) -> list[Placed]:
        raised = _line("vpslld", "ymm0", f"ymm{number}", 31 - bit)
        return [raised, _line("vpsrad", "ymm0", "ymm0", 31)]

    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        return [_line("vp" + operation, target, left, right)]

    def blend(self, size: int, target: str, source: str | Memory) -> list[Placed]:
        return [_line("vblendvps", target, target, source, self.name(0, size))]

    def lane_mask(self, source: str, lanes: Lanes) -> list[Placed]:
        mask, repeats = self.name(0, self.sizes[0]), lanes.number * lanes.size < self.sizes[0]
        return [
            self._from_word(0, source),
            *[_line("vpbroadcastd", "xmm0", "xmm0")] * repeats,
            _line("vpmovsxb" + "dq"[lanes.size == 8], mask, "xmm0"),
        ]

    def widen_order(self, source: str) -> list[Placed]:
        return [self._from_word(0, source), _line("vpmovzxbd", "ymm0", "xmm0")]

    def permute(self, target: str) -> Placed:
        return _line("vpermd", target, "ymm0", target)


class _Avx512(_Avx2):
    sizes = 64, 32, 16
    halves_swapped = 0x0504070601000302

    def broadcast(self, number: int, source: str) -> list[Placed]:
        return [_line("vpbroadcastq", f"zmm{number}", source)]

    def bitwise(
        self, operation: str, size: int, target: str, left: str, right: str | Memory
    ) -> list[Placed]:
        return [_line(f"vp{operation}q", target, left, right)]

    def blend(self, size: int, target: str, source: str | Memory) -> list[Placed]:
        return [_line("vpternlogq", target, self.name(0, size), source, _THIRD_WHERE_SECOND)]

    def lane_mask(self, source: str, lanes: Lanes) -> list[Placed]:
        return [*super().lane_mask(source, lanes), _line("vpsrad", "zmm0", "zmm0", 31)]

    def widen_order(self, source: str) -> list[Placed]:
        return [self._from_word(0, source), _line("vpmovzxbq", "zmm0", "xmm0")]

    def permute(self, target: str) -> Placed:
        return _line("vpermq", target, "zmm0", target)


class _Selector(X86Selector):
    """The checker compares a procedure's words term by term, so a shift stays a shift."""

    def shift_left(self, word: Value, bits: int) -> Value:
        return self.one(op.SHL, word, bits)

    def or_shifted(self, word: Value, other: Value, bits: int) -> Value:
        return Selector.or_shifted(self, word, other, bits)


class X86Control(Control):
    temporaries = "rax", "rcx", "rdx"
    scratch_homes = "rsi", "rdi", "r8", "r9", "r10", "r11"
    holdable = "r8", "r9", "r10", "r11", "r15", "r14", "r13", "r12", "rdi"
    clobbered = (*temporaries, *scratch_homes)
    wiped_bytes = "r10"
    loads, stores, test = op.LOAD, op.STORE, op.TEST
    test_bits, select = op.TEST_BITS, op.CMOVNZ
    return_address = 8
    home_space = WIN64_DISPLACEMENT
    sweeps = 16, 32, 64

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        has_512 = "avx512f" in backend.features
        self._is_wide = has_512 or "avx2" in backend.features
        if not backend.is_scalar:
            fills_512 = backend.unit and backend.unit.lanes == 8
            self.vectors = _Avx512() if fills_512 else _Avx2() if self._is_wide else _Sse()
            has_avx = self._is_wide or "avx" in backend.features
            self.vector_state = "_avx512" if has_512 else "_avx" if has_avx else "_sse"
        # A frame for wide vectors is realigned, and rbp then points to it.
        self.saved_homes = ("rbx", "r12", "r13", "r14", "r15", *["rbp"] * (not self._is_wide))
        self.isa = X86Registers()
        self.isa.banks = {GENERAL: (*self.clobbered, *self.saved_homes)}

    def selector(self, arguments: int) -> Selector:
        return _Selector(arguments)

    def compare(self, selector: Selector, left: Value, right: Word) -> None:
        assert isinstance(selector, X86Selector)
        selector.emit(_COMPARE, left, selector.operand(right))

    def shift_by(self, selector: Selector, word: Value, bits: Value) -> Value:
        return selector.one(_SHIFT_BY, word, bits)

    def scaled(self, selector: Selector, index: Value, stride: int) -> Value | None:
        return selector.one(op.IMUL_CONSTANT, index, stride) if stride & stride - 1 else None

    def choose(self, target: str, source: str) -> Placed:
        return Placed(op.CMOVNZ, (target,), (target, source))

    def choose_loaded(self, target: str, source: Memory) -> Placed | None:
        return Placed(op.CMOVNZ, (target,), (target, source)) if source.size == 8 else None

    def negate(self, register: str) -> Placed:
        return Placed(op.NEG, (register,), (register,))

    def label(self, number: int) -> Verbatim:
        return Verbatim(0, f"{number}:", f".at{number}:")

    def branch(self, relation: Relation | None, number: int, *, is_ahead: bool) -> Verbatim:
        jump = _JUMPS[relation]
        return Verbatim(
            1, aligned(jump, f"{number}{'bf'[is_ahead]}"), aligned(jump, f".at{number}")
        )

    def call(self, symbol: str, arguments: int, *, is_global: bool) -> Verbatim:
        line = (
            f"limbsmith_call {f'LIMBSMITH_SYMBOL({symbol})' if is_global else symbol}, {arguments}"
        )
        return Verbatim(1, line, line)

    def address_of(self, constant: str) -> Verbatim:
        forms = f"{constant}(%rip), %{{0}}", f"{{0}}, [rel {constant}]"
        return Verbatim(1, *(aligned("lea", form) for form in forms))

    def alignment(self) -> int:
        unit = self.backend.unit
        return 8 * unit.lanes if unit else 16

    def can_inline(self, kernel: Function) -> bool:
        return not (self._is_wide and "rbp" in kernel.written)

    def depth(self, function: Function, arguments: int) -> int:
        return Frame.of(function, arguments).stack_bytes

    def print(self, contract: Contract, function: Function, arguments: int) -> Kernel:
        return print_function(contract, function, arguments)
