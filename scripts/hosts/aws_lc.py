"""AWS-LC, which keeps each of s2n-bignum's functions in a file of its own."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .. import peers
from ..common import HarnessError
from .host import Edit, Host, Run, Swap, Tools

_SOURCES = (
    *("fipsmodule/ec/ec_test.cc", "fipsmodule/ecdsa/ecdsa_test.cc", "ecdh_extra/ecdh_test.cc"),
    *("fipsmodule/curve25519/x25519_test.cc", "test/file_test.cc", "test/file_test_gtest.cc"),
    *("test/test_util.cc", "test/wycheproof_util.cc", "hrss/hrss_test.cc"),
)
_OF_ABI_TESTS = (
    "crypto/test/abi_test.cc",
    "generated-src/linux-x86_64/crypto/test/trampoline-x86_64.S",
)
# The crate leaves out the files of vectors, and the speed tool. These two stand in.
_OWN = Path("tests/integration").resolve()
_NEED_VECTORS = "*Vectors:*.Wycheproof*:ECDHTest.InvalidPubKeyLargeCoord"
_ON_P521 = ("ECDH", "EC key generation", "ECDSA signing", "ECDSA verifying")
_ON_X25519 = ("X25519", "X25519 key generation")

_CMAKE = ("BUILD_TESTING=OFF", "BUILD_TOOL=OFF", "BUILD_LIBSSL=OFF", "DISABLE_GO=ON")
_PROCESSORS = {"x86_64": "x86_64", "aarch64": "aarch64", "armv7": "armv7l"}

# AWS-LC calls the `_alt` functions on x86-64 without ADX, and on Arm cores that it knows by name.
_WITHOUT_ADX = {"OPENSSL_ia32cap": ":~0x80000"}
_AS_UNKNOWN_CORE = {"OPENSSL_armcap": "~0x47000"}
_NEOVERSE_V1 = "max,midr=0x411fd401"


def cmake_options(arch: str, *, is_cross: bool) -> list[str]:
    options = [*_CMAKE, "DISABLE_PERL=ON", "CMAKE_C_FLAGS=-O2", "CMAKE_BUILD_TYPE=None"]
    if is_cross:
        options += ["CMAKE_SYSTEM_NAME=Linux", f"CMAKE_SYSTEM_PROCESSOR={_PROCESSORS[arch]}"]
    return [f"-D{option}" for option in options]


class AwsLc(Host):
    name = "aws-lc"
    pairs = 201
    unfit = "it has s2n-bignum's functions only on x86-64 and AArch64"

    def __init__(self, tools: Tools) -> None:
        super().__init__(tools)
        self.needs = ("make", "cmake", "cargo", "gtest-source" if tools.triplet else "gtest")
        self.reaches_both_twins = tools.arch == "x86_64" or bool(tools.triplet)

    def swaps(self) -> list[Swap]:
        if self.tools.arch not in peers.S2N_FOLDERS:
            return []
        is_x86 = self.tools.arch == "x86_64"
        speed = _speed(_ON_P521, "")
        masked = [replace(x, environment=_WITHOUT_ADX, note=", without ADX") for x in speed]
        products = ["p521/bignum_mul_p521", "p521/bignum_sqr_p521"]
        x25519 = [f"curve25519/curve25519_x25519{x}{'_byte' * (not is_x86)}" for x in ("", "base")]
        # A whole operation asks the CPU itself, so with ADX masked its race would be unfair.
        whole_p521 = _speed(_ON_P521, ", with p521_jscalarmul")
        return [
            self._swap("aws-lc-p521", products, "*EC*", speed + masked * is_x86),
            self._swap("aws-lc-p521-scalarmul", ["p521/p521_jscalarmul"], "*EC*", whole_p521),
            *(self._in_montgomerys_form(bits) for bits in (384, 256)),
            self._swap("aws-lc-x25519", x25519, "X25519Test.*", _speed(_ON_X25519, "")),
            *[_hrss()] * is_x86,
        ]

    def _in_montgomerys_form(self, bits: int) -> Swap:
        """Keys and signatures take other paths, so only ECDH is timed."""
        stem, speed = f"p{bits}/p{bits}_montjscalarmul", _speed([f"P-{bits} ECDH"], "")
        return self._swap(f"aws-lc-p{bits}-scalarmul", [stem], "*EC*", speed)

    def _swap(self, profile: str, stems: Sequence[str], suites: str, speed: list[Run]) -> Swap:
        folder = peers.S2N.relative_to(peers.AWS_LC) / peers.S2N_FOLDERS[self.tools.arch]
        files = [f"{folder / stem}{twin}.S" for stem in stems for twin in ("", "_alt")]
        edits = [Edit(file, r"(?s)\A.*", "") for file in files]
        test = Run(["out/tests", "--gtest_fail_fast", f"--gtest_filter={suites}-{_NEED_VECTORS}"])
        return Swap(profile, files[0], edits, self._for_both_twins(test), speed, spare=files[1])

    def _for_both_twins(self, test: Run) -> list[Run]:
        if self.tools.arch == "x86_64":
            return [test, replace(test, environment=_WITHOUT_ADX)]
        if not self.tools.triplet:
            return [test, replace(test, environment=_AS_UNKNOWN_CORE)]
        cores = os.environ.get("QEMU_CPU") or "cortex-a72", _NEOVERSE_V1
        return [replace(test, emulated_core=core) for core in cores]

    def fetch(self) -> None:
        if reason := peers.fetch(os.environ.get("CARGO") or "cargo"):
            raise HarnessError(f"AWS-LC is missing: {reason}")
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(peers.AWS_LC, self.root)

    def configure(self) -> None:
        options = cmake_options(self.tools.arch, is_cross=bool(self.tools.triplet))
        # Gathering jitter would take most of each short run, and keep a pair's two sides apart.
        options.append("-DDISABLE_CPU_JITTER_ENTROPY=ON")
        self.call("cmake", "-S.", "-Bout", "-GUnix Makefiles", *options)

    def build(self, *, for_speed: bool) -> None:
        self.make("-C", "out", "crypto")
        sources, libraries = [_OWN / "aws_lc_speed.cc"], ["out/crypto/libcrypto.a", "-pthread"]
        if not for_speed:
            sources = [*(self.root / "crypto" / x for x in _SOURCES), _OWN / "aws_lc_data.cc"]
            sources += [self.root / x for x in _OF_ABI_TESTS if self.tools.arch == "x86_64"]
            if self.tools.triplet:
                sources += [_googletest() / "src" / x for x in ("gtest-all.cc", "gtest_main.cc")]
            else:
                libraries += ["-lgtest_main", "-lgtest"]
        libraries += ["-static"] * bool(self.tools.triplet)
        program = "out/speed" if for_speed else "out/tests"
        self._compile(*map(self._object, sources), *libraries, "-o", program)
        if not for_speed:
            self._compile(self._object(_OWN / "aws_lc_hrss.cc"), *libraries, "-o", "out/hrss")

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        yield run.command[1] + run.note, float(output)

    def _object(self, source: Path) -> str:
        path = self.root / "out" / f"{source.stem}.o"
        if not path.is_file() or path.stat().st_mtime < source.stat().st_mtime:
            self._compile("-c", str(source.resolve()), "-o", f"out/{path.name}")
        return f"out/{path.name}"

    def _compile(self, *arguments: str) -> None:
        includes = ["-Iinclude", "-Iout/symbol_prefix_include"]
        if self.tools.triplet:
            includes += [f"-I{_googletest()}", f"-I{_googletest()}/include"]
        compiler = shlex.split(os.environ.get("CXX") or "c++")
        self.call(*compiler, "-std=c++17", "-w", *includes, *arguments)


def _hrss() -> Swap:
    """Only on x86-64 does it call a function for its products."""
    file, tests = "crypto/hrss/asm/poly_rq_mul.S", Run(["out/tests", "--gtest_filter=HRSS.*"])
    speed = _speed([f"HRSS {x}" for x in ("key generation", "encapsulation", "decapsulation")], "")
    return Swap("aws-lc-hrss", file, [], [tests, Run(["out/hrss"], is_repeatable=True)], speed)


def _speed(operations: Sequence[str], note: str) -> list[Run]:
    return [Run(["out/speed", operation], note=note) for operation in operations]


def _googletest() -> Path:
    sources = os.environ.get("GOOGLETEST_SOURCE") or "/usr/src/googletest"
    return Path(sources, "googletest").resolve()
