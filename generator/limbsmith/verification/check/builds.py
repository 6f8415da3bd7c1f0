"""An assembly file, assembled in each of its configurations."""

from __future__ import annotations

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import image
from .configurations import configurations
from .configurations.formats import ELF, MACH_O, Configuration
from .findings import Finding, Unproved
from .image import Image

# Most files end with the same notes, which are all that is left of them on other platforms.
_empty: set[tuple[str, str, tuple[str, ...], str]] = set()

_ASSEMBLERS = 3  # at once, since most of their time is spent in other programs


@dataclass(frozen=True, eq=False)
class Build:
    """`doubt` is why nothing in it can be proved."""

    image: Image | None
    format: str = ELF
    name: str = ""  # of the configuration
    doubt: Finding | None = None
    has_armv7: bool = False  # on 32-bit Arm, whether all that can run it have ARMv7

    @property
    def prefix(self) -> str:
        """What the format puts before a name of C's."""
        return "_" if self.format == MACH_O else ""


def builds(
    path: Path, target: str, *, every_format: bool, outside: Collection[str] = ()
) -> list[Build]:
    """Those that define any function, or that could not be made.

    `outside` has the symbols of others that it may refer to. No kernel can use one.
    """
    try:
        every = configurations(path, target, every_format=every_format)
    except Finding as finding:
        return [Build(None, doubt=finding)]
    except RecursionError:
        return [Build(None, doubt=Unproved("readable", "its conditionals are nested too deeply"))]
    with ThreadPoolExecutor(_ASSEMBLERS) as pool:
        images = pool.map(partial(_assemble, path, target), every)
        made = [(each, found) for each, found in zip(every, images, strict=True) if found]
    native = [each for each, _ in made if not each.is_foreign]
    return [
        Build(
            found if isinstance(found, Image) else None,
            x.format,
            _name(x, native),
            _doubt(x, found, outside),
            x.format == MACH_O or "__ANDROID__" in x.assumed,
        )
        for x, found in made
    ]


def _assemble(path: Path, target: str, configuration: Configuration) -> Image | Finding | None:
    lines = "\n".join(filter(str.strip, configuration.text.split("\n")))
    key = path.suffix, target, configuration.defines, lines
    if key in _empty:
        return None
    try:
        found = image.assemble(path.name, configuration.text, configuration.defines, target)
    except Finding as finding:
        return finding
    if found.functions or found.undefined:
        return found
    if len(lines) < 1000:
        _empty.add(key)
    return None


def _doubt(
    configuration: Configuration, found: Image | Finding, outside: Collection[str]
) -> Finding | None:
    if isinstance(found, Finding):
        return found
    prefix = Build(None, configuration.format).prefix
    if unknown := found.undefined - {prefix + name for name in outside}:
        names = ", ".join(sorted(unknown))
        return Unproved("readable", f"the code depends on {names}, which the file does not define")
    if configuration.is_foreign:
        return Unproved("readable", "the file has code for a platform that is not modelled")
    return None


def _name(configuration: Configuration, native: list[Configuration]) -> str:
    """It leaves out what the format needs for the file to hold any code at all."""
    peers = (
        [] if configuration.is_foreign else [x for x in native if x.format == configuration.format]
    )
    assumed = [
        each
        for each in configuration.assumed
        if not peers or any(each not in peer.assumed for peer in peers)
    ]
    platform = " on another platform" * (configuration.is_foreign and not assumed)
    return configuration.format + (f" with {', '.join(assumed)}" if assumed else platform)
