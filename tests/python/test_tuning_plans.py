"""Saved plans and schedules: whatever a file says, the kernels are right or the file is refused."""

import json
import random
import shutil
from dataclasses import replace

import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from portable import GCC, needs_cross_tools
from running import CROSS, Program
from toolchain import run, sources

import limbsmith
from limbsmith import resources
from limbsmith.codegen.moves import Move
from limbsmith.codegen.targets import BACKENDS
from limbsmith.description import from_mapping, load
from limbsmith.description.ops import PRODUCTS
from limbsmith.errors import UnsupportedError
from limbsmith.planning import saved
from limbsmith.planning.cyclic.choice import plans_for, recipe_of
from limbsmith.planning.entries import Conditions, Tuned
from limbsmith.planning.pipeline import build_backend
from limbsmith.planning.recipes import Space
from limbsmith.planning.saved import Saved, Subject
from limbsmith.planning.search import Search
from limbsmith.planning.specs import Specs
from limbsmith.protocols.hosts.tuning import tunable
from limbsmith.tuning.candidates import Evaluator
from limbsmith.tuning.mutations import rescheduled

FIELD = {"name": "f", "modulus": "2^127 - 1", "ops": ["mul", "sqr"]}
BY_NAME = {backend.name: backend for backend in BACKENDS}

# Files of format 1 are in users' repositories. This one must never stop working.
FORMAT_1 = """{"format": 1, "kind": "prime", "modulus": "0x7fffffffffffffffffffffffffffffff",
 "bits": 127, "given": {}, "backends": {"x64": {
  "conditions": {"method": "measured", "cpu": "some CPU", "goal": "latency"},
  "representation": {"limbs": "3x32 31", "headroom": "sums"},
  "mul": {"cycles": 30, "decomposition": "tmvp2(schoolbook)", "wrap": "operands",
          "carry": "halves", "shared_first": true, "moves": "t3.0.1 n12.2 s20.4 c3"},
  "sqr": {"cycles": 20, "decomposition": "schoolbook", "wrap": "sums", "carry": "serial"}}}}"""


def generate(tmp_path, plan, field=FIELD, backends="x64"):
    path = tmp_path / "f.plan.json"
    path.write_text(plan if isinstance(plan, str) else json.dumps(plan))
    return limbsmith.generate(field, backends=backends, plan=path)


def kernel(generated, symbol="f_mul_x64"):
    return next(
        x for x in json.loads(generated.files["f.json"])["kernels"] if x["symbol"] == symbol
    )


def check(generated, folder):
    generated.write(folder)
    for target in CROSS:
        if f"f_{target}.S" in generated.files:
            assert oracle.check_program(Program(folder, target), rounds=10)


def changed(path, value):
    plan = entry = json.loads(FORMAT_1)
    *tables, key = path.split(".")
    for table in tables:
        entry = entry[table]
    entry[key] = value
    return plan


def test_a_plan_of_format_1_is_followed(tmp_path):
    generated = generate(tmp_path, FORMAT_1)
    assert not generated.notes
    assert kernel(generated)["decomposition"] == "tmvp2(schoolbook)"
    assert kernel(generated)["args"][0]["words"] == 4
    unscheduled = generate(tmp_path, changed("backends.x64.mul.moves", ""))
    assert unscheduled.files["f_x86_64.S"] != generated.files["f_x86_64.S"]
    check(generated, tmp_path / "out")


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("representation.limbs", "3x32 30"),
        ("representation.limbs", "2x64"),
        ("representation.headroom", "plenty"),
        ("representation.unheard_of", True),
        ("mul.wrap", "words"),
        ("mul.unheard_of", 1),
        ("mul.decomposition", "comb"),
        ("mul.decomposition", "no_such_rule"),
        ("mul.decomposition", "tmvp2(schoolbook, schoolbook)"),
    ],
)
def test_a_plan_that_no_longer_fits_gives_way_with_a_note(tmp_path, path, value):
    generated = generate(tmp_path, changed(f"backends.x64.{path}", value))
    assert "ignored the plan for x64" in generated.notes[0]
    assert kernel(generated) == kernel(limbsmith.generate(FIELD, backends="x64"))


@pytest.mark.parametrize(
    "given_", [{"layout": {"limbs": 3}}, {"mul": {"decomposition": "karatsuba"}}]
)
def test_the_description_binds_a_plan(tmp_path, given_):
    generated = generate(tmp_path, FORMAT_1, FIELD | given_)
    assert "ignored the plan" in " ".join(generated.notes)
    assert kernel(generated) == kernel(limbsmith.generate(FIELD | given_, backends="x64"))


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ("", "not valid JSON"),
        (FORMAT_1[:200], "not valid JSON"),
        ("[1]", "not a file that"),
        (changed("format", 2), "this version reads format 1"),
        (changed("modulus", "0x1f"), "another field"),
        (changed("backends.x64.mul.moves", "t1.2 x"), "list of moves"),
        (changed("backends.x64.mul.cycles", float("nan")), "positive number"),
        (changed("backends.x64.sqr", None), "not an object"),
    ],
)
def test_a_broken_file_is_refused_by_name(tmp_path, plan, cause):
    with pytest.raises(limbsmith.InputError, match=cause) as refusal:
        generate(tmp_path, plan)
    assert refusal.value.source.endswith("f.plan.json") and refusal.value.hint


def paths(table, prefix=""):
    for key, value in table.items():
        yield prefix + key
        yield from paths(value, f"{prefix}{key}.") if isinstance(value, dict) else ()


@settings(max_examples=150)
@given(
    st.sampled_from([*paths(json.loads(FORMAT_1))]),
    st.sampled_from([None, True, -1, 1.5, 10**30, "", "x", [], [[]], {}, {"a": {}}]),
)
def test_no_value_in_a_plan_gives_a_traceback(tmp_path_factory, path, value):
    file = tmp_path_factory.getbasetemp() / "any.plan.json"
    file.write_text(json.dumps(changed(path, value)))
    try:
        plans = saved.read(file)
    except limbsmith.InputError as error:
        assert error.source == str(file)
    else:
        assert build_backend(from_mapping(FIELD), BY_NAME["x64"], Specs(("mul",)), plans).kernels


def test_a_plan_beside_its_description_is_found_until_the_field_changes(tmp_path):
    source = tmp_path / "f.toml"
    source.write_text('modulus = "2^127 - 1"\nops = ["mul"]\n')
    (tmp_path / "f.plan.json").write_text(FORMAT_1)
    assert kernel(limbsmith.generate(source, backends="x64"))["args"][0]["words"] == 4
    assert "tmvp2(schoolbook)" in limbsmith.explain(source, backend="x64").text()
    source.write_text('modulus = "2^107 - 1"\nops = ["mul"]\n')
    assert "another field" in limbsmith.generate(source, backends="x64").notes[0]


@pytest.fixture
def bundle(tmp_path, monkeypatch):
    """A folder of bundled plans of the test's own."""
    shutil.copytree(resources.DESCRIPTIONS / "rules", tmp_path / "rules")
    (tmp_path / "plans").mkdir()
    monkeypatch.setattr(resources, "DESCRIPTIONS", tmp_path)
    saved._bundled.cache_clear()
    yield tmp_path / "plans"
    saved._bundled.cache_clear()


def test_a_bundled_plan_serves_any_description_that_leaves_its_choices_open(bundle):
    (bundle / "other_name.plan.json").write_text(FORMAT_1)
    spelled = FIELD | {"modulus": str(2**127 - 1)}
    assert kernel(limbsmith.generate(spelled, backends="x64"))["args"][0]["words"] == 4
    bound = limbsmith.generate(spelled, backends="x64", limbs=3)
    assert kernel(bound)["args"][0]["words"] == 3
    assert not any("plan" in note for note in bound.notes)


def test_a_bundled_plan_that_was_bound_does_not_serve_an_open_description(bundle):
    (bundle / "f.plan.json").write_text(json.dumps(changed("given", {"limbs": "32,32,32,31"})))
    assert kernel(limbsmith.generate(FIELD, backends="x64"))["args"][0]["words"] != 4


@pytest.mark.parametrize(("cycles", "first"), [(29, "adx"), (31, "x64")])
def test_dispatch_follows_the_measurements(tmp_path, cycles, first):
    plan = json.loads(FORMAT_1)
    plan["backends"]["adx"] = changed("backends.x64.mul.cycles", cycles)["backends"]["x64"]
    generated = generate(tmp_path, plan, backends="adx,x64")
    assert json.loads(generated.files["f.json"])["backends"][0]["name"] == first
    assert ("return limbsmith_f_use_adx" in generated.files["f.c"]) == (first == "adx")


@needs_cross_tools
@pytest.mark.parametrize(
    ("raced_on", "chosen"), [(25, ["avx2", "x64", "x64"]), (26, ["avx2", "avx2", "avx2"])]
)
def test_a_race_on_an_older_core_does_not_decide_for_zen_5(tmp_path, raced_on, chosen):
    plan = changed("backends.x64.conditions.cpu", f"AMD EPYC (family {raced_on}, model 1)")
    quick = {"cycles": 1, "decomposition": "schoolbook"}
    plan["backends"]["avx2"] = plan["backends"]["x64"] | {
        "representation": {"limbs": "22 5x21", "headroom": "sums"},
        "mul": quick,
        "sqr": quick,
    }
    generated = generate(tmp_path, plan, backends="avx2,x64")
    assert not generated.notes
    generated.write(tmp_path / "out")
    main = '#include <stdio.h>\n#include "f.h"\nint main(void) { return puts(f_backend()) < 0; }'
    (tmp_path / "main.c").write_text(main)
    files = [tmp_path / "main.c", *sources(tmp_path / "out")]
    run(GCC["x86_64"], "-static", f"-I{tmp_path / 'out'}", *files, "-o", tmp_path / "main")
    cpus = [f"max,family={family}" for family in (25, 26, 27)]
    assert [run("qemu-x86_64", "-cpu", cpu, tmp_path / "main").strip() for cpu in cpus] == chosen


def test_without_measurements_dispatch_passes_over_a_vector_back_end_that_the_model_finds_slow():
    generated = limbsmith.generate(FIELD, backends="avx2,adx")
    assert json.loads(generated.files["f.json"])["backends"][0]["name"] == "adx"


@pytest.mark.parametrize(
    "field",
    [
        {"modulus": "2^221 - 3", "mul": {"decomposition": "tmvp2(schoolbook)"}},
        {"modulus": "2^192 - 2^64 - 1", "reduce": {"method": "montgomery"}},
        {"polynomial": "x^163 + x^7 + x^6 + x^3 + 1"},
        {"polynomial": "x^127 + x + 1", "mul": {"decomposition": "comb"}},
        {"bits": 1024, "mul": {"decomposition": "karatsuba"}, "ops": ["mul"]},
    ],
    ids=lambda field: str(next(iter(field.values()))),
)
def test_any_moves_leave_every_back_end_right(tmp_path, field):
    field = {"name": "f", "ops": ["mul", "sqr"]} | field
    description, chance, plans, moved = from_mapping(field), random.Random(1), {}, 0
    for backend in BACKENDS:
        if description.kind not in backend.kinds or backend.target == "c":
            continue
        try:
            search = Search(description, backend)
            plan = search.plan()
        except UnsupportedError:
            continue
        evaluator, recipes = Evaluator(Space(search), "latency", None, None), {}
        for op in PRODUCTS:
            start = evaluator.rebuild(evaluator.space.recipe(search.trial(plan, op).plan, op))
            interleaving = Move("i", chance.randrange(40), chance.randrange(300))
            recipe = replace(start.recipe, moves=(interleaving,))
            for _ in range(60):
                recipe = rescheduled(recipe, start.schedule, chance)
            recipes[op] = recipe
            moved += not evaluator.rebuild(recipe).is_same_code(start)
        conditions = Conditions("modelled", "", "latency")
        plans[backend.name] = Tuned(recipes, dict.fromkeys(PRODUCTS, 1), conditions)
    assert moved > len(plans)
    assert {BY_NAME[name].target for name in plans} == {"x86_64", "aarch64", "armv7"}
    generated = generate(tmp_path, Saved(Subject.of(description), plans).text(), field, ())
    assert not any("ignored" in note for note in generated.notes)
    check(generated, tmp_path / "out")


def test_every_bundled_plan_is_one_that_its_search_offers():
    files = sorted((resources.DESCRIPTIONS / "plans").iterdir())
    assert files
    hosts = {name.replace("-", "_"): name for name in resources.bundled("hosts")}
    for path in files:
        name, plans = path.name.removesuffix(saved.SUFFIX), saved.read(path)
        description = load(hosts.get(name, name))
        if description.host:
            description = tunable(description, description.host)
        assert plans.subject == Subject.of(description)
        for name, tuned in plans.backends.items():
            if description.ring:
                plan = plans_for(description, BY_NAME[name], None)[0]["mul"]
                assert recipe_of(plan, "mul") == tuned.recipes["mul"]
                continue
            space = Space(Search(description, BY_NAME[name]))
            assert all(space.plan(recipe) for recipe in tuned.recipes.values())
