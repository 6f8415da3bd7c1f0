"""A linked object: its symbols, its constants and its instructions."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from . import toolchain
from .findings import Unproved

_MACHINES = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64", "EM_ARM": "armv7"}
_LINE = re.compile(r"^ *([0-9a-f]+):\t(.*)|^[0-9a-f]+ <(.*)>:", re.MULTILINE)
_COMMENTS = {"x86_64": "#<", "aarch64": "/<", "armv7": "@;<"}


class Instruction(NamedTuple):
    address: int
    text: str
    following: int  # the next instruction's address
    label: str
    offset: int  # from the label

    def __str__(self) -> str:
        return f"{self.label}+{self.offset:#x}: {self.text}"


@dataclass(frozen=True)
class Section:
    start: int
    data: bytes
    alignment: int
    is_code: bool


@dataclass(frozen=True)
class Image:
    symbols: Mapping[str, int]  # only those that a caller can link to
    sections: tuple[Section, ...]  # only those that nothing can write to
    instructions: Mapping[int, Instruction]

    def section(self, address: int, size: int) -> Section | None:
        for section in self.sections:
            if section.start <= address <= section.start + len(section.data) - size:
                return section
        return None

    def read(self, address: int, size: int) -> int | None:
        section = self.section(address, size)
        if section is None:
            return None
        start = address - section.start
        return int.from_bytes(section.data[start : start + size], "little")


def target_of(path: Path) -> str | None:
    """The target of an ELF object, if it is one of ours."""
    try:
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            target = _MACHINES.get(elf["e_machine"])
            usual = elf.little_endian and elf.elfclass == (32 if target == "armv7" else 64)
            return target if usual and elf["e_type"] == "ET_REL" else None
    except ELFError:
        return None


def load(path: Path, target: str, *, assembled: bool = False, twin: Image | None = None) -> Image:
    """`twin` saves disassembling, if it turns out to have the same bytes."""
    if not path.is_file():
        raise Unproved("readable", f"{path} is missing")
    with tempfile.TemporaryDirectory(prefix="limbsmith-") as name:
        program = Path(name, "program")
        if not assembled:
            toolchain.assemble(path, target, Path(name, "object.o"))
            path = Path(name, "object.o")
        toolchain.link(path, target, program)
        with program.open("rb") as stream:
            elf = ELFFile(stream)
            symbols, sections = _symbols(elf), _sections(elf)
        if twin and twin.sections == sections:
            return Image(symbols, twin.sections, twin.instructions)
        listing = toolchain.disassemble(program, target)
        return Image(symbols, sections, _instructions(listing, target))


def _symbols(elf: ELFFile) -> dict[str, int]:
    symbols: dict[str, int] = {}
    for table in elf.iter_sections():
        if isinstance(table, SymbolTableSection):
            for symbol in table.iter_symbols():
                linkable = symbol["st_info"]["bind"] != "STB_LOCAL"
                # Some linkers make a hidden symbol local, but they leave it marked as hidden.
                hidden = symbol["st_other"]["visibility"] == "STV_HIDDEN"
                if (linkable or hidden) and symbol["st_shndx"] != "SHN_UNDEF":
                    symbols[symbol.name] = symbol["st_value"]
    return symbols


def _sections(elf: ELFFile) -> tuple[Section, ...]:
    return tuple(
        Section(
            section["sh_addr"],
            section.data(),
            max(1, section["sh_addralign"]),
            bool(section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
        )
        for section in elf.iter_sections("SHT_PROGBITS")
        if section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE) == SH_FLAGS.SHF_ALLOC
        if section.name != ".eh_frame"
    )


def _instructions(listing: str, target: str) -> dict[int, Instruction]:
    comment = re.compile(f"[{_COMMENTS[target]}].*")
    cleaned: dict[str, str] = {}
    rows = []
    label, start = "", None
    for digits, text, name in _LINE.findall(listing):
        if name:
            label, start = name, None
            continue
        address = int(digits, 16)
        start = address if start is None else start
        if text not in cleaned:
            cleaned[text] = " ".join(comment.sub("", text).split())
        rows.append((address, cleaned[text], label, address - start))
    ends = [row[0] for row in rows[1:]] + [0]
    return {
        address: Instruction(address, text, end if target == "x86_64" else address + 4, label, at)
        for (address, text, label, at), end in zip(rows, ends, strict=False)
    }
