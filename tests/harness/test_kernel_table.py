import subprocess
from pathlib import Path

import pytest
from scripts.common import HarnessError
from scripts.kernel_table import c_string, kernel_table
from scripts.peers import peers_for


def test_any_text_stays_text_in_c(tmp_path: Path) -> None:
    text = 'a"); exit(3); /* \\ ??/ \n\t7 \u00d7'
    source = tmp_path / "print.c"
    source.write_text(f"#include <stdio.h>\nint main(void) {{ fputs({c_string(text)}, stdout); }}")
    subprocess.run(["cc", "-std=c99", "-Werror", "-o", tmp_path / "print", source], check=True)
    assert subprocess.check_output([tmp_path / "print"]).decode() == text


def test_a_symbol_must_be_an_identifier() -> None:
    manifest = next(peers_for({2**521 - 1}, "x86_64")).manifest
    kernel = manifest["kernels"][0] | {"symbol": "f); evil("}
    with pytest.raises(HarnessError, match="not a C identifier"):
        kernel_table(manifest, [kernel], is_peer=True)


def test_peers_are_matched_by_modulus_and_architecture() -> None:
    def names(modulus: int, arch: str) -> list[str]:
        return [peer.manifest["name"] for peer in peers_for({modulus}, arch)]

    assert names(2**255 - 19, "aarch64") == ["s2n-bignum", "fiat-crypto"]
    assert names(2**255 - 19, "armv7") == ["fiat-crypto"]
    assert names(2**266 - 3, "x86_64") == []
