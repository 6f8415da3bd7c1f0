"""Writes descriptions of rings whose sizes lie on both sides of a boundary, and prints their paths.

The boundaries are those of words and of vectors, and the size that fills each back end's tree.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterator
from itertools import cycle

import limbsmith

from .common import BUILD, run_main, write_if_changed

Ring = tuple[int, int, str]  # the degree, the coefficients' modulus and the decomposition

_MIXED = "karatsuba(toom3, schoolbook, tmvp3(tmvp2))"
_SAMPLE: tuple[Ring, ...] = (
    (64, 2, ""),
    (65, 2, "toom4"),  # its blocks are no longer than y
    (2113, 2, "toom3(toom3)"),
    (4097, 2, _MIXED),
    (65, 65536, ""),
    (257, 2048, "toom4(toom3)"),
    (300, 8192, "toom3(toom3(tmvp2(tmvp2(tmvp2))))"),  # too deep for leaves with rows in lanes
)
_SWEEP: tuple[Ring, ...] = (
    *((n, 2, "") for edge in (128, 512) for n in (edge - 1, edge, edge + 1)),
    *((n, 4096, "") for edge in (96, 256) for n in (edge - 1, edge, edge + 1)),
    (1023, 2, "toom(0, 1, y, y + 1, y^2, 1/y, inf)"),
    (8191, 2, "schoolbook"),
    (131072, 2, ""),
    (127, 4, _MIXED),
    (2048, 65536, ""),
)
_FILLED = (1000, 2), (6000, 2), (200, 8192)


def _filled(arch: str) -> Iterator[Ring]:
    """One more coefficient gives each back end longer blocks, or another tree."""
    for degree, modulus in _FILLED:
        for backend in limbsmith.catalogue().backends:
            if backend.target == arch and "cyclic" in backend.kinds:
                ring = {"polynomial": f"x^{degree} - 1", "coefficients": modulus}
                try:
                    product = limbsmith.explain(ring, backend=backend.name).data()["mul"]
                except limbsmith.InputError:
                    continue  # it serves the other kind of coefficient
                assert isinstance(product, dict)
                yield from ((product["rows"] + more, modulus, "") for more in (0, 1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", required=True)
    arch, is_long = parser.parse_args().arch, os.environ.get("LIMBSMITH_LONG") == "1"
    rings = dict.fromkeys((*_SAMPLE, *_SWEEP, *_filled(arch)) if is_long else _SAMPLE)
    for (degree, modulus, tree), sign in zip(rings, cycle("-+")):
        name = f"edge{degree}_{modulus}{'_by_rule' * bool(tree)}"
        text = f'name = "{name}"\npolynomial = "x^{degree} {sign} 1"\ncoefficients = {modulus}\n'
        text += f'\n[mul]\ndecomposition = "{tree}"\n' * bool(tree)
        write_if_changed(path := BUILD / "edges" / f"{name}.toml", text)
        print(path)
    return 0


if __name__ == "__main__":
    run_main(main)
