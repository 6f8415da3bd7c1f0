"""The `[layout]` table: limb widths and the word that holds them."""

from __future__ import annotations

import re

from ..errors import InputError
from . import limits
from .names import quoted
from .tables import Table, blame, split_names

_WORDS = (32, 64)
_WANTED = "a count, or a list of widths in bits"


def read_layout(table: Table, bits: int) -> tuple[tuple[int, ...] | None, int | None]:
    """The limbs' widths and the word, each None if the generator is to choose it."""
    table.allow("limbs", "word")
    word = table.integer("word") if "word" in table else None
    if word is not None and word not in _WORDS:
        raise table.wrong_type("word", "32 or 64")
    if "limbs" not in table:
        return None, word
    with blame(table.key("limbs")):
        given = _count_or_widths(table)
        widths = _spread(given, bits) if isinstance(given, int) else given
        _check_widths(widths, bits, word or max(_WORDS))
    return widths, word or next(size for size in _WORDS if max(widths) <= size)


def _count_or_widths(table: Table) -> int | tuple[int, ...]:
    value = table.value("limbs")
    if isinstance(value, str):
        items = split_names(value.strip().removeprefix("[").removesuffix("]"))
        if not all(re.fullmatch("[0-9]{1,9}", item) for item in items):
            raise table.wrong_type("limbs", _WANTED)
        is_count = len(items) == 1 and not set(value) & set("[,")
        return int(items[0]) if is_count else tuple(map(int, items))
    if type(value) is int:
        return value
    if isinstance(value, list | tuple) and all(type(item) is int for item in value):
        return tuple(value)
    raise table.wrong_type("limbs", _WANTED)


def _spread(count: int, bits: int) -> tuple[int, ...]:
    _check_count(count)
    width = -(-bits // count)
    if width * (count - 1) >= bits:
        cause = f"{count} limbs of {width} bits leave nothing for the top limb of {bits} bits"
        raise InputError(cause, hint=f"Use {-(-bits // width)} limbs, or list the widths.")
    return (width,) * (count - 1) + (bits - width * (count - 1),)


def _check_count(count: int) -> None:
    if not 1 <= count <= limits.LIMBS:
        cause = f"the number of limbs is {quoted(count)}"
        raise InputError(cause, hint=f"The limit is from 1 to {limits.LIMBS} limbs.")


def _check_widths(widths: tuple[int, ...], bits: int, word: int) -> None:
    _check_count(len(widths))
    if min(widths) < 1:
        raise InputError(f"a limb's width is {quoted(min(widths))}", hint="Widths are positive.")
    if max(widths) > word:
        cause = f"a limb of width {quoted(max(widths))} does not fit a {word}-bit word"
        raise InputError(cause, hint=f"{bits} bits need at least {-(-bits // word)} such limbs.")
    if sum(widths) < bits:
        cause = f"the widths add up to {sum(widths)} bits, but an element has {bits}"
        raise InputError(cause, hint="Widen a limb or add one.")
    if sum(widths[:-1]) >= bits:
        cause = f"the top limb starts at bit {sum(widths[:-1])}, but an element has {bits} bits"
        raise InputError(cause, hint="Drop a limb, or narrow the lower ones.")
