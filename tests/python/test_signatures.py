"""The examples that sign, against the `openssl` command and RFC 8032."""

import subprocess
from pathlib import Path

import pytest
from running import native_target
from toolchain import STRICT, run, sources

import limbsmith

EXAMPLES = Path(__file__).parents[2] / "examples"
# The curve, the example, its flags, and what `openssl` takes to make a key and to hash.
SCHEMES = {
    "p256": ("secp256r1", "ecdsa", [], "EC -pkeyopt group:P-256", "-digest sha256"),
    "p384": ("secp384r1", "ecdsa", ["-DP384"], "EC -pkeyopt group:P-384", "-digest sha384"),
    "ed25519": ("edwards25519", "ed25519", [], "ED25519", ""),
}
# RFC 8032, section 7.1: secret keys, messages and signatures.
RFC_8032 = [
    (
        "9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60",
        "",
        "e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155"
        "5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b",
    ),
    (
        "4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb",
        "72",
        "92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da"
        "085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00",
    ),
    (
        "c5aa8df43f9f837bedb7442f31dcb7b166d38535076f094b85ce3a2e0b4458f7",
        "af82",
        "6291d657deec24024827e69c3abe01a30ce548a284743a445e3680d7db5ac3ac"
        "18ff9b538d16f290ae67f760984dc6594a7c15e9716ed28dc027beceea1ec40a",
    ),
]
PKCS_8 = "302e020100300506032b657004220420"


class Signer:
    def __init__(self, scheme, folder):
        self.scheme, self.folder = scheme, folder
        curve, example, flags, self._algorithm, self._digest = SCHEMES[scheme]
        generated = limbsmith.generate(curve, targets=native_target())
        generated.write(folder)
        self.order = int(generated.files[f"{curve}.json"].split('"order": "')[1].split('"')[0], 0)
        files = [*map(str, sources(folder)), str(EXAMPLES / f"{example}.c")]
        run(
            "cc", "-std=c99", *STRICT, "-I.", *flags, *files, "-lcrypto", "-o", "signer", cwd=folder
        )

    def new_key(self, how=""):
        self.output(f"openssl {how or f'genpkey -algorithm {self._algorithm}'} -out key")
        self.output("openssl pkey -in key -pubout -out public")

    def output(self, line):
        return subprocess.run(line.split(), cwd=self.folder, capture_output=True, check=True).stdout

    def signatures(self, message):
        """Ours, and OpenSSL's."""
        (self.folder / "message").write_bytes(message)
        theirs = f"openssl pkeyutl -sign -inkey key -rawin {self._digest} -in message"
        return self.output("./signer sign key message"), message and self.output(theirs)

    def verdicts(self, message, signature):
        """Ours, and OpenSSL's, which cannot read an empty message."""
        (self.folder / "message").write_bytes(message)
        (self.folder / "signature").write_bytes(signature)
        theirs = f"openssl pkeyutl -verify -pubin -inkey public -rawin {self._digest} -in message"
        lines = ["./signer verify public message signature", f"{theirs} -sigfile signature"]
        options = {"cwd": self.folder, "capture_output": True}
        done = [
            subprocess.run(x.split(), check=False, **options) for x in lines[: 1 + bool(message)]
        ]
        assert done[0].stdout == (b"wrong\n" if done[0].returncode else b"right\n")
        return {each.returncode == 0 for each in done}


@pytest.fixture(scope="module", params=SCHEMES)
def signer(request, tmp_path_factory):
    return Signer(request.param, tmp_path_factory.mktemp(request.param))


def test_each_accepts_what_the_other_signs(signer):
    for length in (1, 31, 1000):
        signer.new_key()
        for signature in signer.signatures(message := bytes([length % 256]) * length):
            assert signer.verdicts(message, signature) == {True}
            assert signer.verdicts(message + b"!", signature) == {False}


def _der(*numbers):
    parts = (x.to_bytes(x.bit_length() // 8 + 1, "big") for x in numbers)
    body = b"".join(bytes([2, len(x)]) + x for x in parts)
    return bytes([0x30, len(body)]) + body


def test_a_tampered_signature_is_wrong(signer):
    signer.new_key()
    signature, _ = signer.signatures(message := b"tampered")
    order, wrong = signer.order, [signature[:-1], signature + b"\0"]
    for at in range(len(signature)):
        wrong.append(signature[:at] + bytes([signature[at] ^ 1 << at % 8]) + signature[at + 1 :])
    if signer.scheme == "ed25519":
        s = int.from_bytes(signature[32:], "little")
        wrong += [signature[:32] + x.to_bytes(32, "little") for x in (s + order, order - s, 0)]
    else:
        end = 4 + signature[3]
        r, s = (int.from_bytes(x, "big") for x in (signature[4:end], signature[end + 2 :]))
        assert signer.verdicts(message, _der(r, order - s)) == {True}
        pairs = (r + order, s), (r, s + order), (0, s), (r, 0), (0, 0), (order, order), (s, r)
        wrong += [_der(*pair) for pair in pairs]
    for each in wrong:
        assert signer.verdicts(message, each) == {False}, each.hex()
    signer.new_key()
    assert signer.verdicts(message, signature) == {False}


def test_rfc_8032(signer):
    if signer.scheme != "ed25519":
        pytest.skip("its vectors are for Ed25519")
    for secret, message, signature in ([*map(bytes.fromhex, row)] for row in RFC_8032):
        (signer.folder / "secret").write_bytes(bytes.fromhex(PKCS_8) + secret)
        signer.new_key("pkey -inform DER -in secret")
        assert signer.signatures(message)[0] == signature
        assert signer.verdicts(message, signature) == {True}
