"""A tower, rules and a formula that nobody has seen are refused, or else right and proved."""

import os
import random
from math import prod

import pytest
from tower_programs import check_tower

import limbsmith
from limbsmith.codegen.targets.procedures import BACKENDS_BY_NAME
from limbsmith.description.tower import LEVEL_OPS
from limbsmith.maths.numbers import is_prime

TOWERS = 160 if os.environ.get("LIMBSMITH_LONG") else 3
CANCELLING = 122  # a seed where one lane's bounds rest on terms that cancel in an inner sum
BACKENDS = "adx", "ifmax8", "a64", "avx2x4", "armv6", "a64_neonx2", "x64", "neonx2", "ifmax4"
SHAPES = [
    (2,),
    (3,),
    (4,),
    (5,),
    (2, 2),
    (2, 3),
    (3, 2),
    (2, 2, 2),
    (2, 5),
    (3, 3),
    (4, 2),
    (2, 3, 2),
]
RULES = (
    "schoolbook",
    "karatsuba",
    "karatsuba_diff",
    "karatsuba3",
    "toom3",
    "toom(0, 1, -2)",
    "toom4",
)
SQUARINGS = "sqr1", "sqr2", "sqr3", "sqr4way", "sqr5way", "complex"
VARIABLES = "uvw"


def prime(chance):
    bits = chance.choice([17, 31, 61, 64, 65, 127, 128, 190, 254, 256, chance.randint(48, 330)])
    start = chance.choice(
        [(1 << bits) - 999, (1 << bits - 1), chance.getrandbits(bits) | 1 << bits - 1]
    )
    return next(x for x in range(start | 1, 2 * start, 2) if is_prime(x))


def polynomial(chance, level, degree):
    def coefficient():
        numbers = [chance.randint(-3, 3), chance.randint(1, 11), chance.getrandbits(70)]
        terms = (f"{chance.choices(numbers, (6, 6, 1))[0]}*{x}" for x in ("1", *VARIABLES[:level]))
        return f"({' + '.join(terms)})"

    powers = [0, *(at for at in range(1, degree) if chance.random() < 0.25)]
    own = VARIABLES[level]
    return " + ".join(
        [f"{own}^{degree}", *(coefficient() + f"*{own}^{at}" * bool(at) for at in powers)]
    )


def tree(chance, names):
    name = chance.choice(names)
    has_child = name not in ("schoolbook", "complex") and chance.random() < 0.3
    return f"{name}({chance.choice(RULES)})" if has_child else name


def formula(chance, shape):
    names, steps = ["a", "b", "a[0]", f"a[{shape[-1] - 1}]", "b[1]"], []
    for at in range(chance.randint(1, 5)):
        x, y, z = chance.choices(names, k=3)
        variable, number = (
            chance.choice(VARIABLES[: len(shape)]),
            chance.choice([2, 3, 300, 10**30]),
        )
        forms = f"{x} * {y} - {z}", f"({x} - {y})^2", f"{number} * {x} + {variable} * {y} + 5"
        forms += f"{x} / {number} - {y} * {z}", f"{x} * ({y} + {number} * {variable}) + {z}^2"
        steps.append(f"t{at} = {chance.choice(forms)}")
        names += [f"t{at}"] * 2
    steps.append(f"r = {names[-1]}; s = {chance.choice([*names, '7', 'a - a'])}")
    inputs = ["a", f"b: f{chance.randrange(len(shape))}"]
    return {
        "over": f"f{len(shape) - 1}",
        "inputs": inputs,
        "outputs": ["r", "s"],
        "steps": "\n".join(steps),
    }


def irreducible(chance, table, level, degree):
    for _ in range(100):
        table["extensions"][f"f{level}"] = {"polynomial": polynomial(chance, level, degree)}
        try:
            return limbsmith.description.from_mapping(table)
        except limbsmith.InputError as error:
            assert "reducible" in error.cause
    raise AssertionError("every polynomial was refused")


def generated(chance, backend):
    shape, table = chance.choice(SHAPES), {"name": "t", "modulus": prime(chance), "extensions": {}}
    for level, degree in enumerate(shape):
        irreducible(chance, table, level, degree)
    for own in table["extensions"].values():
        for op, names in (("mul", RULES), ("sqr", RULES + SQUARINGS)):
            own |= (
                {op: tree(chance, names)} if chance.random() < 2 / (1 + prod(shape)) + 0.2 else {}
            )
    table["formulas"] = {"g": formula(chance, shape)}
    ops = ["g", *(f"f{chance.randrange(len(shape))}_{op}" for op in chance.sample(LEVEL_OPS, 3))]
    ops.append(f"f{len(shape) - 1}_{chance.choice(['mul', 'sqr'])}")
    if chance.random() < 0.25 + 0.25 * bool(BACKENDS_BY_NAME[backend].unit):
        table["host"] = host(chance, table["modulus"].bit_length(), ops)
    else:
        table["ops"] = ops
    try:
        fallback = "c32" if BACKENDS_BY_NAME[backend].word == 32 and "host" not in table else "c64"
        return table, limbsmith.generate(table, backends=[backend, fallback])
    except limbsmith.InputError as error:
        assert error.key and error.hint
        return None


def host(chance, bits, ops):
    word = chance.choice([32, 64])
    width = chance.choice([word, word, word - 6])
    served = [x for x in ops if not x.endswith(("select", "is_zero", "bytes"))]
    return {
        "limbs": [width] * -(-bits // width),
        "word": word,
        "inputs": chance.choice(["reduced", "2^w - 1", "3 * 2^w" if width < word else "reduced"]),
        "outputs": "reduced",
        "montgomery": chance.random() < 0.7,
        "dispatch": True,
        "functions": {f"their_{op}": {"op": op} for op in served},
    }


@pytest.mark.needs("aarch64-linux-gnu-ld", "arm-linux-gnueabihf-ld", "nasm")
@pytest.mark.parametrize("seed", sorted({*range(TOWERS), CANCELLING}))
def test_a_random_tower_is_right_and_proved(seed, tmp_path):
    chance, backend = random.Random(seed), BACKENDS[seed % len(BACKENDS)]
    table, files = next(filter(None, (generated(chance, backend) for _ in range(50))))
    print(table)
    files.write(tmp_path)
    assert backend in check_tower(tmp_path, table, BACKENDS_BY_NAME[backend].target, rounds=2)
    assert check_tower(tmp_path, table, "c", rounds=2)
    report = limbsmith.verify(tmp_path, jobs=1)
    assert report.ok, report.text()
    assert not [each.symbol for each in report.verdicts if each.searched]
