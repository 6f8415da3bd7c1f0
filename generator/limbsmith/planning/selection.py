"""Which back ends serve a request, and what to say of those that cannot."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ..codegen.backend import Backend
from ..codegen.targets import BACKENDS, FALLBACK, TARGETS, target_named
from ..description import Description
from ..description.names import unknown
from ..description.tables import split_names
from ..errors import InputError, LayoutOverflowError, NotNeededError, UnsupportedError

T = TypeVar("T")


class LeftOut(str):
    """The note on a back end that cannot serve."""

    backend: str
    cause: str

    def __new__(cls, backend: str, cause: str) -> LeftOut:
        note = super().__new__(cls, f"left out {backend}: {cause}")
        note.backend, note.cause = backend, cause
        return note

    def __reduce__(self) -> tuple[type[LeftOut], tuple[str, str]]:
        return LeftOut, (self.backend, self.cause)


@dataclass(frozen=True)
class Selection:
    """The targets and back ends that the user named, in the order of `BACKENDS`."""

    targets: tuple[str, ...]
    backends: tuple[Backend, ...]
    with_optional: bool = False

    def candidates(self, target: str) -> list[Backend]:
        """A target's named back ends, or all of them if none is named."""
        named = [backend for backend in self.backends if backend.target == target]
        usual = (backend for backend in BACKENDS if self.with_optional or not backend.is_optional)
        return named or [backend for backend in usual if backend.target == target]

    def named_targets(self) -> list[str]:
        named = {*self.targets, *(backend.target for backend in self.backends)}
        return [target for target in TARGETS if target in named]

    def arguments(self) -> list[str]:
        lists = {"--target": self.targets, "--backend": [backend.name for backend in self.backends]}
        return [word for flag, names in lists.items() if names for word in (flag, ",".join(names))]


def select(targets: str | Iterable[str], backends: str | Iterable[str]) -> Selection:
    target_names = [target_named(name, "--target") for name in _names(targets)]
    backend_names = _names(backends)
    known = [backend.name for backend in BACKENDS]
    for name in backend_names:
        if name not in known:
            raise unknown("back end", name, known, "--backend")
    named = tuple(backend for backend in BACKENDS if backend.name in backend_names)
    for backend in named:
        if target_names and backend.target not in (*target_names, FALLBACK):
            cause = f"{backend.name} belongs to {backend.target}, which --target leaves out"
            raise InputError(cause, key="--backend", hint=f"Add {backend.target} to --target.")
    return Selection(tuple(target for target in TARGETS if target in target_names), named)


def serve_all(
    description: Description, selection: Selection, work: Callable[[Backend], None]
) -> list[str]:
    """Run `work` on each back end that is wanted and able. Returns a note on each unable."""
    required = {*selection.named_targets(), FALLBACK}
    notes: list[str] = []
    for target in TARGETS:
        if target not in required and selection.named_targets():
            continue
        is_served = False
        refusals: dict[Backend, UnsupportedError] = {}
        for backend in _of_kind(description, selection, selection.candidates(target)):
            try:
                work(backend)
                is_served = True
            except UnsupportedError as error:
                if backend in selection.backends:
                    raise _refusal(description, {backend: error}) from None
                refusals[backend] = error
        if not is_served and target in required:
            raise _refusal(description, refusals, target)
        notes += [
            LeftOut(each.name, error.cause)
            for each, error in refusals.items()
            if not isinstance(error, NotNeededError)
        ]
    return notes


def serve_best(description: Description, selection: Selection, work: Callable[[Backend], T]) -> T:
    """Run `work` on the first back end that is wanted and able."""
    targets = selection.named_targets() or sorted(TARGETS, key=lambda target: target == FALLBACK)
    wanted = selection.backends or [b for target in targets for b in selection.candidates(target)]
    # A scalar back end shows a decomposition on limbs, as the papers do, rather than on tiles.
    wanted = sorted(wanted, key=lambda backend: bool(backend.unit and not description.ring))
    refusals: dict[Backend, UnsupportedError] = {}
    for backend in _of_kind(description, selection, wanted):
        try:
            return work(backend)
        except UnsupportedError as error:
            refusals[backend] = error
    raise _refusal(description, refusals, ", ".join(targets))


def _names(lists: str | Iterable[str]) -> list[str]:
    text = lists if isinstance(lists, str) else ",".join(lists)
    return split_names(text.lower().replace("-", "_"))


def _of_kind(
    description: Description, selection: Selection, backends: Sequence[Backend]
) -> list[Backend]:
    for backend in selection.backends:
        if not serves(backend, description):
            able = ", ".join(other.name for other in BACKENDS if serves(other, description))
            cause = f"{backend.name} does not serve {kind_of(description)}"
            raise InputError(cause, key="--backend", hint=f"Choose from: {able}.")
    return [backend for backend in backends if serves(backend, description)]


def serves(backend: Backend, description: Description) -> bool:
    if ring := description.ring:
        offers = TARGETS[backend.target].rings
        return any((x.backend, x.path.cell) == (backend.name, ring.cell) for x in offers)
    return description.kind in backend.kinds


def kind_of(description: Description) -> str:
    ring = description.ring
    return f"rings modulo {1 << ring.bits}" if ring else f"{description.kind} fields"


def _refusal(
    description: Description, refusals: dict[Backend, UnsupportedError], target: str = ""
) -> UnsupportedError:
    """The most useful refusal: an overflow, or else one that is not about the word's size."""
    if not refusals:
        cause = f"no back end of {target} serves {kind_of(description)}"
        return UnsupportedError(cause, key="--target", hint="Name another target, or none.")

    def usefulness(backend: Backend) -> tuple[bool, bool]:
        return isinstance(refusals[backend], LayoutOverflowError), backend.word == description.word

    backend = max(refusals, key=usefulness)
    error = refusals[backend]
    error.cause += f" (target {backend.target}, back end {backend.name})"
    return error
