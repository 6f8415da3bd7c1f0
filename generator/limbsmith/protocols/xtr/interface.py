"""What the exponentiations need of the field: a few of its ops, and the formulas on traces."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from ... import resources
from ...codegen.backend import Backend
from ...description.decoding import decode_toml
from ...description.formulas import make_formula
from ...description.model import Description, Formula
from ...description.ops import FORMULA, check_ops
from ...description.tables import Table
from ...errors import NotNeededError
from ...ir.procedures.statements import Procedure
from ...planning.build import Build
from ...planning.specs import Specs
from ..interface import Interface, Rank
from ..unit import Unit
from .traces import OPS, Exponentiations, contract_of

_FIELD_OPS = ("mul", "sqr", "cswap", "from_bytes", "to_bytes")


class XtrInterface(Interface):
    def __init__(self, description: Description) -> None:
        bundled = _formulas(description.modulus)
        formulas = {**description.formulas, **bundled}
        named = description.ops or tuple(FORMULA + name for name in description.formulas)
        wanted = {*_FIELD_OPS, *named, *(FORMULA + name for name in bundled)}
        ops = check_ops(wanted, formulas, "ops")
        super().__init__(replace(description, formulas=formulas, ops=ops))
        self._wants_batches = bool(named)

    def specs(self, backend: Backend, earlier: Sequence[Build]) -> Specs:
        if backend.lanes > 1 and not self._wants_batches:
            raise NotNeededError("XTR has no use for it", key="ops", hint="Name a field's op.")
        return super().specs(backend, earlier)

    def operations(self, units: Mapping[Backend, Unit]) -> Iterator[tuple[str, Rank, Procedure]]:
        group = self.description.xtr
        assert group
        for op, u in product(OPS, (u for u in units.values() if u.backend.lanes == 1)):
            is_steady = all(kernel.contract.constant_time for kernel in u.build.kernels)
            contract = contract_of(op, group, u.encoding.size, constant_time=is_steady)
            write = getattr(Exponentiations(u, group), op)
            yield op, Rank(u.backend), u.public(u.symbol(op), contract, write, guarded=True)


def _formulas(modulus: int) -> Mapping[str, Formula]:
    tables = Table(decode_toml(resources.bundled("traces")["xtr"].read_bytes())).table("formulas")
    return {x: make_formula(x, tables.table(x), "prime", modulus) for x in tables.entries}
