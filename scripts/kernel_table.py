"""Prints a manifest as the C table of tests/kernels/support/kernel_table.h."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .common import HarnessError, Manifest
from .formula import postfix
from .host_kernels import in_api_order

Entry = Mapping[str, Any]


def kernel_table(
    manifest: Manifest,
    kernels: Sequence[Entry],
    *,
    build: str = "",
    with_api: bool = False,
    is_peer: bool = False,
    unavailable: str = "",
) -> str:
    """A peer has no header, and an unavailable one has no functions either."""
    lines = ['#include "kernel_table.h"']
    if not is_peer:
        lines.append(f'#include "{identifier(manifest["name"])}.h"')
        lines += [
            f"void {identifier(x['symbol'])}(void);" for x in kernels if _is_inner(manifest, x)
        ]
    elif not unavailable:
        lines += [f"void {identifier(kernel['symbol'])}(void);" for kernel in kernels]

    shared: dict[str, str] = {}
    rows = []
    for index, kernel in enumerate(kernels):
        names = [
            shared.setdefault(_argument(arg), f"table_{len(shared)}")
            for arg in in_api_order(kernel)[0]
        ]
        pointers = "".join(f"&{name}, " for name in names)
        arguments = f"(const struct table_argument* const[]){{{pointers}NULL}}"
        function = "NULL" if unavailable else _function(kernel["symbol"])
        rows.append(f"  [{index}] = {{{_kernel(manifest, kernel)}, {arguments}, {function}}},")
    lines += [f"static const struct table_argument {name} = {row};" for row, name in shared.items()]
    lines += ["static const struct table_kernel table_kernels[] = {", *rows, "};"]

    api = manifest["api"] if with_api else []
    dispatch = "NULL, 0, NULL, 0, 0, NULL"
    if api:
        name = manifest["name"]
        lines.append("static const struct table_dispatcher table_dispatchers[] = {")
        lines += [f"  {{{_strings(f['symbol'], f['op'])}, {_function(f['symbol'])}}}," for f in api]
        lines.append("};")
        sizes = f"sizeof({name}_elem), __alignof__({name}_elem)"
        batch = f"{name}_x8_backend" if manifest.get("batch_api") else "NULL"
        dispatch = f"table_dispatchers, {len(api)}, {name}_backend, {sizes}, {batch}"

    kind, modulus = manifest["kind"], hex(int(manifest.get("modulus") or "0", 0))
    if not int(modulus, 0):
        kind, modulus = "carryless" if kind == "binary" else kind, hex(1 << manifest["bits"])
    return "\n".join(
        [
            *lines,
            "static const struct kernel_table table_itself = {",
            f"  {_strings(manifest['name'], build, kind, modulus)},",
            f"  {int(is_peer)}, {c_string(unavailable)}, table_kernels, {len(kernels)},",
            f"  {dispatch}}};",
            "__attribute__((constructor)) static void table_register(void) {",
            "  register_kernel_table(&table_itself);",
            "}\n",
        ]
    )


def c_string(text: str) -> str:
    """Escapes whatever could end the literal or form a trigraph."""
    letters = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in text.encode()
    )
    return f'"{"".join(letters)}"'


def _is_inner(manifest: Manifest, kernel: Entry) -> bool:
    """A host's header leaves out the assembly that only its whole operations call."""
    return "host" in manifest and "implements" not in kernel and kernel["language"] == "asm"


def _strings(*texts: str) -> str:
    return ", ".join(c_string(text) for text in texts)


def _numbers(texts: Iterable[str]) -> str:
    return " ".join(hex(int(text, 0)) for text in texts)


def identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise HarnessError(f"the manifest names {name!r}, which is not a C identifier")
    return name


def _function(symbol: str) -> str:
    return f"(kernel_function){identifier(symbol)}"


def _argument(argument: Entry) -> str:
    below = [] if argument["below"] is None else [argument["below"]]
    bounds = map(_numbers, (argument["weights"], argument["min"], argument["max"], below))
    kind = _strings(argument["name"], argument["role"], argument["type"])
    return f"{{{kind}, {argument['word']:d}, {argument['words']:d}, {_strings(*bounds)}}}"


def _kernel(manifest: Manifest, kernel: Entry) -> str:
    program, implements = [], kernel.get("implements", "")
    if kernel["op"].startswith("formula:"):
        formula = manifest["formulas"][kernel["op"].removeprefix("formula:")]
        program = postfix(formula["inputs"], formula["outputs"], formula["steps"])
    multiplier, multiplies = kernel.get("multiplies") or ("", 0)
    texts = _strings(
        kernel["symbol"],
        kernel["op"],
        "-".join(filter(None, (kernel["backend"], implements))),
        kernel["target"],
        " ".join(kernel["features"]),
        kernel.get("decomposition") or "",
        _numbers([kernel["scale"]]),
        " ".join(program),
        implements,
        " ".join(f"{argument} {word}" for argument, word in in_api_order(kernel)[1] if implements),
        multiplier,
    )
    flags = kernel.get("language") == "asm", kernel["returns"] == "int"
    counts = *flags, kernel["lanes"], multiplies
    return ", ".join([texts, *(f"{count:d}" for count in counts)])
