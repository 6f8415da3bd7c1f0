"""Reduces each op's claim to what the two provers can show."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from random import Random

from . import testing
from .binary.prover import BinaryProver
from .deadline import within
from .findings import Unproved
from .formulas import Input
from .integers.prover import FULL_EFFORT, IntegerProver
from .rings import BinaryRing
from .specification import CHOOSING, Claim, Limb, Number
from .words.evaluation import evaluate
from .words.node import Node, Op, Word, cone, ones, trailing_zeros

_SAMPLES = 24
_BRIEF_EFFORT = 30


# Shows that a claim's outputs are right and within their bounds.
Arithmetic = Callable[[Claim], None]


def prove_by(claim: Claim, arithmetic: Arithmetic, timeout: float | None = None) -> None:
    """It looks for no failing input, beyond one that checks the proof itself."""
    if fault := testing.counterexample(claim, [], trials=1):
        raise fault
    with within(timeout):
        _prove(claim, arithmetic)


def prove(claims: Sequence[Claim], timeout: float | None = None) -> None:
    """Raises `Fault` only with an input that fails."""
    shapes = set()
    for claim in claims:
        if len(claims) > 1:
            if (shape := _shape(claim)) in shapes:
                continue
            shapes.add(shape)
        others = [number for each in claims if each is not claim for number in each.inputs]
        # With a failing input in hand, the proof serves only to find the instruction at fault.
        fault = testing.counterexample(claim, others, trials=1)
        try:
            with within(timeout):
                _prove(claim, partial(_arithmetic, effort=_BRIEF_EFFORT if fault else FULL_EFFORT))
        except Unproved as doubt:
            last = max(cone(testing.roots(claim)), key=_age, default=0)
            doubt.site = doubt.site or testing.site_of(last)
            fault = fault or testing.counterexample(claim, others)
            if fault is None:
                raise
            fault.site = fault.site or doubt.site
            raise fault from None
        if fault:
            raise AssertionError(f"a kernel was proved although {fault.cause}")


def _shape(claim: Claim) -> tuple[object, ...]:
    """Equal for two lanes only if they do the same to inputs with the same bounds."""
    limbs = [limb for number in claim.inputs for limb in number.limbs]
    names: dict[Word, object] = {
        limb.word: ("input", at) for at, limb in enumerate(limbs) if isinstance(limb.word, Node)
    }
    steps: list[object] = []
    for node in cone(testing.roots(claim)):
        if node not in names:
            names[node] = "step", len(steps)
            steps.append((node.op, node.data, *(names.get(x, x) for x in node.operands)))
    operands = (
        (number.below, *((names.get(x.word, x.word), *x[1:5]) for x in number.limbs))
        for number in (*claim.inputs, *claim.outputs)
    )
    return *steps, *operands


def _age(node: Word) -> int:
    return node.index if isinstance(node, Node) else 0


def _prove(claim: Claim, arithmetic: Arithmetic) -> None:
    if claim.op in CHOOSING:
        _choice(claim)
    elif claim.op == "is_zero":
        _is_zero(claim, arithmetic)
    else:
        arithmetic(claim)
    if claim.op == "from_bytes":
        assert claim.result is not None
        size = claim.ring.size
        _returns(claim.restricted(0, least=None, below=size), claim.result, 0)
        _returns(claim.restricted(0, least=size, below=None), claim.result, -1)


def _arithmetic(claim: Claim, effort: int) -> None:
    if isinstance(claim.ring, BinaryRing):
        BinaryProver(claim).prove()
        return
    try:
        _on_integers(claim, effort, thorough=False)
    except Unproved:
        if effort < FULL_EFFORT:
            raise
        _on_integers(claim, effort, thorough=True)


def _on_integers(claim: Claim, effort: int, *, thorough: bool) -> None:
    prover = IntegerProver(claim.inputs, claim.outputs, claim.ring.modulus, effort, thorough)
    for number, expression in zip(claim.outputs, claim.expected, strict=True):
        prover.show_congruent(number, expression)
    for number in claim.outputs:
        prover.show_bounded(number)


def _is_possible(inputs: Sequence[Number]) -> bool:
    for number in inputs:
        low = sum(limb.weight * limb.low for limb in number.limbs)
        high = sum(limb.weight * limb.high for limb in number.limbs)
        low = low if number.least is None else max(low, number.least)
        if low > (high if number.below is None else min(high, number.below - 1)):
            return False
    return True


def _choice(claim: Claim) -> None:
    """Limbs are copied whole, so this is the same in every kind of field."""
    count = len(claim.outputs)
    for least, below, sources in ((None, 1, [0, 1]), (1, None, [1, 0])):
        inputs = claim.restricted(2, least=least, below=below)
        if _is_possible(inputs):
            prover = IntegerProver(inputs, claim.outputs)
            for number, source in zip(claim.outputs, sources[:count], strict=True):
                prover.show_copied(number, inputs[source])


def _returns(inputs: Sequence[Number], result: Word, value: int) -> None:
    if _is_possible(inputs):
        status = Number("the result", (Limb(result, 32, 1, value, value, "the result"),))
        try:
            IntegerProver(inputs, [status]).show_bounded(status)
        except Unproved as doubt:
            raise Unproved(
                "result", f"it is not shown to return {value} when it should", doubt.site
            ) from None


def _is_zero(claim: Claim, arithmetic: Arithmetic) -> None:
    """The result tests an OR of words for zero, and those words are the reduced value."""
    assert claim.result is not None
    doubt = Unproved("result", "no OR of the reduced value's words decides the result")
    for node in reversed(cone([claim.result])):
        if node.op in (Op.OR, Op.NONZERO) or node is claim.result or node.op is Op.SLICE:
            tested = node.operands[0] if node.op is Op.NONZERO else node
            if tested.mask > 1 and _decides(tested, claim.result):
                try:
                    reduced = _as_number(claim, _alternatives(tested))
                    arithmetic(replace(claim, outputs=(reduced,), expected=[Input(0)], result=None))
                    return
                except Unproved as latest:
                    doubt = latest
    raise doubt


def _decides(tested: Node, result: Word) -> bool:
    """Whether the result is 1 if `tested` is zero and 0 if not, whatever else the inputs are."""
    limb = Limb(tested, tested.mask.bit_length() + 1, 1, 0, tested.mask, "")
    try:
        _returns([Number("", (limb,), below=1)], result, 1)
        _returns([Number("", (limb,), least=1)], result, 0)
    except Unproved:
        return False
    return True


def _alternatives(tested: Node) -> list[Node]:
    """Words that are all zero exactly if `tested` is."""
    found: dict[Node, None] = {}
    pending = [tested]
    while pending:
        node = pending.pop()
        is_union = node.op is Op.OR or (node.op is Op.JOIN and node.data[0] == 0)
        if is_union and all(isinstance(each, Node) for each in node.operands):
            pending += node.operands
        else:
            found[node] = None
    return list(found)


def _as_number(claim: Claim, words: list[Node]) -> Number:
    """Guesses each word's weight from samples. The proof that follows does not trust them."""
    ring, chance, nodes = claim.ring, Random(0), cone(words)
    if not ring.modulus:
        raise Unproved("readable", "is_zero needs a modulus")
    samples = []
    for _ in range(_SAMPLES):
        limbs = [testing.draw(number, chance) for number in claim.inputs]
        values = evaluate(nodes, testing.assignment(claim.inputs, limbs))
        samples.append((values, ring.reduce(claim.inputs[0].value(ring, values))))
    limbs_found = []
    for word in words:
        seen = 0
        for values, _ in samples:
            seen |= values[word]
        start = trailing_zeros(seen) if seen else 0
        window = ones(seen.bit_length()) >> start << start
        shifts = (
            shift
            for shift in range(ring.size.bit_length())
            if all(reduced >> shift & window == values[word] for values, reduced in samples)
        )
        shift = next(shifts, None)
        if shift is None:
            raise Unproved(
                "result",
                "a word that is tested is no part of the reduced value",
                testing.site_of(word),
            )
        limbs_found.append(Limb(word, word.mask.bit_length(), 1 << shift, 0, word.mask, "a word"))
    places = [limb.high * limb.weight for limb in limbs_found]
    # Polynomials that overlap could cancel, and spell zero without being zero.
    if isinstance(ring, BinaryRing) and sum(places) != reduce(or_, places):
        raise Unproved("result", "the words that are tested may overlap")
    return Number("the value that is tested", tuple(limbs_found), below=ring.size)
