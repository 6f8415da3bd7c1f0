"""What `verify` says of a procedure agrees with what it does when it runs."""

import os
import re
import subprocess
from random import Random

import pytest
from mutation import _REGISTER, _changes
from portable import needs_cross_tools
from procedure_files import COMB, LADDER, PROVED, A, Files, R
from running import CROSS, native_target
from toolchain import run

pytestmark = needs_cross_tools

MUTANTS = 120 if os.environ.get("LIMBSMITH_LONG") else 10  # for each target


@pytest.fixture
def files(tmp_path):
    return lambda target, **options: Files(tmp_path, target, **options)


DRIVER = """
#include <stdio.h>
int f_scalarmult_@(void *, void *, void *), f_scalarmult_base_@(void *, void *);
int main(void) {
    unsigned long long x = 1;
    for (int i = 0; i < 300; i++) {
        unsigned long long k = (x = x * 6364136223846793005 + 1) >> 40, u = i < 4 ? i : x >> 16;
        unsigned long long first = 0, second = 0;
        printf("%d ", f_scalarmult_@(&first, &k, &u));
        printf("%d ", f_scalarmult_base_@(&second, &k));
        printf("%llx %llx %llx %llx\\n", first, second, k, u);
    }
}
"""


def results(each, text=DRIVER):
    """Of the object that was last verified."""
    compiler, emulator = CROSS[each.target]
    driver, program = each.directory / "driver.o", str(each.directory / "program")
    if not driver.exists():
        driver.with_suffix(".c").write_text(each.named(text))
        run(compiler, "-O1", "-c", str(driver.with_suffix(".c")), "-o", str(driver))
    run(compiler, "-static", str(driver), str(each.directory / "f.o"), "-o", program)
    command = [program] if each.target == native_target() else [emulator, "-cpu", "max", program]
    return subprocess.run(command, capture_output=True, check=True, timeout=20).stdout


def mutants(each, chance):
    """Each is a public procedure, and the text with one instruction changed in what that runs."""
    found, lines = [], each.source.split("\n")
    in_combs = ((COMB, local) for local in ("look_up", "sum_block", ""))
    for public, local in ((LADDER, "invert"), (LADDER, ""), *in_combs):
        start, end = each.span(f"limbsmith_f_@_{local}" if local else public)
        registers = sorted(set(_REGISTER.findall(each.source[start:end])))
        first, is_win64 = each.source.count("\n", 0, start) + 1, False
        for at, line in enumerate(lines[first : each.source.count("\n", 0, end)], first):
            is_win64 = line == "#if LIMBSMITH_WIN64" if line.startswith("#") else is_win64
            if re.match(r" +(?!limbsmith_)[a-z]", line) and not is_win64:
                for kind, new in _changes(each.target, line, registers, chance):
                    if kind != "branch" and new.split() != line.split():
                        found.append((public, at, new))
    chance.shuffle(found)
    return ((x, "\n".join([*lines[:at], new, *lines[at + 1 :]]), new) for x, at, new in found)


@pytest.mark.parametrize("target", CROSS)
def test_a_mutant_that_is_proved_gives_the_same_results(files, target):
    each, verdicts = files(target), []
    assert each.verdict(LADDER) == each.verdict(COMB) == PROVED
    wanted = results(each)
    for public, source, line in mutants(each, Random(target)):
        each.source = source
        each.write(each.named(public))
        if each.assemble().returncode == 0:
            verdicts.append(each.verdict(public))
            assert verdicts[-1] != PROVED or results(each) == wanted, line
        if len(verdicts) == MUTANTS:
            break
    print(f"{target}: {verdicts.count(PROVED)} of {len(verdicts)} mutants are proved")
    assert len(verdicts) == MUTANTS > 2 * verdicts.count(PROVED)


# A procedure's shift by a variable has no value in the model, only its operands. These are the
# forms that the model takes for that shift, with their code to put the count where it is needed.
SHIFTS = {
    "x86_64": [
        "mov %rdx, %rcx; mov (%r12), %rax; shr %cl, %rax",
        "mov %rdx, %rcx; mov (%r12), %rax; mov %rax, (%rsp); shrq %cl, (%rsp); mov (%rsp), %rax",
    ],
    "aarch64": ["ldr x0, [x20]; lsr x0, x0, x2"],
    "armv7": ["ldr r0, [r5]; lsr r0, r0, r2", "ldr r0, [r5]; mov r1, #0; orr r0, r1, r0, lsr r2"],
}
SHIFTER = """
#include <stdint.h>
int g(uintptr_t *, const uintptr_t *, uint32_t);
int main(void) {
    for (uint32_t k = 0; k < 300; k++) {
        uintptr_t r, a = (uintptr_t)0xfedcba9876543211 - k;
        if (g(&r, &a, k) || r != a >> k % (8 * sizeof a)) return 1;
    }
}
"""


@pytest.mark.parametrize(("target", "code"), [(x, y) for x in SHIFTS for y in SHIFTS[x]])
def test_a_shift_by_a_variable_is_the_processors(files, target, code):
    each, size = files(target), 4 if target == "armv7" else 8
    mask, store = {
        "x86_64": ("and $63, %rdx", "mov %rax, (%rbx)"),
        "aarch64": ("and x2, x2, #63", "str x0, [x19]"),
        "armv7": ("and r2, r2, #31", "str r0, [r4]"),
    }[target]
    shift = ["store", [*R[:3], size], [">>", ["load", [*A[:3], size]], "k"]]
    each.add(([["set", "k", ["&", "k", 8 * size - 1]]], mask), ([shift], f"{code}; {store}"))
    assert each.verdict() == PROVED
    assert results(each, SHIFTER) == b""
    each.edit("g", "shr|lsr", "sar" if target == "x86_64" else "asr")
    assert each.verdict().startswith("readable: a shift or shuffle is steered")
