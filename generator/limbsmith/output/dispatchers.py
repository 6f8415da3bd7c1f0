"""A host's symbols in assembly, each of which jumps to the first back end that the CPU can run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..codegen.backend import Backend
from ..codegen.targets import TARGETS
from .guards import must_ask
from .library import Implementation, Library

# A core with either multiplies in a fixed time. To tell the others apart takes C.
_NEWER_CORES = "flagm", "dit"
_LAST_BASE_FAMILY = 15


class Question(NamedTuple):
    backend: Backend
    unwanted: tuple[str, ...]

    def __str__(self) -> str:
        return " but not on ".join((self.backend.name, *self.unwanted))


@dataclass(frozen=True)
class Choice:
    symbol: str
    backend: Backend
    wanted: tuple[str, ...]
    unwanted: tuple[str, ...] = ()

    @property
    def question(self) -> Question:
        return Question(self.backend, self.unwanted)


@dataclass(frozen=True)
class Dispatcher:
    symbol: str
    choices: tuple[Choice, ...]  # the last is taken on any CPU


def of(library: Library, target: str) -> list[Dispatcher]:
    """Those whose choice is as safe as that of the C, which defines the rest."""
    found = []
    for symbol in library.api if library.description.host else ():
        ranked = [x for x in library.ranked(symbol) if x.build.backend.target == target]
        if choices := _settled([*_choices(library, symbol, ranked)]):
            found.append(Dispatcher(symbol, choices))
    return found


def left_to_c(library: Library, target: str) -> list[str]:
    chosen = {each.symbol for each in of(library, target)}
    return [symbol for symbol in library.api if symbol not in chosen]


def _choices(library: Library, symbol: str, ranked: Sequence[Implementation]) -> Iterator[Choice]:
    steady = []
    for each in ranked:
        function, backend = each.functions[symbol], each.build.backend
        is_whole = bool(function.procedure and function.procedure.is_guarded)
        unwanted = backend.unless + each.build.slower_on
        if not must_ask(each, in_mode=is_whole):
            steady.append(Choice(function.symbol, backend, backend.features))
            yield Choice(function.symbol, backend, backend.features, unwanted)
            continue
        for sign in (x for x in _NEWER_CORES if x in TARGETS[backend.target].hwcaps):
            yield Choice(function.symbol, backend, (*backend.features, sign), unwanted)
    yield from steady


def _settled(choices: Sequence[Choice]) -> tuple[Choice, ...]:
    for at, choice in enumerate(choices):
        given = TARGETS[choice.backend.target].given_features
        if not choice.unwanted and set(choice.wanted) <= set(given):
            return tuple(choices[: at + 1])
    return ()


def condition(library: Library, target: str) -> str:
    """For the preprocessor. Unless it holds, the C chooses."""
    macro = TARGETS[target].vector_macro
    has_vectors = any(not x.backend.is_scalar for each in of(library, target) for x in each.choices)
    return "!defined(LIMBSMITH_CPU_HAS)" + f" && defined({macro})" * bool(macro and has_vectors)


def feature_bits(library: Library, target: str) -> Mapping[str, int]:
    """On Arm, where each feature is in the word that the assembly reads."""
    host = library.description.host
    return dict(host.feature_word.bits) if host and host.feature_word else TARGETS[target].hwcaps


def questions(library: Library, target: str) -> list[Question]:
    """On x86-64, bit i of the saved answer is set if the CPU does not suit the i-th."""
    choices = (x for each in of(library, target) for x in each.choices[:-1])
    return [*dict.fromkeys(choice.question for choice in choices)]


def extended_families(question: Question) -> list[int]:
    """From each of these on, CPUID's extended family marks a core that is unwanted."""
    probes = TARGETS[question.backend.target].probes
    return [int(probes[core][2]) - _LAST_BASE_FAMILY for core in question.unwanted]


def cpuid_masks(backend: Backend) -> dict[str, int]:
    """The bits that it needs of each word: leaf 1's ecx, leaf 7's ebx and ecx, and XCR0."""
    masks = dict.fromkeys(("1c", "7b", "7c", "state"), 0)
    for feature in backend.features:
        leaf, register, bit, state = TARGETS[backend.target].probes[feature]
        masks[f"{leaf}{'abcd'[int(register)]}"] |= 1 << int(bit)
        masks["state"] |= int(str(state), 0)
    return masks


def outside(library: Library, target: str) -> list[str]:
    """What the questions to the CPU may call or read, beyond the file."""
    host = library.description.host
    if not TARGETS[target].hwcaps:
        return []
    own = [f"{library.name}_limbsmith_has_dit"] * ("dit" in TARGETS[target].hwcaps)
    if host and host.feature_word:
        return [*own, host.feature_word.symbol]
    return own + ["getauxval", "IsProcessorFeaturePresent"] * bool(host)
