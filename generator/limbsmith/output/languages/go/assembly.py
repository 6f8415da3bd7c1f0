"""A target's functions in Go's assembly, instruction for instruction.

They keep the C convention and manage their own frames, which Go cannot describe. So Go calls an
entry, whose declared frame has room for all that they use, and which runs them on top of it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....codegen.backend import Backend
from ...assembly import read_only_data
from ...library import Function
from .. import listing
from ..portable.syntax import passed_bits, positional_head
from ..surface import Surface
from . import amd64, arm64
from .arch import Entry, LackingError, Slot
from .syntax import signature

ARCHES = {"x86_64": amd64.ARCH, "aarch64": arm64.ARCH}
_LABEL = re.compile(r"^(\d+):\s*")
_REFERENCE = re.compile(r"(?<= )(\d+)([bf])$")
_SLACK = 64  # for the alignment, and the return address
_WIPE_SLACK = 256  # as a procedure overwrites its stack in whole vectors


def declaration(name: str, function: Function) -> str:
    return signature(positional_head(name, function.contract))


class Assembly:
    def __init__(self, surface: Surface, target: str) -> None:
        self._library, self.target, self.arch = surface.library, target, ARCHES[target]
        self._pieces = listing.pieces(surface.library, target)
        self._code: dict[str, list[str]] = {}
        self.left_out: dict[Backend, str] = {}  # each with an instruction that Go lacks
        # Without one back end, a choice may reach another that was behind it.
        while lacking := dict(self._lacking(surface)):
            self.left_out |= lacking
        self.functions = surface.chosen_on(target, self.left_out)
        self._reached = listing.reached(self._pieces, (x.symbol for x in self.functions))

    def _lacking(self, surface: Surface) -> Iterator[tuple[Backend, str]]:
        roots: dict[Backend, list[str]] = {}
        for entry in surface.entries:
            for backend, _, _ in entry.choice.on(self.target, self.left_out):
                roots.setdefault(backend, []).append(entry.functions[backend].symbol)
        for backend, symbols in roots.items():
            wanted = listing.reached(self._pieces, symbols) - self._code.keys()
            try:
                for piece in (x for x in self._pieces if x.name in wanted and not x.is_constant):
                    self._code[piece.name] = self._translated(piece)
            except LackingError as error:
                yield backend, str(error)

    def _translated(self, piece: listing.Piece) -> list[str]:
        texts = (x.text for x in piece.lines if x.formats & listing.ELF)
        lines = [x for text in texts for x in _LABEL.sub(r"\1:\n", text).splitlines()]
        seen, code = dict[str, int](), []

        def label(found: re.Match[str]) -> str:
            return f"at{found[1]}_{seen.get(found[1], 0) + (found[2] == 'f')}"

        for line in lines:
            if line.endswith(":"):
                seen[line[:-1]] = seen.get(line[:-1], 0) + 1
                code.append(f"at{line[:-1]}_{seen[line[:-1]]}:")
                continue
            mnemonic, _, rest = _REFERENCE.sub(label, line).partition(" ")
            rest = listing.SYMBOL.sub(r"\1", rest).strip()
            if made := not mnemonic.startswith(".") and self.arch.translate(mnemonic, rest):
                code.append(f"\t{made}")
        return self.arch.finish(code)

    @property
    def bodies(self) -> dict[str, list[str]]:
        names = (each.name for each in self._pieces if not each.is_constant)
        return {name: self._code[name] for name in names if name in self._reached}

    @property
    def asked(self) -> list[str]:
        """The functions by which its code asks for DIT."""
        code = "\n".join(line for each in self.bodies.values() for line in each if "CALL" in line)
        return [x for x in map(listing.has_dit, self._library.with_scalars) if x in code]

    def constants(self) -> Iterator[tuple[str, list[int]]]:
        for library in self._library.with_scalars:
            group = library.by_platform().get(self.target)
            for name, data in read_only_data(library, group) if group else ():
                if name in self._reached:
                    quads = (data[at : at + 8] for at in range(0, len(data), 8))
                    yield name, [int.from_bytes(each, "little") for each in quads]

    def entry(self, function: Function) -> Iterator[str]:
        slots, size = [], 0
        for at, argument in enumerate(function.contract.arguments):
            length = passed_bits(argument) // 8 or 8
            size += -size % length
            slots.append(Slot(f"x{at}+{size}(FP)", length))
            size += length
        result = f"ret+{size + -size % 8}(FP)" * function.contract.returns_int
        size += (-size % 8 + 4) * bool(result)
        depth = function.kernel.stack_bytes + _SLACK + _WIPE_SLACK * bool(function.procedure)
        depth += -depth % 16
        stacked = 16 * -(-len(slots[len(self.arch.arguments) :]) // 2)
        yield f"TEXT ·ls_{function.symbol}(SB), 0, ${depth + stacked}-{size}"
        yield from (f"\t{x}" for x in self.arch.enter(Entry(function.symbol, slots, result, depth)))
