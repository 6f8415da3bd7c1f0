"""Prints a cyclic ring's manifest as the C table of tests/kernels/support/ring_table.h."""

from __future__ import annotations

from collections.abc import Sequence

from .common import Manifest
from .kernel_table import c_string, identifier


def entry_points(manifest: Manifest) -> list[Manifest]:
    """The API's or the host's own symbols, as rows of the back end `api`."""
    portable = [kernel for kernel in manifest["kernels"] if kernel["target"] == "c"]
    contracts = {kernel.get("implements", kernel["op"]): kernel for kernel in portable}
    is_bare = "host" in manifest and not manifest["dispatch"]  # then those are kernels
    return [
        contracts[each["symbol" if "host" in manifest else "op"]]
        | {"symbol": each["symbol"], "backend": "api"}
        for each in (() if is_bare else manifest["api"] or manifest["host"])
    ]


def ring_table(
    manifest: Manifest, kernels: Sequence[Manifest], build: str = "", peer: str = ""
) -> str:
    symbols = dict.fromkeys(identifier(kernel["symbol"]) for kernel in kernels)
    texts = ", ".join(map(c_string, (manifest["name"], build, peer)))
    numbers = (
        f"{manifest['degree']:d}, {manifest['wrap']:d}, {manifest['coefficients'].bit_length() - 1}"
    )
    return "\n".join(
        [
            '#include "ring_table.h"',
            *(f"void {symbol}(void);" for symbol in symbols),
            "static const struct ring_function table_functions[] = {",
            *map(_function, kernels),
            "};",
            "static const struct ring_table table_itself = {",
            f"  {texts}, {numbers}, table_functions, {len(kernels)}}};",
            "__attribute__((constructor)) static void table_register(void) {",
            "  register_ring_table(&table_itself);",
            "}\n",
        ]
    )


def _function(kernel: Manifest) -> str:
    letters = "".join(x["name"] if x["words"] else "_" for x in kernel["args"])
    backend = "-".join(filter(None, (kernel["backend"], kernel.get("implements"))))
    texts = map(c_string, (kernel["op"], backend, " ".join(kernel["features"]), letters))
    size = max(x["words"] * x["word"] // 8 for x in kernel["args"])
    return f"  {{{', '.join(texts)}, {size:d}, {kernel['symbol']}}},"
