"""Makes one back end's kernels as its procedures come to need them, and each only once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, repeat

from ...codegen.backend import Backend, KernelLeaf
from ...codegen.cyclic.lowering import compile_circuit
from ...codegen.cyclic.unit import Offer
from ...codegen.targets import COMPILERS, TARGETS
from ...ir.contract import Argument, Contract, Role, Toeplitz
from ...ir.cyclic.circuit import Circuit, Do
from ...ir.cyclic.leaves import leaf_columns, trace_leaf
from ...ir.cyclic.levels import Leaf
from ...ir.cyclic.passes import Pass, stretches
from ...ir.procedures import writing as do
from ...ir.procedures.statements import Procedure
from ...ir.procedures.values import Expression, Place, Shape, Word
from ..unit import Scope

LINEAR, TOEPLITZ = "linear", "toeplitz"  # the ops of its kernels
_LEAF = "Replaces the vector in each of {} slots of r with its product by the matrix in that of a."


def array(name: str, role: Role, word: int, size: int) -> Argument:
    """Of so many bytes, whose words may be anything."""
    return Argument(name, role, "element", word, 8 * size // word, (), (0,), ((1 << word) - 1,))


class Workshop:
    def __init__(self, scope: Scope, backend: Backend, offer: Offer) -> None:
        self.backend, self.path, self._scope, self._offer = backend, offer.path, scope, offer
        self.kernels: dict[Hashable, KernelLeaf] = {}
        self._procedures: dict[Hashable, Procedure] = {}
        self._leaves: dict[Leaf, Circuit] = {}
        self._unit = self.path.bytes(self.path.grain)

    def shape(self, length: int, *counts: int) -> Shape:
        return Shape(self._unit, (*counts, length // self.path.grain))

    def begin(self, symbol: str, summary: str = "", contract: Contract | None = None) -> Procedure:
        word = TARGETS[self.backend.target].word or self.backend.word
        made = Procedure(symbol, self.backend.name, word, summary, contract=contract)
        made.vector_bytes = self.path.bits // 8 * self.path.is_vector
        return made

    def call(
        self,
        key: Hashable,
        heading: tuple[str, str],
        write: Callable[..., None],
        places: Mapping[str, Place],
    ) -> None:
        """Calls a local procedure, whose `heading` is a word for its name and its summary."""
        key = key, *(place.shape for place in places.values())
        if key not in self._procedures:
            made = self.begin(self._symbol(heading[0]), heading[1])
            with do.writing(made):
                write(*(do.pointer(name, place.shape) for name, place in places.items()))
            self._procedures[key] = made
        do.call(self._procedures[key], *places.values())

    def run(self, work: Pass, *places: Place) -> None:
        named = dict(zip(_names(len(places)), places, strict=True))
        self.call(work, (work.name, work.summary), lambda *x: self._write_pass(work, x), named)

    def _write_pass(self, work: Pass, places: Sequence[Place]) -> None:
        for circuit, count, step in stretches(work, self.path):
            contract = Contract(LINEAR, (), in_place=work.in_place)
            kernel = self._kernel(circuit, contract, work.name, f"Part of a pass. {work.summary}")
            for turn in do.turns(count):
                self._call_kernel(kernel, circuit, places, turn, self.path.bytes(step))

    def multiply(self, leaf: Leaf, vectors: Place, matrices: Place) -> None:
        """In as many slots as there are lanes."""
        if leaf not in self._leaves:
            self._leaves[leaf] = trace_leaf(leaf.path, leaf.tree)
        circuit, path, slots = self._leaves[leaf], leaf.path, leaf.slots
        diagonal = slots.diagonal - 8 * circuit.spans[1].start // path.cell
        columns = leaf_columns(path, leaf.tree.digits)
        shape = leaf.size, columns, slots.vector, slots.matrix, diagonal
        claim = Toeplitz(path.lanes, *shape, leaf.divisor)
        contract = Contract(TOEPLITZ, (), in_place=False, toeplitz=claim)
        kernel = self._kernel(circuit, contract, "leaf", _LEAF.format(path.lanes))
        self._call_kernel(kernel, circuit, (vectors, matrices))

    def _call_kernel(
        self,
        kernel: KernelLeaf,
        circuit: Circuit,
        places: Sequence[Place],
        turn: Word = 0,
        step: int = 0,
    ) -> None:
        def part(place: Place, span: range) -> Place:
            indices = place.indices + (((turn, step),) if isinstance(turn, Expression) else ())
            shape = Shape(self._unit, (len(span) // self._unit,))
            return Place(place.buffer, shape, place.offset + span.start, indices)

        do.call(kernel, *(part(places[at], span) for at, span in circuit.spans.items()))

    def _kernel(self, circuit: Circuit, contract: Contract, name: str, summary: str) -> KernelLeaf:
        if (key := (circuit.key, contract)) not in self.kernels:
            reads_back = any(x.do is Do.LOAD and x.data[0] == 0 for x in circuit.uses)
            roles = chain[Role](["inout" if reads_back else "out"], repeat("in"))
            named = zip(_names(len(circuit.spans)), roles, circuit.spans.values(), strict=False)
            arguments = (array(x, role, 8 * self._unit, len(span)) for x, role, span in named)
            contract = replace(contract, arguments=tuple(arguments))
            pool = f"limbsmith_{self._scope.description.name}_vector_"
            kernel = compile_circuit(COMPILERS[self.backend], self._offer, circuit, contract, pool)
            symbol = self._symbol(f"{name}_kernel")
            self.kernels[key] = KernelLeaf(symbol, contract, replace(kernel, legend=(summary,)))
        return self.kernels[key]

    def _symbol(self, label: str) -> str:
        return self._scope.private_symbol(f"{self.backend.name}_{label}")


def _names(count: int) -> list[str]:
    return ["r", *(f"a{at}" if count > 2 else "a" for at in range(count - 1))]
