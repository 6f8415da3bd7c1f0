"""Field arithmetic in each representation, traced into the limb DAG."""

from __future__ import annotations

from ..description.model import Description
from ..plan import Plan
from .binary import BinaryField, BinaryPlan
from .field import Field
from .multiword import MultiwordPlan, multiword_field
from .reduced import ReducedField
from .saturated import SaturatedField
from .vector.field import SCALAR_OPS, LaneOrderField, VectorField
from .vector.montgomery import MontgomeryLanes


def field_for(description: Description, plan: Plan, op: str = "mul") -> Field:
    """A field with an empty DAG, ready to trace one kernel."""
    if isinstance(plan, MultiwordPlan):
        return multiword_field(description, plan)
    if isinstance(plan, BinaryPlan):
        return BinaryField(description, plan)
    if plan.unit and plan.mul.wrap == "montgomery":
        return MontgomeryLanes(description, plan)
    if plan.unit:
        return (LaneOrderField if op in SCALAR_OPS else VectorField)(description, plan)
    return (SaturatedField if plan.layout.saturated else ReducedField)(description, plan)
