"""OpenSSL, whose kernels are perlasm on some targets and static C on the others."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .host import Edit, Host, Run, Swap, fetch_package

_PLATFORMS = {"x86_64": "linux-x86_64", "aarch64": "linux-aarch64", "armv7": "linux-armv4"}
_LEFT_OUT = (
    *("shared", "module", "legacy", "engine", "async", "makedepend", "comp", "cms", "cmp", "ct"),
    *("ts", "ocsp", "srp", "srtp", "psk", "dtls", "dsa", "aria", "bf", "blake2", "camellia"),
    *("cast", "idea", "md4", "mdc2", "rc2", "rc4", "rmd160", "seed", "sm2", "sm3", "sm4"),
    *("siphash", "siv", "scrypt", "ocb", "whirlpool"),
)
_VECTORS = "test/recipes/30-test_evp_data"
# With BMI2 and ADX, OpenSSL takes another path and never calls the fe51 functions.
_WITHOUT_ADX = {"OPENSSL_ia32cap": ":~0x80000"}
_SPEED = ("apps/openssl", "speed", "-mr", "-seconds", "1")
X25519_SCRIPT = "crypto/ec/asm/x25519-x86_64.pl"
GF2M_SCRIPTS = {"x86_64": "crypto/bn/asm/x86_64-gf2m.pl", "armv7": "crypto/bn/asm/armv4-gf2m.pl"}


class OpenSsl(Host):
    name = "openssl"
    needs = ("make", "perl")
    assembly = "crypto/limbsmith.S"
    c_source = "crypto/limbsmith_dispatch.c"

    def swaps(self) -> list[Swap]:
        return [self._gf2m()] if self.tools.arch == "armv7" else [self._x25519(), self._gf2m()]

    def _x25519(self) -> Swap:
        edit = Edit("crypto/ec/curve25519.c", r"\A", "#define X25519_ASM\n")
        if self.tools.arch == "x86_64":
            edit = Edit(X25519_SCRIPT, "x25519_fe51_", "unused_fe51_")
        test = Run(["test/evp_test", f"{_VECTORS}/evppkey_ecx.txt"], environment=_WITHOUT_ADX)
        speed = Run([*_SPEED, "ecdhx25519"], environment=_WITHOUT_ADX)
        return Swap("openssl-x25519", self.assembly, [edit], [test], [speed])

    def _gf2m(self) -> Swap:
        edit = Edit("crypto/bn/bn_gf2m.c", r"\A", "#define OPENSSL_BN_ASM_GF2m\n")
        if script := GF2M_SCRIPTS.get(self.tools.arch):
            edit = Edit(script, "bn_GF2m_mul_2x2", "unused_mul_2x2")
        tests = [Run(["test/evp_test", f"{_VECTORS}/evppkey_ecdh.txt"]), Run(["test/ectest"])]
        speed = [Run([*_SPEED, f"ecdhb{degree}"]) for degree in (233, 409)]
        word = 32 if self.tools.arch == "armv7" else 64
        return Swap(f"openssl-gf2m-{word}", self.assembly, [edit], tests, speed)

    def fetch(self) -> None:
        fetch_package("openssl", self.root)

    def configure(self) -> None:
        sources = "\nSOURCE[../libcrypto]=limbsmith.S limbsmith_dispatch.c\n"
        self.put("crypto/build.info", self.original("crypto/build.info") + sources)
        self.put(self.assembly, "")
        self.put(self.c_source, "")
        options = [f"no-{feature}" for feature in _LEFT_OUT]
        static = ["-static"] if self.tools.triplet else []
        self.call("perl", "Configure", _PLATFORMS[self.tools.arch], *options, *static)
        self.make("build_generated")

    def build(self, *, for_speed: bool) -> None:
        self.make(*(["apps/openssl"] if for_speed else ["test/evp_test", "test/ectest"]))

    def rates(self, run: Run, output: str) -> Iterator[tuple[str, float]]:
        for rate in re.findall(r"^\+F5:\d+:\d+:([\d.]+):", output, flags=re.M):
            yield f"speed {run.command[-1]}", float(rate)
