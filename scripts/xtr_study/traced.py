"""Generates a description's code, builds it with bench/xtr/tracer.c, and calls it."""

from __future__ import annotations

import ctypes
import json
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import limbsmith

from ..common import HarnessError, write_if_changed

_TRACER = Path(__file__).parents[2] / "bench/xtr/tracer.c"
_HOOK = "#define {symbol}(...) (note('{letter}'), {symbol}(__VA_ARGS__))\n"
_LETTERS = {
    "formula:trace_add": "A",
    "formula:trace_double": "D",
    "formula:trace_triple": "T",
    "cswap": "s",
    "from_bytes": "r",
    "to_bytes": "w",
}


@dataclass(frozen=True)
class Observed:
    inputs: bytes
    result: bytes
    calls: str  # a letter for each call of a kernel

    @property
    def letters(self) -> str:
        """Only those that the thesis assumes an attacker can tell apart."""
        return "".join(filter(str.isupper, self.calls))


class _Search(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_char_p) for name in ("letters", "traces", "result")),
        *((name, ctypes.c_uint32) for name in ("is_single", "golden", "factor", "limit", "tries")),
        ("found", ctypes.c_uint32 * 2),
    )


class Traced:
    def __init__(self, source: str, folder: Path) -> None:
        try:
            # Every back end has the same procedures, and only those in C can be hooked.
            generated = limbsmith.generate(source, name="study", backends="c64")
        except limbsmith.InputError as error:
            raise HarnessError(str(error)) from None
        manifest = json.loads(generated.files["study.json"])
        if "xtr" not in manifest:
            raise HarnessError(f"{source} has no [xtr] table")
        self.order = int(manifest["xtr"]["order"], 0)
        self._exponent_bytes = manifest["xtr"]["exponent_bytes"]
        self._trace_bytes = manifest["xtr"]["trace_bytes"]
        hooks = "".join(
            _HOOK.format(symbol=x["symbol"], letter=_LETTERS[x["op"]])
            for x in manifest["kernels"]
            if x["op"] in _LETTERS
        )
        self._library = _load({**generated.files, "hooks.inc": hooks}, folder)
        self._library.take_letters.restype = self._library.study_backend.restype = ctypes.c_char_p
        self.backend: str = self._library.study_backend().decode()

    def run(self, op: str, *exponents: int, traces: bytes = b"") -> Observed:
        out = ctypes.create_string_buffer(self._trace_bytes)
        self._library.take_letters()
        inputs = [*map(self._encoded, exponents), *filter(None, [traces])]
        getattr(self._library, f"study_{op}")(out, *inputs)
        return Observed(traces, out.raw, self._library.take_letters().decode())

    def steps(self, a: int, b: int) -> str:
        digits = ctypes.create_string_buffer(1 << 16)
        self._library.list_steps(digits, self._encoded(a), self._encoded(b))
        return digits.value.decode()

    def split(self, exponent: int) -> tuple[int, int]:
        a, b = (ctypes.create_string_buffer(self._exponent_bytes) for _ in range(2))
        self._library.split(a, b, self._encoded(exponent))
        return int.from_bytes(a.raw, "big"), int.from_bytes(b.raw, "big")

    def recover(self, seen: Observed, bits: int, golden: int) -> tuple[list[int], int]:
        """The exponents, from what was seen alone, and the tries that it took."""
        letters, factor = chain_letters(seen.letters)
        is_single = len(seen.inputs) == self._trace_bytes
        search = _Search(
            letters.encode(), seen.inputs, seen.result, is_single, golden, factor, 1 << bits
        )
        if not self._library.recover(ctypes.byref(search), ctypes.c_size_t(len(letters)), 1, 1):
            raise HarnessError(f"no exponent explains the calls {seen.letters}")
        return search.found[: 1 if is_single else 2], search.tries

    def _encoded(self, exponent: int) -> bytes:
        return exponent.to_bytes(self._exponent_bytes, "big")


def chain_letters(letters: str) -> tuple[str, int]:
    """Those of the steps, and the common factor, where the chain ends at d = e = 1."""
    steps, _, tail = letters.rpartition("A")
    return steps, 2 ** tail.count("D") * 3 ** tail.count("T")


def _load(files: dict[str, str], folder: Path) -> ctypes.CDLL:
    for name, text in files.items():
        write_if_changed(folder / name, text)
    sources = [folder / x for x in files if x.endswith(".c") and x != "study.c"]
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-DLIMBSMITH_EXPORT"]
    library = folder.resolve() / "tracer.so"
    command = [*shlex.split(os.environ.get("CC") or "cc"), *flags, f"-I{folder}", str(_TRACER)]
    if subprocess.run([*command, *map(str, sources), "-o", str(library)], check=False).returncode:
        raise HarnessError("could not build the tracer")
    return ctypes.CDLL(str(library))
