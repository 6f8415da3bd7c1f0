"""Makes llvm-mca see an x86-64 load wait for the store that it reads.

The model has no addresses, so it would start a call before the last one's result was stored. Here
such a store becomes a move into a spare register, and the load takes its address from that. The
move and the load together cost about what forwarding does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

REGISTERS = (
    "rax",
    "rcx",
    "rdx",
    "rbx",
    "rsp",
    "rbp",
    "rsi",
    "rdi",
    *(f"r{n}" for n in range(8, 16)),
)

_MEMORY = re.compile(r"(\w+) (?:PTR|BCST) (?:\w+:)?(?:\[(.*?)\]|\w+)")
_SIZES = {"XMMWORD": 16, "YMMWORD": 32, "ZMMWORD": 64}
_TERM = re.compile(r"([+-]?)(\w+)(?:\*(\d))?")
_GENERAL = re.compile(r"\b(?:[re]?([abcd])[xlh]|[re]?(si|di|bp|sp)l?|(r\d+)[dwb]?)\b")
_IMPLICIT = {"mul": "rax rdx", "imul": "rax rdx", "mulx": "rdx"}
# A store this far ahead of its load has left any core's window.
_HORIZON = 512


@dataclass(frozen=True)
class Step:
    """An instruction as executed, in Intel's syntax."""

    text: str
    words: range = range(0)  # the 8-byte words of memory that it touches

    @staticmethod
    def of(text: str, registers: Sequence[int]) -> Step:
        text = re.sub(r"^((data16|cs|notrack|bnd|repz) )+| *#.*", "", text)
        mnemonic, _, operand = text.partition(" ")
        # The stack engine and the branch predictor leave these no dependences worth a cycle.
        if mnemonic.startswith(("j", "call", "ret", "nop", "endbr")):
            return Step("nop")
        if mnemonic in ("push", "pop"):
            operands = ["QWORD PTR [rip]", operand if operand in REGISTERS else "0"]
            return Step("mov " + ",".join(operands[:: 1 if mnemonic == "push" else -1]))
        memory = _MEMORY.search(text)
        if not memory or not memory[2] or "rip" in memory[2]:
            return Step(text)
        address = 0
        for sign, term, scale in _TERM.findall(memory[2]):
            value = registers[REGISTERS.index(term)] if term in REGISTERS else int(term, 16)
            address += (-value if sign == "-" else value) * int(scale or 1)
        first = address % (1 << 64) // 8
        text = text.replace(f"[{memory[2]}]", "[rip]")
        return Step(text, range(first, first + _SIZES.get(memory[1], 8) // 8))

    @property
    def writes(self) -> bool:
        mnemonic, _, operands = self.text.partition(" ")
        target, comma, _ = operands.partition(",")
        return "PTR" in target and bool(comma) and mnemonic not in ("cmp", "test")

    @property
    def only_writes(self) -> bool:
        return self.writes and self.text.startswith(("mov", "vmov", "vextract"))


def chained(steps: Sequence[Step]) -> Iterator[str]:
    sources = _sources(steps)
    last_read = {store: load for load, store in sources.items()}
    free, held = _spare_registers(steps), dict[int, str]()
    for at, step in enumerate(steps):
        text, store = step.text, sources.get(at)
        if store is not None and store in held:
            text = text.replace("[rip]", f"[{held[store]}]")
            if last_read[store] == at:
                free.append(held.pop(store))
        if at not in last_read:
            yield text
            continue
        # Short of registers, the oldest store is the likeliest to be over.
        token = held[at] = free.pop(0) if free else held.pop(min(held))
        data = step.text.split(",")[1]
        if not step.only_writes:
            yield text
        if data[1:3] == "mm":
            yield f"vmovq {token},x{data[1:]}"
        else:
            yield f"mov {token},{next(_named(data), data)}"


def _sources(steps: Sequence[Step]) -> dict[int, int]:
    """For each load, the last of the stores that it reads."""
    writers: dict[int, int] = {}
    sources = {}
    for at, step in enumerate(steps):
        stores = [writers[word] for word in step.words if word in writers]
        if stores and not step.only_writes and at - max(stores) < _HORIZON:
            sources[at] = max(stores)
        if step.writes:
            writers.update(dict.fromkeys(step.words, at))
    return sources


def _spare_registers(steps: Sequence[Step]) -> list[str]:
    """APX's sixteen serve unless an instruction has only AVX's encoding, which cannot name them."""
    texts = {step.text for step in steps if "[rip]" not in step.text or step.words}
    if not any(re.search(r"^v.*[XY]MMWORD|^vpbroadcast.*PTR", text) for text in texts):
        return [f"r{number}" for number in range(16, 32)]
    used = {
        name for text in texts for name in _named(f"{text} {_IMPLICIT.get(text.split()[0], '')}")
    }
    return [name for name in REGISTERS if name not in used] or ["rsp"]


def _named(text: str) -> Iterator[str]:
    for letter, pointer, numbered in _GENERAL.findall(text):
        yield numbered or (f"r{letter}x" if letter else f"r{pointer}")
