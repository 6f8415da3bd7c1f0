"""Turns a circuit into a kernel."""

from __future__ import annotations

from dataclasses import replace

from ...ir.contract import Contract
from ...ir.cyclic.circuit import Circuit, Do, Gate
from ...ir.node import Program
from ..backend import Kernel
from ..code import Address, Value
from ..compiler import Compiler
from ..ordering import with_early_stores, without_dead_code
from .unit import Offer, RingUnit

_BINARY = Do.ADD, Do.SUBTRACT, Do.AND, Do.OR, Do.TIMES


def compile_circuit(
    compiler: Compiler, offer: Offer, circuit: Circuit, contract: Contract, pool: str
) -> Kernel:
    selector = compiler.selector(contract)
    unit = offer.unit(compiler, selector, circuit.path, pool)
    _Lowering(circuit, unit).run()
    overwrites = contract.in_place or contract.arguments[0].role == "inout"
    function = unit.place(with_early_stores(without_dead_code(selector.code), in_place=overwrites))
    varies = any(each.opcode.unit in compiler.varying_multipliers for each in function.code)
    kernel = compiler.print(Program(contract, ()), function)
    return replace(kernel, needs_fixed_time_mul=varies)


class _Lowering:
    def __init__(self, circuit: Circuit, unit: RingUnit) -> None:
        self._circuit, self._unit = circuit, unit
        self._values: dict[Gate, Value] = {}
        self._foldable: set[Gate] = set()  # those that their only reader may do for itself

    def run(self) -> None:
        for gate in filter(self._circuit.uses.__contains__, self._circuit.order):
            if gate.do is Do.STORE:
                self._unit.store(self._pieces(gate), self._value(gate.operands[0]))
            else:
                self._value(gate)

    def _pieces(self, gate: Gate) -> list[Address]:
        argument, size, *offsets = self._circuit.place(gate)
        return [self._unit.selector.address(argument, offset, size) for offset in offsets]

    def _value(self, gate: Gate) -> Value:
        if gate not in self._values:
            self._values[gate] = self._computed(gate, [*map(self._value, gate.operands)])
        return self._values[gate]

    def _computed(self, gate: Gate, operands: list[Value]) -> Value:
        unit, data = self._unit, gate.data
        if gate.do in _BINARY:
            return self._fused(gate) or self._binary(gate, *operands)
        match gate.do:
            case Do.LOAD if unit.path.in_rows and data[1] == unit.path.bytes(1):
                return unit.broadcast(*self._pieces(gate))
            case Do.LOAD:
                return unit.load(self._pieces(gate))
            case Do.CONSTANT:
                return unit.constant(*data)
            case Do.SHIFT_WORDS | Do.SHIFT_CELLS:
                return unit.shift(operands[0], data[0], of_cells=gate.do is Do.SHIFT_CELLS)
            case Do.CARRYLESS:
                return unit.carryless(operands[0], operands[1], *data)
            case Do.PAIR:
                return unit.pair(*zip(operands, data, strict=True))
            case _:
                return unit.interleave(operands[0], operands[1], *data)

    def _binary(self, gate: Gate, left: Value, right: Value) -> Value:
        if len(self._circuit.uses[gate]) == 1:
            self._foldable.add(gate)
        return self._unit.binary(gate.do, left, right)

    def _fused(self, gate: Gate) -> Value | None:
        """The inner gate's own instruction is then dead."""
        for other, inner in (gate.operands, gate.operands[::-1])[: 1 + (gate.do is Do.ADD)]:
            if inner in self._foldable:
                inputs = map(self._value, (other, *inner.operands))
                if value := self._unit.fused(gate.do, inner.do, *inputs):
                    return value
        return None
