"""Turns the graph's nodes into polynomials, each right in as many low bits as are demanded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..findings import Unproved
from ..words.demand import EXACT, demands
from ..words.node import Node, Op, Word, ones
from .bits import Bits
from .polynomial import Form, Variable, combine, constant, is_constant, multiply, of, sample
from .ranges import Ranges
from .splitting import Parts, Splitter
from .vanishing import Unread
from .variables import Variables


class Translation:
    def __init__(
        self,
        variables: Variables,
        ranges: Ranges,
        splitter: Splitter,
        given: Mapping[Node, Form],
        roots: Iterable[tuple[Word, int]],
    ) -> None:
        """`given` has the value of each input, which may be negative."""
        self._variables = variables
        self._splitter = splitter
        self._bits = Bits(variables, ranges, splitter)
        self._demands = demands(roots, given)
        self._exact: dict[Word, Form] = {}
        self._modular: dict[Word, Form] = {}  # right in every bit of the node's mask
        self._slices: defaultdict[Node, list[Node]] = defaultdict(list)
        self._cuts: dict[Node, dict[int, Parts]] = {}
        self.unread: list[Unread] = []
        for node in self._demands:
            if node.op is Op.SLICE and node not in given:
                self._slices[node.operands[0]].append(node)
        for node, demand in self._demands.items():
            variables.site = node.site
            if node in given:
                self._input(node, given[node], demand)
            else:
                self._translate(node, demand)

    def form(self, word: Word, bits: int = EXACT) -> Form:
        """Right modulo 2^bits, if that many were demanded."""
        if isinstance(word, int):
            return constant(word)
        if word in self._modular and bits <= word.mask.bit_length():
            return self._modular[word]
        return self._exact[word]

    def _input(self, node: Node, value: Form, demand: int) -> None:
        self._modular[node], width = value, node.mask.bit_length()
        if demand > width:
            self._exact[node] = self._splitter.split(value, width, dropped=False)[1]

    def _translate(self, node: Node, demand: int) -> None:
        op, operands, data = node.op, node.operands, node.data
        if op is Op.INPUT:
            raise Unproved("result", f"the result may depend on {data[0]}[{data[1]}]")
        if op is Op.SLICE:
            self._slice(node, demand)
        elif op is Op.SUM:
            pairs = zip(data[1:], operands, strict=True)
            self._exact[node] = combine([(k, self.form(x, demand)) for k, x in pairs], data[0])
        elif op is Op.JOIN:
            width = node.mask.bit_length()
            self._modular[node] = self._join(node, min(demand, width))
            if demand > width:
                self._exact[node] = self._join(node, EXACT)
        elif op is Op.PRODUCT:
            self._exact[node] = self._product(*(self.form(x, demand) for x in operands))
        elif op is Op.SIGNED and demand <= data:
            self._exact[node] = self.form(operands[0], demand)
        elif op is Op.SIGNED:
            self._exact[node] = self._splitter.signed(self.form(operands[0], data), data)
        else:
            self._exact[node] = self._bits.translate(node, [self.form(x) for x in operands])

    def _join(self, node: Node, bits: int) -> Form:
        parts = zip(node.data[1:], node.operands, strict=True)
        terms = [(1 << shift, self.form(x, bits - shift)) for shift, x in parts if shift < bits]
        return combine(terms, node.data[0])

    def _product(self, left: Form, right: Form) -> Form:
        if is_constant(left) or is_constant(right):
            return multiply(left, right)
        for x, y in ((left, right), (right, left)):
            if found := self._bits.two_valued(x, search=False):
                bit, clear, set_ = found
                return self._bits.choose(bit, combine([(clear, y)]), combine([(set_, y)]))
        factors = [self._variables.name(form) for form in (left, right)]
        for factor in factors:
            factor.is_landmark = True
            factor.is_plain_sum = _is_plain_sum(factor)
            self._variables.by_sample.setdefault(factor.sample, factor)
        return multiply(*map(of, factors))

    def _slice(self, node: Node, demand: int) -> None:
        (source,), (offset, width) = node.operands, node.data
        cuts = self._cuts.get(source)
        if cuts is None:
            cuts = self._cuts[source] = self._cut(source)
        end = offset + width
        # Each cut has the bits up to the next one as its quotient, and all below as its remainder.
        pieces = [(1, cuts[0][0])] if offset == 0 else []
        pieces += [(1 << at - offset, cuts[at][0]) for at in cuts if offset <= at and at]
        if end in cuts:
            above = [piece for piece in pieces if piece[0] >> width]
            exact = combine(piece for piece in pieces if not piece[0] >> width)
            if offset == 0:
                exact = cuts[end][1]
            self._exact[node] = exact = self._variables.within(exact, (0, ones(width)))
            if self._is_read(source, end) or not above:
                self._modular[node] = exact
                return
        whole = self.form(source, self._demands[source])
        self._modular[node] = combine(pieces) if offset else whole

    def _is_read(self, source: Node, bit: int) -> bool:
        return any(
            node.data[0] <= bit < node.data[0] + min(node.data[1], self._demands[node])
            for node in self._slices[source]
        )

    def _cut(self, source: Node) -> dict[int, Parts]:
        """Splits wherever a slice starts, or has to end. The highest cut comes first."""
        points, starts = {0}, set()
        for node in self._slices[source]:
            offset, width = node.data
            starts.add(offset)
            if self._demands[node] > width:
                points.add(offset + width)
        rest, cuts = self.form(source, self._demands[source]), {}
        for at in sorted(points | starts, reverse=True)[:-1]:
            cuts[at] = self._splitter.split(rest, at, dropped=not self._is_read(source, at))
            is_unread = at == 64 and _is_carry(source, at) and starts == {at}
            if is_unread and not sample(cuts[at][1]):
                self.unread.append(Unread(rest, *cuts[at]))
            rest = cuts[at][1]
            if at in starts and not _is_carry(source, at):
                self._bits.note_shift(cuts[at][0], is_comparison=at == min(starts))
        return cuts | {0: (rest, {})}


def _is_plain_sum(variable: Variable) -> bool:
    if variable.split or not variable.meaning:
        return False
    terms = variable.meaning.form
    return all(len(x) == 1 and not (x[0].split and x[0].meaning is None) for x in terms)


def _is_carry(source: Node, bit: int) -> bool:
    """Whether what lies above the bit is a carry, or the high word of a product."""
    return bit in (32, 64) and source.op in (Op.SUM, Op.PRODUCT)
