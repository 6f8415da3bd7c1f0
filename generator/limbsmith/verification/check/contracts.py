"""Reads a manifest: what each kernel is held to."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from .certificate import MOST_BITS, Step, misfit
from .steps import Dispatcher, Procedure, read_dispatcher, read_procedure
from .words.node import ones

TARGETS = ("x86_64", "aarch64", "armv7")
ROUTINE = "routine"  # the op of one
_ABI_FEATURES = {"x86_64": (), "aarch64": ("asimd",), "armv7": ("armv7", "vfp")}
_KINDS = ("prime", "binary", "integer", "cyclic")
_ARRAYS = ("element", "bytes")
_LARGEST_ARRAY = 1 << 16
_LONGEST_NAME = 255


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
