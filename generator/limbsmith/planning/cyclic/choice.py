"""Which tree a back end gets: a saved plan's, or else the model's."""

from __future__ import annotations

from ...codegen.backend import Backend
from ...codegen.cyclic.unit import Offer
from ...codegen.targets import TARGETS
from ...description.model import Description
from ...description.tables import blame
from ...errors import InputError
from .. import saved
from ..recipes import Recipe
from ..saved import Saved, Subject
from .search import RingPlan, RingSearch


def offer_of(description: Description, backend: Backend) -> Offer:
    assert description.ring
    offers, cell = TARGETS[backend.target].rings, description.ring.cell
    return next(x for x in offers if (x.backend, x.path.cell) == (backend.name, cell))


def search_for(description: Description, backend: Backend, breadth: int = 4) -> RingSearch:
    assert description.ring
    path = offer_of(description, backend).path
    return RingSearch(description.ring, description.rules, path, breadth)


def recipe_of(plan: RingPlan, op: str) -> Recipe:
    options = ("levels", levels_of(plan)), ("step", plan.root.step)
    return Recipe(op, (), plan.decomposition, options)


def levels_of(plan: RingPlan) -> int:
    """A root of one product only gives its leaf a slot in each lane."""
    return plan.root.depth - (plan.root.form.ways == 1)


def plans_for(
    description: Description, backend: Backend, own: Saved | None
) -> tuple[dict[str, RingPlan], list[str]]:
    """For `mul` and `sqr`. Also returns a note if the user's plan does not fit."""
    search, notes = search_for(description, backend), []
    plan = None
    for source in saved.sources(description, own):
        for tuned in source.entries(backend.name, description.core)[: plan is None]:
            try:
                plan = _adopted(description, search, source, tuned.recipes["mul"])
            except InputError as error:
                note = f"ignored the plan for {backend.name} in {source.path}: {error.cause}"
                notes += [note] * bool(source.path)
    with blame("mul.decomposition"):
        plan = plan or search.plans(description.mul)[0]
    with blame("sqr.decomposition"):
        is_apart = description.sqr not in (None, description.mul)
        return {"mul": plan, "sqr": search.plans(description.sqr)[0] if is_apart else plan}, notes


def _adopted(
    description: Description, search: RingSearch, source: Saved, recipe: Recipe
) -> RingPlan:
    if description.mul and source.subject.given != Subject.of(description).given:
        raise InputError("it was tuned for another decomposition")
    levels, step = (dict(recipe.options).get(name) for name in ("levels", "step"))
    if not isinstance(levels, int) or not isinstance(step, int) or levels < 0:
        raise InputError("it does not give its levels and its step")
    return search.plans(recipe.decomposition, levels, step)[0]
