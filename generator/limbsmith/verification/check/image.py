"""A linked object: its symbols, its constants and its instructions."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Symbol, SymbolTableSection

from . import toolchain
from .findings import Unproved

_ARMV7 = 10  # as Tag_CPU_arch numbers it
_MACHINES = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64", "EM_ARM": "armv7"}
_LINE = re.compile(r"^ *([0-9a-f]+):\t(.*)|^[0-9a-f]+ <(.*)>:", re.MULTILINE)
_COMMENTS = {"x86_64": "#<", "aarch64": "/<", "armv7": "@;<"}
# A program runs what these hold without being asked.
_STARTING = re.compile(r"\.(?:(?:preinit|init|fini)(?:_array)?|[cd]tors|CRT\$\w*)(?:\..*)?")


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
    target: str
    functions: frozenset[str]  # all that a program can reach, of what may be code
    undefined: frozenset[str]
    symbols: Mapping[str, int] = field(default_factory=dict)  # those that a caller can link to
    sections: tuple[Section, ...] = ()  # only those that nothing can write to
    unresolved: Mapping[int, str] = field(default_factory=dict)  # what each such place refers to
    program: bytes = b""
    labels: Mapping[str, int] = field(default_factory=dict)  # the local symbols too
    variables: tuple[range, ...] = ()  # the sections that can be written to

    @cached_property
    def _listing(self) -> dict[int, Instruction]:
        """Disassembled only when asked for, since most images repeat the bytes of another."""
        with _scratch() as directory:
            (directory / "program").write_bytes(self.program)
            listing = toolchain.disassemble(directory / "program", self.target)
        return _instructions(listing, self.target)

    @cached_property
    def outward(self) -> Mapping[int, tuple[Instruction, str]]:
        """The instructions that refer to an undefined symbol, which is at address zero."""
        found = {}
        for place, name in self.unresolved.items():
            starts = (at for at in range(place, place - 16, -1) if at in self._listing)
            if each := self._listing.get(next(starts, -1)):
                found[each.address] = each, name
        return found

    @cached_property
    def instructions(self) -> Mapping[int, Instruction]:
        masked = {
            at: x._replace(text="(uses an undefined symbol)") for at, (x, _) in self.outward.items()
        }
        return self._listing | masked if masked else self._listing

    def section(self, address: int, size: int) -> Section | None:
        if self.unresolved and not self.unresolved.keys().isdisjoint(
            range(address - 7, address + size)
        ):
            return None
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


def asks_for_armv7(path: Path) -> bool:
    section: Any = ELFFile(BytesIO(path.read_bytes())).get_section_by_name(".ARM.attributes")
    try:
        vendors = section.iter_subsections() if section else ()
        tags = (z for x in vendors for y in x.iter_subsubsections() for z in y.iter_attributes())
        return any((each.tag, each.value) == ("TAG_CPU_ARCH", _ARMV7) for each in tags)
    except ELFError:
        return False


def assemble(name: str, text: str, defines: Sequence[str], target: str) -> Image:
    with _scratch() as directory:
        source = directory / (name if name.isprintable() else f"source{Path(name).suffix}")
        source.write_text(text, encoding="utf-8", errors="surrogateescape")
        toolchain.assemble(source, defines, target, directory / "object")
        return load(directory / "object", target)


def load(path: Path, target: str) -> Image:
    try:
        return _load(path, target)
    except ELFError as error:
        raise Unproved("readable", f"the object is damaged: {error}") from None


def _load(path: Path, target: str) -> Image:
    elf = ELFFile(BytesIO(path.read_bytes()))
    outward = [each for each in _symbols(elf) if each["st_info"]["bind"] != "STB_LOCAL"]
    undefined = frozenset(each.name for each in outward if each["st_shndx"] == "SHN_UNDEF")
    defined = [each for each in outward if each.name not in undefined]
    sections = list(elf.iter_sections())
    code = {at for at, x in enumerate(sections) if x["sh_flags"] & SH_FLAGS.SHF_EXECINSTR}
    functions = frozenset(
        [x.name for x in defined if x["st_shndx"] in code or x["st_info"]["type"] != "STT_OBJECT"]
        + [each.name for each in sections if _STARTING.fullmatch(each.name)]
    )
    if not functions:
        return Image(target, functions, undefined)
    with _scratch() as directory:
        toolchain.link(path, target, directory / "program")
        program = (directory / "program").read_bytes()
    linked = ELFFile(BytesIO(program))
    # An indirect function's symbol is that of its resolver.
    callable_names = {each.name for each in defined if each["st_info"]["type"] != "STT_LOOS"}
    labels = {each.name: each["st_value"] for each in _symbols(linked)}
    symbols = {name: address for name, address in labels.items() if name in callable_names}
    unresolved = _unresolved(linked, undefined) if undefined else {}
    written = (x for x in linked.iter_sections() if x["sh_flags"] & SH_FLAGS.SHF_WRITE)
    variables = tuple(range(x["sh_addr"], x["sh_addr"] + x["sh_size"]) for x in written)
    head = target, functions, undefined, symbols, _sections(linked)
    return Image(*head, unresolved, program, labels, variables)


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="limbsmith-") as name:
        yield Path(name)


def _symbols(elf: ELFFile) -> Iterator[Symbol]:
    """Local ones come first."""
    for table in elf.iter_sections():
        if isinstance(table, SymbolTableSection):
            yield from table.iter_symbols()


def _unresolved(linked: ELFFile, undefined: frozenset[str]) -> dict[int, str]:
    names = [each.name for each in _symbols(linked)]
    return {
        relocation["r_offset"]: name
        for table in linked.iter_sections()
        if isinstance(table, RelocationSection)
        for relocation in table.iter_relocations()
        if (name := names[relocation["r_info_sym"]]) in undefined
    }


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
