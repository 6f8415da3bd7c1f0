"""Builds a curve's scalar multiplications for any target, and calls them."""

import json

from curve_reference import Reference
from running import Program


class CurveProgram:
    def __init__(self, generated, directory, target, **options):
        manifest = json.loads(generated.files[f"{generated.name}.json"])
        self.curve = curve = manifest["curve"]
        self.order, self.cofactor = int(curve["order"], 0), int(curve["cofactor"], 0)
        coefficients = [int(curve[key], 0) for key in "abd" if key in curve]
        self.reference = Reference(curve["form"], int(manifest["modulus"], 0), *coefficients)
        self.base = self.reference.encode(*[int(x, 0) for x in curve["base"] * 2][:2])
        generated.write(directory)
        functions = [x for x in curve["functions"] if x["target"] == target]
        dispatching = {"target": target, "features": []}
        for op in dict.fromkeys(x["op"] for x in functions):
            functions.append(dispatching | {"op": op, "symbol": f"{generated.name}_{op}"})
        manifest["kernels"] = [x | self._as_kernel(x["op"]) for x in functions]
        (directory / f"{generated.name}.json").write_text(json.dumps(manifest))
        self._program = Program(directory, target, **options)

    def scalar(self, value):
        order = "little" if self.curve["form"] == "montgomery" else "big"
        return (value % 256 ** self.curve["scalar_bytes"]).to_bytes(
            self.curve["scalar_bytes"], order
        )

    def check(self, cases):
        """Each is a scalar, a point and the answer. Every function that can do a case does."""
        requests, wanted = [], []
        for kernel in self._program.kernels:
            for at, (scalar, point, answer) in enumerate(cases):
                takes_point = len(kernel["args"]) == 3
                if takes_point or point == self.base:
                    aliases = {0: at % 3} if 0 < at % 3 < len(kernel["args"]) else {}
                    requests.append((kernel, [None, scalar, point], aliases))
                    wanted.append((kernel["symbol"], scalar.hex(), point.hex(), answer))
        assert requests
        replies = self._program.call(requests)
        for (*call, (status, start)), (result, values) in zip(wanted, replies, strict=True):
            assert (result, bytes(values[0])[: len(start)]) == (status, start), call

    def check_against_reference(self, pairs):
        answer = self.reference.scalarmult
        scalars = [(self.scalar(value), point) for value, point in pairs]
        self.check([(k, point, answer(k, point, self.cofactor)) for k, point in scalars])

    def _as_kernel(self, op):
        def argument(role, length):
            words = self.curve[length]
            return {"role": role, "type": "bytes", "word": 8, "words": words, "min": ["0"] * words}

        arguments = [argument("out", "point_bytes"), argument("in", "scalar_bytes")]
        point = [argument("in", "point_bytes")] * (op != "scalarmult_base")
        return {"returns": "int", "args": arguments + point}
