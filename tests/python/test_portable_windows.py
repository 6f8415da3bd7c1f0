"""The COFF objects. tests/kernels runs every kernel in the Win64 convention, as ELF."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from portable import (
    SAMPLES,
    assemble,
    assembly,
    functions,
    generated,
    needs_cross_tools,
    rejects,
    write,
)
from toolchain import run

from limbsmith.contract import Contract
from limbsmith.machine.code import FRAME, Function, Memory, Placed
from limbsmith.targets.x86_64 import opcodes
from limbsmith.targets.x86_64.printing import print_function

pytestmark = needs_cross_tools

PROGRAMS = Path(__file__).with_name("programs")
CLANG, NASM, MINGW = "clang --target=x86_64-windows-gnu", "nasm -f win64", "x86_64-w64-mingw32-gcc"


def unwind_codes(path):
    report = run("llvm-readobj", "--unwind", path)
    entries = report.split("RuntimeFunction {")[1:]
    return [re.findall(r"0x\w\w: (.*)", entry)[::-1] for entry in entries]


def codes_of_prologue(body):
    """What the instructions themselves call for, up to the first that moves an argument."""
    codes = []
    for line in body:
        if match := re.fullmatch(r"pushq %(\w+)", line):
            codes.append(f"PUSH_NONVOL reg={match[1].upper()}")
        elif match := re.fullmatch(r"subq \$(\d+), %rsp", line):
            if not any("FPREG" in code for code in codes):
                codes.append(
                    f"ALLOC_{'SMALL' if int(match[1]) <= 128 else 'LARGE'} size={match[1]}"
                )
        elif line == "movq %rsp, %rbp":
            codes.append("SET_FPREG reg=RBP, offset=0x0")
        elif match := re.fullmatch(r"mov(q|aps) %(r[sd]i|xmm\d+), (\d*)\(%r[sb]p\)", line):
            kind = "NONVOL" if match[1] == "q" else "XMM128"
            codes.append(f"SAVE_{kind} reg={match[2].upper()}, offset=0x{int(match[3] or 0):X}")
        elif line != "endbr64":
            break
    return codes


@pytest.mark.parametrize(("compiler", "syntax"), [(CLANG, "x86_64"), (NASM, "nasm")])
def test_unwind_data_describes_each_prologue(tmp_path, compiler, syntax):
    def check():
        path = assemble(compiler, source)
        expected = [codes_of_prologue(body) for body in functions(path).values()]
        assert unwind_codes(path) == expected, "unwind data"

    source = assembly(tmp_path, syntax)
    check()
    for event in ("pushed", "allocated", "saved", "saved_vector"):
        with rejects(
            source, rf"^ +limbsmith_{event} \w+(, \d+)?\n", "", count=1, reason="unwind data"
        ):
            check()


def test_nasm_and_gnu_syntax_give_the_same_coff_code(tmp_path):
    gnu = functions(assemble(CLANG, assembly(tmp_path, "x86_64")))
    assert functions(assemble(NASM, assembly(tmp_path, "nasm"))) == gnu


def test_aarch64_unwind_codes_match_the_instructions_one_for_one(tmp_path):
    def check():
        path = assemble("clang --target=aarch64-windows-msvc", source)
        entries = run("llvm-readobj", "--unwind", path).split("RuntimeFunction {")[1:]
        for entry, body in zip(entries, functions(path).values(), strict=True):
            prologue, *epilogues = (re.findall("; (.*)", x)[:-1] for x in entry.split("Opcodes ["))
            body = [re.sub(r"^(bti c|hint #34|str xzr.*)", "nop", x) for x in body]
            body = [x.replace("sp, sp,", "sp,").replace("x30", "lr") for x in body]
            for codes, lines in [
                (prologue[::-1], body),
                *((x[::-1], body[-2::-1]) for x in epilogues),
            ]:
                assert [x.replace("x30", "lr") for x in codes] == lines[: len(codes)], "unwind data"
            earlier = body[-2 - len(epilogues[0])] if epilogues else body[-2]
            assert not re.search(r"^add sp|\[sp\], #", earlier), "unwind data"
            assert not re.search(r"^(nop|sub sp|st.*\]!)", body[len(prologue)]), "unwind data"

    source = assembly(tmp_path, "aarch64")
    check()
    for event in ("unchanged", "pushed_x2 x", "popped_x2 x19"):
        with rejects(source, rf"^ +limbsmith_{event}.*\n", "", count=1, reason="unwind data|rror"):
            check()


@pytest.mark.parametrize("size", [3000, 4080, 4100, 20000])
def test_a_frame_of_more_than_a_page_is_probed(tmp_path, size):
    def check():
        run("gcc", PROGRAMS / "guarded_stack.c", source, "-o", tmp_path / "main")
        assert subprocess.run([tmp_path / "main"], check=False).returncode == 0, "skipped a page"

    lowest = Placed(opcodes.STORE[8], (), (Memory(None, FRAME, 0, 8), "rax"))
    body = print_function(Contract("sqr", ()), Function([lowest], size)).body["gnu"]
    lines = [line for line in body if "limbsmith_" not in line]
    source = tmp_path / "kernel.S"
    source.write_text(
        "\n".join(["#define LIMBSMITH_WIN64 1", ".globl kernel", "kernel:", *lines, ""])
    )
    check()
    if size > 8192:
        with rejects(source, r".*test .*", "", reason="skipped a page"):
            check()


@pytest.mark.skipif(not os.environ.get("LIMBSMITH_LONG"), reason="Wine is slow to start")
@pytest.mark.parametrize(("compiler", "syntax"), [(MINGW, "x86_64"), (NASM, "nasm")])
def test_under_wine(tmp_path, tmp_path_factory, compiler, syntax):
    prefix = tmp_path_factory.getbasetemp() / "wine"
    environment = os.environ | {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all"}
    source, flags = assembly(tmp_path, syntax), set(Path("/proc/cpuinfo").read_text().split())
    write(tmp_path)

    def wine(*inputs):
        run(MINGW, *inputs, assemble(compiler, source), "-o", tmp_path / "main.exe")
        return run("wine", tmp_path / "main.exe", env=environment)

    for name in SAMPLES:
        assert "passed" in wine(*tmp_path.glob(f"{name}*.c"))
    kernels = [k for x in SAMPLES for k in json.loads(generated(x).files[f"{x}.json"])["kernels"]]
    runnable = [k for k in kernels if k["file"].endswith("64.S") and flags >= set(k["features"])]
    listed = " ".join(f"X({k['symbol']})" for k in runnable if k["target"] == "x86_64")
    stepper = f"-DKERNELS={listed}", PROGRAMS / "windows_unwind.c"
    assert " 0 faults" in wine(*stepper)
    with rejects(source, r"^ +limbsmith_saved rdi.*\n", "", reason=r"[1-9]\d* faults"):
        wine(*stepper)
