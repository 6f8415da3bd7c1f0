"""A cyclic ring's own API, and another library's functions over one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...codegen.backend import Backend
from ...codegen.targets import BACKENDS, FALLBACK, TARGETS
from ...description.model import Cyclic, Description, Host, HostFunction
from ...description.ops import OPS, RING_OPS
from ...errors import NotNeededError
from ...ir.contract import Argument, Contract, Role
from ...ir.cyclic.ends import element_length
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...planning.build import Build
from ...planning.cyclic.choice import offer_of, plans_for
from ...planning.cyclic.search import RingPlan
from ...planning.garbage import rare_collections
from ...planning.saved import Saved
from ...planning.selection import Selection, serve_all
from ..hosts.interface import HostInterface, allows, wanted_functions
from ..hosts.operations import ignored_argument
from ..interface import Interface, Procedures, Rank
from ..ops import Ops
from ..unit import Scope, parameter
from .products import RingOps
from .workshop import Workshop, array

_SUMS = "add", "sub"


class Writer:
    """Writes the public procedures of one back end."""

    def __init__(self, scope: Scope, backend: Backend, plans: dict[str, RingPlan]) -> None:
        assert scope.description.ring
        self._ring, self._plans = scope.description.ring, plans
        self.shop = Workshop(scope, backend, offer_of(scope.description, backend))
        self.word = backend.word if self._ring.is_binary else self._ring.cell
        self.size = element_length(self._ring)

    def element(self, name: str, word: int = 0, size: int = 0) -> Argument:
        role: Role = "out" if name in ("r", "s") else "in"
        return array(name, role, word or self.word, self.shop.path.bytes(size or self.size))

    def function(self, symbol: str, op: str, asked: HostFunction | None = None) -> Procedure:
        word, size = 0, self.size
        names: Sequence[tuple[str, ...]] = [(x.name,) for x in OPS[op].operands]
        if asked:
            word, names = asked.boundary.word, asked.pointers or names
            size = len(asked.boundary.limbs) * word // self._ring.cell
        arguments = tuple(
            self.element(x[0], word, size) if x else ignored_argument(at)
            for at, x in enumerate(names)
        )
        contract = Contract(op, arguments)
        if op not in _SUMS:
            plan = self._plans["sqr" if op == "sqr" else "mul"]
            contract = replace(contract, decomposition=str(plan.decomposition))
        made = self.shop.begin(symbol, contract=contract)
        made.is_guarded = op not in _SUMS
        with do.writing(made):
            places = {each.name: parameter(each, op) for each in arguments}
            write = getattr(RingOps(self.shop, self._ring, self._plans, size), op)
            write(*(places[operand.name] for operand in OPS[op].operands))
        return made

    def build(self, notes: Sequence[str] = ()) -> Build:
        """Once its functions are written."""
        accepted, produced = self.element("a"), self.element("r")
        helpers = tuple(leaf.kernel for leaf in self.shop.kernels.values())
        limbs = (self.word,) * accepted.words
        return Build(
            self.shop.backend, limbs, accepted, produced, (), helpers=helpers, notes=(*notes,)
        )


class RingInterface(Interface):
    def __init__(self, description: Description, ring: Cyclic) -> None:
        self.description, self.ring, self.rankings = description, ring, {}
        self.ops = Ops(description.ops or RING_OPS, ())
        self._written: dict[Backend, Procedures] = {}

    @rare_collections()
    def builds(self, selection: Selection, own: Saved | None) -> tuple[list[Build], list[str]]:
        scope, builds = Scope(self.description, {}), []

        def work(backend: Backend) -> None:
            wanted = self._wanted(backend)
            plans, notes = plans_for(self.description, backend, own)
            writer = Writer(scope, backend, plans)
            self._written[backend] = Procedures(
                {key: write(writer) for key, write in wanted.items()}
            )
            builds.append(writer.build(notes))

        notes = serve_all(self.description, selection, work)
        return builds, notes + [note for each in builds for note in each.notes]

    def procedures(self, builds: Sequence[Build]) -> dict[Backend, Procedures]:
        return self._written

    def _wanted(self, backend: Backend) -> dict[str, Callable[[Writer], Procedure]]:
        stem = self.description.name
        return {op: _writing(f"{stem}_{op}_{backend.name}", op) for op in self.ops.all}


class RingHostInterface(RingInterface, HostInterface):
    def __init__(self, description: Description, ring: Cyclic, host: Host, prefix: str) -> None:
        super().__init__(description, ring)
        self.host, self.prefix, self.ops = host, prefix, Ops((), ())
        self.functions = wanted_functions(description, host)
        self.rankings = {self.symbol(function): [] for function in self.functions}

    def selection(self, named: Selection) -> Selection:
        """Dispatch ends with a back end that needs nothing, so that the assembly can choose."""
        targets = {x.target for x in named.backends if x.target != FALLBACK and self.host.dispatch}
        last = {
            [x.backend for x in TARGETS[target].rings if x.path.cell == self.ring.cell][-1]
            for target in targets
        }
        return replace(
            named, backends=tuple(x for x in BACKENDS if x in named.backends or x.name in last)
        )

    def _wanted(self, backend: Backend) -> dict[str, Callable[[Writer], Procedure]]:
        """Without dispatch, a function gets each target's best back end that its features allow."""
        wanted = {}
        for function in self.functions:
            ranking = self.rankings[self.symbol(function)]
            is_taken = any(x.target == backend.target != FALLBACK for x, _ in ranking)
            # C cannot read a host's words in halves, as their order is the machine's.
            fits = backend.target != FALLBACK or function.boundary.word <= backend.word
            if (
                fits
                and allows(self.host, function, backend)
                and (self.host.dispatch or not is_taken)
            ):
                ranking.append(Rank(backend))
                symbol = self.symbol(function, backend)
                wanted[self.symbol(function)] = _writing(symbol, function.op, function)
        if not wanted:
            raise NotNeededError("no function allows it", key="host", hint="Set dispatch.")
        return wanted


def _writing(
    symbol: str, op: str, asked: HostFunction | None = None
) -> Callable[[Writer], Procedure]:
    return lambda writer: writer.function(symbol, op, asked)
