"""`NAME.json`: each function's contract, for programs to read."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from ..codegen.backend import Backend
from ..codegen.procedures.compiler import Assembled
from ..codegen.targets.procedures import BACKENDS_BY_NAME
from ..description.model import Cyclic
from ..description.ops import FORMULA, PACKED
from ..description.steps import show
from ..ir.contract import Argument, Cost
from ..planning.build import Build
from . import batches, curves, dispatchers, towers, xtr
from .comments import LICENCE
from .library import Function, Implementation, Library

# Format 2 states each layout once, and powers of two by their exponents. Programs that know only
# format 1 cannot read it, so it is kept for manifests that would otherwise be huge.
_LONGEST_IN_FORMAT_1 = 4096  # bits
_MOST_WEIGHT_BYTES = 8_000_000


def manifest(library: Library, files: Iterable[str]) -> str:
    """JSON with a line for each argument, so that a change shows as a short diff."""
    description = library.description
    fallback = library.host_functions() if description.host else {}
    ops = [function.contract.op for function in fallback.values()] or list(library.api)
    listed = library.api.values() if library.api else fallback
    made = {x.contract.op for each in library.implementations for x in each.kernels}
    symbols = [json.dumps({"symbol": x, "op": op}) for x, op in zip(listed, ops, strict=True)]
    layouts: dict[str, int] | None = {} if _is_huge(library) else None
    top = {
        "format": 1 if layouts is None else 2,
        **({} if library.within else {"command": library.command, "licence": LICENCE}),
        "name": library.name,
        "kind": description.kind,
        **({"modulus": hex(description.modulus)} if description.modulus else {}),
        **(_ring(description.ring) if description.ring else {}),
        "bits": description.bits,
        "bytes": library.bytes,
        "header": f"{library.stem}.h",
        **({} if library.within else {"files": list(files)}),
        "stack_probes": True,
        "batch_api": batches.symbols(library),
        **({"dispatch": description.host.dispatch} if description.host else {}),
        "formulas": {
            name: {
                "inputs": formula.inputs,
                "outputs": formula.outputs,
                "steps": "\n".join(map(show, formula.steps)),
            }
            for name, formula in description.formulas.items()
            if {FORMULA + name, PACKED + name} & made
        },
        **({"curve": curves.manifest(library)} if library.curve else {}),
        **({"xtr": xtr.manifest(library)} if description.xtr else {}),
    }
    lists = {
        **({"api": [], "host": symbols} if description.host else {"api": symbols}),
        "backends": [
            json.dumps(backend_data(each.build.backend, each.build.limbs) | _degree(library, each))
            for each in library.implementations
        ],
        "kernels": [
            _kernel(key, function, each.build, layouts)
            for each in library.implementations
            for key, function in (*each.functions.items(), *(("", x) for x in each.helpers))
            if _is_listed(library, key, function)
        ],
    }
    if description.ring:
        lists["helpers"] = [_helper(x, y.build) for y in library.implementations for x in y.helpers]
    if procedures := [*_procedures(library)]:
        lists["procedures"] = procedures
    lists |= {} if layouts is None else {"layouts": list(layouts)}
    members = [f'"{key}": {json.dumps(value)}' for key, value in top.items()]
    members += [f'"{key}": {_rows(rows, "  ")}' for key, rows in lists.items()]
    if description.tower:
        members.append(f'"tower": {towers.manifest(library)}')
    if library.scalars:
        members.append(f'"scalar_field": {manifest(library.scalars, ()).rstrip()}')
    return "{" + ",\n ".join(members) + "}\n"


def _is_listed(library: Library, key: str, function: Function) -> bool:
    """Under `kernels`. A ring and a tower list their helpers, which have no key, themselves."""
    description = library.description
    if description.ring or (description.tower and not description.host):
        return bool(key)
    return not (description.tower or (description.host and function.procedure))


def _ring(ring: Cyclic) -> dict[str, object]:
    numbers = {"degree": ring.degree, "wrap": ring.wrap, "coefficients": 1 << ring.bits}
    return {"polynomial": ring.polynomial, **numbers}


def _helper(function: Function, build: Build) -> str:
    """A ring's kernel. docs/rings.md has the format."""
    contract, backend = function.contract, build.backend
    head = {"symbol": function.symbol, "op": contract.op, "target": backend.target}
    head |= {"backend": backend.name, "file": function.file}
    arguments = [
        {"name": x.name, "role": x.role, "word": x.word, "words": x.words}
        for x in contract.arguments
    ]
    claim = {"toeplitz": contract.toeplitz._asdict()} if contract.toeplitz else {}
    own = {"features": backend.features, "in_place": contract.in_place, "args": arguments}
    return _compact(head | own | claim)


def cost_data(cost: Cost) -> dict[str, int]:
    return {"M": cost.multiplications, "A": cost.additions, "Ad": cost.wide_additions}


def backend_data(backend: Backend, limbs: tuple[int, ...]) -> dict[str, object]:
    return {
        "name": backend.name,
        "target": backend.target,
        "features": list(backend.features),
        "word": backend.word,
        "limbs": list(limbs),
    }


def _degree(library: Library, implementation: Implementation) -> dict[str, int]:
    """The highest degree of an element, which a lazy reduction leaves above the field's."""
    below = implementation.build.produced.below
    is_field = library.description.kind == "binary" and library.description.modulus
    return {"max_degree": below.bit_length() - 2} if is_field and below else {}


def _is_huge(library: Library) -> bool:
    functions = (x for each in library.implementations for x in each.functions.values())
    weights = (
        x for each in functions for argument in each.contract.arguments for x in argument.weights
    )
    is_long = library.description.bits > _LONGEST_IN_FORMAT_1
    return is_long and sum(weight.bit_length() // 4 for weight in weights) > _MOST_WEIGHT_BYTES


def _rows(rows: Iterable[str], indent: str) -> str:
    return "[" + ",".join(f"\n{indent}{row}" for row in rows) + "]"


def _kernel(key: str, function: Function, build: Build, layouts: dict[str, int] | None) -> str:
    contract, kernel, backend = function.contract, function.kernel, build.backend
    head = {
        "symbol": function.symbol,
        **(
            {"implements": key}
            if key not in ("", contract.op) and (kernel.host_symbol or function.procedure)
            else {}
        ),
        "op": contract.op,
        "target": backend.target,
        "backend": backend.name,
        "features": backend.features,
        "file": function.file,
        "language": function.language,
        "decomposition": contract.decomposition,
        "cost": cost_data(contract.cost),
        **({"carryless_multiplies": count} if (count := contract.carryless_multiplies) else {}),
        "constant_time": contract.constant_time,
        **({"needs_fixed_time_mul": True} if kernel.needs_fixed_time_mul else {}),
        "lanes": contract.lanes,
        "scale": hex(contract.scale),
        "returns": "int" if contract.returns_int else None,
        "instructions": kernel.instructions,
        "stack_bytes": kernel.stack_bytes,
        "in_place": contract.in_place,
    }
    if kernel.routines:
        head["routines"] = {each.symbol: each.kernel.instructions for each in kernel.routines}
    arguments = _rows((_argument(each, layouts) for each in contract.arguments), "    ")
    return f'{json.dumps(head).removesuffix("}")}, "args": {arguments}}}'


def _procedures(library: Library) -> Iterator[str]:
    """Those in assembly, and the dispatchers there. docs/procedures.md has the format."""
    hosted = {
        x.symbol: key
        for each in library.implementations
        for key, x in reversed([*each.functions.items()])  # twins share the first one's code
    }
    for function in library.procedures:
        procedure, kernel = function.procedure, function.kernel
        if procedure and isinstance(kernel, Assembled):
            backend = BACKENDS_BY_NAME[procedure.backend]
            head = {"symbol": function.symbol, "target": backend.target, "file": function.file}
            public = {"op": function.contract.op, "constant_time": function.contract.constant_time}
            public["in_place"] = function.contract.in_place
            if library.description.host and procedure.contract:
                public["implements"] = hosted[function.symbol]
            if "fix_timing" in kernel.services and (
                outside := dispatchers.outside(library, backend.target)
            ):
                public["outside"] = outside
            yield _compact(
                {
                    **head,
                    "backend": backend.name,
                    "features": backend.features,
                    **(public if procedure.contract else {}),
                    "stack_bytes": kernel.stack_bytes,
                    **kernel.steps,
                }
            )
    for target, group in library.by_platform().items():
        for each in dispatchers.of(library, target):
            head = {"symbol": each.symbol, "target": target, "file": group[0].file}
            chosen = [*dict.fromkeys(x.symbol for x in each.choices)]
            yield _compact(
                {**head, "chooses": chosen, "outside": dispatchers.outside(library, target)}
            )


def _argument(argument: Argument, layouts: dict[str, int] | None) -> str:
    """In format 2, `layouts` collects the text of each layout, with its place."""
    weights: dict[str, object] = {"offsets": [x.bit_length() - 1 for x in argument.weights]}
    if layouts is None or any(weight.bit_count() != 1 for weight in argument.weights):
        weights = {"weights": list(map(hex, argument.weights))}
    layout = {
        "type": argument.type,
        "word": argument.word,
        "words": argument.words,
        **weights,
        "min": list(map(hex, argument.minimum)),
        "max": list(map(hex, argument.maximum)),
        "below": None if argument.below is None else hex(argument.below),
    }
    if layouts is not None:
        layout = {"layout": layouts.setdefault(_compact(layout), len(layouts))}
    operand = {} if argument.operand is None else {"operand": argument.operand}
    return _compact({"name": argument.name, "role": argument.role, **layout, **operand})


def _compact(entry: object) -> str:
    return json.dumps(entry, separators=(",", ":"))
