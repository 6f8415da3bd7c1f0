"""Turns a DAG of vectors into operations on lanes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..ir.node import Node, Op, Program, reachable
from ..ir.vectors import ANY_LANE, ZERO_LANE, Vector, vector
from .code import Address, Lowered, Placing, Value
from .lanes import CLEARING_SHIFT, Form, LaneSelector
from .moves import Schedule

# A constant factor with more ones than this is cheaper by the multiplier.
_MOST_SHIFTS = 3
# Latencies, good enough to order a sum.
_SIMPLE, _MULTIPLY, _CROSSING = 2, 4, 5


def lower_lanes(program: Program, selector: LaneSelector, schedule: Schedule) -> Lowered:
    return _LaneLowering(program, selector, schedule).run()


def _operands(node: Vector) -> list[Vector]:
    return list(map(vector, node.operands))


class _LaneLowering:
    def __init__(self, program: Program, selector: LaneSelector, schedule: Schedule) -> None:
        self._program = program
        self._schedule = schedule
        self._selector = selector
        self._nodes = list(map(vector, reachable(program.roots)))
        self._uses = Counter([*program.roots, *(x for node in self._nodes for x in node.operands)])
        gathers = (node for node in self._nodes if node.op is Op.GATHER)
        self._folded = {source for node in gathers for source in node.operands}
        self._done: dict[tuple[Vector, bool], Value] = {}
        self._masks: dict[tuple[Vector, Form], Value] = {}
        self._halved: dict[Node, int] = {}
        # A node is narrow if it fits and all that it comes from is narrow.
        self._wide: dict[Vector, bool] = {}
        for node in self._nodes:
            loads_wide = node.op is Op.LOAD and node.data[2] == 8
            inherits = any(self._wide[x] for x in _operands(node))
            if node.op is Op.PERMUTE:  # in the form that memory has, if it fits
                inherits = program.stores[0].size == 8
            # Lanes of a product are moved only in wide form, however small they are.
            unfolded = node.op is Op.GATHER and len(_operands(node)[0].lanes) > 2
            self._wide[node] = node.bits > 32 or loads_wide or inherits or unfolded
        self._ready: dict[Vector, int] = {}
        for node in self._nodes:
            operands = (self._ready[x] for x in _operands(node))
            self._ready[node] = max(operands, default=0) + self._latency(node)

    def run(self) -> Lowered:
        """Carries come in the order they were traced, and pull in the products that they need."""
        stored = {store.value: store.size == 8 for store in self._program.stores}
        for node in self._schedule.in_turn(self._nodes, [*filter(self._is_eager, self._nodes)]):
            self._value(node, self._wide[node])
            if node in stored:  # so that its store can move up to here
                self._value(node, stored[node])
        stores = []
        for store in self._program.stores:
            node = vector(store.value)
            form = Form(len(node.lanes), store.size == 8)
            value = self._value(node, form.wide)
            self._selector.scalar.origin = None
            address = self._address(store.argument, store.offset, store.size * form.lanes)
            stores.append((address, value))
        self._selector.store_all(stores, form)
        done = self._done.items()
        stride = self._selector.stride
        return Lowered(
            {node: [value] for (node, wide), value in done if wide == self._wide[node]},
            forms={
                x: Placing(wide, stride(Form(len(x.lanes), wide))) for x, wide in self._wide.items()
            },
            halved=self._halved,
        )

    def _is_eager(self, node: Vector) -> bool:
        if node.op is Op.PERMUTE and self._program.shuffles_in_order:
            return True
        if not node.in_product:
            return node.op in (Op.SHIFT, Op.LOW, Op.SUM, Op.SELECT)
        shared = (
            self._uses[node] > 1
            and node not in self._folded
            and node.bits > self._selector.unit.multiplier
        )
        return shared and node.op is Op.SUM and self._program.shared_first

    def _address(self, argument: int, offset: int, size: int) -> Address:
        elements = self._selector.unit.elements
        return self._selector.scalar.address(argument, offset * elements, size * elements)

    def _value(self, node: Vector, wide: bool) -> Value:
        if (node, wide) not in self._done:
            selector, lanes, outer = self._selector, len(node.lanes), self._selector.scalar.origin
            is_operand = node.in_product and node.bits <= selector.unit.multiplier
            if not (outer and is_operand):
                selector.scalar.origin = node
            if node.op is Op.CONSTANT or wide == self._wide[node] or (wide and node.signed):
                value = self._compute(node, Form(lanes, wide))
            else:
                convert = selector.widened if wide else selector.narrowed
                value = convert(self._value(node, not wide), lanes)
            self._done[node, wide] = value
            selector.scalar.origin = outer
        return self._done[node, wide]

    def _compute(self, node: Vector, form: Form) -> Value:
        selector, operands = self._selector, _operands(node)
        if node.op is Op.MULTIPLY or self._is_half(node):
            return self._accumulate(None, 1, node, form)
        match node.op:
            case Op.LOAD:
                argument, offset, size = node.data
                return selector.load(self._address(argument, offset, size * form.lanes), form)
            case Op.PARAMETER:
                return selector.broadcast(selector.scalar.parameter(*node.data), form.lanes)
            case Op.CONSTANT:
                return selector.constant(node.data, form)
            case Op.SUM:
                return self._sum(node, form)
            case Op.GATHER:
                size = len(operands[0].lanes)
                places = [None if at == ZERO_LANE else divmod(at, size) for at in node.data]
                picks = [x and (self._value(operands[x[0]], form.wide), x[1]) for x in places]
                return selector.gather(picks, size, form)
            case Op.PERMUTE:
                places = [None if x == ANY_LANE else divmod(x, len(node.data)) for x in node.data]
                picks = [x and (self._value(operands[x[0]], form.wide), x[1]) for x in places]
                return selector.permute(picks, form.wide)
            case Op.SHIFT:
                return selector.shift_right(self._value(operands[0], form.wide), node.data, form)
            case Op.LOW:
                masks = [(1 << min(bits, form.bits)) - 1 for bits in node.data]
                return selector.mask(self._value(operands[0], form.wide), masks, form)
            case Op.SELECT if operands[0].high == 1:  # a bit for each lane, times a constant
                return selector.mask(self._mask(operands[0], form), operands[2].data, form)
            case Op.SELECT:
                if_zero, otherwise = (self._value(x, form.wide) for x in operands[1:])
                return selector.select(self._value(operands[0], False), if_zero, otherwise, form)
            case _:
                raise ValueError(f"{node.op} is no operation on lanes")

    def _mask(self, bits: Vector, form: Form) -> Value:
        if (bits, form) not in self._masks:
            zero = self._selector.constant([0] * form.lanes, form)
            value = self._value(bits, form.wide)
            self._masks[bits, form] = self._selector.subtract(zero, value, form)
        return self._masks[bits, form]

    def _is_half(self, node: Vector) -> bool:
        unit = self._selector.unit
        if not unit.splits_products or node.op not in (Op.LOW, Op.SHIFT):
            return False
        return set(node.data) == {unit.multiplier} and self._is_product(vector(node.operands[0]))

    def _is_low_half(self, node: Vector) -> bool:
        """Whether it is a product so small that it has no high half."""
        unit = self._selector.unit
        return unit.splits_products and node.bits <= unit.multiplier and self._is_product(node)

    def _is_product(self, node: Vector) -> bool:
        """Whether the unit's multiplier can take it."""
        bits = self._selector.unit.multiplier
        return node.op is Op.MULTIPLY and all(
            x.bits <= bits and not x.signed for x in node.operands
        )

    def _is_private(self, node: Vector, form: Form) -> bool:
        return self._uses[node] == 1 and (node, form.wide) not in self._done

    def _terms(self, node: Vector, form: Form, outer: int = 1) -> Iterator[tuple[int, Vector]]:
        """Sums of products that nothing else reads go straight into the same accumulator."""
        for sign, term in zip(node.data, _operands(node), strict=True):
            inline = term.op is Op.SUM and self._is_private(term, form)
            if inline and self._wide[term] == form.wide and self._starts_products(term):
                yield from self._terms(term, form, outer * sign)
            else:
                yield outer * sign, term

    def _starts_products(self, node: Vector) -> bool:
        """Products that a fold has already summed stay together, ahead of any carry."""
        return all(x.op is not Op.GATHER for x in node.operands)

    def _lateness(self, term: Vector, form: Form) -> int:
        """A column's own products start its accumulator, and the carry, which is late, ends it."""
        if not (term.in_product and self._is_private(term, form)):
            return 2
        # Where latency counts, a chain of low halves must not wait for the chain of high ones.
        unit = self._selector.unit
        is_urgent = self._program.is_serial or not unit.batch
        return unit.splits_products and is_urgent and not self._is_half(term)

    def _sum(self, node: Vector, form: Form) -> Value:
        selector, terms = self._selector, list(self._terms(node, form))
        if self._program.is_serial and selector.unit.splits_products and self._program.pool:
            return self._soonest_sum(node, terms, form)
        if not self._program.running_totals:
            terms.sort(key=lambda term: self._lateness(term[1], form))
        self._schedule.reorder_terms(node, terms)
        first = next((at for at, (sign, _) in enumerate(terms) if sign > 0), None)
        if first is None:
            total = selector.constant([0] * form.lanes, form)
        else:
            total = self._value(terms.pop(first)[1], form.wide)
        for sign, term in terms:
            multiplies = term.op is Op.MULTIPLY or self._is_half(term)
            if multiplies and form.wide and self._is_private(term, form):
                selector.scalar.origin = term
                total = self._accumulate(total, sign, term, form)
            else:
                total = self._added(total, sign, self._value(term, form.wide), form)
        return total

    def _soonest_sum(self, node: Vector, terms: list[tuple[int, Vector]], form: Form) -> Value:
        """Products form one chain. Then the two parts that are ready first are added, in turn."""
        selector, ready = self._selector, self._ready
        terms.sort(key=lambda term: ready[term[1]])
        fused = [x for sign, x in terms if sign > 0 and self._is_fused(x, form)]
        parts = [(ready[x], sign, x) for sign, x in terms if sign < 0 or x not in fused]
        done: list[tuple[int, int, Value | Vector]] = [*parts]
        if fused:
            starts_it = parts and parts[0][1] > 0 and parts[0][0] <= ready[fused[0]] - _MULTIPLY
            total, time = self._value(parts[0][2], form.wide) if starts_it else None, 0
            for term in fused:
                selector.scalar.origin = term
                total = self._accumulate(total, 1, term, form)
                time = max(time + _MULTIPLY, ready[term])
            assert total
            done = [*parts[bool(starts_it) :], (time, 1, total)]

        def value(part: Value | Vector) -> Value:
            return part if isinstance(part, Value) else self._value(part, form.wide)

        while done[1:]:
            done.sort(key=lambda part: part[0])
            (_, sign, x), (time, other, y) = sorted(done[:2], key=lambda part: -part[1])
            time = max(time, done[1][0]) + _SIMPLE
            done[:2] = [(time, sign, self._added(value(x), sign * other, value(y), form))]
        ((ready[node], sign, whole),) = done
        zero = selector.constant([0] * form.lanes, form) if sign < 0 else None
        return self._added(zero, sign, value(whole), form)

    def _is_fused(self, term: Vector, form: Form) -> bool:
        by_shift = (
            term.op is Op.MULTIPLY
            and all(
                x.bit_count() == 1
                for x in term.operands[1].data
                if term.operands[1].op is Op.CONSTANT
            )
            and term.operands[1].op is Op.CONSTANT
        )
        is_half = self._is_half(term) or (self._is_low_half(term) and not by_shift)
        return is_half and self._is_private(term, form)

    def _latency(self, node: Vector) -> int:
        """A half of a product counts, rather than the product."""
        if not node.operands or (
            node.op is Op.MULTIPLY and self._is_product(node) and node.bits > 52
        ):
            return 0
        if node.op is Op.SUM:
            return _MULTIPLY * sum(map(self._is_half, _operands(node)[1:])) + _SIMPLE
        return _MULTIPLY if self._is_half(node) else _CROSSING if node.op is Op.PERMUTE else _SIMPLE

    def _added(self, total: Value | None, sign: int, value: Value, form: Form) -> Value:
        if total is None:
            return value
        return (self._selector.add if sign > 0 else self._selector.subtract)(total, value, form)

    def _accumulate(self, total: Value | None, sign: int, node: Vector, form: Form) -> Value:
        selector, is_half = self._selector, self._is_half(node)
        left, right = _operands(vector(node.operands[0]) if is_half else node)
        by_constant = right.op is Op.CONSTANT and not is_half
        # A difference of a constant's limbs may be negative. Shifts take its two's complement.
        factors = tuple(x % (1 << (64 if form.wide else 32)) for x in right.data if by_constant)
        ones = max(factor.bit_count() for factor in factors) if by_constant else None
        signed = left.signed or right.signed
        fits = all(x.bits + (signed and not x.signed) <= 32 for x in (left, right))
        if ones != 1 and form.wide and self._is_low_half(node):
            is_half, by_constant, ones = True, False, None
        if ones == 1 and not form.wide and (raised := self._raised(left, factors, form)):
            return raised
        is_narrow = right.bits <= 32 and not right.signed
        if ones == 1 or (ones and not fits and (ones <= _MOST_SHIFTS or not is_narrow)):
            return self._added(total, sign, self._by_shifts(left, factors, form), form)
        if by_constant and not fits:
            return self._added(total, sign, self._by_halves(left, right, form), form)
        if is_half or not fits:
            x, y = (self._value(side, True) for side in (left, right))
            high = node.op is Op.SHIFT
            self._halved[node if node.op is Op.MULTIPLY else node.operands[0]] = (
                selector.unit.multiplier
            )
            if sign > 0:
                return selector.multiply_half(total, x, y, form.lanes, high=high)
            half = selector.multiply_half(None, x, y, form.lanes, high=high)
            return self._added(total, sign, half, form)
        x, y = (self._value(side, False) for side in (left, right))
        if form.wide:
            return selector.multiply(total, x, y, form.lanes, signed=signed, sign=sign)
        return selector.multiply_narrow(x, y, form.lanes)

    def _raised(self, node: Vector, factors: tuple[int, ...], form: Form) -> Value | None:
        """Multiplies the upper lane of a pair while gathering it, if the lower one leaves room."""
        if node.op is not Op.GATHER or len(node.operands) > 1 or not all(factors):
            return None
        (pair,), bits = _operands(node), [factor.bit_length() - 1 for factor in factors]
        only_upper = all(lane == 1 for lane, count in zip(node.data, bits, strict=True) if count)
        if pair.signed or ZERO_LANE in node.data or len(pair.lanes) != 2 or not only_upper:
            return None
        if pair.lanes[0].bits + max(bits) > 32:
            return None
        return self._selector.gather_raised(self._value(pair, False), node.data, bits, form)

    def _by_shifts(self, node: Vector, factors: tuple[int, ...], form: Form) -> Value:
        value, total = self._value(node, form.wide), None
        while any(factors):
            bits = [(x & -x).bit_length() - 1 if x else CLEARING_SHIFT for x in factors]
            bits = [min(x, CLEARING_SHIFT) for x in bits]
            term = self._selector.shift_left(value, bits, form) if any(bits) else value
            total = self._added(total, 1, term, form)
            factors = tuple(x & (x - 1) for x in factors)
        assert total is not None
        return total

    def _by_halves(self, node: Vector, constant: Vector, form: Form) -> Value:
        """A wide value times a narrow constant, modulo 2^64."""
        selector, lanes = self._selector, form.lanes
        factor, halfway = self._value(constant, False), [32] * lanes
        upper = selector.narrowed(
            selector.shift_right(self._value(node, True), halfway, form), lanes
        )
        total = selector.multiply(None, upper, factor, lanes, signed=False, sign=1)
        total = selector.shift_left(total, halfway, form)
        return selector.multiply(
            total, self._value(node, False), factor, lanes, signed=False, sign=1
        )
