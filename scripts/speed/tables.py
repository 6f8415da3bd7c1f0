"""The tables of docs/speed.md: their lines, and the make target that measures each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import limbsmith

from ..crossovers import RULE_FIELDS, SIZES
from ..curves import COUNTED
from ..runs import Row

_SCALAR = ("x64", "adx", "a64", "armv6")
_ARMV7 = ("armv6", "neon", "neonx2")
_PRODUCTS = ("mul", "sqr")
_RIVALS = {
    "s2n_bignum": "s2n-bignum",
    "fiat_crypto": "fiat-crypto",
    "gmp": "GMP",
    "aws_lc": "AWS-LC",
    "openssl": "OpenSSL",
    "libsodium": "libsodium",
    "libsecp256k1": "libsecp256k1",
    "pqclean": "PQClean as shipped",
    "pqclean_avx2": "PQClean's AVX2",
    "bike_avx2": "BIKE's AVX2",
    "bike_avx512": "BIKE's AVX-512",
    "blst": "blst",
    "rustcrypto": "RustCrypto",
    "go_std": "Go's `crypto/ecdh`",
    "apart": "separate calls",
    "scalar": "own scalar",
}


@dataclass(frozen=True)
class Probe:
    """Picks one figure out of a run."""

    field: str
    op: str  # empty for a host's function, whose name is part of `backend`
    backend: str  # `scalar` stands for the fastest in general registers
    rival: str = ""  # a team that it was raced against
    other_field: str = ""  # or else a field, whose cycles on the same back end are the rival's

    @property
    def key(self) -> str:
        name = "/".join(filter(None, (self.field, self.op, self.backend)))
        return " vs ".join(filter(None, (name, self.rival or self.other_field)))

    def pick(self, rows: Iterable[Row]) -> Row | None:
        """By its latency, if it has one."""
        backend = re.escape(self.backend).replace("scalar", f"({'|'.join(_SCALAR)})")
        found = [x for x in rows if x.field == self.field and self.op in ("", x.op)]
        found = [x for x in found if re.fullmatch(backend, x.backend) and not x.build]
        return min(found, key=lambda x: (x.mode == "throughput", x.cost), default=None)


@dataclass(frozen=True)
class Line:
    labels: Sequence[str]
    probes: Sequence[Probe]  # a cell has all their figures, between slashes


@dataclass(frozen=True)
class Table:
    name: str
    headings: Sequence[str]
    lines: Sequence[Line]
    target: str = "bench"  # empty for the tools, which `make timings` runs itself
    settings: Mapping[str, str] = field(default_factory=dict)
    shows: Sequence[str] = ("cost", "ratio")  # and perhaps "limit"
    # Other settings under QEMU. With them, it shows the instructions even beside models.
    counted: Mapping[str, str] = field(default_factory=dict)

    @property
    def probes(self) -> list[Probe]:
        return [probe for line in self.lines for probe in line.probes]


def _line(title: str, probe: Probe) -> Line:
    backend = probe.backend if probe.backend == "scalar" else f"`{probe.backend}`"
    rival = [_RIVALS[probe.rival]] if probe.rival else []
    return Line([title, f"`{probe.op}`", backend, *rival], [probe])


def _bench(fields: Iterable[str], ops: Iterable[str] = _PRODUCTS) -> dict[str, str]:
    return {"DESC": " ".join(fields), "FILTER": f"/({'|'.join(ops)})/"}


def _primes() -> Table:
    fields = {"p521": "P-521", "p25519": "2^255 \u2212 19"}
    backends = ("adx", "avx2", "ifma", "avx2x4", "ifmax8", "a64", "a64_neon", *_ARMV7)
    lines = [
        _line(fields[name], Probe(name, op, x, "fiat_crypto" if x in _ARMV7 else "s2n_bignum"))
        for name, op, x in product(fields, _PRODUCTS, backends)
    ]
    headings = ("Field", "Op", "Back end", "Rival")
    return Table("primes", headings, lines, settings=_bench(fields), shows=_WITH_LIMIT)


def _own_c() -> Table:
    fields = ("p1305", "p221", "p25519", "p266", "p336", "p452", "p521", "p545", "p550", "p607")
    lines = [
        Line([f"`{name}`"], [Probe(name, "mul", x, "own_c") for x in ("scalar", "ifma")])
        for name in fields
    ]
    return Table("own-c", ["Field"], lines, settings=_bench(fields, ["mul"]), shows=["ratio"])


def _montgomery() -> Table:
    fields = {"p256": "P-256", "p384": "P-384"}
    lines = [
        _line(fields[name], Probe(name, op, backend, "s2n_bignum"))
        for name, op, backend in product(fields, _PRODUCTS, ("adx", "a64"))
    ]
    return Table("montgomery", ("Field", "Op", "Back end", "Rival"), lines, settings=_bench(fields))


def _polynomial_form() -> Table:
    plain = "lwpfi2048_plain"
    fields = {
        "lwpfi2048_barrett": "Coefficients, by Barrett's method",
        "lwpfi2048_montgomery": "Coefficients, by Montgomery's method",
        plain: "Plain Montgomery",
    }
    lines = [
        _line(fields[name], Probe(name, op, backend, other_field=plain * (name != plain)))
        for name, op, backend in product(fields, _PRODUCTS, ("adx", "ifma512", "a64", "armv6"))
    ]
    headings = ("Reduction", "Op", "Back end")
    return Table("polynomial-form", headings, lines, settings=_bench(fields), shows=_WITH_LIMIT)


def _integers() -> Table:
    sizes, backends = (1024, 1536, 2048, 3072, 4096, 8192), ("adx", "ifma512", "a64", "armv6")
    lines = [
        _line(str(bits), Probe(f"int{bits}", op, backend, rival))
        for bits, op, backend, rival in product(sizes, _PRODUCTS, backends, ("gmp", "s2n_bignum"))
    ]
    settings = _bench(f"int{bits}" for bits in sizes) | {"ASSEMBLY_ONLY": "1"}
    headings = ("Bits", "Op", "Back end", "Rival")
    return Table("integers", headings, lines, settings=settings, shows=_WITH_LIMIT)


def _crossovers() -> Table:
    lines = [
        Line(
            [f"`{op}`", str(bits), f"`{backend}`"],
            [Probe(f"int{bits}_{rule}", op, backend) for rule in RULE_FIELDS],
        )
        for op, bits, backend in product(_PRODUCTS, SIZES, ("adx", "a64", "armv6"))
    ]
    return Table("crossovers", ("Op", "Bits", "Back end"), lines, "crossovers", shows=["cost"])


def _binary() -> Table:
    fields, ops = {f"gf2_{m}": f"GF(2^{m})" for m in (233, 409, 571)}, (*_PRODUCTS, "inv", "muladd")
    lines = [
        _line(fields[name], Probe(name, op, backend, "apart" if op == "muladd" else "openssl"))
        for name, op, backend in product(fields, ops, _CARRYLESS)
    ]
    headings = ("Field", "Op", "Back end", "Rival")
    return Table("binary", headings, lines, settings=_bench(fields, ops), shows=_WITH_LIMIT)


def _fused() -> Table:
    rivals = {"mul": "own_c", "mul2": "apart", "muladd": "apart"}
    methods = {"Comb": ["sse2"], "KaratComb": ["sse2"], "KaratRec": _CARRYLESS}
    lines = [
        Line(
            [f"GF(2^{m})", method, f"`{backend}`"],
            [Probe(f"gf2_{m}_{method.lower()}", op, backend, x) for op, x in rivals.items()],
        )
        for m, method in product((233, 409), methods)
        for backend in methods[method]
    ]
    settings = _bench(dict.fromkeys(line.probes[0].field for line in lines), rivals)
    return Table("fused", ("Field", "Method", "Back end"), lines, settings=settings)


def _curves() -> Table:
    """A line shows only if a run has it, so this lists every back end and every possible rival."""
    nist = ("aws_lc", "s2n_bignum", "openssl")
    curves = {
        "secp521r1": ("P-521", nist),
        "e521": ("E-521", ["aws_lc"]),
        "secp384r1": ("P-384", nist),
        "secp256r1": ("P-256", nist),
        "x25519": ("X25519", (*nist, "libsodium")),
        "edwards25519": ("edwards25519", ("s2n_bignum", "libsodium", "scalar")),
        "secp256k1_curve": ("secp256k1", ["libsecp256k1"]),
        **{f"brainpoolP{x}r1": (f"brainpoolP{x}r1", ["scalar"]) for x in (256, 384, 512)},
        "x448": ("X448", ["openssl"]),
        "b233": ("B-233", ["openssl"]),
        "b409": ("B-409", ["openssl"]),
    }
    backends = [x for x in limbsmith.catalogue().backends if x.target != "c"]
    backends.sort(key=lambda x: (0, "") if x.lanes > 1 else (1, x.name))
    lines = [
        Line(
            [title, f"`{backend.name}`", _RIVALS[rival]],
            [Probe(name, op, backend.name, rival) for op in ("scalarmult", "scalarmult_base")],
        )
        for name, (title, rivals) in curves.items()
        for rival, backend in product(rivals, backends)
    ]
    headings = ("Curve", "Back end", "Rival")
    settings = {"DESC": " ".join(curves), "ASSEMBLY_ONLY": "1"}
    counted = {"DESC": " ".join(COUNTED), "NO_MODELS": ""}
    return Table("curves", headings, lines, "bench-curves", settings, _WITH_LIMIT, counted)


def _signatures() -> Table:
    schemes = {"secp384r1": "ECDSA, P-384", "secp256r1": "ECDSA, P-256", "edwards25519": "Ed25519"}
    backends = [x for x in limbsmith.catalogue().backends if x.target != "c"]
    backends.sort(key=lambda x: (0, "") if x.lanes > 1 else (1, x.name))
    lines = [
        Line([title, f"`{backend.name}`"], [Probe(name, "verify", backend.name, "aws_lc")])
        for (name, title), backend in product(schemes.items(), backends)
    ]
    settings = {"DESC": " ".join(schemes), "ASSEMBLY_ONLY": "1", "FILTER": "/verify/"}
    return Table("signatures", ("Scheme", "Back end"), lines, "bench-curves", settings)


def _rings() -> Table:
    wide = ("vpclmul512", "vpclmul", "pclmul_avx")
    races: dict[str, Mapping[str, Sequence[str]]] = {
        "hqc1": {
            "pqclean_avx2": wide,
            "pqclean": (*wide, "c64", "pmull", "pmull8", "vmull", "c32"),
        },
        **{name: {"pqclean_avx2": wide} for name in ("hqc3", "hqc5")},
        **{name: {"bike_avx512": wide[:1], "bike_avx2": wide[1:]} for name in ("bike1", "bike3")},
        "hrss701": {"aws_lc": ("avx512", "avx2")},
    }
    lines = [
        Line([f"`{name}`", f"`{backend}`", _RIVALS[rival]], [Probe(name, "mul", backend, rival)])
        for name, rivals in races.items()
        for rival, backends in rivals.items()
        for backend in backends
    ]
    settings, headings = {"DESC": " ".join(races)}, ("Ring", "Back end", "Rival")
    return Table("rings", headings, lines, "bench-rings", settings, counted={"DESC": "hqc1"})


def _towers() -> Table:
    in_blst = ("fp12_mul", "fp12_sqr", "cyclotomic_sqr", "mul_by_line")
    layouts = {
        "blst_fp12": ("blst's", in_blst),
        "bls12_381_tower": ("its own", ("fp2_mul", "fp12_mul", "fp12_sqr", "fp12_inv")),
    }
    backends = "ifmax8", "avx2x4", "adx", "a64", "a64_neonx2", "armv6", "neonx2"
    lines = [
        Line([f"`{op}`", layout, f"`{backend}`"], [Probe(name, op, backend, "blst")])
        for name, (layout, ops) in layouts.items()
        for op, backend in product(ops, backends)
    ]
    settings = {"DESC": "blst-fp12 bls12_381_tower", "NO_RULES": "1"}
    counted = {"DESC": "blst-fp12", "NO_MODELS": ""}
    return Table(
        "towers", ("Op", "Layout", "Back end"), lines, "bench-towers", settings, counted=counted
    )


def _languages() -> Table:
    lines = []
    for prefix, code in (("", "assembly"), ("plain_", "fallback")):
        for (name, title), op in product(_IN_LANGUAGES.items(), ("scalarmult", "mul")):
            probes = [Probe(prefix + name, op, language, "c") for language in ("rust", "go")]
            lines.append(Line([title, f"`{op}`", code, "C"], probes))
    for language, peer in (("rust", "rustcrypto"), ("go", "go_std")):
        labels = "P-384", "`scalarmult`", "assembly", _RIVALS[peer]
        lines.append(Line(labels, [Probe("secp384r1", "scalarmult", language, peer)]))
    return Table("languages", ("Curve", "Op", "Code", "Rival"), lines, "bench-languages")


def _hosts() -> Table:
    fiat = ("carry_mul", "carry_mul_adx", "carry_square", "carry_square_adx")
    s2n = ("mul_p521", "sqr_p521", "mul_p521_alt", "sqr_p521_alt")
    profiles = {
        "openssl-x25519": ("openssl", [f"x25519_fe51_{x}" for x in (*_PRODUCTS, "mul121666")]),
        "openssl-gf2m-64": ("openssl", ["bn_GF2m_mul_2x2"]),
        "libsodium-64": ("libsodium", ["fe25519_mul", "fe25519_sq"]),
        "aws-lc-p521": ("s2n_bignum", [f"bignum_{x}" for x in s2n]),
        "fiat-25519-64": ("fiat_crypto", [f"fiat_25519_{x}" for x in fiat]),
        "fiat-p521-64": ("fiat_crypto", [f"fiat_p521_{x}" for x in fiat]),
    }
    lines = []
    for profile, (rival, functions) in profiles.items():
        backend = "api" if "gf2m" in profile else "scalar"  # that one has a dispatcher
        for function in functions:
            probe = Probe(profile.replace("-", "_"), "", f"{backend}-{function}", rival)
            lines.append(Line([f"`{function}`", _RIVALS[rival]], [probe]))
    settings = _bench(profiles, (*_PRODUCTS, "formula:mul121666"))
    return Table("hosts", ("Function", "Rival"), lines, settings=settings)


def _integration() -> Table:
    operations = [
        ("openssl", "speed ecdhx25519", "OpenSSL", "X25519, without ADX"),
        ("openssl", "speed ecdhb233", "OpenSSL", "ECDH on B-233"),
        ("openssl", "speed ecdhb409", "OpenSSL", "ECDH on B-409"),
        ("libsodium", "a pass of sign.c", "libsodium", "`sign.c`"),
        ("libsodium", "a pass of scalarmult_ed25519.c", "libsodium", "`scalarmult_ed25519.c`"),
        ("aws-lc", "ECDSA signing", "AWS-LC", "P-521 ECDSA, signing"),
        ("aws-lc", "ECDSA verifying", "AWS-LC", "P-521 ECDSA, verifying"),
        ("aws-lc", "ECDH", "AWS-LC", "P-521 ECDH"),
        ("aws-lc", "EC key generation", "AWS-LC", "P-521 key generation"),
    ]
    operations += [
        (host, f"{op}, with p521_jscalarmul", title, f"{text}, with `p521_jscalarmul`")
        for host, op, title, text in operations
        if host == "aws-lc"
    ]
    on_other_curves = ("P-384 ECDH", "P-256 ECDH", "X25519", "X25519 key generation")
    operations += [("aws-lc", op, "AWS-LC", op) for op in on_other_curves]
    kem = ("key generation", "encapsulation", "decapsulation")
    operations += [("aws-lc", f"HRSS {op}", "AWS-LC", f"NTRU-HRSS {op}") for op in kem]
    on_hqc = [f"HQC-{level} {op}" for level in (128, 192, 256) for op in kem]
    operations += [("pqclean", op, "PQClean", op) for op in on_hqc]
    operations += [("blst", op, "blst", f"A {op}") for op in ("pairing", "verification")]
    operations.append(("rustcrypto", "ECDH P-384", "RustCrypto", "P-384 ECDH"))
    lines = [Line(labels, [Probe(host, op, "api", "shipped")]) for host, op, *labels in operations]
    return Table("integration", ("Host", "Operation"), lines, "integration", shows=["ratio"])


def _tools() -> Table:
    jobs = [("generate", "secp521r1"), ("generate", "x448")]
    jobs += [
        ("verify", "p25519"),
        ("verify", "secp521r1"),
        ("generate", "hqc1"),
        ("verify", "hqc1"),
        ("generate", "bls12_381_tower"),
        ("verify", "bls12_381_tower"),
    ]
    lines = [Line([f"`{op}`", f"`{name}`"], [Probe(name, op, "all")]) for op, name in jobs]
    return Table("tools", ("Command", "Description"), lines, target="", shows=["cost"])


_IN_LANGUAGES = {"secp384r1": "P-384", "x25519": "X25519"}
_WITH_LIMIT = ("cost", "ratio", "limit")
_CARRYLESS = ("pclmul_avx", "vpclmul", "vpclmul512", "pmull")
_MAKERS = (
    *(_primes, _own_c, _montgomery, _polynomial_form, _integers, _crossovers),
    *(_binary, _fused, _curves, _signatures, _rings, _towers),
    *(_languages, _hosts, _integration, _tools),
)
TABLES = {table.name: table for table in (make() for make in _MAKERS)}
