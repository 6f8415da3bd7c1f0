"""Everything that one `generate` writes, with each function's symbol and file decided."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..codegen.backend import Backend, Kernel, Subroutine
from ..codegen.targets import ASSEMBLY_TARGETS
from ..description import Description
from ..description.model import HostFunction
from ..ir.contract import Contract
from ..ir.procedures.statements import Procedure
from ..planning.build import Build
from ..protocols.curves.plan import CurvePlan
from ..protocols.interface import Rank


@dataclass(frozen=True)
class Function:
    symbol: str
    contract: Contract
    file: str
    kernel: Kernel  # as it is printed
    procedure: Procedure | None = None

    @property
    def language(self) -> str:
        return "c" if self.file.endswith(".c") else "asm"


@dataclass(frozen=True)
class Implementation:
    """One back end's functions, by op, or for a host by its symbols."""

    build: Build
    file: str  # of the kernels
    functions: Mapping[str, Function]
    helpers: Sequence[Function] = ()  # the kernels that a host's or a ring's procedures call
    array_calls: Mapping[str, Function] = field(default_factory=dict)
    operations: Mapping[str, Function] = field(default_factory=dict)  # of a curve, a tower or XTR

    @property
    def kernels(self) -> list[Function]:
        return [x for x in (*self.functions.values(), *self.helpers) if not x.procedure]

    @property
    def routines(self) -> list[Subroutine]:
        """All that its kernels call, each after its own callees."""
        return [*{x.symbol: x for each in self.kernels for x in each.kernel.routines}.values()]

    @property
    def needs_fixed_time_mul(self) -> bool:
        """A loop in lanes also calls the kernels of another back end."""
        functions = (*self.functions.values(), *self.operations.values())
        varies = any(function.kernel.needs_fixed_time_mul for function in functions)
        return varies or self.build.needs_fixed_time_mul


@dataclass(frozen=True)
class Library:
    name: str
    description: Description
    command: str
    api: Mapping[str, str]  # the dispatching symbol of each op
    implementations: tuple[Implementation, ...]  # best first within each target
    procedures: tuple[Function, ...] = ()  # public and local, each after those that it calls
    curve: CurvePlan | None = None
    # The back ends in the order that they are tried: by a curve's or XTR's op, or a host's symbol.
    rankings: Mapping[str, Sequence[Rank]] = field(default_factory=dict)
    prefix: str = ""  # of a host's symbols
    scalars: Library | None = None  # a curve's field modulo its order, which ends each of its files
    inverses: tuple[str, ...] = ()  # in a tower, the procedures that invert in the prime field
    within: str = ""  # for that field, the curve's name
    # For Go, which compiles long kernels badly: the portable code with no point formula fused.
    unfused: Library | None = None

    @property
    def stem(self) -> str:
        """Of its files' names."""
        return self.within or self.name

    @property
    def with_scalars(self) -> list[Library]:
        return [self, self.scalars] if self.scalars else [self]

    @property
    def bytes(self) -> int:
        return -(-self.description.bits // 8)

    @property
    def constant_time(self) -> bool:
        functions = (x for each in self.implementations for x in each.functions.values())
        return all(function.contract.constant_time for function in functions)

    def ranked(self, key: str) -> list[Implementation]:
        by_backend = {each.build.backend: each for each in self.implementations}
        ranked = ((by_backend[backend], cores) for backend, cores in self.rankings[key])
        return [replace(x, build=replace(x.build, slower_on=cores)) for x, cores in ranked]

    def operation(self, op: str) -> Function:
        """A curve's or XTR's, on some back end."""
        return self.ranked(op)[-1].operations[op]

    def host_functions(self) -> dict[str, Function]:
        """By the host's symbols, as the last portable back end has them."""
        return {x: y for each in self.portable() for x, y in each.functions.items()}

    def asked_for(self, symbol: str) -> HostFunction:
        """The description's entry for one of the host's symbols."""
        assert self.description.host
        fitting = (x for x in self.description.host.functions if symbol == self.prefix + x.symbol)
        return next(fitting)

    def procedures_in(self, file: str) -> list[Function]:
        return [function for function in self.procedures if function.file == file]

    def by_platform(self) -> dict[str, list[Implementation]]:
        """The assembly back ends of each target that has any."""
        return by_target(self.implementations)

    def single_element(self) -> list[Implementation]:
        return [each for each in self.implementations if each.build.backend.lanes == 1]

    def portable(self) -> list[Implementation]:
        return [
            each
            for each in self.implementations
            if each.build.backend.target not in ASSEMBLY_TARGETS
        ]

    def targets_defining(self, symbol: str) -> list[str]:
        return [*by_target(self.ranked(symbol))]


def by_target(implementations: Sequence[Implementation]) -> dict[str, list[Implementation]]:
    groups = {
        t: [x for x in implementations if x.build.backend.target == t] for t in ASSEMBLY_TARGETS
    }
    return {target: group for target, group in groups.items() if group}


def kernels_file(name: str, backend: Backend) -> str:
    in_assembly = backend.target in ASSEMBLY_TARGETS
    return f"{name}_{backend.target}.S" if in_assembly else f"{name}_{backend.name}.c"
