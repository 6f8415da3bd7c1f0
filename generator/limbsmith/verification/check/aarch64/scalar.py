"""The meanings of AArch64's general instructions, under objdump's aliases."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..execution.arm import CONDITIONS
from ..execution.decoding import Table
from ..execution.lanes import pack, unpack
from ..execution.machine import IMAGE
from ..findings import Fault
from ..words.node import Node, Word, ones
from .processor import Handler, Processor, number, register

HANDLERS: Table[Handler] = Table()
_on = HANDLERS.on

# Each alias is an instruction with the zero register in one place.
_ALIASES = {
    "cmp": ("subs", 0),
    "cmn": ("adds", 0),
    "tst": ("ands", 0),
    "neg": ("sub", 1),
    "negs": ("subs", 1),
    "ngc": ("sbc", 1),
    "ngcs": ("sbcs", 1),
    "mvn": ("orn", 1),
    "bfc": ("bfi", 1),
    "mul": ("madd", 3),
    "mneg": ("msub", 3),
    "umull": ("umaddl", 3),
    "smull": ("smaddl", 3),
    "umnegl": ("umsubl", 3),
    "smnegl": ("smsubl", 3),
}


class _Signed(NamedTuple):
    address: Word
    seal: tuple[str, Word]

    def __str__(self) -> str:
        return "a signed return address"


def _width(it: Sequence[str]) -> int:
    return register(it[0]).width


@_on(" ".join(_ALIASES))
def _alias(cpu: Processor, name: str, it: Sequence[str]) -> None:
    name, at = _ALIASES[name]
    HANDLERS[name](cpu, name, [*it[:at], "xzr" if _width(it) == 64 else "wzr", *it[at:]])


@_on("nop bti")
def _nothing(cpu: Processor, name: str, it: Sequence[str]) -> None:
    pass


@_on("paciasp pacibsp autiasp autibsp")
def _pointer_authentication(cpu: Processor, name: str, it: Sequence[str]) -> None:
    """A signed return address is good for nothing but to be checked, with the same key and sp."""
    address, seal = cpu.get("x30"), (name[4], cpu.get("sp"))
    if name.startswith("pac"):
        cpu.registers["x30"] = cpu.graph.undefined(_Signed(address, seal), 64)
        return
    signed = address.data if isinstance(address, Node) else None
    if not isinstance(signed, _Signed) or signed.seal != seal:
        raise Fault("calling convention", "x30 was not signed with this key and stack pointer")
    cpu.registers["x30"] = signed.address


@_on("mov")
def _move(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.write(it[0], cpu.operand(it[1:], _width(it)))


@_on("movz movn movk")
def _move_part(cpu: Processor, name: str, it: Sequence[str]) -> None:
    value, start = number(it[1]), number(it[2].removeprefix("lsl ")) if it[2:] else 0
    if name == "movk":
        cpu.write(it[0], cpu.insert(cpu.read(it[0]), value, start, 16, _width(it)))
    else:
        cpu.write(it[0], value << start if name == "movz" else ~(value << start))


@_on("adr adrp")
def _address(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.depends_on_place = True
    cpu.write(it[0], cpu.address(IMAGE, number(it[1])))


@_on("add adds adc adcs sub subs sbc sbcs")
def _arithmetic(cpu: Processor, name: str, it: Sequence[str]) -> None:
    width, sign = _width(it), 1 if name[0] == "a" else -1
    x, y = cpu.read(it[1]), cpu.operand(it[2:], width)
    result = cpu.arithmetic(width, x, sign, y, carries=name[2] == "c", sets_flags=len(name) == 4)
    cpu.write(it[0], result)


@_on("and ands bic bics orr orn eor eon")
def _logic(cpu: Processor, name: str, it: Sequence[str]) -> None:
    graph, width = cpu.graph, _width(it)
    x, y = cpu.read(it[1]), cpu.operand(it[2:], width)
    if name[:3] in ("bic", "orn", "eon"):
        y = graph.not_(y, width)
    result = {"o": graph.or_, "e": graph.xor}.get(name[0], cpu.and_)(x, y)
    if len(name) == 4:
        cpu.note_result(result, width)
        cpu.flags.update(C=0, V=0)
    cpu.write(it[0], result)


@_on("lsl lsr asr ror")
def _shift(cpu: Processor, name: str, it: Sequence[str]) -> None:
    width = _width(it)
    word, bits = cpu.read(it[1]), cpu.graph.and_(cpu.operand(it[2:], width), width - 1)
    if name == "lsr" and isinstance(bits, Node):
        cpu.write(it[0], cpu.shift_right_by(word, bits, width))
    else:
        cpu.write(it[0], cpu.shifted(word, name, cpu.count(bits), width))


@_on("extr")
def _funnel(cpu: Processor, name: str, it: Sequence[str]) -> None:
    pair = cpu.graph.join([(0, cpu.read(it[2])), (_width(it), cpu.read(it[1]))])
    cpu.write(it[0], cpu.graph.slice(pair, number(it[3]), _width(it)))


@_on("ubfx sbfx bfxil ubfiz sbfiz bfi")
def _bit_field(cpu: Processor, name: str, it: Sequence[str]) -> None:
    graph, width, start, bits = cpu.graph, _width(it), number(it[2]), number(it[3])
    source, target = (start, 0) if "x" in name else (0, start)
    field = graph.slice(cpu.read(it[1]), source, bits)
    if name[0] == "b":
        cpu.write(it[0], cpu.insert(cpu.read(it[0]), field, target, bits, width))
    else:
        field = graph.signed(field, bits) if name[0] == "s" else field
        cpu.write(it[0], graph.shift_left(field, target, width))


@_on("uxtb uxth sxtb sxth sxtw")
def _extend(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.write(it[0], cpu.extended(cpu.read(it[1]), name[0], name[3], _width(it)))


@_on("rev")
def _swap_bytes(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.write(it[0], pack(cpu.graph, unpack(cpu.graph, cpu.read(it[1]), 8, _width(it))[::-1], 8))


@_on("madd msub umaddl umsubl smaddl smsubl umulh smulh")
def _multiply(cpu: Processor, name: str, it: Sequence[str]) -> None:
    graph, x, y = cpu.graph, cpu.read(it[1]), cpu.read(it[2])
    if name[0] == "s":
        x, y = (graph.signed(word, register(it[1]).width) for word in (x, y))
    product = graph.product(x, y)
    if name.endswith("h"):
        cpu.write(it[0], graph.slice(product, 64, 64))
    else:
        # Through the low word, so that it meets the high word of the same product.
        low = graph.slice(product, 0, _width(it))
        cpu.write(it[0], graph.sum([(1, cpu.read(it[3])), (-1 if "sub" in name else 1, low)]))


@_on("udiv sdiv")
def _divide(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.variable_time(cpu.read(it[1]), cpu.read(it[2]))


@_on("csel csinc csinv csneg cset csetm cinc cinv cneg")
def _select(cpu: Processor, name: str, it: Sequence[str]) -> None:
    graph, width, bit = cpu.graph, _width(it), cpu.condition(it[-1])
    if name.startswith("cset"):
        cpu.write(it[0], graph.select(bit, 0, ones(width) if name == "csetm" else 1))
        return
    plain, other = cpu.read(it[1]), cpu.read(it[-2])
    if name.endswith("inc"):
        if plain is other:
            cpu.write(
                it[0], graph.sum([(1, plain), (1, bit if name == "cinc" else graph.invert(bit))])
            )
            return
        other = cpu.add(width, [(1, other)], 1)
    elif name.endswith("inv"):
        other = graph.not_(other, width)
    elif name.endswith("neg"):
        other = cpu.add(width, [(-1, other)], 1 << width)
    cpu.write(it[0], graph.select(bit, *((other, plain) if name[1] == "s" else (plain, other))))


@_on("b bl br blr ret")
def _jump(cpu: Processor, name: str, it: Sequence[str]) -> None:
    direct = name in ("b", "bl")
    target = cpu.address(IMAGE, number(it[0])) if direct else cpu.read(it[0] if it else "x30")
    if name.startswith("bl"):
        cpu.set("x30", cpu.address(IMAGE, cpu.instruction.following))
    cpu.jump(target)


@_on(" ".join(f"b.{condition}" for condition in CONDITIONS))
def _branch(cpu: Processor, name: str, it: Sequence[str]) -> None:
    cpu.branch(cpu.condition(name[2:]), number(it[0]))


@_on("cbz cbnz tbz tbnz")
def _test_and_branch(cpu: Processor, name: str, it: Sequence[str]) -> None:
    graph, word = cpu.graph, cpu.read(it[0])
    bit = graph.nonzero(word) if name[0] == "c" else graph.slice(word, number(it[1]), 1)
    cpu.branch(bit if "n" in name else graph.invert(bit), number(it[-1]))
