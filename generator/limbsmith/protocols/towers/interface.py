"""A tower's own API, and another library's functions over one: which back end gets what."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from ...codegen.backend import Backend, Kernel
from ...codegen.targets import BACKENDS, COMPILERS, FALLBACK, TARGETS
from ...description.model import Description, Host, Tower
from ...errors import LayoutOverflowError, NotNeededError, UnsupportedError
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...ir.procedures.values import Place
from ...ir.towers.functions import Function, functions_of
from ...planning.build import Build
from ...planning.garbage import rare_collections
from ...planning.saved import Saved
from ...planning.selection import LeftOut, Selection, serve_all
from ...planning.towers import methods_for
from ...representations.towers.arrays import array
from ...representations.towers.limbs import layouts
from ..drivers.divstep_tactics import chosen_tactics
from ..drivers.divsteps import invert_bytes
from ..hosts.interface import HostInterface, allows, wanted_functions
from ..hosts.numbers import check_word
from ..interface import Interface, Procedures, Rank
from ..ops import Ops
from ..unit import Unit
from .functions import Writer
from .hosted import hosted_function
from .in_lanes import InLanes
from .in_words import InWords
from .workshop import Workshop, call, cycles

# The model leaves out the wiping of the stack, of which lanes take much more.
_LANES_MUST_GAIN = 1.15
_LEAST_BITS_IN_LANES = 48

_Write = Callable[[Writer], Procedure]
_Gains = Callable[[Sequence[str]], bool]


def serves_towers(backend: Backend) -> bool:
    unit = backend.unit
    return (
        (unit.batch and not unit.paired)
        if unit
        else backend.is_scalar or backend.target == FALLBACK
    )


class TowerInterface(Interface):
    """The prime field keeps its own API, and its own choice of back end."""

    def __init__(self, description: Description, tower: Tower) -> None:
        every, named = functions_of(tower), description.ops
        levels = [each.name for each in tower.levels]
        self.tower, self.functions_by_op = tower, every
        self.wanted = [
            x
            for x in every.values()
            if not named or x.name in named or (not x.formula and levels[x.level - 1] in named)
        ]
        plain = named and (tuple(x for x in named if x not in (*every, *levels)) or ("mul",))
        Interface.__init__(self, replace(description, ops=plain))
        self.inverses: list[Procedure] = []  # in the prime field, on bytes
        self._scope = self.scope()
        self._writers: dict[Backend, Writer] = {}
        self._written: dict[Backend, dict[str, Procedure]] = {}

    @property
    def inversions(self) -> Mapping[str, str | None]:
        return {}

    def selection(self, named: Selection) -> Selection:
        """A vector back end needs its target's baseline."""
        vectors = (x for x in named.backends if x.target != FALLBACK and not x.is_scalar)
        wanted = {*named.backends, *(TARGETS[x.target].baseline() for x in vectors)}
        return replace(named, backends=tuple(x for x in BACKENDS if x in wanted))

    @rare_collections()
    def builds(self, selection: Selection, own: Saved | None) -> tuple[list[Build], list[str]]:
        builds, notes = super().builds(selection, own)
        served = [x.backend for x in builds if serves_towers(x.backend)] * bool(self.wanted)
        for backend in sorted(served, key=lambda x: bool(x.unit)):
            try:
                self._write(backend, selection, self._wanted(backend))
            except UnsupportedError as error:
                if backend in selection.backends or not backend.unit:
                    raise
                if not isinstance(error, NotNeededError):
                    notes.append(LeftOut(f"the tower on {backend.name}", error.cause))
        return [replace(x, helpers=self._helpers(x.backend)) for x in builds], notes

    def units(self, builds: Sequence[Build]) -> dict[Backend, Unit]:
        """The field and the tower share their inversion."""
        return {build.backend: Unit(self._scope, build) for build in builds}

    def operations(self, units: Mapping[Backend, Unit]) -> Iterator[tuple[str, Rank, Procedure]]:
        for function in self.wanted:
            for backend in self._ranked():
                yield function.name, Rank(backend), self._written[backend][function.name]

    def _ranked(self) -> list[Backend]:
        return sorted((x for x in BACKENDS if x in self._written), key=lambda x: not x.unit)

    def _wanted(self, backend: Backend) -> dict[str, tuple[Function, _Write]]:
        stem = self.description.name
        return {
            x.name: (x, partial(Writer.function, symbol=symbol, function=x))
            for x in self.wanted
            for symbol in [f"{stem}_{x.name.split(':')[-1]}_{backend.name}"]
        }

    def _helpers(self, backend: Backend) -> tuple[Kernel, ...]:
        writer = self._writers.get(backend)
        return tuple(leaf.kernel for leaf in writer.shop.compiled) if writer else ()

    def _write(
        self, backend: Backend, selection: Selection, wanted: Mapping[str, tuple[Function, _Write]]
    ) -> None:
        """The largest functions come first: they fail soonest, and their kernels serve the rest."""
        ordered = sorted(wanted, key=lambda key: -wanted[key][0].level)
        error: UnsupportedError = NotNeededError("the modulus is too small for a tower in lanes")
        for writer in self._candidates(backend):
            try:
                written = {key: wanted[key][1](writer) for key in ordered}
            except LayoutOverflowError as overflow:
                error = overflow
                continue
            if backend.unit and backend not in selection.backends:
                functions = {key: wanted[key][0] for key in ordered}
                kept = self._worth_keeping(functions, partial(self._gains, writer, written))
                written = {key: written[key] for key in kept}
                if not written:
                    raise NotNeededError("scalar code is as fast", key="--backend")
            self._writers[backend], self._written[backend] = writer, written
            return
        raise type(error)(error.cause, key="extensions", hint="Name a scalar back end, or none.")

    def _candidates(self, backend: Backend) -> Iterator[Writer]:
        description, methods = self.description, methods_for(self.description, backend)
        if not backend.unit:
            single = InWords(Workshop(self._scope, backend), methods)
            single.invert = partial(self._invert, single)
            yield Writer(self.tower, single)
            return
        baseline = self._writers.get(TARGETS[backend.target].baseline())
        if not baseline:
            raise NotNeededError(
                "it needs its target's baseline", key="--backend", hint="Add that."
            )
        is_long = description.bits >= _LEAST_BITS_IN_LANES
        for limbs in layouts(description, backend.unit, methods.divisor) if is_long else ():
            lanes = InLanes(Workshop(self._scope, backend), methods, limbs)
            yield Writer(self.tower, baseline.single, lanes)

    def _worth_keeping(self, functions: Mapping[str, Function], gains: _Gains) -> list[str]:
        """They share their elements, so the highest level's products decide for them all."""
        products = [key for key, each in functions.items() if _multiplies(each)]
        return [*functions] if gains(products[:2]) else []

    def _gains(self, writer: Writer, written: Mapping[str, Procedure], keys: Sequence[str]) -> bool:
        """Whether the model finds these functions faster in lanes than in the best scalar code."""
        backend = writer.shop.backend
        scalars = [
            self._written[x] for x in self._ranked() if x.target == backend.target and not x.unit
        ]
        rivals = ChainMap(*scalars)
        shops = [writer.shop, *(each.shop for each in self._writers.values())]
        ours, theirs = (
            sum(cycles(each[key], shops, COMPILERS[backend].cores) for key in keys)
            for each in (written, rivals)
        )
        return _LANES_MUST_GAIN * ours < theirs

    def _invert(self, single: InWords, r: Place, a: Place) -> None:
        shop, u = single.shop, Unit(self._scope, self._bare_build(single))

        def written() -> Procedure:
            made = shop.local("invert_bytes", "value = 1 / value in the prime field, or 0.")
            with do.writing(made):
                invert_bytes(u, do.pointer("value", u.encoding), tactics=chosen_tactics(u))
            self.inverses.append(made)
            return made

        call(single.op("to_bytes"), value := do.buffer("value", u.encoding), a)
        do.call(shop.once("invert_bytes", written), value)
        call(single.op("from_bytes"), r, value)

    def _bare_build(self, own: InWords | InLanes) -> Build:
        """With no kernels, and a coefficient as its element."""
        (slot, *_), backend = own.slots(0), own.shop.backend
        element = array("a", "in", own.word, [slot], backend.lanes)
        limbs = tuple(y - x for x, y in pairwise([*slot.offsets, self.description.bits]))
        return Build(backend, limbs, element, element, ())


def _multiplies(function: Function) -> bool:
    return bool(function.formula) or function.op in ("mul", "sqr")


class TowerHostInterface(TowerInterface, HostInterface):
    def __init__(self, description: Description, tower: Tower, host: Host, prefix: str) -> None:
        TowerInterface.__init__(self, description, tower)
        self.description, self.host, self.prefix, self.ops = description, host, prefix, Ops((), ())
        self.functions = wanted_functions(description, host)
        self.rankings = {self.symbol(function): [] for function in self.functions}

    def selection(self, named: Selection) -> Selection:
        """Dispatch ends with a back end that needs nothing, so that the assembly can choose."""
        targets = {x.target for x in named.backends if x.target != FALLBACK and self.host.dispatch}
        wanted = {*super().selection(named).backends, *(TARGETS[x].baseline() for x in targets)}
        return replace(named, backends=tuple(x for x in BACKENDS if x in wanted))

    @rare_collections()
    def builds(self, selection: Selection, own: Saved | None) -> tuple[list[Build], list[str]]:
        done: dict[Backend, UnsupportedError | None] = {}

        def work(backend: Backend) -> None:
            if backend.unit:  # it is measured against the scalar ones, and calls their kernels
                for scalar in selection.candidates(backend.target):
                    if scalar.is_scalar:
                        attempt(scalar)
            if error := attempt(backend):
                raise error

        def attempt(backend: Backend) -> UnsupportedError | None:
            if backend not in done:
                try:
                    done[backend] = None
                    self._write(backend, selection, self._wanted(backend))
                except UnsupportedError as error:
                    done[backend] = error
            return done[backend]

        notes = serve_all(self.description, selection, work)
        builds = (self._bare_build(self._writers[x].own) for x in self._ranked())
        return [replace(x, helpers=self._helpers(x.backend)) for x in builds], notes

    def procedures(self, builds: Sequence[Build]) -> dict[Backend, Procedures]:
        """Without dispatch, a function gets each target's best back end that its features allow."""
        written = {backend: Procedures() for backend in self._ranked()}
        for backend, own in written.items():
            for symbol, made in self._written[backend].items():
                ranking = self.rankings[symbol]
                is_taken = any(x.target == backend.target != FALLBACK for x, _ in ranking)
                if self.host.dispatch or not is_taken:
                    ranking.append(Rank(backend))
                    own.functions[symbol] = made
        return written

    def _worth_keeping(self, functions: Mapping[str, Function], gains: _Gains) -> list[str]:
        """Elements are the host's between calls, so each function decides for itself."""
        return [key for key in functions if gains([key])]

    def _wanted(self, backend: Backend) -> dict[str, tuple[Function, _Write]]:
        allowed = [x for x in self.functions if allows(self.host, x, backend)]
        if not allowed or not serves_towers(backend):
            raise NotNeededError("no function has a use for it", key="host", hint="Leave it out.")
        word = TARGETS[backend.target].word or backend.word
        wanted: dict[str, tuple[Function, _Write]] = {}
        for asked in allowed:
            check_word(asked.boundary, word, is_little_endian=backend.target != FALLBACK)
            function, symbol = self.functions_by_op[asked.op], self.symbol(asked, backend)
            write = partial(hosted_function, symbol=symbol, function=function, asked=asked)
            wanted[self.symbol(asked)] = function, write
        return wanted
