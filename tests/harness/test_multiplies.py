import json
import re

import pytest
from scripts.multiplies import _KINDS, commonest_multiplies

from .checkout import ROOT


def test_routines_count_as_often_as_they_are_called_and_comments_never() -> None:
    assembly = """
limbsmith_begin leaf, 1
    mulx    8(%rsi), %r8, %r9
    mulq    (%rsi)
    imul    $19, %r8, %r8
limbsmith_begin LIMBSMITH_SYMBOL(f_mul)
    /* mul %rax */
    call    leaf
    vpmuludq %ymm0, %ymm1, %ymm2
    call    leaf
limbsmith_begin LIMBSMITH_SYMBOL(f_add)
    add     %rax, %rcx  // mulx %rax
"""
    assert commonest_multiplies(assembly, "x86_64") == {"leaf": ("mul", 2), "f_mul": ("mul", 4)}


def test_the_widths_of_one_instruction_count_together() -> None:
    lines = [f"    vpclmulqdq $0, %{x}mm0, %{x}mm1, %{x}mm2\n" for x in "yyx"]
    assembly = "".join(["limbsmith_begin f\n", *lines])
    assert commonest_multiplies(assembly, "x86_64") == {"f": ("pclmul128", 3)}


@pytest.mark.parametrize(("arch", "backend"), [("x86_64", "pclmul"), ("aarch64", "pmull")])
def test_the_count_is_the_generators(arch: str, backend: str) -> None:
    kernels = json.loads((ROOT / "c_fallback/gf2_233.json").read_text())["kernels"]
    (mul,) = (kernel for kernel in kernels if kernel["symbol"] == f"gf2_233_mul_{backend}")
    counts = commonest_multiplies((ROOT / f"asm/{arch}/gf2_233_{arch}.S").read_text(), arch)
    assert counts[mul["symbol"]][1] == mul["carryless_multiplies"]


def test_the_benchmark_has_a_loop_for_every_kind() -> None:
    loops = re.findall(r'^    \{"(\w+)",', (ROOT / "bench/limit.cc").read_text(), re.MULTILINE)
    assert loops == [kind for kinds in _KINDS.values() for kind in kinds]
