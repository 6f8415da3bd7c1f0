"""The COFF objects. tests/kernels runs every kernel in the Win64 convention, as ELF."""

import json
import os
import re
from pathlib import Path

import pytest
from frames import Shape, write_frames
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

pytestmark = needs_cross_tools

PROGRAMS = Path(__file__).with_name("programs")
CLANG, NASM, MINGW = "clang --target=x86_64-windows-gnu", "nasm -f win64", "x86_64-w64-mingw32-gcc"


LARGE_FRAMES = [Shape((9000, 5008), True), Shape((4096,)), Shape((9000,), True, 64)]


def with_large_frames(folder, syntax):
    source = assembly(folder, syntax)
    shapes = [x for x in LARGE_FRAMES if syntax != "aarch64" or x.alignment == 8]
    frames = write_frames(folder, syntax, shapes)[0]
    source.write_text(source.read_text() + frames.read_text())
    return source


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
        elif not re.match(r"endbr64|jne|(xor|sub|test|cmp).*%[er]ax", line):  # the probes' loop
            break
    return codes


@pytest.mark.parametrize(("compiler", "syntax"), [(CLANG, "x86_64"), (NASM, "nasm")])
def test_unwind_data_describes_each_prologue(tmp_path, compiler, syntax):
    def check():
        path = assemble(compiler, source)
        expected = [codes_of_prologue(body) for body in functions(path).values()]
        assert unwind_codes(path) == expected, "unwind data"

    source = with_large_frames(tmp_path, syntax)
    check()
    for event in ("pushed", "allocated", "saved", "saved_vector"):
        with rejects(
            source, rf"^ +limbsmith_{event} \w+(, \d+)?\n", "", count=1, reason="unwind data"
        ):
            check()


def test_nasm_and_gnu_syntax_give_the_same_coff_code(tmp_path):
    gnu = functions(assemble(CLANG, with_large_frames(tmp_path, "x86_64")))
    assert functions(assemble(NASM, with_large_frames(tmp_path, "nasm"))) == gnu


def undone(line):
    line = re.sub(r"^st(.*)\[sp, #-(\d+)\]!", r"ld\1[sp], #\2", line)
    return {"mov fp, sp": "mov sp, fp", "pacibsp": "autibsp"}.get(line, line.replace("sub", "add"))


@pytest.mark.parametrize("compiler", ["clang", "clang-19 -mbranch-protection=standard"])
def test_aarch64_unwind_codes_match_the_instructions_one_for_one(tmp_path, compiler):
    def check():
        path = assemble(f"{compiler} --target=aarch64-windows-msvc", source)
        entries = run("llvm-readobj-19", "--unwind", path).split("RuntimeFunction {")[1:]
        for entry, body in zip(entries, functions(path).values(), strict=True):
            lists = re.split(r"(?:Opcodes|Epilogue) \[", entry)
            prologue, *epilogues = (re.findall("; (.*)", x)[:-1] for x in lists)
            if "EpilogueOffset: 0\n" in entry:  # it shares the prologue's codes
                epilogues = [[*map(undone, prologue)]]
            body = [re.sub(r"^(bti c|hint #34|str xzr.*)", "nop", x) for x in body]
            body = [x.replace("sp, sp,", "sp,").replace("x30", "lr") for x in body]
            # The wipe pushes a zero as its padding, which an unwinder need not know.
            body = [re.sub(r"^stp (\w+), xzr,", r"str \1,", x) for x in body]
            body = [re.sub(r"(\d+), lsl #12", lambda x: str(int(x[1]) << 12), x) for x in body]
            body = [{"hint #27": "pacibsp", "hint #31": "autibsp"}.get(x, x) for x in body]
            for codes, lines in [
                (prologue[::-1], body),
                *((x[::-1], body[-2::-1]) for x in epilogues),
            ]:
                told = [x.replace("x30", "lr").replace("fp", "x29") for x in codes]
                assert told == lines[: len(codes)], "unwind data"
            earlier = body[-2 - len(epilogues[0])] if epilogues else body[-2]
            assert not re.search(r"^add sp|\[sp\], #", earlier), "unwind data"
            if "mov fp, sp" not in prologue:  # after which the stack pointer is free
                assert not re.search(r"^(nop|sub sp|st.*\]!)", body[len(prologue)]), "unwind data"

    source = with_large_frames(tmp_path, "aarch64")
    check()
    for event in ("unchanged", "pushed_x2 x", "popped_x2 x19"):
        with rejects(source, rf"^ +limbsmith_{event}.*\n", "", count=1, reason="unwind data|rror"):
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
