"""An sshd of the tests' own, on loopback."""

import os
import shlex
import socket
import subprocess
from collections.abc import Iterator

import pytest
from toolchain import require


@pytest.fixture(scope="module")
def ssh(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nAuthenticationMethods publickey\nUsePAM yes\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # root's sshd insists on it
    command = [require("sshd"), "-D", "-e", "-f", str(folder / "config")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr is not None
            assert any("listening" in line for line in server.stderr)
            options = ["-F", "none", "-p", str(port), "-i", str(folder / "user")]
            settings = [f"UserKnownHostsFile={folder}/known", "IdentitiesOnly=yes", "BatchMode=yes"]
            yield shlex.join(["ssh", *options, *(f"-o{setting}" for setting in settings)])
        finally:
            server.terminate()
