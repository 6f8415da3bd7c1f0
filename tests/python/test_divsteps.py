"""Inversion on every kind of word and multiplier, at the edges of its limbs and of its steps."""

import subprocess
from collections import defaultdict
from functools import cache
from heapq import nsmallest
from math import gcd
from pathlib import Path
from random import Random

import pytest
from portable import needs_cross_tools
from proving import verify_generated
from running import CROSS, native_target
from toolchain import STRICT, run, sources

import limbsmith
from limbsmith.codegen.targets.procedures import BACKENDS_BY_NAME
from limbsmith.protocols.drivers import inverse
from limbsmith.protocols.drivers.divstep_batches import batches
from limbsmith.protocols.drivers.divstep_tactics import DivstepTactics, alternative_tactics
from limbsmith.protocols.drivers.divsteps import steps_to_gcd

ASSEMBLY = "x64", "a64", "armv6"
NARROW = "a64_neon"  # 64-bit words, with a 32-bit multiplier
MODULI = {
    "f fills its limbs of 62 bits": (2**124 - 1, "x64"),
    "d fills one limb of 64 bits": (2**63 - 1, "x64"),
    "d needs a limb for one bit": (2**128 - 1, "a64"),
    "loops over limbs of 64 bits": (2**607 - 1, "x64"),
    "f fills its limbs of 30 bits": (2**90 - 1, "armv6"),
    "d fills one limb of 32 bits": (2**31 - 1, "armv6"),
    "loops over limbs of 32 bits": (2**319 - 1, "armv6"),
    "d fills narrow limbs": (2**255 - 19, NARROW),
    "loops over narrow limbs": (2**521 - 1, NARROW),
    "limbs of the modulus at both ends of their range": (2**191 + 2**127 - 2**63 + 1, "c64"),
    "a factor that looks like 1 in the low limb": ((2**90 + 1) * (2**30 - 1), "c32"),
}


def steps_needed(f, g):
    """Until f is the gcd or its negative."""
    twice_delta, steps, divisor = 1, 0, gcd(f, g)
    while abs(f) != divisor:
        if twice_delta > 0 and g & 1:
            twice_delta, f, g = -twice_delta, g, -f
        twice_delta, g, steps = twice_delta + 2, (g + f * (g & 1)) // 2, steps + 1
    return steps


@cache
def slow_pair(bits):
    """Its steps, a modulus and a value. The search undoes steps, and keeps the least pairs."""
    beam, best = {delta: {(1, 0)} for delta in range(-7, 9, 2)}, (0, 0, 0)
    for _ in range(steps_to_gcd(bits) + 1):
        earlier = defaultdict(set)  # by twice delta
        for delta, pairs in beam.items():
            earlier[delta - 2] |= {(f, 2 * g) for f, g in pairs if g}
            if delta < 2:
                earlier[delta - 2] |= {(f, 2 * g - f) for f, g in pairs}
                earlier[2 - delta] |= {(f - 2 * g, f) for f, g in pairs}
        beam = {
            delta: nsmallest(30, pairs, key=lambda x: x[0] ** 2 + x[1] ** 2 * 2.0**delta)
            for delta, pairs in earlier.items()
            if abs(delta) < 9
        }
        for f, g in earlier[1]:
            if f.bit_length() == bits and 0 < f * g < f * f:
                best = max(best, (steps_needed(abs(f), abs(g)), abs(f), abs(g)))
    return best


def samples(modulus):
    draw, bits = Random(modulus), modulus.bit_length()
    values = [(1 << at) + change for at in range(bits) for change in (-1, 0, 1)]
    values += [draw.randrange(modulus) >> draw.randrange(bits) for _ in range(300)]
    values += [modulus // x for x in values if x]
    return [sign * x % modulus for x in values for sign in (1, -1)]


def check(directory, modulus, backend, values):
    description = {"name": "toy", "modulus": modulus, "ops": "inv"}
    limbsmith.generate(description, backends=backend).write(directory)
    target = BACKENDS_BY_NAME[backend].target
    compiler, *runner = ["cc"] if target in ("c", native_target()) else CROSS[target]
    files = sources(directory) if target == "c" else [directory / f"toy_{target}.S"]
    names = [f"-D{op.upper()}=toy_{op}_{backend}" for op in ("from_bytes", "inv", "to_bytes")]
    program, source = directory / "inverses", Path(__file__).with_name("inverses.c")
    run(compiler, *STRICT, "-static", f"-I{directory}", *names, source, *files, "-o", program)
    size = -(-modulus.bit_length() // 8)
    given = b"".join(x.to_bytes(size, "little") for x in values)
    output = subprocess.run([*runner, program], input=given, capture_output=True, check=True).stdout
    found = [int.from_bytes(output[at : at + size], "little") for at in range(0, len(output), size)]
    assert found == [pow(x, -1, modulus) if gcd(x, modulus) == 1 else 0 for x in values]


@pytest.mark.parametrize("bits", range(2, 9))
def test_no_short_pair_needs_more_steps(bits):
    pairs = ((f, g) for f in range(1, 1 << bits, 2) for g in range(f))
    assert max(steps_needed(f, g) for f, g in pairs) <= steps_to_gcd(bits)


@pytest.mark.parametrize(("word", "multiplier"), [(64, 64), (64, 32), (32, 32)])
@pytest.mark.parametrize("spare", [0, 2])
def test_batches_make_enough_steps_and_fit_their_words(word, multiplier, spare):
    for steps in map(steps_to_gcd, range(2, 8193)):
        count, lengths = batches(steps, word, multiplier, spare)
        assert steps <= count * sum(lengths) < steps + count
        assert sum(lengths) + spare <= multiplier - 2
        assert 3 * max(lengths) + 2 + spare <= word - 2


@needs_cross_tools
@pytest.mark.parametrize(("modulus", "backend"), MODULI.values(), ids=MODULI)
def test_edges_of_the_limbs(tmp_path, modulus, backend):
    check(tmp_path, modulus, backend, samples(modulus))


@needs_cross_tools
@pytest.mark.parametrize("backend", ASSEMBLY)
def test_every_value_modulo_a_composite(tmp_path, backend):
    check(tmp_path, 2**16 - 1, backend, range(2**16 - 1))
    verify_generated(tmp_path, BACKENDS_BY_NAME[backend].target)


@needs_cross_tools
@pytest.mark.parametrize("backend", [*ASSEMBLY, "c64", "c32"])
def test_a_value_that_needs_nearly_every_step(tmp_path, backend):
    steps, modulus, value = slow_pair(bits := 104)
    assert 0.97 * steps_to_gcd(bits) < steps <= steps_to_gcd(bits)
    check(tmp_path, modulus, backend, [value, *samples(modulus)])


@needs_cross_tools
@pytest.mark.parametrize("backend", [*ASSEMBLY, "c64"])
def test_the_other_tactics_are_right_and_proved(tmp_path, monkeypatch, backend):
    """Each inversion undoes the one before, so an odd number of them is one."""

    def invert_by_each(u, value, *, tactics):
        others = [*alternative_tactics(u), DivstepTactics(not tactics.selects, 7, 3, 0)]
        assert len({tactics, *others}) == 1 + len(others) > 2
        for each in others + [tactics] * (1 - len(others) % 2):
            invert_bytes(u, value, tactics=each)

    invert_bytes, modulus = inverse.invert_bytes, 2**130 - 5
    monkeypatch.setattr(inverse, "invert_bytes", invert_by_each)
    check(tmp_path, modulus, backend, samples(modulus))
    verify_generated(tmp_path, BACKENDS_BY_NAME[backend].target)
