"""Which tree a back end gets: a saved plan's, or else the model's."""

from __future__ import annotations

from heapq import merge

from ...codegen.backend import Backend
from ...codegen.cyclic.unit import Offer
from ...codegen.targets import TARGETS
from ...description.model import Description
from ...description.tables import blame
from ...errors import InputError, UnsupportedError
from .. import saved
from ..recipes import Recipe
from ..saved import Saved, Subject
from .search import RingPlan, RingSearch, Wish


def offer_of(description: Description, backend: Backend) -> Offer:
    assert description.ring
    offers, cell = TARGETS[backend.target].rings, description.ring.cell
    return next(x for x in offers if (x.backend, x.path.cell) == (backend.name, cell))


def ranked_plans(
    description: Description, backend: Backend, wish: Wish, breadth: int = 4
) -> list[RingPlan]:
    """With every kind of leaf, and the cheapest first."""
    assert description.ring
    plans, refusals = [], []
    for path in offer_of(description, backend).paths:
        try:
            plans.append(RingSearch(description.ring, description.rules, path, breadth).plans(wish))
        except UnsupportedError as refusal:
            refusals.append(refusal)
    if not plans:
        raise refusals[0]
    return [*merge(*plans, key=lambda plan: plan.cycles)]


def recipe_of(plan: RingPlan, op: str) -> Recipe:
    options = ("levels", levels_of(plan)), ("step", plan.root.step)
    leaves = [("in_rows", True)] * plan.root.path.in_rows
    return Recipe(op, (), plan.decomposition, (*options, *leaves))


def levels_of(plan: RingPlan) -> int:
    """A root of one product only gives its leaf a slot in each lane."""
    return plan.root.depth - (plan.root.form.ways == 1)


def plans_for(
    description: Description, backend: Backend, own: Saved | None
) -> tuple[dict[str, RingPlan], list[str]]:
    """For `mul` and `sqr`. Also returns a note if the user's plan does not fit."""
    plan, notes = None, []
    for source in saved.sources(description, own):
        for tuned in source.entries(backend.name, description.core)[: plan is None]:
            try:
                plan = _adopted(description, backend, source, tuned.recipes["mul"])
            except InputError as error:
                note = f"ignored the plan for {backend.name} in {source.path}: {error.cause}"
                notes += [note] * bool(source.path)
    with blame("mul.decomposition"):
        plan = plan or ranked_plans(description, backend, description.mul)[0]
    with blame("sqr.decomposition"):
        is_apart = description.sqr not in (None, description.mul)
        square = ranked_plans(description, backend, description.sqr)[0] if is_apart else plan
    return {"mul": plan, "sqr": square}, notes


def _adopted(description: Description, backend: Backend, source: Saved, recipe: Recipe) -> RingPlan:
    if description.mul and source.subject.given != Subject.of(description).given:
        raise InputError("it was tuned for another decomposition")
    levels, step, in_rows = map(dict(recipe.options).get, ("levels", "step", "in_rows"))
    if not isinstance(levels, int) or not isinstance(step, int) or levels < 0:
        raise InputError("it does not give its levels and its step")
    paths = [x for x in offer_of(description, backend).paths if x.in_rows == bool(in_rows)]
    if not paths:
        raise InputError("this back end has no leaves with rows in their lanes")
    assert description.ring
    search = RingSearch(description.ring, description.rules, paths[0])
    return search.plans(recipe.decomposition, levels, step)[0]
