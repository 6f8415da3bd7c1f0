"""What linkers and loaders ask of the assembly. Each check also rejects a file broken that way."""

import re

import pytest
from frames import Shape, write_frames
from portable import (
    GCC,
    assemble,
    assembly,
    functions,
    generated,
    needs_cross_tools,
    rejects,
    write,
)
from toolchain import run

from limbsmith.codegen.targets import BACKENDS

pytestmark = needs_cross_tools

TRIPLES = {
    "x86_64": ["x86_64-linux-android", "x86_64-apple-macos", "x86_64-windows-gnu"],
    "aarch64": ["aarch64-linux-android", "arm64-apple-macos", "aarch64-windows-msvc"],
    "armv7": ["armv7-linux-androideabi", "armv6-linux-gnueabihf", "armv7-apple-ios -mfpu=neon"],
}
PROTECTED = {"x86_64": "-z,cet-report=error", "aarch64": "-z,force-bti", "armv7": "-z,now"}
PROTECTING = {"x86_64": "-fcf-protection", "aarch64": "-mbranch-protection=bti", "armv7": ""}
SIGNING = {
    "hint #25": "paciasp",
    "hint #29": "autiasp",
    "hint #27": "pacibsp",
    "hint #31": "autibsp",
}
FIRST_KERNEL = r"^limbsmith_begin LIMBSMITH_SYMBOL.*\n"


def shared_library(target, *objects):
    path = objects[0].with_suffix(".so")
    options = f"-Wl,-z,text,{PROTECTED[target]},--fatal-warnings"
    run(GCC[target], "-shared", "-nostdlib", options, *objects, "-o", path)
    return path


def check_protections(target, source):
    compiler = "nasm -f elf64" if source.suffix == ".asm" else GCC[target]
    host = source.with_name("host.c")
    host.write_text("void host(void) {}")
    protected = assemble(f"{GCC[target]} {PROTECTING[target]}", host)
    ours = assemble(compiler, source)
    library = shared_library(target, protected, ours)
    # Linkers differ on what a missing note means.
    assert ".note.GNU-stack" in run("readelf", "-SW", ours), "executable stack"
    assert re.search(r"GNU_STACK.* RW ", run("readelf", "-lW", library)), "executable stack"


@pytest.mark.parametrize("target", GCC)
def test_every_file_keeps_the_programs_protections_even_if_it_is_empty(tmp_path, target):
    for source in [assembly(tmp_path, each) for each in (*GCC, *["nasm"] * (target == "x86_64"))]:
        check_protections(target, source)
    empty = assembly(tmp_path, "aarch64" if target == "x86_64" else "x86_64")
    with rejects(empty, r".*GNU-stack.*", "", reason="executable stack"):
        check_protections(target, empty)
    if target != "armv7":
        with rejects(empty, r"(0xc000000., 4), .", r"\1, 0", reason="IBT|BTI"):
            check_protections(target, empty)


@pytest.mark.parametrize(("target", "pad"), [("x86_64", "endbr64"), ("aarch64", "bti c|hint #34")])
def test_every_entry_is_a_landing_pad(tmp_path, target, pad):
    def check():
        path = assemble(GCC[target], source)
        bodies = functions(path)
        for symbol in re.findall(r" T (\w+)", run("llvm-nm", path)):
            assert re.fullmatch(pad, bodies[symbol][0]), "no landing pad"

    source = assembly(tmp_path, target)
    check()
    with rejects(source, r"^ +(endbr64|hint +#34).*\n", "", count=1, reason="no landing pad"):
        check()


def test_the_aarch64_note_keeps_all_that_the_compilers_own_objects_have(tmp_path):
    def marks(compiler, source):
        return re.findall(
            "aarch64 feature: (.*)", run("llvm-readelf-19", "-n", assemble(compiler, source))
        )

    def check():
        for each in (compiler, GCC["aarch64"]):
            assert marks(each, source) == marks(compiler, host) == ["BTI, PAC, GCS"], "other marks"

    compiler = "clang-19 --target=aarch64-linux-gnu -mbranch-protection=standard"
    host = tmp_path / "host.c"
    host.write_text("void host(void) {}")
    for name in ("n_x86_64.S", "n_aarch64.S"):
        source = write(tmp_path, "n") / name
        check()
    with rejects(source, "(0xc0000000, 4), 7", r"\1, 1", reason="other marks"):
        check()


@pytest.mark.parametrize(
    ("compiler", "key"),
    [
        (GCC["aarch64"], "a"),
        ("clang --target=aarch64-linux-android -mbranch-protection=pac-ret+b-key", "a"),
        ("clang --target=arm64-apple-macos -mbranch-protection=standard", "a"),
        ("clang --target=arm64e-apple-ios", "b"),
        ("clang --target=aarch64-windows-msvc -mbranch-protection=standard", "b"),
        ("clang-19 --target=aarch64-windows-gnu -mbranch-protection=standard", "b"),
    ],
)
def test_a_pushed_return_address_is_signed(tmp_path, compiler, key):
    def check():
        bodies = functions(assemble(compiler, source)).values()
        pushing = [body for body in bodies if "x30" in "".join(body)]
        assert pushing
        for body in pushing:
            body = [SIGNING.get(x, x) for x in body if x not in ("bti c", "hint #34")]
            assert body[:2] == [f"paci{key}sp", "str x30, [sp, #-16]!"], "unsigned"
            assert body[-3:] == ["ldr x30, [sp], #16", f"auti{key}sp", "ret"], "unsigned"

    source, _ = write_frames(tmp_path, "aarch64", [Shape((64, 0, 16), pushes=True)])
    check()
    with rejects(source, r"^ +limbsmith_authenticate\n", "", reason="unsigned"):
        check()


@pytest.mark.parametrize(
    ("target", "address"),
    [
        ("x86_64", "movabs $here, %rax"),
        ("aarch64", "ldr x0, =here"),
        ("armv7", "ldr r0, =here\n.ltorg"),
    ],
)
def test_code_is_position_independent_and_holds_no_constants(tmp_path, target, address):
    def check():
        path = assemble(GCC[target], source)
        shared_library(target, path)
        symbols = run("llvm-objdump", "--syms", path)
        assert not re.search(r"\.text\s+\w+ \$d", symbols), "data in .text"
        listing = run("llvm-objdump", "-dr", path)
        assert not re.search(r"\(%rip\).*\n(?!.*R_X86_64)", listing), "data in .text"

    source = assembly(tmp_path, target)
    check()
    absolute = rf"\g<0>here: {address}\n"
    with rejects(source, FIRST_KERNEL, absolute, count=1, reason="relocation"):
        check()
    pool = address.replace("here", "0x12345678")
    pool = "mov 1f(%rip), %rax\n1: .quad 0" if target == "x86_64" else pool
    with rejects(source, FIRST_KERNEL, rf"\g<0>{pool}\n", count=1, reason="data in .text"):
        check()


@pytest.mark.parametrize("target", GCC)
def test_symbols_are_hidden_and_two_prefixes_share_a_file(tmp_path, target):
    def check():
        library = shared_library(target, assemble(GCC[target], source))
        assert not re.findall(" T .*", run("llvm-nm", "-D", library)), "exported"

    source = tmp_path / "both.S"
    files = [generated("n", prefix).files[f"{prefix}n_{target}.S"] for prefix in ("", "my_")]
    source.write_text("".join(files))
    check()
    with rejects(source, r".*\.hidden.*", "", reason="exported"):
        check()
    with rejects(source, "my_n_", "n_", reason="already defined"):
        check()


@pytest.mark.parametrize("target", GCC)
def test_every_assembler_gives_the_same_instructions_with_no_march(tmp_path, target):
    def code(compiler):
        features = {
            "aarch64": ["--mattr=+aes"],
            "armv7": ["--triple=armv7-none-eabi", "--mattr=+neon"],
        }
        bodies = functions(assemble(compiler, source), *features.get(target, []))
        # Apple's listing moves a vector's arrangement to the mnemonic.
        bodies = [[re.sub(r"\.\d*[bhsdq]\b", "", x) for x in body] for body in bodies.values()]
        # Each system has its own way of signing, which another test checks.
        return [[x for x in body if SIGNING.get(x, x) not in SIGNING.values()] for body in bodies]

    def check():
        expected = code(GCC[target])
        for triple in TRIPLES[target]:
            found = code(f"clang --target={triple}")
            # test_portable_windows.py has what Win64 adds.
            assert found == expected or triple == "x86_64-windows-gnu", "other instructions"

    source = assembly(tmp_path, target)
    check()
    if target == "aarch64":
        # To Apple's assembler, what follows a semicolon is a comment.
        with rejects(source, r"^( +mul .*)\n( +\w+  )", r"\1;\2", reason="other instructions"):
            check()
    if target != "x86_64":
        with rejects(source, r".*\.(arch_extension|fpu).*", "", reason="does not support"):
            check()
    with rejects(source, "#ifdef __ELF__\n +.size", "#if 1\n.size", reason="unknown directive"):
        check()


def test_mach_o_symbols_have_an_underscore_and_stay_private(tmp_path):
    def check(compiler, source):
        listing = run("llvm-nm", "-m", assemble(compiler, source))
        symbols = re.findall(r" (private )?external (\w)", listing)
        assert set(symbols) == {("private ", "_")}, "wrong symbols"

    check("nasm -f macho64", assembly(tmp_path, "nasm"))
    for target in ("x86_64", "aarch64"):
        compiler, source = f"clang --target={TRIPLES[target][1]}", assembly(tmp_path, target)
        check(compiler, source)
        with rejects(source, "_##name", "name", reason="wrong symbols"):
            check(compiler, source)


def test_wide_vector_code_ends_with_vzeroupper(tmp_path):
    def check():
        bodies = functions(assemble("gcc", source)).values()
        wide = [body for body in bodies if re.search("%[yz]mm", "".join(body))]
        assert wide
        for body in wide:
            last = max(at for at, line in enumerate(body) if re.search("%[yz]mm", line))
            assert "vzeroupper" in body[last:], "dirty upper halves"

    source = assembly(tmp_path, "x86_64")
    check()
    with rejects(source, r".*vzeroupper\n", "", count=1, reason="dirty upper halves"):
        check()


@pytest.mark.parametrize(
    ("target", "vector"), [("x86_64", "pxor %xmm0, %xmm0"), ("aarch64", "fmov d0, x0")]
)
def test_scalar_back_ends_touch_no_vector_register(tmp_path, target, vector):
    def check():
        bodies = functions(assemble(GCC[target], source))
        code = [x for name, body in bodies.items() if re.search(scalar, name) for x in body]
        assert code
        assert not re.search(r"%[xyz]mm|\b[bhsdqv]\d+\b", "\n".join(code)), "a vector register"

    scalar = f"_({'|'.join(each.name for each in BACKENDS if each.is_scalar)})$"
    source = assembly(tmp_path, target)
    check()
    with rejects(source, FIRST_KERNEL, rf"\g<0>{vector}\n", reason="a vector register"):
        check()


def test_scalar_arm_code_is_held_to_armv6(tmp_path):
    source = assembly(tmp_path, "armv7")
    kernel = r"^limbsmith_begin LIMBSMITH_SYMBOL\(\w+_armv6\)\n"
    assemble(GCC["armv7"], source)
    with rejects(source, kernel, r"\g<0>movw r0, #1\n", reason="does not support"):
        assemble(GCC["armv7"], source)
