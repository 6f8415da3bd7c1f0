"""Which of a host's functions each back end gets."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...codegen.backend import Backend, KernelLeaf
from ...codegen.targets import ASSEMBLY_TARGETS, BACKENDS, FALLBACK, TARGETS, target_named
from ...description.model import Description, Host, HostFunction
from ...description.names import check_identifier, unknown
from ...description.ops import CURVE_OPS, check_ops, kernel_ops
from ...errors import InputError, NotNeededError
from ...planning.build import Build
from ...planning.saved import Saved
from ...planning.selection import Selection
from ...planning.specs import Specs
from ..curves.interface import CurveInterface
from ..curves.multiplier import Multiplier
from ..interface import Interface, Procedures, Rank
from ..ops import Ops, check_code_size
from ..unit import Unit
from .numbers import check_word
from .operations import around_kernel, check_multiplication, whole_operation

_CONVERTING_OPS = ("mul", "add", "from_bytes", "to_bytes")


class HostInterface(Interface):
    """Whole operations run on an inner field or curve, which has the generator's own layouts."""

    def __init__(
        self, description: Description, host: Host, prefix: str = "", own: Saved | None = None
    ) -> None:
        self.description, self.host, self.prefix = description, host, prefix
        self.ops = Ops((), ())
        self.functions = wanted_functions(description, host)
        self._whole = [function for function in self.functions if function.encoding]
        self._inner = _inner(description, self._whole, own) if self._whole else None
        self.rankings = {}
        if self._inner:
            self.description = replace(self._inner.description, host=host)

    @property
    def inversions(self) -> Mapping[str, str | None]:
        return self._inner.inversions if self._inner else {}

    def symbol(self, function: HostFunction, backend: Backend | None = None) -> str:
        """Without dispatch the assembly takes the host's symbols, so that one file is enough."""
        symbol = check_identifier(self.prefix + function.symbol, "--prefix")
        if backend and (backend.target == FALLBACK or self.host.dispatch):
            return f"{symbol}_{backend.name}"
        return symbol

    def selection(self, named: Selection) -> Selection:
        """Dispatch ends with a back end that needs nothing, so that the assembly can choose."""
        if not self._inner:
            return named
        wanted = {*self._inner.selection(named).backends}
        targets = (TARGETS[x.target] for x in named.backends if x.target != FALLBACK)
        wanted |= {target.baseline() for target in targets if self.host.dispatch}
        backends = tuple(backend for backend in BACKENDS if backend in wanted)
        return replace(self._inner.selection(named), backends=backends)

    def specs(self, backend: Backend, earlier: Sequence[Build]) -> Specs:
        """Without dispatch, a function gets each target's best back end that its features allow."""
        rivals = (x for x in earlier if x.backend.target == backend.target)
        served = {kernel.host_symbol for x in rivals for kernel in x.kernels}
        allowed = [function for function in self.functions if allows(self.host, function, backend)]
        hosted = tuple(
            function
            for function in allowed
            if not function.encoding and (self.host.dispatch or function.symbol not in served)
        )
        whole = [function for function in allowed if function.encoding]
        if not hosted and not whole:
            cause = "this back end has vector limbs, or no function's `features` allow it"
            raise NotNeededError(cause, key="host", hint="List its features, or set dispatch.")
        if not whole or not self._inner:
            return Specs(hosted=hosted)
        word = TARGETS[backend.target].word or backend.word
        for function in whole:
            check_word(function.boundary, word, is_little_endian=backend.target != FALLBACK)
        if backend.lanes > 1 and not self.description.curve:
            raise NotNeededError("no function has a use for it", key="host", hint="Leave it out.")
        fitting = tuple(x for x in hosted if x.boundary.word == backend.word)
        return replace(self._inner.specs(backend, earlier), hosted=fitting)

    def procedures(self, builds: Sequence[Build]) -> dict[Backend, Procedures]:
        units = self.units(builds)
        written = {backend: Procedures() for backend in units}
        twins: dict[HostFunction, str] = {}  # with dispatch, equal functions share their code
        for function in self.functions:
            symbol = self.symbol(function)
            twin = twins.setdefault(replace(function, symbol=""), symbol)
            ranking = self.rankings[symbol] = []
            for rank, multiplier in self._serving(function, units):
                u = units[rank.backend]
                functions = written[u.backend].functions
                is_taken = any(x.target == u.backend.target != FALLBACK for x, _ in ranking)
                if is_taken and not self.host.dispatch:
                    continue
                ranking.append(rank)
                own = self.symbol(function, u.backend)
                if function.encoding and twin != symbol and self.host.dispatch:
                    functions[symbol] = functions[twin]
                elif function.encoding:
                    single = multiplier.unit if multiplier else u
                    functions[symbol] = whole_operation(u, single, own, function, multiplier)
                elif function.pointers:
                    kernel = next(x for x in u.build.kernels if x.host_symbol == function.symbol)
                    leaf = KernelLeaf(
                        u.symbol(f"{function.symbol}_kernel"), kernel.contract, kernel
                    )
                    functions[symbol] = around_kernel(u, own, function, leaf)
        return written

    def _serving(
        self, function: HostFunction, units: Mapping[Backend, Unit]
    ) -> Iterator[tuple[Rank, Multiplier | None]]:
        if not function.encoding:
            hosts = (
                u
                for u in units.values()
                for x in u.build.kernels
                if x.host_symbol == function.symbol
            )
            yield from ((Rank(u.backend), None) for u in hosts)
            return
        able = {x: u for x, u in units.items() if u.kernels and allows(self.host, function, x)}
        if function.op in CURVE_OPS:
            assert isinstance(self._inner, CurveInterface)
            for rank, multiplier in self._inner.multipliers(function.op, able):
                check_multiplication(function, multiplier)
                yield rank, multiplier
        else:
            yield from ((Rank(backend), None) for backend in able if backend.lanes == 1)


def _inner(description: Description, whole: Sequence[HostFunction], own: Saved | None) -> Interface:
    wanted = {function.op for function in whole}
    ops = check_ops({*_CONVERTING_OPS, *wanted}, (), "host", CURVE_OPS)
    inner = replace(description, host=None, ops=ops)
    if inner.curve and not wanted.isdisjoint(CURVE_OPS):
        return CurveInterface(inner, inner.curve, own, for_host=True)
    return Interface(replace(inner, curve=None))


def wanted_functions(description: Description, host: Host) -> list[HostFunction]:
    features = sorted({feature for each in ASSEMBLY_TARGETS.values() for feature in each.probes})
    for feature, _ in host.feature_word.bits if host.feature_word else ():
        known = sorted({x for each in ASSEMBLY_TARGETS.values() for x in each.hwcaps})
        if feature not in known:
            raise unknown("feature", feature, known, "host.feature_word.bits")
    functions = []
    for function in host.functions:
        key = f"host.functions.{function.symbol}"
        for feature in function.features:
            if feature not in features:
                raise unknown("feature", feature, features, f"{key}.features")
        if not function.encoding and function.op not in kernel_ops(description):
            cause = f"there is no {function.op} for {description.kind} fields"
            raise InputError(cause, key=f"{key}.op", hint="Choose another op.")
        for name in function.targets:
            target_named(name, f"{key}.targets")
        if description.ops is None or function.op in description.ops:
            functions.append(function)
    if not functions:
        raise InputError("names none of the host's functions", key="ops", hint="Leave it out.")
    if kernels := [function for function in functions if not function.encoding]:
        limbs = max(description.limbs or (), kernels[0].boundary.limbs, key=len)
        check_code_size(replace(description, limbs=limbs), [function.op for function in kernels])
    return functions


def allows(host: Host, function: HostFunction, backend: Backend) -> bool:
    if backend.unit and not function.encoding:  # it loads whole vectors, in a layout of its own
        return False
    targets = [target_named(name, "host") for name in function.targets]
    if targets and backend.target not in (*targets, FALLBACK):
        return False
    return host.dispatch or set(backend.features) <= set(function.features)
