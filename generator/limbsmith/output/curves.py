"""What the templates of scalar multiplication, and the manifest, need to know."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from .. import numbers
from ..contract import Argument, Contract, Role
from ..curves.calls import Calls
from ..curves.comb import entry_bytes
from ..curves.plan import CurvePlan
from ..description.ops import CURVE_FORMULA, FORMULA, PACKED
from ..planning.dispatch import modelled
from ..results import Backend, Build
from ..targets import COMPILERS
from . import batches, comments
from .c_text import symbols
from .library import Function, Implementation, Library
from .platforms import PLATFORMS

_PACKED_LADDER = f"{PACKED}{CURVE_FORMULA}ladder"
# A ladder step in multiplications of its back end: with one element, and by the number of lanes.
_LADDER_PRODUCTS = {1: 9.0, 2: 5.8, 4: 3.4}
_ENCODINGS = [
    "A point is big-endian x and then y. A scalar is big-endian, and every value gives the true",
    "multiple. These return 0, or -1 with `out` zeroed if the point is not on the curve or the",
    "result is infinite. `out` may be the same buffer as an input.",
]
_MONTGOMERY_ENCODINGS = [
    "As in RFC 7748, a point is little-endian u, any u is accepted, and the little-endian scalar",
    "is clamped. These return 0, or -1 if `out` is all zero. It may be an input's buffer.",
]
# Allowances for the stack that is wiped: elements outside the window's table, bytes of the loops'
# and the inversion's frames, and bytes for each line of a C kernel, with and without optimisation.
_SPARE_ELEMENTS = 48
_FRAME_BYTES = (2048, 6144)
_LINE_BYTES = (4, 32)


@dataclass(frozen=True)
class Unit:
    """The loops on one back end."""

    loops: Loops
    implementation: Implementation

    @property
    def build(self) -> Build:
        return self.implementation.build

    @property
    def backend(self) -> Backend:
        return self.build.backend

    @property
    def own(self) -> str:
        return f"limbsmith_{self.loops.library.name}_{self.backend.name}"

    @property
    def element(self) -> Argument:
        return self.implementation.build.accepted

    @cached_property
    def op(self) -> dict[str, str]:
        return symbols(self.implementation)

    @property
    def ops(self) -> tuple[str, ...]:
        return ("scalarmult",) if self.backend.lanes > 1 else self.loops.plan.ops

    @property
    def unfused(self) -> dict[str, Calls]:
        plan = self.loops.plan
        ops = {role: FORMULA + each.formula.name for role, each in plan.formulas.items()}
        return {role: plan.calls[role] for role, op in ops.items() if op not in self.op}

    def call(self, role: str, arguments: str) -> str:
        """`p.{x,y}` stands for `p.x, p.y`. The constants come from `c`."""
        each = self.loops.plan.formulas[role]
        name = each.formula.name
        spelled = re.sub(
            r"(\w[^,{]*)\{(.*?)\}",
            lambda group: ", ".join(group[1] + member for member in group[2].split(",")),
            arguments,
        )
        constants = "".join(f", c->{constant}" for constant in each.constants)
        return f"{self.op.get(FORMULA + name, f'{self.own}_{name}')}({spelled}{constants})"

    def stack_bytes(self, op: str) -> list[int]:
        """Upper estimates for an optimised build and for a plain one."""
        plan, kernels = self.loops.plan, self.build.kernels
        if self.backend.lanes > 1:  # it calls the API, which may choose any back end of the target
            peers = (
                self.loops.serving("scalarmult_base", self.backend.target) or self.loops.portable
            )
            own = max(kernel.stack_bytes for kernel in kernels) + 4 * 8 * self.element.words
            sizes = zip(*(peer.stack_bytes(op) for peer in peers), strict=True)
            return [max(each) + -(-own // 16) * 16 for each in sizes]
        entries = (1 << plan.window - 1) + 1 if plan.window and op == "scalarmult" else 0
        element = self.element.words * self.element.word // 8
        data = entries * (5 * element + 24) + _SPARE_ELEMENTS * element
        data += max(kernel.stack_bytes for kernel in kernels)
        lines = max(
            sum(len(each.body.get("c", ())) for each in (k, *(x.kernel for x in k.routines)))
            for k in kernels
        )
        return [
            -(-(data + frames + lines * line) // 16) * 16
            for frames, line in zip(_FRAME_BYTES, _LINE_BYTES, strict=True)
        ]


class Loops:
    def __init__(self, library: Library, plan: CurvePlan) -> None:
        self.library, self.plan = library, plan
        form, size = plan.curve.form, library.bytes
        self.units = [Unit(self, each) for each in library.single_element()]
        self.portable = [unit for unit in self.units if unit.backend.target not in PLATFORMS]
        for each in batches.worthwhile(library):
            if _PACKED_LADDER in each.functions:
                self._rank(Unit(self, each))
        self.coordinates = "xyzt" if form in ("edwards", "montgomery") else "xyz"
        self.conventions = _MONTGOMERY_ENCODINGS if form == "montgomery" else _ENCODINGS
        self.point_bytes = size if form == "montgomery" else 2 * size
        self.entry_bytes = entry_bytes(size)
        self.cofactor_bits = numbers.split_twos(plan.curve.cofactor)[0]
        self.constants = {name: x.to_bytes(size, "little") for name, x in plan.constants.items()}
        self.constant_time = library.constant_time

    def serving(self, op: str, target: str) -> list[Unit]:
        """Best first. Only `scalarmult` has loops in lanes."""
        units = (unit for unit in self.units if unit.backend.target == target)
        return [unit for unit in units if op == "scalarmult" or unit.backend.lanes == 1]

    def by_platform(self, op: str) -> dict[str, list[Unit]]:
        return {target: units for target in PLATFORMS if (units := self.serving(op, target))}

    @property
    def largest_point(self) -> int:
        """In bytes, and whole chunks."""
        single = (unit for unit in self.units if unit.backend.lanes == 1)
        element = max(unit.element.words * unit.element.word // 8 for unit in single)
        return -(-4 * max(element, self.library.bytes) // 16) * 16

    @property
    def padded_scalar_bytes(self) -> int:
        comb = self.plan.comb
        read = comb.teeth * comb.combs * comb.spacing // 8 if comb else 0
        return max(read, self.plan.scalar_bytes) + 4

    @property
    def table(self) -> bytes:
        size, points = self.library.bytes, self.plan.comb.points if self.plan.comb else ()
        entries = ((x | y << 8 * size).to_bytes(self.entry_bytes, "little") for x, y in points)
        return b"".join(entries) + bytes(16)

    def meaning(self, op: str) -> list[str]:
        leaks = not self.constant_time and op != "scalarmult_vartime"
        return [*comments.meaning(self.library, op), *["Not constant time."] * leaks]

    def arguments(self, op: str) -> str:
        return "out, scalar" + ", point" * (op != "scalarmult_base")

    def parameters(self, op: str) -> str:
        return "uint8_t *" + self.arguments(op).replace(", ", ", const uint8_t *")

    def signature(self, op: str, unit: Unit | None = None) -> str:
        return f"int {self._symbol(op, unit)}({self.parameters(op)})"

    def function(self, op: str) -> Function:
        """The dispatching function, for bindings in other languages."""

        def array(name: str) -> Argument:
            size = self.plan.scalar_bytes if name == "scalar" else self.point_bytes
            role: Role = "out" if name == "out" else "in"
            return Argument(name, role, "bytes", 8, size, (), (0,) * size, (255,) * size)

        contract = Contract(op, tuple(map(array, self.arguments(op).split(", "))), returns_int=True)
        return Function(self._symbol(op, None), contract, f"{self.library.name}.c", None)

    def manifest(self) -> dict[str, object]:
        plan, curve, comb = self.plan, self.plan.curve, self.plan.comb
        second = {"edwards": {"d": hex(curve.b)}, "montgomery": {}}
        return {
            "form": curve.form,
            "a": hex(curve.a),
            **second.get(curve.form, {"b": hex(curve.b)}),
            "base": [hex(x) for x in curve.base[: 1 if curve.form == "montgomery" else 2]],
            "order": hex(curve.order),
            "cofactor": hex(curve.cofactor),
            "scalar_bytes": plan.scalar_bytes,
            "point_bytes": self.point_bytes,
            "window": plan.window or None,
            "comb": comb and {"teeth": comb.teeth, "combs": comb.combs, "spacing": comb.spacing},
            "table_bytes": len(self.table) if comb else 0,
            "api": [self._symbol(op, None) for op in (*plan.ops, "scalarmult_backend")],
            "functions": [
                {
                    "symbol": self._symbol(op, unit),
                    "op": op,
                    "target": unit.backend.target,
                    "backend": unit.backend.name,
                    "features": unit.backend.features,
                    "constant_time": self.constant_time and op != "scalarmult_vartime",
                }
                for unit in self.units
                for op in unit.ops
            ],
        }

    def _rank(self, packed: Unit) -> None:
        """Puts it ahead of the first back end that it beats, among those for the same cores."""

        cores = COMPILERS[packed.backend].cores

        def cost(unit: Unit) -> float:
            return _LADDER_PRODUCTS[unit.backend.lanes] * modelled(unit.build, cores)

        rivals = self.serving("scalarmult", packed.backend.target)
        alike = (unit for unit in rivals if unit.backend.unless in ((), packed.backend.unless))
        slower = (self.units.index(unit) for unit in alike if cost(unit) > cost(packed))
        self.units.insert(next(slower, len(self.units)), packed)

    def _symbol(self, op: str, unit: Unit | None) -> str:
        return f"{self.library.name}_{op}" + (f"_{unit.backend.name}" if unit else "")


def loops(library: Library) -> Loops:
    assert library.curve is not None
    return Loops(library, library.curve)
