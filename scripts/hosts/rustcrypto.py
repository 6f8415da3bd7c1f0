"""RustCrypto's p384, whose scalar multiplication is in the crate primeorder. It gets our crate."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import peers
from ..common import HarnessError
from .host import Edit, Host, Run, Swap

_CURVE, _CRATE = "secp384r1", "limbsmith"
_TESTS = "p384", "affine", "projective"
_OPTIONS = "--release", "--features", "ecdh,test-vectors"
# Only the benchmarks need criterion, which takes minutes to build.
_UNUSED = r"(?ms)^\[(\[bench\]|[^\n]*criterion)\].*?\n\n"
# The neutral point has the coordinates 0 and 0, which ours refuses as it does that result.
_MULTIPLY = rf"""\1
        use elliptic_curve::PrimeField;
        let (given, mut point) = (self.to_affine(), [0; 96]);
        point[..48].copy_from_slice(given.x.to_repr().as_ref());
        point[48..].copy_from_slice(given.y.to_repr().as_ref());
        let scalar = k.to_repr()[..].try_into().unwrap();
        let read = |bytes: &[u8]| {{
            let mut repr = given.x.to_repr();
            AsMut::<[u8]>::as_mut(&mut repr).copy_from_slice(bytes);
            C::FieldElement::from_repr(repr).unwrap()
        }};
        match {_CURVE}::{_CURVE}::checked_scalarmult(&scalar, &point) {{
            Some(out) => Self {{ x: read(&out[..48]), y: read(&out[48..]), ..Self::GENERATOR }},
            None => Self::IDENTITY,
        }}
    }}"""


class RustCrypto(Host):
    name = "rustcrypto"
    needs = ("cargo",)
    pairs = 21
    unfit = "its tests are built only for the machine that builds them"

    def swaps(self) -> list[Swap]:
        dependency = f'[dependencies.{_CURVE}]\npath = "../{_CRATE}"\n\n\\g<0>'
        edits = [
            Edit("primeorder/Cargo.toml", r"^\[dependencies\.elliptic-curve\]", dependency),
            Edit("primeorder/src/projective.rs", r"(?s)(pub fn mul\(&self.*?\{).*?\}", _MULTIPLY),
        ]
        assembly = f"{_CRATE}/rust/{_CURVE}/{self.tools.arch}.s"
        tests, speed = [Run([f"out/{x}"]) for x in _TESTS], [Run(["out/speed"])]
        return (
            []
            if self.tools.triplet
            else [Swap(_CURVE, assembly, edits, tests, speed, crate=_CRATE)]
        )

    def fetch(self) -> None:
        folder = peers.FOLDER / "p384"
        if missing := peers.fetch("cargo", Path("bench/peers/p384/Cargo.toml"), folder, "p384"):
            raise HarnessError(f"p384 is missing: {missing}")
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(folder / "vendor/p384", self.root)
        shutil.copytree(folder / "vendor/primeorder", self.root / "primeorder")

    def configure(self) -> None:
        manifest = self.root / "Cargo.toml"
        text = re.sub(_UNUSED, "", manifest.read_text(encoding="utf-8"))
        text += '\n[[example]]\nname = "speed"\npath = "speed.rs"\n'
        text += '\n[patch.crates-io]\nprimeorder = { path = "primeorder" }\n\n[workspace]\n'
        manifest.write_text(text, encoding="utf-8")
        shutil.copy("tests/integration/p384_speed.rs", self.root / "speed.rs")
        (self.root / "out").mkdir()

    def build(self, *, for_speed: bool) -> None:
        wanted = "--examples" if for_speed else "--tests"
        self.call("cargo", "build", wanted, *_OPTIONS, f"--jobs={self.tools.jobs}")
        folder = self.root / "target/release" / ("examples" if for_speed else "deps")
        for name in ("speed",) if for_speed else _TESTS:
            built = (x for x in folder.glob(f"{name}-*") if not x.suffix)
            shutil.copy(max(built, key=lambda x: x.stat().st_mtime), self.root / "out" / name)

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield "ECDH P-384", float(output)
