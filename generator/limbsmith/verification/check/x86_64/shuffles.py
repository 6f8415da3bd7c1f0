"""The meanings of the vector instructions that only move bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..execution.decoding import Table, not_modelled
from ..execution.lanes import pack, unpack
from ..words.node import Word
from .operands import Decoded
from .processor import Handler, Processor
from .vector import LANES

HANDLERS: Table[Handler] = Table()
_on = HANDLERS.on

_BLOCK = 128
_PARTS = {"128": 0, "32x4": 32, "64x2": 64, "32x8": 32, "64x4": 64}  # what a mask selects by


def _lane(name: str) -> int:
    return {"ps": 32, "pd": 64, "ss": 32, "sd": 64}.get(name[-2:]) or LANES[name[-1]]


def _is_integer(it: Decoded) -> bool:
    return not it.mnemonic.endswith(("ps", "pd"))


def _rearrange(
    cpu: Processor,
    it: Decoded,
    lane: int,
    count: int,
    choose: Callable[..., Word],
    *,
    in_blocks: bool = True,
) -> None:
    """`choose` gets a lane's index in its block and in the whole, and each source's block."""
    graph, size = cpu.graph, (_BLOCK if in_blocks else it.width) // lane
    if _is_integer(it):
        cpu.need_integer_vectors(it.width, lane)
    sources = [unpack(graph, each, lane, it.width) for each in cpu.sources(it, count)]
    lanes = [
        choose(at % size, at, *(each[at - at % size :][:size] for each in sources))
        for at in range(it.width // lane)
    ]
    cpu.write_vector(it.operands[0], pack(graph, lanes, lane), lane)


@_on(
    "movdqa movdqu movaps movups movapd movupd movdqa32 movdqa64 movdqu8 movdqu16 movdqu32 movdqu64"
)
def _move(cpu: Processor, it: Decoded) -> None:
    (target, source), name = it.operands, it.mnemonic
    lane = int(name[6:] or 0) if name[3] == "d" else _lane(name)
    alignment = 1 if "u" in name else it.width // 8
    cpu.need_integer_vectors(0, lane)
    if not source.terms:
        word = cpu.read(source)
    elif not target.mask:
        word = cpu.load(cpu.place(source), it.width // 8, alignment)
    else:
        word = cpu.graph.join(
            (at * lane, cpu.load(cpu.add(64, [(1, cpu.place(source))], at * lane // 8), lane // 8))
            for at in cpu.active_lanes(target.mask, it.width // lane, alignment)
        )
    cpu.write_vector(target, word, lane, alignment)


@_on("movd movq")
def _move_one(cpu: Processor, it: Decoded) -> None:
    target, source = it.operands
    cpu.write_vector(target, cpu.graph.slice(cpu.read(source), 0, LANES[it.mnemonic[-1]]))


@_on("movlps movlpd movhps movhpd movlhps movhlps movsd")
def _move_half(cpu: Processor, it: Decoded) -> None:
    graph, name, target, source = cpu.graph, it.mnemonic, it.operands[0], it.operands[-1]
    half = int(name[3] == "h") ^ (name in ("movlhps", "movhlps"))
    if target.terms:
        cpu.write_vector(target, graph.slice(cpu.read(source), 64 * half, 64))
        return
    kept = 0 if name == "movsd" and source.terms else cpu.read(it.operands[-2])
    halves = unpack(graph, kept, 64, _BLOCK)
    halves[half] = graph.slice(cpu.read(source), 64 * (name == "movhlps"), 64)
    cpu.write_vector(target, pack(graph, halves, 64))


@_on("pinsrb pinsrw pinsrd pinsrq pextrb pextrw pextrd pextrq")
def _one_lane(cpu: Processor, it: Decoded) -> None:
    graph, lane, target = cpu.graph, LANES[it.mnemonic[-1]], it.operands[0]
    if lane != 16 or target.terms:
        cpu.need("sse4_1")
    if cpu.evex:
        cpu.need("avx512dq" if lane >= 32 else "avx512bw")
    at, word = it.operands[-1].value % (_BLOCK // lane), cpu.read(it.operands[-2])
    if "extr" in it.mnemonic:
        cpu.write(target, graph.slice(word, at * lane, lane))
        return
    lanes = unpack(graph, cpu.read(it.operands[-3]), lane, _BLOCK)
    lanes[at] = word
    cpu.write_vector(target, pack(graph, lanes, lane))


@_on(" ".join(f"{x}{y}{part}" for x in ("insert", "extract") for y in "if" for part in _PARTS))
def _one_part(cpu: Processor, it: Decoded) -> None:
    graph, name, target, source = cpu.graph, it.mnemonic, it.operands[0], it.operands[-2]
    if name.endswith("i128"):
        cpu.need("avx2")
    if name.endswith(("64x2", "32x8")):
        cpu.need("avx512dq")
    size = source.width if name[0] == "i" else target.width
    parts = unpack(graph, cpu.read(it.operands[1]), size, it.width)
    at, lane = it.operands[-1].value % len(parts), _PARTS[name[-3 if "128" in name else -4 :]]
    if name[0] == "i":
        parts[at] = cpu.read(source)
    cpu.write_vector(target, pack(graph, parts, size) if name[0] == "i" else parts[at], lane)


@_on("pbroadcastb pbroadcastw pbroadcastd pbroadcastq broadcastss broadcastsd")
def _broadcast(cpu: Processor, it: Decoded) -> None:
    (target, source), name = it.operands, it.mnemonic
    lane = _lane(name)
    if name[0] == "p" or not source.terms:
        cpu.need("avx2")
    cpu.need_integer_vectors(0, lane)
    cpu.write_vector(target, pack(cpu.graph, [cpu.read(source)] * (it.width // lane), lane), lane)


@_on("broadcasti128 broadcastf128 broadcasti32x4 broadcasti64x2 broadcasti64x4")
def _broadcast_part(cpu: Processor, it: Decoded) -> None:
    (target, source), name = it.operands, it.mnemonic
    cpu.need({"i128": "avx2", "64x2": "avx512dq"}.get(name[-4:], "avx"))
    parts = [cpu.read(source)] * (it.width // source.width)
    cpu.write_vector(target, pack(cpu.graph, parts, source.width), _PARTS.get(name[-4:], 0))


@_on("movddup")
def _duplicate(cpu: Processor, it: Decoded) -> None:
    cpu.need("pni")
    _rearrange(cpu, it, 64, 1, lambda at, _, x: x[0])


@_on(" ".join(f"pmov{x}x{y}" for x in "zs" for y in ("bw", "bd", "bq", "wd", "wq", "dq")))
def _widen(cpu: Processor, it: Decoded) -> None:
    graph, (target, source) = cpu.graph, it.operands
    narrow, wide = (LANES[letter] for letter in it.mnemonic[-2:])
    cpu.need("sse4_1")
    cpu.need_integer_vectors(it.width, wide)
    lanes = unpack(graph, cpu.read(source), narrow, it.width // wide * narrow)
    if it.mnemonic[4] == "s":
        lanes = [graph.signed(word, narrow) for word in lanes]
    cpu.write_vector(target, pack(graph, lanes, wide), wide)


@_on("pmovqd")
def _narrow(cpu: Processor, it: Decoded) -> None:
    target, source = it.operands
    cpu.write_vector(target, pack(cpu.graph, unpack(cpu.graph, cpu.read(source), 64, it.width), 32))


@_on(
    " ".join(f"punpck{x}{y}" for x in "lh" for y in ("bw", "wd", "dq", "qdq"))
    + " unpcklps unpckhps unpcklpd unpckhpd"
)
def _interleave(cpu: Processor, it: Decoded) -> None:
    name = it.mnemonic.removeprefix("p")
    lane = LANES[name[6]] if _is_integer(it) else _lane(name)
    start = _BLOCK // lane // 2 if name[5] == "h" else 0
    _rearrange(cpu, it, lane, 2, lambda at, _, *both: both[at % 2][start + at // 2])


def _immediate(it: Decoded) -> int:
    if not it.operands[-1].is_number:
        raise not_modelled()
    return it.operands[-1].value


@_on("pshufd permilps shufps")
def _shuffle_words(cpu: Processor, it: Decoded) -> None:
    order, count = _immediate(it), 2 if it.mnemonic == "shufps" else 1
    _rearrange(cpu, it, 32, count, lambda at, _, *x: x[at // 2 % count][order >> 2 * at & 3])


@_on("shufpd permilpd")
def _shuffle_pairs(cpu: Processor, it: Decoded) -> None:
    order, count = _immediate(it), 2 if it.mnemonic == "shufpd" else 1
    _rearrange(cpu, it, 64, count, lambda at, index, *x: x[at % count][order >> index & 1])


@_on("pshufb")
def _shuffle_bytes(cpu: Processor, it: Decoded) -> None:
    cpu.need("ssse3")

    def choose(at: int, _: int, table: Sequence[Word], indices: Sequence[Word]) -> Word:
        if cpu.count(cpu.graph.slice(indices[at], 7, 1)):
            return 0
        return cpu.graph.lookup(cpu.graph.slice(indices[at], 0, 4), table.__getitem__)

    _rearrange(cpu, it, 8, 2, choose)


@_on("pslldq psrldq palignr")
def _shift_bytes(cpu: Processor, it: Decoded) -> None:
    graph, bits = cpu.graph, 8 * _immediate(it)
    cpu.need_integer_vectors(it.width, 8)
    if it.mnemonic == "palignr":
        cpu.need("ssse3")

    def choose(at: int, _: int, *sources: Sequence[Word]) -> Word:
        if it.mnemonic == "pslldq":
            return graph.shift_left(sources[0][0], bits, _BLOCK)
        return graph.slice(pack(graph, [x[0] for x in sources[::-1]], _BLOCK), bits, _BLOCK)

    if it.operands[0].mask:
        raise not_modelled()
    _rearrange(cpu, it, _BLOCK, 2 if it.mnemonic == "palignr" else 1, choose)


@_on("alignd alignq")
def _align(cpu: Processor, it: Decoded) -> None:
    lane = _lane(it.mnemonic)
    skip = _immediate(it) % (it.width // lane)
    _rearrange(cpu, it, lane, 2, lambda at, _, x, y: (y + x)[at + skip], in_blocks=False)


@_on("pblendw pblendd blendps blendpd")
def _blend(cpu: Processor, it: Decoded) -> None:
    cpu.need("avx2" if it.mnemonic == "pblendd" else "sse4_1")
    bits = _immediate(it)
    _rearrange(cpu, it, _lane(it.mnemonic), 2, lambda at, index, *x: x[bits >> index % 8 & 1][at])


@_on("blendvps")
def _blend_by_signs(cpu: Processor, it: Decoded) -> None:
    if cpu.legacy:  # whose mask is xmm0
        raise not_modelled()
    graph = cpu.graph

    def choose(at: int, index: int, *x: Sequence[Word]) -> Word:
        return graph.select(graph.slice(x[2][at], 31, 1), x[0][at], x[1][at])

    _rearrange(cpu, it, 32, 3, choose)


@_on("pblendmd pblendmq")
def _blend_by_mask(cpu: Processor, it: Decoded) -> None:
    graph, target = cpu.graph, it.operands[0]
    mask = cpu.get(target.mask) if target.mask else -1

    def choose(at: int, index: int, x: Sequence[Word], y: Sequence[Word]) -> Word:
        return graph.select(graph.slice(mask, index, 1), 0 if target.zeroing else x[at], y[at])

    unmasked = it._replace(operands=(target._replace(mask=""), *it.operands[1:]))
    _rearrange(cpu, unmasked, _lane(it.mnemonic), 2, choose)


@_on("permq permpd permd permps")
def _permute(cpu: Processor, it: Decoded) -> None:
    cpu.need("avx2")
    lane, order = _lane(it.mnemonic), it.operands[-1].value

    def by_immediate(at: int, _: int, x: Sequence[Word]) -> Word:
        return x[at & -4 | order >> at % 4 * 2 & 3]

    def by_indices(at: int, _: int, indices: Sequence[Word], x: Sequence[Word]) -> Word:
        return x[cpu.count(cpu.graph.and_(indices[at], len(x) - 1))]

    if it.operands[-1].is_number:
        _rearrange(cpu, it, lane, 1, by_immediate, in_blocks=False)
    else:
        _rearrange(cpu, it, lane, 2, by_indices, in_blocks=False)


@_on("permt2d permt2q permi2d permi2q")
def _permute_two(cpu: Processor, it: Decoded) -> None:
    def choose(at: int, _: int, first: list[Word], second: list[Word], last: list[Word]) -> Word:
        indices, table = (second, first + last) if "t" in it.mnemonic else (first, second + last)
        return table[cpu.count(cpu.graph.and_(indices[at], len(table) - 1))]

    _rearrange(cpu, it, _lane(it.mnemonic), 3, choose, in_blocks=False)


@_on("perm2i128 perm2f128 shufi64x2 shufi32x4")
def _permute_blocks(cpu: Processor, it: Decoded) -> None:
    graph, order = cpu.graph, _immediate(it)
    cpu.need("avx" if it.mnemonic == "perm2f128" else "avx2")
    x, y = (unpack(graph, each, _BLOCK, it.width) for each in cpu.sources(it, 2))
    if it.mnemonic.startswith("perm"):
        blocks = [0 if order >> at & 8 else (x + y)[order >> at & 3] for at in (0, 4)]
    else:
        size = len(x)
        blocks = [(x, y)[2 * at // size][(order >> at * size // 2) % size] for at in range(size)]
    cpu.write_vector(it.operands[0], pack(graph, blocks, _BLOCK), _PARTS.get(it.mnemonic[-4:], 0))
