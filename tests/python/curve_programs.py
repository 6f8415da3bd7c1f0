"""Builds a curve's scalar multiplications for any target, and calls them."""

import json
import re
import subprocess
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

from curve_reference import Reference
from loop_programs import LoopProgram
from running import has_features
from toolchain import run

import limbsmith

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
# For curve_secrets.c, whose two scalars differ in their top bit. The point is a secret too.
_SECRET_POINT = """
static const uint8_t points[2][%(size)d] = {{%(first)s}, {%(second)s}};
uint8_t point[%(size)d];
static void choose_point(void) {
#ifdef UNDER_VALGRIND
    memcpy(point, points[0], sizeof point);
    VALGRIND_MAKE_MEM_UNDEFINED(point, sizeof point);
#else
    for (size_t i = 0; i < sizeof point; i++)
        ((volatile uint8_t *)point)[i] = points[scalar[0] >> 7][i];
#endif
}
"""


def multiplications(description, target):
    """Without the functions over points and scalars, which test_points.py has."""
    is_binary = description["curve"]["form"] == "binary"
    ops = ["scalarmult", "scalarmult_base", *["scalarmult_vartime"] * is_binary]
    return limbsmith.generate(description, targets=target, ops=ops)


class CurveProgram(LoopProgram):
    def __init__(self, generated, directory, target, **options):
        super().__init__(generated, directory, target, "curve", **options)
        self.curve = curve = self._section
        self.order, self.cofactor = int(curve["order"], 0), int(curve["cofactor"], 0)
        coefficients = [int(curve[key], 0) for key in "abd" if key in curve]
        self.reference = Reference(curve["form"], int(self._manifest["modulus"], 0), *coefficients)
        self.base = self.reference.encode(*[int(x, 0) for x in curve["base"] * 2][:2])
        self.scales = sorted({1, *(int(x["scale"], 0) for x in self._manifest["kernels"])})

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
        reference, is_montgomery = self.reference, self.curve["form"] == "montgomery"

        @cache
        def is_accepted(point):
            return is_montgomery or reference.is_member(point, self.base, self.order)

        def answer(k, point):
            refusal = -1, bytes(len(point))
            return reference.scalarmult(k, point, self.cofactor) if is_accepted(point) else refusal

        scalars = [(self.scalar(value), point) for value, point in dict.fromkeys(pairs)]
        self.check([(k, point, answer(k, point)) for k, point in scalars])

    def check_cosets(self):
        """Each point of small order, alone and added to members. Gives the points refused."""
        reference, cubic, chance = self.reference, self.reference.cubic, Random(2)
        points, small = cubic.random_points(chance), {None}
        while len(small) < self.cofactor:
            small.update(cubic.multiples(cubic.multiple(self.order, next(points))))
        members = [None, *(cubic.multiple(self.cofactor, next(points)) for _ in range(3))]
        cases = []
        for member, offset in product(members, small):
            if affine := reference.from_cubic(cubic.add(member, offset)):
                scalar, point = self.scalar(chance.randrange(1, 99)), reference.encode(*affine)
                answer = reference.scalarmult(scalar, point, self.cofactor)
                cases.append((scalar, point, (-1, bytes(len(point))) if offset else answer))
        self.check(cases)
        return [point for _, point, (status, _) in cases if status]

    def verdicts(self, points):
        """What curve_points.c writes of each point. It is quick enough for a whole small curve."""
        symbols = [x["symbol"] for x in self.curve["functions"] if x["op"] != "scalarmult_base"]
        lines = [
            f'#include "{self.name}.h"',
            f"enum {{ kPointBytes = {self._size('point')} }};",
            f"enum {{ kScalarBytes = {self._size('scalar')} }};",
            "int (*const functions[])(uint8_t *, const uint8_t *, const uint8_t *) =",
            f"    {{{', '.join(symbols)}}};",
        ]
        (self.directory / "functions.inc").write_text("\n".join(lines) + "\n")
        command = self.link(Path(__file__).with_name("curve_points.c"))
        done = subprocess.run(command, input=b"".join(points), capture_output=True, check=True)
        return done.stdout.decode().split()

    def check_secrecy(self):
        """The scalar and the point affect no branch or address, and do not stay on the stack."""
        for name, (errors,) in self.watch(under_valgrind=True).items():
            assert bool(errors) == ("vartime" in name), name
        for name, (_, different) in self.watch(under_valgrind=False).items():
            assert not different or "vartime" in name, name

    def iterated(self, count):
        """RFC 7748's iteration, in hexadecimal."""
        source, base = self.directory / "iterated.c", ", ".join(map(str, self.base))
        source.write_text(_ITERATION % {"name": self.name, "base": base, "count": count})
        return run(*self.link(source))

    def with_only(self, pattern):
        """A folder whose manifest lists only the kernels of the ops that match."""
        folder = self.directory / "formulas"
        self._generated.write(folder)
        kernels = [x for x in self._manifest["kernels"] if re.fullmatch(pattern, x["op"])]
        assert any(x["op"].startswith("packed:") for x in kernels)
        manifest = self._manifest | {"kernels": kernels, "procedures": []}
        (folder / f"{self.name}.json").write_text(json.dumps(manifest))
        return folder

    def _point_in_c(self):
        _, other = self.reference.scalarmult(self.scalar(2), self.base, self.cofactor)
        first, second = (str([*point])[1:-1] for point in (self.base, other))
        return _SECRET_POINT % {"size": len(other), "first": first, "second": second}

    def _arguments(self, op):
        point = [("point", self._size("point"))] * (op != "scalarmult_base")
        return [("out", self._size("point")), ("scalar", self._size("scalar")), *point]
