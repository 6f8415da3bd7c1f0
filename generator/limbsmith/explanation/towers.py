"""What each level of a tower costs, in products and reductions of the prime field."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..description.model import Tower
from ..description.ops import FORMULA
from ..description.tower import polynomial_text
from ..ir.towers.functions import circuit_of, functions_of
from ..ir.towers.methods import Methods
from ..planning.towers import methods_for
from .report import Explanation

_COUNTED = "mul", "sqr", "inv", "frobenius"


@dataclass(frozen=True)
class TowerExplanation(Explanation):
    """The levels, and then the prime field's own products."""

    _tower: Tower

    @cached_property
    def _methods(self) -> Methods:
        return methods_for(self._description, self._analyses[0].backend)

    def _counts(self, name: str) -> dict[str, object]:
        function, methods = functions_of(self._tower)[name], self._methods
        circuit = circuit_of(function, self._tower, methods, is_flat=False)
        counts = {
            "products": methods.base_products(circuit),
            "reductions": methods.reductions(circuit),
        }
        if function.op not in ("mul", "sqr"):
            return {**counts}
        return {
            "decomposition": str(methods.trees[function.level - 1][function.op == "sqr"]),
            **counts,
        }

    @cached_property
    def _data(self) -> dict[str, Any]:
        tower = self._tower
        levels = {
            each.name: {
                "polynomial": polynomial_text(tower, level),
                "degree": tower.fields.degree(level),
                **{op: self._counts(f"{each.name}_{op}") for op in _COUNTED},
            }
            for level, each in enumerate(tower.levels, 1)
        }
        formulas = {name: self._counts(FORMULA + name) for name in tower.formulas}
        return {"extensions": levels, "extension_formulas": formulas}

    def data(self) -> dict[str, object]:
        return super().data() | self._data

    def text(self) -> str:
        title, backend, *field = super().text().splitlines()
        sections = {
            f"{name}, modulo {level['polynomial']}, of degree {level['degree']}": {
                op: level[op] for op in _COUNTED
            }
            for name, level in self._data["extensions"].items()
        }
        if formulas := self._data["extension_formulas"]:
            sections["Formulas"] = formulas
        lines = [title, backend, "Products and reductions are those of the prime field."]
        for heading, rows in sections.items():
            labels = [
                " = ".join(filter(None, (x, y.get("decomposition")))) for x, y in rows.items()
            ]
            width = max(24, *map(len, labels))
            lines += ["", heading, f"  {'':{width}}  products  reductions"]
            for label, row in zip(labels, rows.values(), strict=True):
                lines.append(f"  {label:{width}}{row['products']:10}{row['reductions']:12}")
        return "\n".join([*lines, "", "The prime field's own functions", *field])
