"""The ways in which a proof can end early."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

Property = Literal[
    "result",
    "bounds",
    "aliasing",
    "constant time",
    "memory",
    "initialised",
    "calling convention",
    "features",
    "readable",
    "covered",
    "steps",
    "wiping",
]


class Finding(Exception):
    """`site` is the instruction at fault. Whoever knows it fills it in."""

    def __init__(self, subject: Property, cause: str, site: str = "") -> None:
        super().__init__(cause)
        self.subject = subject
        self.cause = cause
        self.site = site
        self.example: Mapping[str, Sequence[int]] = {}


class Fault(Finding):
    """The kernel breaks its contract."""


class Unproved(Finding):
    """The kernel may be right, but that could not be shown."""
