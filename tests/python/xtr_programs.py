"""Builds XTR's exponentiations for any target, and checks them against GF(p^6)."""

from functools import cache

from loop_programs import LoopProgram
from xtr_reference import ONE, G, Sextic


class Group:
    def __init__(self, p, order, base):
        self.p, self.order, self.field = p, order, Sextic(p, *base)
        assert self.field.power(G, order) == ONE
        self.element = cache(lambda n: self.field.power(G, n % order))

    def trace(self, n):
        return self.field.trace(self.element(n))

    def answer(self, element):
        """The status and the output."""
        trace = self.field.trace(element)
        return (-1, bytes(len(trace))) if element == ONE else (0, trace)


group_of = cache(Group)


class XtrProgram(LoopProgram):
    def __init__(self, generated, directory, target, **options):
        super().__init__(generated, directory, target, "xtr", **options)
        self.is_optimised = "-O0" not in self._cc
        self.xtr = xtr = self._section
        base = tuple(int(x, 0) for x in xtr["base"])
        self.group = group_of(int(self._manifest["modulus"], 0), int(xtr["order"], 0), base)
        self.base = self.group.trace(1)
        self.largest = 256 ** xtr["exponent_bytes"] - 1

    def check(self, op, cases):
        """Each case is the inputs, with exponents as numbers, and the status and output."""
        requests, wanted = [], []
        for kernel in (x for x in self._program.kernels if x["op"] == op):
            has_output = kernel["args"][0]["role"] == "out"
            for at, (inputs, answer) in enumerate(cases):
                shared = at % len(kernel["args"]) * has_output
                values = [None] * has_output + [*map(self._encoded, inputs)]
                requests.append((kernel, values, {0: shared} if shared else {}))
                wanted.append((kernel["symbol"], inputs, answer))
        assert requests
        replies = self._program.call(requests)
        for (*call, answer), (status, values) in zip(wanted, replies, strict=True):
            assert (status, bytes(values.get(0, b""))) == answer, call

    def check_single(self, exponents, k):
        """On the base, and on its k-th power."""
        group = self.group
        self.check("exp_base", [([n], group.answer(group.element(n))) for n in exponents])
        cases = [([n, group.trace(k)], group.answer(group.element(k * n))) for n in exponents]
        self.check("exp", cases)
        self.check("exp_vartime", cases)

    def check_double(self, pairs, u, v):
        group = self.group
        traces = b"".join(map(group.trace, (u, v, u - v, u - 2 * v)))
        cases = [([a, b, traces], group.answer(group.element(a * u + b * v))) for a, b in pairs]
        self.check("exp_double_vartime", cases)

    def _encoded(self, value):
        return value.to_bytes(self._size("exponent"), "big") if isinstance(value, int) else value

    def _arguments(self, op):
        trace, exponent = self._size("trace"), ("scalar", self._size("exponent"))
        out, point = ("out", trace), ("point", trace)
        return {
            "exp_base": [out, exponent],
            "trace_check": [point],
            "exp_double_vartime": [out, exponent, exponent, ("point", 4 * trace)],
        }.get(op, [out, exponent, point])
