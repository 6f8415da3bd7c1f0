"""Strings whose length depends on a word that the caller passes with them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import product

from ..steps import Parameter, Procedure
from .ranges import Range, between


def sure_size(parameter: Parameter, words: Mapping[str, Range]) -> int:
    """The bytes that it has for every value that the word may have."""
    assert parameter.buffer
    if not parameter.extent:
        return parameter.buffer.size
    (name, shorter), whole = parameter.extent, parameter.buffer.size
    return min(whole, (shorter if words[name].high else whole) if shorter else words[name].low)


def cases(procedure: Procedure, words: Mapping[str, Range]) -> Iterator[dict[str, Range]]:
    """Each output is followed at both its sizes, so that both are shown to be filled."""
    names = [x.extent[0] for x in procedure.parameters if x.extent and x.is_written]
    halves = (
        [between(low, high, x.is_secret) for low, high in ((x.low, 0), (1, x.high)) if low <= high]
        for x in map(words.__getitem__, names)
    )
    return ({**words, **dict(zip(names, each, strict=True))} for each in product(*halves))
