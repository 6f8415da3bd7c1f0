"""Plan files: what `tune` found for each back end of one field. docs/tuning.md has the format."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import cast

from .. import resources
from ..codegen.moves import Kind, Move
from ..description import Description, limits, parse_decomposition
from ..description.curve import WINDOWS
from ..description.model import Boundary, Curve
from ..description.ops import PRODUCTS
from ..description.tables import Table, blame
from ..errors import InputError
from ..representations.representation import Choice
from .entries import Conditions, Loops, Tuned, TunedLoops
from .recipes import Choices, Recipe

FORMAT = 1
SUFFIX = ".plan.json"

_MOVE = re.compile(r"([tnsci])([0-9]{1,6}(?:\.[0-9]{1,6}){0,2})")
_MOST_MOVES = 2000
_AGAIN = "Delete the file, and run `limbsmith tune` again."


@dataclass(frozen=True)
class Subject:
    """A field, and the choices that its description had made when it was tuned."""

    kind: str
    modulus: str
    bits: int
    given: Choices

    @staticmethod
    def of(description: Description) -> Subject:
        given = {
            "limbs": ",".join(map(str, description.limbs or ())),
            "mul": description.mul,
            "sqr": description.sqr,
            "t": description.form and hex(description.form.t),
            "reduce": description.reduction,
            "host": description.boundary and _digest(description.boundary),
        }
        choices = tuple((name, str(value)) for name, value in given.items() if value)
        ring = description.ring
        modulus = f"{ring.polynomial}, {1 << ring.bits}" if ring else hex(description.modulus)
        return Subject(description.kind, modulus, description.bits, choices)

    def is_field_of(self, other: Subject) -> bool:
        return (self.kind, self.modulus, self.bits) == (other.kind, other.modulus, other.bits)

    @property
    def host(self) -> Choice | None:
        """Tells apart the contracts that hosts give their elements."""
        return dict(self.given).get("host")

    def data(self) -> dict[str, object]:
        return {"format": FORMAT, **vars(self), "given": dict(self.given)}


@dataclass(frozen=True)
class Saved:
    subject: Subject
    backends: Mapping[str, Tuned] = field(default_factory=dict)  # each one's latest entry
    path: Path | None = None  # of a user's file; a bundled one has none
    other_cores: tuple[tuple[str, Tuned], ...] = ()  # their earlier ones, the latest first
    curves: tuple[TunedLoops, ...] = ()  # the latest first

    def entries(self, backend: str, core: str = "") -> list[Tuned]:
        """That core's first, and else the latest."""
        found = [x for name, x in (*self.backends.items(), *self.other_cores) if name == backend]
        return sorted(found, key=lambda tuned: tuned.conditions.core != core)

    def with_backends(self, backends: Mapping[str, Tuned]) -> Saved:
        """Each replaces its own core's entry, and no other's."""
        displaced = [(name, x) for name, x in self.backends.items() if name in backends]
        others = tuple(
            (name, tuned)
            for name, tuned in (*displaced, *self.other_cores)
            if name not in backends or tuned.conditions.core != backends[name].conditions.core
        )
        return replace(self, backends={**self.backends, **backends}, other_cores=others)

    def with_loops(self, entries: Iterable[TunedLoops]) -> Saved:
        latest: dict[tuple[str, str, str], TunedLoops] = {}
        for each in (*entries, *self.curves):
            latest.setdefault((each.curve, each.backend, each.conditions.core), each)
        return replace(self, curves=tuple(latest.values()))

    def text(self) -> str:
        backends = {name: _tuned_data(tuned) for name, tuned in sorted(self.backends.items())}
        lists = {
            "other_cores": [{"backend": name, **_tuned_data(x)} for name, x in self.other_cores],
            "curves": [*map(_loops_data, self.curves)],
        }
        data = self.subject.data() | {"backends": backends} | {x: y for x, y in lists.items() if y}
        # A line for each innermost table keeps the file short.
        text = json.dumps(data, indent=1)
        return re.sub(r"\{\n[^{}]*\}", lambda x: re.sub(r"\n *", " ", x[0]), text) + "\n"


def sources(description: Description, own: Saved | None) -> list[Saved]:
    """The user's plans, and then the bundled ones."""
    return [*filter(None, [own]), *bundled(description)]


def curve_digest(curve: Curve) -> str:
    """With the choices that its description makes."""
    return _digest(curve)


def bundled(description: Description) -> list[Saved]:
    """Those tuned under no choice that the description leaves open, the most specific first."""
    subject = Subject.of(description)
    found = [
        saved
        for saved in map(_parse, _bundled().get((subject.modulus, subject.bits), ()))
        if saved.subject.is_field_of(subject)
        and saved.subject.host == subject.host
        and set(saved.subject.given) <= set(subject.given)
    ]
    return sorted(found, key=lambda saved: -len(saved.subject.given))


def read(path: Path) -> Saved:
    with blame(source=str(path)):
        saved = _parse(read_json(path))
    return replace(saved, path=path)


def read_json(path: Path) -> Table:
    """A plan or a checkpoint, of a format that this version knows."""
    try:
        with path.open("rb") as file:
            data = json.loads(file.read(16 * limits.FILE_BYTES))
    except OSError as error:
        hint = "Give a file that `limbsmith tune` wrote."
        raise InputError(f"cannot be read: {error.strerror}", hint=hint) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}", hint=_AGAIN) from None
    if not isinstance(data, dict) or "format" not in data:
        raise InputError("it is not a file that `limbsmith tune` wrote", hint=_AGAIN)
    table = Table(data)
    if table.integer("format") != FORMAT:
        cause = f"is {table.integer('format')}, but this version reads format {FORMAT}"
        raise InputError(cause, key="format", hint="Upgrade Limbsmith, or delete the file.")
    return table


def is_tuners(text: str, _new: str = "") -> bool:
    """Whether `tune` wrote this, as a plan or a checkpoint, even if it was damaged since."""
    return all(f'"{key}":' in text for key in ("format", "kind", "modulus", "bits", "given"))


def read_subject(table: Table) -> Subject:
    given = _choices(_table(table, "given"))
    return Subject(table.text("kind"), table.text("modulus"), table.integer("bits"), given)


def read_conditions(table: Table) -> Conditions:
    return Conditions(table.text("method"), table.text("cpu"), table.text("goal"))


def read_recipe(op: str, representation: Table, table: Table) -> Recipe:
    with blame(table.key("decomposition")):
        decomposition = parse_decomposition(table.text("decomposition"))
    words = table.text("moves").split() if "moves" in table else []
    matches = [match for match in map(_MOVE.fullmatch, words) if match]
    if len(matches) != len(words) or len(words) > _MOST_MOVES:
        raise table.wrong_type("moves", "a short list of moves, such as t12.0.3 n7.2")
    moves = tuple(Move(cast(Kind, x[1]), *map(int, x[2].split("."))) for x in matches)
    options = _choices(table, "decomposition", "moves", "cycles")
    return Recipe(op, _choices(representation), decomposition, options, moves)


def read_cycles(table: Table, key: str = "cycles") -> float:
    value = table.value(key)
    if not isinstance(value, int | float) or not 0 < value < 1e12:
        raise table.wrong_type(key, "a positive number")
    return float(value)


def recipe_data(recipe: Recipe, cycles: float = 0) -> dict[str, object]:
    moves = (x.kind + re.sub(r"(\.0)+$", "", ".".join(map(str, x[1:]))) for x in recipe.moves)
    return {
        **({"cycles": round(cycles, 2)} if cycles else {}),
        "decomposition": str(recipe.decomposition),
        **dict(recipe.options),
        **({"moves": " ".join(moves)} if recipe.moves else {}),
    }


def _digest(terms: Boundary | Curve) -> str:
    return hashlib.sha256(json.dumps(astuple(terms)).encode()).hexdigest()[:16]


def _tuned_data(tuned: Tuned) -> dict[str, object]:
    return {
        "conditions": vars(tuned.conditions),
        "representation": dict(tuned.recipes["mul"].representation),
        **{op: recipe_data(tuned.recipes[op], tuned.cycles[op]) for op in PRODUCTS},
    }


def _loops_data(tuned: TunedLoops) -> dict[str, object]:
    choices = {name: x for name, x in vars(tuned.loops).items() if isinstance(x, int | str)}
    products = {op: recipe_data(recipe) for op, recipe in tuned.loops.recipes.items()}
    shared = {"representation": dict(tuned.loops.recipes["mul"].representation)} if products else {}
    head = {"curve": tuned.curve, "backend": tuned.backend, "conditions": vars(tuned.conditions)}
    cycles = {op: round(figure) or 1 for op, figure in tuned.cycles.items()}
    return {**head, "cycles": cycles, **choices, **shared, **products}


def _parse(table: Table) -> Saved:
    entries = _table(table, "backends")
    backends = {name: _tuned(_table(entries, name)) for name in entries.entries}
    others = tuple((x.text("backend"), _tuned(x)) for x in _tables(table, "other_cores"))
    curves = tuple(map(_tuned_loops, _tables(table, "curves")))
    return Saved(read_subject(table), backends, None, others, curves)


def _recipes(entry: Table) -> dict[str, Recipe]:
    representation = _table(entry, "representation")
    return {op: read_recipe(op, representation, _table(entry, op)) for op in PRODUCTS}


def _tuned(entry: Table) -> Tuned:
    recipes = _recipes(entry)
    cycles = {op: read_cycles(entry.table(op)) for op in PRODUCTS}
    return Tuned(recipes, cycles, read_conditions(_table(entry, "conditions")))


def _tuned_loops(entry: Table) -> TunedLoops:
    window, teeth = (entry.integer(key) if key in entry else None for key in ("window", "teeth"))
    if window and window not in WINDOWS:
        raise entry.wrong_type("window", f"0, or from {WINDOWS[0]} to {WINDOWS[-1]}")
    if teeth is not None and teeth < 1:
        raise entry.wrong_type("teeth", "a positive number")
    staged = entry.flag("staged") if "staged" in entry else None
    inversion = entry.text("inversion") if "inversion" in entry else None
    recipes = _recipes(entry) if "representation" in entry else {}
    loops = Loops(window, teeth, staged, inversion, recipes)
    figures, conditions = _table(entry, "cycles"), read_conditions(_table(entry, "conditions"))
    cycles = {op: read_cycles(figures, op) for op in figures.entries}
    return TunedLoops(entry.text("curve"), entry.text("backend"), loops, cycles, conditions)


def _tables(table: Table, key: str) -> Iterator[Table]:
    items = table.entries.get(key, [])
    if not isinstance(items, list):
        raise InputError("is not a list", key=table.key(key), hint=_AGAIN)
    numbered = Table({f"{key}[{at}]": item for at, item in enumerate(items)})
    return (_table(numbered, name) for name in numbered.entries)


def _table(table: Table, key: str) -> Table:
    if not isinstance(table.entries.get(key), dict):
        raise InputError("is missing, or is not an object", key=table.key(key), hint=_AGAIN)
    return table.table(key)


def _choices(table: Table, *others: str) -> Choices:
    choices = []
    for name, value in table.entries.items():
        if name not in others:
            if not isinstance(value, str | int):
                raise table.wrong_type(name, "a string, a whole number, true or false")
            choices.append((name, value))
    return tuple(choices)


@cache
def _bundled() -> dict[tuple[str, int], list[Table]]:
    tables: dict[tuple[str, int], list[Table]] = {}
    for table in map(read_json, sorted((resources.DESCRIPTIONS / "plans").glob("*" + SUFFIX))):
        tables.setdefault((table.text("modulus"), table.integer("bits")), []).append(table)
    return tables
