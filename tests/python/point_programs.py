"""Calls a curve's functions over `NAME_point` on every back end, and checks what they give."""

import json
from functools import cache
from itertools import product
from random import Random

from point_reference import PointReference
from running import Program, has_features, native_target

ARGUMENTS = {
    "point_decode": "r in length",
    "point_decode_any": "r in length",
    "point_encode": "out p compressed",
    "point_neutral": "r",
    "point_base": "r",
    "point_neg": "r p",
    "point_add": "r p q",
    "point_equal": "p q",
    "point_mul": "r scalar p",
    "point_mul_base": "r scalar",
    "point_mul2_vartime": "r u v p",
}
_RETURNING = "point_decode", "point_decode_any", "point_encode", "point_equal"
# For curve_secrets.c, whose two scalars differ in their top bit.
_SECRETS = """
static const uint8_t table[][%(size)d] = {%(table)s};
uint8_t point[%(size)d], given[%(size)d];
static void choose_point(void) {
#ifdef UNDER_VALGRIND
    memcpy(point, table[0], sizeof point);
    memcpy(given, table[2 + COMPRESSED], sizeof given);
    VALGRIND_MAKE_MEM_UNDEFINED(point, sizeof point);
    VALGRIND_MAKE_MEM_UNDEFINED(given, sizeof given);
#else
    for (size_t i = 0; i < sizeof point; i++) {
        ((volatile uint8_t *)point)[i] = table[scalar[0] >> 7][i];
        ((volatile uint8_t *)given)[i] = table[2 + 2 * (scalar[0] >> 7) + COMPRESSED][i];
    }
#endif
}
"""


class PointProgram:
    """It links a `CurveProgram`'s objects. An emulated function gets only so many of the cases."""

    def __init__(self, curve, *, emulated=300):
        self.curve, self.section, self._emulated = curve, curve.curve["points"], emulated
        self.cubic, self.reference = curve.reference.cubic, PointReference(curve.reference)
        self.base = curve.reference.to_cubic(*curve.reference.decode(curve.base))
        self.multiple, self._chance = cache(self.cubic.multiple), Random(0)
        self._is_native = curve.target in ("c", native_target())
        listed = self.section["functions"]
        functions = [x for x in listed if self._is_native or x["target"] == curve.target]
        functions += [
            {"op": op, "symbol": f"{curve.name}_{op}", "features": []}
            for op in dict.fromkeys(x["op"] for x in listed)
        ]
        self.kernels = [x | self._as_kernel(x["op"]) for x in functions]
        (folder := curve.directory / "points").mkdir(exist_ok=True)
        manifest = {"header": f"../{curve.name}.h", "kernels": self.kernels}
        (folder / "points.json").write_text(json.dumps(manifest))
        self._program = Program(folder, curve.target, flags=curve.objects)

    def check_constants(self):
        self._check("point_neutral", [([], 0, None)])
        self._check("point_base", [([], 0, self.base)])

    def check_sums(self, pairs):
        given = [([self._stored(p), self._stored(q)], p, q) for p, q in pairs]
        self._check("point_add", [(x, 0, self.cubic.add(p, q)) for x, p, q in given])
        self._check("point_equal", [(x, p == q, None) for x, p, q in given])

    def check_each(self, points):
        """The negative, and both encodings."""
        negatives = [([self._stored(p)], 0, p and self.cubic.negate(*p)) for p in points]
        self._check("point_neg", negatives)
        cases = []
        for point, compressed in product(points, (0, 1, 256)):
            encoded = self.reference.encoded(point, compressed)
            size = self.section["compressed_bytes" if compressed else "encoded_bytes"]
            written = encoded.ljust(size, b"\0").ljust(self.section["encoded_bytes"], b"\x5a")
            cases.append(([self._stored(point), compressed], len(encoded), written))
        self._check("point_encode", cases)

    def check_decoding(self, strings, points, is_member):
        """Each string encodes one of the points, or else none of the curve's."""
        valid, longest = self.reference.encodings(points), self.section["encoded_bytes"]
        strings = [*dict.fromkeys((*valid, *strings))]
        members = {x: point for x, point in valid.items() if point and is_member(point)}
        for op, known in (("point_decode_any", valid), ("point_decode", members)):
            cases = [([x[:longest], len(x)], -(x not in known), known.get(x)) for x in strings]
            self._check(op, cases)

    def check_multiples(self, triples):
        """Each is u, v and a point."""
        top, scalar = 256 ** self.curve.curve["scalar_bytes"], self.curve.scalar
        of_base, of_any, of_both = {}, {}, []
        for u, v, p in triples:
            first, second = self.multiple(u % top, self.base), self.multiple(v % top, p)
            of_base[u] = [scalar(u)], 0, first
            of_any[v, p] = [scalar(v), self._stored(p)], 0, second
            given = [scalar(u), scalar(v), self._stored(p)]
            of_both.append((given, 0, self.cubic.add(first, second)))
        self._check("point_mul_base", [*of_base.values()])
        self._check("point_mul", [*of_any.values()])
        self._check("point_mul2_vartime", of_both)

    def check_sample(self, points, count):
        """Everything, on these points and their neighbours, and on so many scalars of each kind."""
        chance, order, cubic = self._chance, self.curve.order, self.cubic
        points = [None, self.base, *points]
        points += [cubic.negate(*p) for p in points if p]
        self.check_constants()
        self.check_each(points)
        self.check_sums([*product(points, repeat=2)])
        self.check_decoding(self._damaged(points), points, self._is_member)
        top = 256 ** self.curve.curve["scalar_bytes"]
        edges = [0, 1, 2, order - 1, order, order + 1, top - 1, top // 255 * 0x55]
        scalars = edges + [chance.randrange(top) for _ in range(count)]
        triples = [(chance.choice(scalars), v, self.base) for v in scalars]
        triples += [(u, v, p) for p in points for u, v in [chance.sample(scalars, 2)]]
        # The two halves of these sums meet, or cancel, at the end or on the way.
        meeting = [(k, k) for k in scalars[1:3] + scalars[-2:]]
        meeting += [(k % order, -k % order) for k in scalars[-2:]] + [(0, 0), (order, order)]
        minus = cubic.negate(*self.base)
        self.check_multiples(triples + [(*x, p) for x in meeting for p in (self.base, minus)])

    def watch(self, *, under_valgrind):
        """As `CurveProgram.watch`. Decoding and encoding are watched at each length."""
        secrets = [self.multiple(k, self.base) for k in (2, 5)]
        strings = [self.reference.encoded(p, x) for p in secrets for x in (False, True)]
        rows = [self.reference.stored(p, 3) for p in secrets] + strings
        arrays = {"table": ", ".join(f"{{{str([*row])[1:-1]}}}" for row in rows)}
        prologue = _SECRETS % (arrays | {"size": max(map(len, rows))})
        passed = {"r": "(void *)out", "in": "given", "u": "scalar", "v": "scalar"}
        passed |= dict.fromkeys("pq", "(void *)point")
        for compressed in (0, 1):
            passed |= {"compressed": str(compressed), "length": str(len(strings[compressed]))}
            kernels = [
                x | {"args": [y | {"passed": passed.get(y["name"], y["name"])} for y in x["args"]]}
                for x in self.kernels
                if not compressed or "code" in x["op"]
            ]
            text = f"#define COMPRESSED {compressed}\n{prologue}"
            found = self.curve.watch(under_valgrind=under_valgrind, kernels=kernels, prologue=text)
            yield from found.items()

    def _is_member(self, point):
        if self.curve.order < 256:
            return point in self.cubic.multiples(self.base)
        return self.curve.cofactor == 1 or self.multiple(self.curve.order, point) is None

    def _damaged(self, points):
        """Strings that are sure to be no point's."""
        reference, found = self.curve.reference, [b""]
        size, length = reference.field.size, reference.length
        for string in self.reference.encodings(points):
            found += [string[:-1], string + b"\0"]
            if self.reference.is_edwards:
                number, sign = int.from_bytes(string, "little"), 1 << 8 * len(string) - 1
                y = number % sign
                others = [number + size] * (y + size < sign) + [number ^ sign] * (
                    y in (1, size - 1)
                )
                found += [x.to_bytes(len(string), "little") for x in others]
            elif len(string) > 1:
                flips = (4, 6, 128) if string[0] < 4 else (1, 2, 3, 4, 6, 7, 128)
                found += [bytes([string[0] ^ flip]) + string[1:] for flip in flips]
        for x, y in () if self.reference.is_edwards else filter(None, points):
            fitting = ((a, b) for a, b in ((x + size, y), (x, y + size), (x, y ^ 1), (x ^ 1, y)))
            wrong = [p for p in fitting if max(p) < 256**length and not reference.contains(*p)]
            found += [b"\4" + reference.encode(*p) for p in wrong]
            found += [b"\2" + a.to_bytes(length, "big") for a, _ in wrong if a >= size]
        return found

    def _stored(self, point):
        """One in four is affine."""
        scale = self._chance.randrange(1, self.curve.reference.field.size)
        return self.reference.stored(point, self._chance.choice([1, scale, scale, scale]))

    def _check(self, op, cases):
        """Each has the inputs, the status, and the point or the bytes that are written."""
        requests, wanted = [], []
        for kernel in (x for x in self.kernels if x["op"] == op):
            is_quick = self._is_native and has_features(kernel["features"])
            names = [x["name"] for x in kernel["args"]]
            shared = [at for at, name in enumerate(names) if name in "pq" and names[0] == "r"]
            for at, case in enumerate(
                cases[:: 1 if is_quick else -(-len(cases) // self._emulated)]
            ):
                inputs = case[0] if op == "point_equal" else [None, *case[0]]
                place = [*shared, None][at % (len(shared) + 1)]
                requests.append((kernel, inputs, {0: place} if place else {}))
                wanted.append(case)
        assert requests or op not in {x["op"] for x in self.section["functions"]}
        replies = self._program.call(requests)
        for (kernel, *_), case, (result, values) in zip(requests, wanted, replies, strict=True):
            _, status, answer = case
            assert result == status, (kernel["symbol"], case)
            if op == "point_encode":
                assert bytes(values[0]) == answer, (kernel["symbol"], case)
            elif op != "point_equal":
                assert self.reference.is_stored(bytes(values[0]), answer), (kernel["symbol"], case)

    def _as_kernel(self, op):
        sizes = dict.fromkeys("rpq", self.section["bytes"])
        sizes |= dict.fromkeys(("in", "out"), self.section["encoded_bytes"])
        sizes |= dict.fromkeys(("scalar", "u", "v"), self.curve.curve["scalar_bytes"])
        arguments = [
            {"name": name, "role": "out" if name in ("r", "out") else "in", "word": 8}
            | {
                "type": "bytes" if name in sizes else "uint32",
                "words": sizes.get(name, 1),
                "min": [],
            }
            for name in ARGUMENTS[op].split()
        ]
        returns = "int" if op in _RETURNING else None
        return {"target": self.curve.target, "returns": returns, "args": arguments}
