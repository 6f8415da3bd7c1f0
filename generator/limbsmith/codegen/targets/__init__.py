"""The registry of targets. Each instruction set is a subpackage, with its record at the top."""

from __future__ import annotations

import re
from functools import cache

from ...description.names import unknown
from . import aarch64, armv7, c, x86_64
from .target import Cpu

TARGETS = {each.name: each for each in (x86_64.TARGET, aarch64.TARGET, armv7.TARGET, c.TARGET)}
FALLBACK = c.TARGET.name
ASSEMBLY_TARGETS = {name: each for name, each in TARGETS.items() if name != FALLBACK}

COMPILERS = {each.backend: each for target in TARGETS.values() for each in target.compilers}
BACKENDS = tuple(COMPILERS)  # best first within each target
CPUS = tuple({cpu.core.name: cpu for each in TARGETS.values() for cpu in each.cpus}.values())


def target_named(text: str, key: str) -> str:
    name = text.lower().replace("-", "_")
    for target in TARGETS.values():
        if name in (target.name, *target.aliases):
            return target.name
    raise unknown("target", name, TARGETS, key)


def cpu_named(text: str) -> Cpu:
    names = {name: cpu for cpu in CPUS for name in (cpu.core.name, *cpu.aliases)}
    for name, cpu in names.items():
        if _bare(name) == _bare(text):
            return cpu
    raise unknown("CPU", text, names, "--cpu")


@cache
def core_in(report: str) -> str:
    """The name of the core that a plan's conditions speak of, or else their own words."""
    for cpu in CPUS:
        names = map(_bare, (cpu.core.name, *cpu.aliases))
        if _bare(report) in names or (cpu.reported and re.search(cpu.reported, report)):
            return cpu.core.name
    return report


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
