"""Rings in C."""

from __future__ import annotations

from collections.abc import Sequence

from ...code import Address, Opcode, Value
from ...cyclic.words import WordRing, word_offers

_STORE_CELL = Opcode("{i0} = (uint16_t){i1}", (), (), "store")


class CRing(WordRing):
    def store(self, pieces: Sequence[Address], value: Value) -> None:
        if self.path.is_binary:
            super().store(pieces, value)
        else:
            self.selector.emit(_STORE_CELL, *pieces, value)


OFFERS = (*word_offers("c64", 64, 1, CRing), *word_offers("c32", 32, 1, CRing))
