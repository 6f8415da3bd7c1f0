"""The generator's own operation counts, in a paper's units."""

from __future__ import annotations

from typing import Any

import limbsmith

from .papers import Count


def counted(count: Count, unit: str) -> str:
    data: dict[str, Any] = limbsmith.explain(**count.explain).data()
    product = data[count.op]
    cost = product["cost"]
    if unit == "blocks":
        cost = _blocks(product["tree"]["children"], count.op)
    elif unit == "single":
        cost = {"M": cost["M"], "A": cost["A"] + 2 * cost["Ad"]}
    elif unit == "M":
        cost = {"M": cost["M"]}
    return " + ".join(f"{number}{kind}" for kind, number in cost.items() if number)


def _blocks(products: list[dict[str, Any]], op: str) -> dict[str, int]:
    """A squaring rule spells its squares. A product rule that squares has nothing else."""
    spelled = sum("^2" in product["label"] for product in products)
    squares = spelled or len(products) * (op == "sqr")
    return {"S": squares, "M": len(products) - squares}
