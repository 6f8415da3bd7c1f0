"""The field modulo a curve's order, which shares the curve's files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...codegen.backend import Backend
from ...codegen.targets import BACKENDS, FALLBACK, TARGETS
from ...description import limits
from ...description.model import Description
from ...description.ops import SCALAR_FIELD
from ...planning.selection import Selection
from .plan import CurvePlan


def scalar_description(description: Description, plan: CurvePlan) -> Description:
    name, order = f"{description.name}_{SCALAR_FIELD}", plan.curve.order
    shared = description.rules, description.source, plan.chosen.scalars
    field = Description(name, "prime", order, order.bit_length(), *shared, core=description.core)
    # A toy's order may be shorter than any modulus, and then a fold takes off too few bits.
    return replace(field, reduction="montgomery") if field.bits < limits.MIN_BITS else field


def scalar_selection(named: Selection, built: Sequence[Backend]) -> Selection:
    """General registers, on the curve's targets. A signature has too few products to need more."""
    wanted = {x for x in built if x.target == FALLBACK and "prime" in x.kinds}
    for target in {x.target for x in built} - {FALLBACK}:
        able = [x for x in named.candidates(target) if x.is_scalar and "prime" in x.kinds]
        wanted.update(able or [TARGETS[target].baseline()])
    return Selection((), tuple(backend for backend in BACKENDS if backend in wanted))
