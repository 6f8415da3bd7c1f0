"""Routes sums on as many limbs at once as a vector has lanes.

Transposed, each value has a vector of its own, with a limb in each lane. Sums then need no shuffle,
however many terms they have. Sums of whole groups, lane by lane, need no transposing either.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial

from ...maths.numbers import signed_digits
from .circuit import Atom, Form, Sum, atoms_of, whole_terms
from .routing import Lane, Lanes, Layer, Route, heights_of, lone_atom, lowest_first, opened

Terms = tuple[tuple[int, int], ...]  # each a weight, and a group or a vector


def transposed_route(
    groups: Sequence[Lanes], given: Mapping[Atom, Lane], vectors: int, limbs: int
) -> Route:
    """As `route`, on so many limbs of each group."""
    transposer = _Transposer(len(groups[0]), limbs, given, vectors)
    results = transposer.run(groups)
    return Route(tuple(transposer.sums), tuple(results), limbs)


def transposed(rows: Sequence[int], lanes: int, shuffle: Callable[[list[Lane]], int]) -> list[int]:
    """Each stage takes the even or the odd parts of two vectors, as one instruction does anywhere.

    Missing rows repeat earlier ones in such a way that stages find their work already done.
    """
    vectors = [*rows]
    for at in range(len(rows), lanes):
        vectors.append(vectors[at - (1 << at.bit_length() - 1)])
    for apart in (1 << stage for stage in range(lanes.bit_length() - 1)):
        for low in (at for at in range(lanes) if not at & apart):
            pair = vectors[low], vectors[low + apart]
            for odd in (0, 1):
                picks = [(x, at + odd) for at in range(0, lanes, 2) for x in pair]
                if apart > 1:
                    starts = range(2 * odd, lanes, 4)
                    picks = [(x, at + row) for x in pair for at in starts for row in (0, 1)]
                vectors[low + odd * apart] = shuffle(picks)
    return vectors


class _Transposer:
    """A group is a vector for each limb. None is computed before it is read."""

    def __init__(self, lanes: int, limbs: int, given: Mapping[Atom, Lane], vectors: int) -> None:
        self.sums: dict[tuple[Layer, ...], int] = {}
        self._lanes, self._limbs, self._given = lanes, limbs, vectors * limbs
        self._groups: list[Callable[[], Sequence[int]]] = [
            partial(range, at * limbs, (at + 1) * limbs) for at in range(vectors)
        ]
        self._places = dict(given)  # where each is transposed from
        self._holders = {(atom, lane): group for atom, (group, lane) in given.items()}
        self._rows: dict[Atom, int] = {}

    def run(self, wanted: Sequence[Lanes]) -> list[int]:
        heights = heights_of(wanted)
        self._add_before_transposing([x for x in heights if isinstance(x, Sum) and x.is_wide])
        results = {at: self._result(wanted[at]) for at in lowest_first(wanted, heights)}
        # A sum of groups comes just after its terms, which then need no registers.
        vectors = {at: self._groups[results[at]]() for at in reversed(results)}
        return [x for at in range(len(wanted)) for x in vectors[at]]

    def _add_before_transposing(self, totals: Sequence[Sum]) -> None:
        """Sums of products are fewer than their terms, so this leaves less to transpose."""
        alike: dict[Terms, dict[int, Sum]] = {}
        for total in totals:
            _, lane = self._places.get(next(iter(total.form)), (0, -1))
            if terms := self._in_lane(total.form, lane):
                alike.setdefault(terms, {})[lane] = total
        for terms, members in alike.items():
            if 2 * len(members) > self._lanes:
                group = self._new(partial(self._group_sum, terms), members)
                self._places |= {total: (group, lane) for lane, total in members.items()}

    def _result(self, forms: Lanes) -> int:
        known = {atom for atom, _ in self._holders}
        ways = {
            self._in_lane(opened(form, known) or {}, lane)
            for lane, form in enumerate(forms)
            if form is not None
        }
        terms = ways.pop() if len(ways) == 1 else None
        make = partial(self._from_rows, forms) if terms is None else partial(self._group_sum, terms)
        return self._new(make, {at: x for at, form in enumerate(forms) if (x := lone_atom(form))})

    def _new(self, make: Callable[[], Sequence[int]], atoms: Mapping[int, Atom]) -> int:
        for lane, atom in atoms.items():
            self._holders.setdefault((atom, lane), len(self._groups))
        self._groups.append(cache(make))
        return len(self._groups) - 1

    def _in_lane(self, form: Form, lane: int) -> Terms | None:
        if any((atom, lane) not in self._holders for atom in form):
            return None
        return tuple(sorted((k, self._holders[x, lane]) for k, x in whole_terms(form)))

    def _group_sum(self, terms: Terms) -> list[int]:
        groups = [(weight, self._groups[group]()) for weight, group in terms]
        return [self._sum((k, x[at]) for k, x in groups) for at in range(self._limbs)]

    def _from_rows(self, forms: Lanes) -> list[int]:
        """The sums come in the order of their rules, which keeps few of them live."""
        wanted = [form for form in forms if form is not None]
        totals = (x for x in atoms_of(wanted, Sum) if isinstance(x, Sum))
        for total in sorted(totals, key=lambda x: x.number):
            if total not in self._places:
                self._row(total)
        return transposed([*map(self._row_sum, wanted)], self._lanes, self._shuffle)[: self._limbs]

    def _row(self, atom: Atom) -> int:
        if atom in self._places:
            group, lane = self._places[atom]
            return transposed(self._groups[group](), self._lanes, self._shuffle)[lane]
        if atom not in self._rows:
            assert isinstance(atom, Sum)
            self._rows[atom] = self._row_sum(atom.form)
        return self._rows[atom]

    def _row_sum(self, form: Form) -> int:
        return self._sum((weight, self._row(atom)) for weight, atom in whole_terms(form))

    def _sum(self, terms: Iterable[tuple[int, int]]) -> int:
        match [*terms]:
            case [(1, vector)]:
                return vector
            case several:
                return self._vector(
                    Layer(*digit, tuple((vector, at) for at in range(self._lanes)))
                    for weight, vector in several
                    for digit in signed_digits(weight)
                )

    def _shuffle(self, picks: list[Lane]) -> int:
        return self._vector([Layer(1, 0, tuple(picks))])

    def _vector(self, layers: Iterable[Layer]) -> int:
        return self.sums.setdefault(tuple(layers), self._given + len(self.sums))
