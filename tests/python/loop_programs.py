"""Builds the functions on bytes that a section of the manifest lists, for any target.

A subclass gives `base`, an encoded element of its group, and `_arguments(op)`: each one's name in
curve_secrets.c, and its size.
"""

import json
from pathlib import Path

from running import CROSS, Program, has_features, native_target
from toolchain import STRICT, run, sources


class LoopProgram:
    """In assembly it has the target's functions, and the portable ones too where that is native."""

    def __init__(self, generated, directory, target, section, *, flags=("-O0",), compiler="cc"):
        self.name, self.target, self._generated = generated.name, target, generated
        self.directory, self._manifest = (
            directory,
            json.loads(generated.files[f"{self.name}.json"]),
        )
        self._section = self._manifest[section]
        self._is_native = target in ("c", native_target())
        self._cc = [compiler if self._is_native else CROSS[target][0], "-std=c99", *STRICT, *flags]
        functions = [
            x for x in self._section["functions"] if self._is_native or x["target"] == target
        ]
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
        self.objects = [str(file.with_suffix(".o")) for file in files]
        for file in files:
            file.unlink()
        self._program = Program(directory, target, flags=self.objects, compiler=compiler)

    def link(self, source, *flags):
        """The command that runs a program of one file."""
        path = str(self.directory / source.stem)
        flags += (f"-I{self.directory}", *["-static"] * (not self._is_native))
        run(*self._cc, *flags, str(source), *self.objects, "-o", path)
        return [path] if self._is_native else [CROSS[self.target][1], "-cpu", "max", path]

    def watch(self, *, under_valgrind, kernels=None, prologue=None):
        """What curve_secrets.c prints of each function that runs without Bochs."""
        beyond_valgrind = {"avx512f", "avx512ifma", "vpclmulqdq"} if under_valgrind else set()
        kernels = [
            kernel
            for kernel in kernels or self._program.kernels
            if not self._is_native or has_features(kernel["features"])
            if beyond_valgrind.isdisjoint(kernel["features"])
        ]
        lines = [f'#include "{self.name}.h"', prologue or self._point_in_c()]
        for kernel in kernels:
            arguments = ", ".join(x.get("passed", x["name"]) for x in kernel["args"])
            call = f"{kernel['symbol']}({arguments}); return 0;"
            lines.append(f"static int call_{kernel['symbol']}(void) {{ choose_point(); {call} }}")
        rows = ", ".join(f'{{"{x["symbol"]}", call_{x["symbol"]}}}' for x in kernels)
        lines.append(f"struct {{ const char *name; int (*call)(void); }} functions[] = {{{rows}}};")
        (self.directory / "functions.inc").write_text("\n".join(lines) + "\n")
        source = Path(__file__).with_name("curve_secrets.c")
        command = self.link(source, *["-DUNDER_VALGRIND"] * under_valgrind)
        text = run(*["valgrind", "-q", "--error-limit=no"] * under_valgrind, *command)
        found = {name: [*map(int, rest)] for name, *rest in map(str.split, text.splitlines())}
        assert len(found) == len(kernels)
        return found

    def _point_in_c(self):
        """Defines `point`, and `choose_point`, which runs before each call."""
        point = str([*self.base * 4])[1:-1]  # XTR may read 4
        return f"const uint8_t point[] = {{{point}}};\nstatic void choose_point(void) {{}}"

    def _size(self, what):
        return self._section[f"{what}_bytes"]

    def _as_kernel(self, op):
        arguments = [
            {"name": name, "role": "out" if name == "out" else "in", "type": "bytes", "word": 8}
            | {"words": size, "min": ["0"] * size}
            for name, size in self._arguments(op)
        ]
        return {"target": self.target, "returns": "int", "args": arguments}
