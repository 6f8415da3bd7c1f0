"""`tune` as a function: which back ends, measured where, and saved under what name."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from ..codegen.backend import Backend
from ..codegen.targets import FALLBACK, cpu_named
from ..codegen.targets.target import Cpu
from ..description import Description
from ..description.names import unknown
from ..description.ops import CURVE_OPS, PRODUCTS
from ..description.request import Source, make_request
from ..description.tables import blame
from ..errors import InputError
from ..planning.own_plans import plan_beside
from ..planning.saved import SUFFIX
from ..planning.selection import Selection, kind_of, select, serves
from ..protocols.hosts import tuning as hosts
from ..protocols.ops import check_code_size
from ..verification.check.findings import Unproved
from ..verification.check.toolchain import tool
from .clock import interruptible
from .machine import Machine, connect
from .report import Progress, Tuning
from .session import Session, Settings

_GOALS = ("latency", "throughput")
_PRODUCTS = 0.3  # their share of a curve's budget
_LONGEST = 7 * 24 * 3600


def tune(
    source: Source,
    *,
    targets: str | Iterable[str] = (),
    backends: str | Iterable[str] = (),
    cpu: str | None = None,
    host: str | None = None,
    launcher: str | None = None,
    goal: str = "latency",
    budget: float = 60,
    out: str | Path | None = None,
    seed: int = 0,
    fresh: bool = False,
    progress: Callable[[Progress], None] | None = None,
    coefficients: int | str | None = None,
    name: str | None = None,
    limbs: int | str | Sequence[int] | None = None,
    word: int | None = None,
    mul: str | None = None,
    sqr: str | None = None,
) -> Tuning:
    """Search for a field's fastest kernels, and save the plans that `generate` then follows.

    The keywords are the options of `limbsmith tune`. Bad input raises `InputError`.
    """
    if goal not in _GOALS:
        raise unknown("goal", goal, _GOALS, "--goal")
    if not 0 < budget <= _LONGEST:
        cause = f"{budget:g} is not between 0 and {_LONGEST} seconds"
        raise InputError(cause, key="--budget", hint="Try 60.")
    if cpu is not None and (host is not None or launcher is not None):
        cause = "a model runs nothing, so it takes no --host or --launcher"
        raise InputError(cause, key="--cpu", hint="Leave --cpu out, to measure.")
    if host is not None and (not host or host.startswith("-") or not host.isprintable()):
        raise InputError(f"{host!r} names no machine", key="--host", hint="Give USER@NAME.")
    selection, model = select(targets, backends), None if cpu is None else cpu_named(cpu)
    request = make_request(
        source, coefficients=coefficients, name=name, limbs=limbs, word=word, mul=mul, sqr=sqr
    )
    description = request.description
    with blame(source=description.source), interruptible(budget) as clock, ExitStack() as stack:
        if description.tower and description.host:
            cause = "a host's functions over [extensions] have nothing to tune"
            raise InputError(
                cause, key="host", hint="`make bench-towers` ranks each level's rules."
            )
        profile = None if description.ring else description.host
        if description.ring or description.tower:
            description = replace(description, host=None, tower=None, ops=None)
        elif profile:
            description = hosts.tunable(description, profile)
        check_code_size(description, () if description.ring else PRODUCTS)
        machine = None
        if not model and (host or shutil.which("sh")):
            machine = Machine(stack.enter_context(closing(connect(host))), launcher)
        wanted = _wanted(description, selection, machine, model)
        if profile:
            wanted = hosts.tunable_backends(request.description, profile, wanted, selection)
        if host and machine and not all(map(machine.runs, wanted)):
            wanted = _measurable(wanted, selection, machine, host)
        _check_tools(wanted)
        path = plan_beside(source) or Path(description.name + SUFFIX)
        core = model.core if model else None
        settings = Settings(machine, core, goal, seed, fresh, progress or (lambda _: None))
        session = Session(description, path if out is None else Path(out, path.name), settings)
        if description.ring:
            return session.run_ring(wanted, clock)
        curve = _curve_in(request.description)
        if not (curve and machine and any(map(machine.runs, wanted))):
            return session.run(wanted, bool(selection.backends), clock)
        # Lanes are judged by whole operations alone. Those come last, on the tuned products.
        tuning = Tuning(session.path, (), (), False)
        if singles := [x for x in wanted if x.lanes == 1 or not machine.runs(x)]:
            tuning = session.run(singles, bool(selection.backends), clock.part(_PRODUCTS * budget))
        named = Selection((machine.target,), tuple(filter(machine.runs, selection.backends)))
        loops = () if clock.interrupted else session.run_loops(curve, named, clock)
        return replace(tuning, loops=tuple(loops), interrupted=clock.interrupted)


def _curve_in(description: Description) -> Description | None:
    """A host's too, if one of its functions multiplies a point."""
    host = description.host
    ops = (
        tuple({x.op: None for x in host.functions if x.op in CURVE_OPS})
        if host
        else description.ops
    )
    return replace(description, host=None, ops=ops) if description.curve and ops != () else None


def _wanted(
    description: Description, selection: Selection, machine: Machine | None, model: Cpu | None
) -> list[Backend]:
    """Unless some are named, those that the machine or the model can run."""
    runner, named = model or machine, selection.named_targets()
    own = model.targets[:1] if model else [machine.target] if machine else []
    offered = [x for target in named or own for x in selection.candidates(target)]
    offered = [x for x in offered if serves(x, description) or x in selection.backends]
    for backend in selection.backends:
        if not serves(backend, description):
            cause = f"{backend.name} does not serve {kind_of(description)}"
            raise InputError(cause, key="--backend", hint="`limbsmith list` shows the others.")
        if model and not model.runs(backend):
            cause = f"{model.core.name} cannot run {backend.name}"
            raise InputError(cause, key="--cpu", hint="Name another CPU, or none.")
    if runner and (model or not named):
        offered = [*filter(runner.runs, offered)]
    for target in named or [""]:
        if not any(target in ("", backend.target) for backend in offered):
            where = model.core.name if model else "this machine"
            cause = f"no back end {f'of {target} ' if target else ''}serves it on {where}"
            raise InputError(cause, key="--target", hint="Name another --target or --cpu.")
    return offered


def _measurable(
    wanted: Sequence[Backend], selection: Selection, machine: Machine, remote: str
) -> list[Backend]:
    """Whoever names a remote wants its figures, and not a model's."""
    for backend in wanted:
        is_named = backend in selection.backends or backend.target != machine.target
        if is_named and not machine.runs(backend):
            cause = f"{remote} builds for {machine.target}, and cannot run {backend.name}"
            raise InputError(cause, key="--host", hint="Leave --target and --backend out.")
    return [*filter(machine.runs, wanted)]


def _check_tools(backends: Sequence[Backend]) -> None:
    try:
        for target in {backend.target for backend in backends} - {FALLBACK}:
            tool("objdump", target)
    except Unproved as error:
        raise InputError("the winner could not be verified", hint=error.cause) from None
