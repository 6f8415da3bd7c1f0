"""HOST= and `tune --host`, against an sshd of the test's own on loopback."""

import getpass
import os
import shlex
import subprocess
from pathlib import Path

import pytest
from scripts.common import HarnessError
from scripts.remote import REPORT, run_remotely

import limbsmith

REMOTE = f"{getpass.getuser()}@127.0.0.1"

pytestmark = pytest.mark.needs("sshd", "ssh", "ssh-keygen")


@pytest.fixture
def program(ssh: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("SSH", ssh)
    return tmp_path / "program"


def test_output_report_and_status_come_back_and_nothing_is_left(
    program: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    program.write_text(f'#!/bin/sh\necho "a table"\nprintf %s "$PWD" > {REPORT}\nexit 3\n')
    status, files = run_remotely(REMOTE, program, [], {}, [REPORT, "absent"])
    assert status == 3
    assert "a table" in capfd.readouterr().out
    assert [*files] == [REPORT]
    assert files[REPORT].startswith("/") and not os.path.exists(files[REPORT].strip())


def test_arguments_and_settings_stay_text(program: Path) -> None:
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$1" "$SEED" > {REPORT}\n')
    text = "/(mul|sqr)/ 'a' \"b\" $HOME `id` {x};"
    assert run_remotely(REMOTE, program, [text], {"SEED": text}) == (
        0,
        {REPORT: f"{text}\n{text}\n"},
    )


def test_any_bytes_arrive_unchanged(program: Path) -> None:
    script = f"#!/bin/sh\ncksum <program >{REPORT}; exit\nLIMBSMITH_END 0\n"
    program.write_bytes(script.encode() + bytes(range(256)) * 5000)
    wanted = subprocess.check_output(["cksum"], input=program.read_bytes()).decode()
    assert run_remotely(REMOTE, program, [], {}) == (0, {REPORT: wanted})


def test_a_program_for_another_machine_is_explained(program: Path) -> None:
    program.write_bytes(b"\x7fELF\x02\x01\x01" + bytes(120))
    with pytest.raises(HarnessError, match="Check ARCH"):
        run_remotely(REMOTE, program, [], {})


def test_a_refused_login_is_explained(program: Path) -> None:
    program.write_text("")
    with pytest.raises(HarnessError, match="ssh could not reach"):
        run_remotely("no-such-user@127.0.0.1", program, [], {})


def test_tune_measures_on_the_remote_and_leaves_nothing_there(
    program: Path, tmp_path: Path
) -> None:
    log = tmp_path / "races"
    launcher = shlex.join(["sh", "-c", 'echo "$PWD $SSH_CONNECTION" >>"$0"; exec "$@"', str(log)])
    field = {"name": "f", "modulus": "2^127 - 1"}
    tuning = limbsmith.tune(field, host=REMOTE, launcher=launcher, budget=2, out=tmp_path)
    assert tuning.ok and tuning.outcomes[0].tuned.conditions.method == "measured"
    (place,) = set(log.read_text().splitlines())  # one folder, and one connection
    assert "127.0.0.1" in place and not os.path.exists(place.split()[0])


def test_tune_explains_a_refused_login(program: Path, tmp_path: Path) -> None:
    with pytest.raises(limbsmith.InputError, match="ssh could not reach"):
        limbsmith.tune("p1305", host="no-such-user@127.0.0.1", out=tmp_path)
    assert not os.listdir(tmp_path)
