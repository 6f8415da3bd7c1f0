"""What the header, the comments and the manifest say of a tower."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..description.model import Tower
from ..description.ops import FORMULA, OPS
from ..description.steps import show
from ..description.tower import polynomial_text
from ..ir.contract import Argument, Contract, Slot
from ..ir.towers.functions import functions_of
from ..maths import numbers
from .c_text import typed_signature
from .library import Function, Library

_MEANINGS = {
    "frobenius": "r = a^p, where p is the prime",
    "inv": "r = 1 / a, or 0 if a is 0",
    "from_bytes": "r = a. Returns -1 if a coefficient had to be reduced, else 0.",
    "to_bytes": "r = a, with each coefficient fully reduced",
}
_SHOWN_STEPS, _SHOWN_CHARACTERS = 48, 400


class Level(NamedTuple):
    name: str
    definition: str
    bytes: int
    members: dict[int, int]  # of its union: the length of each word's array


def _tower(library: Library) -> Tower:
    assert library.description.tower
    return library.description.tower


def levels(library: Library) -> Iterator[Level]:
    """Those that some function takes."""
    tower, sizes, words = _tower(library), dict[int, int](), set[int]()
    for op in library.rankings:
        for each in library.ranked(op):
            arguments = each.operations[op].contract.arguments
            for operand, argument in zip(functions_of(tower)[op].operands, arguments, strict=True):
                if argument.type == "element":
                    size = -(-argument.words * argument.word // 64) * 8
                    sizes[operand.level] = max(sizes.get(operand.level, 0), size)
                    words.add(argument.word)
    for level, size in sorted(sizes.items()):
        own, below = tower.levels[level - 1], ("Fp", *(x.name for x in tower.levels))[level - 1]
        definition = f"{below}[{own.variable}] / ({polynomial_text(tower, level)})"
        members = {word: 8 * size // word for word in sorted(words, reverse=True)}
        yield Level(own.name, definition, tower.fields.degree(level) * library.bytes, members)


def symbol(library: Library, op: str) -> str:
    return f"{library.name}_{op.removeprefix(FORMULA)}"


def symbols(library: Library) -> list[str]:
    """All that the header declares for it."""
    own = (x.symbol for each in library.implementations for x in each.operations.values())
    types = (f"{level.name}_elem" for level in levels(library))
    return [*own, *(symbol(library, x) for x in (*library.rankings, *types, "tower_backend"))]


def api_signature(library: Library, op: str) -> str:
    tower = _tower(library)
    names = (tower.levels[x.level - 1].name for x in functions_of(tower)[op].operands)
    types = [f"{library.name}_{name}_elem" for name in names]
    return typed_signature(symbol(library, op), library.operation(op).contract, types)


def meaning(tower: Tower, op: str) -> list[str] | None:
    """None for an op that is not the tower's."""
    if not (function := functions_of(tower).get(op)):
        return None
    if function.formula:
        return [*map(show, function.formula.steps)]
    return [_MEANINGS.get(function.op) or OPS[function.op].meaning]


def terms(contract: Contract) -> list[str]:
    """Of a public function on one back end."""
    element = next(x for x in contract.arguments if x.type == "element")
    slot, lanes = element.slots[0], contract.lanes
    size = len(slot.weights)
    place = f"{size} * k + i"
    if lanes > 1:
        place = f"{lanes * size} * (k / {lanes}) + {lanes} * i + k % {lanes}"
    weights = ", ".join(f"2^{offset}" for offset in slot.offsets)
    facts = [f"Limb i of coefficient k is at index {place}. Limb weights: {weights}."]
    if contract.scale != 1:
        facts.append(f"A coefficient is the sum of its limbs times {hex(contract.scale)}.")
    for each in contract.arguments:
        if each.type == "element":
            facts.append(f"{each.name}: {_range(each.slots[0])}")
        elif each.type == "ignored":
            facts.append(f"Nothing reads {each.name}.")
    return facts


def _range(slot: Slot) -> str:
    if slot.below:
        return f"each coefficient is below {numbers.show(slot.below)}"
    return f"its limbs are at most {', '.join(map(numbers.show, slot.maximum))}"


def kernel_terms(contract: Contract) -> list[str]:
    """Of a kernel that only the tower's procedures call."""
    facts, counts = ["Modulo p:"], {"x": 0, "y": 0}
    steps = [x for x in contract.steps[:_SHOWN_STEPS] if len(x) <= _SHOWN_CHARACTERS]
    facts += steps if len(steps) == len(contract.steps) else ["the steps that the manifest lists"]
    for each in contract.arguments:
        lanes = each.slot_lanes if contract.op == "shuffle" else 1
        letter = "y" if each.role == "out" else "x"
        first, counts[letter] = counts[letter], counts[letter] + len(each.slots) * lanes
        names = f"{letter}{first}" + f" to {letter}{counts[letter] - 1}" * (
            counts[letter] > first + 1
        )
        facts.append(f"{each.name} holds {names}.")
    return [*facts, "The manifest has their places and bounds."]


def manifest(library: Library) -> str:
    """docs/towers.md has the format."""
    tower, layouts = _tower(library), dict[Slot, int]()
    described = [
        {
            "name": each.name,
            "variable": each.variable,
            "polynomial": polynomial_text(tower, level),
            "wraps_to": [
                hex(x) for coefficient in tower.fields.tails[level - 1] for x in coefficient
            ],
            "bytes": tower.fields.degree(level) * library.bytes,
        }
        for level, each in enumerate(tower.levels, 1)
    ]
    functions, helpers = dict[str, object](), list[object]()
    for each in library.implementations:
        public = each.functions if library.description.host else each.operations
        backend = each.build.backend
        head = {"target": backend.target, "backend": backend.name, "features": backend.features}
        for key, function in public.items():
            own = {"implements": key} if library.description.host else {}
            functions[function.symbol] = _entry(function, layouts) | head | own
        helpers += [_entry(x, layouts) | head for x in each.helpers if x.language == "asm"]
    formulas = {
        name: {
            "inputs": x.inputs,
            "outputs": x.outputs,
            "levels": x.levels,
            "steps": "\n".join(map(show, x.steps)),
        }
        for name, x in tower.formulas.items()
    }
    api = () if library.description.host else library.rankings
    lists: dict[str, Sequence[object]] = {
        "levels": described,
        "api": [{"symbol": symbol(library, op), "op": op} for op in api],
        "inverses": [*library.inverses],
        "functions": [*functions.values()],
        "helpers": helpers,
        "layouts": [*map(_layout, layouts)],
    }
    rows = {key: ",".join(f"\n   {_compact(x)}" for x in each) for key, each in lists.items()}
    members = [f'"formulas": {_compact(formulas)}', *(f'"{x}": [{y}]' for x, y in rows.items())]
    return "{" + ",\n  ".join(members) + "}"


def _entry(function: Function, layouts: dict[Slot, int]) -> dict[str, object]:
    bounds = function.procedure and function.procedure.bounds
    contract = bounds[0].contract if bounds else function.contract
    return {
        "symbol": function.symbol,
        "op": contract.op,
        "file": function.file,
        "lanes": contract.lanes,
        "scale": hex(contract.scale),
        "in_place": contract.in_place,
        "stack_bytes": function.kernel.stack_bytes,
        **({"decomposition": contract.decomposition} if contract.decomposition else {}),
        **({"steps": "\n".join(contract.steps)} if contract.steps else {}),
        "args": [_argument(each, contract.lanes, layouts) for each in contract.arguments],
    }


def _argument(argument: Argument, lanes: int, layouts: dict[Slot, int]) -> dict[str, object]:
    whole = Slot(0, 1, argument.weights, argument.minimum, argument.maximum, argument.below)
    places = [
        [x.start, x.step, layouts.setdefault(x._replace(start=0, step=1), len(layouts))]
        for x in argument.slots or [whole] * bool(argument.words)
    ]
    head = {"name": argument.name, "role": argument.role, "type": argument.type}
    more = {} if argument.operand is None else {"operand": argument.operand}
    if argument.slots and argument.type == "element" and argument.slot_lanes != lanes:
        more["lanes"] = argument.slot_lanes
    return {**head, "word": argument.word, "words": argument.words, "numbers": places, **more}


def _layout(slot: Slot) -> dict[str, object]:
    return {
        "offsets": slot.offsets,
        "min": [*map(hex, slot.minimum)],
        "max": [*map(hex, slot.maximum)],
        "below": slot.below and hex(slot.below),
    }


def _compact(entry: object) -> str:
    return json.dumps(entry, separators=(",", ":"))
