"""Plans functions whose contracts another library has fixed. Each has a plan of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import product

from ..codegen.backend import Backend
from ..codegen.moves import Schedule
from ..codegen.targets import COMPILERS
from ..description.model import Boundary, Description, HostFunction, Reduction
from ..errors import InputError, UnsupportedError
from ..ir.graph import ProofError
from ..ir.node import Program
from ..ir.passing import passed_as
from ..representations.moduli import is_pseudo_mersenne, special_form
from ..representations.plan import Layout, Plan
from .build import Build
from .recipes import Space
from .saved import Saved, Subject, sources
from .search import Search, Trial

# With more limbs than this, a modulus's kernels are not tried in the host's own layout.
_MOST_OWN_LIMBS = 32


def build_hosted(
    description: Description, backend: Backend, functions: Sequence[HostFunction], own: Saved | None
) -> Build:
    terms, compiler = functions[0].boundary, COMPILERS[backend]
    if terms.word != backend.word:
        cause = f"the host has {terms.word}-bit words, but the back end has {backend.word}"
        raise UnsupportedError(cause, key="host.word", hint="Name a target with such words.")
    starts = cache(lambda boundary: _starts(description, backend, boundary))
    kernels = []
    for function in functions:
        tuned = _tuned(description, backend, function, own)
        if tuned is None:
            trials = (
                x for start in starts(function.boundary) for x in _trials(*start, function.op)
            )
            tuned = min(trials, key=lambda trial: trial.cycles).program, Schedule()
        traced, schedule = tuned
        _check_layout(traced, function)
        program = passed_as(traced, function.parameters)
        kernel = compiler.kernel(program, compiler.compile(program, schedule))
        kernels.append(replace(kernel, host_symbol=function.symbol))
    element = next(x for x in traced.contract.arguments if x.type == "element")
    return Build(backend, terms.limbs, element, element, tuple(kernels), terms.scale)


def descriptions_under(description: Description, terms: Boundary) -> list[Description]:
    """What to plan: the host's own layout, and then the generator's layouts."""
    given = replace(description, boundary=terms)
    choices = [given] if given.limbs or terms.inputs else []
    if not given.limbs and (len(terms.limbs) <= _MOST_OWN_LIMBS or not terms.inputs):
        choices.insert(0, replace(given, limbs=terms.limbs, word=terms.word))
    # A reduction whose scale is not the host's costs a product for each argument.
    if (
        terms.inputs
        and not given.reduction
        and not (terms.scale == 1 and is_pseudo_mersenne(given))
    ):
        wanted: Reduction = "barrett" if terms.scale == 1 else "montgomery"
        has_own = terms.scale == 1 and special_form(given.modulus)
        choices.insert(0 if has_own else len(choices), replace(given, reduction=wanted))
    return choices


def _tuned(
    description: Description, backend: Backend, function: HostFunction, own: Saved | None
) -> tuple[Program, Schedule] | None:
    """The product that a plan gives, if one was tuned under this very contract and still fits."""
    given = descriptions_under(description, function.boundary)[-1]
    for source in sources(given, own):
        plans = next(iter(source.entries(backend.name, description.core)), None)
        if plans and function.op in plans.recipes and source.subject.host == Subject.of(given).host:
            recipe = plans.recipes[function.op]
            with suppress(InputError, ProofError):
                search = Search(given, backend)
                plan = Space(search).plan(recipe)
                return search.representation(plan).trace(plan, recipe.op), Schedule(recipe.moves)
    return None


def _starts(
    description: Description, backend: Backend, terms: Boundary
) -> list[tuple[Search, Plan]]:
    starts, errors = [], []
    for choice in descriptions_under(description, terms):
        try:
            search = Search(choice, backend)
            starts.append((search, search.plan()))
        except UnsupportedError as error:
            errors.append(error)
    if not starts:
        raise errors[0]
    return starts


def _trials(search: Search, plan: Plan, op: str) -> Iterator[Trial]:
    """A host's bounds, and ops other than products, may favour another wrap or carry order."""
    yield search.trial(plan, op)
    options = search.representation(plan).options(plan, op)
    for wrap, carry in product(options.get("wrap", ()), options.get("carry", ())):
        with suppress(UnsupportedError):
            yield search.trial(plan.varied(op, wrap=wrap, carry=carry), op)


def _check_layout(program: Program, function: HostFunction) -> None:
    """Only a modulus's kernels convert between layouts; the others must have the host's."""
    terms = function.boundary
    weights = tuple(1 << offset for offset in Layout(terms.limbs, terms.word).offsets)
    for argument in program.contract.arguments:
        is_input = argument.role == "in" and argument.type == "element"
        if is_input and (argument.weights, argument.words) != (weights, len(weights)):
            cause = f"its elements are {argument.words} words, not the host's limbs"
            raise UnsupportedError(cause, key="host.limbs", hint="Use full words.")
