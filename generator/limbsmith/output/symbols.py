"""Gives each function its symbol and its file, and refuses names that would clash."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from .. import resources
from ..codegen.backend import Backend, Kernel
from ..codegen.targets import ASSEMBLY_TARGETS
from ..codegen.targets.procedures import BACKENDS_BY_NAME
from ..description.ops import FORMULA
from ..errors import InputError
from ..ir.procedures.statements import Callee, Procedure
from ..planning.build import Build
from ..protocols.curves.interface import CurveInterface
from ..protocols.hosts.interface import HostInterface
from ..protocols.interface import Interface, Procedures
from ..protocols.towers.interface import TowerInterface
from . import towers
from .library import Function, Implementation, Library, kernels_file


def make_library(
    interface: Interface,
    command: str,
    builds: Sequence[Build],
    written: Mapping[Backend, Procedures],
    printed: Mapping[Callee, Kernel],
    within: str = "",
) -> Library:
    description, name = interface.description, interface.description.name
    stem = within or name
    procedures = {x: _procedure(stem, x, y) for x, y in printed.items() if isinstance(x, Procedure)}
    library = Library(name, description, command, {}, (), tuple(procedures.values()))
    library = replace(library, rankings=interface.rankings, within=within)
    if isinstance(interface, TowerInterface):
        library = replace(library, inverses=tuple(each.symbol for each in interface.inverses))
    if isinstance(interface, HostInterface):
        made = (_hosted(interface, x, written[x.backend], procedures, printed) for x in builds)
        symbols = {symbol: symbol for symbol in interface.rankings}
        library = replace(
            library,
            prefix=interface.prefix,
            api=symbols if interface.host.dispatch else {},
            implementations=tuple(each for each in made if each.functions or each.helpers),
        )
        _check_host_names(library, list(symbols))
        return library
    api = {op: f"{name}_{op.removeprefix(FORMULA)}" for op in interface.ops.all}
    library = replace(
        library,
        api=api,
        implementations=tuple(
            _own(library, api, x, written[x.backend], procedures, printed) for x in builds
        ),
        curve=interface.plan if isinstance(interface, CurveInterface) else None,
    )
    _check_names(library)
    return library


def _procedure(stem: str, procedure: Procedure, kernel: Kernel) -> Function:
    backend = BACKENDS_BY_NAME[procedure.backend]
    file = kernels_file(stem, backend) if backend.target in ASSEMBLY_TARGETS else f"{stem}.c"
    return Function(procedure.symbol, kernel.contract, file, kernel, procedure)


def _own(
    library: Library,
    api: Mapping[str, str],
    build: Build,
    written: Procedures,
    procedures: Mapping[Procedure, Function],
    printed: Mapping[Callee, Kernel],
) -> Implementation:
    name, file = library.name, kernels_file(library.stem, build.backend)
    functions = {
        op: Function(f"{name}_{op.split(':')[-1]}_{build.backend.name}", x.contract, file, x)
        for x in build.kernels
        for op in [x.contract.op]
    }
    functions |= {op: procedures[each] for op, each in written.functions.items()}
    return Implementation(
        build,
        file,
        # A curve's fused formulas are not in the API, because only some back ends have them.
        {op: functions[op] for op in (*api, *functions) if op in functions},
        _called(build.helpers, file, printed),
        array_calls={op: procedures[each] for op, each in written.array_calls.items()},
        operations={op: procedures[each] for op, each in written.operations.items()},
    )


def _hosted(
    interface: HostInterface,
    build: Build,
    written: Procedures,
    procedures: Mapping[Procedure, Function],
    printed: Mapping[Callee, Kernel],
) -> Implementation:
    """Of the inner field's kernels it keeps those that a procedure calls."""
    backend, functions = build.backend, {}
    file = kernels_file(interface.description.name, backend)
    for function in interface.functions:
        symbol = interface.symbol(function)
        if symbol in written.functions:
            functions[symbol] = procedures[written.functions[symbol]]
        elif any(rank.backend == backend for rank in interface.rankings[symbol]):
            kernel = next(x for x in build.kernels if x.host_symbol == function.symbol)
            own = interface.symbol(function, backend)
            functions[symbol] = Function(own, kernel.contract, file, kernel)
    helpers = _called(build.kernels + build.helpers, file, printed)
    return Implementation(build, file, functions, helpers)


def _called(
    kernels: Sequence[Kernel], file: str, printed: Mapping[Callee, Kernel]
) -> list[Function]:
    symbols = {id(y): x.symbol for x, y in printed.items() if not isinstance(x, Procedure)}
    return [Function(symbols[id(x)], x.contract, file, x) for x in kernels if id(x) in symbols]


def _check_names(library: Library) -> None:
    """A formula called `mul_adx`, say, would take another function's symbol."""
    symbols = Counter([*library.api.values(), f"{library.name}_elem"])
    symbols.update(f"{x}_{form}" for x in library.api.values() for form in ("batch", "x8"))
    symbols.update(f"{library.name}_{x}" for x in ("x8", "x8_backend", "to_x8", "from_x8"))
    for implementation in library.implementations:
        symbols.update(function.symbol for function in implementation.functions.values())
        backend = implementation.build.backend.name
        symbols.update(f"{library.name}_{way}_{backend}" for way in ("to", "from"))
    tower = library.description.tower
    if tower:
        symbols.update(towers.symbols(library))
    sized = [
        "SCALAR|POINT|EXPONENT|TRACE",
        *(x.name.upper() for x in (tower.levels if tower else ())),
    ]
    internal = re.compile(
        rf"{library.name.upper()}_((({'|'.join(sized)})_)?BYTES|HAS_\w+)"
        rf"|(ls|LS)_\w*|limbsmith_{library.name}_\w*"
    )
    if internal.fullmatch(f"{library.name}_elem"):
        cause = f"the generated code keeps names that start with {library.name}_ for itself"
        raise InputError(cause, key="name", hint="Choose another name.")
    for formula in (
        *library.description.formulas.values(),
        *(tower.formulas.values() if tower else ()),
    ):
        symbol = f"{library.name}_{formula.name}"
        forms = (symbol, f"{symbol}_batch", f"{symbol}_x8")
        clashes = [form for form in forms if symbols[form] > 1 or internal.fullmatch(form)]
        clashes += [
            name
            for name in formula.outputs + formula.inputs
            if name in symbols or internal.fullmatch(name)
        ]
        if clashes:
            cause = f"the generated code already uses the name {clashes[0]}"
            if kept := re.match(r"(ls|LS|limbsmith)_", clashes[0]):
                cause = f"the generated code keeps names that start with {kept[0]} for itself"
            raise InputError(cause, key=f"formulas.{formula.name}", hint="Choose another name.")
    for symbol in (x for x in (towers.symbols(library) if tower else ()) if symbols[x] > 1):
        cause = f"the generated code already uses the name {symbol}"
        raise InputError(cause, key="extensions", hint="Give the level another name.")


def _check_host_names(library: Library, symbols: list[str]) -> None:
    functions = [pair for each in library.implementations for pair in each.functions.items()]
    suffixed = {function.symbol for symbol, function in functions if function.symbol != symbol}
    suffixed |= {x.symbol for each in library.implementations for x in each.helpers}
    uses = Counter([*symbols, *suffixed, f"{library.name}_backend"])
    arguments = {x.name for _, function in functions for x in function.contract.arguments}
    uses.update(_helper_names())
    for name in sorted({*symbols, *arguments}):
        if kept := re.match(rf"{library.name.upper()}_HAS_|limbsmith_", name):
            cause = f"{name} starts with {kept[0]}, which the generated code keeps for itself"
        elif uses[name] + (name in arguments) > 1:
            cause = f"the generated code already uses the name {name}"
        else:
            continue
        raise InputError(cause, key="host.functions", hint="Choose another name.")


@cache
def _helper_names() -> frozenset[str]:
    """The templates' own `ls_` names. A host may have others, as it cannot rename its symbols."""
    text = "".join(x.read_text("utf-8") for x in (resources.TEMPLATES / "c").glob("*.j2"))
    texts = (text.replace("{{ w }}", word) for word in ("32", "64"))
    return frozenset(re.findall(r"\b(?:ls|LS)_\w+\b(?!\{)", " ".join(texts)))
