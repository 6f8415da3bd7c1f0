"""No multiply whose time may vary runs where it could: QEMU plays each core."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest
from portable import GCC, assemble, functions, needs_cross_tools, rejects
from toolchain import STRICT, run, sources

import limbsmith

pytestmark = needs_cross_tools

OUT_OF_MODE, IN_MODE = 1, 2
BACKENDS = {"x86_64": "avx2,avx2x4,c64", "aarch64": "a64,c64"}
OPS = "pow,sqrt,add,to_bytes,scalarmult,scalarmult_base"
VARYING = {"x86_64": r"vpmul|vpmadd", "aarch64": r"(mul|madd|msub|[su]mulh) x"}
# `watch` notes the mode, and keeps every register and flag.
WATCHERS = {
    "x86_64": """
        watch: pushf; push %rax; stmxcsr -4(%rsp); xor %eax, %eax; cmpl $0x1fbf, -4(%rsp); sete %al
            inc %eax; or %eax, seen(%rip); pop %rax; popf; ret
        read_mode: stmxcsr -4(%rsp); mov -4(%rsp), %eax; ret
        set_mode: movl $0x7f80, -4(%rsp); ldmxcsr -4(%rsp); ret
    """,
    "aarch64": """
        .macro dit to
            mrs \\to, id_aa64pfr0_el1; ubfx \\to, \\to, 48, 4; cbz \\to, 1f
            mrs \\to, s3_3_c4_c2_5; lsr \\to, \\to, 24
        1:
        .endm
        watch: stp x9, x10, [sp, -32]!; str x11, [sp, 16]
            dit x9; add x9, x9, 1; adrp x10, seen; ldr w11, [x10, :lo12:seen]
            orr w11, w11, w9; str w11, [x10, :lo12:seen]
            ldr x11, [sp, 16]; ldp x9, x10, [sp], 32; ret
        read_mode: dit x0; ret
        set_mode: mov x0, 1 << 24; msr s3_3_c4_c2_5, x0; ret
    """,
}
WATCH = {
    "x86_64": "lea -128(%rsp), %rsp; call watch; lea 128(%rsp), %rsp",
    "aarch64": "str x30, [sp, -16]!; bl watch; ldr x30, [sp], 16",
}
MODE_MAY_CHANGE = r"limbsmith_(begin|call)|\w+:|(call|bl|ldmxcsr|msr) "


class Call(NamedTuple):
    backend: str
    seen: int


@cache
def generated(target):
    return limbsmith.generate("x25519", name="f", backends=BACKENDS[target], ops=OPS)


def watched(source, target):
    """The text with a watch before each run of varying multiplies, as procedures inline kernels."""
    lines, count, is_watched = [], 0, False
    for line in source.read_text().splitlines():
        words = " ".join(line.split())
        if re.match(VARYING[target], words):
            lines += [WATCH[target]] * (not is_watched)
            count, is_watched = count + 1, True
        elif re.match(MODE_MAY_CHANGE, words):
            is_watched = False
        lines.append(line)
    code = [x for body in functions(assemble(GCC[target], source)).values() for x in body]
    assert count == sum(bool(re.match(VARYING[target], x)) for x in code) > 0
    return "\n".join([*lines, ""])


def build(folder, target, *flags):
    source = folder / f"f_{target}.S"
    source.write_text(watched(source, target))
    head = ['.section .note.GNU-stack,"",%progbits', ".text", ".globl watch, read_mode, set_mode"]
    (folder / "watchers.S").write_text("\n".join([*head, WATCHERS[target], ""]))
    main = Path(__file__).with_name("programs") / "watched_modes.c"
    options = "-static", "-O1", *STRICT, *flags, f"-I{folder}"
    run(GCC[target], *options, main, *sources(folder), "-o", folder / "main")
    return folder / "main"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    @cache
    def of(target):
        generated(target).write(folder := tmp_path_factory.mktemp(target))
        return build(folder, target)

    return of


def calls(*command):
    rows = [line.split() for line in run(*command).splitlines()]
    assert len({mode for *_, mode in rows}) == 1, "the mode was not restored"
    return {name: Call(backend, int(seen)) for name, backend, seen, _ in rows[1:]}


@pytest.mark.parametrize("argument", ["default", "preset"])
@pytest.mark.parametrize("cpu", ["Haswell", "Icelake-Server"])
def test_intel_multiplies_vectors_only_under_its_mxcsr(program, cpu, argument):
    made = calls("qemu-x86_64", "-cpu", cpu, program("x86_64"), argument)
    assert made["mul"] == made["pow"] == made["sqrt"] == ("c64", 0)
    assert made["mul_x8"] == ("avx2x4", IN_MODE)
    assert made["scalarmult"].seen == made["scalarmult_base"].seen == IN_MODE


def test_amd_needs_no_mode_though_a_whole_operation_sets_it(program):
    made = calls("qemu-x86_64", "-cpu", "EPYC", program("x86_64"))
    assert made["mul"].backend == "avx2"
    assert {made.pop(op).seen for op in ("mul", "mul_x8")} == {OUT_OF_MODE}
    assert {call.seen for call in made.values()} == {IN_MODE}


@pytest.mark.parametrize(
    ("file", "pattern", "reason"),
    [
        ("f.c", r'ldmxcsr %1\\n\\t(?=lfence")', "mul_x8 is out of the mode"),
        ("f.c", r'\\n\\tldmxcsr %0(?=")', "not restored"),
        ("f_x86_64.S", r"^ +ldmxcsr .*\n(?= +lfence)", "scalarmult is out of the mode"),
        ("f_x86_64.S", r"(?<=lfence\n) +ldmxcsr .*\n", "not restored"),
    ],
)
def test_the_watchers_notice_a_missing_step(tmp_path, file, pattern, reason):
    generated("x86_64").write(tmp_path)
    with rejects(tmp_path / file, pattern, "", reason=reason):
        made = calls("qemu-x86_64", "-cpu", "Haswell", build(tmp_path, "x86_64"))
        for op in ("mul_x8", "scalarmult"):
            assert made[op].seen == IN_MODE, f"{op} is out of the mode"


def test_whole_operations_set_dit(program):
    made = calls("qemu-aarch64", "-cpu", "max", program("aarch64"))
    assert made["mul"] == ("a64", OUT_OF_MODE)
    assert {made[x].seen for x in ("pow", "sqrt", "scalarmult", "scalarmult_base")} == {IN_MODE}
    preset = calls("qemu-aarch64", "-cpu", "max", program("aarch64"), "preset")
    assert {call.seen for call in preset.values()} == {IN_MODE}


@pytest.mark.parametrize(
    ("cpu", "parts", "backend"),
    [
        ("cortex-a53", ["d03"] * 4, "c64"),  # Raspberry Pi 3
        ("cortex-a53", [], "c64"),
        ("cortex-a35", ["d04"], "c64"),
        ("cortex-a72", ["d08"] * 4, "a64"),  # Raspberry Pi 4
        ("cortex-a72", ["d08", "d08", "d03"], "c64"),
        ("cortex-a76", ["d0b"] * 4, "a64"),  # Raspberry Pi 5
        ("cortex-a76", ["d05"] * 4 + ["d0b"] * 4, "c64"),
        ("cortex-a76", None, "c64"),
        ("neoverse-n1", None, "a64"),
    ],
)
def test_no_64_bit_multiply_where_a_thread_may_meet_a_little_core(
    program, tmp_path, cpu, parts, backend
):
    """QEMU looks for files under its -L first. A folder stands for a file that cannot be read."""
    cpuinfo = tmp_path / "proc/cpuinfo"
    (cpuinfo if parts is None else cpuinfo.parent).mkdir(parents=True)
    if parts is not None:
        core = "Features\t:" + " fp" * 99 + "\nCPU implementer\t: 0x41\nCPU part\t: 0x{}\n\n"
        cpuinfo.write_text("".join(map(core.format, parts)))
    made = calls("qemu-aarch64", "-L", tmp_path, "-cpu", cpu, program("aarch64"))
    assert made["mul"].backend == made["scalarmult"].backend == backend
    assert any(call.seen for call in made.values()) == (backend == "a64")


@pytest.mark.parametrize(("target", "cpu"), [("x86_64", "EPYC"), ("aarch64", "max")])
def test_a_host_that_knows_only_instruction_sets_gets_safe_code(tmp_path, target, cpu):
    generated(target).write(tmp_path)
    host = "int has(const char *x);\nint has(const char *x) { return *x == 'a'; }\n"
    (tmp_path / "host.c").write_text(host)
    made = calls(f"qemu-{target}", "-cpu", cpu, build(tmp_path, target, "-DLIMBSMITH_CPU_HAS=has"))
    assert made["mul"].backend == "c64"
    assert not any(call.seen & OUT_OF_MODE for call in made.values())
