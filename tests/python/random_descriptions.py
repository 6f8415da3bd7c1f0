"""Seeded descriptions of every family, with sizes at the edges of words and of methods."""

from itertools import count
from math import gcd
from random import Random

from test_curves_small import SHAPES, small_curve

import limbsmith
from limbsmith.codegen.targets import COMPILERS
from limbsmith.description.ops import OPS
from limbsmith.maths import gf2x

_EDGES = [16, 31, 32, 33, 63, 64, 65, 96, 127, 128, 129, 160, 191, 192, 224, 255, 256, 257, 384]
_LONG = [447, 448, 512, 521, 576, 705, 768, 1024, 1153, 1216, 1536]
_PRODUCTS = ["tmvp2", "tmvp2_diff", "tmvp3", "karatsuba", "karatsuba_diff", "karatsuba3", "toom3"]
_RULES = [*_PRODUCTS[3:], "toom4", "toom(0, 1, -1, 2, -2, 3, inf)", "tmvp2", "tmvp3"]
_SQUARES = ["sqr1", "sqr2", "sqr3", "sqr4way", "sqr5way"]
_SHAPES = ["{} * {}", "{} + {}", "{} - {}", "{}^2", "{} * {} - {} * {}", "({} + {}) * ({} - {})"]
_SHAPES += ["K * {} + {}", "K - {}", "-{}", "K * {} * {} + {}", "{} / D", "{}", "{} * {} * {}"]


def _bits(chance, long_share=0.1):
    if chance.random() < long_share:
        return chance.choice(_LONG) - chance.choice([0, 0, 1, 2, 31])
    return chance.choice([chance.choice(_EDGES), chance.randint(16, 400)])


def _tree(chance, rules, leaves=("schoolbook",), depth=2):
    if not depth or chance.random() < 0.3:
        return chance.choice(leaves)
    return f"{chance.choice(rules)}({_tree(chance, rules, leaves, depth - 1)})"


def _formula(chance, modulus):
    names = [f"x{at}" for at in range(chance.randint(1, 5))]
    inputs, steps = list(names), []
    divisors = [x for x in (2, 4, 3, 7) if gcd(x, modulus) == 1] or [1]
    for at in range(chance.randint(1, 7)):
        shape = chance.choice(_SHAPES).replace("D", str(chance.choice(divisors)))
        shape = shape.replace("K", str(chance.choice([2, 3, 8, 121666, 2**32 - 1, 2**70 + 1])))
        operands = [chance.choice(names[-4:] + names) for _ in range(shape.count("{}"))]
        steps.append(f"y{at} = {shape.format(*operands)}")
        names.append(f"y{at}")
    outputs = names[len(inputs) :][-chance.randint(1, 3) :]
    return {"f": {"inputs": inputs, "outputs": outputs, "steps": "\n".join(steps)}}


def _limbs(chance, bits, word):
    width = word - chance.choice([0, 0, *range(1, word // 3)])
    size = -(-bits // width)
    if width == word or chance.random() < 0.6:
        return size if width < word else [word] * (size - 1) + [bits - word * (size - 1)]
    return [-(-(at + 1) * bits // size) + (-at * bits // size) for at in range(size)]


def _with_choices(chance, description, bits, word, rules, leaves=("schoolbook",)):
    if chance.random() < 0.35:
        description["layout"] = {"limbs": _limbs(chance, bits, word), "word": word}
    if chance.random() < 0.4:
        description["mul"] = {"decomposition": _tree(chance, rules, leaves)}
    if chance.random() < 0.25:
        description["sqr"] = {"decomposition": _tree(chance, rules + _SQUARES, leaves, 1)}
    return description


def _pseudo_mersenne(chance, word):
    bits = _bits(chance, 0.05)
    size = min(chance.choice([1, 4, 4, 10, 10, 33, 64, bits // 2]), bits // 2)
    modulus = 2**bits - (chance.getrandbits(size) | 1)
    rules, leaves = [*_PRODUCTS, "split", "peel1"], ("schoolbook", "granger_scott")
    return _with_choices(chance, {"modulus": modulus}, bits, word, rules, leaves)


def _any_modulus(chance, word):
    bits = _bits(chance)
    # The first and the last moduli of a length strain different bounds.
    head = chance.choice([1 << bits - 1, (1 << bits) - (1 << bits - 12), 3 << bits - 2])
    description = {"modulus": head | chance.getrandbits(bits - chance.choice([1, 12])) | 1}
    if chance.random() < 0.4:
        description["reduce"] = {"method": chance.choice(["montgomery", "barrett"])}
    return _with_choices(chance, description, bits, word, _RULES)


def _sparse(chance, word):
    digit = chance.choice([32, 32, 64, 16, 56])
    size = chance.randint(3, 400 // digit)
    places = chance.sample(range(1, size), chance.randint(0, min(3, size - 1)))
    modulus = 2 ** (digit * size) + sum(chance.choice([1, -1]) << digit * at for at in places)
    description = {"modulus": modulus + chance.choice([1, -1] if places else [1, 95, 2**33 + 1])}
    if chance.random() < 0.5:
        description["reduce"] = {"method": chance.choice(["solinas", "montgomery"])}
    return _with_choices(chance, description, description["modulus"].bit_length(), word, _RULES)


def _polynomial_form(chance, _):
    bits, (f, parity) = (
        chance.choice([61, 64, 96, 128, 129, 200, 256]),
        chance.choice([("t^2 + 1", 0), ("t^3 + t - 1", 1), ("t^2 - t - 1", 1), ("t^4 - t + 1", 0)]),
    )
    t = (1 << bits) - chance.getrandbits(chance.choice([9, bits - 2])) & ~1 | parity
    description = {"modulus": f, "t": t}
    if chance.random() < 0.6:
        description["reduce"] = {"method": chance.choice(["montgomery", "barrett"])}
    if chance.random() < 0.4:
        description["mul"] = {"decomposition": _tree(chance, _RULES)}
    return description


def _integers(chance, word):
    bits = max(64, _bits(chance, 0.5))
    return _with_choices(chance, {"bits": bits}, bits, word, _RULES)


def _binary(chance, word):
    degree = min(_bits(chance, 0.03), 571)
    leaves = "clmul", "schoolbook", "comb", "comb_masked"
    rules = ["karatsuba", "karatsuba3", "tmvp2", "tmvp3"]
    description = {"bits": max(degree, 64), "carryless": True}
    if chance.random() < 0.85:
        places = chance.choice([range(1, min(degree, 30)), range(1, degree)])
        for attempt in count():
            terms = chance.sample(places, min(1 + attempt // 60 * 2, 7))
            polynomial = 1 << degree | 1 | sum(1 << at for at in terms)
            if not gf2x.least_factors(polynomial):
                break
        description = {"polynomial": hex(polynomial)}
        description |= {"reduce": {"method": "lazy"}} if chance.random() < 0.2 else {}
    _with_choices(chance, description, degree, word, rules, leaves)
    return {key: value for key, value in description.items() if key != "sqr"}


def _host(chance, word):
    description = chance.choice([_pseudo_mersenne, _pseudo_mersenne, _any_modulus])(chance, word)
    modulus, limbs = (
        description["modulus"],
        _limbs(chance, description["modulus"].bit_length(), word),
    )
    host = {"limbs": limbs, "word": word} | chance.choice(
        [
            {"inputs": "reduced", "outputs": "reduced"},
            {"inputs": "reduced", "outputs": "reduced", "montgomery": True},
            {"inputs": "3 * 2^w", "outputs": "1.1 * 2^w"},
            {"inputs": "2^w", "outputs": "reduced"},
            {"inputs": "1.65 * 2^w", "outputs": "1.01 * 2^(w - 1)", "signed": True},
        ]
    )
    ops = chance.sample(["mul", "sqr", "add", "sub", "neg", "muladd", "formula:f"], 2)
    host["functions"] = {f"host_{at}": {"op": op} for at, op in enumerate(ops)}
    host["dispatch"] = True
    return {"modulus": modulus, "host": host, "formulas": _formula(chance, modulus)}


def _curve(chance, _):
    return dict(small_curve(chance.choice(list(SHAPES)))[0])


FAMILIES = [_pseudo_mersenne] * 6 + [_any_modulus] * 4 + [_binary] * 3 + [_sparse, _host] * 2
FAMILIES += [_polynomial_form, _integers, _curve]


def random_description(seed):
    """With the back ends that might serve it, in random order."""
    chance = Random(seed)
    family = FAMILIES[seed % len(FAMILIES)]
    word = chance.choice([32, 64, 64])
    description = {"name": "f"} | family(chance, word)
    is_binary = "polynomial" in description or "carryless" in description
    kind = "binary" if is_binary else "integer" if "bits" in description else "prime"
    backends = [x for x in COMPILERS if x.target != "c" and kind in x.kinds and x.word == word]
    chance.shuffle(backends)
    if not {"host", "curve", "bits"} & description.keys():
        modulus = 2 if is_binary else description["modulus"]
        ops = [name for name, op in OPS.items() if op.steps and kind in op.kinds]
        description["formulas"] = _formula(chance, modulus if isinstance(modulus, int) else 21)
        description["ops"] = ["mul", "sqr", "formula:f", *chance.sample(ops, 4)]
        description["ops"] = [*dict.fromkeys(description["ops"])]
    return description, [backend.name for backend in backends]


def generated(seed, **options):
    """For one back end. None if the generator refuses all, as it does a layout that overflows."""
    description, backends = random_description(seed)
    for backend in backends:
        try:
            return limbsmith.generate(description, backends=backend, **options)
        except limbsmith.InputError as refusal:
            assert "certified" not in str(refusal), (description, backend, refusal)
    return None
