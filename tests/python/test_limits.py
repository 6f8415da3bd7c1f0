"""Past a limit, the whole command refuses within 2 seconds of CPU and 200 MB."""

import os
import subprocess
import sys

import pytest

FIELD = 'modulus = "2^255 - 19"\n'
FORMULA = FIELD + '[formulas.f]\ninputs = "a"\noutputs = "r"\nsteps = """\n{}"""'
RULE = FIELD + '[rules.r]\nkind = "product"\nways = 2\nsteps = """\n{}"""'
TOO_MUCH = {
    "tower": 'modulus = "2^9^9^9"',
    "file": FIELD + "#" * 10_000_000,
    "nested rules": FIELD + f'[mul]\ndecomposition = "{"tmvp2(" * 5000}{")" * 5000}"',
    "long rule": RULE.format("x = a0 + a1\n" * 4000),
    "growing rule": RULE.format("x = a0\n" + "x = 65537 * x + x\n" * 900),
    "code": FORMULA.format("r = a\n" + "r = r * r\n" * 1300).replace("255", "8191"),
    "host": 'modulus = "2^8191 - 1"\n[host]\nlimbs = 512\ninputs = "2^w"\noutputs = "2^w"\n'
    '[host.functions]\nf = {op = "mul"}',
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_a_refusal_is_quick_and_small(tmp_path, name):
    (tmp_path / "big.toml").write_text(TOO_MUCH[name])
    command = [sys.executable, "-m", "limbsmith", "generate", tmp_path / "big.toml"]
    command = ["sh", "-c", 'ulimit -t 10; exec "$@"', "sh", *command]
    with subprocess.Popen([*command, "--out", tmp_path / "out"], stderr=subprocess.PIPE) as process:
        message = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 2 and "limit" in message
    assert usage.ru_utime + usage.ru_stime < 2
    assert usage.ru_maxrss < 200 * 1024
    assert not (tmp_path / "out").exists()
