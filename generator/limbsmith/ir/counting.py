"""Counts the operations of a product as the papers do."""

from __future__ import annotations

from collections.abc import Iterable

from .contract import Cost
from .node import Node, Op, reachable

_FREE, _ONE_PRODUCT = Cost(), Cost(1)


def is_product(node: Node) -> bool:
    return node.op is Op.MULTIPLY and node.operands[1].op is not Op.CONSTANT


def word_products(product: Node, word: int) -> int:
    """A factor that is one bit is a mask."""
    if product.op not in (Op.MULTIPLY, Op.MONTGOMERY):  # it was folded away
        return 0
    left, right = product.operands
    rows, columns = (-(-side.bits // word) * (side.bits > 1) for side in (left, right))
    return rows * (rows + 1) // 2 if left is right else rows * columns


def _own_cost(node: Node, word: int, after_product: bool, multiword: bool) -> Cost:
    if not multiword and is_product(node):
        return _ONE_PRODUCT

    def words(value: Node) -> int:
        return -(-value.bits // word)

    if node.routine:
        return node.routine.program.contract.cost
    if is_product(node) or (node.op is Op.MONTGOMERY and len(node.operands) == 2):
        products = word_products(node, word) if multiword else 1
        return Cost(products, 0, max(0, products - (sum(map(words, node.operands)) - 1)))
    if node.op is not Op.SUM:
        return _FREE
    additions = len(node.operands) - 1
    if multiword:
        # A term that is moved up by whole words is no longer for that.
        terms = (
            x.operands[0] if x.op is Op.MULTIPLY and not is_product(x) else x for x in node.operands
        )
        return Cost(0, sum(sorted(map(words, terms))[:-1]), 0)
    return Cost(0, 0, additions) if after_product else Cost(0, additions, 0)


def _own_costs(roots: Iterable[Node], word: int, multiword: bool) -> dict[Node, Cost]:
    costs: dict[Node, Cost] = {}
    wide: set[Node] = set()
    for node in reachable(roots):
        if node.in_product:
            if is_product(node) or not wide.isdisjoint(node.operands):
                wide.add(node)
            costs[node] = _own_cost(node, word, node in wide, multiword)
    return costs


def count(roots: Iterable[Node], word: int, *, multiword: bool = False) -> Cost:
    """Leaves out carries, shifts and multiplications by constants."""
    costs = _own_costs(roots, word, multiword).values()
    return Cost(
        sum(cost.multiplications for cost in costs),
        sum(cost.additions for cost in costs),
        sum(cost.wide_additions for cost in costs),
    )


def critical_path(
    roots: Iterable[Node], word: int, multipliers: int, *, multiword: bool = False
) -> Cost:
    """The longest chain of operations when that many units share the work.

    As in Taskin's delay evaluation, each unit multiplies and adds in turn. An operation waits for
    its operands and for the first free unit.
    """
    done: dict[Node, Cost] = {}
    units = [Cost()] * multipliers
    for node, cost in _own_costs(roots, word, multiword).items():
        ready = max((done.get(x, Cost()) for x in node.operands), key=_delay, default=Cost())
        done[node] = ready
        if cost == Cost():
            continue
        # A multiword product spreads over the units; anything else stays on one.
        shares = max(1, min(multipliers, cost.multiplications))
        units.sort(key=_delay)
        for unit in range(shares):
            start = max(ready, units[unit], key=_delay)
            units[unit] = Cost(
                start.multiplications - (-cost.multiplications // shares),
                start.additions - (-cost.additions // shares),
                start.wide_additions - (-cost.wide_additions // shares),
            )
            done[node] = units[unit]
    return max(units, key=_delay)


def _delay(cost: Cost) -> int:
    """A multiplication is taken as three additions, and a double-word addition as two."""
    return 3 * cost.multiplications + cost.additions + 2 * cost.wide_additions
