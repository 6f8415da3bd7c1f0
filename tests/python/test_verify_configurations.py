"""A file is proved in every configuration, or it is not proved."""

import itertools
import os
import random
import re

import handwritten
import pytest
from frames import write_frames
from running import CROSS
from test_stack_probes import PROBE, shapes
from toolchain import run

import limbsmith
from limbsmith.verification.check.builds import builds
from limbsmith.verification.check.configurations import conditions, gnu
from limbsmith.verification.check.contracts import read_manifest
from limbsmith.verification.check.execution.calling import call
from limbsmith.verification.check.findings import Fault
from limbsmith.verification.check.kernel import PROCESSORS
from limbsmith.verification.check.words.graph import Graph
from limbsmith.verification.check.x86_64 import Win64

LONG = os.environ.get("LIMBSMITH_LONG")
GNU, NASM = "f_x86_64.S", "f_x86_64.asm"
BACKENDS = {"x86_64": "x64,c64", "aarch64": "a64,c64", "armv7": "armv6,c32"}
pytestmark = pytest.mark.needs("x86_64-linux-gnu-ld", "nasm")


def write(folder, target="x86_64", ops="mul", backends=None, **description):
    run(CROSS[target][0], "--version")
    description = description or {
        "modulus": "2^127 - 1",
        "layout": {"limbs": 5, "word": 32} if target == "armv7" else {"limbs": 3},
    }
    backends = backends or BACKENDS[target]
    limbsmith.generate(description, name="f", targets=target, backends=backends, ops=ops).write(
        folder
    )


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1, flags=re.MULTILINE)
    assert count
    path.write_text(text)


def verdict_on(path):
    """On the file's one kernel. Its array call is proved only if it is."""
    verdicts = limbsmith.verify(path.parent, jobs=1).verdicts
    verdict, *array_calls = (x for x in verdicts if x.file == path.name)
    assert "_batch_" not in verdict.symbol and all("_batch_" in x.symbol for x in array_calls)
    assert all((x.status == "proved") == (verdict.status == "proved") for x in array_calls)
    return verdict


def with_carry(path, template):
    """Puts the first carry into the template, as GOOD, and as BAD with the carry dropped."""

    def fill(match):
        bad = match[0].replace("adc", "add")
        return (
            template.replace("|", "\n")
            .replace("GOOD", match[0])
            .replace("BAD", bad)
            .replace(" OR ", " || ")
        )

    edit(path, r"^ +adcs? .*", fill)
    return verdict_on(path)


@pytest.mark.parametrize("target", BACKENDS)
def test_each_format_is_proved(target, tmp_path):
    write(tmp_path, target)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
    for verdict in (each for each in report.verdicts if each.status == "proved"):
        formats = {name.split()[0] for name in verdict.configurations}
        assert formats == {"ELF", "Mach-O", "COFF"} - ({"COFF"} if target == "armv7" else set())


# Each has a slip in the configuration that is named.
FOLLOWED = [
    (GNU, "#ifdef __clang__|BAD|#else|GOOD|#endif", "ELF with __clang__"),
    (GNU, "#ifndef __clang__|BAD|#else|GOOD|#endif", "ELF"),
    (GNU, "#if __GNUC__ > 9|BAD|#else|GOOD|#endif", "ELF with __GNUC__, __GNUC__ > 9"),
    (GNU, "#if 0|#elif defined A && \\|!(defined(B) OR 0)|BAD|#else|GOOD|#endif", "ELF with A"),
    (GNU, "/* a */ # /* b|*/ ifdef A // c|BAD|#else|GOOD|#endif", "ELF with A"),
    (GNU, "#define B A|#if B|BAD|#else|GOOD|#endif", "ELF with A, A != 0"),
    (GNU, "#ifdef A|#define B 2|#endif|#if B == 2|BAD|#else|GOOD|#endif", "ELF with B, B == 2"),
    (GNU, "#ifdef __APPLE__|BAD|#else|GOOD|#endif", "Mach-O"),
    (GNU, "#if LIMBSMITH_WIN64|BAD|#else|GOOD|#endif", "COFF"),
    (GNU, "#if defined(__CYGWIN__) && defined(A)|BAD|#else|GOOD|#endif", "COFF with A"),
    (NASM, "%ifdef A|BAD|%else|GOOD|%endif", "ELF with A"),
    (NASM, "%ifndef A|GOOD|%elifdef B|BAD|%else|GOOD|%endif", "ELF with A, B"),
    (
        NASM,
        "%if LIMBSMITH_WIN64|%define A|%endif|%ifdef A|BAD|%else|GOOD|%endif",
        "ELF with A",
    ),
    (NASM, "%ifidn __OUTPUT_FORMAT__, macho64|BAD|%else|GOOD|%endif", "Mach-O"),
    (NASM, "%if LIMBSMITH_WIN64|BAD|%else|GOOD|%endif", "COFF"),
]


@pytest.mark.parametrize(("file", "template", "configuration"), FOLLOWED)
def test_a_slip_under_a_conditional_fails(file, template, configuration, tmp_path):
    write(tmp_path)
    verdict = with_carry(tmp_path / file, template)
    assert (verdict.status, verdict.configurations) == ("failed", (configuration,))


@pytest.mark.parametrize(("file", "template", "_"), FOLLOWED if LONG else FOLLOWED[2::8])
def test_a_conditional_that_is_right_both_ways_is_proved(file, template, _, tmp_path):
    write(tmp_path)
    assert with_carry(tmp_path / file, template.replace("BAD", "nop|GOOD")).status == "proved"


@pytest.mark.parametrize("target", ["aarch64", "armv7"])
@pytest.mark.parametrize("macro", ["__clang__", "__APPLE__"])
def test_a_slip_under_a_conditional_fails_on_arm(target, macro, tmp_path):
    write(
        tmp_path, target, modulus="2^128 - 159", layout={"limbs": 2 if target == "aarch64" else 4}
    )
    path = tmp_path / f"f_{target}.S"
    assert with_carry(path, f"#ifdef {macro}|BAD|#else|GOOD|#endif").status == "failed"


def test_each_way_to_sign_a_return_address_is_proved(tmp_path):
    write(tmp_path, "aarch64", bits=1536)
    path = tmp_path / "f_aarch64.S"
    verdict = verdict_on(path)
    signed = {"ELF", "Mach-O with __arm64e__", "COFF with __ARM_FEATURE_PAC_DEFAULT"}
    assert verdict.status == "proved" and signed < set(verdict.configurations)
    edit(path, r"#31 // autibsp", "#29")
    verdict = verdict_on(path)
    assert (verdict.status, verdict.configurations) == ("failed", ("Mach-O with __arm64e__",))


@pytest.mark.parametrize("syntax", [*BACKENDS, "nasm"])
def test_the_generator_s_probes_are_accepted_in_each_configuration_and_missed(syntax, tmp_path):
    def skipping():
        """The configurations in which some frame skips a page, and all of them."""
        every, found = builds(path, target, every_format=True), set()
        for build, symbol in itertools.product(every, symbols):
            is_win64 = (target, build.format) == ("x86_64", "COFF")
            processor = Win64 if is_win64 else PROCESSORS[target]
            entry = build.image.symbols[build.prefix + symbol]
            try:
                call(processor, Graph(), build.image, contract, entry, returns=False)
            except Fault as fault:
                assert "skips a page" in fault.cause, (symbol, build.name)
                found.add(build.name)
        return found, {build.name for build in every}

    target = syntax.replace("nasm", "x86_64")
    run(CROSS[target][0], "--version")
    row = handwritten.kernel("f", target, [], features=["asimd", "vfp"])
    handwritten.write(tmp_path, target, [(row, "")], stack_probes=True)
    (contract,) = read_manifest(tmp_path / "f.json").contracts
    path, symbols = write_frames(tmp_path, syntax, shapes(syntax))
    assert not skipping()[0]
    path.write_text(re.sub(PROBE + r"|^ +test .*", "", path.read_text(), flags=re.MULTILINE))
    found, every = skipping()
    assert found == every


def test_a_semicolon_starts_a_comment_on_apple_silicon(tmp_path):
    write(tmp_path, "aarch64")
    path = tmp_path / "f_aarch64.S"
    edit(path, r"^ +umulh ", "nop; umulh ")
    assert verdict_on(path).configurations == ("Mach-O",)


@pytest.mark.parametrize(
    ("file", "template", "cause"),
    [
        (GNU, '#include "other.h"|GOOD', "#include"),
        (GNU, '.include "other.s"|GOOD', ".include"),
        (GNU, ".ifdef A|BAD|.else|GOOD|.endif", ".ifdef"),
        (GNU, ".ifc __clang__, 1|BAD|.else|GOOD|.endif", ".ifc"),
        (GNU, ".if __clang__ == 1|BAD|.else|GOOD|.endif", "__clang__"),
        (GNU, "GOOD|lea __PIC__(%rax), %rax", "__PIC__"),
        (GNU, "#ifndef A|#define A 0|#endif|.if A|BAD|.else|GOOD|.endif", "failed"),
        (GNU, "#define F(x) x|#if F(A)|BAD|#else|GOOD|#endif", "`F`"),
        (GNU, "GOOD|#ifdef A|nonsense|#endif", "nonsense"),
        (GNU, "".join(f"#ifdef A{n}|nop|#endif|" for n in range(40)) + "GOOD", "configurations"),
        (GNU, "#if 1|GOOD", "pair up"),
        (NASM, '%include "other.inc"|GOOD', "%include"),
        (NASM, "%ifidn A, 1|BAD|%else|GOOD|%endif", "%ifidn"),
        (NASM, "%ifenv A|BAD|%else|GOOD|%endif", "%ifenv"),
        (NASM, "%if __NASM_MAJOR__ > 2|BAD|%else|GOOD|%endif", "__NASM_MAJOR__"),
        (NASM, "%ifndef A|%define A 0|%endif|%if A|BAD|%else|GOOD|%endif", "`A`"),
        (NASM, "%if A == 1|BAD|%else|GOOD|%endif", "nasm failed"),
    ],
    ids=lambda value: value[:24],
)
def test_what_cannot_be_followed_is_unproved(file, template, cause, tmp_path):
    write(tmp_path)
    for name in ("other.h", "other.inc"):
        (tmp_path / name).touch()
    verdict = with_carry(tmp_path / file, template)
    assert verdict.status == "unproved" and cause in verdict.cause


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (GNU, r"!defined\(__ILP32__\)", "(!defined(__ILP32__) || defined(A))"),
        (GNU, r"defined\(__x86_64__\)", "(defined(__x86_64__) || defined(__riscv))"),
        (NASM, r"^%elifidn .*macho64", "%else"),
    ],
)
def test_code_for_a_platform_that_is_not_modelled_is_unproved(file, old, new, tmp_path):
    write(tmp_path)
    edit(tmp_path / file, old, new)
    if file == GNU:
        with_carry(
            tmp_path / file, "#if defined(__ILP32__) OR !defined(__x86_64__)|nop|#endif|GOOD"
        )
    verdict = verdict_on(tmp_path / file)
    assert verdict.status == "unproved" and "not modelled" in verdict.cause


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        (GNU, r"mov +%r8, %rdx", "mov %r9, %rdx", "the caller's r9"),
        (NASM, r"mov +rdx, r8", "mov rdx, r9", "the caller's r9"),
        (GNU, r"mov +%rdx, %rsi", "mov %r8, %rsi", "result"),
        (GNU, r"mov +\d+\(%r[sb]p\), %rsi", "", "rsi is not preserved"),
        (NASM, r"mov +rdi, \[r[sb]p\+\d+\]", "", "rdi is not preserved"),
        (GNU, r"movaps +(\d*\(%r[sb]p\), %xmm6)", r"movq \1", "zmm6 is not preserved"),
        (GNU, r"endbr64", r"\g<0>; mov %rax, -8(%rsp)", "outside its frame"),
        (GNU, r"mov +%rdi, (\d+)\((%r[sb]p)\)", r"\g<0>; mov %rdi, \1+32(\2)", "outside its frame"),
    ],
)
def test_win64_has_its_own_convention(file, old, new, cause, tmp_path):
    write(tmp_path, backends="avx2,c32", modulus="2^255 - 19")
    edit(tmp_path / file, old, new)
    verdict = verdict_on(tmp_path / file)
    assert (verdict.status, verdict.configurations) == ("failed", ("COFF",))
    assert cause in verdict.text()


def test_arguments_on_the_stack_are_found_in_both_conventions(tmp_path):
    inputs = list("abcdefg")
    formula = {"inputs": inputs, "outputs": ["r"], "steps": "r = a * b + c * d + e * f - g"}
    write(tmp_path, ops="h", modulus="2^61 - 1", formulas={"h": formula})
    assert limbsmith.verify(tmp_path, jobs=1).ok
    edit(tmp_path / GNU, r"48\*LIMBSMITH_WIN64", "40*LIMBSMITH_WIN64")
    assert verdict_on(tmp_path / GNU).configurations == ("COFF",)


def unlinked(image):
    """A pattern for each instruction. An assembler may leave a call or a tail jump to the linker,
    and a jump may then be longer, at the cost of the padding after it."""
    (code,) = (each for each in image.sections if each.is_code)
    entries, has_jumped = {*image.symbols.values(), *image.labels.values()}, False
    assert len(code.data) > 100
    for address, each in sorted(image.instructions.items()):
        data = code.data[address - code.start : each.following - code.start]
        branch = re.match(r"(call|bl|jmp|b) +(\w+)", each.text)
        if branch and int(branch[2], 16) in entries:
            has_jumped = branch[1] in ("jmp", "b")
            yield b".{2,40}" if has_jumped else b".{%d}" % len(data)
        elif address in entries or not has_jumped:
            has_jumped = False
            yield re.escape(data)


@pytest.mark.needs("clang")
@pytest.mark.parametrize(
    ("file", "format", "option"),
    [
        (GNU, "COFF", "x86_64-w64-windows-gnu"),
        (GNU, "Mach-O", "x86_64-apple-macos"),
        (NASM, "COFF", "win64"),
        (NASM, "Mach-O", "macho64"),
        ("f_aarch64.S", "COFF", "aarch64-pc-windows-msvc"),
        ("f_aarch64.S", "Mach-O", "arm64-apple-macos"),
        ("f_armv7.S", "Mach-O", "armv7-apple-ios -mfpu=neon"),
    ],
)
def test_the_code_that_is_proved_is_that_of_a_real_object(file, format, option, tmp_path):
    target = file[2:].partition(".")[0]
    write(tmp_path, target)
    command = f"nasm -f {option}" if file == NASM else f"clang -c --target={option}"
    run(*command.split(), file, "-o", "real.o", cwd=tmp_path)
    (build,) = (x for x in builds(tmp_path / file, target, every_format=True) if x.name == format)
    assert re.search(b"".join(unlinked(build.image)), (tmp_path / "real.o").read_bytes(), re.DOTALL)


def random_condition(chance, depth=0):
    name = chance.choice("ABC")
    forms = [f"defined({name})", f"defined {name}", name, f"{name} > 1", f"{name} & 2", "0", "1"]
    forms += [f"!{name} == 1", f"{name} + B == 3"]
    if depth < 2 and chance.random() < 0.6:
        x, y, z = (random_condition(chance, depth + 1) for _ in range(3))
        forms = [f"{x} && {y}", f"{x} || {y}", f"!({x})", f"({x}) == ({y})", f"{x} ? {y} : {z}"]
    return chance.choice(forms)


def random_lines(chance, serial, depth=0):
    for _ in range(2):
        yield f"line{next(serial)}"
        name = chance.choice("AB")
        if chance.random() < 0.3:
            yield f"#undef {name}" + chance.choice(
                ["", f"\n#define {name} 2", f"\n#define {name} C"]
            )
        if depth < 2 and chance.random() < 0.6:
            for word in ("if", "elif")[: chance.randint(1, 2)]:
                yield f"#{word} {random_condition(chance)}"
                yield from random_lines(chance, serial, depth + 1 + (word == "elif"))
            yield "#endif"


def test_whatever_the_real_preprocessor_gives_is_among_the_configurations(monkeypatch, tmp_path):
    monkeypatch.setattr(gnu, "MOST_CONFIGURATIONS", 10**6)
    monkeypatch.setattr(conditions, "_MOST_WAYS", 10**6)
    chance = random.Random(0)
    settings = list(itertools.product([None, 0, 1, 2], repeat=3))
    for _ in range(300 if LONG else 30):
        text = "\n".join([*random_lines(chance, itertools.count()), ""])
        (tmp_path / "f.h").write_text(text)
        passes = [
            "".join(
                f"#undef {name}\n" + f"#define {name} {value}\n" * (value is not None)
                for name, value in zip("ABC", values, strict=True)
            )
            + '#include "f.h"\n'
            for values in settings
        ]
        (tmp_path / "f.S").write_text("NEXT\n".join(passes))
        real = run("cc", "-E", "-P", "f.S", cwd=tmp_path).split("NEXT")
        ours = [each.text for each in gnu.configurations(text, "x86_64", every_format=False)]
        lines = [{tuple(re.findall(r"line\d+", x)) for x in texts} for texts in (real, ours)]
        assert len(real) == len(settings) and lines[0] <= lines[1], text
