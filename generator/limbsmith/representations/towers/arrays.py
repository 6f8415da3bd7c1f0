"""Arguments that hold several numbers, and the steps that a kernel's contract states of them."""

from __future__ import annotations

from collections.abc import Sequence

from ...ir.contract import Argument, Contract, Role, Slot
from ...ir.meanings import Meaning, Meanings, Number

STEP, SHUFFLE = "step", "shuffle"  # the ops: on each lane alike, and across the lanes
_LONGEST_SUM = 32  # terms, before brackets keep a parser's recursion shallow


def array(name: str, role: Role, word: int, slots: Sequence[Slot], lanes: int = 1) -> Argument:
    size = max(slot.indices[-1] for slot in slots) + 1
    weights, maximum = [0] * size, [0] * size
    for slot in slots:
        for at, weight, most in zip(slot.indices, slot.weights, slot.maximum, strict=True):
            weights[at], maximum[at] = weight, most
    bounds = (0,) * size, tuple(maximum)
    return Argument(
        name, role, "element", word, size * lanes, (*weights,), *bounds, slots=(*slots,)
    )


def whole_number(word: int, low: int, high: int, words: int = 1) -> Slot:
    """In at least so many full words. Only the top one can have a sign."""
    bits = max(high.bit_length(), (~low).bit_length()) + 1 if low < 0 else high.bit_length()
    offsets = range(0, max(words * word, bits), word)
    *lower, top = offsets
    most = [(1 << word) - 1 if low < 0 else min(high >> x, (1 << word) - 1) for x in lower]
    minimum, maximum = (*[0] * len(lower), min(low, 0) >> top), (*most, max(high, 0) >> top)
    return Slot(
        0, 1, tuple(1 << x for x in offsets), minimum, maximum, None if low < 0 else high + 1
    )


def contract_of(
    op: str, arguments: Sequence[Argument], meanings: Meanings, *, in_place: bool, lanes: int = 1
) -> Contract:
    """The inputs are x0, x1 and so on, in the order of the arguments, and the outputs y0, y1..."""
    modulus, names, steps = meanings.characteristic, dict[Number, str](), []
    outputs = [x for x in meanings.numbers if x.operand is not None]

    def term(factors: tuple[Number, ...], weight: int) -> str:
        size, sign = min((weight, "+"), (modulus - weight, "-"))
        written = [names.get(x) or f"x{x.operand}" for x in factors]
        number = str(size) if size < 1 << 32 else hex(size)
        return f"{sign} {' * '.join([number] * (size > 1 or not factors) + written)}"

    def text(meaning: Meaning) -> str:
        terms = [term(*each) for each in sorted(meaning.items(), key=lambda x: 2 * x[1] > modulus)]
        runs = (terms[at : at + _LONGEST_SUM] for at in range(0, len(terms), _LONGEST_SUM))
        sums = [" ".join(run).removeprefix("+ ") for run in runs] or ["0"]
        return " + ".join(f"({x})" for x in sums) if sums[1:] else sums[0]

    for number in meanings.needed():
        name = f"t{len(names)}" if number.operand is None else f"y{outputs.index(number)}"
        steps.append(f"{name} = {text(number.meaning)}")
        names[number] = name
    return Contract(op, tuple(arguments), lanes=lanes, in_place=in_place, steps=tuple(steps))
