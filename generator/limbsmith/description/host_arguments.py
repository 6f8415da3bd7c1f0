"""The key `arguments` of a host's function."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping

from ..errors import InputError
from . import limits
from .model import Parameter
from .names import quoted, unknown
from .ops import Op
from .tables import Table, blame

_IGNORED = "_"
_PARAMETER = re.compile(r"(\w+)(?:\[([0-9]{1,4})\])?")

# By name, its role and its type. `point.x` is a part of `point`, which may be named as a whole.
Operands = Mapping[str, tuple[str, str]]


def kernel_operands(spec: Op) -> Operands:
    return {operand.name: (operand.role, operand.type) for operand in spec.operands}


def has_pointers(table: Table) -> bool:
    """Whether an argument is ignored, or points to several operands."""
    items = table.entries.get("arguments", ())
    if isinstance(items, list | tuple) and any(isinstance(x, list | tuple) for x in items):
        return True
    return bool(items) and _IGNORED in table.names("arguments")


def read_pointers(table: Table, operands: Operands) -> tuple[tuple[str, ...], ...]:
    """The operands behind each argument."""
    meanings = {
        whole: tuple(name for name in operands if whole in (name, name.partition(".")[0]))
        for whole in (name.partition(".")[0] for name in operands)
    }
    if "arguments" not in table:
        return tuple(meanings.values())
    meanings |= {name: (name,) for name in operands}
    items = table.value("arguments")
    pointers = []
    with blame(table.key("arguments")):
        for item in items if isinstance(items, list | tuple) else table.names("arguments"):
            names = Table({"arguments": item}, table.key()).names("arguments")
            if [*names] == [_IGNORED] and _IGNORED not in operands:
                pointers.append(tuple[str, ...]())
                continue
            for name in names or [""]:
                if name not in meanings:
                    raise unknown("argument", name, [*meanings])
            pointers.append(group := tuple(x for name in names for x in meanings[name]))
            if group[1:] and {operands[x] for x in group} - {(operands[group[0]][0], "element")}:
                cause = f"{', '.join(group)} cannot lie behind one pointer"
                raise InputError(
                    cause, hint="They must be elements, and all inputs or all outputs."
                )
        uses = Counter(name for group in pointers for name in group)
        for name in operands:
            if uses[name] != 1:
                raise InputError(f"{name} is missing or repeated", hint="Name it once.")
        _check_count(len(pointers))
    return tuple(pointers)


def read_parameters(table: Table, spec: Op, limbs: int) -> tuple[Parameter, ...]:
    """Each operand once: by pointer, or an input element as all of its words by value."""
    operands = [operand.name for operand in spec.operands]
    splittable = [x.name for x in spec.operands if (x.role, x.type) == ("in", "element")]
    if "arguments" not in table:
        return tuple(Parameter(index) for index in range(len(operands)))
    parameters = []
    with blame(table.key("arguments")):
        for text in table.names("arguments"):
            match = _PARAMETER.fullmatch(text)
            if not match or match[1] not in operands:
                raise unknown("argument", text, operands)
            if match[2] and match[1] not in splittable:
                cause = f"{quoted(match[1])} is no input element, so it has no words to pass"
                raise InputError(cause, hint=f"Write {match[1]} alone.")
            word = int(match[2]) if match[2] else None
            parameters.append(Parameter(operands.index(match[1]), word))
        for index, name in enumerate(operands):
            words = [each.word for each in parameters if each.operand == index]
            if words != [None] and (len(words) != limbs or set(words) != set(range(limbs))):
                hint = f"Name it once, or name each of {name}[0] to {name}[{limbs - 1}] once."
                raise InputError(f"{name} is missing or repeated", hint=hint)
        _check_count(len(parameters))
    return tuple(parameters)


def _check_count(count: int) -> None:
    if count > limits.FORMULA_ARGUMENTS:
        cause = f"has more arguments than the limit of {limits.FORMULA_ARGUMENTS}"
        raise InputError(cause, hint="Pass the elements by pointer.")
