"""How a cyclic ring's product is made, as text, JSON and SVG."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache

from ..codegen.backend import Backend
from ..description import Description
from ..ir.cyclic.leaves import Unrolled
from ..ir.cyclic.levels import Leaf, Level, Node, batches
from ..maths import gf2x
from ..output.comments import field_name
from ..planning.cyclic.choice import plans_for
from ..planning.cyclic.search import RingPlan
from ..planning.saved import Saved
from .drawing import draw_levels


@dataclass(frozen=True)
class Branch:
    """So many products of one kind, for each of the level above."""

    count: int
    method: str
    size: int  # in coefficients, or in a lane's digits
    block: int
    in_lanes: bool
    multiplications: int  # in each
    children: tuple[Branch, ...]

    def text(self) -> str:
        blocks = f" in blocks of {self.block}" if self.block else ""
        size = f"{self.size} {'digit' if self.in_lanes else 'coefficient'}{'s' * (self.size > 1)}"
        return f"{self.count} x {self.method}, {size}{blocks}, {self.multiplications}M"


def _branch(node: Node | Unrolled, count: int = 1) -> Branch:
    if isinstance(node, Leaf):
        return _branch(node.tree, count)
    children = tuple(_branch(x, node.children.count(x)) for x in dict.fromkeys(node.children))
    if isinstance(node, Level):
        sizes = node.size, node.block, False
    else:
        sizes = node.digits, children[0].size if children else 0, True
    name = node.form.name if node.form else "schoolbook"
    return (
        children[0] if name == "whole" else Branch(count, name, *sizes, node.multiplies, children)
    )


@cache
def _instructions(node: Node, count: int = 1) -> int:
    """Its multiplies, each of which serves every lane."""
    if isinstance(node, Leaf):
        each = node.multiplies * node.path.registers(node.tree.digits) // node.tree.digits
        return each * node.room(count) // node.together
    runs = batches(node, count)
    return sum(x * _instructions(y, n * len(terms)) for x, n in runs for y, terms in node.groups)


@dataclass(frozen=True)
class RingExplanation:
    """It has the methods of `Explanation`."""

    _description: Description
    _backend: Backend
    _plans: dict[str, RingPlan]

    @staticmethod
    def of(description: Description, backend: Backend, own: Saved | None) -> RingExplanation:
        return RingExplanation(description, backend, plans_for(description, backend, own)[0])

    def text(self) -> str:
        path, backend = self._plans["mul"].root.path, self._backend
        lanes = f"{self._lanes} lane{'s' * (self._lanes > 1)}" + " of rows" * path.in_rows
        lines = [
            self._title,
            f"Back end: {backend.name} ({backend.target}), {lanes}",
            f"A digit is {path.digit * path.cell} bits, and M is a product of two digits.",
        ]
        for op, plan in self._plans.items():
            lines += ["", f"{op} = {plan.decomposition}"]
            if op == "mul" or plan is not self._plans["mul"]:
                rows = (*_drawn(_branch(plan.root), "", ""), "", *self._remarks(plan))
                lines += ["", *(f"  {row}".rstrip() for row in rows)]
        return "\n".join(lines)

    def data(self) -> dict[str, object]:
        description, backend = self._description, self._backend
        assert description.ring
        products = {
            op: {
                "decomposition": str(plan.decomposition),
                "rows": plan.root.size,
                "cost": {"M": plan.root.multiplies},
                "schoolbook": {"M": self._schoolbook},
                "multiply_instructions": _instructions(plan.root),
                "tree": asdict(_branch(plan.root)),
            }
            for op, plan in self._plans.items()
        }
        return {
            "name": description.name,
            "kind": description.kind,
            "polynomial": description.ring.polynomial,
            "coefficients": 1 << description.ring.bits,
            "target": backend.target,
            "backend": backend.name,
            "lanes": self._lanes,
            **products,
        }

    def svg(self) -> str:
        """A square for each level of `mul`, cut into its blocks."""
        plan = self._plans["mul"]
        cost = f"{plan.root.multiplies}M (schoolbook: {self._schoolbook}M)"
        squares = [
            (depth, -(-x.size // (x.block or x.size)), x.text())
            for depth, x in _walk(_branch(plan.root))
        ]
        return draw_levels([self._title[:100], f"{str(plan.decomposition)[:100]}: {cost}"], squares)

    @property
    def _title(self) -> str:
        return f"{self._description.name}: {field_name(self._description)}"

    @property
    def _lanes(self) -> int:
        path = self._plans["mul"].root.path
        return path.width if path.in_rows else path.lanes

    @property
    def _schoolbook(self) -> int:
        path = self._plans["mul"].root.path
        return (-(-self._description.bits // (path.digit * path.cell))) ** 2

    def _remarks(self, plan: RingPlan) -> Iterator[str]:
        root, ring = plan.root, self._description.ring
        assert ring
        cost = f"{root.multiplies}M in {_instructions(root)} multiplies"
        yield f"{cost}; the schoolbook has {self._schoolbook}M."
        if not ring.is_binary:
            taken = root.divisor.bit_length() - 1
            yield f"Its divisions take {taken} of {ring.cell - ring.bits} spare bits."
        elif root.divisor > 1:
            yield f"y = x^{root.step}, and the matrix is first divided by {_in_y(root.divisor)}."


def _in_y(polynomial: int) -> str:
    return gf2x.show(polynomial).replace("x", "y")


def _walk(branch: Branch, depth: int = 0) -> Iterator[tuple[int, Branch]]:
    yield depth, branch
    for child in branch.children:
        yield from _walk(child, depth + 1)


def _drawn(branch: Branch, stem: str, indent: str) -> Iterator[str]:
    yield stem + branch.text()
    for child in branch.children:
        stems = ("`- ", "   ") if child is branch.children[-1] else ("|- ", "|  ")
        yield from _drawn(child, indent + stems[0], indent + stems[1])
