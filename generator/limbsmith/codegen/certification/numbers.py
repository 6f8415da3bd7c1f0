"""States the nodes of the limb DAG as values, each with the bounds that the tracer gave it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence

from ...ir.graph import ProofError
from ...ir.node import Node, Op, Program, reachable
from ...ir.vectors import scalars
from .reasons import by_own_sign, justify, left_out
from .sheet import Name, Operand, Sheet, Term, sum_bounds

# Gives the value of a node that only a writer knows of, such as a call's result.
Source = Callable[[Node, int], Operand | None]


class Numbers:
    """`element` is a lane, where a formula is spread over a batch. Elsewhere it is 0."""

    def __init__(
        self, sheet: Sheet, program: Program, held: Container[int], source: Source
    ) -> None:
        """`held` has the indices of the nodes that will be tied to words of the code."""
        self.sheet = sheet
        self.program = program
        self.tested: Operand | None = None  # the word that is zero if a NONZERO's operand is
        self.multiples: dict[int, Operand] = {}  # of the modulus, in each Montgomery reduction
        self._held, self._source = held, source
        nodes = reachable(scalars(program.roots))
        # A host's program is a copy, and reasons still mention the original's nodes.
        self._nodes = {node.index: node for node in nodes}
        # A permutation's lanes are unknowns, so only the vectors lead to what came before it.
        self._computed = {x.index for x in reachable(scalars(reachable(program.roots)))}
        self._uses = Counter(x.index for node in nodes for x in node.operands)
        self._values: dict[tuple[int, int], Operand] = {}
        self._atoms: dict[int, Node] = {}
        self._factors: dict[int, tuple[Node, ...]] = {1: ()}

    def value(self, node: Node, element: int = 0) -> Operand:
        if (node.index, element) not in self._values:
            node = self._nodes.get(node.index, node)
            value = self._source(node, element)
            value = self.made(node, element) if value is None else value
            self._values[node.index, element] = value
            if isinstance(value, Name):
                self._justify(node, element, value)
            if [*node.polynomial.values()] == [1]:
                self._atoms.setdefault(next(iter(node.polynomial)), node)
        return self._values[node.index, element]

    def is_in_code(self, node: Node) -> bool:
        """Whether it is in the program, or is a sum of multiples of what is."""
        if node.index in self._computed or node.op is Op.CONSTANT:
            return True
        is_linear = node.op is Op.SUM or (
            node.op is Op.MULTIPLY and node.operands[1].op is Op.CONSTANT
        )
        return (is_linear or node.op is Op.LOAD) and all(map(self.is_in_code, node.operands))

    def named(self, node: Node, element: int = 0) -> Name:
        """As a value that a step has made, so that its words can be named."""
        value = self.value(node, element)
        if not isinstance(value, Name) or value.place is None or value.text:
            value = self._values[node.index, element] = self.sheet.sum([(1, [value])])
        return value

    def operand(self, place: int) -> Name:
        """Of the kernel, by its place in the API. The checker numbers the inputs first."""
        arguments = self.program.contract.arguments
        roles = {at if x.operand is None else x.operand: x for at, x in enumerate(arguments)}
        order = sorted(roles, key=lambda at: (roles[at].role == "out", at))
        below = roles[place].below
        return Name(0, below - 1 if below else 1 << self.sheet.word, f"${order.index(place)}")

    def terms(self, terms: Sequence[tuple[int, Sequence[Node]]], element: int) -> list[Term]:
        return [(weight, [self.value(x, element) for x in nodes]) for weight, nodes in terms]

    def stored(self, argument: int, offset: int, size: int, element: int = 0) -> Name:
        """Bytes of an argument. A batch's offsets count one element."""
        bytes_each = self.program.contract.arguments[argument].word // 8
        start, count = offset // bytes_each, max(1, size // bytes_each)
        if self.program.mixes_lanes:
            start = start * self.program.contract.lanes + element
        return Name(0, 256**size - 1, f"@{argument}.{start}" + f".{count}" * (count > 1))

    def made(self, node: Node, element: int) -> Operand:
        """From its operands, whether or not it has a value already."""
        sheet, data = self.sheet, node.data
        if node.stands_for:
            return self._restated(node, element)
        if node.op in (Op.SUM, Op.MULTIPLY, Op.JOIN):
            return self._polynomial(node, element)
        operands = [self.value(x, element) for x in node.operands]
        match node.op:
            case Op.CONSTANT:
                return node.low
            case Op.LOAD | Op.PARAMETER | Op.WORD:
                argument, offset, size = data if data[1:] else (data[0], 0, sheet.word // 8)
                value = self.stored(argument, offset, size if data[1:] else 1, element)
                value = sheet.signed(value, 8 * size) if node.signed else value
                value.low, value.high = node.first_bounds
                return value
            case Op.SWAPPED_LOAD:
                argument, offset, size = data
                places = enumerate(reversed(range(offset, offset + size)))
                return sheet.sum((256**at, [self.stored(argument, x, 1)]) for at, x in places)
            case Op.LOW:
                return sheet.low(operands[0], data[0])
            case Op.SHIFT:
                return sheet.shift(operands[0], data[0])
            case Op.DIVIDE:
                return sheet.divide(operands[0], data[0])
            case Op.SELECT:
                return sheet.select(*operands)
            case Op.NEGATE:
                signs = [sheet.sum([(1, []), (2, [sign])]) for sign in operands[1:]]
                value = sheet.sum([(1, [operands[0], *signs])])
                return value if node.signed else by_own_sign(self, node, value)
            case Op.UPPER:
                return self._upper(node)
        raise ProofError(f"a certificate cannot state {node.op}")

    def _restated(self, node: Node, element: int) -> Name:
        value = self.sheet.sum(self.terms(node.stands_for, element))
        if value.is_within(*node.first_bounds):
            return value
        if len(node.operands) > 1:  # the halves of a product in lanes, which may be cut short
            return self.sheet.low(value, node.operands[0].bits)
        self.sheet.equal(value, self.value(node.operands[0], element))
        return value

    def _upper(self, node: Node) -> Name:
        sheet, (skipped,) = self.sheet, node.data
        left, right = map(self.named, node.operands)
        words = -(-node.operands[0].bits // sheet.word)
        rows: list[Term] = []
        for at in range(-(-node.operands[1].bits // sheet.word)):
            if (first := max(0, skipped - at)) < words:
                row = sheet.words_of(left, first, words - first), sheet.words_of(right, at)
                rows.append((1 << (first + at - skipped) * sheet.word, row))
        value = sheet.sum(rows)
        whole = sheet.sum([(1, [left, right]), (-1, [left_out(self, node)])])
        sheet.equal(value, whole, 1 << skipped * sheet.word)
        return value

    def _polynomial(self, node: Node, element: int) -> Name:
        """Sums that nothing else reads are written out, unless their own bounds are needed."""
        terms = [*self._opened(node, element, is_deep=True)]
        low, high = sum_bounds(terms)
        if node.first_bounds[0] <= low and high <= node.first_bounds[1]:
            return self.sheet.sum(terms)
        # Terms may cancel, as they do in Karatsuba's rule.
        cancelled = [(k, self._monomial(x)) for x, k in node.polynomial.items()]
        witness = self.terms(cancelled, element)
        least, most = sum_bounds(witness)
        if max(low, least) < node.first_bounds[0] or min(high, most) > node.first_bounds[1]:
            terms = [*self._opened(node, element, is_deep=False)]
        value = self.sheet.sum(terms)
        if not value.is_within(*node.first_bounds):
            self.sheet.equal(value, self.sheet.sum(witness))
        return value

    def _opened(self, node: Node, element: int, *, is_deep: bool) -> Iterator[Term]:
        if node.op is Op.MULTIPLY and node.operands[1].op is not Op.CONSTANT:
            yield 1, [self.value(x, element) for x in node.operands]
            return
        weights = {Op.SUM: node.data, Op.JOIN: [1 << at for at in node.data if node.op is Op.JOIN]}
        for weight, x in zip(
            weights.get(node.op, [node.operands[-1].low]), node.operands, strict=False
        ):
            if is_deep and self._is_private(x, element):
                inner = [*self._opened(x, element, is_deep=True)]
                if not self._limits_a_lane(x, inner):
                    yield from ((weight * each, factors) for each, factors in inner)
                    continue
            yield weight, [self.value(x, element)]

    def _is_private(self, node: Node, element: int) -> bool:
        is_plain = node.op in (Op.SUM, Op.MULTIPLY) and not (node.stands_for or node.reasons)
        is_stated = node.index in self._held or (node.index, element) in self._values
        return is_plain and not is_stated and self._uses[node.index] == 1 and not node.is_atom

    def _limits_a_lane(self, node: Node, terms: Sequence[Term]) -> bool:
        """A shuffle promises each lane its own bounds, which may rest on terms that cancel here."""
        if self.program.contract.op != "shuffle":
            return False
        low, high = sum_bounds(terms)
        return low < node.first_bounds[0] or high > node.first_bounds[1]

    def _monomial(self, monomial: int) -> tuple[Node, ...]:
        """A monomial is the product of its atoms' primes, and the latest atoms are likeliest."""
        if monomial not in self._factors:
            primes = (x for x in reversed(self._atoms) if self._atoms[x].is_atom)
            prime = next((x for x in primes if monomial % x == 0), None)
            if prime is None:
                raise ProofError("a certificate lacks an atom of a polynomial")
            self._factors[monomial] = self._atoms[prime], *self._monomial(monomial // prime)
        return self._factors[monomial]

    def _justify(self, node: Node, element: int, value: Name) -> None:
        for reason in node.reasons:
            justify(self, node, element, value, reason)
        if not value.is_within(node.low, node.high):
            raise ProofError(f"a certificate cannot justify the bounds of a {node.op.name}")
