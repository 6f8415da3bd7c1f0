"""The counts of whole operations, from QEMU's blocks and the manifest, against single steps."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from scripts import blocks, emulated
from scripts.common import read_manifest
from scripts.counted import compared
from scripts.multiplies import whole_multiplies
from scripts.steps import follower

import limbsmith

TOOLS = "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-objdump", "qemu-aarch64"
# Without a C library, whose listing would take most of the time.
CALLER = """
#include "edwards25519.h"
__attribute__((noipa)) void limbsmith_traced_call(void) {}
unsigned long getauxval(unsigned long type) { return 0; }
void _start(void) {
  static uint8_t point[64], scalar[32] = {0, 7};
  limbsmith_traced_call();
  edwards25519_scalarmult_base_a64(point, scalar);
  limbsmith_traced_call();
  limbsmith_traced_call();
  edwards25519_scalarmult_a64(point, scalar, point);
  limbsmith_traced_call();
  __asm__ volatile("mov x0, 0; mov x8, 93; svc 0");
}
"""


@pytest.mark.needs(*TOOLS)
def test_the_quick_counts_are_those_of_single_steps(tmp_path: Path) -> None:
    """Its subgroup's test follows an addition chain, which is data."""
    compiler, objdump, qemu = TOOLS
    limbsmith.generate("edwards25519", targets="aarch64", backends="a64").write(tmp_path)
    assembly, program = tmp_path / "edwards25519_aarch64.S", tmp_path / "program"
    command = [compiler, "-O1", "-static", "-nostdlib", f"-I{tmp_path}", assembly, "-xc", "-"]
    subprocess.run([*command, "-o", program], input=CALLER, text=True, check=True)
    code = blocks.Code(objdump, program)
    calls, _ = blocks.traced([qemu], [str(program)], code)
    manifest = read_manifest(tmp_path / "edwards25519.json")
    multiplies = whole_multiplies(manifest, assembly.read_text(), "aarch64")

    stepping = [qemu, "-d", "exec,nochain", program]
    settings = os.environ | emulated.SINGLE_STEP
    log = subprocess.run(stepping, env=settings, capture_output=True, check=True).stderr
    steps = [*emulated.split_at_mark(emulated.program_counters(log.splitlines()), code.mark)][::2]
    for op, call, counters in zip(("scalarmult_base", "scalarmult"), calls, steps, strict=True):
        assert call.instructions == len(counters)
        assert 0.5 < sum(len(x) * n for x, n in call.hottest) / call.instructions <= 1
        runs = Counter(counters).items()
        executed = sum(n for pc, n in runs if re.match("[us]mulh", code.texts((pc, pc))[0]))
        assert multiplies[f"edwards25519_{op}_a64"] == {"umulh": executed}


def test_a_qemu_with_no_disassembler_gives_the_same_blocks() -> None:
    run = b"Trace 0: 0x7f00 [0/1000/0/0]\n"
    listed = [b"IN: f\n", *(b"0x%x:  d503201f  nop\n" % pc for pc in range(0x1000, 0x1028, 4))]
    dumped = [b"IN: f\n", b"0x1000:  \n", *(b"OBJD-T: %s\n" % (b"1f2003d5" * n) for n in (8, 2))]
    for listing in (listed, dumped):
        lasts: dict[int, int] = {}
        assert [*blocks.starts([*listing, b"\n", run, run], lasts)] == [0x1000, 0x1000]
        assert 0x1024 <= lasts[0x1000] < 0x1028


def test_a_branch_on_an_operand_gives_no_count() -> None:
    def procedure(symbol: str, times: object) -> dict[str, object]:
        turn = [["call", "kernel", None], ["set", "left", ["-", "left", 1]]]
        loop = {"do": turn, "if": ["!=", "left", 0], "goto": 1}
        steps = [{"do": [["set", "left", times]]}, loop]
        return {"symbol": symbol, "target": "armv7", "parameters": [{"name": "k"}], "blocks": steps}

    procedures = [procedure("fixed", [">>", -1, 29]), procedure("not", ["load", ["at", "k", 0, 1]])]
    counts_of = follower({"procedures": procedures}, "", "armv7")
    assert (counts_of("fixed"), counts_of("not")) == ({"kernel": 7}, None)


def test_each_measure_takes_the_best_of_a_peers_variants() -> None:
    figures = {
        "ours": {"instructions": 10.0, "modelled_n1": 10.0},
        "plain": {"instructions": 30.0, "modelled_n1": 5.0},
        "alt": {"instructions": 20.0, "modelled_n1": 8.0},
    }
    lines = [["ours", "ours"], *(["rival", "ours", "s2n-bignum", x] for x in ("plain", "alt"))]
    ratios = {"instructions_vs_s2n_bignum": 2, "modelled_n1_vs_s2n_bignum": 0.5}
    assert compared(figures, lines) == {"ours": figures["ours"] | ratios}
