"""A curve's kernels: the field's, and the point formulas that are worth fusing or packing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain

from ...codegen.backend import Backend
from ...codegen.targets import BACKENDS, TARGETS
from ...description.model import Curve, Description
from ...description.ops import CURVE_FORMULA, CURVE_OPS, FORMULA, PACKED
from ...errors import NotNeededError
from ...ir.procedures.statements import Procedure
from ...planning.build import Build
from ...planning.entries import Loops
from ...planning.saved import Saved, curve_digest, sources
from ...planning.selection import Selection
from ...planning.specs import Specs
from ..interface import Interface, Rank
from ..unit import Unit
from .dispatch import ranked, reachable
from .multiplier import Multiplier, contract_of, single_for
from .plan import plan_curve
from .point_functions import PointFunctions, point_contract
from .stages import LANES

_RANKED_LIKE = {
    "point_mul": "scalarmult",
    "point_mul2_vartime": "scalarmult",
    "point_mul_base": "scalarmult_base",
}


class CurveInterface(Interface):
    def __init__(
        self, description: Description, curve: Curve, own: Saved | None, *, for_host: bool = False
    ) -> None:
        digest, tuned = curve_digest(curve), dict[str, Loops]()
        found = (
            [x for x in each.curves if x.curve == digest] for each in sources(description, own)
        )
        races = [
            sorted(each, key=lambda x: x.conditions.core != description.core) for each in found
        ]
        for entry in chain(*races):
            tuned.setdefault(entry.backend, entry.loops)
        description, plan = plan_curve(description, curve, for_host=for_host)
        self.plan = replace(plan, tuned=tuned, races=tuple(chain(*races)))
        self._for_host = for_host
        super().__init__(description)
        self.ops = replace(self.ops, notes=(*self.ops.notes, *plan.chosen.notes))

    @property
    def inversions(self) -> Mapping[str, str | None]:
        return {name: loops.inversion for name, loops in self.plan.tuned.items()}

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
        has_use = plan.packs(lanes) or plan.combs_on(backend)
        if not has_use and not plan.wants_batches:
            raise NotNeededError(
                "the curve has no use for it", key="ops", hint="Name a field's op."
            )
        packed = (PACKED + each.formula.name for each in plan.packed.values() if plan.packs(lanes))
        shuffles = (x for each in plan.staged.values() if lanes == LANES for x in each.shuffles)
        staged = tuple(PACKED + each.name for each in shuffles)
        return Specs(
            self.ops.kernels,
            packed=tuple(packed),
            staged=staged,
            loops=plan.loops_on(backend),
            fused=fused,
        )

    def multipliers(
        self, op: str, units: Mapping[Backend, Unit]
    ) -> Iterator[tuple[Rank, Multiplier]]:
        """Best first within each target. A host has no use for one that dispatch never reaches."""
        ranks = ranked(self.plan, op, [u.build for u in units.values()])
        for rank in reachable(ranks) if self._for_host else ranks:
            if single := single_for(rank.backend, units):
                yield rank, Multiplier(self.plan, units[rank.backend], single)

    def operations(
        self, units: Mapping[Backend, Unit], only: Backend | None = None
    ) -> Iterator[tuple[str, Rank, Procedure]]:
        """With `only`, it writes just that back end's multiplications from bytes to bytes."""
        is_steady = all(x.contract.constant_time for u in units.values() for x in u.build.kernels)
        ranked = cache(lambda op: [*self.multipliers(op, units)])
        for op in (op for op in self.plan.ops if op in CURVE_OPS or not only):
            for rank, multiplier in ranked(_RANKED_LIKE.get(op, op)):
                if only not in (None, rank.backend):
                    continue
                u, write = units[rank.backend], partial(multiplier.write, op)
                if op in CURVE_OPS:
                    contract = contract_of(op, self.plan, constant_time=is_steady)
                else:
                    combs = multiplier
                    if op == "point_mul2_vartime" and not self.plan.interleaves_on(u.backend):
                        if not (found := _combs_beside(rank, ranked("scalarmult_base"))):
                            continue
                        combs = found
                    write = getattr(PointFunctions(multiplier, combs), op)
                    contract = point_contract(op, self.plan, constant_time=is_steady)
                is_guarded = op not in ("point_neutral", "point_base")
                yield op, rank, u.public(u.symbol(op), contract, write, guarded=is_guarded)


def unfused(build: Build) -> Build:
    """Without the point formulas' kernels, so that procedures call the field's instead."""
    kept = (x for x in build.kernels if not x.contract.op.startswith(FORMULA + CURVE_FORMULA))
    return replace(build, kernels=tuple(kept))


def _combs_beside(rank: Rank, combs: Sequence[tuple[Rank, Multiplier]]) -> Multiplier | None:
    """A back end's own, or else the best that suit every core on which it is chosen."""
    own = (multiplier for other, multiplier in combs if other.backend == rank.backend)
    others = (
        multiplier
        for (backend, slower_on), multiplier in combs
        if backend.target == rank.backend.target
        and {*backend.features} <= {*rank.backend.features}
        and {*slower_on} <= {*rank.slower_on}
    )
    return next(chain(own, others), None)
