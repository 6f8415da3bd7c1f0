import subprocess
from pathlib import Path

import pytest
from scripts.same_instructions import differences

from .checkout import ON_X86_64

pytestmark = pytest.mark.skipif(not ON_X86_64, reason="needs an x86-64 assembler")

GNU = """
.globl f, g
f: add %rsi, %rdi
1: mov 8(%rdi), %rax
   jnz 1b
   call g
   ret
.p2align 5
g: ret
"""
NASM = """
global f, g
f: add rdi, rsi
.again: mov rax, [rdi + 8]
   jnz .again
   call g
   ret
align 16
g: ret
"""


def compare(folder: Path, nasm: str) -> list[str]:
    (folder / "gnu.S").write_text(GNU)
    (folder / "nasm.asm").write_text(nasm)
    subprocess.run(["cc", "-c", "gnu.S"], cwd=folder, check=True)
    subprocess.run(["nasm", "-f", "elf64", "nasm.asm"], cwd=folder, check=True)
    return list(differences("objdump", ["f", "g"], folder / "gnu.o", folder / "nasm.o"))


def test_labels_and_padding_may_differ(tmp_path: Path) -> None:
    assert compare(tmp_path, NASM) == []


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("rdi, rsi", "rsi, rdi", "f, instruction 0"),
        ("+ 8", "+ 16", "f, instruction 1"),
        ("jnz .again", "jnz f", "f, instruction 2"),
        ("call g", "call f", "f, instruction 3"),
        ("g: ret", "g: ret\nret", "g, instruction 1"),
        ("g: ret", "g:", "g is missing"),
    ],
)
def test_any_other_difference_is_reported(tmp_path: Path, old: str, new: str, report: str) -> None:
    *others, difference = compare(tmp_path, NASM.replace(old, new))
    assert difference.startswith(report)
    assert len(others) == ("missing" in report), "only a missing function troubles its caller"
