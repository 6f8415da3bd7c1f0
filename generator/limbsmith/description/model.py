"""A checked description: what the user asked for, with every open choice left as None."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..maths.towers import Fields

FieldKind = Literal["prime", "binary", "integer", "cyclic"]
Reduction = Literal["barrett", "crandall", "montgomery", "solinas", "lazy"]
CurveForm = Literal["weierstrass", "edwards", "montgomery", "binary"]
RuleKind = Literal["product", "square", "toeplitz"]


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Number:
    value: int


@dataclass(frozen=True)
class Sum:
    """Terms with a sign of +1 or -1 each. A lone negative term is a negation."""

    terms: tuple[tuple[int, Expression], ...]


@dataclass(frozen=True)
class Product:
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Square:
    base: Expression


@dataclass(frozen=True)
class Quotient:
    dividend: Expression
    divisor: int


Expression = Name | Number | Sum | Product | Square | Quotient


@dataclass(frozen=True)
class Step:
    """`target = value`. A later step may assign the same name again."""

    target: str
    value: Expression


@dataclass(frozen=True)
class Rule:
    """A bilinear algorithm that is known to compute its product."""

    name: str
    kind: RuleKind
    ways: int
    steps: tuple[Step, ...]
    products: int


@dataclass(frozen=True)
class Formula:
    name: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    steps: tuple[Step, ...]
    levels: tuple[int, ...] = ()  # in a tower, of each output and then each input


@dataclass(frozen=True)
class Decomposition:
    """A rule or built-in method, with no child, a lone child or one child per product."""

    name: str
    children: tuple[Decomposition, ...] = ()

    def __str__(self) -> str:
        if not self.children:
            return self.name
        return f"{self.name}({', '.join(map(str, self.children))})"


@dataclass(frozen=True)
class PolynomialForm:
    """A modulus as f(t), for a monic f with small coefficients."""

    t: int
    coefficients: tuple[int, ...]  # of t^0, t^1, ..., without the leading 1


@dataclass(frozen=True)
class Bounds:
    """The range of each limb of a host's element, and perhaps an exclusive limit on its value."""

    minimum: tuple[int, ...]
    maximum: tuple[int, ...]
    below: int | None = None

    @property
    def signed(self) -> bool:
        return min(self.minimum) < 0


@dataclass(frozen=True)
class Boundary:
    """Elements as a host passes them. Only a modulus has bounds; other kinds fill their words."""

    limbs: tuple[int, ...]
    word: int
    inputs: Bounds | None
    outputs: Bounds | None
    scale: int = 1


@dataclass(frozen=True)
class Parameter:
    """One of the op's arguments, by its place in the C API; or one word of it, by value."""

    operand: int
    word: int | None = None


@dataclass(frozen=True)
class Encoding:
    """How a host passes the numbers of a whole operation."""

    byte_order: Literal["", "little", "big"] = ""  # without one they are in the host's limbs
    scalar_bits: int = 0
    is_jacobian: bool = False
    infinity: tuple[int, ...] | None = None  # its coordinates
    has_status: bool = False


@dataclass(frozen=True)
class HostFunction:
    symbol: str
    op: str
    parameters: tuple[Parameter, ...]
    boundary: Boundary
    features: tuple[str, ...] = ()  # what the host has checked the CPU for
    targets: tuple[str, ...] = ()  # those that get assembly; all, if empty
    # Of a function that is more than a kernel: the operands that lie end to end behind each
    # argument. One that is ignored has none.
    pointers: tuple[tuple[str, ...], ...] = ()
    encoding: Encoding | None = None  # of a whole operation


@dataclass(frozen=True)
class FeatureWord:
    """A 32-bit variable in which an Arm host keeps what the CPU has."""

    symbol: str
    bits: tuple[tuple[str, int], ...]  # of each feature


@dataclass(frozen=True)
class Host:
    functions: tuple[HostFunction, ...]
    dispatch: bool = False
    feature_word: FeatureWord | None = None


@dataclass(frozen=True)
class Curve:
    form: CurveForm
    a: int
    b: int  # an Edwards curve's d; 0 for a Montgomery curve
    base: tuple[int, int]  # with a Montgomery curve's v
    order: int  # of the base point, and an odd prime
    cofactor: int
    method: str | None = None  # for a variable base: ladder or windows
    window: int | None = None
    teeth: int | None = None
    table_bytes: int = 64_000
    shared_products: bool = True  # whether formulas may call `mul2` and `muladd`


@dataclass(frozen=True)
class Xtr:
    order: int  # a prime that divides p^2 - p + 1
    base: tuple[int, int]  # the trace of an element of that order


@dataclass(frozen=True)
class Cyclic:
    """Polynomials modulo x^degree - wrap, whose coefficients are taken modulo 2^bits."""

    degree: int
    wrap: int  # 1 or -1
    bits: int

    @property
    def is_binary(self) -> bool:
        return self.bits == 1

    @property
    def cell(self) -> int:
        """The bits that a coefficient is kept in."""
        return 1 if self.is_binary else 16

    @property
    def polynomial(self) -> str:
        return f"x^{self.degree} {'-' if self.wrap > 0 else '+'} 1"


@dataclass(frozen=True)
class Extension:
    name: str
    variable: str
    mul: Decomposition | None = None
    sqr: Decomposition | None = None


@dataclass(frozen=True)
class Tower:
    fields: Fields
    levels: tuple[Extension, ...]  # from level 1 up
    formulas: Mapping[str, Formula] = field(default_factory=dict)


@dataclass(frozen=True)
class Description:
    name: str
    kind: FieldKind
    modulus: int  # in a binary field, the polynomial's bits; 0 for plain integers and rings
    bits: int  # of one element
    rules: Mapping[str, Rule]  # the bundled ones and the user's
    source: str = ""  # names the description in messages
    ops: tuple[str, ...] | None = None
    limbs: tuple[int, ...] | None = None  # widths, least significant first
    word: int | None = None  # set whenever `limbs` is
    mul: Decomposition | None = None
    sqr: Decomposition | None = None
    form: PolynomialForm | None = None
    reduction: Reduction | None = None
    formulas: Mapping[str, Formula] = field(default_factory=dict)
    curve: Curve | None = None
    xtr: Xtr | None = None
    ring: Cyclic | None = None
    tower: Tower | None = None
    host: Host | None = None
    boundary: Boundary | None = None  # of the host's function that is being generated
    core: str = ""  # whose entries are wanted, where a plan has some for several
