"""Spells out the tracer's reasons for bounds. Each is an equation whose other side has them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...ir.node import Node, Op
from ...ir.reasons import (
    Canonical,
    Equals,
    Estimated,
    Exact,
    Folded,
    Given,
    Raised,
    Reason,
    Reduced,
)
from .sheet import Name, Operand, Term, bounds

if TYPE_CHECKING:
    from .numbers import Numbers


def justify(numbers: Numbers, node: Node, element: int, value: Name, reason: Reason) -> None:
    sheet = numbers.sheet

    def of(each: Node) -> Operand:
        return numbers.value(each, element)

    match reason:
        case Exact():
            source, period = of(node.operands[0]), 1 << node.data[0]
            sheet.equal(sheet.low(source, node.data[0]), 0, period=period)
            if not value.is_within(node.low, node.high):
                sheet.equal(value, source, period)
        case Canonical(source, excess, modulus, in_limbs):
            least = sheet.sum([(1, [of(source)]), (-modulus, [of(excess)])])
            bits = modulus.bit_length() if in_limbs else excess.data[0]
            less = sheet.sum([(1, [of(source)]), (-modulus, [])])
            rest = of(in_limbs) if in_limbs else sheet.low(of(excess.operands[0]), bits)
            sheet.equal(least, sheet.select(of(excess), of(source), rest))
            below = sheet.sum([(1, [rest]), (modulus - (1 << bits), [])])
            sheet.equal(least, sheet.select(of(excess), below, less))
            sheet.equal(value, least, period=1 << bits)
        case _ if value.is_within(node.low, node.high):
            pass
        case Equals(factor, terms):
            sheet.equal(value, sheet.sum(numbers.terms(terms, element)), factor)
        case Raised(source, sign, addend):
            rest, period = sheet.low(of(source), sign.data[0]), 1 << sign.data[0]
            at_most = sheet.sum([(1, [rest]), (addend - period, [])])
            sheet.equal(value, sheet.select(of(sign), of(source), at_most))
            at_least = sheet.sum([(1, [of(source)]), (addend, [])])
            sheet.equal(value, sheet.select(of(sign), rest, at_least))
        case Folded():
            _folded(numbers, value, of(reason.source), reason)
        case Estimated():
            _estimated(numbers, value, reason)
        case Reduced(bits, modulus):
            source = of(node.operands[0])
            multiple = sheet.sum([(1 << bits, [value]), (-1, [source])])
            multiple.narrow(0, ((1 << bits) - 1) * modulus)  # as the routine has promised
            sheet.equal(value, sheet.sum([(1, [multiple]), (1, [source])]), 1 << bits)
        case Given(None):
            value.narrow(node.low, node.high)
        case Given(int(operand)):
            sheet.equal(value, numbers.operand(operand))


def _folded(numbers: Numbers, value: Name, source: Operand, reason: Folded) -> None:
    """The largest quotient leaves only part of the remainder's range."""
    sheet, bits, factor = numbers.sheet, reason.bits, reason.factor
    most = bounds(source)[1] >> bits
    length, saved = most.bit_length(), (1 << bits) - factor
    probe = sheet.sum([(1, [sheet.shift(source, bits)]), ((1 << length) - most, [])])
    is_largest, rest = sheet.shift(probe, length), sheet.low(probe, length)
    smaller: list[Term] = [
        (1, [sheet.low(source, bits)]),
        (factor, [rest]),
        (factor * (most - (1 << length)), []),
    ]
    largest: list[Term] = [(1, [source]), (-saved, [rest]), (-saved * most, [])]
    sheet.equal(value, sheet.select(is_largest, sheet.sum(smaller), sheet.sum(largest)))


def _estimated(numbers: Numbers, value: Name, reason: Estimated) -> None:
    """2^places times the remainder is all that the estimate rounded away, and none is negative."""
    sheet, divisor, point = numbers.sheet, reason.divisor, 1 << reason.places
    dividend, estimate = numbers.value(reason.dividend), reason.estimate
    skipped = estimate.data[0] * sheet.word if estimate.op is Op.UPPER else 0
    lost: list[Term] = [
        (point, [sheet.low(dividend, reason.dropped)]),
        ((point << reason.dropped) % divisor, [sheet.shift(dividend, reason.dropped)]),
        (divisor << skipped, [sheet.low(numbers.value(estimate), reason.places - skipped)]),
        (divisor, [left_out(numbers, estimate) if skipped else 0]),
    ]
    if reason.is_remainder:
        sheet.equal(value, sheet.sum(lost), point)
    else:
        rest = sheet.sum([(point, [dividend]), *((-weight, factors) for weight, factors in lost)])
        sheet.equal(value, rest, point * divisor)


def left_out(numbers: Numbers, upper: Node) -> Name:
    """The products of words that an UPPER node skips."""
    sheet, (skipped,) = numbers.sheet, upper.data
    left, right = map(numbers.named, upper.operands)
    return sheet.sum(
        (1 << at * sheet.word, [sheet.words_of(left, 0, skipped - at), sheet.words_of(right, at)])
        for at in range(skipped)
    )


def by_own_sign(numbers: Numbers, node: Node, value: Name) -> Name:
    """A magnitude is not negative."""
    sheet, (source, sign) = numbers.sheet, node.operands
    if sign.op is not Op.CONSTANT:
        rest = sheet.low(numbers.value(source), sign.data[0])
        negated = sheet.sum([(1 << sign.data[0], []), (-1, [rest])])
        sheet.equal(value, sheet.select(numbers.value(sign), rest, negated))
    return value
