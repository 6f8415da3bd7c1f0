"""32-bit Arm."""

from ..arm.cpus import cpus_of
from ..target import Crossovers, Target
from .backends import COMPILERS
from .control import Armv7Control
from .cyclic import OFFERS

TARGET = Target(
    name="armv7",
    aliases=("armhf", "armv7l", "armv7a", "armv7_a", "armv6l", "arm32"),
    compilers=COMPILERS,
    word=32,
    control=Armv7Control,
    rings=OFFERS,
    syntaxes=("gnu",),
    triplet="arm-linux-gnueabihf",
    emulator="qemu-arm",
    conditions=(
        "defined(__ARMEL__)",
        "defined(__ARM_ARCH_ISA_ARM)",
        "__ARM_ARCH >= 6",
        "!defined(__ARM_RWPI)",  # an interrupt would look for its data through r9
        # Windows runs Thumb alone, and Mach-O has no directive that turns NEON on.
        "(defined(__ELF__) || (defined(__APPLE__) && defined(__ARM_NEON)))",
        # For these two, some builds of clang say that they have NEON, but assemble none.
        "!defined(__ARM_ARCH_7K__)",
        "!defined(__ARM_ARCH_7S__)",
    ),
    probes={"neon": (12,)},  # the bit of AT_HWCAP
    hwcaps={"neon": 12},
    crossovers=Crossovers(((25, "karatsuba_diff"),), ((25, "karatsuba_diff"),)),
    loop_instructions=4500,
    cpus=cpus_of("armv7"),
)
