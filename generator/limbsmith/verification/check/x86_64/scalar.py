"""The meanings of x86-64's general instructions. A flag left undefined is dropped."""

from __future__ import annotations

from ..execution.decoding import Table, not_modelled
from ..execution.lanes import pack, rotate_right, shift_right, unpack
from ..execution.machine import Flag, IsZero
from ..words.node import Node, Word, ones
from .operands import Decoded, Operand
from .processor import Handler, Processor

HANDLERS: Table[Handler] = Table()
_on = HANDLERS.on

_MASK_WIDTHS = {"b": (8, "avx512dq"), "w": (16, "avx512f"), "d": (32, "avx512bw")}


def _result_flags(cpu: Processor, result: Word, width: int, **others: Flag) -> None:
    graph = cpu.graph
    cpu.flags = {
        "Z": IsZero(graph, result),
        "S": lambda: graph.slice(result, width - 1, 1),
        **others,
    }


def _add(cpu: Processor, width: int, x: Word, y: Word, carry: Word, sign: int) -> Word:
    """x + y + carry, or with a sign of -1, x - y - carry."""
    graph, terms = cpu.graph, [(1, x), (sign, y), (sign, carry)]
    bias = 0 if sign > 0 else 1 << width
    result = cpu.add(width, terms, bias)

    def carry_out() -> Word:
        bit = graph.slice(graph.sum(terms, bias), width, 1)
        return bit if sign > 0 else graph.invert(bit)

    _result_flags(
        cpu, result, width, C=carry_out, O=lambda: cpu.overflow(width, x, sign, y, result)
    )
    return result


@_on("nop endbr64")
def _nothing(cpu: Processor, it: Decoded) -> None:
    pass


@_on("mov movabs movzx")
def _move(cpu: Processor, it: Decoded) -> None:
    target, source = it.operands
    cpu.write(target, cpu.read(source, target.width))


@_on("movsx movsxd")
def _extend(cpu: Processor, it: Decoded) -> None:
    target, source = it.operands
    word = cpu.graph.signed(cpu.read(source), source.width)
    cpu.write(target, cpu.graph.slice(word, 0, target.width))


@_on("cdqe cqo cdq")
def _extend_accumulator(cpu: Processor, it: Decoded) -> None:
    forms = {"cdqe": ("rax", 32, 0, 64), "cqo": ("rdx", 64, 64, 64), "cdq": ("rdx", 32, 32, 32)}
    target, bits, offset, width = forms[it.mnemonic]
    cpu.set(target, cpu.graph.slice(cpu.graph.signed(cpu.get("rax"), bits), offset, width))


@_on("xchg")
def _exchange(cpu: Processor, it: Decoded) -> None:
    first, second = it.operands
    x, y = cpu.read(first), cpu.read(second)
    cpu.write(first, y)
    cpu.write(second, x)


@_on("bswap")
def _swap_bytes(cpu: Processor, it: Decoded) -> None:
    (target,) = it.operands
    if target.width < 32:
        raise not_modelled()
    cpu.write(
        target, pack(cpu.graph, unpack(cpu.graph, cpu.read(target), 8, target.width)[::-1], 8)
    )


@_on("lea")
def _address(cpu: Processor, it: Decoded) -> None:
    target, source = it.operands
    cpu.write(target, cpu.graph.slice(cpu.place(source, target.width), 0, target.width))


@_on("add adc sub sbb cmp")
def _arithmetic(cpu: Processor, it: Decoded) -> None:
    (target, source), name = it.operands, it.mnemonic
    carry = cpu.flag("C") if name in ("adc", "sbb") else 0
    x, y = cpu.read(target), cpu.read(source, target.width)
    result = _add(cpu, target.width, x, y, carry, 1 if name[0] == "a" else -1)
    if name != "cmp":
        cpu.write(target, result)


@_on("neg")
def _negate(cpu: Processor, it: Decoded) -> None:
    (target,) = it.operands
    cpu.write(target, _add(cpu, target.width, 0, cpu.read(target), 0, -1))


@_on("inc dec")
def _step(cpu: Processor, it: Decoded) -> None:
    (target,), carry = it.operands, cpu.flag("C")
    result = _add(cpu, target.width, cpu.read(target), 1, 0, 1 if it.mnemonic == "inc" else -1)
    cpu.write(target, result)
    cpu.flags["C"] = carry


@_on("adcx adox")
def _add_with_one_flag(cpu: Processor, it: Decoded) -> None:
    cpu.need("adx")
    (target, source), graph, flag = it.operands, cpu.graph, it.mnemonic[2].upper()
    total = graph.sum([(1, cpu.read(target)), (1, cpu.read(source)), (1, cpu.flag(flag))])
    cpu.write(target, graph.slice(total, 0, target.width))
    cpu.flags[flag] = graph.slice(total, target.width, 1)


@_on("clc stc cmc")
def _carry_flag(cpu: Processor, it: Decoded) -> None:
    flipped = cpu.graph.invert(cpu.flag("C"))
    cpu.flags["C"] = {"clc": 0, "stc": 1, "cmc": flipped}[it.mnemonic]


@_on("and or xor test")
def _logic(cpu: Processor, it: Decoded) -> None:
    (target, source), graph = it.operands, cpu.graph
    if it.mnemonic == "test" and target.terms and cpu.probe(cpu.place(target), target.width // 8):
        cpu.flags = {}
        return
    operation = {"or": graph.or_, "xor": graph.xor}.get(it.mnemonic, cpu.and_)
    result = operation(cpu.read(target), cpu.read(source, target.width))
    _result_flags(cpu, result, target.width, C=0, O=0)
    if it.mnemonic != "test":
        cpu.write(target, result)


@_on("not")
def _not(cpu: Processor, it: Decoded) -> None:
    (target,) = it.operands
    cpu.write(target, cpu.graph.not_(cpu.read(target), target.width))


@_on("andn")
def _and_not(cpu: Processor, it: Decoded) -> None:
    cpu.need("bmi1")
    (target, inverted, source), graph = it.operands, cpu.graph
    result = graph.and_(graph.not_(cpu.read(inverted), target.width), cpu.read(source))
    _result_flags(cpu, result, target.width, C=0, O=0)
    cpu.write(target, result)


@_on("bzhi")
def _keep_low_bits(cpu: Processor, it: Decoded) -> None:
    cpu.need("bmi2")
    (target, source, index), graph = it.operands, cpu.graph
    bits = cpu.count(graph.slice(cpu.read(index), 0, 8))
    result = graph.slice(cpu.read(source), 0, bits)
    _result_flags(cpu, result, target.width, C=int(bits >= target.width), O=0)
    cpu.write(target, result)


@_on("bt btr bts btc")
def _bit_test(cpu: Processor, it: Decoded) -> None:
    (target, index), graph = it.operands, cpu.graph
    if target.terms and not index.is_number:
        raise not_modelled()
    word, bit = cpu.read(target), cpu.count(cpu.read(index)) % target.width
    cpu.flags = {"Z": cpu.flag("Z"), "C": graph.slice(word, bit, 1)}
    if it.mnemonic == "btr":
        cpu.write(target, graph.and_(word, ones(target.width) ^ 1 << bit))
    elif it.mnemonic != "bt":
        cpu.write(target, (graph.or_ if it.mnemonic == "bts" else graph.xor)(word, 1 << bit))


def _shift_count(cpu: Processor, count: Operand, width: int) -> int:
    bits = cpu.count(cpu.graph.slice(cpu.read(count), 0, 6 if width == 64 else 5))
    if bits >= width:
        raise not_modelled()
    return bits


def _shifted(cpu: Processor, name: str, word: Word, bits: int, width: int) -> Word:
    if name == "shl":
        return cpu.graph.shift_left(word, bits, width)
    if name in ("ror", "rol"):
        return rotate_right(cpu.graph, word, bits if name == "ror" else -bits, width)
    return shift_right(cpu.graph, word, bits, width, signed=name == "sar")


@_on("shl shr sar rol ror shld shrd")
def _shift(cpu: Processor, it: Decoded) -> None:
    target, graph, name = it.operands[0], cpu.graph, it.mnemonic
    word, width = cpu.read(target), target.width
    if name == "shr" and isinstance(count := graph.slice(cpu.read(it.operands[-1]), 0, 6), Node):
        cpu.write(target, cpu.shift_right_by(word, count, width))
        cpu.flags = {}
        return
    bits, leftwards = _shift_count(cpu, it.operands[-1], width), name[2] == "l"
    if name.endswith("d"):
        low, high = (cpu.read(it.operands[1]), word)[:: 1 if leftwards else -1]
        pair = graph.join([(0, low), (width, high)])
        result = graph.slice(pair, width - bits if leftwards else bits, width)
    else:
        result = _shifted(cpu, name, word, bits, width)
    cpu.write(target, result)
    if bits == 0:
        return
    kept = {flag: cpu.flag(flag) for flag in ("ZS" if name[0] == "r" else "")}
    last_out = width - bits if leftwards else bits - 1
    _result_flags(cpu, result, width, C=lambda: graph.slice(word, last_out, 1), **kept)


@_on("shlx shrx sarx rorx")
def _shift_without_flags(cpu: Processor, it: Decoded) -> None:
    cpu.need("bmi2")
    target, source, count = it.operands
    bits = _shift_count(cpu, count, target.width)
    cpu.write(target, _shifted(cpu, it.mnemonic[:3], cpu.read(source), bits, target.width))


@_on("mul imul")
def _multiply(cpu: Processor, it: Decoded) -> None:
    graph, width = cpu.graph, it.operands[0].width
    if len(it.operands) > 1:
        x, y = (cpu.read(each, width) for each in it.operands[-2:])
        cpu.write(it.operands[0], graph.slice(graph.product(x, y), 0, width))
    elif width < 32:
        raise not_modelled()
    else:
        x, y = graph.slice(cpu.get("rax"), 0, width), cpu.read(it.operands[0])
        if it.mnemonic == "imul":
            x, y = graph.signed(x, width), graph.signed(y, width)
        low, high = unpack(graph, graph.product(x, y), width, 2 * width)
        cpu.set("rax", low)
        cpu.set("rdx", high)
    cpu.flags = {}


@_on("mulx")
def _multiply_without_flags(cpu: Processor, it: Decoded) -> None:
    cpu.need("bmi2")
    (high, low, source), graph = it.operands, cpu.graph
    product = graph.product(graph.slice(cpu.get("rdx"), 0, low.width), cpu.read(source))
    cpu.write(low, graph.slice(product, 0, low.width))
    cpu.write(high, graph.slice(product, low.width, low.width))


@_on("div idiv")
def _divide(cpu: Processor, it: Decoded) -> None:
    cpu.variable_time(cpu.get("rax"), cpu.get("rdx"), cpu.read(it.operands[0]))


@_on("vzeroupper")
def _zero_upper_halves(cpu: Processor, it: Decoded) -> None:
    cpu.need("avx")
    for name in (f"zmm{number}" for number in range(16)):
        cpu.set(name, cpu.graph.slice(cpu.get(name), 0, 128))


@_on("kmovb kmovw kmovd")
def _move_mask(cpu: Processor, it: Decoded) -> None:
    (target, source), (width, feature) = it.operands, _MASK_WIDTHS[it.mnemonic[-1]]
    cpu.need(feature)
    cpu.write(target, cpu.graph.slice(cpu.read(source), 0, width))
