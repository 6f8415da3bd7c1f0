"""The functions that a description asks for: specs for each back end, and then procedures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from ..codegen.backend import Backend
from ..description.model import Description
from ..description.ops import FORMULA
from ..ir.procedures.statements import Leaf, Procedure
from ..planning.build import Build
from ..planning.pipeline import build_all
from ..planning.saved import Saved
from ..planning.selection import Selection
from ..planning.specs import Specs
from .arrays import array_call
from .drivers import DRIVERS
from .ops import resolve_ops
from .unit import Scope, Unit, bound_by


class Rank(NamedTuple):
    """A back end's place in the order that one function tries them in."""

    backend: Backend
    slower_on: tuple[str, ...] = ()  # the cores on which it is passed over


@dataclass
class Procedures:
    """The public ones of a back end, by op, or for a host by its symbols."""

    functions: dict[str, Procedure] = field(default_factory=dict)
    array_calls: dict[str, Procedure] = field(default_factory=dict)
    operations: dict[str, Procedure] = field(default_factory=dict)  # of a curve, or of XTR

    def __iter__(self) -> Iterator[Procedure]:
        return (x for kind in vars(self).values() for x in kind.values())


class Interface:
    """The field's own API. A protocol adds its formulas and ops, and narrows the back ends."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self.ops = resolve_ops(description)
        # Once the procedures are written: the back ends that have each, best first.
        self.rankings: dict[str, list[Rank]] = {}

    @property
    def inversions(self) -> Mapping[str, str | None]:
        """The tactics that `tune` chose, by the back end's name."""
        return {}

    def selection(self, named: Selection) -> Selection:
        """What to build, given what the user has named."""
        return named

    def specs(self, backend: Backend, earlier: Sequence[Build]) -> Specs:
        """Raises `NotNeededError` for a back end that it has no use for, after these builds."""
        return Specs(self.ops.kernels)

    def builds(self, selection: Selection, own: Saved | None) -> tuple[list[Build], list[str]]:
        """Each back end that is wanted and able, in dispatch's order. Also returns notes."""
        return build_all(self.description, self.specs, selection, own)

    def procedures(self, builds: Sequence[Build]) -> dict[Backend, Procedures]:
        units = self.units(builds)
        written = {
            backend: self._of_field(u, element_bytes(builds)) for backend, u in units.items()
        }
        for op, rank, made in self.operations(units):
            written[rank.backend].operations[op] = made
            self.rankings.setdefault(op, []).append(rank)
        return written

    def scope(self) -> Scope:
        loops = {each.op: each.write for each in DRIVERS.get(self.description.kind, ())}
        return Scope(self.description, loops, self.inversions)

    def units(self, builds: Sequence[Build]) -> dict[Backend, Unit]:
        scope = self.scope()
        return {build.backend: Unit(scope, build) for build in builds}

    def operations(self, units: Mapping[Backend, Unit]) -> Iterator[tuple[str, Rank, Procedure]]:
        """A protocol's own, best first for each op."""
        return iter(())

    def _of_field(self, u: Unit, element_bytes: int) -> Procedures:
        written, functions = Procedures(), dict[str, Leaf](u.kernels)
        for driver in self.ops.drivers:
            if all(callee in functions for callee in driver.calls):
                contract = replace(
                    driver.contract(self.description, u.build),
                    constant_time=all(functions[x].contract.constant_time for x in driver.calls),
                    lanes=u.backend.lanes,
                )
                symbol, write = u.symbol(driver.op), partial(driver.write, u)
                made = u.public(symbol, contract, write, guarded=driver.is_guarded)
                functions[driver.op] = Leaf(symbol, contract)
                bound_by(made, functions[driver.op], made.parameters)
                written.functions[driver.op] = made
        for op in self.ops.all if self.description.modulus and u.backend.lanes == 1 else ():
            made = array_call(u, self._array_symbol(u, op), functions[op], element_bytes)
            made.is_guarded = op in written.functions and written.functions[op].is_guarded
            written.array_calls[op] = made
        return written

    def _array_symbol(self, u: Unit, op: str) -> str:
        """A formula that has the same name keeps it."""
        name = f"{op.removeprefix(FORMULA)}_batch_{u.backend.name}"
        taken = {
            x for each in self.description.formulas for x in (each, f"{each}_{u.backend.name}")
        }
        while name in taken:
            name += "_"
        return f"{self.description.name}_{name}"


def element_bytes(builds: Sequence[Build]) -> int:
    """Of the API's element, which is a whole number of the widest words."""
    elements = [x for b in builds if b.backend.lanes == 1 for x in (b.accepted, b.produced)]
    word = max(element.word for element in elements)
    return max(-(-element.word * element.words // word) for element in elements) * word // 8
