"""A kernel's prologue, epilogue and unwind data, for System V and Win64 at once.

The body is allocated for System V. Both conventions share one frame, and Win64 adds a few lines
that save what only it preserves and move the arguments into place. From the top down:

    the caller's home space     Win64 keeps rdi and rsi here
    the return address
    pushed registers
    xmm6 to xmm15               filled under Win64 alone
    spills                      realigned through rbp, if any is wider than 16 bytes

The `limbsmith_` macros come from the file's shell, and only describe the frame to an unwinder.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...code import FRAME, Function, Memory
from ...probing import PAGE, steps
from ..listing import INDENT, aligned
from .registers import CALLEE_SAVED, X86Registers

WIN64 = "LIMBSMITH_WIN64"  # 1 or 0, to both preprocessors

_HOME_SPACE = 32
_SYSTEM_V_ARGUMENTS = X86Registers.argument_registers
_WIN64_ARGUMENTS = ("rcx", "rdx", "r8", "r9")
# How much higher Win64 puts the arguments that System V also passes on the stack.
WIN64_DISPLACEMENT = _HOME_SPACE + 8 * (len(_SYSTEM_V_ARGUMENTS) - len(_WIN64_ARGUMENTS))
_VECTOR = re.compile(r"([xyz])mm(\d+)")


@dataclass(frozen=True)
class _Slot:
    base: str
    offset: int = 0
    index: str = ""


@dataclass(frozen=True)
class _Syntax:
    gnu: bool

    def line(self, mnemonic: str, *operands: str | int | _Slot) -> str:
        """Takes the operands in Intel's order."""
        texts = [self._operand(operand) for operand in operands]
        return INDENT + aligned(mnemonic, ", ".join(reversed(texts) if self.gnu else texts))

    def only_win64(self, lines: list[str], otherwise: Sequence[str] = ()) -> list[str]:
        mark = "#" if self.gnu else "%"
        others = [f"{mark}else", *otherwise] if otherwise else []
        return [f"{mark}if {WIN64}", *lines, *others, f"{mark}endif"] if lines else []

    def probe(self) -> str:
        return INDENT + (
            aligned("movq", "$0, (%rsp)") if self.gnu else aligned("mov", "qword [rsp], 0")
        )

    def _operand(self, operand: str | int | _Slot) -> str:
        if not isinstance(operand, _Slot):
            return ("%" if isinstance(operand, str) else "$") * self.gnu + str(operand)
        registers = [operand.base, operand.index] if operand.index else [operand.base]
        if self.gnu:
            return f"{operand.offset or ''}(%{',%'.join(registers)})"
        return f"[{'+'.join(registers)}{f'{operand.offset:+}' if operand.offset else ''}]"


def _unwind(event: str, *details: str | int) -> str:
    return f"{INDENT}limbsmith_{event} {', '.join(map(str, details))}".rstrip()


def _allocation(syntax: _Syntax, size: int) -> list[str]:
    return [syntax.line("sub", "rsp", size), _unwind("allocated", size)]


@dataclass(frozen=True)
class Frame:
    arguments: int
    pushed: tuple[str, ...]
    homed: tuple[str, ...]  # rdi and rsi, where the kernel changes them
    vectors: tuple[str, ...]  # the same for xmm6 to xmm15
    spill_bytes: int
    alignment: int  # above 16, rbp is the frame pointer and the body must leave it alone
    wide: bool  # whether the upper halves of the vector registers get dirty
    local: bool = False  # a routine is reached by direct calls alone, the same way on any system
    tail: str = ""

    @staticmethod
    def of(function: Function, arguments: int) -> Frame:
        if function.local:
            return Frame(0, (), (), (), -(-function.frame_bytes // 16) * 16, 16, False, local=True)
        written = function.written
        slots = [x for each in function.code for x in each.inputs if isinstance(x, Memory)]
        alignment = max([function.alignment, *(slot.size for slot in slots if slot.area == FRAME)])
        if alignment > 16:
            assert "rbp" not in written, "a realigned frame needs rbp"
            written = written | {"rbp"}
        vectors = [match for match in map(_VECTOR.fullmatch, written) if match]
        numbers = {int(match[2]) for match in vectors}
        changed = written | set(_SYSTEM_V_ARGUMENTS[:arguments])
        return Frame(
            arguments,
            pushed=tuple(register for register in CALLEE_SAVED if register in written),
            homed=tuple(register for register in ("rdi", "rsi") if register in changed),
            vectors=tuple(f"xmm{number}" for number in range(6, 16) if number in numbers),
            spill_bytes=-(-function.frame_bytes // 16) * 16,
            alignment=alignment,
            wide=any(match[1] != "x" for match in vectors),
            tail=function.tail,
        )

    @property
    def base(self) -> str:
        """The register that stays a fixed distance from the caller's frame."""
        return "rbp" if self._realigned else "rsp"

    @property
    def caller_frame(self) -> int:
        """From `base` to the word above the return address."""
        return self._fixed_bytes + 8 * len(self.pushed) + 8

    @property
    def stack_bytes(self) -> int:
        """The most that the kernel uses below its return address."""
        below_base = self.spill_bytes + self.alignment - 16 if self._realigned else 0
        return self.caller_frame - 8 + below_base

    @property
    def instructions(self) -> int:
        """Under System V."""
        around = 2 * (len(self.pushed) + 1) + self.wide - self.local
        if self._probed:
            opened = self.spill_bytes if self._realigned else self._fixed_bytes
            around += 2 * len(steps(opened)) - 1
        if self._realigned:
            return around + 4 + bool(self._fixed_bytes)
        return around + 2 * bool(self._fixed_bytes)

    def around(self, body: Iterable[str], *, gnu: bool) -> tuple[str, ...]:
        syntax = _Syntax(gnu)
        return (*self._prologue(syntax), *body, *self._epilogue(syntax))

    @property
    def _realigned(self) -> bool:
        return self.alignment > 16

    @property
    def _reach(self) -> int:
        """How far below its return address the kernel may store, with that of a call of its own."""
        return self.stack_bytes + 8

    @property
    def _probed(self) -> bool:
        return self._reach > PAGE

    @property
    def _vector_area(self) -> int:
        return 0 if self._realigned else self.spill_bytes

    @property
    def _fixed_bytes(self) -> int:
        """Between `base` and the pushed registers. It leaves `base` a multiple of 16."""
        size = self._vector_area + 16 * len(self.vectors)
        return size + 8 * (1 - len(self.pushed) % 2) if size or self._realigned else 0

    def _kept_for_win64(self) -> list[tuple[str, str, _Slot]]:
        """The move, the register and its place."""
        areas = (
            ("mov", self.homed, self.caller_frame, 8),
            ("movaps", self.vectors, self._vector_area, 16),
        )
        return [
            (move, register, _Slot(self.base, start + size * at))
            for move, registers, start, size in areas
            for at, register in enumerate(registers)
        ]

    def _prologue(self, syntax: _Syntax) -> list[str]:
        lines = [syntax.line("endbr64")] * (not self.local)
        in_steps = self._probed and not self._realigned
        if in_steps:
            lines += syntax.only_win64(self._win64_probes(syntax))
        for register in self.pushed:
            lines += [syntax.line("push", register), _unwind("pushed", register)]
        if size := self._fixed_bytes:
            at_once = _allocation(syntax, size)
            probed = [
                x for step in steps(size) for x in (*_allocation(syntax, step), syntax.probe())
            ]
            lines += syntax.only_win64(at_once, otherwise=probed) if in_steps else at_once
        if self._realigned:
            lines += [syntax.line("mov", "rbp", "rsp"), _unwind("framed")]
        saves = []
        for move, register, slot in self._kept_for_win64():
            event = "saved" if move == "mov" else "saved_vector"
            saves += [syntax.line(move, slot, register), _unwind(event, register, slot.offset)]
        lines += syntax.only_win64([*saves, _unwind("entered"), *self._argument_moves(syntax)])
        return lines + self._realignment(syntax) if self._realigned else lines

    def _realignment(self, syntax: _Syntax) -> list[str]:
        """An unwinder follows rbp by now, so both conventions can take the same steps."""
        first, *others = steps(self.spill_bytes) if self._probed else [self.spill_bytes]
        lines = [syntax.line("sub", "rsp", first), syntax.line("and", "rsp", -self.alignment)]
        lines += [syntax.probe()] * self._probed
        for step in others:
            lines += [syntax.line("sub", "rsp", step), syntax.probe()]
        return lines

    def _win64_probes(self, syntax: _Syntax) -> list[str]:
        """A prologue has only 255 bytes there, so a loop reads each page before rsp moves."""
        label, reference = ("1", "1b") if syntax.gnu else (".probe", ".probe")
        return [
            syntax.line("xor", "eax", "eax"),
            f"{label}:",
            syntax.line("sub", "rax", PAGE),
            syntax.line("test", _Slot("rsp", index="rax"), "eax"),
            syntax.line("cmp", "rax", -(self._reach // PAGE) * PAGE),
            INDENT + aligned("jne", reference),
        ]

    def _argument_moves(self, syntax: _Syntax) -> list[str]:
        """In this order, no move overwrites a source that is still to be read."""
        stacked = [_Slot(self.base, self.caller_frame + _HOME_SPACE + at) for at in (0, 8)]
        sources: list[str | _Slot] = [*_WIN64_ARGUMENTS, *stacked]
        pairs = zip(_SYSTEM_V_ARGUMENTS[: self.arguments], sources, strict=False)
        return [syntax.line("mov", target, source) for target, source in pairs]

    def _epilogue(self, syntax: _Syntax) -> list[str]:
        lines = [syntax.line("vzeroupper")] * self.wide
        lines += syntax.only_win64([syntax.line(*restore) for restore in self._kept_for_win64()])
        if self._realigned:
            lines.append(syntax.line("lea", "rsp", _Slot("rbp", self._fixed_bytes)))
        elif self._fixed_bytes:
            lines.append(syntax.line("add", "rsp", self._fixed_bytes))
        if self._realigned or self._fixed_bytes:
            lines.append(_unwind("released", 8 * len(self.pushed) + 8))
        for register in reversed(self.pushed):
            lines += [syntax.line("pop", register), _unwind("popped", register)]
        return [*lines, INDENT + (aligned("jmp", self.tail) if self.tail else "ret")]
