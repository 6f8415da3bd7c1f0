"""Sums and products of elements of the prime field, with each reduction in its place.

A product is *wide* until it is reduced, and so is a sum that has one in it. All else is *narrow*.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import ceil, lcm
from typing import TypeAlias

Weight: TypeAlias = int | Fraction  # a rule's divisions are put off until the reduction
Form: TypeAlias = dict["Atom", Weight]
Block: TypeAlias = list[Form]  # an element of some level


class Atom:
    """Each is deeper than all that it is made from, except a `Sum`."""

    is_wide = False
    depth = 0

    @property
    def forms(self) -> Sequence[Form]:
        return ()


ONE = Atom()


@dataclass(eq=False)
class Input(Atom):
    argument: int
    index: int


@dataclass(eq=False)
class Product:
    """Of two narrow blocks with whole weights. `role` is its place in the rule that asks for it."""

    level: int
    left: Block
    right: Block
    role: object
    number: int  # in the order of their making, in which those of one rule stand together

    def __post_init__(self) -> None:
        self.depth = 1 + depth_of([*self.left, *self.right])
        self.parts = [Part(self, index) for index in range(len(self.left))]

    @property
    def is_square(self) -> bool:
        return self.left == self.right


@dataclass(eq=False)
class Part(Atom):
    """A coefficient of a product, times whatever its rules have left to divide by."""

    product: Product
    index: int
    is_wide = True

    def __post_init__(self) -> None:
        self.depth = self.product.depth

    @property
    def forms(self) -> Sequence[Form]:
        return *self.product.left, *self.product.right


@dataclass(eq=False)
class Derived(Atom):
    form: Form

    def __post_init__(self) -> None:
        self.depth = 1 + depth_of([self.form])

    @property
    def forms(self) -> Sequence[Form]:
        return (self.form,)


class Reduced(Derived):
    """The same value, as small as an input is."""


class Inverse(Derived):
    """Of a single narrow atom, or 0."""


@dataclass(eq=False)
class Sum(Derived):
    """A name for what passes from one level to the next. Its terms are all wide or all narrow."""

    role: object
    number: int  # in the order of their making

    def __post_init__(self) -> None:
        self.depth, self.is_wide = depth_of([self.form]), is_wide(self.form)


@dataclass(frozen=True, eq=False)
class Circuit:
    inputs: list[list[Input]]
    outputs: list[Block]

    @cached_property
    def atoms(self) -> list[Atom]:
        return atoms_of(form for block in self.outputs for form in block)

    @cached_property
    def products(self) -> list[Product]:
        return [*dict.fromkeys(x.product for x in self.atoms if isinstance(x, Part))]

    @property
    def depth(self) -> int:
        return max((atom.depth for atom in self.atoms), default=0)

    @property
    def reductions(self) -> int:
        forms = [x.form for x in self.atoms if isinstance(x, Reduced)]
        return sum(map(is_wide, (*forms, *(form for block in self.outputs for form in block))))


def combined(terms: Iterable[tuple[Weight, Form]]) -> Form:
    total = Form()
    for outer, form in terms:
        for atom, weight in form.items():
            total[atom] = total.get(atom, 0) + outer * weight
    return {x: int(k) if k.denominator == 1 else k for x, k in total.items() if k}


def depth_of(forms: Iterable[Form]) -> int:
    return max((atom.depth for form in forms for atom in form), default=0)


def is_wide(form: Form) -> bool:
    return any(atom.is_wide for atom in form)


def growth(form: Form) -> int:
    """How many times its atoms' bound it may be, constants aside."""
    return sum(ceil(max(k, -k)) for atom, k in form.items() if atom is not ONE)


def part_of(form: Form, *, wide: bool) -> Form:
    return {atom: weight for atom, weight in form.items() if atom.is_wide == wide}


def denominator(forms: Iterable[Form]) -> int:
    return lcm(*(weight.denominator for form in forms for weight in form.values()))


def whole_terms(form: Form, factor: int = 1) -> Iterator[tuple[int, Atom]]:
    for atom, weight in form.items():
        assert (weight * factor).denominator == 1
        yield int(weight * factor), atom


def atoms_of(forms: Iterable[Form], stop: type[Atom] | None = None) -> list[Atom]:
    """Each after those that it is made from. With `stop`, only that kind is looked into."""
    done: dict[Atom, None] = {}
    pending = [(atom, False) for form in forms for atom in form][::-1]
    while pending:
        atom, is_ready = pending.pop()
        if is_ready or (stop and not isinstance(atom, stop)):
            done[atom] = None
        elif atom not in done:
            inner = [x for form in atom.forms for x in form if x not in done]
            pending += [(atom, True), *((x, False) for x in reversed(inner))]
    return [*done]
