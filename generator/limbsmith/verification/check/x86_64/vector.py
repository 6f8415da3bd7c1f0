"""The meanings of SSE, AVX and AVX-512 arithmetic. Mnemonics come without their `v`."""

from __future__ import annotations

from collections.abc import Callable

from ..execution.decoding import Table, not_modelled
from ..execution.lanes import bitwise, equal, lanewise, pack, rotate_right, shift_right, unpack
from ..words.graph import Graph, ordered
from ..words.node import Word, mask_of, ones
from .operands import Decoded
from .processor import Handler, Processor

HANDLERS: Table[Handler] = Table()
_on = HANDLERS.on

LANES = {"b": 8, "w": 16, "d": 32, "q": 64}
_IFMA_BITS = 52
_HALVES = {"lqlq": 0x00, "hqlq": 0x01, "lqhq": 0x10, "hqhq": 0x11}


def _each_lane(
    cpu: Processor, it: Decoded, lane: int, count: int, operation: Callable[..., Word]
) -> None:
    cpu.need_integer_vectors(it.width, lane)
    result = lanewise(cpu.graph, operation, lane, it.width, *cpu.sources(it, count))
    cpu.write_vector(it.operands[0], result, lane)


@_on("paddb paddw paddd paddq psubb psubw psubd psubq")
def _add(cpu: Processor, it: Decoded) -> None:
    lane, sign = LANES[it.mnemonic[-1]], 1 if it.mnemonic[1] == "a" else -1
    bias = 0 if sign > 0 else 1 << lane

    def add(x: Word, y: Word) -> Word:
        # Fields that are only put side by side stay apart, for whatever cuts them again.
        if sign > 0 and not mask_of(x) & mask_of(y):
            return cpu.graph.or_(x, y)
        # x + y is one node in either order, so lanes that repeat each other still do.
        return cpu.graph.sum(
            zip((1, sign), ordered(x, y) if sign > 0 else (x, y), strict=True), bias
        )

    _each_lane(cpu, it, lane, 2, add)


@_on("pmuludq pmuldq")
def _multiply_halves(cpu: Processor, it: Decoded) -> None:
    graph = cpu.graph
    if it.mnemonic == "pmuldq":
        cpu.need("sse4_1")

    def half(word: Word) -> Word:
        return graph.signed(word, 32) if it.mnemonic == "pmuldq" else graph.slice(word, 0, 32)

    _each_lane(cpu, it, 64, 2, lambda x, y: graph.product(half(x), half(y)))


@_on("pmullw pmulld pmullq")
def _multiply_low(cpu: Processor, it: Decoded) -> None:
    if it.mnemonic != "pmullw":
        cpu.need("sse4_1" if it.mnemonic == "pmulld" else "avx512dq")
    _each_lane(cpu, it, LANES[it.mnemonic[-1]], 2, cpu.graph.product)


@_on("pmadd52luq pmadd52huq")
def _multiply_add_52(cpu: Processor, it: Decoded) -> None:
    cpu.need("avx512ifma" if cpu.evex else "avx_ifma")
    graph, offset = cpu.graph, _IFMA_BITS if "h" in it.mnemonic else 0

    def accumulate(total: Word, x: Word, y: Word) -> Word:
        product = graph.product(graph.slice(x, 0, _IFMA_BITS), graph.slice(y, 0, _IFMA_BITS))
        return graph.sum([(1, total), (1, graph.slice(product, offset, _IFMA_BITS))])

    _each_lane(cpu, it, 64, 3, accumulate)


@_on("pclmulqdq " + " ".join(f"pclmul{halves}dq" for halves in _HALVES))
def _multiply_carryless(cpu: Processor, it: Decoded) -> None:
    cpu.need("vpclmulqdq" if it.width > 128 or cpu.evex else "pclmulqdq")
    # objdump also gives these names to the immediates 2 and 3, which mean something else.
    graph, halves = cpu.graph, cpu.image.read(cpu.instruction.following - 1, 1)
    if halves is None:
        raise not_modelled()
    first, second = 64 * (halves & 1), 64 * (halves >> 4 & 1)

    def multiply(x: Word, y: Word) -> Word:
        return graph.carryless(graph.slice(x, first, 64), graph.slice(y, second, 64))

    cpu.write_vector(it.operands[0], lanewise(graph, multiply, 128, it.width, *cpu.sources(it, 2)))


@_on(
    " ".join(
        f"p{name} p{name}d p{name}q {name}ps {name}pd" for name in ("and", "andn", "or", "xor")
    )
)
def _logic(cpu: Processor, it: Decoded) -> None:
    graph, name = cpu.graph, it.mnemonic
    if name[0] == "p":
        cpu.need_integer_vectors(it.width)
    elif cpu.evex:
        cpu.need("avx512dq")

    def operation(width: int, x: Word, y: Word) -> Word:
        if "and" in name:
            return graph.and_(graph.not_(x, width) if "andn" in name else x, y)
        return graph.xor(x, y) if "xor" in name else graph.or_(x, y)

    lane = 64 if name.endswith(("q", "pd")) else 32
    cpu.write_vector(it.operands[0], bitwise(graph, operation, it.width, *cpu.sources(it, 2)), lane)


def _truth_table(graph: Graph, table: int, width: int, words: tuple[Word, ...]) -> Word:
    """The first word is the highest bit of the index into the table."""
    if not words:
        return ones(width) if table else 0
    half, rest = 1 << len(words) - 1, words[1:]
    clear, set_ = table & ones(half), table >> half
    if set_ == ones(half):
        return graph.or_(words[0], _truth_table(graph, clear, width, rest))
    change = graph.and_(words[0], _truth_table(graph, clear ^ set_, width, rest))
    return graph.xor(_truth_table(graph, clear, width, rest), change)


@_on("pternlogd pternlogq")
def _ternary_logic(cpu: Processor, it: Decoded) -> None:
    graph, table = cpu.graph, it.operands[-1].value

    def operation(width: int, *words: Word) -> Word:
        return _truth_table(graph, table, width, words)

    result = bitwise(graph, operation, it.width, *cpu.sources(it, 3))
    cpu.write_vector(it.operands[0], result, LANES[it.mnemonic[-1]])


def _shifted(graph: Graph, name: str, word: Word, bits: int, lane: int) -> Word:
    if name.startswith("psll"):
        return graph.shift_left(word, bits, lane)
    if name.startswith("pro"):
        return rotate_right(graph, word, bits if name[3] == "r" else -bits, lane)
    return shift_right(graph, word, min(bits, lane), lane, signed=name[3] == "a")


@_on("psllw pslld psllq psrlw psrld psrlq psraw psrad psraq prold prolq prord prorq")
def _shift(cpu: Processor, it: Decoded) -> None:
    graph, lane, count = cpu.graph, LANES[it.mnemonic[-1]], it.operands[-1]
    bits = cpu.count(
        graph.slice(count.value if count.is_number else cpu.read_vector(count, 128), 0, 64)
    )
    rest = it._replace(operands=it.operands[:-1])
    _each_lane(cpu, rest, lane, 1, lambda x: _shifted(graph, it.mnemonic, x, bits, lane))


@_on("psllvd psllvq psrlvd psrlvq psravd psravq")
def _shift_by_lanes(cpu: Processor, it: Decoded) -> None:
    cpu.need("avx2")
    graph, lane = cpu.graph, LANES[it.mnemonic[-1]]
    _each_lane(cpu, it, lane, 2, lambda x, y: _shifted(graph, it.mnemonic, x, cpu.count(y), lane))


@_on("pcmpeqb pcmpeqw pcmpeqd pcmpeqq pcmpgtd pcmpgtq")
def _compare(cpu: Processor, it: Decoded) -> None:
    graph, lane = cpu.graph, LANES[it.mnemonic[-1]]
    if not it.operands[0].is_vector:
        raise not_modelled()
    if lane == 64:
        cpu.need("sse4_1" if "eq" in it.mnemonic[:-1] else "sse4_2")

    def compare(x: Word, y: Word) -> Word:
        if "gt" not in it.mnemonic:
            return equal(graph, x, y, lane)
        difference = graph.sum([(1, graph.signed(y, lane)), (-1, graph.signed(x, lane))])
        return graph.select(graph.slice(difference, lane, 1), 0, ones(lane))

    _each_lane(cpu, it, lane, 2, compare)


@_on("ptestmd ptestmq ptestnmd ptestnmq")
def _test_into_mask(cpu: Processor, it: Decoded) -> None:
    graph, lane, target = cpu.graph, LANES[it.mnemonic[-1]], it.operands[0]
    xs, ys = (unpack(graph, each, lane, it.width) for each in cpu.sources(it, 2))
    bits = [graph.nonzero(graph.and_(x, y)) for x, y in zip(xs, ys, strict=True)]
    result = pack(graph, map(graph.invert, bits) if "nm" in it.mnemonic else bits, 1)
    cpu.set(target.register, graph.and_(result, cpu.get(target.mask)) if target.mask else result)
