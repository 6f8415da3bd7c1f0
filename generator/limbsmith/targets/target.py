"""What a back end provides."""

from __future__ import annotations

from abc import ABC, abstractmethod

from ..contract import Contract
from ..dag.carryless import CarrylessProgram
from ..dag.node import Program
from ..dag.vectors import Vector
from ..machine.code import Function, Instruction
from ..machine.lane_lowering import lower_lanes
from ..machine.lanes import LaneSelector
from ..machine.lowering import lower
from ..machine.ordering import with_early_stores, without_dead_code
from ..machine.polynomials import Carryless, lower_polynomials
from ..machine.selector import Selector
from ..machine.timing import Core, cycles
from ..machine.word_polynomials import WordUnit
from ..results import Backend, Kernel


class Compiler(ABC):
    """Takes a program of the limb DAG to the text of a kernel."""

    word_unit = WordUnit

    lanes: type[LaneSelector]  # for a back end with a vector unit

    def __init__(
        self, backend: Backend, cores: tuple[Core, ...], carryless: Carryless | None = None
    ) -> None:
        self.carryless = carryless or Carryless()
        self.backend = backend
        self.cores = cores

    @abstractmethod
    def selector(self, contract: Contract) -> Selector: ...

    @abstractmethod
    def place(self, code: list[Instruction], selector: Selector) -> Function:
        """Schedules the code and gives it registers."""

    @abstractmethod
    def print(self, program: Program, function: Function) -> Kernel: ...

    def compile(self, program: Program) -> Function:
        selector = self.selector(program.contract)
        if self.backend.unit and isinstance(program.roots[0], Vector):
            lower_lanes(program, self.lanes(selector, self.backend.unit))
        elif not isinstance(program, CarrylessProgram):
            lower(program, selector)
        elif self.carryless.vector and program.register_bits > selector.word:
            lower_polynomials(program, self.carryless.vector(selector))
        else:
            lower_polynomials(program, self.word_unit(selector))
        return self.place(with_early_stores(without_dead_code(selector.code)), selector)

    def cost(self, function: Function) -> float:
        """Modelled latency: the geometric mean over the cores that the back end serves."""
        product = 1.0
        for core in self.cores:
            product *= cycles(function.code, core)
        return float(product ** (1 / len(self.cores)))
