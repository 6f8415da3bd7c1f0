"""AArch64 in Go's assembly, where the destination comes last."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ..names import words
from .arch import Arch, Entry, LackingError, destination

_ARGUMENTS = tuple(f"R{at}" for at in range(8))
_SCALAR = words("""
    adc adcs add adds and asr cmp eor extr lsl lsr movk movn movz mrs msr mul neg orr rev sbc sbcs
    smulh smull sub subs tst umulh
""")
_VECTOR = words("""
    add and bit cmtst dup eor ext mov orr pmull pmull2 shl sub trn1 trn2 uaddw ushr usra uxtl
    uzp1 uzp2 zip1 zip2
""")
_FIXED = {"dsb": "DSB $7", "isb": "ISB $15", "nop": "NOOP", "ret": "RET"}
_MOVES = {"x": "MOVD", "w": "MOVW", "s": "FMOVS", "d": "FMOVD", "q": "FMOVQ"}
_PAIRS = {"x": "{}", "w": "{}W", "s": "F{}S", "d": "F{}D", "q": "F{}Q"}
_SHIFTS = {"lsl": "<<", "lsr": ">>", "asr": "->"}
_ADDRESS = re.compile(r"(.*), \[(\w+)(?:, #(-?\w+))?\](!?)(?:, #(\w+))?")
_MOVK, _SIGN_MASK = 0xF2800000, 0x4F210400


def _operand(text: str) -> str:
    if text.startswith("#"):
        return f"${text[1:]}"
    if found := re.fullmatch(r"v(\d+)\.(\d*)(\w)(\[\d+\])?", text):
        return f"V{found[1]}.{found[3].upper()}{found[2]}{found[4] or ''}"
    named = {"sp": "RSP", "xzr": "ZR", "wzr": "ZR", "s3_3_c4_c2_5": "DIT"}
    return named.get(text) or "FR"[text[0] in "xw"] + text[1:]


def _transfer(mnemonic: str, text: str) -> str:
    found = _ADDRESS.fullmatch(text)
    if not found:
        raise LackingError(mnemonic)
    registers, is_load = [*map(_operand, found[1].split(", "))], mnemonic.startswith("ld")
    memory, value = f"{found[3] or found[5] or ''}({_operand(found[2])})", ", ".join(registers)
    if registers[1:]:
        name, value = _PAIRS[text[0]].format(mnemonic.upper()), f"({value})"
    else:
        name = f"MOV{mnemonic[3].upper()}" if mnemonic[3:] else _MOVES[text[0]]
        name += "U" * (is_load and text[0] == "w")
    name += ".W" if found[4] else ".P" if found[5] else ""
    return f"{name} {memory}, {value}" if is_load else f"{name} {value}, {memory}"


def _vector(mnemonic: str, operands: Sequence[str]) -> str:
    if mnemonic == "movi" and operands[1] == "#0":
        return f"VMOVI $0, {_operand(operands[0].split('.')[0] + '.16b')}"
    if found := re.fullmatch(r"sshr v(\d+)\.4s v(\d+)\.4s #31", " ".join((mnemonic, *operands))):
        # This one mask would otherwise cost a binary field its PMULL.
        return f"WORD ${_SIGN_MASK | int(found[2]) << 5 | int(found[1]):#x} // SSHR"
    if (mnemonic := "mov" if mnemonic in ("ins", "umov") else mnemonic) not in _VECTOR:
        raise LackingError(f"{mnemonic} on vectors")
    return f"V{mnemonic.upper()} {', '.join(map(_operand, reversed(operands)))}"


def _constant(value: int, target: str, suffix: str) -> str:
    """By the instruction that GNU's assembler picks."""
    for name, bits in (("MOVZ", value), ("MOVN", ~value % (1 << 32 if suffix else 1 << 64))):
        if any(0 < bits == bits & 0xFFFF << shift for shift in (0, 16, 32, 48)):
            return f"{name}{suffix} ${bits:#x}, {target}"
    return f"MOV{suffix or 'D'} ${value:#x}, {target}"


def _scalar(mnemonic: str, operands: Sequence[str]) -> str:
    *plain, last = operands
    shift, _, bits = last.partition(" #")
    spelled = [*map(_operand, plain if bits else operands)]
    if bits and plain[-1].startswith("#"):
        spelled[-1] = f"${int(plain[-1][1:], 0) << int(bits):#x}"
    elif bits:
        spelled[-1] += _SHIFTS[shift] + bits
    name, (first, *others) = mnemonic.upper(), spelled
    match mnemonic:
        case "movk" if others == ["$0x0"]:  # for which the assembler cannot tell the shift
            return f"WORD ${_MOVK | int(bits) // 16 << 21 | int(first[1:]):#x} // MOVK"
        case "movn" if others == ["$0x0"]:
            return f"MOVD $-1, {first}"
        case "mov" if others[0].startswith("$"):
            return _constant(int(others[0][1:], 0), first, "W" * operands[0].startswith("w"))
        case "mov" if "RSP" in spelled:
            return f"MOVD {others[0]}, {first}"
        # Spelled as a sum, it would count towards the linker's limit for frames.
        case "add" | "sub" if first == others[0] == "RSP":
            return f"MOVD ${'-' * (mnemonic == 'sub')}{others[1][1:]}(RSP), RSP"
        case "mov":
            name, others = "ORR", ["ZR", *others]
        case "madd" | "msub":
            others = [others[0], others[2], others[1]]
        case "fmov":
            name = "FMOVD"
        case _ if mnemonic not in _SCALAR:
            raise LackingError(mnemonic)
    return f"{name}{'W' * operands[0].startswith('w')} {', '.join((*others[::-1], first))}"


@lru_cache(maxsize=1 << 14)
def _translate(mnemonic: str, text: str) -> str:
    operands = text.split(", ")
    if mnemonic == "limbsmith_address":
        return f"MOVD ${operands[1]}<>(SB), {_operand(operands[0])}"
    if mnemonic == "hint" or mnemonic.startswith("limbsmith_"):
        return ""
    if mnemonic in _FIXED:
        return _FIXED[mnemonic]
    if mnemonic in ("b", "bl") or mnemonic.startswith("b."):
        name = {"b": "JMP", "bl": "CALL"}.get(mnemonic, mnemonic.replace(".", "").upper())
        return f"{name} {destination(text)}"
    if mnemonic == "cbz":
        return f"CBZ{'W' * text.startswith('w')} {_operand(operands[0])}, {operands[1]}"
    if mnemonic == "csel":
        target, *sources = map(_operand, operands[:3])
        return f"CSEL {operands[3].upper()}, {', '.join(sources)}, {target}"
    if mnemonic.startswith(("ld", "st")):
        return _transfer(mnemonic, text)
    return (_vector if "." in text else _scalar)(mnemonic, operands)


def _enter(entry: Entry) -> Iterator[str]:
    yield f"ADD ${entry.top}, RSP, R9"
    for at, (place, size) in enumerate(entry.slots):
        stacked = 8 * (at - len(_ARGUMENTS))
        yield f"MOV{'D' if size == 8 else 'WU'} {place}, {_ARGUMENTS[at] if stacked < 0 else 'R10'}"
        yield from [f"MOVD R10, {stacked}(R9)"] * (stacked >= 0)
    yield from ("MOVD RSP, R19", "MOVD R9, RSP", f"CALL {entry.symbol}<>(SB)", "MOVD R19, RSP")
    yield from (*[f"MOVW R0, {entry.result}"] * bool(entry.result), "RET")


ARCH = Arch("arm64", _ARGUMENTS, _translate, _enter)
