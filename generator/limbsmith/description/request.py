"""A description together with the options beside it, and the command that repeats them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import resources
from ..maths import gf2x, numbers
from . import Description, from_mapping, read_table
from .files import locate

Source = str | Path | Mapping[str, object]

# Where each option goes in a description. An empty table name means the top level.
_PLACES = {
    "coefficients": ("", "coefficients"),
    "name": ("", "name"),
    "ops": ("", "ops"),
    "limbs": ("layout", "limbs"),
    "word": ("layout", "word"),
    "mul": ("mul", "decomposition"),
    "sqr": ("sqr", "decomposition"),
}
_ONLY_IN_FILES = {"rules", "formulas", "t", "reduce", "carryless", "curve", "xtr", "extensions"}


@dataclass(frozen=True)
class Request:
    description: Description
    arguments: tuple[str, ...] | None  # None if only a file could say the same

    def command(self, more: Sequence[str]) -> str:
        """One line of plain ASCII that cannot end or continue a comment."""
        if self.arguments is None:
            return "limbsmith.generate(), from Python"
        return shlex.join(["limbsmith", "generate", *self.arguments, *more])


def make_request(source: Source, **options: object) -> Request:
    """Read a description. Each option that is not None replaces the key of that meaning."""
    given = {option: value for option, value in options.items() if value is not None}
    if isinstance(source, Mapping):
        description = from_mapping(_overridden(source, given))
        if source.keys() & _ONLY_IN_FILES:
            return Request(description, None)
        return Request(description, (*_field_option(description), *_options(description, _PLACES)))
    description = from_mapping(_overridden(read_table(source), given), str(source))
    return Request(description, (short_name(source), *_options(description, given)))


def _overridden(table: Mapping[str, object], options: Mapping[str, object]) -> dict[str, object]:
    result = dict(table)
    for option, value in options.items():
        section, key = _PLACES[option]
        if not section:
            result[key] = value
        elif isinstance(entries := result.get(section, {}), Mapping):
            result[section] = {**entries, key: value}
    return result


def short_name(source: str | Path) -> str:
    path = locate(source)
    return path.stem if is_bundled(source) else re.sub(r"[^A-Za-z0-9_.+ -]", "_", path.name)


def is_bundled(source: str | Path) -> bool:
    path = locate(source)
    is_name = isinstance(source, str) and Path(source) != path
    return is_name and path.is_relative_to(resources.DESCRIPTIONS)


def _field_option(description: Description) -> tuple[str, str]:
    if description.ring:
        return "--polynomial", description.ring.polynomial
    if description.kind == "binary":
        return "--polynomial", gf2x.show(description.modulus)
    if description.kind == "integer":
        return "--bits", str(description.bits)
    return "--modulus", numbers.show(description.modulus)


def _options(description: Description, wanted: Mapping[str, object]) -> list[str]:
    """Spelled from the checked values, so that every way to type them gives the same bytes."""
    values = {
        "coefficients": description.ring and 1 << description.ring.bits,
        "name": description.name,
        "ops": ",".join(description.ops or ()),
        "limbs": _spell_limbs(description.limbs or (), description.bits),
        "word": description.word,
        "mul": description.mul,
        "sqr": description.sqr,
    }
    pairs = [(option, value) for option, value in values.items() if value and option in wanted]
    return [word for option, value in pairs for word in (f"--{option}", str(value))]


def _spell_limbs(widths: tuple[int, ...], bits: int) -> str:
    if sum(widths) == bits and set(widths[:-1]) <= {-(-bits // len(widths))}:
        return str(len(widths))
    return ",".join(map(str, widths)) + "," * (len(widths) == 1)
