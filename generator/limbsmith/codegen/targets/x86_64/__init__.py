"""x86-64."""

from __future__ import annotations

from ..target import ANY_FORMAT, Cpu, Crossovers, Target, VaryingMultiplies
from . import cores
from .backends import COMPILERS
from .control import X86Control
from .cyclic import OFFERS

_AVX2 = ("ssse3", "sse4_1", "avx", "avx2", "fma", "bmi1", "bmi2", "adx", "pclmulqdq")
_AVX512 = (*_AVX2, "vpclmulqdq", "avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512ifma")
_OWN = ("x86_64",)
_ICE_LAKES = "icelake-server", "icelake-client"
_ZEN3 = r"(\d|1[0-5]|3[2-9]|[4-8]\d|9[0-5])\b"  # the family's other models are Zen 4
_ZEN5_FAMILY = 26  # as CPUID gives it

# The register state that the operating system must save, as bits of XCR0.
_YMM = "0x06"
_ZMM = "0xe6"
_EAX, _EBX, _ECX = 0, 1, 2


TARGET = Target(
    name="x86_64",
    aliases=("amd64", "x64"),
    compilers=COMPILERS,
    word=64,
    control=X86Control,
    rings=OFFERS,
    syntaxes=("gnu", "nasm"),
    triplet="x86_64-linux-gnu",
    emulator="qemu-x86_64",
    conditions=(
        "defined(__x86_64__)",
        "!defined(__ILP32__)",
        "!defined(__arm64ec__)",
        ANY_FORMAT,
        "!(defined(__ELF__) && defined(_WIN64))",  # the format must tell the convention
    ),
    probes={  # CPUID leaf, register, bit, XCR0
        "pclmulqdq": (1, _ECX, 1, 0),
        "ssse3": (1, _ECX, 9, 0),
        "fma": (1, _ECX, 12, _YMM),
        "sse4_1": (1, _ECX, 19, 0),
        "avx": (1, _ECX, 28, _YMM),
        "bmi1": (7, _EBX, 3, 0),
        "avx2": (7, _EBX, 5, _YMM),
        "bmi2": (7, _EBX, 8, 0),
        "avx512f": (7, _EBX, 16, _ZMM),
        "avx512dq": (7, _EBX, 17, _ZMM),
        "adx": (7, _EBX, 19, 0),
        "avx512ifma": (7, _EBX, 21, _ZMM),
        "avx512bw": (7, _EBX, 30, _ZMM),
        "avx512vl": (7, _EBX, 31, _ZMM),
        "vpclmulqdq": (7, _ECX, 10, _YMM),
        "zen5": (1, _EAX, _ZEN5_FAMILY, 0),
    },
    vector_macro="__SSE2__",
    varying_multiplies=VaryingMultiplies(
        "On Intel, fixed time takes MCDT_NO or MXCSR = 0x1FBF.",
        mode_is_enough=True,
        mode_does_more=False,
    ),
    crossovers=Crossovers(((16, "karatsuba_diff"),), ((25, "karatsuba_diff"),)),
    backend_crossovers={
        "x64": Crossovers(((12, "karatsuba_diff"),), ((12, "karatsuba_diff"),)),
        "ifma512": Crossovers(((33, "karatsuba"),), ((33, "karatsuba_diff"),)),
    },
    loop_instructions=3000,
    vector_loop_instructions=1800,
    cpus=(
        Cpu(cores.ZEN2, _OWN, _AVX2, ("znver2",), "family 23,"),
        Cpu(cores.ZEN3, _OWN, (*_AVX2, "vpclmulqdq"), ("znver3",), f"family 25, model {_ZEN3}"),
        Cpu(cores.ZEN4, _OWN, _AVX512, ("znver4",), "family 25,"),
        Cpu(cores.ZEN5, _OWN, _AVX512, ("znver5",), r"family (2[6-9]|[3-9]\d|\d{3,4})\b"),
        Cpu(cores.SKYLAKE, _OWN, _AVX2, (), r"family 6, model (78|85|94|142|158)\b"),
        Cpu(cores.ICE_LAKE, _OWN, _AVX512, _ICE_LAKES, r"family 6, model (106|108|125|126)\b"),
        Cpu(cores.SAPPHIRE_RAPIDS, _OWN, _AVX512, (), r"family 6, model (143|207)\b"),
    ),
    # It has three scalar multipliers, and slower vector additions.
    outliers=(cores.ZEN5,),
)
