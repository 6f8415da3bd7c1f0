"""Portable C, which serves wherever no assembly does."""

from ..target import Crossovers, Target
from .backends import COMPILERS
from .cyclic import OFFERS

TARGET = Target(
    name="c",
    compilers=COMPILERS,
    rings=OFFERS,
    syntaxes=("c",),
    crossovers=Crossovers(((19, "karatsuba_diff"),), ((25, "karatsuba_diff"),)),
    loop_instructions=1200,  # statements; compilers are slow on long functions
)
