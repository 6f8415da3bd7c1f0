"""Spreads sums over the lanes of vectors, by shuffling and adding earlier vectors."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from ...maths.numbers import signed_digits
from .circuit import Atom, Form, Sum, atoms_of, combined, whole_terms

T = TypeVar("T")
Lane = tuple[int, int]  # a vector, and a lane of it. Those that are given are numbered first.
Lanes = Sequence[Form | None]  # what each must hold, or None if it does not matter


class Layer(NamedTuple):
    """A shuffle, times sign * 2^exponent. A lane with no pick is zero."""

    sign: int
    exponent: int
    picks: tuple[Lane | None, ...]


class Route(NamedTuple):
    sums: tuple[tuple[Layer, ...], ...]  # each makes the next vector
    results: tuple[int, ...]
    limbs: int = 1  # so many vectors in a row, of those given or of the results, are of one group


def in_groups(
    items: Iterable[T], lanes: int, role: Callable[[T], Hashable] = lambda _: None
) -> list[list[T | None]]:
    """Items of one role share vectors where they fill them. Sums of those then need no shuffle."""
    by_role: dict[Hashable, list[T | None]] = {}
    for item in items:
        by_role.setdefault(role(item), []).append(item)
    whole = [x for each in by_role.values() for x in each[: len(each) // lanes * lanes]]
    rest = [x for each in by_role.values() for x in each[len(each) // lanes * lanes :]]
    ordered = [*whole, *rest, *[None] * (-len(rest) % lanes)]
    return [ordered[at : at + lanes] for at in range(0, len(ordered), lanes)]


def route(groups: Sequence[Lanes], given: Mapping[Atom, Lane], vectors: int) -> Route:
    """So many `vectors` are given. The weights are whole numbers."""
    router, lanes = _Router(given, vectors), len(groups[0])
    order = lowest_first(groups, heights := heights_of(groups))
    # Only these get vectors of their own. The rest are made where they are wanted, lowest first.
    early = _needed_early([groups[at] for at in order])
    for height in range(1, 1 + max(heights.values(), default=0)):
        stage = [x for x, own in heights.items() if own == height and isinstance(x, Sum)]
        stage = sorted((x for x in stage if x in early), key=router.first_place)
        for group in in_groups(stage, lanes, lambda x: x.role):
            router.note(router.add([x.form if x else None for x in group]), group)
    results = {}
    for at in order:
        results[at] = router.add([opened(x, router.places) for x in groups[at]])
        router.note(results[at], [*map(lone_atom, groups[at])])
    return Route(tuple(router.sums), tuple(results[at] for at in range(len(groups))))


def heights_of(groups: Sequence[Lanes]) -> dict[Atom, int]:
    """How many sums deep each of their atoms is."""
    heights: dict[Atom, int] = {}
    for atom in atoms_of((form for group in groups for form in group if form), Sum):
        below = atom.form if isinstance(atom, Sum) else {}
        heights[atom] = max((1 + heights[x] for x in below), default=0)
    return heights


def lowest_first(groups: Sequence[Lanes], heights: Mapping[Atom, int]) -> list[int]:
    tops = [max((heights[x] for form in group for x in form or ()), default=0) for group in groups]
    return sorted(range(len(groups)), key=tops.__getitem__)


def lone_atom(form: Form | None) -> Atom | None:
    return next(iter(form)) if form and [*form.values()] == [1] else None


def opened(form: Form | None, known: Container[Atom]) -> Form | None:
    """A sum that is wanted by itself is computed in that very lane."""
    while form and len(form) == 1:
        ((atom, weight),) = form.items()
        if not isinstance(atom, Sum) or atom in known:
            break
        form = combined([(weight, atom.form)])
    return form


def _needed_early(groups: Sequence[Lanes]) -> set[Atom]:
    """The sums that are read before any of these groups holds them."""
    early: set[Atom] = set()
    while True:
        known, count = set(early), len(early)
        for group in groups:
            terms = (x for form in group for x in opened(form, known) or () if x not in known)
            early.update(x for x in atoms_of([dict.fromkeys(terms, 1)], Sum) if isinstance(x, Sum))
            known.update(early, filter(None, map(lone_atom, group)))
        if len(early) == count:
            return early


class _Router:
    def __init__(self, given: Mapping[Atom, Lane], vectors: int) -> None:
        self.sums: list[tuple[Layer, ...]] = []
        self.places = {atom: [lane] for atom, lane in given.items()}
        self._given = vectors

    def first_place(self, total: Sum) -> Lane:
        """Of its terms. Sums in this order tend to stay in their terms' lanes."""
        return min(self.places[atom][0] for atom in total.form)

    def note(self, vector: int, atoms: Sequence[Atom | None]) -> None:
        for lane, atom in enumerate(atoms):
            if atom:
                self.places.setdefault(atom, []).append((vector, lane))

    def add(self, wanted: Lanes) -> int:
        owed: dict[tuple[int, int], list[list[Atom]]] = {}
        for lane, form in enumerate(wanted):
            for weight, atom in whole_terms(form or {}):
                for digit in signed_digits(weight):
                    owed.setdefault(digit, [[] for _ in wanted])[lane].append(atom)
        layers = []
        for digit, terms in owed.items():
            while any(terms):
                picks = self._layer(terms)
                # An idle lane takes whatever costs nothing.
                first = next(pick[0] for pick in picks if pick)
                filled = ((first, at) if wanted[at] is None else x for at, x in enumerate(picks))
                layers.append(Layer(*digit, tuple(filled)))
        self.sums.append(tuple(layers))
        return self._given + len(self.sums) - 1

    def _layer(self, terms: Sequence[list[Atom]]) -> list[Lane | None]:
        """Takes a term from each lane that has one, out of as few vectors as it can."""
        picks: list[Lane | None] = [None] * len(terms)
        while True:
            offers: dict[int, dict[int, tuple[Atom, int]]] = {}
            for lane in (at for at, pick in enumerate(picks) if not pick):
                for atom in terms[lane]:
                    for vector, place in self.places[atom]:
                        offer = offers.setdefault(vector, {})
                        if lane not in offer or place == lane:
                            offer[lane] = atom, place
            if not offers:
                return picks
            vector, offer = max(offers.items(), key=lambda x: _worth(x[1]))
            for lane, (atom, place) in offer.items():
                picks[lane] = vector, place
                terms[lane].remove(atom)


def _worth(offer: Mapping[int, tuple[Atom, int]]) -> tuple[int, int]:
    return len(offer), sum(lane == place for lane, (_, place) in offer.items())
