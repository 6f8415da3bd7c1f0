from pathlib import Path

import pytest
from scripts.common import HarnessError
from scripts.compare import changes
from scripts.runs import read_run

from .checkout import Checkout
from .figures import write_run

MUL = "p521/mul/adx/latency/min_time:0.005"


def compared(folder: Path, old: dict, new: dict, **context: object):
    before = write_run(folder / "old.json", old)
    return changes(read_run(before), read_run(write_run(folder / "new.json", new, **context)))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ({"cycles": 100}, {"cycles": 102}, "same"),
        ({"cycles": 100}, {"cycles": 105}, "slower"),
        ({"cycles": 100}, {"cycles": 90}, "faster"),
        ({"cycles": 100, "spread": 0.02}, {"cycles": 105, "spread": 0.1}, "same"),
        ({"cycles": 100, "spread": 0.02}, {"cycles": 108, "spread": 0.1}, "slower"),
        ({"cycles": 100, "vs_gmp": 1.5}, {"cycles": 130, "vs_gmp": 1.49}, "disturbed"),
        ({"cycles": 100, "vs_gmp": 1.5}, {"cycles": 130, "vs_gmp": 1.15}, "slower"),
        ({"cycles": 100, "vs_own_c": 2}, {"cycles": 70, "vs_own_c": 2}, "disturbed"),
        ({"cycles": 100, "vs_limit": 0.5}, {"cycles": 130, "vs_limit": 0.5}, "slower"),
        ({"cycles": 100, "aws-lc": 1.5}, {"cycles": 130, "aws-lc": 1.5}, "disturbed"),
        ({"instructions": 1000}, {"instructions": 1001}, "slower"),
        ({"modelled_n1": 50.5}, {"modelled_n1": 50.5}, "same"),
    ],
)
def test_a_regression_is_beyond_the_noise(tmp_path, old, new, verdict) -> None:
    (change,), missing = compared(tmp_path, {MUL: old}, {MUL: new})
    assert (change.verdict, missing) == (verdict, [])


def test_peers_are_left_out_and_lost_rows_are_named(tmp_path) -> None:
    peer, lost = "gmp/mul/2048/throughput", "p521/sqr/adx/latency"
    old = {MUL: {"cycles": 9}, lost: {"cycles": 9}, peer: {"cycles": 9, "peer": 1}}
    new = {MUL: {"cycles": 9}, lost: {"error_occurred": True}, peer: {"cycles": 99, "peer": 1}}
    found, missing = compared(tmp_path, old, new, host_name="another of the same kind")
    assert [x.verdict for x in found] == ["same"] and [x.name for x in missing] == [lost]


@pytest.mark.parametrize("context", [{"core": "Core B"}, {"arch": "armv7"}, {"emulated": "true"}])
def test_two_machines_are_not_compared(tmp_path, context) -> None:
    with pytest.raises(HarnessError, match="different machines"):
        compared(tmp_path, {MUL: {"cycles": 1}}, {MUL: {"cycles": 1}}, **context)


def test_runs_with_nothing_in_common_do_not_pass(tmp_path) -> None:
    with pytest.raises(HarnessError, match="no kernel in common"):
        compared(tmp_path, {MUL: {"cycles": 1}}, {"a/mul/adx": {"cycles": 1}})


def test_make_fails_on_a_regression_alone(tmp_path) -> None:
    name = "\x1b[2Jp521/mul/adx/latency"
    write_run(tmp_path / "it's old.json", {name: {"cycles": 100}})
    write_run(tmp_path / "new.json", {name: {"cycles": 120}})
    make = Checkout(tmp_path).make
    worse = make("compare", "OLD=it's old.json", "NEW=new.json")
    assert worse.returncode != 0 and "+20.0%" in worse.stdout and "\x1b" not in worse.stdout
    better = make("compare", "OLD=new.json", "NEW=it's old.json")
    assert better.returncode == 0 and "0 slower, 1 faster" in better.stdout
    assert "OLD=" in make("compare", "NEW=new.json").stdout
