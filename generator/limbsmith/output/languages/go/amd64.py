"""x86-64 in Go's assembly. Its operands are mostly in AT&T's order."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ..listing import WIN64
from ..names import words
from .arch import Arch, Entry, LackingError, destination

_ARGUMENTS = "DI", "SI", "DX", "CX", "R8", "R9"
_SIZED = words("""
    adc adcx add adox and bswap bzhi cmp imul lea mov mul mulx neg not or pop push sar sbb shl shr
    sub test xor
""")
_RENAMED = {
    "cmovne": "CMOVQNE",
    "imulq": "IMULQ",
    "movabs": "MOVQ",
    "movdqa": "MOVO",
    "movdqu": "MOVOU",
    "movzbl": "MOVBLZX",
    "movzwl": "MOVWLZX",
    "nop": "BYTE $0x90",
    "pslld": "PSLLL",
    "psrad": "PSRAL",
    "psrld": "PSRLL",
}
# As is every instruction of AVX and AVX-512, which start with v.
_UNCHANGED = words("""
    ldmxcsr lfence movaps movl movq movups mulq paddq pand pclmulqdq pextrq pinsrq por pshufb
    pshufd pslldq psllq psrldq psrlq psubq punpckhqdq punpcklqdq pxor ret shufpd stmxcsr
""")
_JUMPS = {"ja": "JHI", "jae": "JCC", "jb": "JCS", "je": "JEQ", "jmp": "JMP", "jne": "JNE"}
_MEMORY = re.compile(r"(.*)\(%(\w+)(?:,%(\w+)(?:,(\d))?)?\)")
_NUMBERED = re.compile(r"(r\d+|[xyz]mm\d+)([dwb]?)")


def _register(name: str) -> tuple[str, str]:
    """With the suffix of its size."""
    if found := _NUMBERED.fullmatch(name):
        return found[1].replace("mm", "").upper(), found[2].replace("d", "l").upper() or "Q"
    if name.endswith("l"):
        return name[:-1].ljust(2, "x").upper(), "B"
    return name[-2:].upper(), {"r": "Q", "e": "L"}[name[0]] if name[2:] else "W"


def _operand(text: str) -> str:
    if text.startswith("%"):
        return _register(text[1:])[0]
    if not (found := _MEMORY.fullmatch(text)):
        return text
    offset, base, index, scale = found.groups()
    if base == "rip":
        return f"{offset}<>(SB)"
    offset = re.sub(rf"\+\d+\*{WIN64}", "", offset)
    return f"{offset}({_register(base)[0]})" + (
        f"({_register(index)[0]}*{scale or 1})" if index else ""
    )


@lru_cache(maxsize=1 << 14)
def _translate(mnemonic: str, text: str) -> str:
    operands = text.split(", ") if text else []
    if mnemonic in ("call", "limbsmith_call", *_JUMPS):
        return f"{_JUMPS.get(mnemonic, 'CALL')} {destination(operands[0])}"
    if mnemonic == "endbr64" or mnemonic.startswith("limbsmith_"):
        return ""
    if mnemonic in _SIZED:
        size = [_register(x[1:])[1] for x in operands if x.startswith("%")][-1]
        name = mnemonic.upper() + "3" * (mnemonic == "imul" and len(operands) == 3) + size
    elif mnemonic in _RENAMED or mnemonic in _UNCHANGED or mnemonic.startswith("v"):
        name = _RENAMED.get(mnemonic, mnemonic.upper())
    else:
        raise LackingError(mnemonic)
    ordered = operands[::-1] if mnemonic == "cmp" else operands
    return f"{name} {', '.join(map(_operand, ordered))}".rstrip()


def _finish(code: list[str]) -> list[str]:
    """The assembler refuses to return from a loop that pushes, as that which wipes does."""
    pushes, pops = (sum(line.startswith(f"\t{x}Q") for line in code) for x in ("PUSH", "POP"))
    return [x.replace("\tRET", "\tBYTE $0xc3 // RET") for x in code] if pushes != pops else code


def _enter(entry: Entry) -> Iterator[str]:
    yield from (f"LEAQ {entry.top - 8}(SP), AX", "ANDQ $-16, AX")
    for at, (place, size) in enumerate(entry.slots):
        stacked = 8 * (at - len(_ARGUMENTS))
        yield f"MOV{'LQ'[size == 8]} {place}, {_ARGUMENTS[at] if stacked < 0 else 'R10'}"
        yield from [f"MOVQ R10, {stacked}(AX)"] * (stacked >= 0)
    yield from ("MOVQ SP, BX", "MOVQ AX, SP", f"CALL {entry.symbol}<>(SB)", "MOVQ BX, SP")
    yield from (*[f"MOVL AX, {entry.result}"] * bool(entry.result), "RET")


ARCH = Arch("amd64", _ARGUMENTS, _translate, _enter, _finish)
