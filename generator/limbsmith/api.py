"""What the commands do, as functions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from . import resources
from .codegen.backend import Backend
from .codegen.reserved import reserving
from .codegen.targets import BACKENDS, cpu_named
from .codegen.targets.procedures import print_procedures
from .description import Description
from .description.methods import METHODS
from .description.names import check_identifier
from .description.ops import PRODUCTS
from .description.request import Source, make_request
from .description.tables import blame
from .errors import InputError
from .explanation import Explanation
from .explanation.analysis import Analysis, analyse
from .explanation.rings import RingExplanation
from .explanation.towers import TowerExplanation
from .output import ownership
from .output.build_systems import build_files, notes_on, reserved_registers, systems_named
from .output.library import Library
from .output.render import render
from .output.selftest import selftest_files
from .output.symbols import make_library
from .planning.build import Build
from .planning.own_plans import own_plans, plan_arguments
from .planning.saved import Saved
from .planning.selection import Selection, select, serve_best
from .protocols import interface_for
from .protocols.curves.interface import unfused
from .protocols.curves.scalar_field import scalar_description, scalar_selection
from .protocols.interface import Interface
from .protocols.ops import check_code_size
from .verification.report import Progress, Report


@dataclass(frozen=True)
class Generated:
    """One field's files, in memory."""

    name: str  # with the prefix
    own_files: Mapping[str, str]  # without those of `emit`, which several fields may share
    notes: tuple[str, ...]  # on the back ends that were left out, and on plans that were ignored
    _library: Library = field(repr=False, compare=False)
    _systems: Sequence[str] = field(default=(), repr=False)

    @cached_property
    def files(self) -> Mapping[str, str]:
        """The text of each, by file name."""
        return {**self.own_files, **shared_build_files(self._systems, [self])}

    def write(self, out: str | Path) -> list[str]:
        """Write every file into a directory, or else raise `InputError` and change none.

        Returns a note for each earlier file that was edited, and so is kept under another name.
        """
        return ownership.write(Path(out), self.files)

    def stale(self, out: str | Path) -> list[str]:
        """The names of the files that `write` would create, change or remove."""
        return ownership.stale(Path(out), self.files)


@dataclass(frozen=True)
class Catalogue:
    """A one-line summary of everything that can be asked for by name."""

    descriptions: Mapping[str, str]
    rules: Mapping[str, str]
    backends: tuple[Backend, ...]
    kinds: Mapping[str, str]  # of each description: a key of `resources.FOLDERS`


def generate(
    source: Source,
    *,
    targets: str | Iterable[str] = (),
    backends: str | Iterable[str] = (),
    prefix: str = "",
    emit: str | Iterable[str] = (),
    selftest: bool = False,
    plan: str | Path | None = None,
    cpu: str | None = None,
    beside: Collection[str] = (),
    ops: str | Sequence[str] | None = None,
    coefficients: int | str | None = None,
    name: str | None = None,
    limbs: int | str | Sequence[int] | None = None,
    word: int | None = None,
    mul: str | None = None,
    sqr: str | None = None,
) -> Generated:
    """Generate a field from a file, a bundled name or a mapping shaped like the TOML.

    The keywords are the options of `limbsmith generate`. `beside` names the other fields that it
    will be linked with, whose symbols it leaves to them. Bad input raises `InputError`.
    """
    selection, systems = select(targets, backends), systems_named(emit)
    request = make_request(
        source,
        coefficients=coefficients,
        ops=ops,
        name=name,
        limbs=limbs,
        word=word,
        mul=mul,
        sqr=sqr,
    )
    description = request.description
    kept, for_go = reserved_registers(systems), "go" in systems
    with blame(source=description.source), reserving(kept):
        full_name = check_identifier(prefix + description.name, "--prefix")
        core = "" if cpu is None else cpu_named(cpu).core.name
        description = replace(description, name=full_name, core=core)
        arguments = selection.arguments() + ["--prefix", prefix] * bool(prefix)
        arguments += ["--emit", "go"] * for_go
        command = request.command(arguments + plan_arguments(plan) + ["--cpu", core] * bool(core))
        own, ignored = own_plans(description, source, plan)
        library, notes = library_of(description, selection, own, prefix, command, for_go=for_go)
        library, absent = _with_scalars(library, selection, beside)
    files = render(library) | (selftest_files(library) if selftest else {})
    notes += (*absent, *ignored, *notes_on(systems, library))
    return Generated(full_name, ownership.with_checksums(files), (*notes,), library, systems)


def library_of(
    description: Description,
    selection: Selection,
    own: Saved | None,
    prefix: str,
    command: str,
    within: str = "",
    *,
    for_go: bool = False,
) -> tuple[Library, list[str]]:
    """Plans, compiles and prints every function. Also returns notes."""
    interface = interface_for(description, prefix, own)
    selection = interface.selection(selection)
    builds, notes = interface.builds(selection, own)

    def written_over(builds: Sequence[Build], interface: Interface) -> Library:
        written = interface.procedures(builds)
        printed = print_procedures(chain(*written.values()), f"limbsmith_{description.name}_")
        return make_library(interface, command, builds, written, printed, within)

    library = written_over(builds, interface)
    portable = [each.build for each in library.portable()]
    if for_go and description.curve and (apart := [*map(unfused, portable)]) != portable:
        anew = interface_for(description, prefix, own)
        library = replace(library, unfused=written_over(apart, anew))
    return library, [*notes, *interface.ops.notes]


def _with_scalars(
    library: Library, named: Selection, beside: Collection[str]
) -> tuple[Library, list[str]]:
    """Adds a curve's field modulo its order. Unless `ops` asks for it, a note may replace it."""
    if not library.curve or not library.curve.chosen.scalars:
        return library, []
    description = scalar_description(library.description, library.curve)
    selection = scalar_selection(named, [each.build.backend for each in library.implementations])
    try:
        if description.name in beside:
            cause = f"another description is called {description.name}"
            raise InputError(cause, key="ops", hint="Rename it, or leave `scalar` out.")
        scalars, _ = library_of(description, selection, None, "", library.command, library.name)
    except InputError as error:
        if library.curve.chosen.is_named:
            raise
        return library, [f"left out the field modulo the order: {error.cause}"]
    return replace(library, scalars=scalars), []


def shared_build_files(systems: Sequence[str], fields: Sequence[Generated]) -> dict[str, str]:
    """What `emit` adds, for several fields in one directory."""
    files = build_files(systems, [(each._library, each.own_files) for each in fields])
    return ownership.with_checksums(files)


def explain(
    source: Source,
    *,
    target: str | None = None,
    backend: str | None = None,
    plan: str | Path | None = None,
    coefficients: int | str | None = None,
    name: str | None = None,
    limbs: int | str | Sequence[int] | None = None,
    word: int | None = None,
    mul: str | None = None,
    sqr: str | None = None,
) -> Explanation | RingExplanation:
    """Explain the products of the best back end that serves a description."""
    selection = select(target or "", backend or "")
    request = make_request(
        source, coefficients=coefficients, name=name, limbs=limbs, word=word, mul=mul, sqr=sqr
    )
    description = request.description
    with blame(source=description.source):
        own, _ = own_plans(description, source, plan)
        if description.ring:
            return serve_best(
                description, selection, lambda x: RingExplanation.of(description, x, own)
            )
        analyses = serve_best(description, selection, lambda x: _analyse(description, x, own))
    if description.tower:
        return TowerExplanation(description, analyses, description.tower)
    return Explanation(description, analyses)


def verify(
    *directories: str | Path,
    targets: str | Iterable[str] = (),
    jobs: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Report:
    """Prove the assembly kernels of every manifest in these directories, as they now stand.

    `timeout` limits the CPU seconds of each proof.
    `progress` is told how many kernels are done, and of how many. Bad input raises `InputError`.
    """
    # Imported here, so that the other commands start without the ELF reader.
    from .verification.runner import verify_directories

    chosen = select(targets, ()).targets
    paths = [*map(Path, directories or ["."])]
    return verify_directories(paths, chosen, jobs, _checked_timeout(timeout), progress)


def verify_object(
    path: str | Path,
    manifest: str | Path,
    *,
    jobs: int | None = None,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Report:
    """Prove those kernels of a manifest that an ELF object defines, whoever wrote it."""
    from .verification.runner import verify_file

    return verify_file(Path(path), Path(manifest), jobs, _checked_timeout(timeout), progress)


def _checked_timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0.001 <= seconds <= 1e6:
        cause = f"{seconds:g} is not between 0.001 and a million seconds"
        raise InputError(cause, key="--timeout", hint="Leave it out for no limit.")
    return seconds


def catalogue() -> Catalogue:
    """The bundled descriptions, the rules and the back ends."""

    def summaries(folder: str) -> dict[str, str]:
        return {name: resources.summary(path) for name, path in resources.bundled(folder).items()}

    methods = {name + "N" * method.numbered: method.summary for name, method in METHODS.items()}
    folders = resources.FOLDERS
    return Catalogue(
        {name: text for folder in folders.values() for name, text in summaries(folder).items()},
        methods | summaries("rules"),
        BACKENDS,
        {name: kind for kind, folder in folders.items() for name in resources.bundled(folder)},
    )


def _analyse(description: Description, backend: Backend, own: Saved | None) -> tuple[Analysis, ...]:

    check_code_size(description, PRODUCTS)
    return tuple(analyse(description, backend, op, own) for op in PRODUCTS)
