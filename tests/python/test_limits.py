"""Past a limit, the whole command refuses within 2 seconds of CPU and 200 MB."""

import subprocess
import sys

import pytest

# A child's peak memory starts from its parent's, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
status = subprocess.call(sys.argv[1:])
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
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
    command = [sys.executable, "-c", MEASURE, *command, "--out", tmp_path / "out"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    status, seconds, kilobytes = map(float, result.stdout.split())
    assert status == 2 and "limit" in result.stderr
    assert seconds < 2
    assert kilobytes < 200 * 1024
    assert not (tmp_path / "out").exists()
