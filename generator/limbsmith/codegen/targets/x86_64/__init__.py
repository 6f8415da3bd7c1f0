"""x86-64."""

from __future__ import annotations

import re

from ..target import ANY_FORMAT, Cpu, Crossovers, Outlier, Target, VaryingMultiplies
from . import cores
from .backends import COMPILERS
from .control import X86Control

_AVX2 = ("ssse3", "sse4_1", "avx", "avx2", "fma", "bmi1", "bmi2", "adx", "pclmulqdq")
_AVX512 = (*_AVX2, "vpclmulqdq", "avx512f", "avx512dq", "avx512bw", "avx512vl", "avx512ifma")
_ZEN5_FAMILY = 26  # as CPUID gives it

# The register state that the operating system must save, as bits of XCR0.
_YMM = "0x06"
_ZMM = "0xe6"
_EAX, _EBX, _ECX = 0, 1, 2


def _is_zen5(cpu: str) -> bool:
    family = re.search(r"family (\d{1,4})", cpu)
    return family is not None and int(family[1]) >= _ZEN5_FAMILY


TARGET = Target(
    name="x86_64",
    aliases=("amd64", "x64"),
    compilers=COMPILERS,
    word=64,
    control=X86Control,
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
        Cpu(cores.ZEN2, ("x86_64",), _AVX2, ("znver2",)),
        Cpu(cores.ZEN3, ("x86_64",), (*_AVX2, "vpclmulqdq"), ("znver3",)),
        Cpu(cores.ZEN4, ("x86_64",), _AVX512, ("znver4",)),
        Cpu(cores.ZEN5, ("x86_64",), _AVX512, ("znver5",)),
        Cpu(cores.SKYLAKE, ("x86_64",), _AVX2),
        Cpu(cores.ICE_LAKE, ("x86_64",), _AVX512, ("icelake-server", "icelake-client")),
        Cpu(cores.SAPPHIRE_RAPIDS, ("x86_64",), _AVX512),
    ),
    # It has three scalar multipliers, and slower vector additions.
    outliers=(Outlier(cores.ZEN5, _is_zen5),),
)
