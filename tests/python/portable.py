"""A small sample of generated files, and ways to break and to inspect them."""

import platform
import re
import shutil
from contextlib import contextmanager
from functools import cache

import pytest
from toolchain import run

import limbsmith

needs_cross_tools = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs cross tools")

GCC = {"x86_64": "gcc", "aarch64": "aarch64-linux-gnu-gcc", "armv7": "arm-linux-gnueabihf-gcc"}
_MANY = {"inputs": "a, b, c, d, e, g, h", "outputs": "r, s", "steps": "r = a*b; s = c+d+e+g+h"}
# Between them: arguments on the stack, vectors, carry-less multiplies, and calls of routines.
SAMPLES = {
    "f": {
        "modulus": "2^130 - 5",
        "ops": "sqr, select, from_bytes, many",
        "formulas": {"many": _MANY},
    },
    "g": {"polynomial": "x^163 + x^7 + x^6 + x^3 + 1", "ops": "mul"},
    "n": {"bits": 1152, "ops": "mul", "mul": {"decomposition": "karatsuba"}},
}
_CURVE = {"a": 0, "b": 0x10638, "base": [0x1BC9E, 0xB61E], "order": 1367, "cofactor": 96}
SMALL_CURVE = {"polynomial": "x^17 + x^3 + 1", "curve": {"form": "binary", **_CURVE}}
SMALL_XTR = {"modulus": 64919, "xtr": {"order": 109, "base": [45149, 64816]}}


@cache
def generated(name, prefix=""):
    return limbsmith.generate({"name": name, **SAMPLES[name]}, prefix=prefix, selftest=True)


def write(folder, names=SAMPLES):
    for name in names:
        generated(name).write(folder)
    return folder


def assembly(folder, target):
    """Every sample's kernels for a target, concatenated into one file."""
    suffix = ".asm" if target == "nasm" else ".S"
    files = [f"{name}_{target.replace('nasm', 'x86_64')}{suffix}" for name in SAMPLES]
    path = folder / f"all_{target}{suffix}"
    path.write_text("".join(generated(file[0]).files[file] for file in files))
    return path


@contextmanager
def rejects(path, pattern, replacement, *, reason, count=0):
    """The check inside must fail, for that reason, once the file is broken in this way."""
    kept = shutil.copy(path, path.with_name("kept"))
    text, edits = re.subn(pattern, replacement, path.read_text(), count=count, flags=re.M)
    assert edits, f"{path.name} has no {pattern}"
    path.write_text(text)
    with pytest.raises(AssertionError, match=reason):
        yield
    shutil.move(kept, path)


def assemble(compiler, source):
    output = source.with_suffix(".o")
    if compiler.startswith("nasm"):
        run(*compiler.split(), "-Werror", source, "-o", output)
    else:
        run(*compiler.split(), "-Werror", "-Wa,--fatal-warnings", "-c", source, "-o", output)
    return output


def functions(path, *options):
    """Each function's instructions, without addresses, comments or the padding after it."""
    listing = run("llvm-objdump", "-d", "--no-show-raw-insn", *options, path)
    symbols = re.findall(r"^(\w+) [Tt] _?(\w+)$", run("llvm-nm", path), re.M)
    bodies, entries = {}, {int(address, 16): name for address, name in symbols}
    for start, name, text in re.findall(r"^(\w+) <_?([\w.$]+)>:\n((?:.+\n)*)", listing, re.M):
        if "." in name or "$" in name:  # NASM's local labels, and Arm's mapping symbols
            name = entries.get(int(start, 16)) or next(reversed(bodies), name)
        body = bodies.setdefault(name, {})
        for address, line in re.findall(r"^ *(\w+):(.*)", text, re.M):
            line = " ".join(re.split(r" (?:<|##? |// |; |@ )", line)[0].split())
            if not re.match("int3|nop|mov r0, r0$", line):
                body[int(address, 16)] = line
    assert any(bodies.values()), "no code"
    return {name: [*_without_addresses(body)] for name, body in bodies.items() if body}


def _without_addresses(body):
    """A branch within the function gives its distance in instructions."""
    places = {address: at for at, address in enumerate(body)}
    for at, line in enumerate(body.values()):
        line = re.sub(r"^(call\w*|bl) .*", r"\1", line)
        if branch := re.fullmatch(r"((?:j|b|[ct]bn?z).*) 0x(\w+)", line):
            target = places.get(int(branch[2], 16), at)  # one left to the linker points to itself
            yield branch[1] if target == at else f"{branch[1]} {target - at:+}"
        else:
            yield line
