"""The ops that loop. Each is a procedure over one back end's kernels."""

from __future__ import annotations

from ...description.model import FieldKind
from .binary import BinarySquareRoot, HalfTrace, ItohTsujii, Trace
from .driver import Driver
from .inverse import Inverse
from .power import Power
from .square_root import SquareRoot
from .squarings import Squarings

# Each comes after those that it calls.
DRIVERS: dict[FieldKind, tuple[Driver, ...]] = {
    "prime": (Squarings(), Power(), Inverse(), SquareRoot()),
    "binary": (Squarings(), ItohTsujii(), BinarySquareRoot(), Trace(), HalfTrace()),
}

__all__ = ["DRIVERS", "Driver"]
