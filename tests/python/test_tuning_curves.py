"""`tune` on a curve's whole operations, and plans with entries for several cores.

No test here asserts a measured time.
"""

import json
from dataclasses import replace
from random import Random

import pytest
from curve_programs import CurveProgram
from portable import GCC, needs_cross_tools
from running import has_features, native_target
from test_tuning_plans import FIELD, FORMAT_1, changed, generate, kernel
from toolchain import run

import limbsmith
from limbsmith.codegen.targets import core_in
from limbsmith.description import from_mapping
from limbsmith.planning import saved
from limbsmith.planning.entries import Conditions, Loops, TunedLoops
from limbsmith.planning.saved import Saved, Subject
from limbsmith.tuning import loop_choices, loops
from limbsmith.tuning.machine import Machine

ORDER = 1049791
CURVE = {"form": "weierstrass", "a": 0, "b": 168, "base": [1, 13], "order": ORDER, "cofactor": 1}
TOY = {"name": "toy", "modulus": 2**20 - 3, "curve": CURVE}
ZEN3, ZEN5 = (f"AMD EPYC (family {family}, model 1)" for family in (25, 26))
on_x86 = pytest.mark.skipif(native_target() != "x86_64", reason="races x86-64's back ends")


def plan_of(path, *entries, description=TOY):
    """Each is a back end, a CPU, the cycles of both ops, and choices."""
    described = from_mapping({x: y for x, y in description.items() if x != "host"})
    digest, ops = saved.curve_digest(described.curve), ("scalarmult", "scalarmult_base")
    tuned = (
        TunedLoops(
            digest, name, each, dict.fromkeys(ops, cycles), Conditions("measured", cpu, "latency")
        )
        for name, cpu, cycles, each in entries
    )
    path.write_text(Saved(Subject.of(described)).with_loops(tuned).text())
    return path


def functions(generated, op):
    listed = json.loads(generated.files["toy.json"])["curve"]["functions"]
    return {x["backend"]: x for x in listed if x["op"] == op and x["target"] != "c"}


@pytest.mark.parametrize(
    ("report", "core"),
    [
        (ZEN3, "zen3"),
        ("AMD EPYC (family 25, model 17)", "zen4"),
        (ZEN5, "zen5"),
        ("Xeon (family 6, model 143)", "sapphirerapids"),
        ("Cortex-A76", "neoverse-n1"),
        ("Xeon (family 6, model 850)", "Xeon (family 6, model 850)"),
    ],
)
def test_a_core_is_known_by_its_report(report, core):
    assert core_in(report) == core


def test_a_plan_keeps_each_cores_entry_and_generate_can_ask_for_one(tmp_path):
    (path := tmp_path / "f.plan.json").write_text(
        json.dumps(changed("backends.x64.conditions.cpu", ZEN3))
    )
    before = saved.read(path).backends["x64"]
    for _ in range(2):  # a core's second run replaces its first
        limbsmith.tune(FIELD, cpu="zen5", backends="x64", budget=0.5, out=tmp_path, fresh=True)
    plans = saved.read(path)
    assert [x.conditions.core for x in plans.entries("x64")] == ["zen5", "zen3"]
    assert plans.entries("x64", "zen3")[0] == before
    for cpu, is_first_plan in ((None, False), ("zen5", False), ("skylake", False), ("Zen 3", True)):
        generated = limbsmith.generate(FIELD, backends="x64", plan=path, cpu=cpu)
        assert (kernel(generated)["args"][0]["words"] == 4) == is_first_plan
    with pytest.raises(limbsmith.InputError, match="unknown CPU"):
        limbsmith.generate(FIELD, cpu="zen9")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("curves", {}, "curves: is not a list"),
        ("curves", [3], r"curves\[0\]: is missing, or is not an object"),
        ("curves", [{"window": 9}], "window"),
        ("curves", [{"teeth": 0}], "teeth"),
        ("other_cores", [{"backend": "x64"}], "representation"),
    ],
)
def test_a_damaged_entry_is_refused(tmp_path, key, value, message):
    with pytest.raises(limbsmith.InputError, match=message):
        generate(tmp_path, json.loads(FORMAT_1) | {key: value})


@on_x86
def test_generate_follows_the_loops_of_a_plan_but_the_description_comes_first(tmp_path):
    choices = Loops(window=3, teeth=2, inversion="masks 4.4.9")
    path = plan_of(tmp_path / "p.json", ("x64", ZEN3, 9, choices))
    options = {"backends": "x64,c64", "plan": path}
    generated = limbsmith.generate(TOY, **options)
    assert functions(generated, "scalarmult")["x64"]["window"] == 3
    assert functions(generated, "scalarmult_base")["x64"]["comb"]["teeth"] == 2
    program = CurveProgram(generated, tmp_path / "out", "x86_64")
    program.check_against_reference([(ORDER + x, program.base) for x in range(-20, 20)])
    plan_of(path, ("x64", ZEN3, 9, replace(choices, inversion="none such")))
    assert (
        limbsmith.generate(TOY, **options).files["toy_x86_64.S"] != generated.files["toy_x86_64.S"]
    )

    fixed = TOY | {"curve": CURVE | {"method": "ladder"}}
    plan_of(path, ("x64", ZEN3, 9, choices), description=fixed)
    assert functions(limbsmith.generate(fixed, **options), "scalarmult")["x64"]["window"] is None


@on_x86
@needs_cross_tools
def test_each_cores_race_decides_for_it_in_assembly_too(tmp_path):
    host = {"byte_order": "big", "status": True, "dispatch": True}
    description = TOY | {"host": host | {"functions": {"times": {"op": "scalarmult"}}}}
    races = [("avx2x4", ZEN3, 1), ("x64", ZEN3, 2), ("avx2x4", ZEN5, 2), ("x64", ZEN5, 1)]
    path = plan_of(tmp_path / "p.json", *((*race, Loops()) for race in races))
    limbsmith.generate(description, backends="avx2x4,x64", plan=path).write(tmp_path / "out")
    assert limbsmith.verify(tmp_path / "out", jobs=1).ok
    # Each back end's function is made to return a number of its own.
    text = (tmp_path / "out/toy_x86_64.S").read_text()
    for number, backend in enumerate(("avx2x4", "x64"), 1):
        start = f"limbsmith_begin LIMBSMITH_SYMBOL(times_{backend})\n"
        text = text.replace(start, f"{start}mov ${number}, %eax; ret\n")
    (tmp_path / "marked.S").write_text(text)
    main = '#include <stdio.h>\nint times(void);\nint main(void) { printf("%d", times()); }'
    (tmp_path / "main.c").write_text(main)
    run(
        GCC["x86_64"],
        "-static",
        tmp_path / "main.c",
        tmp_path / "marked.S",
        "-o",
        tmp_path / "main",
    )
    cpus = [f"max,family={family}" for family in (6, 25, 26, 27)]
    assert [run("qemu-x86_64", "-cpu", cpu, tmp_path / "main") for cpu in cpus] == [*"1122"]


@pytest.fixture
def rigged(monkeypatch):
    """The races are run, but in the search every newcomer wins."""
    race = Machine.race_symbols

    def newcomers_win(self, files, symbols, mode, size, pairs):
        figures = race(self, files, symbols, mode, size, 3)
        assert all(figure > 0 for figure in figures)
        return [1000 / (1 + at) for at in range(len(figures))]

    monkeypatch.setattr(Machine, "race_symbols", newcomers_win)
    monkeypatch.setattr(loops, "_AT_ONCE", 9)
    monkeypatch.setattr(loop_choices, "_LAYOUTS_TRIED", 2)
    monkeypatch.setattr("limbsmith.tuning.api._PRODUCTS", 0.001)


@pytest.mark.skipif(not has_features(["avx2"]), reason="races lanes")
def test_whatever_wins_is_right_proved_and_followed(tmp_path, rigged):
    tuning = limbsmith.tune(TOY, backends="avx2x4", budget=600, out=tmp_path)
    assert tuning.ok and "whole operations" in tuning.text()
    tuned = {x.backend: x.loops for x in saved.read(tuning.path).curves}
    assert tuned["avx2x4"].recipes and tuned["avx2x4"].staged and tuned["avx2x4"].teeth
    assert tuned["x64"].window and tuned["x64"].inversion
    generated = limbsmith.generate(TOY, backends="avx2x4,c64", plan=tuning.path)
    assert not generated.notes and "toy_curve_lanes_ladder_1_avx2x4" in generated.files["toy.json"]
    program = CurveProgram(generated, tmp_path / "out", "x86_64")
    scalars = [*range(ORDER - 9, ORDER + 9), *Random(1).sample(range(2**24), 30)]
    program.check_against_reference([(k, program.base) for k in scalars])


@on_x86
def test_a_winner_that_is_not_proved_is_not_saved(tmp_path, rigged, monkeypatch):
    monkeypatch.setattr(loops.LoopTuner, "_verdict", lambda *_: "a carry is lost")
    monkeypatch.setattr(loops, "rounds", lambda *_: [("scalarmult", lambda *_: [Loops(window=2)])])
    tuning = limbsmith.tune(TOY, backends="x64", budget=100, out=tmp_path)
    assert not tuning.ok and "a carry is lost" in tuning.text()
    assert [x.loops for x in saved.read(tuning.path).curves] == [Loops()]
