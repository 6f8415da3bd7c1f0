"""A target's assembly as `global_asm!` takes it."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from itertools import groupby

from ...library import Library
from .. import listing

# LLVM would exchange these sources for a shorter encoding, which is not the one that was proved.
_COMMUTED = re.compile(
    r"(?m)^(?=vp(add[wdq]|and|or|xor|mullw|muludq) +"
    r"%.mm([89]|1[0-5]), %.mm[0-7], %[xy]mm(\d|1[0-5])$)"
)


def module_assembly(
    library: Library, target: str, roots: Iterable[str]
) -> tuple[str, dict[str, str]]:
    """Also gives each symbol's new name.

    That ends in a digest of the code, or else a program with two versions of the crate might get
    one's functions for the other's elements. It starts with `_` on every system, as Mach-O's do.
    """
    every = listing.pieces(library, target)
    wanted = listing.reached(every, roots)
    kept = [each for each in every if not each.name or each.name in wanted]
    lines = [line for each in kept for line in each.lines]
    digest = hashlib.sha256("\n".join(line.text for line in lines).encode()).hexdigest()[:12]
    mentioned = {name for each in kept for name in listing.mentions(each)}
    wanted |= mentioned & {*map(listing.has_dit, library.with_scalars)}
    names = {name: f"_{name}_{digest}" for name in wanted}
    texts = []
    for formats, run in groupby(lines, lambda line: line.formats):
        own = [listing.renamed(line.text, names) for line in run]
        is_common = formats == listing.EVERY_FORMAT
        texts += own if is_common else [f".if LIMBSMITH_FORMAT & {formats}", *own, ".endif"]
    return _COMMUTED.sub("{vex3} ", "\n".join(texts)), names
