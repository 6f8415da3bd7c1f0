"""Builds a curve's scalar multiplications for any target, and calls them."""

import json
import re

from curve_reference import Reference
from loop_programs import LoopProgram
from running import has_features
from toolchain import run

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


class CurveProgram(LoopProgram):
    def __init__(self, generated, directory, target, **options):
        super().__init__(generated, directory, target, "curve", **options)
        self.curve = curve = self._section
        self.order, self.cofactor = int(curve["order"], 0), int(curve["cofactor"], 0)
        coefficients = [int(curve[key], 0) for key in "abd" if key in curve]
        self.reference = Reference(curve["form"], int(self._manifest["modulus"], 0), *coefficients)
        self.base = self.reference.encode(*[int(x, 0) for x in curve["base"] * 2][:2])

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

    def iterated(self, count):
        """RFC 7748's iteration, in hexadecimal."""
        source, base = self._directory / "iterated.c", ", ".join(map(str, self.base))
        source.write_text(_ITERATION % {"name": self.name, "base": base, "count": count})
        return run(*self.link(source))

    def with_only(self, pattern):
        """A folder whose manifest lists only the kernels of the ops that match."""
        folder = self._directory / "formulas"
        self._generated.write(folder)
        kernels = [x for x in self._manifest["kernels"] if re.fullmatch(pattern, x["op"])]
        assert any(x["op"].startswith("packed:") for x in kernels)
        (folder / f"{self.name}.json").write_text(json.dumps(self._manifest | {"kernels": kernels}))
        return folder

    def _arguments(self, op):
        point = [("point", self._size("point"))] * (op != "scalarmult_base")
        return [("out", self._size("point")), ("scalar", self._size("scalar")), *point]
