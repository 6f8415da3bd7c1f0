"""A curve's kernels: the field's, and the point formulas that are worth fusing or packing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...codegen.backend import Backend
from ...codegen.targets import BACKENDS, TARGETS
from ...description.model import Curve, Description
from ...description.ops import FORMULA, PACKED
from ...errors import NotNeededError
from ...ir.procedures.statements import Procedure
from ...planning.build import Build
from ...planning.selection import Selection
from ...planning.specs import Specs
from ..interface import Interface
from ..unit import Unit
from .dispatch import ranked
from .multiplier import Multiplier, contract_of, single_for
from .plan import plan_curve
from .stages import LANES


class CurveInterface(Interface):
    def __init__(self, description: Description, curve: Curve, *, for_host: bool = False) -> None:
        description, self.plan = plan_curve(description, curve, for_host=for_host)
        super().__init__(description)

    def selection(self, named: Selection) -> Selection:
        """Lanes need a back end of their target for what comes before and after their loops."""
        wanted = {*named.backends}
        for each in named.backends:
            singles = (x for x in named.backends if (x.lanes, x.target) == (1, each.target))
            if each.lanes > 1 and not any({*x.features} <= {*each.features} for x in singles):
                wanted.add(TARGETS[each.target].baseline())
        backends = tuple(backend for backend in BACKENDS if backend in wanted)
        return replace(named, backends=backends, with_optional=True)

    def specs(self, backend: Backend, earlier: Sequence[Build]) -> Specs:
        plan, lanes, fused = self.plan, backend.lanes, partial(self.plan.fused, backend)
        if lanes == 1:
            ladders = (
                FORMULA + x.formula.name for role, x in plan.formulas.items() if role == "ladder"
            )
            return Specs(self.ops.kernels, inlined=("sqr", *ladders), fused=fused)
        has_use = plan.packs(lanes) or "scalarmult_base" in plan.ops
        if not has_use and not plan.wants_batches:
            raise NotNeededError(
                "the curve has no use for it", key="ops", hint="Name a field's op."
            )
        packed = (PACKED + each.formula.name for each in plan.packed.values() if plan.packs(lanes))
        shuffles = (x for each in plan.staged.values() if lanes == LANES for x in each.shuffles)
        staged = tuple(PACKED + each.name for each in shuffles)
        return Specs(self.ops.kernels, packed=tuple(packed), staged=staged, fused=fused)

    def multipliers(
        self, op: str, units: Mapping[Backend, Unit]
    ) -> Iterator[tuple[Unit, Multiplier]]:
        """Best first within each target."""
        builds = [u.build for u in units.values()]
        for backend in ranked(self.plan, op, builds):
            if single := single_for(backend, units):
                yield units[backend], Multiplier(self.plan, units[backend], single)

    def operations(self, units: Mapping[Backend, Unit]) -> Iterator[tuple[str, Backend, Procedure]]:
        is_steady = all(x.contract.constant_time for u in units.values() for x in u.build.kernels)
        for op in self.plan.ops:
            for u, multiplier in self.multipliers(op, units):
                contract = contract_of(op, self.plan, u.encoding.size, constant_time=is_steady)
                write = partial(multiplier.write, op)
                yield op, u.backend, u.public(u.symbol(op), contract, write, guarded=True)
