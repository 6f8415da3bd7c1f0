"""The search for a vector back end, whose multiplier sets the width of the limbs."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from ..description.model import Decomposition
from ..errors import UnsupportedError
from ..fields import field_for
from ..fields.operations import trace
from ..plan import Layout, Plan
from . import candidates
from .search import Search

_LIMB_COUNTS_TRIED = 10


class VectorSearch(Search):
    def plan(self) -> Plan:
        plan = super().plan()
        if self.description.mul and self.description.limbs:
            self._check_count(plan)
        return plan

    def _check_count(self, plan: Plan) -> None:
        """A decomposition that was written for limbs may lose its point on tiles of them."""
        try:
            on_limbs = trace(field_for(self.description, replace(plan, unit=None)), "mul")
        except UnsupportedError:
            return
        ours, theirs = self._multiplications(plan), on_limbs.contract.cost.multiplications
        if ours > theirs:
            raise UnsupportedError(
                f"in lanes it takes {ours} multiplications, not {theirs}",
                hint="Leave the decomposition out, or fit it to half as many limbs.",
            )

    def fit(self, layout: Layout, mul: Decomposition | None = None) -> Plan:
        assert self.unit is not None
        if self.description.boundary:
            raise UnsupportedError(
                "a host's functions have scalar kernels only", key="host", hint="Leave it out."
            )
        if len(layout) % self.unit.rows or layout.saturated:
            raise UnsupportedError(
                f"{self.compiler.backend.summary} needs reduced limbs"
                + ", and an even number of them" * (self.unit.rows > 1),
                key="layout",
                hint="Leave the layout out.",
            )
        return super().fit(layout, mul)

    def fitting_layouts(self, word: int) -> list[Plan]:
        """The first count of limbs that works, and the first with room for the wrap factor."""
        assert self.unit is not None
        groups = candidates.reduced_layouts(self.description.bits, self.unit.multiplier)
        even = (x for x in groups if x and len(x[0]) % self.unit.rows == 0)
        plans: list[Plan] = []
        error = UnsupportedError("the modulus is too small for vectors", key="modulus")
        for group in islice(even, _LIMB_COUNTS_TRIED):
            fitting = []
            for layout in group:
                try:
                    fitting.append(self.fit(Layout(layout.widths, word)))
                except UnsupportedError as refusal:
                    error = refusal
            roomy = [plan for plan in fitting if plan.mul.wrap == "operands"]
            plans += roomy if plans else fitting
            if roomy or (plans and len(group[0]) >= 1.3 * len(plans[0].layout)):
                break
        if not plans:
            raise error
        return plans
