"""Both ways of making sums across lanes, run on plain numbers."""

import random
from functools import cache

import pytest

from limbsmith.ir.towers.circuit import Input, Part, Product, Sum
from limbsmith.ir.towers.routing import in_groups, route
from limbsmith.ir.towers.transposing import transposed_route


def random_sums(rng, lanes):
    """The given atoms, and groups of forms in them. As in a rule, some are alike in every lane."""
    rows = [[Input(row, lane) for lane in range(lanes)] for row in range(rng.randint(1, 4))]
    if rng.random() < 0.5:
        rows = [[Part(Product(0, [], [], None, 0), 0) for _ in row] for row in rows]
    atoms = [x for row in rows for x in row]

    def weights(count):
        return [rng.choice([1, 1, -1, 2, -3, 7]) for _ in range(count)]

    alike = weights(len(rows))
    forms = [dict(zip(column, alike, strict=True)) for column in zip(*rows, strict=True)]
    forms += [None] * rng.randint(0, 5)
    for number, form in enumerate(forms):
        form = form or dict(zip(rng.sample(atoms, 2), weights(2), strict=True))
        atoms.append(Sum(form, None, number))
    wanted = [{x: 1} for x in atoms[-len(forms) :]]
    for count in rng.choices([0, 1, 2], k=rng.randint(1, 2 * lanes)):
        wanted.append(dict(zip(rng.sample(atoms, count), weights(count), strict=True)))
    return rows, in_groups(wanted, lanes)


def run(routed, vectors, lanes):
    vectors = [*vectors]
    for layers in routed.sums:
        total = [0] * lanes
        for sign, exponent, picks in layers:
            for lane, pick in enumerate(picks):
                total[lane] += sign * vectors[pick[0]][pick[1]] << exponent if pick else 0
        vectors.append(total)
    return [vectors[at] for at in routed.results]


@pytest.mark.parametrize(("lanes", "limbs"), [(n, k + 1) for n in (2, 4, 8) for k in range(n)])
def test_each_lane_of_each_limb_gets_its_sum(lanes, limbs):
    for seed in range(25):
        rng = random.Random(seed)
        rows, groups = random_sums(rng, lanes)
        given = {x: (at, lane) for at, row in enumerate(rows) for lane, x in enumerate(row)}

        @cache
        def value(atom, limb, rng=rng):
            if isinstance(atom, Sum):
                return sum(weight * value(x, limb) for x, weight in atom.form.items())
            return rng.getrandbits(40)

        arguments = groups, given, len(rows)
        routed = transposed_route(*arguments, limbs) if limbs > 1 else route(*arguments)
        vectors = [[value(x, limb) for x in row] for row in rows for limb in range(limbs)]
        results = run(routed, vectors, lanes)
        assert len(results) == len(groups) * limbs
        for at, result in enumerate(results):
            for form, got in zip(groups[at // limbs], result, strict=True):
                if form is not None:
                    assert got == sum(k * value(x, at % limbs) for x, k in form.items()), seed
