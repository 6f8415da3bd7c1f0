"""Reads a manifest: what each kernel is held to."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from .certificate import MOST_BITS, Step, misfit
from .steps import Dispatcher, Procedure, read_dispatcher, read_procedure
from .words.node import ones

TARGETS = ("x86_64", "aarch64", "armv7")
ROUTINE = "routine"  # the op of one
STEP, SHUFFLE = "step", "shuffle"  # the ops of a tower's kernels: lane by lane, and across lanes
_ABI_FEATURES = {"x86_64": (), "aarch64": ("asimd",), "armv7": ("armv7", "vfp")}
_KINDS = ("prime", "binary", "integer", "cyclic")
_ARRAYS = ("element", "bytes")
_LARGEST_ARRAY = 1 << 16
_LONGEST_NAME = 255


class Part(NamedTuple):
    """One of the numbers in an argument of a tower's. Its places count whole vectors."""

    start: int
    step: int
    weights: tuple[int, ...]
    minimum: tuple[int, ...]
    maximum: tuple[int, ...]
    below: int | None

    def indices(self, lanes: int, lane: int) -> range:
        end = self.start + self.step * len(self.weights)
        return range(self.start * lanes + lane, end * lanes, self.step * lanes)


@dataclass(frozen=True)
class Argument:
    name: str
    role: str
    type: str
    word: int
    words: int
    weights: tuple[int, ...]
    minimum: tuple[int, ...]
    maximum: tuple[int, ...]
    below: int | None
    lanes: int
    operand: int  # its place in the API's order
    parts: tuple[Part, ...] = ()  # if it has any, no other word may be read or written

    @staticmethod
    def string(size: int) -> Argument:
        """One little-endian number in so many bytes."""
        terms = tuple(256**at for at in range(size)), (0,) * size, (255,) * size, None
        return Argument("bytes", "inout", "bytes", 8, size, *terms, 1, 0, (Part(0, 1, *terms),))

    @cached_property
    def in_parts(self) -> dict[int, tuple[int, int]]:
        """The range of each word that belongs to one."""
        return {
            at: (low, high)
            for x in self.parts
            for lane in range(self.lanes)
            for at, low, high in zip(x.indices(self.lanes, lane), x.minimum, x.maximum, strict=True)
        }

    def has(self, index: int) -> bool:
        return not self.parts or index in self.in_parts

    @property
    def by_value(self) -> bool:
        return self.type not in _ARRAYS

    @property
    def is_input(self) -> bool:
        return self.role != "out"

    @property
    def is_output(self) -> bool:
        return self.role != "in"

    @property
    def size(self) -> int:
        return self.words * self.word // 8

    def limits(self, index: int) -> tuple[int, int]:
        """The range of a word of the array. Padding is zero."""
        if self.parts:
            return self.in_parts.get(index, (0, 0))
        limb = index // self.lanes
        return (self.minimum[limb], self.maximum[limb]) if limb < len(self.weights) else (0, 0)

    def lane(self, lane: int) -> range:
        """The indices of one element's limbs."""
        return range(lane % self.lanes, len(self.weights) * self.lanes, self.lanes)


@dataclass(frozen=True)
class Formula:
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    steps: str


@dataclass(frozen=True)
class Inlined:
    """A kernel within a procedure. Offsets are into the frame."""

    origins: tuple[int, ...]  # of the arguments
    held: tuple[tuple[int, int, str], ...]  # an offset, a size, and the register that has those
    spills: range
    frame: int
    alignment: int
    length: int  # in instructions


class Ring(NamedTuple):
    """Polynomials modulo x^degree - wrap, with coefficients modulo 2^bits."""

    degree: int
    wrap: int
    bits: int

    @property
    def cell(self) -> int:
        return 1 if self.bits == 1 else 16


class Toeplitz(NamedTuple):
    """In each slot, r[i] becomes `factor` times the sum of a[diagonal + i - j] * r[j]."""

    slots: int
    rows: int
    columns: int
    vector_stride: int
    matrix_stride: int
    diagonal: int
    factor: int


class Level(NamedTuple):
    name: str
    variable: str
    wraps_to: tuple[int, ...]  # the element that its variable's lowest power outside it equals


@dataclass(frozen=True)
class Tower:
    prime: int
    levels: tuple[Level, ...]
    formulas: tuple[tuple[str, Formula, tuple[int, ...]], ...]  # each with its operands' levels
    inverses: frozenset[str]  # the procedures that are trusted to invert in the prime field

    @property
    def degrees(self) -> list[int]:
        """Over the prime field, which comes first."""
        return [1, *(len(level.wraps_to) for level in self.levels)]


@dataclass(frozen=True)
class Contract:
    symbol: str
    op: str
    target: str
    features: frozenset[str]
    file: str
    is_assembly: bool
    constant_time: bool
    in_place: bool  # whether an output may be the same buffer as an input
    probes_stack: bool  # whether it promises to skip no page
    lanes: int
    scale: int
    kind: str
    modulus: int  # 0 for plain integers
    arguments: tuple[Argument, ...]
    formula: Formula | None
    inlined: Inlined | None = None
    ring: Ring | None = None
    toeplitz: Toeplitz | None = None
    tower: Tower | None = None  # of a function over one of its levels

    def on(self, target: str) -> Contract:
        """The contract of compiled C. A compiler may use all that its ABI gives."""
        features = self.features | set(_ABI_FEATURES[target])
        return replace(self, target=target, features=features, probes_stack=False)


@dataclass(frozen=True)
class Manifest:
    contracts: tuple[Contract, ...]
    files: tuple[str, ...]  # all that were written with it
    procedures: tuple[Procedure, ...] = ()
    dispatchers: tuple[Dispatcher, ...] = ()


class ManifestError(Exception):
    def __init__(self, cause: str, path: Path, key: str) -> None:
        super().__init__(cause, path, key)
        self.cause, self.path, self.key = cause, path, key


def routine_contract(caller: Contract, promises: Sequence[Step]) -> Contract:
    """A routine's arguments are whole numbers. What it computes is left to its promises."""
    verb, *sizes = promises[0] if promises else ("",)
    word, arguments = 32 if caller.target == "armv7" else 64, []
    if verb != "routine" or len(sizes) not in (4, 6) or not all(type(x) is int for x in sizes):
        raise misfit("a routine's contract cannot be read")
    for at, (words, high) in enumerate(zip(sizes[::2], sizes[1::2], strict=True)):
        if not 0 < high.bit_length() <= words * word < MOST_BITS:
            raise misfit("a routine's bounds do not fit its words")
        weights = tuple(1 << offset for offset in range(0, words * word, word))
        limits = (0,) * words, tuple(min(high // weight, ones(word)) for weight in weights)
        head = "rab"[at], "in" if at else "out", "element", word, words
        arguments.append(Argument(*head, weights, *limits, high + 1, 1, at))
    # Nothing else of the caller is kept, so that kernels which share a routine share its contract.
    return replace(
        caller,
        symbol="",
        op=ROUTINE,
        file="",
        in_place=False,
        probes_stack=False,
        lanes=1,
        scale=1,
        kind="integer",
        modulus=0,
        arguments=tuple(arguments),
        formula=None,
    )


def is_manifest(path: Path) -> bool:
    """A file that cannot be read counts as one, so that the damage is reported."""
    try:
        if path.is_fifo():
            return False
        data = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return True
    return isinstance(data, dict) and "kernels" in data


def read_manifest(path: Path) -> Manifest:
    key = ""
    try:
        data = json.loads(path.read_bytes())
        contracts, procedures, dispatchers = [], [], []
        # A curve's files end with those of the field modulo its order.
        inner = {"scalar_field.": data["scalar_field"]} if "scalar_field" in data else {}
        for place, field in {"": data, **inner}.items():
            key = place.removesuffix(".")
            _require(field["format"] in (1, 2), f"format {field['format']!r} is not known")
            _require(field["kind"] in _KINDS, f"the kind must be one of {', '.join(_KINDS)}")
            for listed in ("kernels", "helpers")[: 1 + (field["kind"] == "cyclic")]:
                for index, kernel in enumerate(field[listed]):
                    key = f"{place}{listed}[{index}]"
                    contracts.append(_contract(field, kernel))
            for listed in ("functions", "helpers") * ("tower" in field):
                for index, kernel in enumerate(field["tower"][listed]):
                    key = f"tower.{listed}[{index}]"
                    contracts.append(_in_tower(field, kernel, is_public=listed == "functions"))
            for index, entry in enumerate(field.get("procedures", ())):
                key = f"{place}procedures[{index}]"
                _require(entry["target"] in TARGETS, f"the target {entry['target']!r} is not known")
                _file_name(entry["file"])
                if "chooses" in entry:
                    dispatchers.append(read_dispatcher(entry))
                else:
                    procedures.append(read_procedure(entry))
        key, files = "files", data.get("files", [])
        _require(isinstance(files, list), "the files must be a list")
        return Manifest(
            tuple(contracts), tuple(map(_file_name, files)), (*procedures,), (*dispatchers,)
        )
    except OSError as error:
        cause = error.strerror or str(error)
    except KeyError as error:
        cause = f"the key {error} is missing"
    except (TypeError, ValueError, IndexError, AttributeError, RecursionError) as error:
        cause = f"not a manifest: {error}"
    raise ManifestError(cause, path, key)


def _require(condition: bool, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def _number(value: Any) -> int:
    return value if type(value) is int else int(value, 0)


def _power(exponent: Any) -> int:
    _require(0 <= exponent < MOST_BITS, f"an offset of {exponent} bits is out of range")
    return 1 << int(exponent)


def _file_name(name: Any) -> str:
    fits = isinstance(name, str) and "\0" not in name and len(name.encode()) <= _LONGEST_NAME
    _require(fits, f"{name!r:.40} cannot be a file's name")
    return str(name)


def _contract(top: Mapping[str, Any], kernel: Mapping[str, Any]) -> Contract:
    op, target, file = str(kernel["op"]), kernel["target"], _file_name(kernel.get("file", ""))
    _require(op != ROUTINE, f"the op {op} is not a kernel's")
    _require(target in (*TARGETS, "c"), f"the target {target!r} is not known")
    modulus = _number(top.get("modulus") or 0)
    _require(modulus > 1 or (modulus == 0 and top["kind"] != "prime"), "it has no modulus")
    _require(top["kind"] != "prime" or modulus % 2 == 1, "its modulus is even")
    lanes = _number(kernel.get("lanes", 1))
    _require(lanes >= 1, "lanes must be at least 1")
    formula = None
    if op.startswith(("formula:", "packed:")):
        entry = top["formulas"][op.partition(":")[2]]
        formula = Formula(tuple(entry["inputs"]), tuple(entry["outputs"]), str(entry["steps"]))
    entries = ({**top["layouts"][x["layout"]], **x} if "layout" in x else x for x in kernel["args"])
    ring = _ring(top) if top["kind"] == "cyclic" else None
    arguments = tuple((_array if ring else _argument)(x, at, lanes) for at, x in enumerate(entries))
    _require(len({each.name for each in arguments}) == len(arguments), "two arguments share a name")
    return Contract(
        symbol=str(kernel["symbol"]),
        op=op,
        target=target,
        features=frozenset(map(str, kernel.get("features", ()))),
        file=file,
        is_assembly=target != "c" and not file.endswith(".c"),
        constant_time=kernel.get("constant_time") is not False,
        in_place=kernel.get("in_place", modulus != 0) is not False,
        probes_stack=top.get("stack_probes") is True,
        lanes=lanes,
        scale=_number(kernel.get("scale", 1)),
        kind=top["kind"],
        modulus=modulus,
        arguments=arguments,
        formula=formula,
        ring=ring,
        toeplitz=_toeplitz(kernel["toeplitz"]) if ring and op == "toeplitz" else None,
    )


def _in_tower(top: Mapping[str, Any], kernel: Mapping[str, Any], *, is_public: bool) -> Contract:
    contract = _contract(top, {**kernel, "op": STEP, "args": ()})
    layouts, op = top["tower"]["layouts"], str(kernel["op"])
    arguments = tuple(
        _in_parts(x, at, contract.lanes, layouts) for at, x in enumerate(kernel["args"])
    )
    _require(len({each.name for each in arguments}) == len(arguments), "two arguments share a name")
    _require(contract.kind == "prime", "a tower needs a prime")
    allowed = (1, contract.lanes) if op == SHUFFLE else (contract.lanes,)
    elements = (each for each in arguments if each.type == "element")
    _require(all(each.lanes in allowed for each in elements), "an argument has other lanes")
    contract = replace(contract, op=op, arguments=arguments)
    if is_public:
        return replace(contract, tower=_tower(top["tower"], contract.modulus))
    _require(op in (STEP, SHUFFLE, "from_bytes", "to_bytes", "is_zero"), f"a tower has no {op}")
    if op not in (STEP, SHUFFLE):
        _require(all(each.weights for each in arguments), f"{op} takes single numbers")
        return contract
    are_numbers = all(x.parts and x.type == "element" for x in arguments)
    _require(are_numbers, "it takes only arrays of numbers")
    counts = [(x.role, len(x.parts) * (x.lanes if op == SHUFFLE else 1)) for x in arguments]
    inputs, outputs = (
        tuple(f"{letter}{at}" for at in range(sum(count for own, count in counts if own == role)))
        for letter, role in (("x", "in"), ("y", "out"))
    )
    return replace(contract, formula=Formula(inputs, outputs, str(kernel["steps"])))


def _tower(entry: Mapping[str, Any], prime: int) -> Tower:
    levels = tuple(
        Level(str(x["name"]), str(x["variable"]), tuple(_number(k) % prime for k in x["wraps_to"]))
        for x in entry["levels"]
    )
    formulas = tuple(
        (name, Formula((*x["inputs"],), (*x["outputs"],), str(x["steps"])), (*x["levels"],))
        for name, x in entry["formulas"].items()
    )
    tower = Tower(prime, levels, formulas, frozenset(map(str, entry["inverses"])))
    for below, degree in pairwise(tower.degrees):
        _require(below < degree <= _LONGEST_NAME and degree % below == 0, "a degree is wrong")
    return tower


def _in_parts(entry: Mapping[str, Any], place: int, lanes: int, layouts: Any) -> Argument:
    """A lone number that fills it is also stated as in any other argument."""
    lanes = _number(entry.get("lanes", lanes)) if entry["type"] == "element" else 1
    whole = replace(_array(entry, place, lanes), type=str(entry["type"]))
    whole, parts = replace(whole, operand=_number(entry.get("operand", place))), []
    for start, step, layout in entry["numbers"]:
        size = len(layouts[layout]["offsets"]) * lanes
        one = _argument({**entry, **layouts[layout], "words": size}, place, lanes)
        parts.append(
            Part(_number(start), _number(step), one.weights, one.minimum, one.maximum, one.below)
        )
        _require(
            start >= 0 and step > 0 and (step == 1 or one.below is None), "a number is misplaced"
        )
        whole = one if (len(entry["numbers"]), size) == (1, whole.words) else whole
    whole = replace(whole, parts=tuple(parts))
    count, last = sum(len(x.weights) for x in parts) * lanes, max(whole.in_parts, default=-1)
    _require(whole.role != "inout" and last + 1 == whole.words, f"{whole.name} is not its numbers")
    _require(len(whole.in_parts) == count, f"the numbers of {whole.name} overlap")
    return whole


def _ring(top: Mapping[str, Any]) -> Ring:
    degree, wrap, modulus = (_number(top[key]) for key in ("degree", "wrap", "coefficients"))
    _require(modulus in [2 << x for x in range(16)], "its coefficients' modulus is no power of two")
    _require(degree > 0 and wrap in (1, -1), "its polynomial is not x^n - 1 or x^n + 1")
    return Ring(degree, wrap, modulus.bit_length() - 1)


def _toeplitz(entry: Mapping[str, Any]) -> Toeplitz:
    claim = Toeplitz(*(_number(entry[key]) for key in Toeplitz._fields))
    _require(min(claim) > 0 and max(claim) <= _LARGEST_ARRAY, "a leaf's sizes are out of range")
    return claim


def _array(entry: Mapping[str, Any], place: int, lanes: int) -> Argument:
    """A ring's, whose words may be anything."""
    name, role = str(entry["name"]), entry["role"]
    word, words = _number(entry["word"]), _number(entry["words"])
    _require(role in ("in", "out", "inout"), f"{name} has the role {role!r}")
    _require(word in (8, 16, 32, 64), f"{name} has words of {word} bits")
    _require(0 <= words <= 32 * _LARGEST_ARRAY, f"{name} has {words} words")
    return Argument(name, role, "element", word, words, (), (), (), None, lanes, place)


def _argument(entry: Mapping[str, Any], place: int, lanes: int) -> Argument:
    name, role, form = str(entry["name"]), entry["role"], str(entry.get("type", "element"))
    word, words = _number(entry["word"]), _number(entry["words"])
    low, high = (tuple(map(_number, entry[key])) for key in ("min", "max"))
    weights = tuple(
        map(_power, entry["offsets"]) if "offsets" in entry else map(_number, entry["weights"])
    )
    below = None if entry.get("below") is None else _number(entry["below"])
    lanes = lanes if form in _ARRAYS else 1
    _require(role in ("in", "out", "inout"), f"{name} has the role {role!r}")
    _require(word in (8, 16, 32, 64), f"{name} has words of {word} bits")
    _require(len(weights) == len(low) == len(high) > 0, f"{name} needs bounds for each weight")
    _require(len(weights) * lanes <= words <= _LARGEST_ARRAY, f"{name} has {words} words")
    _require(form in _ARRAYS or role == "in", f"{name} is passed by value, so must be an input")
    _require(min(weights) >= 0, f"{name} has a negative weight")
    for least, most in zip(low, high, strict=True):
        start = -(1 << word - 1) if least < 0 else 0
        fits = start <= least <= most < start + (1 << word)
        _require(fits, f"the bounds of {name} are empty or do not fit its words")
    smallest = sum(weight * least for weight, least in zip(weights, low, strict=True))
    _require(below is None or smallest < below, f"no value of {name} is below its limit")
    operand = _number(entry.get("operand", place))
    return Argument(name, role, form, word, words, weights, low, high, below, lanes, operand)
