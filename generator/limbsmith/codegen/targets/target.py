"""What the generator knows of an instruction set."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..backend import Backend, Syntax
from ..compiler import Compiler
from ..cyclic.unit import Offer
from ..procedures.control import Control
from ..timing import Core

# The condition that a file is ELF, Mach-O or COFF.
ANY_FORMAT = "(defined(__ELF__) || defined(__APPLE__) || defined(_WIN64) || defined(__CYGWIN__))"

# Rules for a multiword product, each with the words from which it is used.
Thresholds = tuple[tuple[int, str], ...]


@dataclass(frozen=True)
class Crossovers:
    """Where long products leave the schoolbook. `make crossovers` measures them."""

    mul: Thresholds
    sqr: Thresholds


@dataclass(frozen=True)
class Cpu:
    """A CPU that has a model, by the names that `tune --cpu` takes."""

    core: Core
    targets: tuple[str, ...]
    features: tuple[str, ...]
    aliases: tuple[str, ...] = ()  # as compilers spell it, and cores with the same pipelines
    reported: str = ""  # a pattern for how `tune` describes a machine that has it, if not by name

    def runs(self, backend: Backend) -> bool:
        return backend.target in self.targets and set(backend.features) <= set(self.features)


@dataclass(frozen=True)
class VaryingMultiplies:
    """What multiplies of varying time ask for. docs/constant-time.md has the sources."""

    warning: str  # for the contract of a function that has them
    mode_is_enough: bool  # whether the target's mode of fixed timing steadies them on every core
    mode_does_more: bool  # whether that mode matters to code without them too
    are_scalar: bool = False  # whether they are the 64-bit ones, which vector back ends avoid


@dataclass(frozen=True)
class Target:
    name: str
    compilers: tuple[Compiler, ...]  # one for each back end, best first
    syntaxes: tuple[Syntax, ...]  # of the tools that read its files
    crossovers: Crossovers
    # The instructions that a hot loop may have. Past the cache of decoded ones, calls are faster.
    loop_instructions: int
    vector_loop_instructions: int = 0  # the same, if vector code has longer encodings
    backend_crossovers: Mapping[str, Crossovers] = field(default_factory=dict)
    word: int = 0  # the bits of a general register; in C, each back end has its own
    control: Callable[[Backend], Control] | None = None  # the instructions of procedures
    rings: tuple[Offer, ...] = ()  # best first for each kind of coefficient
    aliases: tuple[str, ...] = ()
    triplet: str = ""  # starts the names of its GNU tools
    emulator: str = ""
    conditions: tuple[str, ...] = ()  # for the preprocessor; all hold where the kernels' ABI does
    # By feature, the arguments of the target's function in templates/c/probes.
    probes: Mapping[str, tuple[int | str, ...]] = field(default_factory=dict)
    hwcaps: Mapping[str, int] = field(default_factory=dict)  # on Arm, all that assembly asks for
    given_features: tuple[str, ...] = ()  # that its systems' own code takes for granted
    vector_macro: str = ""  # undefined in a build that must leave the vector registers alone
    varying_multiplies: VaryingMultiplies | None = None
    cpus: tuple[Cpu, ...] = ()
    # The cores that rank back ends unlike the rest, so that dispatch asks for them by their probes.
    outliers: tuple[Core, ...] = ()

    def crossovers_of(self, backend: Backend) -> Crossovers:
        return self.backend_crossovers.get(backend.name, self.crossovers)

    def baseline(self, word: int = 0) -> Backend:
        """The back end that needs nothing of the CPU. In C, the one for this word."""
        backends = (compiler.backend for compiler in self.compilers)
        return next(
            x
            for x in backends
            if (x.is_scalar and not x.features) or (not self.word and x.word == word)
        )
