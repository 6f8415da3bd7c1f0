"""Reads and writes numbers as a host's whole operation passes them."""

from __future__ import annotations

from itertools import accumulate

from ...description.model import Boundary, Encoding
from ...errors import UnsupportedError
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Shape, bytes_of
from ..conversions import Limb, carried, cut, join
from ..unit import Unit, procedure
from ..words import Digit, ones, reverse, write_digits


def check_word(terms: Boundary, word: int, *, is_little_endian: bool) -> None:
    """A machine with shorter words than the host's takes each as two."""
    bounds = terms.inputs.maximum if terms.inputs else ()
    is_loose = any(most >> width for most, width in zip(bounds, terms.limbs, strict=False))
    if terms.word > word and (is_loose or not is_little_endian):
        cause = f"the host has {terms.word}-bit words, but the back end has {word}"
        raise UnsupportedError(cause, key="host.word", hint="Name a target with such words.")


class HostNumbers:
    def __init__(self, unit: Unit, terms: Boundary, encoding: Encoding) -> None:
        self.unit, self._terms, self._order = unit, terms, encoding.byte_order
        self._cell = min(terms.word, unit.word)
        self.element = self._words(len(terms.limbs))
        self.scalar = self._words(-(-encoding.scalar_bits // terms.word))
        self._scalar_bytes = encoding.scalar_bits // 8

    def _words(self, count: int) -> Shape:
        return Shape(self._cell // 8, (count * self._terms.word // self._cell,))

    def _limbs(self, element: Place) -> list[Limb]:
        terms, limbs = self._terms, []
        cells = element.shaped(len(terms.limbs), terms.word // self._cell)
        for at, offset in enumerate(accumulate((0, *terms.limbs[:-1]))):
            width = min(terms.limbs[at], self.unit.description.bits - offset)
            most = terms.inputs.maximum[at] if terms.inputs else ones(width)
            for part, cell in enumerate(cells[at]):
                shift = min(part * self._cell, terms.limbs[at])
                limbs.append(Limb(cell, offset + shift, min(most >> shift, ones(self._cell))))
        return limbs

    def _little_endian(self, string: Place, number: Place) -> None:
        (reverse if self._order == "big" else do.copy)(string, number)

    def read_scalar(self, scalar: Place) -> Place:
        """As a little-endian string."""
        string = do.buffer("digits", bytes_of(self._scalar_bytes))
        if self._order:
            self._little_endian(string, scalar)
        else:
            cell = self._cell
            write_digits(string, [Digit(x.value, at * cell, cell) for at, x in enumerate(scalar)])
        return string

    def read_bits(self, element: Place) -> Place:
        """As a little-endian string, without whatever lies beyond that."""
        string = do.buffer("bytes", self.unit.encoding)
        if self._order:
            self._little_endian(string, element)
        else:
            write_digits(string, carried(self._limbs(element)))
        return string

    def read(self, r: Place, element: Place) -> None:
        self._read(r, element, form=(self._terms, self._order))

    def write(self, element: Place, a: Place) -> None:
        self._write(element, a, form=(self._terms, self._order))

    def unscale(self, r: Place) -> None:
        self._times(r, r, "unscale", self._terms.scale)

    @procedure
    def _read(self, r: Place, element: Place, *, form: object) -> None:
        """From the host's form."""
        if self._order:
            self.unit.from_bytes(r, self.read_bits(element))
        else:
            join(self.unit, r, self._limbs(element))
        self.unscale(r)

    @procedure
    def _write(self, element: Place, a: Place, *, form: object) -> None:
        """To the host's form, fully reduced."""
        u, string = self.unit, do.buffer("bytes", self.unit.encoding)
        if self._terms.scale != 1:
            scale, scaled = pow(self._terms.scale, -1, u.description.modulus), u.elements("scaled")
            self._times(scaled, a, "scale", scale)
            a = scaled
        u.to_bytes(string, a)
        if self._order:
            self._little_endian(element, string)
        else:
            cut(self._limbs(element), string, u.description.bits)

    def _times(self, r: Place, a: Place, label: str, factor: int) -> None:
        if factor != 1:
            self.unit.mul(r, a, self.unit.element_of(label, factor))
