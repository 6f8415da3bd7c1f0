"""Calls each of a tower's functions on every back end, and compares it with the reference."""

import random
from functools import cache
from operator import mul

from running import Program
from tower_reference import Tower

RETURNING = "_is_zero", "_from_bytes"


def tower_functions(manifest):
    """As `Program` takes kernels, with the layout of each number in place."""
    tower, found = manifest["tower"], []
    for function in tower["functions"]:
        arguments = [
            x | {"min": [], "cells": [*_cells(x, function["lanes"], tower["layouts"])]}
            for x in function["args"]
        ]
        returns = function["op"].endswith(RETURNING) and ":" not in function["op"]
        found.append(function | {"args": arguments, "returns": returns})
    return found


def _cells(argument, lanes, layouts):
    """For each number: its limbs' indices, offsets and maxima, and what its value is below."""
    lanes = lanes if argument["type"] == "element" else 1
    for start, step, number in argument["numbers"]:
        layout = layouts[number]
        maximum, below = [int(x, 0) for x in layout["max"]], int(layout["below"] or "0", 0)
        for lane in range(lanes):
            indices = [(start + step * at) * lanes + lane for at in range(len(maximum))]
            yield [*zip(indices, layout["offsets"], maximum, strict=True)], below


def _drawn(argument, chance, kind, prime):
    """`kind` is how each number is drawn, or None to mix them."""
    words = [0] * argument["words"]
    for limbs, below in argument["cells"]:
        own = kind or chance.choice(["zero", "top", "random", "random", "edges"])
        most = sum(high << offset for _, offset, high in limbs)
        if below or own == "multiple":
            value = {"zero": 0, "top": below - 1, "edges": 1, "multiple": prime * (not below)}
            value = min(value.get(own, chance.randrange(below or 1)), most)
            for at, offset, high in reversed(limbs):
                words[at] = min(value >> offset, high)
                value -= words[at] << offset
            continue
        for at, _, high in limbs:
            choices = {"zero": [0], "top": [high], "edges": [0, high]}
            words[at] = chance.choice(choices.get(own, [chance.randint(0, high)]))
    return words


def _values(argument, words):
    values = []
    for limbs, below in argument["cells"]:
        values.append(sum(words[at] << offset for at, offset, _ in limbs))
        assert all(words[at] <= high for at, _, high in limbs), "a limb is out of bounds"
        assert not below or values[-1] < below, "a value is out of bounds"
    return values


class Oracle:
    def __init__(self, table):
        self.tower, self.formulas = Tower(table), table.get("formulas", {})
        self._images = cache(self._frobenius_images)

    def _frobenius_images(self, level):
        tower = self.tower
        images = [x**tower.prime for x in [*tower.variables.values()][:level]]
        found = []
        for powers in tower.basis(level):
            found.append(tower.element(0, [1]))
            for image, power in zip(images, powers, strict=False):
                found[-1] *= image**power if power else 1
        return found

    def check(self, function, given, result, returned):
        tower, arguments, op = self.tower, function["args"], function["op"]
        order = sorted(
            (at for at, x in enumerate(arguments) if x["type"] in ("element", "bytes")),
            key=lambda at: arguments[at].get("operand", at),
        )
        if formula := self.formulas.get(op.removeprefix("formula:")):
            named = (x.partition(":")[2].strip() for x in (*formula["outputs"], *formula["inputs"]))
            levels = [tower.names.index(x or formula["over"]) + 1 for x in named]
        else:
            name, op = op.split("_", 1)
            levels = [tower.names.index(name) + 1] * len(order)
        inputs, outputs, numbers = [], [], []
        for at, level in zip(order, levels, strict=True):
            argument, is_input = arguments[at], arguments[at]["role"] == "in"
            scale = int(function["scale"], 0) if argument["type"] == "element" else 1
            numbers = _values(argument, (given if is_input else returned)[at])[
                : tower.degree(level)
            ]
            (inputs if is_input else outputs).append(
                tower.element(level, [x * scale for x in numbers])
            )
        (a, *others), level = inputs, levels[0]
        if op == "inv":
            assert (a * outputs[0]).terms == (a * 0 + 1).terms if a.terms else not outputs[0].terms
            return
        if op in ("is_zero", "from_bytes"):
            assert result == (not a.terms if op == "is_zero" else -(max(numbers) >= tower.prime))
        wanted = {
            "mul": lambda: [a * others[0]],
            "sqr": lambda: [a * a],
            "add": lambda: [a + others[0]],
            "sub": lambda: [a - others[0]],
            "neg": lambda: [-a],
            "frobenius": lambda: [sum(map(mul, self._images(level), a.coefficients(level)))],
            "select": lambda: [others[0] if given[-1] else a],
            "is_zero": list,
            "from_bytes": lambda: [a],
            "to_bytes": lambda: [a],
        }.get(op, lambda: tower.formula(formula, inputs))()
        assert [x.terms for x in outputs] == [x.terms for x in wanted], function["symbol"]


def check_tower(directory, table, target, *, rounds=4, **options):
    """On extreme and random limbs, and in place. Gives the back ends that it has run."""
    program, oracle = Program(directory, target, listed=tower_functions, **options), Oracle(table)
    chance, requests = random.Random(0), []
    for function in program.kernels:
        arguments = function["args"]
        inputs = [at for at, x in enumerate(arguments) if x["role"] == "in" and x["cells"]]
        inputs = [at for at in inputs if arguments[at]["type"] != "uint32"]
        for kind in ["top", "multiple", "random", *[None] * rounds]:
            values = [
                chance.choice([0, 1, 1 << 31])
                if x["type"] == "uint32"
                else _drawn(x, chance, kind, oracle.tower.prime)
                for x in arguments
            ]
            output = next((at for at, x in enumerate(arguments) if x["role"] == "out"), None)
            is_shared = output is not None and kind != "random"
            requests.append(
                (function, values, {output: chance.choice(inputs)} if is_shared else {})
            )
    for (function, given, _), reply in zip(requests, program.call(requests), strict=True):
        oracle.check(function, given, *reply)
    return {function["backend"] for function in program.kernels}
