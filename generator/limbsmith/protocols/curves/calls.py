"""A formula as calls of the field's kernels, for where a fused one would outgrow the cache."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count

from ...description.dataflow import Dataflow, Value
from ...description.model import Formula


@dataclass(frozen=True)
class Calls:
    temporaries: int
    calls: tuple[tuple[str, tuple[str, ...]], ...]  # an op and its arguments, in C

    def mentions(self, name: str) -> bool:
        return any(name in arguments for _, arguments in self.calls)

    def count(self, op: str) -> int:
        return sum(name == op for name, _ in self.calls)

    @property
    def products(self) -> int:
        return sum(map(self.count, ("mul", "sqr", *("mul2", "muladd") * 2)))


def _is_general_product(value: Value) -> bool:
    return value.kind == "product" and value.operands[0] is not value.operands[1]


class _Writer:
    def __init__(self, values: Sequence[Value], outputs: Sequence[Value], ops: Collection[str]):
        self.calls: list[tuple[str, list[Value], list[Value | int]]] = []
        self._ops = ops
        self._uses = Counter([*outputs, *(x for value in values for x in value.operands)])
        self._values = values
        self._summed = {x for value in self._values for x in self._summed_products(value)}
        self._done: set[Value] = set()
        for value in self._values:
            if value not in self._done | self._summed:
                (self._product if value.kind == "product" else self._sum)(value)

    def _summed_products(self, value: Value) -> list[Value]:
        """Two products that nothing else reads, and that one `muladd` can make."""
        found = [
            x
            for w, x in value.terms
            if abs(w) == 1 and _is_general_product(x) and self._uses[x] == 1
        ]
        return found[:2] if len(found) > 1 and "muladd" in self._ops else []

    def _emit(self, op: str, *operands: Value | int, into: Value | None = None) -> Value:
        result = into or Value("sum")  # a partial one
        self.calls.append((op, [result], list(operands)))
        self._done.add(result)
        return result

    def _product(self, value: Value) -> None:
        if not _is_general_product(value):
            self._emit("sqr", value.operands[0], into=value)
            return
        for other in self._values if "mul2" in self._ops else ():
            is_waiting = other is not value and other not in self._done | self._summed
            is_ready = all(x in self._done or not x.operands for x in other.operands)
            shared = [x for x in value.operands if x in other.operands]
            if is_waiting and is_ready and _is_general_product(other) and len(shared) == 1:
                rest = [x for x in value.operands + other.operands if x not in shared]
                self.calls.append(("mul2", [value, other], [*shared, *rest]))
                self._done |= {value, other}
                return
        self._emit("mul", *value.operands, into=value)

    def _sum(self, value: Value) -> None:
        pair = self._summed_products(value)
        terms, factors = [], list[Value]()
        for weight, x in value.terms:
            if x in pair:
                left, right = x.operands
                factors += left if weight > 0 else self._emit("neg", left), right
            elif abs(weight) == 2:
                terms.append((weight > 0, self._emit("add", x, x)))
            else:
                scaled = x if abs(weight) == 1 else self._emit("mul_small", x, abs(weight))
                terms.append((weight > 0, scaled))
        if pair:
            terms.append((True, self._emit("muladd", *factors)))
        (is_added, total), *rest = sorted(terms, key=lambda term: not term[0])
        total = total if is_added else self._emit("neg", total)
        for is_added, term in rest:
            total = self._emit("add" if is_added else "sub", total, term)
        self.calls[-1][1][0] = value
        self._done.add(value)


def as_calls(formula: Formula, ops: Collection[str], *, is_binary: bool) -> Calls:
    """Uses `mul2` and `muladd` if they are among the ops. An output may be any input's buffer."""
    flow = Dataflow(formula, 2 if is_binary else 0)
    assert all(x.kind in ("product", "sum") for x in flow.computed), "its constants are inputs"
    inputs = dict(zip(formula.inputs, flow.inputs, strict=True))
    outputs = dict(zip(flow.outputs, formula.outputs, strict=True))
    calls = _Writer(flow.computed, list(outputs), ops).calls
    last_read = {x: at for at, (_, _, operands) in enumerate(calls) for x in operands}
    inputs_read = max(last_read.get(x, 0) for x in inputs.values())
    places: dict[Value | int, str] = {x: name for name, x in inputs.items()}
    slots: dict[Value, int] = {}
    lines, most = [], 0
    for at, (op, results, operands) in enumerate(calls):
        slots = {x: slot for x, slot in slots.items() if last_read.get(x, 0) > at or x in outputs}
        for result in results:
            if result in outputs and at >= inputs_read:
                places[result] = outputs[result]
            else:
                slots[result] = next(slot for slot in count() if slot not in slots.values())
                places[result], most = f"tmp[{slots[result]}]", max(most, slots[result] + 1)
        lines.append((op, tuple(places.get(x, str(x)) for x in (*results, *operands))))
    lines += [("copy", (name, places[x])) for x, name in outputs.items() if places[x] != name]
    return Calls(most, tuple(lines))
