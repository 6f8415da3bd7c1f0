"""What the loops of a curve need, and which of its formulas become kernels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from ...description.model import Curve, Description
from ...description.ops import CURVE_OPS, FORMULA, check_ops, curve_ops
from .calls import Calls, as_calls
from .comb import Comb, make_comb
from .formulas import PointFormula, packed_formulas, point_formulas
from .stages import Stages, in_stages
from .subgroup import SubgroupTest, subgroup_test

_FIELD_OPS = ("mul", "sqr", "add", "sub", "neg", "inv", "select", "cswap", "is_zero")
_WINDOW_TABLE_BYTES = 8 * 1024


@dataclass(frozen=True)
class CurvePlan:
    curve: Curve
    ops: tuple[str, ...]
    scalar_bytes: int
    formulas: Mapping[str, PointFormula]
    calls: Mapping[str, Calls]
    packed: Mapping[str, PointFormula]  # for a variable base in lanes
    staged: Mapping[str, Stages]  # the same, where their code would be too long; or none
    comb: Comb | None
    subgroup: SubgroupTest | None  # None if no point that is given needs a test
    window: int  # the bits of a signed digit; 0 for a ladder
    wants_batches: bool  # whether the description asks for ops of the field too

    @property
    def windows(self) -> int:
        """The top digit takes the carry out of the scalar's last bit."""
        return 8 * self.scalar_bytes // self.window + 1

    @property
    def careful_windows(self) -> int:
        """How many digits, from the lowest, may meet an equal point or an infinite one.

        In a group of prime order n, that takes a total so far of at least n minus the largest
        digit, or of 0, which the digits before it show.
        """
        if self.curve.cofactor > 1:
            return self.windows
        bits, width = 8 * self.scalar_bytes, self.window
        totals = ((1 << bits >> width * at) + (2 << width) for at in range(self.windows))
        return sum(total >= self.curve.order for total in totals)

    @property
    def constants(self) -> dict[str, int]:
        staged = (each.whole for each in self.staged.values())
        used = (
            x.constants.items() for x in (*self.formulas.values(), *self.packed.values(), *staged)
        )
        return {"one": 1} | {name: value for items in used for name, value in items}

    @property
    def comb_roles(self) -> dict[str, str]:
        """The formulas that double a comb's total, and that add two totals."""
        roles = {"edwards": ("double_extended", "add"), "binary": ("double", "")}
        double, total = roles.get(self.curve.form, ("comb_double", "comb_sum"))
        return {"double": double, "sum": total}

    @property
    def bits_after_ladder(self) -> int:
        """The low bits that Hamburg's ladder leaves to the complete law.

        Its scalar is 2^L plus a residue, for an order of L bits. It goes from m and m + 1 times the
        point, and is safe while their sum is below the order.
        """
        order = self.curve.order
        largest = (1 << order.bit_length()) + order - 1
        return next(bits for bits in count() if 2 * (largest >> bits) + 1 < order)

    def packs(self, lanes: int) -> bool:
        """Every formula has four products at a time. Only Montgomery's gains from half of that."""
        return bool(self.packed) and (lanes == 4 or (lanes, self.curve.form) == (2, "montgomery"))

    def combs_in(self, lanes: int) -> bool:
        """Whether a fixed base can have a comb in each lane."""
        return lanes == 4 and self.comb is not None

    def fused(self, room: int, mul: int, sqr: int) -> Iterator[str]:
        """The ops that fit so many instructions in all, given those of a product and a square."""
        for role, each in self.formulas.items():
            calls = self.calls[role]
            products = calls.count("mul") + 2 * (calls.count("mul2") + calls.count("muladd"))
            room -= mul * products + sqr * calls.count("sqr")
            if each.is_hot and room >= 0:
                yield FORMULA + each.formula.name


def plan_curve(
    description: Description, curve: Curve, *, for_host: bool = False
) -> tuple[Description, CurvePlan]:
    """Also gives the description with the point formulas, and with the field's ops in use.

    A host checks its points itself.
    """
    modulus = description.modulus
    is_binary, field_bytes = curve.form == "binary", -(-description.bits // 8)
    named = description.ops or tuple(FORMULA + name for name in description.formulas)
    offered = curve_ops(curve.form)
    ops = tuple(op for op in offered if op in named) or offered
    shared = {"binary": ("mul2", "muladd"), "weierstrass": ("muladd",)}.get(curve.form, ())
    needs_test = not for_host and ops != ("scalarmult_base",)
    subgroup = subgroup_test(curve, modulus) if needs_test else None
    formulas = point_formulas(description, subgroup)
    packed = packed_formulas(description, staged=False) if "scalarmult" in ops else {}
    staged = _staged(description) if packed else {}
    calls = {
        role: as_calls(each.formula, shared * curve.shared_products, is_binary=is_binary)
        for role, each in formulas.items()
    }
    bits = description.bits if curve.form == "montgomery" else curve.order.bit_length()
    scalar_bytes = -(-bits // 8)
    bits = bits if curve.form == "montgomery" else 8 * scalar_bytes
    plan = CurvePlan(
        curve,
        ops,
        scalar_bytes,
        formulas,
        calls,
        packed,
        staged,
        make_comb(curve, modulus, field_bytes, bits) if "scalarmult_base" in ops else None,
        subgroup,
        _window(curve, bits, field_bytes),
        not for_host and any(op not in CURVE_OPS for op in named),
    )
    called = {op for each in calls.values() for op, _ in each.calls} - {"copy"}
    called |= {*subgroup.ops} if subgroup else set()
    wanted = {*_FIELD_OPS, "from_bytes", "to_bytes", *called, *named} - {*CURVE_OPS}
    own = {each.formula.name: each.formula for each in (*formulas.values(), *packed.values())}
    own |= {x.name: x for each in staged.values() for x in each.shuffles}
    every = {**description.formulas, **own}
    return replace(description, formulas=every, ops=check_ops(wanted, every, "ops")), plan


def _staged(description: Description) -> dict[str, Stages]:
    formulas = packed_formulas(description, staged=True)
    staged = {role: x for role, each in formulas.items() if (x := in_stages(each))}
    return staged if staged.keys() == formulas.keys() else {}


def _window(curve: Curve, bits: int, field_bytes: int) -> int:
    """The fewest additions, where a table's entry counts for more than one."""
    if curve.form in ("montgomery", "binary"):
        return 0
    widths = [x for x in range(2, 7) if x == 2 or 5 * field_bytes << x - 1 <= _WINDOW_TABLE_BYTES]
    return curve.window or min(widths, key=lambda width: bits // width + 1.5 * (1 << width - 1))
