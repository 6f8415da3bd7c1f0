"""One formula on a back end that has an element in each lane.

The lanes hold different values of the formula. Arithmetic is traced once for them all, and a
shuffle gives a new unknown that is bounded by what it picks from. Inputs and outputs fill the lanes
of the arguments in their order.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ...description.model import Formula
from ...description.ops import PACKED
from ...ir.contract import Contract
from ...ir.meanings import Meaning, Meanings, Weighted
from ...ir.node import Node, Program
from ...ir.ring import Linear
from ...ir.vectors import Vector, scalars
from ..explaining import explained_bias
from ..field import Element
from ..unsaturated.wrapping import wrapped_columns
from .field import LanesField
from .mixes import Layer, Mix, is_subtracted
from .packs import LANE_BITS, single
from .rounds import Form, Job, in_rounds
from .routing import Round, route


class _Tracer:
    def __init__(self, field: LanesField, inputs: Sequence[Element], count: int) -> None:
        """`count` is how many of the inputs' lanes are in use."""
        self.meanings = Meanings(field.modulus)
        self.groups = list(inputs)
        self.roots: list[Node] = []
        self._field = field
        self._packs = field.packs
        self._vectors = field.packs.vectors
        # The checker counts the spare lanes among the inputs.
        given = [
            self.meanings.operand(field.scale) for _ in range(len(inputs) * field.unit.elements)
        ]
        self._meant = dict(enumerate(given[:count]))
        self._factors: tuple[Weighted, ...] = ()  # of the last product, the left one first
        self._bias = cache(self._bias_for)

    def run(self, step: Round) -> None:
        field, jobs = self._field, step.jobs
        field.step("shuffle the operands")
        left = self.mix(step.left)
        # One carry then serves the right operand too, where that is made from the left.
        self.groups.append(left := field.reduce(left) if self._is_too_loose(left) else left)
        self.groups.append(right := self.mix(step.right) if step.right else left)
        field.step(f"{sum(map(bool, jobs))} products, one in each lane")
        parts = {
            factor: field.combine([(factor, left)]) if factor else self._product(left, right)
            for factor in dict.fromkeys(job.factor for job in jobs if job)
        }
        columns, *others = parts.values()
        if others:
            with field.graph.product():
                limbs = {factor: field.limbs(part) for factor, part in parts.items()}
            columns = [
                self._blend([limbs[job.factor][at] if job else None for job in jobs])
                for at in range(len(columns))
            ]
        self.groups.append(field.reduce(columns))
        self.roots += field.limbs(self.groups[-1])
        for lane, job in enumerate(jobs):
            if job:
                self._name(job, lane, step.forms[lane], field.number(self.groups[-1]))

    def meaning(self, form: Form) -> Meaning:
        return self.meanings.combine([(weight, self._meant[value]) for value, weight in form])

    def _name(self, job: Job, lane: int, forms: tuple[Form, Form], result: Weighted) -> None:
        meanings, scale = self.meanings, self._field.scale
        value = meanings.combine([(job.factor, self.meaning(job.left))])
        if not job.factor:
            value = meanings.multiply(
                *(
                    meanings.name_anew(self.meaning(x), y, scale, lane)
                    for x, y in zip(forms, self._factors, strict=True)
                )
            )
        self._meant[job.value] = meanings.name(value, result, scale, lane)

    def mix(self, mix: Mix) -> Element:
        """A limb at a time, so that few registers are in use."""
        ring, limbs = self._field.ring, []
        subtracted = tuple(filter(is_subtracted, mix.layers))
        for at in range(self._packs.count):
            picks = self._gathered(mix.copied, at)
            if mix.layers:
                parts = [self._layer(layer, mix.summed, at) for layer in mix.layers]
                total = self._packs.node(ring.add([self._bias(subtracted)[at], *parts]))
                picks = [total if x else pick for x, pick in zip(mix.summed, picks, strict=True)]
            limbs.append(self._blend(picks))
        return limbs

    def _is_too_loose(self, operand: Element) -> bool:
        """Whether a column would overflow even if the other operand had been carried."""
        field = self._field
        if field.plan.mul.wrap != "operands" or field.unit.splits_products:
            return False
        highs = [limb.high for limb in field.limbs(operand)]
        return any(
            sum(factor * highs[i] * field.produced[j] for factor, i, j in column) >> LANE_BITS
            for column in wrapped_columns(field.radix)
        )

    def _product(self, left: Element, right: Element) -> Element:
        """Only one operand is scaled by the wrap factor, and the tighter has more room for it."""
        field = self._field
        tighter, looser = sorted((left, right), key=lambda x: field.limbs(x)[0].high)
        product = field.multiply(tighter, looser)
        self._factors = field.factors[:: 1 if tighter is left else -1]
        return product

    def _gathered(self, layer: Layer, limb: int) -> list[Node | None]:
        """For each lane that has a term, one vector with all the terms' values."""
        picks = [x and (self._packs.node(self.groups[x.group][limb]), x.lane) for x in layer]
        return [pick and self._vectors.permute(picks) for pick in picks]

    def _layer(self, layer: Layer, summed: Sequence[bool], limb: int) -> Linear:
        sign, picks = -1 if is_subtracted(layer) else 1, list[Node | None]()
        for term, source, is_wanted in zip(layer, self._gathered(layer, limb), summed, strict=True):
            if term is None or source is None:
                picks.append(self._vectors.constant([0] * self._packs.rows) if is_wanted else None)
                continue
            value: Linear = {source: sign * term.weight}
            if sign * term.weight < 0:
                negated = tuple(x and x._replace(weight=term.weight) for x in layer)
                value = self._field.ring.add([self._bias((negated,))[limb], value])
            picks.append(self._packs.node(value))
        return self._field.ring.scale(self._blend(picks), sign)

    def _bias_for(self, layers: Sequence[Layer]) -> Element:
        """Stands for zero, and is at least the sum of the layers."""
        highs = [0] * len(self._field.layout)
        for terms in ([*filter(None, layer)] for layer in layers):
            weight = max((abs(term.weight) for term in terms), default=0)
            sources = [scalars(self._field.limbs(self.groups[term.group])) for term in terms]
            for at, limbs in enumerate(zip(*sources, strict=True)):
                highs[at] += weight * max(limb.high for limb in limbs)
        return explained_bias(self._packs.constant(self._field.radix.bias(highs)))

    def _blend(self, picks: Sequence[Node | None]) -> Linear:
        lanes = [(x, at) if isinstance(x, Vector) else None for at, x in enumerate(picks)]
        return single(self._vectors.permute(lanes))


def trace_packed(field: LanesField, formula: Formula) -> Program:
    lanes = field.unit.elements
    _, routed, mixes, _ = route(formula, lanes)
    # A loop feeds the outputs back, so sums among them need no carry if products have room.
    # A formula without products is a shuffle on the way to `mul`.
    growth = max(mix.growth for mix in mixes)
    bounds = tuple(x * growth for x in field.produced)
    if not (routed and field.has_room(growth)):
        bounds = field.produced if routed else field.accepted
    inputs = range(-(-len(formula.inputs) // lanes))
    arguments = [field.argument(f"r{at}", "out", bounds) for at in range(len(mixes))]
    arguments += [field.argument(f"a{at}", "in", bounds) for at in inputs]
    tracer = _Tracer(
        field, [field.load(len(mixes) + at, bounds) for at in inputs], len(formula.inputs)
    )
    for step in routed:
        tracer.run(step)
    field.step("shuffle the outputs")
    results = [field.within(tracer.mix(mix), bounds) for mix in mixes]
    stores = [x for at, result in enumerate(results) for x in field.store(at, result, bounds)]
    contract = Contract(
        PACKED + formula.name,
        tuple(arguments),
        decomposition=str(field.plan.mul.decomposition),
        cost=field.cost(tracer.roots),
        scale=field.scale,
    )
    shared_first = field.plan.mul.shared_first
    for form in in_rounds(formula, lanes)[1]:
        tracer.meanings.operand(field.scale, tracer.meaning(form))
    program = Program(contract, tuple(stores), None, shared_first, is_serial=True)
    program = replace(program, meanings=tracer.meanings, mixes_lanes=len(formula.outputs))
    return field.finished(program)
