"""`limbsmith tune`. No test here asserts a measured time."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner
from running import native_target

import limbsmith
from limbsmith.cli import main
from limbsmith.codegen.targets import BACKENDS, COMPILERS, CPUS
from limbsmith.description import from_mapping
from limbsmith.planning.pipeline import build_backend
from limbsmith.planning.specs import Specs
from limbsmith.tuning import winner
from limbsmith.tuning.candidates import Evaluator
from limbsmith.tuning.session import Session

FIELD = {"name": "f", "modulus": "2^174 - 3"}
OPTIONS = ["--modulus", FIELD["modulus"], "--name", "f"]
MODELLED = {"cpu": "zen3", "backends": "adx"}
BASELINE = {"x86_64": "x64", "aarch64": "a64", "armv7": "armv6"}


@pytest.fixture(autouse=True)
def scratch_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def invoke(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def saved_plans():
    with open("f.plan.json") as file:
        return json.load(file)["backends"]


def interrupt_when(condition):
    """A `progress` that presses Ctrl-C once. Tests count candidates, and so wait for no clock."""
    pressed = []

    def progress(report):
        if not pressed and condition(report):
            pressed.append(report)
            signal.raise_signal(signal.SIGINT)

    return progress


def tune_briefly(tried=250, **options):
    progress = interrupt_when(lambda report: report.tried > tried)
    return limbsmith.tune(FIELD, budget=600, progress=progress, **MODELLED | options)


def test_generate_gives_the_very_kernels_that_were_proved(monkeypatch):
    proved = []

    def verify(folder, **options):
        with open(f"{folder}/f_x86_64.S") as file:
            proved.append(file.read())
        return limbsmith.verify(folder, **options)

    def bodies(text):
        """`generate` adds array calls after the kernels."""
        start, end = "// void f_mul_adx", "limbsmith_end LIMBSMITH_SYMBOL(f_sqr_adx)"
        assert text.index(start) < text.index(end)
        return text[text.index(start) : text.index(end)]

    monkeypatch.setattr(winner, "verify", verify)
    (outcome,) = tune_briefly(tried=500).outcomes
    assert sum(outcome.tuned.cycles.values()) < sum(outcome.before.values())
    options = {"backends": "adx", "ops": "mul,sqr"}
    tuned, plain = (limbsmith.generate(FIELD, plan=x, **options) for x in ("f.plan.json", None))
    assert bodies(tuned.files["f_x86_64.S"]) == bodies(proved[0])
    assert bodies(plain.files["f_x86_64.S"]) != bodies(proved[0])
    assert os.path.getsize("f.plan.json") < 2000
    command = [sys.executable, "-m", "limbsmith", "generate", *OPTIONS, "--plan", "f.plan.json"]
    command += ["--backend", "adx", "--ops", "mul,sqr", "--out", "again"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert not tuned.stale("again")


def test_it_measures_here_and_ranks_what_it_found(tmp_path):
    (tmp_path / "f.toml").write_text('modulus = "2^174 - 3"\n')
    backend = BASELINE[native_target()]
    launcher = f'sh -c \'echo >> "$0"; exec "$@"\' {tmp_path}/races'
    output = invoke("tune", "f.toml", "--backend", backend, "--budget", "3", "--launcher", launcher)
    assert f"{backend}: latency in cycles, measured on" in output and "proved" in output
    assert "s of 3]" in output and "\n  mul " in output and "\n  sqr " in output
    assert saved_plans()[backend]["conditions"]["method"] == "measured"
    assert len((tmp_path / "races").read_text()) >= 4
    assert sorted(os.listdir()) == ["f.plan.json", "f.toml", "races"]


def test_an_interrupt_saves_the_best_so_far_and_the_next_run_resumes():
    first = tune_briefly(backends="adx,x64")
    assert first.interrupted and [*saved_plans()] == ["adx"]
    assert os.path.exists("f.checkpoint.json")
    second = limbsmith.tune(FIELD, budget=3, cpu="zen3", backends="adx,x64")
    assert any("adx carried on" in note for note in second.notes)
    assert second.outcomes[0].before == pytest.approx(first.outcomes[0].tuned.cycles)


def test_a_killed_run_resumes_after_the_back_ends_that_it_finished():
    def kill(report):
        if report.backend == "x64":
            raise KeyboardInterrupt

    options = {"cpu": "zen3", "backends": "adx,x64"}
    with pytest.raises(KeyboardInterrupt):
        limbsmith.tune({"name": "f", "modulus": "2^61 - 1"}, budget=6, progress=kill, **options)
    resumed = limbsmith.tune({"name": "f", "modulus": "2^61 - 1"}, budget=0.5, **options)
    assert [outcome.backend for outcome in resumed.outcomes] == ["x64"]
    assert [*saved_plans()] == ["adx", "x64"] and os.listdir() == ["f.plan.json"]


@pytest.mark.parametrize("text", ["{", '{"format": 9}', '{"format": 1, "given": 3}'])
def test_another_file_in_the_checkpoints_place_is_passed_over_and_kept(tmp_path, text):
    (tmp_path / "f.checkpoint.json").write_text(text)
    assert "did not resume" in limbsmith.tune(FIELD, budget=0.1, **MODELLED).notes[0]
    assert (tmp_path / "f.checkpoint.json").read_text() == text


def test_a_damaged_checkpoint_is_passed_over_and_replaced(tmp_path):
    tune_briefly(tried=1)
    (path := tmp_path / "f.checkpoint.json").write_text(path.read_text()[:-9])
    assert "not valid JSON" in limbsmith.tune(FIELD, budget=0.1, **MODELLED).notes[0]
    assert not path.exists()


@pytest.mark.parametrize("fresh", [[], ["--fresh"]])
def test_the_users_file_in_the_plans_place_is_kept(tmp_path, fresh):
    (tmp_path / "f.plan.json").write_text('{"monday": "rest"}')
    assert "not Limbsmith's" in invoke("tune", *OPTIONS, "--cpu=zen3", *fresh, status=2)
    assert [x.read_text() for x in tmp_path.iterdir()] == ['{"monday": "rest"}']


def test_a_spent_budget_starts_no_further_back_end():
    tuning = limbsmith.tune(FIELD, budget=0.01, cpu="zen3", backends="adx,x64")
    assert [outcome.backend for outcome in tuning.outcomes] == ["adx"]
    assert tuning.outcomes[0].tried < 10
    assert "the budget ran out before x64" in tuning.notes[0]


def test_a_winner_that_is_wrong_is_not_saved(monkeypatch):
    printed = Evaluator.printed

    def dropping_a_carry(self, candidate):
        backend, kernel = printed(self, candidate)
        body = tuple(line.replace("adc ", "add ") for line in kernel.body["gnu"])
        return backend, replace(kernel, body={"gnu": body})

    monkeypatch.setattr(Evaluator, "printed", dropping_a_carry)
    output = invoke("tune", *OPTIONS, "--cpu=zen3", "--backend=adx", "--budget=0.1", status=1)
    assert "NOT saved" in output and not os.path.exists("f.plan.json")


def test_a_winner_that_a_fresh_race_does_not_confirm_is_dropped(monkeypatch):
    race = Evaluator.race

    def reversing_the_last_race(self, candidates, pairs):
        figures = race(self, candidates, pairs)
        return [figures[0], 2 * figures[0]] if pairs == winner.CONFIRMING_PAIRS else figures

    monkeypatch.setattr(Evaluator, "race", reversing_the_last_race)
    (outcome,) = tune_briefly(tried=500).outcomes
    assert outcome.ranking[0].recipe != outcome.tuned.recipes["mul"]
    assert outcome.tuned.cycles == outcome.before


def test_what_the_description_gives_is_never_changed():
    (outcome,) = tune_briefly(limbs=4, mul="karatsuba(schoolbook)").outcomes
    assert {dict(x.recipe.representation)["limbs"] for x in outcome.ranking} == {"3x44 42"}
    assert str(outcome.tuned.recipes["mul"].decomposition) == "karatsuba(schoolbook)"


# Each back end gets fields that it serves, so that a refusal is a failure.
TIMED_FIELDS = {
    "prime": {"modulus": "2^255 - 19"},
    "binary": {"polynomial": "x^233 + x^74 + 1"},
}
FIELDS_OF_SPECIALISTS = {
    "sse2": [TIMED_FIELDS["binary"] | {"mul": {"decomposition": "comb"}}],
    "vpclmul512": [{"polynomial": "x^409 + x^87 + 1"}],
    "ifma512": [{"bits": 1024}],
}


OF_FIELDS = [x for x in BACKENDS if x.target != "c" and x.kinds != ("cyclic",)]


@pytest.mark.parametrize("backend", OF_FIELDS, ids=lambda x: x.name)
def test_each_cpu_has_timings_for_every_back_end_that_it_can_run(backend):
    fields = [field for kind, field in TIMED_FIELDS.items() if kind in backend.kinds]
    fields = FIELDS_OF_SPECIALISTS.get(backend.name, fields)
    cpus = [cpu for cpu in CPUS if cpu.runs(backend)]
    assert fields and cpus
    for field in fields:
        built = build_backend(from_mapping({"name": "f", **field}), backend, Specs(("mul",)))
        assert built.products
        for cpu in cpus:
            assert all(COMPILERS[backend].cost(x, (cpu.core,)) > 0 for x in built.products)


HOST = {
    "name": "f",
    "modulus": "2^89 - 1",
    "host": {
        "limbs": [45, 44],
        "inputs": "2^(w + 2)",
        "outputs": "2^(w + 1)",
        "features": ["bmi2", "adx"],
        "functions": {"my_mul": {"op": "mul"}},
    },
}
PLAIN_TWIN = {"my_mul": {"op": "mul"}, "my_mul_alt": {"op": "mul", "features": []}}


@pytest.mark.parametrize(
    ("change", "backends", "expected"),
    [
        ({}, (), {"adx"}),
        ({}, "x64", {"x64"}),
        ({"features": []}, (), {"x64"}),
        ({"functions": PLAIN_TWIN}, (), {"adx", "x64"}),
        ({"dispatch": True}, (), {"adx", "x64"}),
    ],
)
def test_a_host_is_tuned_on_the_back_ends_that_it_emits(monkeypatch, change, backends, expected):
    monkeypatch.setattr(Session, "run", lambda _, wanted, *rest: {each.name for each in wanted})
    profile = HOST | {"host": HOST["host"] | change}
    assert limbsmith.tune(profile, cpu="zen3", backends=backends) == expected
    manifest = json.loads(limbsmith.generate(profile, backends=backends).files["f.json"])
    assert {x["name"] for x in manifest["backends"] if x["target"] == "x86_64"} == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cpu", "cortex-a73"], "cortex-a72"),
        (["--cpu", "zen3", "--target", "armv7"], "no back end of armv7"),
        (["--cpu", "cortex-a7", "--backend", "adx"], "cannot run adx"),
        (["--cpu", "zen3", "--host", "pi"], "takes no --host"),
        (["--host=-oProxyCommand=x"], "names no machine"),
        (["--backend", "pclmul"], "does not serve prime"),
        (["--backend", "x64", "--limbs", "7", "--word", "32"], "32-bit words"),
        (["--budget", "0"], "--budget"),
        (["--budget", "nan"], "--budget"),
        (["--goal", "latancy"], "latency"),
        (["--launcher", "'"], "--launcher"),
    ],
)
def test_bad_input_is_refused_and_changes_no_file(options, message):
    assert message in invoke("tune", *OPTIONS, *options, status=2)
    assert not os.listdir()


def test_another_fields_plans_are_not_overwritten():
    limbsmith.tune(FIELD, budget=0.1, **MODELLED)
    other = ["tune", "--modulus=2^61-1", "--name=f", "--cpu=zen3", "--backend=x64", "--budget=0.1"]
    assert "--fresh" in invoke(*other, status=2)
    assert [*saved_plans()] == ["adx"]
    invoke(*other, "--fresh")
    assert [*saved_plans()] == ["x64"]


def test_a_winner_that_is_not_proved_gives_way_to_the_starting_plan(monkeypatch):
    verdicts = [(False, "UNPROVED f_mul_adx"), (True, "proved")]
    monkeypatch.setattr(winner, "_verify", lambda *_: verdicts.pop(0))
    tuning = tune_briefly(tried=500)
    (outcome,) = tuning.outcomes
    assert not tuning.ok and "The fastest was not proved" in tuning.text()
    assert outcome.tuned.cycles == outcome.before and "moves" not in saved_plans()["adx"]["mul"]


@pytest.mark.parametrize("source", ["p224", "p448"])
def test_a_modulus_with_several_reductions_in_one_layout_is_tuned(source):
    tuning = limbsmith.tune(source, budget=0.1, fresh=True, **MODELLED)
    assert tuning.ok
    generated = limbsmith.generate(source, backends="adx", ops="mul", plan=tuning.path)
    assert not any("ignored" in note for note in generated.notes)
