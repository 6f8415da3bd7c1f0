"""What is known of a word: a range, and whether a secret has gone into it."""

from __future__ import annotations

import operator
from functools import cache

from ..findings import Fault
from ..words.node import ones

_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


class Range:
    """Equal ones are one object. Only a signed limb's is ever negative."""

    __slots__ = ("high", "is_secret", "low")

    def __init__(self, low: int, high: int, is_secret: bool) -> None:
        self.low, self.high, self.is_secret = low, high, is_secret


@cache
def between(low: int, high: int, is_secret: bool, /) -> Range:
    return Range(low, high, is_secret)


def exactly(value: int) -> Range:
    return between(value, value, False)


def either(first: Range, second: Range) -> Range:
    if first is second:
        return first
    is_secret = first.is_secret or second.is_secret
    return between(min(first.low, second.low), max(first.high, second.high), is_secret)


def widened(old: Range, new: Range, bits: int) -> Range:
    """An end that has moved goes all the way, so that a loop is soon done with."""
    low = new.low if new.low >= old.low or new.low < 0 else 0
    return between(low, new.high if new.high <= old.high else ones(bits), new.is_secret)


def wrapped(low: int, high: int, is_secret: bool, bits: int) -> Range:
    if low >> bits != high >> bits:
        return between(0, ones(bits), is_secret)
    return between(low & ones(bits), high & ones(bits), is_secret)


def apply(name: str, bits: int, x: Range, *others: Range) -> Range:
    y = others[0] if others else x
    is_secret = x.is_secret or y.is_secret or (name == "select" and others[1].is_secret)
    if name == "+":
        return wrapped(x.low + y.low, x.high + y.high, is_secret, bits)
    if name == "-":
        return wrapped(x.low - y.high, x.high - y.low, is_secret, bits)
    if name in _BITWISE:
        if x.low == x.high and y.low == y.high:
            return between(value := _BITWISE[name](x.low, y.low), value, is_secret)
        high = min(x.high, y.high) if name == "&" else ones(max(x.high, y.high).bit_length())
        return between(0, high, is_secret)
    if name in ("<<", ">>", "sar", "funnel") and others[-1].high >= bits:
        raise Fault("bounds", "a shift may be longer than a word")
    if name == "<<":
        return wrapped(x.low << y.low, x.high << y.low, is_secret, bits)
    if name == ">>" or (name == "sar" and not x.high >> bits - 1):
        return between(x.low >> y.high, x.high >> y.low, is_secret)
    return between(0, ones(bits), is_secret)


def narrowed(relation: str, x: Range, y: Range, *, holds: bool) -> Range | None:
    """What is left of x where the relation holds, or where it does not. None if it cannot be."""
    low, high = x.low, x.high
    if (relation == "==") == holds and relation in ("==", "!="):
        low, high = max(low, y.low), min(high, y.high)
    elif relation in ("==", "!="):
        low, high = (
            (low + (low == y.low), high - (high == y.low)) if y.low == y.high else (low, high)
        )
    elif (relation == "<") == holds:
        high = min(high, y.high - 1)
    else:
        low = max(low, y.low)
    return between(low, high, x.is_secret) if low <= high else None
