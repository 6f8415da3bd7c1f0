"""The state of a 32-bit Arm processor, and its operands as objdump prints them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple, TypeAlias

from ..execution.arm import CONDITIONS, ArmMachine
from ..execution.decoding import not_modelled, split_operands
from ..execution.machine import IMAGE, Convention
from ..image import Instruction
from ..words.node import Node, Word, ones


class Decoded(NamedTuple):
    name: str
    operands: Sequence[str]
    sets_flags: bool = False
    condition: str = ""
    kind: str = ""  # of a vector's lanes: u, s, p, i or nothing
    lane: int = 0


Handler: TypeAlias = Callable[["Processor", Decoded], None]

_REGISTER = re.compile(r"([rsdq])(\d+)(?:\[(\d*)\])?")
_NAMES = {"sp": "r13", "lr": "r14", "pc": "r15"}
_TYPE = re.compile(r"([a-z]?)(\d+)")
_SPAN = re.compile(r"([rsd])(\d+)(\[\])?-[rsd](\d+)(?:\[\])?")
_WIDTHS = {"r": 32, "s": 32, "d": 64, "q": 128}
# These take one cycle whether or not their condition holds.
_MAY_BE_SKIPPED = re.compile(
    "mov|mvn|movw|ad[dc]|sub|sbc|rs[bc]|and|orr|eor|bic|ls[lr]|asr|ror|cm[pn]|tst|teq"
)


class Register(NamedTuple):
    bank: str
    number: int
    element: str | None  # of a lane; empty for every lane

    @property
    def width(self) -> int:
        return _WIDTHS[self.bank]


@cache
def register(text: str) -> Register:
    match = _REGISTER.fullmatch(_NAMES.get(text, text))
    if not match:
        raise not_modelled()
    return Register(match[1], int(match[2]), match[3])


def register_list(text: str) -> list[str]:
    if not (text.startswith("{") and text.endswith("}")):
        raise not_modelled()
    if span := _SPAN.fullmatch(text[1:-1]):
        return [f"{span[1]}{at}{span[3] or ''}" for at in range(int(span[2]), int(span[4]) + 1)]
    return split_operands(text[1:-1])


def number(text: str) -> int:
    try:
        return int(text.removeprefix("#"), 0 if text[0] == "#" else 16)
    except ValueError:
        raise not_modelled() from None


class Processor(ArmMachine):
    convention = Convention(
        word=32,
        arguments=("r0", "r1", "r2", "r3"),
        result="r0",
        preserved=(*(f"r{n}" for n in range(4, 12)), *(f"d{n}" for n in range(8, 16))),
        stack_pointer="r13",
        link_register="r14",
        stack_alignment=8,
    )
    widths: ClassVar = {**{f"r{n}": 32 for n in range(15)}, **{f"d{n}": 64 for n in range(32)}}
    implied: ClassVar = {"neon": ("armv7", "vfp")}
    handlers: ClassVar[Mapping[str, Handler]]

    @classmethod
    @cache
    def _decode(cls, text: str) -> Decoded:
        head, _, rest = text.partition(" ")
        mnemonic, _, types = head.partition(".")
        lanes = _TYPE.fullmatch(types)
        if types and not (lanes and mnemonic[0] == "v"):
            raise not_modelled()
        kind, lane = (lanes[1], int(lanes[2])) if lanes else ("", 0)
        readings = [(mnemonic, "")]
        readings += [(mnemonic[:-2], mnemonic[-2:])] if mnemonic[-2:] in CONDITIONS else []
        for flags in (False, True):
            for stem, condition in readings:
                name = stem[:-1] if flags else stem
                if name in cls.handlers and (stem.endswith("s") or not flags):
                    return Decoded(name, split_operands(rest), flags, condition, kind, lane)
        raise not_modelled()

    @classmethod
    def may_skip_more_than_a_move(cls, instruction: Instruction) -> bool:
        it = cls._decode(instruction.text)
        return bool(it.condition) and it.name != "mov"

    def execute(self, text: str) -> None:
        it = self._decode(text)
        bit = self.condition(it.condition) if it.condition else 1
        may_be_skipped = _MAY_BE_SKIPPED.fullmatch(it.name) and "r15" not in it.operands
        if not isinstance(bit, int) and not may_be_skipped:
            self.known(bit, "whether this instruction runs")
        if isinstance(bit, int):
            if bit:
                self.handlers[it.name](self, it)
            return
        registers = dict(self.registers)
        flags = {name: self.flag(name) for name in ("NZCV" if _writes_flags(it) else "")}
        self.handlers[it.name](self, it)
        for name, word in list(self.registers.items()):
            if word is not (old := registers.get(name, self.on_entry(name))):
                self.set(name, self.graph.select(bit, old, word))
        self.flags |= {x: self.graph.select(bit, old, self.flag(x)) for x, old in flags.items()}

    def read(self, text: str, lane: int = 0) -> Word:
        """`lane` is the width of the lane, if the operand names one."""
        (bank, at, index), graph = register(text), self.graph
        if bank == "r":
            here = self.instruction.address + 8
            return self.address(IMAGE, here) if at == 15 else self.get(f"r{at}")
        self._need_bank(bank, at)
        if bank == "q":
            return graph.join([(0, self.get(f"d{2 * at}")), (64, self.get(f"d{2 * at + 1}"))])
        if bank == "s":
            return graph.slice(self.get(f"d{at // 2}"), at % 2 * 32, 32)
        return (
            graph.slice(self.get(f"d{at}"), int(index) * lane, lane)
            if index
            else self.get(f"d{at}")
        )

    def write(self, text: str, word: Word, lane: int = 0) -> None:
        """Cuts the word to the register's width."""
        (bank, at, index), graph = register(text), self.graph
        if bank == "r" and at == 15:
            self.jump(word)
        elif bank == "r":
            self.set(f"r{at}", graph.slice(word, 0, 32))
        elif bank == "q":
            self.write(f"d{2 * at}", word)
            self.write(f"d{2 * at + 1}", graph.slice(word, 64, 64))
        elif bank == "s":
            self.write(f"d{at // 2}[{at % 2}]", word, 32)
        else:
            self._need_bank(bank, at)
            name = f"d{at}"
            word = self.insert(self.get(name), word, int(index) * lane, lane, 64) if index else word
            self.set(name, graph.slice(word, 0, 64))

    def _need_bank(self, bank: str, at: int) -> None:
        if bank == "q" or (bank == "d" and at >= 16) or "vfp" not in self.features:
            self.need("neon")

    def operand(self, texts: Sequence[str]) -> tuple[Word, Callable[[], Word] | None]:
        """A register or a number after its shift, and the carry that the shift gives."""
        graph = self.graph
        if texts[0][0] == "#":
            # The listing has a rotation apart, unless it is the least that would do.
            value, rotation = number(texts[0]) & ones(32), int(texts[1]) if texts[1:] else 0
            value = (value >> rotation | value << 32 - rotation) & ones(32)
            return value, (lambda: value >> 31) if value > 255 or rotation else None
        word = self.read(texts[0])
        kind, _, count = texts[1].partition(" ") if texts[1:] else ("lsl", "", "#0")
        if kind == "rrx":
            pair = graph.join([(0, word), (32, self.flag("C"))])
            return graph.slice(pair, 1, 32), lambda: graph.slice(word, 0, 1)
        given = number(count) if count[0] == "#" else graph.slice(self.read(count), 0, 8)
        if kind == "lsr" and isinstance(given, Node):
            return self.shift_right_by(word, given, 32), lambda: self.arbitrary("a carry", 1)
        bits = self.count(given)
        if bits > 32:
            raise not_modelled()
        last_out = 32 - bits if kind == "lsl" else bits - 1
        carry = (lambda: graph.slice(word, last_out, 1)) if bits else None
        return self.shifted(word, kind, bits, 32), carry


def _writes_flags(it: Decoded) -> bool:
    return it.sets_flags or it.name in ("cmp", "cmn", "tst", "teq")
