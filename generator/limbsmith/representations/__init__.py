"""The ways to hold a ring's elements in words. Each traces ops into the limb DAG."""

from __future__ import annotations

from ..codegen.compiler import Compiler
from ..description.model import Description
from ..errors import UnsupportedError
from .binary.choices import Binary
from .lanes.choices import FoldingLanes
from .lanes.uniform_choices import MontgomeryLanes, SparseLanes
from .multiword.integer import Integers
from .multiword.montgomery import Montgomery
from .multiword.packed import Barrett
from .multiword.polynomial_form import InPolynomialForm
from .multiword.solinas import Solinas
from .representation import Representation
from .saturated import Saturated
from .unsaturated.choices import Unsaturated

# The special come before the general, which a decisive one keeps from being tried.
REPRESENTATIONS: tuple[type[Representation], ...] = (
    Binary,
    Integers,
    FoldingLanes,
    SparseLanes,
    MontgomeryLanes,
    InPolynomialForm,
    Saturated,
    Unsaturated,
    Solinas,
    Barrett,
    Montgomery,
)


def representations_for(description: Description, compiler: Compiler) -> list[Representation]:
    """Those that apply. Raises `UnsupportedError` if the back end cannot serve the description."""
    backend = compiler.backend
    if description.word not in (None, backend.word):
        raise UnsupportedError(
            f"the layout has {description.word}-bit words, but the back end needs "
            f"{backend.word}-bit ones",
            key="layout",
            hint=f"Set word = {backend.word}, or leave the layout out.",
        )
    every = (kind(description, compiler) for kind in REPRESENTATIONS)
    return [representation for representation in every if representation.applies()]
