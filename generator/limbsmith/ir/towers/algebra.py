"""A tower's arithmetic on blocks of symbols. Nothing is reduced before it has to be."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import count, zip_longest
from typing import TYPE_CHECKING

from ...description.model import Decomposition, Step
from ...description.steps import evaluate
from ...description.tower import COMPLEX, SCHOOLBOOK
from ...maths.towers import Element
from .circuit import (
    ONE,
    Atom,
    Block,
    Form,
    Inverse,
    Product,
    Reduced,
    Sum,
    Weight,
    combined,
    denominator,
    is_wide,
)

if TYPE_CHECKING:
    from .methods import Methods

_SMALL = 1 << 8  # a larger constant costs a product
_LEAF = Decomposition(SCHOOLBOOK)

Series = list[Block]  # a polynomial over the level below


def added(terms: Iterable[tuple[Weight, Block]]) -> Block:
    """Of any levels."""
    weights, blocks = zip(*terms, strict=True)
    columns = zip_longest(*blocks, fillvalue=Form())
    return [combined(zip(weights, column, strict=True)) for column in columns]


def constant(value: Element) -> Block:
    return [{ONE: x} if x else {} for x in value]


def cut(block: Block, size: int) -> Series:
    return [block[at : at + size] for at in range(0, len(block), size)]


def _key(block: Block) -> tuple[frozenset[tuple[Atom, Weight]], ...]:
    return tuple(frozenset(form.items()) for form in block)


class Algebra:
    """If `is_flat`, every product is of the prime field. Otherwise only sparse ones are opened."""

    def __init__(self, methods: Methods, *, is_flat: bool = False) -> None:
        self.fields, self._methods, self._is_flat = methods.fields, methods, is_flat
        self._known: dict[object, Block] = {}
        self._rule: object = None  # that is being run
        self._places = count()  # of its products
        self._numbers = count()

    def multiply(self, a: Block, b: Block) -> Block:
        size = max(len(a), len(b))
        a, b = self._lowest(a), self._lowest(b)
        a, b = (b, a) if len(a) < len(b) else (a, b)
        return self.embedded(self._once("product", self._multiply, a, b), size)

    def embedded(self, block: Block, size: int) -> Block:
        return block + [{}] * (size - len(block))

    def _lowest(self, block: Block) -> Block:
        """In the lowest level that has it."""
        sizes = map(self.fields.degree, range(self.fields.top + 1))
        return block[: next(size for size in sizes if not any(block[size:]))]

    def _once(self, kind: str, work: Callable[..., Block], *blocks: Block) -> Block:
        if (key := (kind, *map(_key, blocks))) not in self._known:
            self._known[key] = work(*blocks)
        return self._known[key]

    def _multiply(self, a: Block, b: Block) -> Block:
        if not any(a) or not any(b):
            return [{}]
        if len(b) < len(a):
            return [x for each in cut(a, len(b)) for x in self.multiply(each, b)]
        for x, y in ((a, b), (b, a)):
            if (value := self._value(y)) and (scaled := self.mapped(x, self.fields.times(value))):
                return scaled
        return self._product(a, b)

    def _product(self, a: Block, b: Block) -> Block:
        level = self.fields.level_of(a)
        (a, left), (b, right) = self._operand(a), self._operand(b)
        if level and (self._is_flat or not all(a) or not all(b)):
            result = added([(Fraction(1, left * right), self._named(self.by_rule(a, b), level))])
            # A rule that meets constants may leave narrow values with something to divide by.
            is_odd = [not (self._rule or is_wide(x)) and denominator([x]) > 1 for x in result]
            return [self.reduced(x) if odd else x for x, odd in zip(result, is_odd, strict=True)]
        product = Product(level, a, b, (self._rule, next(self._places)), next(self._numbers))
        divisor = left * right * self._methods.unit(level, product.is_square)
        return added([(Fraction(1, divisor), [{part: 1} for part in product.parts])])

    def _operand(self, block: Block) -> tuple[Block, int]:
        """A narrow multiple of it with whole weights, and the factor."""
        block = [self.reduced(form) if is_wide(form) else form for form in block]
        factor = denominator(block)
        return self._named(added([(factor, block)]), self.fields.level_of(block)), factor

    def _named(self, block: Block, level: int) -> Block:
        def name(form: Form, index: int) -> Form:
            factor = denominator([form])
            role = level, index, is_wide(form)
            whole = Sum(combined([(factor, form)]), role, next(self._numbers))
            return combined([(Fraction(1, factor), {whole: 1})])

        if not self._is_flat:
            return block
        return [
            self._once("sum", lambda _, x=form, at=at: [name(x, at)], [form])[0]
            if len(form) > 1 and ONE not in form and len({x.is_wide for x in form}) == 1
            else form
            for at, form in enumerate(block)
        ]

    def reduced(self, form: Form) -> Form:
        return self._once("reduced", lambda _: [{Reduced(form): 1}], [form])[0]

    def _value(self, block: Block) -> Element | None:
        if any(form.keys() - {ONE} for form in block):
            return None
        weights, prime = [form.get(ONE, 0) for form in block], self.fields.prime
        return tuple(x.numerator * pow(x.denominator, -1, prime) % prime for x in weights)

    def mapped(self, block: Block, images: Sequence[Element]) -> Block | None:
        """A linear map. None if it has so many large entries that a product would be cheaper."""
        prime, rows = self.fields.prime, []
        for entries in zip(*images, strict=True):
            rows.append(row := dict[int, list[tuple[Weight, Form]]]())
            for entry, form in zip(entries, block, strict=True):
                size, sign = min((entry, 1), (prime - entry, -1))
                if value := self._value([form]):
                    size, sign, (form,) = 1, 1, constant((entry * value[0] % prime,))
                if size and form:
                    factor = size if size >= _SMALL else 1
                    row.setdefault(factor, []).append((sign * size // factor, form))
        if sum(size > 1 for row in rows for size in row) > 3 * len(block):
            return None
        return [
            combined((1, self._scaled(combined(terms), size)) for size, terms in row.items())
            for row in rows
        ]

    def _scaled(self, form: Form, factor: int) -> Form:
        if factor == 1 or not form:
            return form
        return self._once("scaled", self._product, [form], constant((factor,)))[0]

    def by_rule(self, a: Block, b: Block) -> Block:
        level, outer = self.fields.level_of(a), (self._rule, self._places)
        tail, tree = self.fields.tails[level - 1], self._methods.trees[level - 1][a == b]
        self._rule, self._places = (level, a == b), count()
        left, right = cut(a, len(tail[0])), cut(b, len(tail[0]))
        if tree.name == COMPLEX and COMPLEX not in self._methods.rules:
            columns = self._complex_square(left[0], left[1], tail[0])
        else:
            columns = self.series_product(tree, left, right)
        while len(columns) > len(tail):
            top = columns.pop()
            for at, factor in enumerate(tail, len(columns) - len(tail)):
                columns[at] = added([(1, columns[at]), (1, self.multiply(top, constant(factor)))])
        self._rule, self._places = outer
        return [form for column in columns for form in self.embedded(column, len(tail[0]))]

    def _complex_square(self, low: Block, high: Block, wrap: Element) -> Series:
        """Where x^2 = c, the square of l + h x starts with (l + h)(l + c h) - (1 + c) l h."""
        cross, factor = self.multiply(low, high), constant(wrap)
        sums = added([(1, low), (1, high)]), added([(1, low), (1, self.multiply(high, factor))])
        rest = self.multiply(cross, added([(1, factor), (1, constant((1,)))]))
        return [added([(1, self.multiply(*sums)), (-1, rest)]), added([(2, cross)])]

    def series_product(self, tree: Decomposition, a: Series, b: Series) -> Series:
        columns: Series = [[{}]] * (2 * len(a) - 1)
        rule = self._methods.rules.get(tree.name)
        if rule and len(a) > 1 and (rule.kind == "product" or a == b):
            size = -(-len(a) // rule.ways)
            inputs = {
                f"{side}{at}": [*x[at * size :], *[[Form()]] * size][:size]
                for side, x in (("a", a), ("b", b))
                for at in range(rule.ways)
            }
            values = evaluate(rule.steps, inputs, _OnSeries(self, tree))
            pieces = ((at * size, values[f"c{at}"]) for at in range(2 * rule.ways - 1))
        else:
            pairs = ((i, j) for i in range(len(a)) for j in range(i if a == b else 0, len(a)))
            pieces = (
                (i + j, [added([(1 + (a == b and i != j), self.multiply(a[i], b[j]))])])
                for i, j in pairs
            )
        # What a padded rule leaves beyond the top is zero, although its terms do not cancel.
        for start, piece in pieces:
            for at, block in zip(range(start, len(columns)), piece, strict=False):
                columns[at] = added([(1, columns[at]), (1, block)])
        return columns

    def frobenius(self, a: Block) -> Block:
        level = self.fields.level_of(a)
        images = self.fields.frobenius(level)
        if direct := self.mapped(a, images):
            return direct
        size = self.fields.degree(level - 1)
        pairs = zip(cut(a, size), images[::size], strict=True)
        return added((1, self.multiply(constant(x), self.frobenius(each))) for each, x in pairs)

    def inverse(self, a: Block) -> Block:
        """By Cramer's rule, from the inverse of the norm in the level below."""
        if len(a) == 1:
            return [{Inverse(self.reduced(a[0])): 1}]
        level = self.fields.level_of(a)
        columns, size = [a], self.fields.degree(level - 1)
        while len(columns) * size < len(a):
            columns.append(self.multiply(columns[-1], constant(self.fields.variable(level))))
        matrix = [cut(column, size) for column in columns]

        @cache
        def minor(kept: tuple[int, ...]) -> Block:
            """Of these columns, and as many of the last rows."""
            if len(kept) == 1:
                return matrix[kept[0]][-1]
            return added(
                (
                    (-1) ** at,
                    self.multiply(matrix[x][-len(kept)], minor(kept[:at] + kept[at + 1 :])),
                )
                for at, x in enumerate(kept)
            )

        every = tuple(range(len(matrix)))
        factor = self.inverse(minor(every))
        cofactors = (self.multiply(minor(every[:at] + every[at + 1 :]), factor) for at in every)
        return [x for at, each in enumerate(cofactors) for x in added([((-1) ** at, each)])]


class _OnSeries:
    """The algebra of a rule's steps."""

    def __init__(self, algebra: Algebra, tree: Decomposition) -> None:
        self._algebra, self._children, self._made = algebra, tree.children or (_LEAF,), count()

    def begin(self, step: Step) -> None:
        pass

    def constant(self, value: int) -> Series:
        return [[{}]]

    def combine(self, terms: Sequence[tuple[Weight, Series]]) -> Series:
        weights, series = zip(*terms, strict=True)
        columns = zip_longest(*series, fillvalue=[Form()])
        return [added(zip(weights, column, strict=True)) for column in columns]

    def multiply(self, left: Series, right: Series) -> Series:
        child = self._children[next(self._made) % len(self._children)]
        return self._algebra.series_product(child, left, right)

    def square(self, base: Series) -> Series:
        return self.multiply(base, base)

    def divide(self, dividend: Series, divisor: int) -> Series:
        return self.combine([(Fraction(1, divisor), dividend)])
