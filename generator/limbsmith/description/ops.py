"""The table of ops: what each function over a ring's elements takes, computes and says."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

from ..errors import InputError
from .model import Description, Expression, FieldKind, Formula, Name, Product, Square, Step
from .names import unknown
from .step_parser import parse_steps
from .steps import operands

FORMULA = "formula:"
PACKED = "packed:"  # a formula whose values share the lanes of a batch
CURVE_FORMULA = "curve_"  # starts the name of each point formula
CURVE_OPS = ("scalarmult", "scalarmult_base", "scalarmult_vartime")
POINT_OPS = (
    *("point_decode", "point_decode_any", "point_encode", "point_neutral", "point_base"),
    *("point_neg", "point_add", "point_equal", "point_mul", "point_mul_base", "point_mul2_vartime"),
)
SCALAR_FIELD = "scalar"  # the field modulo a curve's order
# Every ring has these two, and a plan is chosen by their speed.
PRODUCTS = ("mul", "sqr")
RING_OPS = ("mul", "sqr", "add", "sub", "mul2", "muladd")  # of a cyclic ring


@dataclass(frozen=True)
class Operand:
    name: str
    role: Literal["in", "out", "inout"] = "in"
    type: Literal["element", "bytes", "uint32"] = "element"
    is_loose: bool = False  # an element whose limbs may fill their words
    is_big_endian: bool = False
    is_wide: bool = False  # bytes for twice an element's length


@dataclass(frozen=True)
class Op:
    """A kernel is traced from `text`, in the language of formulas. An op without any is a loop."""

    name: str
    operands: tuple[Operand, ...] = ()
    text: str = ""
    says: str = ""  # in its contract, where `text` does not say it all
    # `zero`: 1 if the last step gives 0, else 0. `reduced`: -1 if its bytes were reduced, else 0.
    returns: Literal["", "zero", "reduced"] = ""
    # Whether the last operand is a bit. If that is 0, the outputs are the inputs, in their order.
    is_conditional: bool = False
    kinds: tuple[FieldKind, ...] = ("prime", "binary")
    # Whether a formula may have its name, and then displaces it. Stored descriptions rely on that.
    gives_way: bool = False
    formula: Formula | None = None

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        inputs = (operand.name for operand in self.operands if operand.role != "out")
        return self.formula.steps if self.formula else parse_steps(self.text, inputs)

    @property
    def meaning(self) -> str:
        return self.says or self.text

    @property
    def is_scalar(self) -> bool:
        """Whether it works on an element as one number, which general registers do best."""
        return bool(self.returns) or any(operand.type == "bytes" for operand in self.operands)

    @property
    def products(self) -> int:
        """Of two elements."""
        words = {Name(operand.name) for operand in self.operands if operand.type == "uint32"}

        def count(value: Expression) -> int:
            is_product = isinstance(value, Product | Square) and not words & {*operands(value)}
            return is_product + sum(map(count, operands(value)))

        return sum(count(step.value) for step in self.steps)


_R, _S = Operand("r", "out"), Operand("s", "out")
_A, _B, _C, _D = map(Operand, "abcd")
_K, _BIT = Operand("k", type="uint32"), Operand("bit", type="uint32")
_BYTES_IN, _BYTES_OUT = Operand("a", type="bytes"), Operand("r", "out", "bytes")
_modular = partial(Op, kinds=("prime",), gives_way=True)
_binary = partial(Op, kinds=("binary",))

# In the order of the header.
_TABLE = (
    Op("mul", (_R, _A, _B), "r = a * b"),
    Op("sqr", (_R, _A), "r = a^2"),
    Op("add", (_R, _A, _B), "r = a + b"),
    Op("sub", (_R, _A, _B), "r = a - b"),
    Op("neg", (_R, _A), "r = -a"),
    Op("carry", (_R, replace(_A, is_loose=True)), "r = a", "r = a, with tight limbs"),
    Op("mul2", (_R, _S, _A, _B, _C), "r = a * b; s = a * c", "r = a * b and s = a * c"),
    Op("muladd", (_R, _A, _B, _C, _D), "r = a * b + c * d"),
    Op("mul_small", (_R, _A, _K), "r = a * k"),
    _modular("halve", (_R, _A), "r = a / 2"),
    _modular("one", (_R,), "r = 1"),
    Op("sqr_n", says="r = a squared k times. The time depends on k, so k must be public."),
    Op("pow", says="r = a^e, with 0^0 = 1. e is little-endian, and may be secret."),
    Op("inv", says="r = 1 / a, or 0 if a has no inverse"),
    Op(
        "sqrt",
        says="r = a square root of a, and returns 0. If there is none, r = 0 and returns -1.",
    ),
    _binary(
        "trace", says="Returns a + a^2 + a^4 + ..., the sum of a's conjugates, which is 0 or 1"
    ),
    _binary("half_trace", says="r = a + a^4 + a^16 + ..., so that r^2 + r = a + trace(a)"),
    Op("select", (_R, _A, _B, _BIT), "r = b", "r = bit ? b : a", is_conditional=True),
    Op(
        "cswap",
        (Operand("a", "inout"), Operand("b", "inout"), _BIT),
        "t = a; a = b; b = t",
        "Swaps a and b unless bit is 0",
        is_conditional=True,
    ),
    Op("is_zero", (_A,), "z = a", "Returns 1 if a is 0 in the field, else 0", returns="zero"),
    _modular("equal", (_A, _B), "z = a - b", "Returns 1 if a = b in the field, else 0", "zero"),
    Op(
        "from_bytes",
        (_R, _BYTES_IN),
        "r = a",
        "r = a, little-endian. Returns -1 if a had to be reduced, else 0.",
        returns="reduced",
    ),
    Op("to_bytes", (_BYTES_OUT, _A), "r = a", "r = a, little-endian and fully reduced"),
    _modular(
        "from_bytes_be",
        (_R, replace(_BYTES_IN, is_big_endian=True)),
        "r = a",
        "r = a, big-endian. Returns -1 if a had to be reduced, else 0.",
        returns="reduced",
    ),
    _modular(
        "to_bytes_be",
        (replace(_BYTES_OUT, is_big_endian=True), _A),
        "r = a",
        "r = a, big-endian and fully reduced",
    ),
    _modular(
        "from_wide_bytes",
        (_R, replace(_BYTES_IN, is_wide=True)),
        "r = a",
        "r = a, little-endian and twice an element's length, reduced",
    ),
)
OPS = {op.name: op for op in _TABLE}
SCALAR_OPS = tuple(f"{SCALAR_FIELD}_{op.name}" for op in _TABLE if "prime" in op.kinds)


def op_named(description: Description, name: str) -> Op:
    """One of the table's, or `formula:NAME`."""
    return OPS.get(name) or formula_op(description.formulas[name.removeprefix(FORMULA)])


def formula_op(formula: Formula) -> Op:
    # A name may be both an input and an output, but two C parameters cannot share one.
    taken, outputs = {*formula.inputs, *formula.outputs}, []
    for name in formula.outputs:
        if name in formula.inputs:
            while name in taken:
                name += "_out"
            taken.add(name)
        outputs.append(Operand(name, "out"))
    return Op(FORMULA + formula.name, (*outputs, *map(Operand, formula.inputs)), formula=formula)


def kernel_ops(description: Description) -> tuple[str, ...]:
    """The straight-line ops of the description's ring."""
    if not description.modulus:
        return PRODUCTS
    own = (op.name for op in _TABLE if op.text and description.kind in op.kinds)
    return *own, *(FORMULA + name for name in description.formulas)


def curve_ops(form: str) -> tuple[str, ...]:
    """All that `ops` may name of a curve, besides its field's ops."""
    own = CURVE_OPS if form == "binary" else CURVE_OPS[:2]
    return own if form == "montgomery" else (*own, *POINT_OPS, SCALAR_FIELD, *SCALAR_OPS)


def check_ops(
    names: Iterable[str], formulas: Collection[str], key: str, others: Iterable[str] = ()
) -> tuple[str, ...]:
    """The named ops in the header's order. A formula may be named without `formula:`."""
    known = (*OPS, *(FORMULA + name for name in formulas), *others)
    chosen = set()
    for name in names:
        matches = [op for op in (FORMULA + name, name, name.lower()) if op in known]
        if not matches:
            raise unknown("op", name, known, key)
        chosen.add(matches[0])
    if not chosen:
        raise InputError("no op is named", key=key, hint="Leave it out to get the whole API.")
    return tuple(op for op in known if op in chosen)
