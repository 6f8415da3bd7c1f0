"""The pipeline for a host's functions, each of which has a contract and a plan of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from . import build
from .dag.node import Program
from .dag.passing import passed_as
from .description.model import Boundary, Description, Host, HostFunction, Reduction
from .description.names import unknown
from .errors import InputError, UnsupportedError
from .fields.multiword import MultiwordPlan
from .output.platforms import PLATFORMS
from .plan import Layout, Plan
from .planning import candidates
from .planning.multiword import is_pseudo_mersenne
from .planning.search import Search, Trial
from .results import Backend, Build
from .selection import FALLBACK, Selection, serve_all, target_named


def wanted_functions(description: Description, host: Host) -> list[HostFunction]:
    features = sorted({feature for each in PLATFORMS.values() for feature in each.probes})
    functions = []
    for function in host.functions:
        key = f"host.functions.{function.symbol}"
        for feature in function.features:
            if feature not in features:
                raise unknown("feature", feature, features, f"{key}.features")
        if function.op not in build.offered_ops(description):
            cause = f"there is no {function.op} for {description.kind} fields"
            raise InputError(cause, key=f"{key}.op", hint="Choose another op.")
        targets = tuple(target_named(name, f"{key}.targets") for name in function.targets)
        if description.ops is None or function.op in description.ops:
            functions.append(replace(function, targets=targets))
    if not functions:
        raise InputError("names none of the host's functions", key="ops", hint="Leave it out.")
    return functions


def build_functions(
    description: Description, host: Host, functions: Sequence[HostFunction], selection: Selection
) -> tuple[list[Build], list[str]]:
    """Without dispatch, a function gets each target's best back end that its features allow."""
    served: set[tuple[str, str]] = set()

    def is_wanted(function: HostFunction, backend: Backend) -> bool:
        if backend.unit:  # it loads whole vectors, in a layout of its own
            return False
        if backend.target != FALLBACK and backend.target not in (function.targets or PLATFORMS):
            return False
        allowed = set(backend.features) <= set(function.features)
        return host.dispatch or (allowed and (backend.target, function.symbol) not in served)

    def work(backend: Backend) -> Build | None:
        wanted = [function for function in functions if is_wanted(function, backend)]
        if not wanted and backend in selection.backends:
            cause = "this back end has vector limbs, or no function's `features` allow it"
            raise UnsupportedError(cause, key="host", hint="List its features, or set dispatch.")
        result = _build(description, backend, wanted) if wanted else None
        served.update((backend.target, function.symbol) for function in wanted)
        return result

    builds, notes = serve_all(description, selection, work)
    return [each for each in builds if each], notes


def _build(description: Description, backend: Backend, functions: Sequence[HostFunction]) -> Build:
    terms = functions[0].boundary
    if terms.word != backend.word:
        cause = f"the host has {terms.word}-bit words, but {backend.summary} has {backend.word}"
        raise UnsupportedError(cause, key="host.word", hint="Name a target with such words.")
    starts: dict[Boundary, list[tuple[Search, Plan]]] = {}
    kernels = []
    for function in functions:
        if function.boundary not in starts:
            starts[function.boundary] = _starts(description, backend, function.boundary)
        trials = [(s, t) for s, plan in starts[function.boundary] for t in _race(s, plan, function)]
        search, best = min(trials, key=lambda pair: pair[1].cost)
        _check_layout(best.program, function)
        program = passed_as(best.program, function.parameters)
        kernel = search.compiler.kernel(program, search.compiler.compile(program))
        kernels.append(replace(kernel, host_symbol=function.symbol))
    element = next(x for x in best.program.contract.arguments if x.type == "element")
    return Build(backend, terms.limbs, element, element, tuple(kernels), terms.scale)


def _starts(
    description: Description, backend: Backend, terms: Boundary
) -> list[tuple[Search, Plan]]:
    """The best plan in the host's own layout, and the best of the generator's layouts."""
    given = replace(description, boundary=terms)
    choices = [given] if given.limbs else [replace(given, limbs=terms.limbs, word=terms.word)]
    if not given.limbs and terms.inputs:
        choices.append(given)
    # A reduction whose scale is not the host's costs a product for each argument.
    wanted: Reduction = "barrett" if terms.scale == 1 else "montgomery"
    if (
        terms.inputs
        and not given.reduction
        and not (terms.scale == 1 and is_pseudo_mersenne(given))
    ):
        choices.append(replace(given, reduction=wanted))
    starts, errors = [], []
    for choice in choices:
        try:
            starts.append(build.planned(choice, backend))
        except UnsupportedError as error:
            errors.append(error)
    if not starts:
        raise errors[0]
    return starts


def _race(search: Search, plan: Plan, function: HostFunction) -> Iterator[Trial]:
    """A host's bounds, and ops other than products, may favour another wrap or carry order."""
    op = function.op
    method = plan.method(op)
    yield search.trial(plan, op)
    if function.boundary.inputs and not isinstance(plan, MultiwordPlan):
        for wrap in candidates.wraps(plan.layout):
            for carry in ("serial", *candidates.carry_orders(plan.layout)):
                try:
                    variant = replace(method, wrap=wrap, carry=carry)
                    yield search.trial(plan.with_method(op, variant), op)
                except UnsupportedError:
                    continue


def _check_layout(program: Program, function: HostFunction) -> None:
    """Only a modulus's kernels convert between layouts; the others must have the host's."""
    terms = function.boundary
    weights = tuple(1 << offset for offset in Layout(terms.limbs, terms.word).offsets)
    for argument in program.contract.arguments:
        is_input = argument.role == "in" and argument.type == "element"
        if is_input and (argument.weights, argument.words) != (weights, len(weights)):
            cause = f"its elements are {argument.words} words, not the host's limbs"
            raise UnsupportedError(cause, key="host.limbs", hint="Use full words.")
