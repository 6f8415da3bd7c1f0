"""An installed copy works with no checkout in reach."""

import os
import shutil
import site
import sys
from pathlib import Path

import pytest
from toolchain import run

import limbsmith

ROOT = Path(__file__).parents[2]
PACKAGED = ["pyproject.toml", "LICENSE", "README.md", ".gitignore"]


@pytest.fixture
def checkout(tmp_path):
    """A copy of the work tree, so that uncommitted changes are tested too."""
    copy = tmp_path / "checkout"
    for folder in ("generator", "templates", "descriptions"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in PACKAGED:
        if (ROOT / name).exists():
            shutil.copy(ROOT / name, copy)
    return copy


def wheel(checkout):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=checkout)  # by way of the sdist
    return next((checkout / "dist").glob("*.whl"))


def git_url(checkout):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run("git", "init", "--quiet", checkout)
    run("git", "-C", checkout, "add", ".")
    run("git", "-C", checkout, *identity, "commit", "--quiet", "--no-gpg-sign", "-m", "Copy")
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_generates_the_same_bytes(tmp_path, checkout, package, monkeypatch):
    for variable in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(variable)  # a hook's would aim git at the real repository
    installed = tmp_path / "installed"
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", installed, package(checkout))
    shutil.rmtree(checkout)
    assert (installed / "limbsmith/py.typed").exists()

    # -S keeps an editable install off the path; the dependencies are named outright.
    path = os.pathsep.join([str(installed), *site.getsitepackages()])
    name = "p1305"
    command = [installed / "bin/limbsmith", "generate", name, "--ops", "mul", "--out", "out"]
    run(sys.executable, "-S", *command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    files = {file.name: file.read_text() for file in (tmp_path / "out").iterdir()}
    assert files == limbsmith.generate(name, ops="mul").files
