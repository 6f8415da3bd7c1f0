"""What a back end provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import lru_cache

from ..errors import UnsupportedError
from ..ir.carryless import CarrylessProgram
from ..ir.contract import Contract
from ..ir.graph import ProofError
from ..ir.node import Program, Routine
from ..ir.vectors import Vector, VectorUnit
from .backend import Backend, Kernel, Subroutine
from .certification import certificate
from .code import Callee, Function, Instruction
from .commentary import commentary
from .lane_lowering import lower_lanes
from .lanes import LaneSelector
from .lowering import lower
from .moves import Move, Schedule
from .ordering import with_early_stores, without_dead_code
from .polynomials import Carryless, lower_polynomials
from .reserved import reserved
from .selector import Selector
from .timing import Core, cycles
from .word_polynomials import WordUnit


class Compiler(ABC):
    """Takes a program of the limb DAG to the text of a kernel."""

    word_unit = WordUnit
    return_address = 0  # the bytes of stack that a call takes by itself
    varying_multipliers: tuple[str, ...] = ()  # units whose time depends on data, on some cores

    lanes: type[LaneSelector]  # for a back end with a vector unit
    digits: VectorUnit | None = None  # a unit that serves only its long products

    def __init__(
        self, backend: Backend, cores: tuple[Core, ...], carryless: Carryless | None = None
    ) -> None:
        self.carryless = carryless or Carryless()
        self.backend = backend
        self.cores = cores
        self._callees = lru_cache(maxsize=256)(self._compile_routine)
        self._subroutine = lru_cache(maxsize=256)(self._print_routine)

    @abstractmethod
    def selector(self, contract: Contract) -> Selector: ...

    @abstractmethod
    def place(self, code: list[Instruction], selector: Selector) -> Function:
        """Schedules the code and gives it registers."""

    @abstractmethod
    def print(self, program: Program, function: Function) -> Kernel: ...

    def interleaving(self, code: list[Instruction]) -> Move | None:
        """How far to overlap this code's chains, unless a plan says."""
        return None

    def compile(self, program: Program, schedule: Schedule | None = None) -> Function:
        return self.compile_with(self.selector(program.contract), program, schedule or Schedule())

    def compile_with(self, selector: Selector, program: Program, schedule: Schedule) -> Function:
        if (unit := self.backend.unit or self.digits) and isinstance(program.roots[0], Vector):
            lowered = lower_lanes(program, self.lanes(selector, unit, program.pool), schedule)
        elif not isinstance(program, CarrylessProgram):
            lowered = lower(program, selector, self._callee, schedule)
        elif self.carryless.vector and program.register_bits > selector.word:
            lowered = lower_polynomials(program, self.carryless.vector(selector))
        else:
            lowered = lower_polynomials(program, self.word_unit(selector))
        code = without_dead_code(selector.code)
        code = schedule.reordered(code, self.cores[0], self.interleaving(code))
        code = with_early_stores(code, in_place=program.contract.in_place)
        return replace(self.place(code, selector), lowered=lowered)

    def kernel(self, program: Program, function: Function) -> Kernel:
        """The printed function, with the routines that it needs."""
        legend, comments = commentary(program, function, self.backend.word)
        kernel = replace(self.print(program, replace(function, comments=comments)), legend=legend)
        if self.backend.target != "c":
            kernel = replace(kernel, certificate=self.certificate(program, function))
        direct = [self._subroutine(callee) for callee in dict.fromkeys(function.calls)]
        reached = {x.symbol: x for each in direct for x in (*each.kernel.routines, each)}
        below = max((self.return_address + x.kernel.stack_bytes for x in direct), default=0)
        varies = any(each.opcode.unit in self.varying_multipliers for each in function.code)
        return replace(
            kernel,
            stack_bytes=kernel.stack_bytes + below,
            routines=tuple(reached.values()),
            needs_fixed_time_mul=varies or any(x.kernel.needs_fixed_time_mul for x in direct),
        )

    def certificate(self, program: Program, function: Function) -> str:
        try:
            return certificate(program, function, self.selector(program.contract).word)
        except ProofError as error:
            raise UnsupportedError(
                f"{program.contract.op} cannot be certified: {error}",
                hint="Try another layout or decomposition, and please report this.",
            ) from error

    def cost(
        self, function: Function, cores: tuple[Core, ...] = (), *, chained: bool = True
    ) -> float:
        """Modelled cycles: the geometric mean over the cores, by default the back end's own."""
        cores, product = cores or self.cores, 1.0
        for core in cores:
            product *= cycles(function.code, core, chained=chained)
        called = sum(callee.cost for callee in function.calls)
        return float(product ** (1 / len(cores))) + called

    def _callee(self, routine: Routine) -> Callee:
        return self._callees(routine, reserved())

    def _compile_routine(self, routine: Routine, _reserved: frozenset[str]) -> Callee:
        function = replace(self.compile(routine.program), local=True)
        return Callee(f"{routine.name}_{self.backend.name}", routine, function, self.cost(function))

    def _print_routine(self, callee: Callee) -> Subroutine:
        kernel = self.kernel(callee.routine.program, callee.function)
        return Subroutine(callee.symbol, callee.routine.summary, kernel)
