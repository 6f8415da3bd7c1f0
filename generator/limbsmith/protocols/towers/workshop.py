"""Makes one back end's kernels and local procedures as they are needed, and each only once."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import TypeVar, cast

from ...codegen.backend import Backend, KernelLeaf
from ...codegen.code import Function
from ...codegen.targets import COMPILERS, TARGETS
from ...codegen.timing import Core
from ...ir.node import Program
from ...ir.procedures import statements as st
from ...ir.procedures.values import Buffer, Place, Shape, Variable, Word
from ..unit import Scope, invoke

T = TypeVar("T")
_CALL_CYCLES = 4


class Workshop:
    def __init__(self, scope: Scope, backend: Backend) -> None:
        self.scope, self.backend = scope, backend
        self.word = TARGETS[backend.target].word or backend.word
        self.compiled: dict[KernelLeaf, Function] = {}
        self._made: dict[Hashable, object] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return cast(T, self._made[key])

    def kernel(self, label: str, program: Program) -> KernelLeaf:
        """Kernels that state the same of the same arguments are one."""

        def compiled() -> KernelLeaf:
            function = self._function(program)
            kernel = COMPILERS[self.backend].kernel(program, function)
            leaf = KernelLeaf(self._symbol(label), kernel.contract, kernel)
            self.compiled[leaf] = function
            return leaf

        return self.once(program.contract, compiled)

    def cycles(self, program: Program) -> float:
        """Modelled, of a call. That does not make it one of the kernels."""
        return _CALL_CYCLES + COMPILERS[self.backend].cost(self._function(program), chained=False)

    def begin(self, symbol: str, summary: str = "") -> st.Procedure:
        made = st.Procedure(symbol, self.backend.name, self.word, summary)
        made.vector_bytes = 8 * self.backend.lanes * bool(self.backend.unit)
        return made

    def local(self, label: str, summary: str) -> st.Procedure:
        return self.begin(self._symbol(label), summary)

    def constant(self, words: Sequence[int], word: int) -> Place:
        data = b"".join(x.to_bytes(word // 8, "little") for x in words)
        key = data, Shape(word // 8, (len(words),))
        if key not in self.scope.constants:
            symbol = self.scope.private_symbol("constant_coefficients")
            self.scope.constants[key] = Buffer(symbol, key[1], "constant", data, len(data))
        return self.scope.constants[key].whole

    def _function(self, program: Program) -> Function:
        return self.once(program, lambda: COMPILERS[self.backend].compile(program))

    def _symbol(self, label: str) -> str:
        return self.scope.private_symbol(f"{self.backend.name}_{label}", self.backend.target)


def call(kernel: KernelLeaf, *places: Place) -> Variable | None:
    """Each argument is as much of its place as the kernel reaches."""
    pairs = zip(places, kernel.contract.arguments, strict=True)
    return invoke(kernel, *(place.shaped(argument.words) for place, argument in pairs))


def words_from(place: Place, start: Word, stride: int = 1) -> Place:
    """The rest of a flat array, from so many strides in."""
    return place.shaped(1, stride).run(start, 1).flat


def cycles(procedure: st.Procedure, shops: Sequence[Workshop], cores: tuple[Core, ...]) -> float:
    """Modelled, from its kernels. Its loops count up from 0, and end with their test."""
    functions = {x: (shop, y) for shop in shops for x, y in shop.compiled.items()}

    @cache
    def of_callee(callee: st.Callee) -> float:
        if isinstance(callee, st.Procedure):
            return of_body(callee.body)
        assert isinstance(callee, KernelLeaf)
        shop, function = functions[callee]
        return COMPILERS[shop.backend].cost(function, cores, chained=False)

    def of_body(body: Sequence[st.Statement]) -> float:
        total = 0.0
        for each in body:
            if isinstance(each, st.Call):
                total += _CALL_CYCLES + of_callee(each.callee)
            elif isinstance(each, st.Loop) and isinstance(last := each.body[-1], st.Leave):
                total += cast(int, last.condition.right) * of_body(each.body)
        return total

    return of_callee(procedure)
