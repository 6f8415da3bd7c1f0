"""What the loops of a curve need, and which of its formulas become kernels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from ...codegen.backend import Backend
from ...codegen.targets import COMPILERS
from ...description.curve import WINDOWS, suits_hamburg
from ...description.model import Curve, Description
from ...description.ops import FORMULA, PACKED, check_ops, curve_ops
from ...errors import InputError
from ...planning.build import Build
from ...planning.dispatch import modelled
from ...planning.entries import Loops, TunedLoops
from .calls import Calls, as_calls
from .chosen_ops import ChosenOps, choose_ops
from .comb import Comb, Costs, Multiples, is_finite, shapes
from .formulas import PointFormula, comb_curve, has_minus_one, packed_formulas, point_formulas
from .stages import Stages, in_stages
from .subgroup import SubgroupTest, subgroup_test

_FIELD_OPS = ("mul", "sqr", "add", "sub", "neg", "inv", "select", "cswap", "is_zero")
_DOUBLE_PRODUCT = "point_mul2_vartime"
_OF_ANY_POINT = {"scalarmult", "scalarmult_vartime", "point_mul", _DOUBLE_PRODUCT}
_OF_THE_BASE = {"scalarmult_base", "point_mul_base", _DOUBLE_PRODUCT}
_TESTING = {"scalarmult", "scalarmult_vartime", "point_decode"}  # for the subgroup
_WINDOW_TABLE_BYTES = 8 * 1024
# The base point's odd multiples: the share of `table_bytes` that is kept for them, and their limit.
_ODD_SHARE, _MOST_ODD_MULTIPLES = 1 / 8, 64
# The bytes that a scan reads in a cycle, in general registers and in vectors.
_SCANNED_BY_WORDS, _SCANNED_BY_VECTORS = 12, 24


@dataclass(frozen=True)
class CurvePlan:
    curve: Curve
    chosen: ChosenOps
    field_bits: int
    scalar_bytes: int
    formulas: Mapping[str, PointFormula]
    calls: Mapping[str, Calls]
    packed: Mapping[str, PointFormula]  # for a variable base in lanes
    staged: Mapping[str, Stages]  # the same, where their code would be too long; or none
    multiples: Multiples  # of the base point
    has_minus_one: bool  # as the a of an Edwards curve that the combs are on
    subgroup: SubgroupTest | None  # None if no point that is given needs a test
    wants_batches: bool  # whether the description asks for ops of the field too
    tuned: Mapping[str, Loops] = field(default_factory=dict)  # by the back end's name
    races: tuple[TunedLoops, ...] = ()  # every core's entries
    _combs: dict[Backend, Comb | None] = field(default_factory=dict, init=False)

    @property
    def ops(self) -> tuple[str, ...]:
        return self.chosen.curve

    @property
    def field_bytes(self) -> int:
        return -(-self.field_bits // 8)

    @property
    def stored_bytes(self) -> int:
        """Of a `NAME_point`."""
        return self.field_bytes * (4 if self.curve.form == "edwards" else 3)

    @property
    def encoded_bytes(self) -> tuple[int, int]:
        """Of a finite point, with compression and without."""
        if self.curve.form == "edwards":
            return (self.field_bits // 8 + 1,) * 2
        return 1 + self.field_bytes, 1 + 2 * self.field_bytes

    def loops_on(self, backend: Backend) -> Loops:
        return self.tuned.get(backend.name, Loops())

    def is_staged(self, build: Build) -> bool:
        """Whether its formulas in lanes call `mul`, if it has any."""
        ops = {kernel.contract.op for kernel in build.kernels}
        return any(PACKED + x.formula.name not in ops for x in self.packed.values())

    def has_room_for(self, window: int) -> bool:
        """On the stack."""
        return window <= 2 or 5 * self.field_bytes << window - 1 <= _WINDOW_TABLE_BYTES

    @property
    def window(self) -> int:
        """Where windows are used: the fewest additions, with a table's entry as more than one."""
        if self.curve.form in ("montgomery", "binary"):
            return 0
        bits, widths = 8 * self.scalar_bytes, filter(self.has_room_for, WINDOWS)
        return self.curve.window or min(widths, key=lambda x: bits // x + 1.5 * (1 << x - 1))

    def window_on(self, backend: Backend) -> int:
        """0 for a ladder."""
        curve, tuned = self.curve, self.loops_on(backend).window
        if curve.form == "weierstrass" and (backend.lanes > 1 or curve.method == "ladder"):
            return 0
        may_climb = suits_hamburg(curve) and not curve.method
        if curve.window or not self.window or (tuned == 0 and not may_climb):
            return self.window
        return tuned if tuned is not None else 0 if may_climb else self.window

    def windows(self, width: int) -> int:
        """The top digit takes the carry out of the scalar's last bit."""
        return 8 * self.scalar_bytes // width + 1

    def careful(self, width: int) -> int:
        """How many digits, from the lowest, may meet an equal point or an infinite one.

        In a group of prime order n, that takes a total so far of at least n minus the largest
        digit, or of 0, which the digits before it show.
        """
        if self.curve.cofactor > 1:
            return self.windows(width)
        bits = 8 * self.scalar_bytes
        totals = ((1 << bits >> width * at) + (2 << width) for at in range(self.windows(width)))
        return sum(total >= self.curve.order for total in totals)

    @property
    def entry_coordinates(self) -> int:
        return 3 if self.curve.form in ("edwards", "montgomery") else 2

    @property
    def comb_step(self) -> str:
        """The role of the formula that adds an entry."""
        return "comb_add" if "comb_add" in self.formulas else "add_affine"

    def entry_bytes(self, build: Build) -> int:
        return (
            self.entry_coordinates * build.accepted.words // build.backend.lanes * cell_bytes(build)
        )

    def comb_costs(self, build: Build, product: float) -> Costs:
        """Given the cycles of a product. A formula's sums add about a fifth."""
        backend, calls = build.backend, self.calls
        step = 1.2 * product * calls[self.comb_step].products
        total = 1.4 * product * calls["comb_sum"].products if "comb_sum" in calls else 0
        rate = _SCANNED_BY_WORDS if backend.is_scalar else _SCANNED_BY_VECTORS
        return Costs(step, 0.9 * step, self.entry_bytes(build) * backend.lanes / rate, total)

    def comb_on(self, build: Build) -> Comb | None:
        """None if not even one entry for each lane fits."""
        if build.backend not in self._combs:
            whole = self.curve.table_bytes
            rooms = [int(whole * (1 - _ODD_SHARE))] * self.interleaves_on(build.backend) + [whole]
            combs = (self._best_comb(build, room) for room in rooms if self.combs_on(build.backend))
            self._combs[build.backend] = next(filter(None, combs), None)
        return self._combs[build.backend]

    def _best_comb(self, build: Build, room: int) -> Comb | None:
        backend, curve = build.backend, self.curve
        fitting = [*shapes(curve, backend.lanes, room // self.entry_bytes(build))]
        teeth = curve.teeth or self.loops_on(backend).teeth
        cost = self.comb_costs(build, modelled(build, COMPILERS[backend].cores) / 2).of
        if teeth:  # or as many as there is room for
            fitting = [x for x in fitting if x.teeth <= teeth]
        fitting.sort(key=lambda x: (-x.teeth * bool(teeth), cost(x)))
        return next((x for x in fitting if is_finite(x, curve.order)), None)

    def comb_bytes(self, build: Build) -> int:
        comb = self.comb_on(build)
        return comb.combs * comb.entries * self.entry_bytes(build) if comb else 0

    def interleaves_on(self, backend: Backend) -> bool:
        """In lanes, a doubling on a cubic takes as many rounds as a whole step of the ladder."""
        is_packed = self.curve.form == "edwards" and self.packs(backend.lanes)
        return _DOUBLE_PRODUCT in self.ops and (backend.lanes == 1 or is_packed)

    @property
    def odd_multiples(self) -> int:
        """Of any point, which interleaved windows keep on the stack."""
        return next(1 << window - 1 for window in (4, 3, 2) if self.has_room_for(window))

    def odd_multiple_bytes(self, build: Build) -> int:
        if build.backend.lanes == 1:
            return self.entry_bytes(build)
        return 4 * build.accepted.words // build.backend.lanes * build.accepted.word // 8

    def odd_multiples_on(self, build: Build) -> int:
        """Of the base point, in what the combs leave. None is infinite, and the first is itself."""
        room = (self.curve.table_bytes - self.comb_bytes(build)) // self.odd_multiple_bytes(build)
        return 1 << max(min(room, self.curve.order // 2, _MOST_ODD_MULTIPLES), 1).bit_length() - 1

    @property
    def constants(self) -> dict[str, int]:
        staged = (each.whole for each in self.staged.values())
        used = (
            x.constants.items() for x in (*self.formulas.values(), *self.packed.values(), *staged)
        )
        return {"one": 1} | {name: value for items in used for name, value in items}

    @property
    def bits_after_ladder(self) -> int:
        """The low bits that Hamburg's ladder leaves to the complete law.

        Its scalar is 2^L plus a residue, for an order of L bits. It goes from m and m + 1 times the
        point, and is safe while their sum is below the order.
        """
        order = self.curve.order
        largest = (1 << order.bit_length()) + order - 1
        return next(bits for bits in count() if 2 * (largest >> bits) + 1 < order)

    def combs_on(self, backend: Backend) -> bool:
        """Combs have products enough to fill any register, so pairs of limbs gain them nothing."""
        is_paired = backend.unit and backend.unit.paired
        return not _OF_THE_BASE.isdisjoint(self.ops) and not is_paired

    def packs(self, lanes: int) -> bool:
        """Every formula has four products at a time."""
        return bool(self.packed) and lanes in (2, 4)

    def fused(self, backend: Backend, room: int, mul: int, sqr: int) -> Iterator[str]:
        """The ops that fit so many instructions in all, given those of a product and a square.

        Each loop has the whole room to itself.
        """
        variable = [role for role, x in self.formulas.items() if x.is_hot and role != "comb_add"]
        if self.curve.form == "weierstrass":
            variable = [x for x in variable if (x == "ladder") != bool(self.window_on(backend))]
        has_variable = backend.lanes == 1 and not _OF_ANY_POINT.isdisjoint(self.ops)
        loops = [variable * has_variable, [self.comb_step] * self.combs_on(backend)]
        if variable == ["ladder"] and self.curve.form == "weierstrass":
            loops.append(["add_affine", "double"] * self.interleaves_on(backend))
        roles: dict[str, bool] = {}
        for loop in loops:
            left = room
            for role in loop:
                squares = self.calls[role].count("sqr")
                left -= mul * (self.calls[role].products - squares) + sqr * squares
                roles[role] = left >= 0 and roles.get(role, True)
        return (FORMULA + self.formulas[role].formula.name for role, fits in roles.items() if fits)


def cell_bytes(build: Build) -> int:
    """Of a comb's table. A narrow multiplier's limbs take only half of their lanes."""
    unit = build.backend.unit
    return 4 if unit and unit.batch and not unit.splits_products else build.accepted.word // 8


def plan_curve(
    description: Description, curve: Curve, *, for_host: bool = False
) -> tuple[Description, CurvePlan]:
    """Also gives the description with the point formulas, and with the field's ops in use.

    A host checks its points itself.
    """
    modulus = description.modulus
    is_binary, field_bytes = curve.form == "binary", -(-description.bits // 8)
    named = description.ops or tuple(FORMULA + name for name in description.formulas)
    offered, chosen = curve_ops(curve.form), choose_ops(description, curve)
    ops = {*chosen.curve}
    shared = {"binary": ("mul2", "muladd"), "weierstrass": ("muladd",)}.get(curve.form, ())
    subgroup = subgroup_test(curve, modulus) if ops & _TESTING and not for_host else None
    formulas = point_formulas(description, ops, subgroup)
    packed = packed_formulas(description, staged=False) if ops & _OF_ANY_POINT else {}
    staged = _staged(description) if packed else {}
    calls = {
        role: as_calls(each.formula, shared * curve.shared_products, is_binary=is_binary)
        for role, each in formulas.items()
    }
    bits = description.bits if curve.form == "montgomery" else curve.order.bit_length()
    scalar_bytes = -(-bits // 8)
    if ops & _OF_THE_BASE:
        _check_table(curve, field_bytes)
    plan = CurvePlan(
        curve,
        chosen,
        description.bits,
        scalar_bytes,
        formulas,
        calls,
        packed,
        staged,
        Multiples(*comb_curve(curve, modulus), curve.order),
        has_minus_one(curve, modulus),
        subgroup,
        not for_host and any(op not in offered for op in named),
    )
    called = {op for each in calls.values() for op, _ in each.calls} - {"copy"}
    called |= {*subgroup.ops} if subgroup else set()
    called |= {"carry"} if ops & {"point_decode", "point_decode_any"} else set()
    wanted = {*_FIELD_OPS, "from_bytes", "to_bytes", *called, *named} - {*offered}
    own = {each.formula.name: each.formula for each in (*formulas.values(), *packed.values())}
    own |= {x.name: x for each in staged.values() for x in each.shuffles}
    every = {**description.formulas, **own}
    return replace(description, formulas=every, ops=check_ops(wanted, every, "ops")), plan


def _check_table(curve: Curve, field_bytes: int) -> None:
    """For one comb of plain words. A back end whose limbs take more gets fewer teeth."""
    if curve.teeth and -(-field_bytes // 2) * 4 << curve.teeth - 1 >= curve.table_bytes:
        cause = f"no comb with that many teeth fits {curve.table_bytes} bytes"
        raise InputError(cause, key="curve", hint="Raise `table_bytes`, or leave `teeth` out.")


def _staged(description: Description) -> dict[str, Stages]:
    formulas = packed_formulas(description, staged=True)
    staged = {role: x for role, each in formulas.items() if (x := in_stages(each))}
    return staged if staged.keys() == formulas.keys() else {}
