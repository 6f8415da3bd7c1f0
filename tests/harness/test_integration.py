"""`make integration`: how it breaks our assembly, and that it notices tests that miss it."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest
from scripts.catalogue import Field
from scripts.common import HarnessError
from scripts.hosts import damage
from scripts.hosts.host import Edit, Host, Run, Swap, Tools
from scripts.integration import Trial, chosen_swaps

from .checkout import ON_X86_64

# Two entries that share a dispatcher, its data, and a global kernel.
ASSEMBLY = """
.macro begin name
    .globl \\name
    .hidden \\name
\\name:
.endm
    .text
begin kernel
    mov %rdi, %rax
    imul %rax, %rax
    ret
dispatch:
    cmpq $0, chosen(%rip)
    jne 1f
    lea kernel(%rip), %rax
    mov %rax, chosen(%rip)
1:  jmp *chosen(%rip)
begin square
    jmp dispatch
begin square_alt
    jmp dispatch
    .bss
    .globl chosen
    .hidden chosen
chosen:
    .quad 0
    .section .note.GNU-stack, "", @progbits
"""
ENTRIES = ["square", "square_alt"]
DECLARATIONS = "#include <stdio.h>\nlong square(long), square_alt(long);\n"

on_x86_64 = pytest.mark.skipif(not ON_X86_64, reason="runs x86-64 assembly")


class Squarer(Host):
    """A host whose one test checks a condition in C, and whose speed is a line in its source."""

    name = "squarer"
    pairs = 3

    def __init__(self, root: Path, condition: str) -> None:
        super().__init__(Tools("x86_64", "cc", "", 1))
        self.root, self._condition = root, condition

    def swaps(self) -> list[Swap]:
        edit = Edit("own.c", r"(?s)\A.*", "int rate = 150;\n")
        speed = [Run(["program"])]
        return [Swap("profile", "ours.S", [edit], [Run(["program"])], speed, spare="spare.S")]

    def fetch(self) -> None:
        functions = "".join(f"long {name}(long x) {{ return x * x; }}\n" for name in ENTRIES)
        (self.root / "own.c").write_text(f"int rate = 100;\n{functions}")

    def configure(self) -> None:
        body = f'extern int rate; printf("%d", rate); return !({self._condition});'
        (self.root / "main.c").write_text(f"{DECLARATIONS}int main(void) {{ {body} }}\n")

    def build(self, *, for_speed: bool) -> None:
        self.call("cc", "main.c", "own.c", "ours.S", "spare.S", "-o", "program")

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield "squaring", float(output)


def trial(folder: Path, condition: str, assembly: str = ASSEMBLY) -> Trial:
    host = Squarer(folder, condition)
    host.fetch()
    host.configure()
    (folder / "f_x86_64.S").write_text(assembly)
    manifest = {"name": "f", "kind": "prime", "kernels": []}
    manifest["host"] = [{"symbol": name} for name in ENTRIES]
    return Trial(host, host.swaps()[0], Field(manifest, folder))


@on_x86_64
@pytest.mark.parametrize(("entry", "printed"), [("square", "7 49"), ("square_alt", "49 7")])
def test_only_the_chosen_entry_is_broken(tmp_path: Path, entry: str, printed: str) -> None:
    sound, broken = damage.with_broken_entry(ASSEMBLY, entry, ENTRIES)
    main = DECLARATIONS + 'int main(void) { printf("%ld %ld", square(7), square_alt(7)); }'
    files = {"sound.S": sound, "broken.S": broken, "main.c": main}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["cc", *files, "-o", "program"], cwd=tmp_path, check=True)
    assert subprocess.check_output([tmp_path / "program"], text=True) == printed


def test_a_loop_is_broken_though_its_function_multiplies_after_it() -> None:
    text = "f:\n.Lloop:\n    mul x0, x0, x1\n    b.ne .Lloop\n.Ldone:\n    umulh x2, x0, x0\n"
    sound, broken = damage.with_broken_entry(text, "f", ["f"])
    assert sound == text
    assert broken == "f:\n.Lloop:\n    b.ne .Lloop\n.Ldone:\n.globl f\n"


def test_a_file_that_cannot_be_broken_is_an_error() -> None:
    with pytest.raises(HarnessError, match="no multiplication"):
        damage.with_broken_entry("f:\n    call mul\n    ret\n", "f", ["f"])


@on_x86_64
def test_a_host_that_tests_both_entries_passes_and_is_timed(tmp_path: Path) -> None:
    sound = trial(tmp_path, "square(7) == 49 && square_alt(7) == 49")
    sound.run(timed=True)
    counters = {"seconds": 1 / 150, "seconds_vs_shipped": 1.5}
    assert sound.figures == {"squarer/squaring/api": counters}


@on_x86_64
def test_an_entry_that_the_tests_never_reach_is_an_error(tmp_path: Path) -> None:
    with pytest.raises(HarnessError, match="passes its tests with a broken square_alt"):
        trial(tmp_path, "square(7) == 49").run(timed=False)


@on_x86_64
def test_wrong_assembly_is_an_error(tmp_path: Path) -> None:
    wrong = trial(tmp_path, "square(7) == 49", ASSEMBLY.replace("imul", "add"))
    with pytest.raises(HarnessError, match="with profile, fails"):
        wrong.run(timed=False)


def test_hosts_and_profiles_are_picked_by_name(capsys: pytest.CaptureFixture[str]) -> None:
    def profiles(arch: str, *names: str) -> list[str]:
        return [swap.profile for _, swap in chosen_swaps(names, Tools(arch, "cc", "cross", 1))]

    assert profiles("aarch64", "aws-lc-x25519", "libsodium") == ["libsodium-64", "aws-lc-x25519"]
    assert "aws-lc-p521-scalarmul" in profiles("aarch64", "aws-lc")
    assert {"aws-lc-p256-scalarmul", "aws-lc-p384-scalarmul"} < {*profiles("aarch64", "aws-lc")}
    assert not profiles("armv7", "aws-lc")
    assert "aws-lc: skipped, since it has s2n-bignum" in capsys.readouterr().out
    with pytest.raises(HarnessError, match="no host or profile for armv7"):
        profiles("armv7", "aws-lc-x25519")
