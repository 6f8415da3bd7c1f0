"""AWS-LC and OpenSSL for the benchmark of curves, to open at run time or to link statically."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import peers
from .common import HarnessError, write_if_changed
from .hosts.aws_lc import cmake_options

_CALLER = Path(__file__).parents[1] / "bench/curves/peer.cc"
_FETCH = Path(__file__).with_name("fetch_library.sh")
_LINKED_NAME = "struct linked_name { const char *name; void *address; };\n"


@dataclass(frozen=True)
class Target:
    arch: str
    debian_arch: str  # empty, unless this is a cross build
    is_static: bool
    jobs: int


def find(peer: str, target: Target, folder: Path) -> str:
    """What the loader opens, or an object to link. It is empty if the peer cannot be had."""
    try:
        library = {"aws-lc": _aws_lc, "openssl": _openssl}[peer](target)
        return str(unit(peer, Path(library), folder)) if target.is_static else library
    except HarnessError as error:
        print(f"{peer} is left out: {error}", file=sys.stderr)
        return ""


def unit(peer: str, archive: Path, folder: Path) -> Path:
    """One object with what the benchmark calls of a library. Only its list of those is global."""
    table, output = _table_of(peer), folder / f"{peer}.o"
    if output.is_file() and output.stat().st_mtime > max(
        path.stat().st_mtime for path in (archive, _CALLER)
    ):
        return output
    called = set(re.findall(r'"(\w+)"', _CALLER.read_text(encoding="utf-8")))
    listing = run(tool("nm"), "--defined-only", "--extern-only", archive)
    names = sorted(called.intersection(re.findall(r" T (\w+)$", listing, re.M)))
    source, draft = folder / f"{peer}.c", folder / f"{peer}.draft.o"
    write_if_changed(source, _list(table, {name: name for name in names}, "void {}(void);\n"))
    # -d gives common symbols their space now, or the two libraries would share it.
    run(*compiler(), "-r", "-nostdlib", "-Wl,-d", source, archive, "-o", draft)
    run(tool("objcopy"), f"--keep-global-symbol={table}", draft)
    # A distribution's archive may need further libraries, which must not fail the real link.
    write_if_changed(empty := folder / "empty.c", "int main(void) { return 0; }\n")
    run(*compiler(), "-static", empty, draft, "-pthread", "-ldl", "-o", empty.with_suffix(""))
    return draft.replace(output)


def index(linked: Iterable[str]) -> str:
    """The C through which linked_library.cc finds the units of these peers."""
    tables = {peer: _table_of(peer) for peer in linked}
    return _list("linked_libraries", tables, "extern const struct linked_name {}[];\n")


def _table_of(peer: str) -> str:
    return f"linked_{peer.replace('-', '_')}"


def _list(name: str, symbols: Mapping[str, str], declaration: str) -> str:
    declarations = "".join(map(declaration.format, symbols.values()))
    rows = "".join(f'    {{"{key}", (void *){symbol}}},\n' for key, symbol in symbols.items())
    return (
        f"{_LINKED_NAME}{declarations}const struct linked_name {name}[] = {{\n{rows}{{0, 0}}}};\n"
    )


def _aws_lc(target: Target) -> str:
    folder = peers.FOLDER / f"aws-lc-{target.arch}{'-static' * target.is_static}"
    pattern = "crypto/libcrypto*." + ("a" if target.is_static else "so")
    cargo = cargo_setting()
    if not any(folder.glob(pattern)):
        if reason := peers.fetch(cargo) if shutil.which("cmake") else "install cmake to build it":
            raise HarnessError(reason)
        print("  BUILD    AWS-LC", flush=True)
        options = cmake_options(target.arch, is_cross=bool(target.debian_arch))
        options.append(f"-DBUILD_SHARED_LIBS={'OFF' if target.is_static else 'ON'}")
        run("cmake", f"-S{peers.AWS_LC}", f"-B{folder}", *options)
        run("cmake", "--build", folder, "--target", "crypto", f"-j{target.jobs}")
    return str(min(folder.glob(pattern)).resolve())


def _openssl(target: Target) -> str:
    if not target.is_static:
        return "libcrypto.so.3"
    archive = Path(run(*compiler(), "-print-file-name=libcrypto.a").strip())
    if archive.is_absolute():
        return str(archive)
    if not target.debian_arch:
        raise HarnessError("install its static library, libcrypto.a")
    cargo_setting()
    archive = peers.FOLDER / f"openssl-{target.arch}/libcrypto.a"
    if not archive.is_file():
        print(f"  FETCH    OpenSSL for {target.arch}", flush=True)
        run("sh", _FETCH, "openssl", archive.parent, target.debian_arch)
    return str(archive)


def cargo_setting() -> str:
    if not (cargo := os.environ.get("CARGO", "cargo")):
        raise HarnessError("CARGO= asks for no peer to be fetched")
    return cargo


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CC") or "cc")


def tool(name: str) -> str:
    return run(*compiler(), f"-print-prog-name={name}").strip()


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise HarnessError(f"`{shlex.join(map(str, command))}` failed:\n{done.stderr[-600:]}")
    return done.stdout
