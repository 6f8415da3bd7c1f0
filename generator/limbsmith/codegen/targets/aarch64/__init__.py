"""AArch64."""

from ..arm.cpus import cpus_of
from ..target import ANY_FORMAT, Crossovers, Target, VaryingMultiplies
from .backends import COMPILERS
from .control import AArch64Control
from .cyclic import OFFERS

TARGET = Target(
    name="aarch64",
    aliases=("arm64", "armv8", "armv8_a"),
    compilers=COMPILERS,
    word=64,
    control=AArch64Control,
    rings=OFFERS,
    syntaxes=("gnu",),
    triplet="aarch64-linux-gnu",
    emulator="qemu-aarch64",
    conditions=(
        "defined(__aarch64__)",
        "!defined(__ILP32__)",
        "!defined(__AARCH64EB__)",
        ANY_FORMAT,
    ),
    probes={"asimd": (1,), "pmull": (4,), "flagm": (27,)},  # the bit of AT_HWCAP
    hwcaps={"asimd": 1, "pmull": 4, "dit": 24, "flagm": 27},
    given_features=("asimd",),
    vector_macro="__ARM_NEON",
    varying_multiplies=VaryingMultiplies(
        "Its multiplies can end early on Cortex-A53 and A55.",
        mode_is_enough=False,
        mode_does_more=True,
        are_scalar=True,
    ),
    crossovers=Crossovers(((8, "karatsuba_diff"),), ((10, "karatsuba_diff"),)),
    loop_instructions=4500,
    cpus=cpus_of("aarch64"),
)
