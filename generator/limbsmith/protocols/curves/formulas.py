"""The bundled point formulas, fitted to one curve."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache

from ... import resources
from ...description.curve import group_of, suits_hamburg
from ...description.decoding import decode_toml
from ...description.formulas import make_formula
from ...description.model import Curve, Description, Formula, Number
from ...description.ops import CURVE_FORMULA
from ...description.tables import Table
from ...maths import gf2x, numbers
from ...maths.groups import Edwards, Group, Point
from ...representations.lanes.rounds import LARGEST_WEIGHT
from .subgroup import ByOrder, Descent, SubgroupTest, Traces, cubic_of

# A coefficient below this is written into the steps. A longer one stays an input.
_SHORT = 1 << 24
# Among general products in lanes, a coefficient is cheaper as one more operand.
_SHORT_IN_LANES = LARGEST_WEIGHT + 1


@dataclass(frozen=True)
class PointFormula:
    formula: Formula
    constants: Mapping[str, int]  # the last inputs, which the loops load once
    is_hot: bool  # whether it is worth a kernel of its own


def point_formulas(
    description: Description, ops: Collection[str], test: SubgroupTest | None
) -> dict[str, PointFormula]:
    """By the name that the loops know each by, the most often run first."""
    curve = description.curve
    assert curve is not None
    hot, cold = _wanted(curve, description.modulus)
    cold |= _for_subgroup(curve, test) | _for_points(curve, ops)
    constants = _constants(curve, description.modulus)
    return {
        role: _fitted(description, role, source, constants, _SHORT, is_hot=role in hot)
        for role, source in (hot | cold).items()
    }


def packed_formulas(description: Description, *, staged: bool) -> dict[str, PointFormula]:
    """Those of a variable base in lanes, the most often run first. Some curves have none."""
    curve, modulus = description.curve, description.modulus
    assert curve is not None
    wanted = {}
    if curve.form == "montgomery":
        wanted = {"ladder": "montgomery.ladder"}
    elif suits_hamburg(curve) and curve.method != "windows":
        wanted = {"lanes_ladder": "weierstrass.ladder_by_short_sums"}
    elif curve.form == "edwards" and is_complete(curve, modulus):
        wanted = {"lanes_double": "edwards.double_by_squares", "lanes_add": "edwards.add"}
    constants, fitted = _constants(curve, modulus), {}
    for role, source in wanted.items():
        short = _SHORT_IN_LANES if staged or role == "lanes_add" else _SHORT
        fitted[role] = _fitted(description, role, source, constants, short, is_hot=True)
    return fitted


def is_complete(curve: Curve, modulus: int) -> bool:
    """Whether one addition law serves every pair of an Edwards curve's points."""
    return (numbers.jacobi(curve.a, modulus), numbers.jacobi(curve.b, modulus)) == (1, -1)


@cache
def comb_curve(curve: Curve, modulus: int) -> tuple[Group, Point]:
    """With its base point. For a Montgomery curve it is an Edwards curve, at best with a = -1."""
    if curve.form != "montgomery":
        return group_of(curve, modulus), curve.base
    (u, v), a, d = curve.base, curve.a + 2, curve.a - 2
    x, y = u * pow(v, -1, modulus) % modulus, (u - 1) * pow(u + 1, -1, modulus) % modulus
    if root := numbers.square_root(-a % modulus, modulus):
        x, a, d = x * root % modulus, -1, -d * pow(a, -1, modulus)
    return Edwards(modulus, a % modulus, d % modulus), (x, y)


def has_minus_one(curve: Curve, modulus: int) -> bool:
    group, _ = comb_curve(curve, modulus)
    return isinstance(group, Edwards) and group.a == modulus - 1


def _wanted(curve: Curve, modulus: int) -> tuple[dict[str, str], dict[str, str]]:
    """Where the hot formulas and the others are, as FORM.NAME."""

    def own(*names: str) -> dict[str, str]:
        return {name: f"{curve.form}.{name}" for name in names}

    if curve.form == "weierstrass":
        double = "weierstrass.double" + "_minus3" * (curve.a == modulus - 3)
        ladder = ["ladder_start", "ladder_scale", "ladder_end", "complete_double"]
        cold = own("residual", "affine", *ladder * suits_hamburg(curve))
        hot = own(*["ladder"] * suits_hamburg(curve)) | {"double": double} | own("add_affine")
        return hot, cold | {"comb_sum": "weierstrass.complete_sum"}
    add = {"comb_add": "edwards.comb_add" + "_minus1" * has_minus_one(curve, modulus)}
    total = {"comb_sum": "edwards.add"}
    if curve.form == "edwards":
        dual = ["add_dual"] * (not is_complete(curve, modulus))
        return own("double", "double_extended", "add") | add, own("residual", *dual) | total
    if curve.form == "montgomery":
        return own("ladder") | add, total | {"double_extended": "edwards.double_extended"}
    return own("ladder"), own("residual", "recover", "double", "add_affine", "affine")


def _for_subgroup(curve: Curve, test: SubgroupTest | None) -> dict[str, str]:
    on_edwards = curve.form == "edwards"
    sources = []
    if isinstance(test, Traces):
        sources = ["binary.halve"] * bool(test.halvings)
    elif isinstance(test, Descent):
        sources = ["cubic.move", *["cubic.preimage"] * (len(test.isogenies) > 1)]
        sources += ["edwards.to_cubic"] * on_edwards
    elif isinstance(test, ByOrder) and test.needs_pairing:
        sources = ["cubic.tangent", "cubic.line", "cubic.mismatch"]
        sources += ["edwards.to_cubic", "weierstrass.affine"] * on_edwards
    return {source.split(".")[1]: source for source in sources}


def _for_points(curve: Curve, ops: Collection[str]) -> dict[str, str]:
    if curve.form == "edwards":
        users, sources = ["point_decode", "point_decode_any"], ["edwards.square_of_x"]
    else:
        users = ["point_add", "point_equal", "point_mul2_vartime"]
        sources = ["cubic.chord_slope", "cubic.tangent_slope", "cubic.sum_on_line"]
    return {x.split(".")[1]: x for x in sources if any(op in ops for op in users)}


def _constants(curve: Curve, modulus: int) -> dict[str, int]:
    a, b = curve.a, curve.b
    if curve.form == "binary":
        root = gf2x.square_root(b, modulus)
        return {"a": a, "b": b, "root_b": root, "a1": 1, "a2": a, "a4": 0, "one": 1}
    values = {
        "weierstrass": {"a": a, "b": b, "b3": 3 * b},
        "edwards": {"a": a, "d": b, "gap": a - b},
        "montgomery": {"a24": (a - 2) * pow(4, -1, modulus)},
    }[curve.form]
    if isinstance(group := comb_curve(curve, modulus)[0], Edwards):
        values |= {"a": group.a, "d": group.d}
    cubic = cubic_of(curve, modulus)
    values |= {"a1": 0, "a2": cubic.a2, "a4": cubic.a4}
    return {name: value % modulus for name, value in values.items()} | {"one": 1}


@cache
def _bundled(form: str) -> Table:
    return Table(decode_toml(resources.bundled("points")[form].read_bytes())).table("formulas")


def _fitted(
    description: Description,
    role: str,
    source: str,
    constants: Mapping[str, int],
    limit: int,
    *,
    is_hot: bool,
) -> PointFormula:
    form, name = source.split(".")
    table = _bundled(form).table(name)
    modulus, inputs = description.modulus, table.names("inputs")
    used = {name: constants[name] for name in inputs if name in constants}
    if description.kind == "binary":
        short = {name: value for name, value in used.items() if value < 2}
    else:
        signed = {name: min(value, value - modulus, key=abs) for name, value in used.items()}
        short = {name: value for name, value in signed.items() if abs(value) < limit}
    short.pop("one", None)
    entries = {
        "inputs": [name for name in inputs if name not in short],
        "outputs": table.names("outputs"),
        "steps": [*(f"{name} = {value}" for name, value in short.items()), table.lines("steps")],
    }
    formula = make_formula(CURVE_FORMULA + role, Table(entries), description.kind, modulus)
    steps = tuple(step for step in formula.steps if not isinstance(step.value, Number))
    long = {name: value for name, value in used.items() if name not in short}
    return PointFormula(replace(formula, steps=steps), long, is_hot)
