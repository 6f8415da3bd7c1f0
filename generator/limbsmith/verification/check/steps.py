"""Reads a manifest's procedures: the steps that each is held to. docs/procedures.md has the format.

Anything amiss raises what a wrong key, type or value does.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

ROWS = 4  # that `rows` adds
_LANES = {(count, size) for count in (2, 4, 8) for size in (4, 8)}
_LARGEST = 1 << 21  # buffer, in bytes
_OPERATORS = {"reverse": 1, "funnel": 3, "select": 3}
_OPERATORS |= dict.fromkeys("+ - & | ^ << >> sar * *32".split(), 2)  # noqa: SIM905
_RELATIONS = "==", "!=", "<", ">="
# Each operand is a variable, an expression, a place, or the lanes that each have a bit.
_FORMS = {"set": "ve", "accumulate": "vvee", "store": "pe", "next": ""}
BULK = {"clear": "p", "copy": "pp", "move": "ppel", "swap": "ppe", "halves": "pe", "rows": "ppe"}


class Place(NamedTuple):
    buffer: str
    offset: int
    size: int
    indices: tuple[tuple[Expression, int], ...]  # each with its stride


class Operation(NamedTuple):
    operator: str  # `load` has a place
    operands: tuple[Any, ...]


Expression: TypeAlias = int | str | Operation
Statement: TypeAlias = tuple[Any, ...]  # its verb comes first


class Buffer(NamedTuple):
    unit: int  # the bytes of one cell
    size: int


@dataclass(frozen=True)
class Parameter:
    name: str
    buffer: Buffer | None  # None for a word
    is_public: bool
    is_written: bool
    stride: int
    like: tuple[str, tuple[int, ...]] | None  # a contract's arguments, whose bounds it has
    # A word that gives its length. Or else, with a size, one that cuts it to that unless it is 0.
    extent: tuple[str, int] | None


@dataclass(frozen=True)
class Block:
    statements: tuple[Statement, ...]
    condition: tuple[str, Expression, Expression] | None
    target: int | None
    alike: tuple[str, int, int] | None  # a hint: a range that a loop's counter keeps to


@dataclass(frozen=True, eq=False)
class Procedure:
    symbol: str
    target: str
    file: str
    features: frozenset[str]
    op: str  # empty for one that is local to its file
    constant_time: bool
    in_place: bool
    parameters: tuple[Parameter, ...]
    count: str | None
    buffers: Mapping[str, Buffer]
    # Each with its SHA-256 and, if its values matter, the bytes of a number in it.
    constants: Mapping[str, tuple[Buffer, str, int]]
    result: str | None
    blocks: tuple[Block, ...]
    timing: tuple[str, ...]  # the routines that set the mode of fixed timing, and restore it
    outside: tuple[str, ...]  # what those may ask

    @property
    def word(self) -> int:
        return 32 if self.target == "armv7" else 64

    def statements(self) -> Iterator[Statement]:
        return (statement for block in self.blocks for statement in block.statements)


@dataclass(frozen=True)
class Dispatcher:
    symbol: str
    target: str
    file: str
    chooses: tuple[str, ...]
    outside: tuple[str, ...]


def read_dispatcher(entry: Mapping[str, Any]) -> Dispatcher:
    head = _name(entry["symbol"]), entry["target"], entry["file"]
    return Dispatcher(*head, _names(entry["chooses"]), _names(entry.get("outside", ())))


def read_procedure(entry: Mapping[str, Any]) -> Procedure:
    procedure = Procedure(
        symbol=_name(entry["symbol"]),
        target=entry["target"],
        file=entry["file"],
        features=frozenset(_names(entry["features"])),
        op=str(entry.get("op", "")),
        constant_time=entry.get("constant_time") is not False,
        in_place=entry.get("in_place") is not False,
        parameters=tuple(map(_parameter, entry["parameters"])),
        count=entry.get("count") and _name(entry["count"]),
        buffers={name: _buffer(*x) for name, x in entry["buffers"].items()},
        constants={name: _constant(*x) for name, x in entry["constants"].items()},
        result=entry["result"] and _name(entry["result"]),
        blocks=tuple(_block(each, len(entry["blocks"])) for each in entry["blocks"]),
        timing=_names(entry.get("timing", ())),
        outside=_names(entry.get("outside", ())),
    )
    _check_names(procedure)
    _check_timing(procedure)
    return procedure


def assigned(statement: Statement) -> Sequence[str]:
    verb, *operands = statement
    counts = {"set": operands[:1], "accumulate": operands[:2], "call": operands[1:2]}
    return [name for name in counts.get(verb, ()) if name]


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise ValueError(cause)


def _name(value: Any) -> str:
    _require(isinstance(value, str) and value, "a name is not a string")
    return str(value)


def _names(values: Any) -> tuple[str, ...]:
    return tuple(map(_name, values))


def _size(value: Any) -> int:
    _require(type(value) is int and 0 <= value <= _LARGEST, f"{value!r:.20} is no size or offset")
    return int(value)


def _buffer(unit: Any, size: Any) -> Buffer:
    _require(
        unit in (1, 2, 4, 8) and _size(size) % unit == 0, "a buffer is not made of whole cells"
    )
    return Buffer(int(unit), size)


def _constant(unit: Any, size: Any, digest: Any, grain: Any = 0) -> tuple[Buffer, str, int]:
    return _buffer(unit, size), str(digest), _buffer(unit, grain).size


def _extent(word: Any, size: Any = 0) -> tuple[str, int]:
    return _name(word), _size(size)


def _parameter(entry: Mapping[str, Any]) -> Parameter:
    buffer = _buffer(entry["unit"], entry["size"]) if "size" in entry else None
    stride, (symbol, *indices) = _size(entry.get("stride", 0)), entry.get("like", [""])
    _require(
        not stride or (buffer and buffer.size <= stride and stride % buffer.unit == 0),
        "its items overlap",
    )
    like = (_name(symbol), tuple(map(_size, indices))) if symbol else None
    flags = entry.get("public") is True, entry.get("written") is True
    extent = _extent(*entry["extent"]) if "extent" in entry else None
    _require(
        not extent or (buffer and buffer.unit == 1 and not stride), "only bytes have an extent"
    )
    return Parameter(_name(entry["name"]), buffer, *flags, stride, like, extent)


def _block(entry: Mapping[str, Any], count: int) -> Block:
    statements, condition, alike = tuple(map(_statement, entry["do"])), None, None
    if "if" in entry:
        relation, left, right = entry["if"]
        _require(relation in _RELATIONS and "goto" in entry, "a condition cannot be read")
        condition = relation, _expression(left), _expression(right)
    if "alike" in entry:
        name, low, high = entry["alike"]
        _require(type(low) is type(high) is int and 0 <= low <= high < 1 << 32, "a range is empty")
        alike = _name(name), low, high
    target = _size(entry["goto"]) if "goto" in entry else None
    _require(target is None or target < count, "a jump leaves the procedure")
    is_alone = len(statements) == 1 and target is None
    _require(is_alone or all(x[0] not in BULK for x in statements), "a move shares its block")
    return Block(statements, condition, target, alike)


def _statement(entry: Sequence[Any]) -> Statement:
    verb, *operands = entry
    if verb == "call":
        symbol, result, *arguments = operands
        read = (
            _place(x) if isinstance(x, list) and x[0] == "at" else _expression(x) for x in arguments
        )
        return verb, _name(symbol), result and _name(result), *read
    readers: Mapping[str, Any] = {"v": _name, "e": _expression, "p": _place, "l": _lanes}
    form = BULK.get(verb) or _FORMS[verb]
    found = verb, *(readers[kind](x) for kind, x in zip(form, operands, strict=True))
    if form.startswith("pp"):
        _require(
            found[2].size == found[1].size * (ROWS if verb == "rows" else 1), "two sizes differ"
        )
    _require(verb != "halves" or found[1].size % 32 == 0, "halves are those of 32 bytes")
    return found


def _lanes(lanes: Any) -> tuple[int, ...]:
    """How many there are, and the bytes of each."""
    found = tuple(map(_size, lanes))
    _require(not found or found in _LANES, "there are no such lanes")
    return found


def _place(entry: Sequence[Any]) -> Place:
    _, buffer, offset, size, *indices = entry
    return Place(
        _name(buffer),
        _size(offset),
        _size(size),
        tuple((_expression(x), _size(y)) for x, y in indices),
    )


def _expression(entry: Any) -> Expression:
    if type(entry) is int:
        return entry
    if isinstance(entry, str):
        return _name(entry)
    operator, *operands = entry
    if operator == "load":
        (place,) = map(_place, operands)
        return Operation(operator, (place,))
    _require(len(operands) == _OPERATORS[operator], f"{operator} has the wrong operands")
    is_shift = operator in ("<<", "sar", "funnel") or (
        operator == ">>" and type(operands[-1]) is int
    )
    _require(not is_shift or _size(operands[-1]) < 64, "a shift is too long")
    return Operation(operator, tuple(map(_expression, operands)))


def _check_names(procedure: Procedure) -> None:
    parameters = {each.name: each for each in procedure.parameters}
    names = [*(x.name for x in procedure.parameters), *procedure.buffers, *procedure.constants]
    _require(len(names) == len({*names}) and procedure.blocks, "two things share a name")
    fixed = {*procedure.buffers, *procedure.constants, procedure.count}
    fixed |= {each.name for each in procedure.parameters if each.buffer}
    for word, _ in filter(None, (each.extent for each in procedure.parameters)):
        _require(procedure.op and not parameters[word].buffer, "an extent is no caller's word")
        fixed.add(word)
    for statement in procedure.statements():
        _require(fixed.isdisjoint(assigned(statement)), "a pointer or a count is assigned to")
        _require(statement[0] != "next" or procedure.count, "there is no count")
    if procedure.count:
        _require(procedure.op and not parameters[procedure.count].buffer, "the count is no word")
    steps = (x.stride for x in procedure.parameters if x.buffer)
    _require(all(bool(step) == bool(procedure.count) for step in steps), "an array has no count")
    _require(procedure.blocks[-1].target is None, "the last block jumps")


def _check_timing(procedure: Procedure) -> None:
    """The mode is set first, and restored last from what that gave."""
    if not procedure.timing:
        return
    fix, restore = procedure.timing
    first, last = procedure.blocks[0].statements[0], procedure.blocks[-1].statements[-1]
    mode, (_, *between, _) = first[2], procedure.statements()
    _require(
        mode and first == ("call", fix, mode) and last == ("call", restore, None, mode),
        "the mode is lost",
    )
    _require(all(block.target != 0 for block in procedure.blocks), "the mode is set twice")
    for statement in between:
        is_timing = statement[0] == "call" and statement[1] in procedure.timing
        _require(not is_timing and mode not in assigned(statement), "the mode is lost")
