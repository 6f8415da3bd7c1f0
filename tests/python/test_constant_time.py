"""Valgrind, with the operands marked undefined, finds no branch or address that depends on them."""

import json
import os
import subprocess

import pytest
from running import native_target
from toolchain import run

import limbsmith

FIELDS = {
    "reduced": {"modulus": "2^89 - 1"},
    "montgomery": {"modulus": "0xd2b5a3c1f0e9d8c7b6a59483726150f9"},
    "binary": {"polynomial": "x^71 + x^6 + 1"},
}
BUILDS = [(cc, level) for cc in ("gcc", "clang") for level in ("-O1", "-O2", "-O3", "-Os")]
# Every field under every build takes minutes, so the quick run gives each build one field.
CASES = [
    (field, *build)
    for index, build in enumerate(BUILDS)
    for at, field in enumerate(FIELDS)
    if os.environ.get("LIMBSMITH_LONG") or index % len(FIELDS) == at
]
FOUND = 99


def caller(manifest):
    """Calls every function of every back end that Valgrind can run, loops such as `inv` too."""
    lines = ['#include "f.h"', "#include <valgrind/memcheck.h>", "int main(void) {"]
    lines.append("static uint64_t secrets[8][64]; uint32_t word = 0;")
    for kernel in manifest["kernels"]:
        arguments = [
            f"(void *)secrets[{at}]" if argument["type"] != "uint32" else "word"
            for at, argument in enumerate(kernel["args"])
        ]
        if kernel["op"] == "sqr_n":
            arguments[-1] = "3"  # the count is public
        lines.append("(void)VALGRIND_MAKE_MEM_UNDEFINED(secrets, sizeof secrets);")
        lines.append("(void)VALGRIND_MAKE_MEM_UNDEFINED(&word, sizeof word);")
        lines.append(f"{kernel['symbol']}({', '.join(arguments)});")
    return "\n".join([*lines, "return 0;", "}", ""])


def memcheck(directory, description, compiler, level, **options):
    run("valgrind", "--version")
    limbsmith.generate(description, name="f", **options).write(directory)
    (directory / "main.c").write_text(caller(json.loads((directory / "f.json").read_text())))
    sources = [path.name for path in directory.iterdir() if path.suffix in (".c", ".S")]
    run(compiler, level, *sources, "-o", "main", cwd=directory)
    command = ["valgrind", "--quiet", f"--error-exitcode={FOUND}", "./main"]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


@pytest.mark.parametrize(("field", "compiler", "level"), CASES)
def test_the_c_fallback(field, compiler, level, tmp_path):
    done = memcheck(tmp_path, FIELDS[field], compiler, level, targets="c")
    assert "inv" in (tmp_path / "main.c").read_text()
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("field", FIELDS)
def test_whole_operations_around_assembly(field, tmp_path):
    backend = {"x86_64": "x64", "aarch64": "a64", "armv7": "armv6"}[native_target()]
    options = {"targets": native_target(), "backends": [backend, "c32"], "ops": "inv,sqrt"}
    done = memcheck(tmp_path, FIELDS[field], "gcc", "-O2", **options)
    assert done.returncode == 0, done.stderr


def test_the_check_finds_the_table_of_the_comb(tmp_path):
    comb = FIELDS["binary"] | {"mul": {"decomposition": "comb"}}
    assert memcheck(tmp_path, comb, "gcc", "-O2", targets="c", ops="mul").returncode == FOUND
