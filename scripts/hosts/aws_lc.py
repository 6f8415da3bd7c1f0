"""AWS-LC, which keeps each of s2n-bignum's functions in a file of its own."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from .. import peers
from ..common import HarnessError
from .host import Edit, Host, Run, Swap, Tools

_SOURCES = (
    *("fipsmodule/ec/ec_test.cc", "fipsmodule/ecdsa/ecdsa_test.cc"),
    *("test/file_test.cc", "test/file_test_gtest.cc", "test/test_util.cc"),
)
# The crate leaves out the files of vectors, and the speed tool. These two stand in.
_OWN = Path("tests/integration").resolve()
_TESTS = ("tests", "--gtest_filter=ECCurveTest*:*/ECCurveTest.*:ECDSATest.BuiltinCurves")
_CMAKE = ("BUILD_TESTING=OFF", "BUILD_TOOL=OFF", "BUILD_LIBSSL=OFF", "DISABLE_GO=ON")
CMAKE_OPTIONS = tuple(
    f"-D{x}" for x in (*_CMAKE, "DISABLE_PERL=ON", "CMAKE_C_FLAGS=-O2", "CMAKE_BUILD_TYPE=None")
)
_WITHOUT_ADX = {"OPENSSL_ia32cap": ":~0x80000"}


class AwsLc(Host):
    name = "aws-lc"
    needs = ("make", "cmake", "cargo", "gtest")

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        folder = peers.S2N_FOLDERS.get(tools.arch, "")
        self._kernels = peers.S2N.relative_to(peers.AWS_LC) / folder / "p521"
        self.assembly = str(self._kernels / "bignum_mul_p521.S")

    def swaps(self) -> list[Swap]:
        if self.tools.triplet or self.tools.arch not in peers.S2N_FOLDERS:
            return []
        others = ("mul_p521_alt", "sqr_p521", "sqr_p521_alt")
        edits = [Edit(str(self._kernels / f"bignum_{x}.S"), r"(?s)\A.*", "") for x in others]
        settings = [{}, _WITHOUT_ADX] if self.tools.arch == "x86_64" else [{}]
        tests = [Run(["out/" + _TESTS[0], *_TESTS[1:]], environment=each) for each in settings]
        speed = [Run(["out/speed"], environment=each) for each in settings]
        return [Swap("aws-lc-p521", edits, tests, speed)]

    def fetch(self) -> None:
        if reason := peers.fetch(os.environ.get("CARGO") or "cargo"):
            raise HarnessError(f"AWS-LC is missing: {reason}")
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(peers.AWS_LC, self.root)

    def configure(self) -> None:
        self.call("cmake", "-S.", "-Bout", "-GUnix Makefiles", *CMAKE_OPTIONS)
        sources = [*(f"crypto/{name}" for name in _SOURCES), str(_OWN / "aws_lc_data.cc")]
        for source in sources:
            self._compile("-c", source, "-o", f"out/{Path(source).stem}.o")

    def build(self, *, for_speed: bool) -> None:
        self.make("-C", "out", "crypto")
        library = ("out/crypto/libcrypto.a", "-pthread")
        if for_speed:
            self._compile(str(_OWN / "aws_lc_speed.cc"), *library, "-o", "out/speed")
        else:
            objects = sorted(f"out/{path.name}" for path in (self.root / "out").glob("*.o"))
            self._compile(*objects, *library, "-lgtest_main", "-lgtest", "-o", "out/tests")

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        for line in output.splitlines():
            label, rate = line.rsplit(maxsplit=1)
            yield label + ", without ADX" * bool(run.environment), float(rate)

    def _compile(self, *arguments: str) -> None:
        includes = ("-Iinclude", "-Iout/symbol_prefix_include")
        self.call(os.environ.get("CXX") or "c++", "-std=c++17", "-w", *includes, *arguments)
