"""blst, whose products in Fp12 are static functions of one C file. Its tests are its crate's."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import peers
from ..common import HarnessError
from .host import Edit, Host, Run, Swap

_FUNCTIONS = "(?:mul|sqr|cyclotomic_sqr|mul_by_xy00z0)_fp12"
_OURS = "blst/build/limbsmith.S", "blst/build/limbsmith_spare.S"
_OPERATIONS = "pairing", "verification"
_SPEED = Path("tests/integration/blst_speed.c").resolve()
# Only the benchmarks need criterion, which takes minutes to build.
_UNUSED = r"(?ms)^\[(\[bench\]|[^\n]*criterion)\].*?\n\n"


class Blst(Host):
    name = "blst"
    needs = ("cargo",)
    pairs = 21
    unfit = "its tests are in Rust, and are built only for the machine that builds them"

    def swaps(self) -> list[Swap]:
        added = "".join(f'\n    file_vec.push(base_dir.join("{Path(x).name}"));' for x in _OURS)
        edits = [
            Edit("blst/src/fp12_tower.c", rf"(?s)^static void {_FUNCTIONS}\(.*?^}}", ""),
            Edit("blst/src/fields.h", rf"^static (?=void {_FUNCTIONS}\()", ""),
            Edit("build.rs", r'.*base_dir\.join\("assembly\.S"\)\);', rf"\g<0>{added}"),
        ]
        speed = [Run(["out/speed", operation]) for operation in _OPERATIONS]
        swap = Swap("blst-fp12", _OURS[0], edits, [Run(["out/tests"])], speed, _OURS[1])
        return [] if self.tools.triplet else [swap]

    def fetch(self) -> None:
        if missing := peers.blst(self.tools.arch, "cargo")[1]:
            raise HarnessError(f"blst is missing: {missing}")
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(peers.BLST, self.root)

    def configure(self) -> None:
        manifest = self.root / "Cargo.toml"
        text = re.sub(_UNUSED, "", manifest.read_text(encoding="utf-8"))
        manifest.write_text(f"{text}\n[workspace]\n", encoding="utf-8")
        shutil.rmtree(self.root / "benches")
        (self.root / "out").mkdir()

    def build(self, *, for_speed: bool) -> None:
        self.call("cargo", "test", "--release", "--lib", "--no-run", f"--jobs={self.tools.jobs}")
        built = self.root / "target/release"
        tests = (x for x in built.glob("deps/blst-*") if not x.suffix)
        shutil.copy(max(tests, key=lambda x: x.stat().st_mtime), self.root / "out/tests")
        if for_speed:
            library = max(built.glob("build/*/out/libblst.a"), key=lambda x: x.stat().st_mtime)
            sources = str(_SPEED), str(library.resolve())
            self.call(
                *self.tools.compiler.split(), "-O2", "-Iblst/bindings", *sources, "-o", "out/speed"
            )

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield run.command[1], float(output)
