"""Running compilers from the tests."""

import shutil
import subprocess

import pytest

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def run(*command, cwd=None, env=None):
    """A command's output. The test is skipped if the program is missing, and fails if it does."""
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def sources(directory):
    """What `DIR/*.c DIR/*.S` expands to."""
    return sorted([*directory.glob("*.c"), *directory.glob("*.S")])
