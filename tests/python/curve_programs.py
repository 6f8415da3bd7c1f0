"""Builds a curve's scalar multiplications for any target, and calls them."""

import json
import re
from pathlib import Path

from curve_reference import Reference
from running import CROSS, Program, has_features, native_target
from toolchain import STRICT, run, sources

_ITERATION = """
#include <stdio.h>
#include <string.h>
#include "%(name)s.h"
int main(void) {
    uint8_t k[] = {%(base)s}, u[] = {%(base)s}, next[sizeof k];
    for (int i = 0; i < %(count)d; i++) {
        %(name)s_scalarmult(next, k, u);
        memcpy(u, k, sizeof k);
        memcpy(k, next, sizeof k);
    }
    for (size_t i = 0; i < sizeof k; i++) printf("%%02x", k[i]);
    return 0;
}
"""


class CurveProgram:
    """In assembly it has the target's functions, and the portable ones too where that is native."""

    def __init__(self, generated, directory, target, *, flags=("-O0",), compiler="cc"):
        self.name, self.target, self._generated = generated.name, target, generated
        self._directory, self._manifest = (
            directory,
            json.loads(generated.files[f"{self.name}.json"]),
        )
        self.curve = curve = self._manifest["curve"]
        self.order, self.cofactor = int(curve["order"], 0), int(curve["cofactor"], 0)
        coefficients = [int(curve[key], 0) for key in "abd" if key in curve]
        self.reference = Reference(curve["form"], int(self._manifest["modulus"], 0), *coefficients)
        self.base = self.reference.encode(*[int(x, 0) for x in curve["base"] * 2][:2])
        self._is_native = target in ("c", native_target())
        self._cc = [compiler if self._is_native else CROSS[target][0], "-std=c99", *STRICT, *flags]
        functions = [x for x in curve["functions"] if self._is_native or x["target"] == target]
        functions += [
            {"op": op, "symbol": f"{self.name}_{op}", "features": []}
            for op in dict.fromkeys(x["op"] for x in functions)
        ]
        generated.write(directory)
        kernels = [x | self._as_kernel(x["op"]) for x in functions]
        listing = json.dumps(self._manifest | {"kernels": kernels})
        (directory / f"{self.name}.json").write_text(listing)
        # The objects serve several programs, so they stand in for the sources.
        files = sources(directory)
        run(*self._cc, "-c", *map(str, files), cwd=directory)
        self._objects = [str(file.with_suffix(".o")) for file in files]
        for file in files:
            file.unlink()
        self._program = Program(directory, target, flags=self._objects, compiler=compiler)

    def scalar(self, value):
        size = self.curve["scalar_bytes"]
        order = "little" if self.curve["form"] == "montgomery" else "big"
        return (value % 256**size).to_bytes(size, order)

    def check(self, cases, emulated=None):
        """Each is a scalar, a point, and the status and first bytes to expect.

        Every function that can do a case does, except that an emulated one may get only so many.
        """
        requests, wanted = [], []
        for kernel in self._program.kernels:
            is_slow = emulated and not (self._is_native and has_features(kernel["features"]))
            stride = -(-len(cases) // emulated) if is_slow else 1
            for at, (scalar, point, answer) in enumerate(cases[::stride]):
                if len(kernel["args"]) == 3 or point == self.base:
                    aliases = {0: at % 3} if 0 < at % 3 < len(kernel["args"]) else {}
                    requests.append((kernel, [None, scalar, point], aliases))
                    wanted.append((kernel["symbol"], scalar.hex(), point.hex(), answer))
        assert requests
        replies = self._program.call(requests)
        for (*call, (status, start)), (result, values) in zip(wanted, replies, strict=True):
            assert (result, bytes(values[0])[: len(start)]) == (status, start), call

    def check_against_reference(self, pairs):
        answer = self.reference.scalarmult
        scalars = [(self.scalar(value), point) for value, point in dict.fromkeys(pairs)]
        self.check([(k, point, answer(k, point, self.cofactor)) for k, point in scalars])

    def link(self, source, *flags):
        """The command that runs a program of one file."""
        path = str(self._directory / source.stem)
        flags += (f"-I{self._directory}", *["-static"] * (not self._is_native))
        run(*self._cc, *flags, str(source), *self._objects, "-o", path)
        return [path] if self._is_native else [CROSS[self.target][1], "-cpu", "max", path]

    def iterated(self, count):
        """RFC 7748's iteration, in hexadecimal."""
        source, base = self._directory / "iterated.c", ", ".join(map(str, self.base))
        source.write_text(_ITERATION % {"name": self.name, "base": base, "count": count})
        return run(*self.link(source))

    def watch(self, *, under_valgrind):
        """What curve_secrets.c prints of each function that runs without Bochs."""
        beyond_valgrind = {"avx512f", "avx512ifma", "vpclmulqdq"} if under_valgrind else set()
        kernels = [
            kernel
            for kernel in self._program.kernels
            if not self._is_native or has_features(kernel["features"])
            if beyond_valgrind.isdisjoint(kernel["features"])
        ]
        lines = [
            f'#include "{self.name}.h"',
            f"const uint8_t point[] = {{{str([*self.base])[1:-1]}}};",
        ]
        for kernel in kernels:
            arguments = ", ".join(["out", "scalar", "point"][: len(kernel["args"])])
            call = f"return {kernel['symbol']}({arguments});"
            lines.append(f"static int call_{kernel['symbol']}(void) {{ {call} }}")
        rows = ", ".join(f'{{"{x["symbol"]}", call_{x["symbol"]}}}' for x in kernels)
        lines.append(f"struct {{ const char *name; int (*call)(void); }} functions[] = {{{rows}}};")
        (self._directory / "functions.inc").write_text("\n".join(lines) + "\n")
        source = Path(__file__).with_name("curve_secrets.c")
        command = self.link(source, *["-DUNDER_VALGRIND"] * under_valgrind)
        text = run(*["valgrind", "-q", "--error-limit=no"] * under_valgrind, *command)
        found = {name: [*map(int, rest)] for name, *rest in map(str.split, text.splitlines())}
        assert len(found) == len(kernels)
        return found

    def with_only(self, pattern):
        """A folder whose manifest lists only the kernels of the ops that match."""
        folder = self._directory / "formulas"
        self._generated.write(folder)
        kernels = [x for x in self._manifest["kernels"] if re.fullmatch(pattern, x["op"])]
        assert any(x["op"].startswith("packed:") for x in kernels)
        (folder / f"{self.name}.json").write_text(json.dumps(self._manifest | {"kernels": kernels}))
        return folder

    def _as_kernel(self, op):
        def argument(role, length):
            words = self.curve[length]
            return {"role": role, "type": "bytes", "word": 8, "words": words, "min": ["0"] * words}

        arguments = [argument("out", "point_bytes"), argument("in", "scalar_bytes")]
        point = [argument("in", "point_bytes")] * (op != "scalarmult_base")
        return {"target": self.target, "returns": "int", "args": arguments + point}
