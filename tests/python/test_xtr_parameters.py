"""Finding XTR's parameters, refusing wrong ones, and the formulas as polynomials."""

import json
from itertools import product

import pytest
from click.testing import CliRunner
from xtr_reference import ONE, G, Sextic

import limbsmith
from limbsmith import resources
from limbsmith.cli import main
from limbsmith.description import from_mapping, load, read_table
from limbsmith.description.decoding import decode_toml
from limbsmith.maths import numbers
from limbsmith.search.xtr_parameters import find

GOOD = read_table("xtr170")
P, ORDER = load("xtr170").modulus, load("xtr170").xtr.order
X1, X2 = load("xtr170").xtr.base
CUBE = {"inputs": ["x"], "outputs": ["y"], "steps": "y = x^2 * x"}


def _changed(**xtr):
    return {"xtr": GOOD["xtr"] | xtr}


@pytest.mark.parametrize(
    ("changes", "key", "cause"),
    [
        ({"modulus": P + 6}, "modulus", "not prime"),
        ({"modulus": "2^127 - 1"}, "modulus", "not 2 modulo 3"),
        ({"modulus": "2^1279 - 1"}, "modulus", "1279 bits"),
        ({"modulus": None, "reduce": None, "polynomial": "x^233 + x^74 + 1"}, "xtr", "prime field"),
        ({"modulus": None, "reduce": None, "bits": 256}, "xtr", "prime field"),
        ({"curve": {}}, "xtr", "[curve]"),
        ({"host": {}}, "xtr", "[host]"),
        ({"formulas": {"exp": CUBE}}, "formulas.exp", "keeps the name"),
        ({"formulas": {"trace_add": CUBE}}, "formulas.trace_add", "keeps the name"),
        ({"xtr": 1}, "xtr", "a table"),
        ({"xtr": {"order": ORDER}}, "xtr.base", "missing"),
        (_changed(cofactor=1), "xtr", "cofactor"),
        *((_changed(order=x), "xtr.order", "divisor") for x in (ORDER + 6, 0, -ORDER, "2^9000")),
        *((_changed(order=x), "xtr.order", "not a prime") for x in (1, 3, 3 * ORDER)),
        (_changed(order=1.5), "xtr.order", "expected a number"),
        *((_changed(base=x), "xtr.base", "x1") for x in ("5", [X1], [X1, X2, 1])),
        (_changed(base=[X1 + P, X2]), "xtr.base", "range"),
        (_changed(base=[-3, -3]), "xtr.base", "neutral"),
        *((_changed(base=x), "xtr.base", "that order") for x in ([X1 + 1, X2], [0, 0], [3, 0])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_parameters_are_refused(changes, key, cause):
    with pytest.raises(limbsmith.InputError) as caught:
        limbsmith.generate({k: v for k, v in (GOOD | changes).items() if v is not None})
    assert caught.value.key == key and cause in caught.value.cause


@pytest.mark.parametrize(
    ("bits", "form", "order_bits"),
    [
        *((bits, "lwpfi", None) for bits in (32, 33, 64, 101)),
        *((bits, "montgomery", order) for bits, order in ((32, 16), (65, 55), (128, 40))),
    ],
)
def test_found_parameters_are_a_group_of_the_right_size(bits, form, order_bits):
    description = from_mapping(
        decode_toml(find(bits, form, order_bits).description("found").encode())
    )
    p, xtr = description.modulus, description.xtr
    assert p.bit_length() == bits and xtr.order.bit_length() == (order_bits or bits)
    assert bool(description.form) == (form == "lwpfi")
    assert numbers.is_prime(xtr.order) and Sextic(p, *xtr.base).power(G, xtr.order) == ONE


def test_the_search_gives_the_bundled_descriptions():
    for name, form in (("xtr170", "montgomery"), ("xtr248", "lwpfi")):
        found = find(int(name[3:]), form).description(name)
        assert found == resources.bundled("xtr")[name].read_text()
    assert find(64, "montgomery", seed="a") != find(64, "montgomery", seed="b")


def _search(options, out):
    return CliRunner().invoke(main, ["search", "xtr", *options.split(), "--out", str(out)])


def test_the_command_writes_a_description_and_replaces_no_other(tmp_path):
    data = json.loads(_search("--bits 96 --order-bits 64 --name mine --json", tmp_path).output)
    description = load(data["file"])
    assert (description.name, hex(description.xtr.order)) == ("mine", data["order"])
    assert _search("--bits 96 --name mine", tmp_path).exit_code == 2
    assert load(data["file"]) == description


@pytest.mark.parametrize(
    "options",
    [
        *("--bits 31", "--bits 1025", "--bits 64 --form edwards", "--bits 64 --name a/b"),
        *("--bits 64 --order-bits 55", "--bits 64 --order-bits 15"),
        *("--bits 64 --form lwpfi --seed 1", "--bits 64 --form lwpfi --order-bits 32"),
    ],
)
def test_the_command_refuses_bad_options(options, tmp_path):
    result = _search(options, tmp_path)
    assert result.exit_code == 2 and options.split()[-2] in result.output
    assert not [*tmp_path.iterdir()]


def test_the_formulas_are_their_definitions():
    """Two polynomials of degree below n in each variable are equal if they agree on a grid of n."""
    formulas = read_table(resources.bundled("traces")["xtr"])["formulas"]

    def times(x, y):
        """a a = a^2, a a^2 = -a - a^2 and a^2 a^2 = a."""
        mixed = x[0] * y[1] + x[1] * y[0]
        return x[1] * y[1] - mixed, x[0] * y[0] - mixed

    def total(*terms):
        return tuple(sum(weight * x[at] for weight, x in terms) for at in (0, 1))

    one = (-1, -1)
    definitions = {
        "trace_add": lambda w, x, y, z: total((1, times(w, x)), (-1, times(x[::-1], y)), (1, z)),
        "trace_double": lambda x: total((1, times(x, x)), (-2, x[::-1])),
        "trace_triple": lambda x: total(
            (1, times(x, times(x, x))), (-3, times(x, x[::-1])), (3, one)
        ),
    }
    assert definitions.keys() == formulas.keys()
    for name, formula in formulas.items():
        steps = compile(formula["steps"], name, "exec")
        size = 3 if name == "trace_add" else 5
        for point in product(range(size), repeat=len(formula["inputs"])):
            values = dict(zip(formula["inputs"], point, strict=True))
            exec(steps, values)
            pairs = zip(point[::2], point[1::2], strict=True)
            assert (values["r1"], values["r2"]) == definitions[name](*pairs), name


def test_rust_gets_the_functions():
    files = limbsmith.generate(
        decode_toml(find(32, "montgomery").description("small").encode()), targets="c", emit="cargo"
    ).files
    assert (
        "(out: &mut [u8; 8], a: &[u8; 3], b: &[u8; 3], traces: &[u8; 32])"
        in files["rust/small/mod.rs"]
    )
