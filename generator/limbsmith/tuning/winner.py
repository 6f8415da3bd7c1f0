"""From the best of a search to a plan that may be saved: confirmed afresh, and then proved."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..api import verify
from ..codegen.targets import FALLBACK
from ..description.ops import PRODUCTS
from ..errors import InputError
from ..output import directory
from ..planning.entries import Tuned
from ..planning.pipeline import build_planned
from ..planning.recipes import Recipe, Space
from ..planning.search import Search
from ..planning.specs import Specs
from ..protocols.ops import resolve_ops
from .candidates import Candidate, Evaluator
from .listing import files_to_verify
from .pool import Pool
from .report import Outcome

CONFIRMING_PAIRS = 600
_ROWS = 5

Products = Mapping[str, Candidate]


def conclude(
    evaluator: Evaluator, pool: Pool, baseline: Products, scale: Mapping[str, float]
) -> Outcome:
    """The starting plan stays unless one beats it in a new race, serves every op, and is proved."""
    best = {op: evaluator.rebuild(entry.recipe) for op, entry in pool.leaders()[0].items()}
    races = {op: evaluator.race([baseline[op], best[op]], CONFIRMING_PAIRS) for op in PRODUCTS}
    before, after = ({op: race[side] for op, race in races.items()} for side in (0, 1))
    recipes = {op: candidate.recipe for op, candidate in best.items()}
    if recipes["mul"].representation == baseline["mul"].recipe.representation:
        wins = {
            op: after[op] < before[op] and recipes[op] != baseline[op].recipe for op in PRODUCTS
        }
    else:
        old = sum(before.values()) * evaluator.penalty(baseline["mul"].recipe)
        is_faster = sum(after.values()) * evaluator.penalty(recipes["mul"]) < old
        wins = dict.fromkeys(PRODUCTS, is_faster and _serves_every_op(evaluator, recipes))
    chosen = {op: best[op] if wins[op] else baseline[op] for op in PRODUCTS}
    rejected = ""
    is_proved, verdict = _verify(evaluator, chosen)
    if not is_proved and any(wins.values()) and _verify(evaluator, baseline)[0]:
        wins, chosen = dict.fromkeys(PRODUCTS, False), dict(baseline)
        rejected, is_proved, verdict = verdict, True, "proved"
    tuned = Tuned(
        {op: candidate.recipe for op, candidate in chosen.items()},
        {op: (after if wins[op] else before)[op] for op in PRODUCTS},
        evaluator.conditions,
    )
    ranking = [
        replace(entry, cycles=entry.cycles * before[op] / scale[op])
        for op in PRODUCTS
        for entry in pool.ranked(op, 2)[:_ROWS]
    ]
    name = evaluator.compiler.backend.name
    return Outcome(name, tuned, before, ranking, evaluator.tried, verdict, is_proved, rejected)


def _serves_every_op(evaluator: Evaluator, recipes: Mapping[str, Recipe]) -> bool:
    description = evaluator.space.search.description
    search = Search(description, evaluator.compiler.backend)
    ops = resolve_ops(description).kernels
    try:
        build_planned(search, Space(search).adopt(recipes), Specs(ops))
    except InputError:
        return False
    return True


def _verify(evaluator: Evaluator, products: Products) -> tuple[bool, str]:
    if evaluator.compiler.backend.target == FALLBACK:
        return True, "C, which verify does not read"
    description = evaluator.space.search.description
    kernels = {
        f"{description.name}_{op}_{evaluator.compiler.backend.name}": evaluator.printed(candidate)
        for op, candidate in products.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        directory.write(Path(folder), files_to_verify(description, kernels))
        report = verify(folder, jobs=1)
    return report.ok, "\n".join(problem.text() for problem in report.problems) or "proved"
